"""What a model's outputs mean, and the loss that judges them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from rushlight._core import Tensor, tensor
from rushlight._io.notes import Note
from rushlight.nn import functional

Loss = Callable[[Any, Any], Tensor]
Kind = Literal["classes", "binary", "multilabel", "regression"]

CLASS_LOSSES = ("cross_entropy", "nll_loss")
YES_OR_NO_LOSSES = ("binary_cross_entropy_with_logits", "binary_cross_entropy")
# The first is the default.
LOSSES_OF_KIND: dict[Kind, tuple[str, ...]] = {
    "classes": CLASS_LOSSES,
    "binary": YES_OR_NO_LOSSES,
    "multilabel": YES_OR_NO_LOSSES,
    "regression": ("mse_loss", "l1_loss", "smooth_l1_loss", "huber_loss"),
}


@dataclass(frozen=True)
class Task(Note):
    """What a model was trained for. `fit` sets it as `model.task`, and `save` keeps it.

    `kind` is "classes", "binary" (one score a sample), "multilabel" (a score for each label) or
    "regression". `loss` names a function of `nn.functional`, and `options` are its keywords, such
    as `weight` and `ignore_index`. Scores of classes lie along `class_dim`, which is 1 or -1.
    Calling the task computes the loss.
    """

    KEY = "task"

    kind: Kind
    loss: str = ""
    options: dict[str, Any] = field(default_factory=dict)
    class_dim: int = 1
    needs_own_loss: bool = False  # since only that knows which output belongs to which target
    # A loss of the user's own, which no file can hold, and whether it took real targets.
    _own_loss: tuple[Loss, bool] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.kind not in LOSSES_OF_KIND:
            raise ValueError(f"Task: kind must be one of {[*LOSSES_OF_KIND]}, but is {self.kind!r}")
        if self.class_dim not in (1, -1):
            raise ValueError(f"Task: class_dim must be 1 or -1, but is {self.class_dim!r}")
        losses = LOSSES_OF_KIND[self.kind]
        if self.loss not in ("", *losses):
            raise ValueError(f"Task: loss must be one of {[*losses]}, but is {self.loss!r}")
        # Lists, since a tensor in the file would look like a weight to other readers.
        plain = {
            name: value.tolist() if hasattr(value, "tolist") else value
            for name, value in dict(self.options).items()
            if value is not None
        }
        vars(self).update(loss=self.loss or losses[0], options=plain)

    def _own_loss_for(self, target: Tensor) -> Loss | None:
        function, takes_reals = self._own_loss or (None, None)
        return function if takes_reals == target.is_floating_point() else None

    def __call__(self, output: Any, target: Tensor) -> Tensor:
        """The loss of a batch."""
        if (own := self._own_loss_for(target)) is not None:
            return own(output, target)
        if self.needs_own_loss:
            raise ValueError(
                "the model was trained with a loss function of your own; pass it as `loss`"
            )
        if self.class_dim == -1:
            output = output.permute(0, -1, *range(1, output.ndim - 1))
        # The steps of sequences may have one label each.
        is_suited = self.kind == "multilabel" or self.suits(output.shape)
        if not is_suited or (self.kind != "classes" and are_labels_of(output, target)):
            return default_loss(output, target)
        options = {
            name: tensor(value, output.dtype, output.device) if "weight" in name else value
            for name, value in self.options.items()
        }
        if self.kind != "classes":
            target = as_real_targets(output, target)
        elif not target.is_floating_point() or target.shape != output.shape:
            is_column = target.numel() == len(output) and not are_labels_of(output, target)
            target = target.flatten() if is_column else target
            output, target = as_scores(output, target), target.long()
        loss: Tensor = getattr(functional, self.loss)(output, target, **options)
        return loss

    def suits(self, shape: Sequence[int | None]) -> bool:
        """Whether outputs of that shape can be of this task. The model may have a new head."""
        return self.kind == "regression" or (self.kind == "binary") == has_one_score(shape)

    def probabilities(self, outputs: Tensor) -> Tensor:
        """Of each class or label. One score gives one probability, that of label 1."""
        if self.kind == "regression":
            raise ValueError("the model was trained on real targets, so it gives no probabilities")
        if self.kind != "classes":
            return outputs if self.loss == "binary_cross_entropy" else outputs.sigmoid()
        is_done = (outputs >= 0).all() and ((outputs.sum(self.class_dim) - 1).abs() < 1e-4).all()
        return outputs if is_done else outputs.softmax(self.class_dim)


def has_one_score(shape: Sequence[int | None]) -> bool:
    """For each sample of a batch of that shape."""
    return set(shape[1:]) <= {1}


def default_loss(output: Tensor, target: Tensor) -> Tensor:
    """Cross-entropy for labels, and the squared error for real targets."""
    if target.is_floating_point():
        return functional.mse_loss(output, as_real_targets(output, target))
    if output.numel() == target.numel() and not are_labels_of(output, target):
        raise ValueError(
            f"the model gives one score for each target (shape {list(output.shape)}), but "
            "cross-entropy needs one for each class. For labels of 0 and 1, pass "
            "loss=nn.BCEWithLogitsLoss(); for measurements, make the targets floats"
        )
    return functional.cross_entropy(as_scores(output, target), target.long())


def as_scores(output: Tensor, labels: Tensor) -> Tensor:
    """The classic layers give (N, C, 1, 1)."""
    return (
        output.flatten(1)
        if labels.ndim == 1 and output.ndim > 2 and output.shape[2:] == (1, 1)
        else output
    )


def as_real_targets(output: Tensor, target: Tensor) -> Tensor:
    """Floats, in the output's shape if only sizes of 1 differ, as in (N) against (N, 1)."""
    if target.shape != output.shape and target.squeeze().shape == output.squeeze().shape:
        target = target.reshape(output.shape)
    return target.to(output.dtype)


def are_labels_of(output: Any, target: Tensor) -> bool:
    """Whether the output has scores of (N, C, ...) for whole targets of (N, ...)."""
    if not isinstance(output, Tensor) or target.is_floating_point():
        return False
    shape = as_scores(output, target).shape
    return len(shape) > 1 and shape[1] > 1 and (shape[0], *shape[2:]) == target.shape
