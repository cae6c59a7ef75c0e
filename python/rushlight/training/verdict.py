"""Judging a batch: its loss, what that is the mean of, and which answers are right."""

import math
from dataclasses import replace
from functools import partial
from typing import Any

from rushlight import nn
from rushlight._core import Tensor, is_tensor, isfinite
from rushlight._core.nn import _call_logged
from rushlight.autograd.grad_mode import enable_grad
from rushlight.training.batches import Batch, unpacked
from rushlight.training.loss_calls import (
    LossCall,
    count_best,
    count_yes_or_no,
    divisor_of,
    fitted_to_output,
    rank,
)
from rushlight.training.steps import ScoreLayout, are_labels_of_steps, padding_of, real_steps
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
    A built-in loss is given only the real steps of sequences. Any other gets the batch as it is.
    """

    def __init__(self, loss: Loss, output: Any, batch: Batch, layout: ScoreLayout) -> None:
        self._loss, self._batch, self._layout = loss, batch, layout
        self.samples, self._class_dim = len(batch.target), 1
        own = _own_function(loss, batch.target)
        may_mask = own is not None and batch.target.ndim > 1
        may_mask &= is_tensor(output) and output.is_floating_point()
        may_mask &= layout.may_be_padded or are_labels_of_steps(output, batch.target)
        if own is None:
            self.value, logged = self._call_built_in(output)
        else:
            self._output, self._target = unpacked(output), batch.target
            self.value, logged = (_call_with_history if may_mask else _call_logged)(
                own, output, batch.given_target
            )
        calls = [call for call in map(LossCall._make, logged) if self._judges_the_output(call)]
        self._is_only_call = len(calls) == 1
        self._call = call = calls[0] if len(calls) == 1 else min(calls, key=rank, default=None)
        self.is_sum = call is not None and call.is_result and call.options["reduction"] == "sum"
        self._masked_count: int | None = None
        self._counted_call = call
        if may_mask and call is not None and call.options["reduction"] != "mean":
            self._find_mask(call)

    def _find_mask(self, call: LossCall) -> None:
        """The gradient shows which terms a loss of the user's own has left out."""
        if (slopes := call.slopes_in(self.value)) is None:
            return
        self._masked_count = divisor_of(slopes, self.value)
        if slopes.shape != call.target.shape or not (left_out := slopes == 0).any():
            return
        if self._batch.lengths is not None and slopes.numel() == self._batch.target.numel():
            padding = padding_of(self._batch).reshape(slopes.shape)
            if padding.any() and left_out[padding].all():
                self._counted_call = call.without(padding)
        # Padding has one value, and a plain mean weighs all else alike. A focal loss does not.
        fillers = call.target[left_out]
        if (fillers == fillers[0]).all() and (left_out | (slopes == slopes.max())).all():
            self._counted_call = call.without(left_out)

    def _call_built_in(self, output: Any) -> tuple[Tensor, list[Any]]:
        loss = self._loss
        output, target, self._class_dim = real_steps(output, self._batch, self._layout, loss)
        self._output, self._target = output, target
        if isinstance(loss, Task) and loss.class_dim == -1 and are_labels_of_steps(output, target):
            loss = replace(loss, class_dim=1)  # the shapes know better
        if _built_in_name(loss) in _TAKE_REAL_TARGETS:
            target = as_real_targets(output, target)
        result: tuple[Tensor, list[Any]] = _call_logged(loss, output, target)
        return result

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
        elif kind != "regression" and self._counted_call is not None:
            counts = count_yes_or_no(self._counted_call)
        divisor = self._divisor(mean, counts[0])
        # A mean of nothing is NaN, but it only counts for nothing.
        is_empty = math.isnan(mean) and float(divisor) == 0
        if math.isnan(mean) and not is_empty:
            self._check_padding()
        return Score(self.samples, None if is_empty else mean, divisor, *counts)

    def _check_padding(self) -> None:
        is_sound = is_tensor(self._output) and isfinite(self._output).all()
        if is_sound and self._batch.is_padded and self._target is self._batch.target:
            raise ValueError(
                "the loss is NaN on a batch whose targets are padded; a loss function of your own "
                "must leave the padding out, as F.mse_loss(output[real], target[real]) does with "
                "real = ~target.isnan()"
            )

    def _kind(self) -> Kind:
        name = self._call.name if self._call else ""
        if name in CLASS_LOSSES or are_labels_of(self._output, self._target):
            return "classes"
        if name not in YES_OR_NO_LOSSES:
            is_of_steps = not name and are_labels_of_steps(self._output, self._target)
            return "classes" if is_of_steps else "regression"
        is_single = self._target.numel() == self.samples and self._batch.lengths is None
        return "binary" if is_single else "multilabel"

    def _divisor(self, mean: float, counted_labels: Count) -> Count:
        """What the loss is the mean of. It is 0 if every label is ignored."""
        call = self._call
        if call is None and are_labels_of_steps(self._output, self._target):
            return counted_labels
        if self.is_sum:
            return self.samples
        if self._masked_count is not None:
            return self._masked_count
        if call is None or not (call.has_labels or call.is_result):
            return sum(self._batch.lengths or [self.samples])
        if not call.has_labels:
            return call.target.numel()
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
        call = self._counted_call
        if call is not None and call.has_labels and self._is_only_call:
            # A NaN among the scores of a counted label would show in the loss.
            return count_best(
                call.input, call.target, call.ignored, not call.is_result or math.isnan(mean)
            )
        scores = self._output
        if are_labels_of_steps(scores, self._target):
            scores = scores.transpose(1, self._layout.class_dim(scores, self._target, self._loss))
        if are_labels_of(scores, self._target):
            scores = as_scores(scores, self._target)
            return count_best(scores, self._target, call.ignored if call else -1)
        if (
            call is not None and self._is_only_call and call.input.ndim > 1
        ):  # one-hot or soft targets
            return count_best(call.input, call.target.argmax(1), -1)
        return 0, 0

    def task(self) -> Task:
        """What a model that learns from this loss is trained for."""
        call, output, kind = self._call, self._output, self._kind()
        class_dim = self._class_dim if kind == "classes" else 1
        if isinstance(self._loss, Task):
            return self._loss if class_dim == 1 else replace(self._loss, class_dim=class_dim)
        is_own = _own_function(self._loss, self._target) is not None
        if is_own and are_labels_of_steps(output, self._target):
            class_dim = self._layout.find(output, self._target) or 1
        task = Task(
            kind,
            class_dim=class_dim,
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


def _call_with_history(loss: Loss, output: Tensor, target: Any) -> Any:
    """Also in evaluation, where the output has none."""
    with enable_grad():
        scores = output if output.requires_grad else output.detach().requires_grad_().clone()
        return _call_logged(loss, scores, target)


def _own_function(loss: Loss, target: Tensor) -> Loss | None:
    """What to call, unless the loss is one of Rushlight's."""
    if not isinstance(loss, Task):
        return None if _built_in_name(loss) else loss
    own = loss._own_loss_for(target)
    return loss if own is None and loss.needs_own_loss else own


def _built_in_name(loss: Loss) -> str | None:
    """Of a loss function or module that comes with Rushlight."""
    if isinstance(loss, partial) and not loss.args:
        return _built_in_name(loss.func)
    named: Any = type(loss) if isinstance(loss, nn.Module) else loss
    is_ours = str(getattr(named, "__module__", "")).startswith("rushlight.")
    return getattr(named, "__name__", None) if is_ours else None
