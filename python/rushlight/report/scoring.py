"""A classifier's answers on a data set."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from rushlight._core import FrozenModel, Tensor, cat
from rushlight.data import DataLoader
from rushlight.training import Task
from rushlight.training.batches import (
    Collate,
    as_loader,
    check_classes,
    device_of,
    evaluating,
    split_batch,
)
from rushlight.training.inference import BATCH_SIZE, classifier_task
from rushlight.training.steps import ScoreLayout, real_steps

NO_GUESS = -1  # where the scores are NaN


@dataclass(frozen=True)
class Scoring:
    """For each picture, sequence or step of `data`: its label, the guess, and its confidence."""

    data: Any
    labels: NDArray[np.int64]
    guesses: NDArray[np.int64]
    confidence: NDArray[np.float32]
    noun: Literal["images", "sequences", "steps"] = "images"  # what has a label

    @property
    def classes(self) -> list[str]:
        count = max(self.labels.max(), self.guesses.max()) + 1
        return getattr(self.data, "classes", None) or [str(label) for label in range(count)]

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


def score(model: Callable[..., Any], data: Any, *, collate_fn: Collate | None = None) -> Scoring:
    """Run a classifier over a data set of pictures that has `labels` and `classes`.

    With a `collate_fn`, the samples are sequences, with a label each or one for each step.
    """
    if collate_fn is not None:
        return _score_sequences(model, as_loader(data, BATCH_SIZE, collate_fn=collate_fn))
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
    return _gathered(data, answers)


def _score_sequences(model: Callable[..., Any], loader: Any) -> Scoring:
    check_classes(getattr(model, "classes", None), loader)
    layout, place, answers = ScoreLayout(model, loader), device_of(model), []
    task, has_steps = None, False
    with evaluating(model):
        for batch in (split_batch(one, place) for one in loader):
            scores, labels, _ = real_steps(model(*batch.inputs), batch, layout, None)
            if scores.ndim == 3 and labels.ndim == 2:
                scores = scores.transpose(1, 2)
            has_steps |= batch.target.numel() != len(batch.target)
            if labels.numel() == 0:
                continue
            scores, labels = scores.cpu().reshape(labels.numel(), -1), labels.cpu().flatten().long()
            task = task or classifier_task(model, scores)
            counted = (labels >= 0) & (labels != task.options.get("ignore_index", -1))
            confidence, guesses = chances_of_classes(task, scores).max(1)
            answers.append((labels[counted], confidence[counted], guesses[counted]))
    return replace(_gathered(loader.dataset, answers), noun="steps" if has_steps else "sequences")


def _gathered(data: Any, answers: list[Any]) -> Scoring:
    labels, confidence, guesses = (np.concatenate(parts) for parts in zip(*answers, strict=True))
    return Scoring(data, labels, np.where(np.isnan(confidence), NO_GUESS, guesses), confidence)


def chances_of_classes(task: Task, scores: Tensor) -> Tensor:
    """From (N, scores) to (N, classes). One score gives the chances of two classes."""
    chances = task.probabilities(scores)
    return cat([1 - chances, chances], 1) if chances.size(1) == 1 else chances
