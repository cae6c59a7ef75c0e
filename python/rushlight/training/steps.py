"""Targets for each step of a sequence: where the scores lie, and which steps are padding."""

from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rushlight._core import Tensor, as_tensor, get_rng_state, set_rng_state
from rushlight.data import default_collate
from rushlight.nn.utils.rnn import PackedSequence
from rushlight.training.batches import Batch, device_of, evaluating, split_batch, unpacked
from rushlight.training.task import Task

_SAMPLES_TO_TRY = 256


def are_labels_of_steps(output: Any, target: Tensor) -> bool:
    """Whether the output has scores of (N, T, C) or (N, C, T) for whole targets of (N, T)."""
    return bool(_fitting_dims(output, target))


def _fitting_dims(output: Any, target: Tensor) -> list[int]:
    """Those along which the classes could lie."""
    if not isinstance(output, Tensor) or (output.ndim, target.ndim) != (3, 2):
        return []
    if target.is_floating_point() or len(output) != len(target):
        return []
    return [d for d in (1, -1) if output.size(d) > 1 and output.size(-d) == target.size(1)]


class ScoreLayout:
    """Finds out whether a model's scores are (N, T, C) or (N, C, T), even where T equals C."""

    def __init__(self, model: Callable[..., Any], loader: Any, given: int | None = None) -> None:
        if given not in (None, 1, -1, 2):
            raise ValueError(f"class_dim must be 1 or -1, but is {given!r}")
        self._model, self._loader = model, loader
        self._given = -1 if given == 2 else given
        self._seen: int | None = None

    @property
    def may_be_padded(self) -> bool:
        return getattr(self._loader, "collate_fn", None) is not None

    def find(self, output: Tensor, labels: Tensor) -> int | None:
        """The dimension of the classes, 1 or -1, or None if nothing tells."""
        fitting = _fitting_dims(output, labels)
        if self._given not in (None, *fitting):
            raise ValueError(
                f"class_dim={self._given} does not fit scores of shape {list(output.shape)} for "
                f"labels of shape {list(labels.shape)}"
            )
        if len(fitting) == 1:
            self._seen = fitting[0]
        return self._given or self._seen or self._at_other_lengths

    def class_dim(self, output: Tensor, labels: Tensor, loss: object) -> int:
        """As `find`. Where that fails, a task may know."""
        found = self.find(output, labels)
        task = loss if isinstance(loss, Task) else Task.of(self._model)
        if found is None and (task is None or task.kind != "classes"):
            raise ValueError(
                f"scores of shape {list(output.shape)} have as many classes as steps; pass "
                "class_dim=-1 if they are (batch, time, classes), or class_dim=1 if they are "
                "(batch, classes, time)"
            )
        return found or (task.class_dim if task else 1)

    @cached_property
    def _at_other_lengths(self) -> int | None:
        """What the model gives for a sample of another length. The training notices nothing."""
        generator, tried = get_rng_state(), {0}
        try:
            with evaluating(self._model):
                for batch in self._single_samples():
                    if batch.target.ndim == 2 and batch.target.size(1) not in tried:
                        tried.add(batch.target.size(1))
                        output = unpacked(self._model(*batch.inputs))
                        if len(fitting := _fitting_dims(output, batch.target)) == 1:
                            return fitting[0]
        finally:
            set_rng_state(generator)
        return None

    def _single_samples(self) -> Iterator[Batch]:
        """Each as a batch of two, since a model may squeeze a batch of one."""
        dataset: Any = getattr(self._loader, "dataset", ())
        collate = getattr(self._loader, "collate_fn", None) or default_collate
        count = len(dataset) if hasattr(dataset, "__getitem__") else 0
        for row in range(0, count, count // _SAMPLES_TO_TRY + 1):
            yield split_batch(collate([dataset[row]] * 2), device_of(self._model))


def real_steps(
    output: Any, batch: Batch, layout: ScoreLayout, loss: object
) -> tuple[Any, Tensor, int]:
    """The output and the target for a built-in loss, and where the output had its classes.

    Sequences become one row for each step that is no padding. All else stays as it is.
    """
    target, lengths, is_packed = batch.target, batch.lengths, isinstance(output, PackedSequence)
    output, class_dim = unpacked(output), -1
    if are_labels_of_steps(output, target):
        if not is_packed and (class_dim := layout.class_dim(output, target, loss)) == 1:
            if not batch.is_padded:
                return output, target, 1
            output = output.transpose(1, 2)
    elif lengths is None or (target.ndim == 2 and not batch.is_padded):
        return output, target, 1
    elif isinstance(output, Tensor) and output.squeeze().shape == target.squeeze().shape:
        output = output.reshape(target.shape)
    elif not isinstance(output, Tensor) or output.shape[:2] != target.shape[:2]:
        given = f"shape {list(output.shape)}" if isinstance(output, Tensor) else "no single tensor"
        raise ValueError(
            f"the targets are sequences, padded to shape {list(target.shape)}, so the loss needs "
            f"an output of (batch, time, ...), but the model gives {given}"
        )
    output, rows = output.flatten(0, 1), target.flatten(0, 1)
    if not batch.is_padded:
        return output, rows, class_dim
    real = as_tensor(np.flatnonzero(_is_real(batch)), device=target.device)
    return output[real], rows[real], class_dim


def padding_of(batch: Batch) -> Tensor:
    """For each value of a target whose lengths are known, whether it is padding."""
    target = batch.target
    padding = as_tensor(~_is_real(batch), device=target.device)
    return padding.view(*padding.shape, *[1] * (target.ndim - 2)).expand_as(target)


def _is_real(batch: Batch) -> NDArray[np.bool_]:
    return np.arange(batch.target.size(1)) < np.array(batch.lengths)[:, None]
