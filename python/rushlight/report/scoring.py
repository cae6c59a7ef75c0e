"""A classifier's answers on a data set."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rushlight._core import FrozenModel, Tensor, cat
from rushlight.data import DataLoader
from rushlight.training import Task
from rushlight.training.batches import check_classes, device_of
from rushlight.training.inference import BATCH_SIZE, classifier_task, evaluating

NO_GUESS = -1  # where the scores are NaN


@dataclass(frozen=True)
class Scoring:
    """For each picture of `data`: its label, the model's guess, and its confidence in that."""

    data: Any
    labels: NDArray[np.int64]
    guesses: NDArray[np.int64]
    confidence: NDArray[np.float32]

    @property
    def correct(self) -> int:
        return int(np.count_nonzero(self.guesses == self.labels))

    @property
    def accuracy(self) -> float:
        return self.correct / len(self.labels)

    def per_class(self) -> dict[int, tuple[int, int]]:
        """How many were right, and how many there were, of each label that occurs."""
        totals = np.bincount(self.labels)
        right = np.bincount(self.labels[self.guesses == self.labels], minlength=len(totals))
        return {
            label: (int(right[label]), int(totals[label]))
            for label in np.flatnonzero(totals).tolist()
        }

    def confusions(self) -> Counter[tuple[int, int]]:
        """How often each (label, guess) occurred."""
        return Counter(zip(self.labels.tolist(), self.guesses.tolist(), strict=True))

    def mistakes(self) -> NDArray[np.int64]:
        """Their rows, the most confident first."""
        wrong = np.flatnonzero(self.guesses != self.labels)
        return wrong[np.argsort(-self.confidence[wrong], kind="stable")]


def score(model: Callable[..., Any], data: Any) -> Scoring:
    """Run a classifier over a data set of pictures that has `labels` and `classes`."""
    loader = DataLoader(data, BATCH_SIZE)
    check_classes(getattr(model, "classes", None), loader)
    place, task, answers = device_of(model), None, []
    takes_rows = isinstance(model, FrozenModel) and len(model.inputs[0][0]) == 2
    with evaluating(model):
        for images, labels in loader:
            outputs = model((images.flatten(1) if takes_rows else images).to(place))
            scores = outputs.cpu().reshape(len(labels), -1)
            task = task or classifier_task(model, scores)
            answers.append((labels, *chances_of_classes(task, scores).max(1)))
    labels, confidence, guesses = (np.concatenate(parts) for parts in zip(*answers, strict=True))
    return Scoring(data, labels, np.where(np.isnan(confidence), NO_GUESS, guesses), confidence)


def chances_of_classes(task: Task, scores: Tensor) -> Tensor:
    """From (N, scores) to (N, classes). One score gives the chances of two classes."""
    chances = task.probabilities(scores)
    return cat([1 - chances, chances], 1) if chances.size(1) == 1 else chances
