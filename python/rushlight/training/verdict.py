"""Judging a batch: its loss, what that is the mean of, and which answers are right."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

from rushlight import nn
from rushlight._core import Tensor, equal, where
from rushlight._core.nn import _call_logged
from rushlight.training.tally import Tally
from rushlight.training.task import (
    CLASS_LOSSES,
    LOSSES_OF_KIND,
    YES_OR_NO_LOSSES,
    Kind,
    Loss,
    Task,
    are_labels_of,
    as_real_targets,
    as_scores,
)

_TAKE_REAL_TARGETS = {"BCELoss", "BCEWithLogitsLoss", *YES_OR_NO_LOSSES}
# If a loss function applies the softmax or the sigmoid itself, the model gives scores.
_FROM_SCORES = {
    "nll_loss": "cross_entropy",
    "binary_cross_entropy": "binary_cross_entropy_with_logits",
}


class _Call(NamedTuple):
    """Of a built-in loss."""

    name: str
    input: Tensor
    target: Tensor
    options: dict[str, Any]
    is_result: bool  # the loss function returned it unchanged

    @property
    def has_labels(self) -> bool:
        return self.name in CLASS_LOSSES and not self.target.is_floating_point()


def _rank(call: _Call) -> tuple[bool, bool]:
    """Of several terms, the first that has labels says most of the task."""
    return not call.has_labels, call.name in LOSSES_OF_KIND["regression"]


def _count_yes_or_no(call: _Call) -> tuple[int, int]:
    """How many labels count, and how many of those are right. NaN is neither yes nor no."""
    middle = 0.5 if call.name == "binary_cross_entropy" else 0
    counted = call.target >= 0
    right = where(call.target > 0.5, call.input > middle, call.input <= middle)
    return int(counted.sum()), int((counted & right).sum())


class Verdict:
    """The loss of one batch.

    The loss may be any function. The built-in loss that it calls shows which labels it ignores,
    how it weighs the others, and whether its scores are of classes or each a yes or no.
    """

    def __init__(self, loss: Loss, output: Any, target: Tensor) -> None:
        self._loss, self._output, self._target = loss, output, target
        self.samples = len(target)
        if _built_in_name(loss) in _TAKE_REAL_TARGETS:
            target = as_real_targets(output, target)
        self.value, logged = _call_logged(loss, output, target)
        calls = [call for call in map(_Call._make, logged) if self._judges_the_output(call)]
        self._is_only_call = len(calls) == 1
        self._call = call = calls[0] if len(calls) == 1 else min(calls, key=_rank, default=None)
        self.is_sum = call is not None and call.is_result and call.options["reduction"] == "sum"

    def _judges_the_output(self, call: _Call) -> bool:
        """A term of the loss may be about something else, such as a discriminator's opinion."""
        return (
            call.is_result
            or call.name in CLASS_LOSSES
            or (isinstance(self._output, Tensor) and call.input.numel() == self._output.numel())
        )

    def tally(self) -> Tally:
        """Waits for the loss's value."""
        mean = float(self.value) / (self.samples if self.is_sum else 1)
        kind, labels, correct = self._kind(), 0, 0
        if kind == "classes":
            labels, correct = self._count_classes(mean)
        elif kind != "regression" and self._call is not None:
            labels, correct = _count_yes_or_no(self._call)
        divisor = self._divisor(mean, labels)
        # A mean of nothing is NaN, but it only counts for nothing.
        return Tally(self.samples, mean * divisor if divisor else 0, divisor, labels, correct)

    def _kind(self) -> Kind:
        name = self._call.name if self._call else ""
        if name in CLASS_LOSSES or are_labels_of(self._output, self._target):
            return "classes"
        if name not in YES_OR_NO_LOSSES:
            return "regression"
        return "binary" if self._target.numel() == self.samples else "multilabel"

    def _divisor(self, mean: float, counted_labels: int) -> float:
        """What the loss is the mean of. It is 0 if every label is ignored."""
        call = self._call
        if call is None or call.options["reduction"] != "mean":
            return self.samples
        if not call.has_labels:
            return call.target.numel() if call.is_result else self.samples
        weights, total = call.options["weight"], float(counted_labels)
        if weights is not None or not self._is_only_call:
            labels = call.target.long()
            counted = labels != call.options["ignore_index"]
            total = float(
                (counted if weights is None else weights[labels * counted] * counted).sum()
            )
        # A loss of the user's own may have something to say even then.
        return total or (0 if math.isnan(mean) else self.samples)

    def _count_classes(self, mean: float) -> tuple[int, int]:
        """How many labels count, and how many of those have the highest score."""
        call, scores, labels = self._call, self._output, self._target
        may_hold_nan = True
        if call is not None and self._is_only_call and call.has_labels:
            labels = call.target  # the loss function may have rearranged both
            if scores is not call.input and getattr(scores, "shape", None) != call.input.shape:
                scores = call.input
            may_hold_nan = math.isnan(mean) or not call.is_result or scores is not call.input
        elif are_labels_of(scores, labels):
            scores = as_scores(scores, labels)
        else:
            return 0, 0
        labels, axis = labels.long(), min(scores.ndim - 1, 1)
        counted, right = labels >= 0, scores.argmax(axis) == labels
        if call is not None and (ignored := call.options.get("ignore_index", -1)) >= 0:
            counted &= labels != ignored
            right &= counted
        if may_hold_nan:
            right &= ~scores.detach().amax(axis).isnan()
        return int(counted.sum()), int(right.sum())

    def task(self) -> Task:
        """What a model that learns from this loss is trained for."""
        if isinstance(self._loss, Task):
            return self._loss
        is_own = _built_in_name(self._loss) is None
        own_loss = (self._loss, self._target.is_floating_point()) if is_own else None
        call, kind = self._call, self._kind()
        if call is None or call.name not in LOSSES_OF_KIND[kind]:
            return Task(kind, _own_loss=own_loss)
        output = self._output
        takes_output = isinstance(output, Tensor) and equal(call.input.flatten(), output.flatten())
        name = call.name if takes_output else _FROM_SCORES.get(call.name, call.name)
        options = call.options | {"reduction": "sum" if self.is_sum else "mean"}
        return Task(kind, name, options, own_loss)


def _built_in_name(loss: Loss) -> str | None:
    """Of a loss function or module that comes with Rushlight."""
    named: Any = type(loss) if isinstance(loss, nn.Module) else loss
    is_ours = str(getattr(named, "__module__", "")).startswith("rushlight.")
    return getattr(named, "__name__", None) if is_ours else None
