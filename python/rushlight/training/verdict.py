"""Judging a batch: its loss, what that is the mean of, and which answers are right."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

from rushlight import nn
from rushlight._core import Tensor, is_tensor
from rushlight._core.nn import _call_logged
from rushlight.training.loss_calls import (
    LossCall,
    count_best,
    count_yes_or_no,
    fitted_to_output,
    rank,
)
from rushlight.training.tally import Count, Score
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
        calls = [call for call in map(LossCall._make, logged) if self._judges_the_output(call)]
        self._is_only_call = len(calls) == 1
        self._call = call = calls[0] if len(calls) == 1 else min(calls, key=rank, default=None)
        self.is_sum = call is not None and call.is_result and call.options["reduction"] == "sum"

    def _judges_the_output(self, call: LossCall) -> bool:
        """A term of the loss may be about something else, such as a discriminator's opinion."""
        if call.is_result or call.name in CLASS_LOSSES:
            return True
        outputs = self._output if isinstance(self._output, list | tuple) else [self._output]
        return any(is_tensor(part) and part.numel() == call.input.numel() for part in outputs)

    def score(self) -> Score:
        """Waits for the loss's value."""
        mean = float(self.value) / (self.samples if self.is_sum else 1)
        kind = self._kind()
        counts: tuple[Count, Count] = 0, 0
        if kind == "classes":
            counts = self._count_classes(mean)
        elif kind != "regression" and self._call is not None:
            counts = count_yes_or_no(self._call)
        divisor = self._divisor(mean, counts[0])
        # A mean of nothing is NaN, but it only counts for nothing.
        is_empty = math.isnan(mean) and float(divisor) == 0
        return Score(self.samples, None if is_empty else mean, divisor, *counts)

    def _kind(self) -> Kind:
        name = self._call.name if self._call else ""
        if name in CLASS_LOSSES or are_labels_of(self._output, self._target):
            return "classes"
        if name not in YES_OR_NO_LOSSES:
            return "regression"
        return "binary" if self._target.numel() == self.samples else "multilabel"

    def _divisor(self, mean: float, counted_labels: Count) -> Count:
        """What the loss is the mean of. It is 0 if every label is ignored."""
        call = self._call
        if call is None or self.is_sum:
            return self.samples
        if not call.has_labels:
            return call.target.numel() if call.is_result else self.samples
        is_plain = call.options["weight"] is None and self._is_only_call
        total = counted_labels if is_plain else call.weight_of_labels()
        is_mean = call.options["reduction"] == "mean"
        if is_mean and (call.is_result or float(total) > 0):
            return total
        if float(total) == 0:  # a loss of the user's own may have something to say even then
            return 0 if math.isnan(mean) else call.target.numel()
        # The loss function has divided by something itself.
        undivided, candidates = (
            float(call.result.detach().sum()),
            map(float, (total, counted_labels)),
        )
        fitting = (n for n in candidates if math.isclose(mean * n, undivided, rel_tol=1e-5))
        return next(fitting, call.target.numel())

    def _count_classes(self, mean: float) -> tuple[Count, Count]:
        call = self._call
        if call is not None and call.has_labels and self._is_only_call:
            # A NaN among the scores of a counted label would show in the loss.
            return count_best(
                call.input, call.target, call.ignored, not call.is_result or math.isnan(mean)
            )
        if are_labels_of(self._output, self._target):
            scores = as_scores(self._output, self._target)
            return count_best(scores, self._target, call.ignored if call else -1)
        if (
            call is not None and self._is_only_call and call.input.ndim > 1
        ):  # one-hot or soft targets
            return count_best(call.input, call.target.argmax(1), -1)
        return 0, 0

    def task(self) -> Task:
        """What a model that learns from this loss is trained for."""
        if isinstance(self._loss, Task):
            return self._loss
        call, output, kind = self._call, self._output, self._kind()
        is_own = _built_in_name(self._loss) is None
        task = Task(
            kind,
            needs_own_loss=not is_tensor(output),
            _own_loss=(self._loss, self._target.is_floating_point()) if is_own else None,
        )
        if call is None or call.name not in LOSSES_OF_KIND[kind]:
            return task
        options = call.options | {"reduction": "sum" if self.is_sum else "mean"}
        task = replace(task, loss=call.name, options=options)
        if not is_own or task.needs_own_loss:
            return task
        return fitted_to_output(task, call, output.detach(), self._target)


def _built_in_name(loss: Loss) -> str | None:
    """Of a loss function or module that comes with Rushlight."""
    named: Any = type(loss) if isinstance(loss, nn.Module) else loss
    is_ours = str(getattr(named, "__module__", "")).startswith("rushlight.")
    return getattr(named, "__name__", None) if is_ours else None
