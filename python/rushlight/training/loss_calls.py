"""What the call of a built-in loss tells of the answers, and of the model's task."""

import math
from dataclasses import replace
from typing import Any, NamedTuple

from rushlight._core import Tensor, equal, where
from rushlight.autograd import grad
from rushlight.training.tally import Count, count_of
from rushlight.training.task import CLASS_LOSSES, LOSSES_OF_KIND, Task

_COMPARED = 8  # values, to tell whether a sigmoid was applied


class LossCall(NamedTuple):
    """Of a built-in loss."""

    name: str
    input: Tensor
    target: Tensor
    options: dict[str, Any]
    result: Tensor
    is_result: bool  # the loss function returned it unchanged

    @property
    def has_labels(self) -> bool:
        return self.name in CLASS_LOSSES and not self.target.is_floating_point()

    @property
    def ignored(self) -> int:
        return int(self.options.get("ignore_index", -1))

    def weight_of_labels(self) -> Count:
        labels, weights = self.target.long(), self.options["weight"]
        counted = labels != self.ignored
        return count_of(counted if weights is None else weights[labels * counted] * counted)

    def slopes_in(self, value: Tensor) -> Tensor | None:
        """What a loss that is made of this one's terms has multiplied each by."""
        if not (value.requires_grad and self.result.requires_grad and self.result.numel()):
            return None
        slopes: Tensor | None = grad(value, self.result, retain_graph=True, allow_unused=True)[0]
        return slopes

    def without(self, left_out: Tensor) -> LossCall:
        """With -1 for those targets, which then count for nothing."""
        return self._replace(target=where(left_out, -1, self.target))


def divisor_of(slopes: Tensor, value: Tensor) -> int | None:
    """The count that a masked mean has divided by."""
    steepest = float(slopes.abs().max())
    if not 0 < steepest < math.inf:  # all are masked
        return 0 if math.isnan(value.item()) else None
    count = round(1 / steepest)
    return count if math.isclose(count * steepest, 1, rel_tol=1e-5) else None


def rank(call: LossCall) -> tuple[bool, bool]:
    """Of several terms, the first that has labels says most of the task."""
    return not call.has_labels, call.name in LOSSES_OF_KIND["regression"]


def count_best(
    scores: Tensor, labels: Tensor, ignored: int, may_hold_nan: bool = True
) -> tuple[Count, Count]:
    """How many labels count, and how many of those have the highest score."""
    labels, axis = labels.long(), min(scores.ndim - 1, 1)
    counted, right = labels >= 0, scores.argmax(axis) == labels
    if ignored >= 0:
        counted &= labels != ignored
        right &= counted
    if may_hold_nan:
        right &= ~scores.detach().amax(axis).isnan()
    return count_of(counted), count_of(right)


def count_yes_or_no(call: LossCall) -> tuple[Count, Count]:
    """How many labels count, and how many of those are right. NaN is neither yes nor no."""
    middle = 0.5 if call.name == "binary_cross_entropy" else 0
    counted = call.target >= 0
    if call.options["reduction"] != "none" and (call.target < 0).any():
        raise ValueError(
            f"{call.name} takes targets from 0 to 1, but some are negative; make those 0 if they "
            "mean no, or leave them out in a loss function of your own if they are unknown"
        )
    right = where(call.target > 0.5, call.input > middle, call.input <= middle)
    return count_of(counted), count_of(counted & right)


def fitted_to_output(task: Task, call: LossCall, output: Tensor, target: Tensor) -> Task:
    """A loss function of the user's own may have prepared the output for the loss that it calls."""
    given = call.input.detach()
    if call.name == "binary_cross_entropy" and _is_sigmoid_of(given, output):
        return replace(task, loss="binary_cross_entropy_with_logits")
    if call.name == "nll_loss":  # of log-probabilities, this is the same
        task = replace(task, loss="cross_entropy" if (output > 0).any() else "nll_loss")
    if not call.has_labels:
        return task
    is_last = (
        output.ndim > 2
        and given.ndim > 1
        and equal(given.argmax(1).flatten(), output.argmax(-1).flatten())
    )
    class_dim = -1 if is_last else task.class_dim
    has_same_labels = equal(call.target.flatten().long(), target.flatten().long())
    return replace(task, class_dim=class_dim, needs_own_loss=not has_same_labels)


def _is_sigmoid_of(given: Tensor, output: Tensor) -> bool:
    """Of all of the output or a part, and perhaps clamped."""
    some = given.flatten()[:_COMPARED, None]
    as_is, after = (
        (some - each.flatten()).abs().amin(1).sum() for each in (output, output.sigmoid())
    )
    return bool((output < 0).any() or (output > 1).any() or after < as_is)
