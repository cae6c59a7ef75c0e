"""Judging a batch: its loss, what that is the mean of, and which answers are right."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any, NamedTuple

from rushlight import nn
from rushlight._core import Tensor, equal, where
from rushlight._core.nn import _call_logged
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


class Verdict:
    """The loss of one batch.

    The loss may be any function. The built-in loss that it calls shows which labels it ignores,
    how it weighs the others, and whether its scores are of classes or each a yes or no.
    """

    def __init__(self, loss: Loss, output: Any, target: Tensor) -> None:
        self._loss, self._output, self._target = loss, output, target
        self.samples = len(target)
        if _built_in_name(loss) in ("BCELoss", "BCEWithLogitsLoss", *YES_OR_NO_LOSSES):
            target = as_real_targets(output, target)
        self.value, logged = _call_logged(loss, output, target)
        self._calls = sorted(
            filter(self._judges_the_output, map(_Call._make, logged)),
            key=lambda call: (not call.has_labels, call.name in LOSSES_OF_KIND["regression"]),
        )
        self._call = self._calls[0] if self._calls else None

    def _judges_the_output(self, call: _Call) -> bool:
        """A term of the loss may be about something else, such as a discriminator's opinion."""
        return (
            call.is_result
            or call.name in CLASS_LOSSES
            or (isinstance(self._output, Tensor) and call.input.numel() == self._output.numel())
        )

    @property
    def is_sum(self) -> bool:
        call = self._call
        return call is not None and call.is_result and call.options["reduction"] == "sum"

    @cached_property
    def mean(self) -> float:
        return float(self.value) / (self.samples if self.is_sum else 1)

    @cached_property
    def divisor(self) -> float:
        """What `mean` is the mean of. It is 0 if every label is ignored."""
        call = self._call
        if call is None or call.options["reduction"] != "mean":
            return self.samples
        if not call.has_labels:
            return call.target.numel() if call.is_result else self.samples
        labels, weights = call.target.long(), call.options["weight"]
        counted = labels != call.options["ignore_index"]
        total = float((counted if weights is None else weights[labels * counted] * counted).sum())
        # A loss of the user's own may have something to say even then.
        return total or (0 if math.isnan(self.mean) else self.samples)

    @cached_property
    def kind(self) -> Kind:
        name = self._call.name if self._call else ""
        if name in CLASS_LOSSES or are_labels_of(self._output, self._target):
            return "classes"
        if name not in YES_OR_NO_LOSSES:
            return "regression"
        return "binary" if self._target.numel() == self.samples else "multilabel"

    def answers(self) -> tuple[Tensor, Tensor] | None:
        """Which labels count, and which of those were predicted. NaN predicts nothing."""
        call, scores, labels = self._call, self._output, self._target
        if call is not None and self.kind in ("binary", "multilabel"):
            middle = 0.5 if call.name == "binary_cross_entropy" else 0
            counted = call.target >= 0
            right = where(call.target > 0.5, call.input > middle, call.input <= middle)
            return counted, counted & right
        if call is not None and call.has_labels and len(self._calls) == 1:
            labels = call.target  # the loss function may have rearranged both
            if not isinstance(scores, Tensor) or scores.shape != call.input.shape:
                scores = call.input
        if not are_labels_of(scores, labels):
            return None
        labels = labels.long()
        counted = labels >= 0
        if call is not None and call.options.get("ignore_index", -1) >= 0:
            counted &= labels != call.options["ignore_index"]
        best, guesses = as_scores(scores, labels).detach().max(1)
        return counted, counted & (guesses == labels) & ~best.isnan()

    def task(self) -> Task:
        """What a model that learns from this loss is trained for."""
        if isinstance(self._loss, Task):
            return self._loss
        is_own = _built_in_name(self._loss) is None
        own_loss = (self._loss, self._target.is_floating_point()) if is_own else None
        call = self._call
        if call is None or call.name not in LOSSES_OF_KIND[self.kind]:
            return Task(self.kind, _own_loss=own_loss)
        output = self._output
        takes_output = isinstance(output, Tensor) and equal(call.input.flatten(), output.flatten())
        name = call.name if takes_output else _FROM_SCORES.get(call.name, call.name)
        options = call.options | {"reduction": "sum" if self.is_sum else "mean"}
        return Task(self.kind, name, options, own_loss)


def _built_in_name(loss: Loss) -> str | None:
    """Of a loss function or module that comes with Rushlight."""
    named: Any = type(loss) if isinstance(loss, nn.Module) else loss
    is_ours = str(getattr(named, "__module__", "")).startswith("rushlight.")
    return getattr(named, "__name__", None) if is_ours else None
