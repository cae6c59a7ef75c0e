"""Running a model over a data set, without training it."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rushlight._core import FrozenModel, Preparation, Tensor, cat
from rushlight._grad_mode import no_grad
from rushlight.data import ImageFiles
from rushlight.data.datasets import is_batched
from rushlight.distributed import World
from rushlight.nn import Module
from rushlight.training.batches import (
    Loss,
    Tally,
    as_loader,
    check_classes,
    classes_of,
    default_loss,
    device_of,
    fields_of,
    split_batch,
)

Model = Callable[..., Any]

BATCH_SIZE = 128


@contextlib.contextmanager
def evaluating(model: Model) -> Iterator[None]:
    """No gradients and evaluation mode, after which each layer is as it was."""
    modes = [(part, part.training) for part in model.modules()] if isinstance(model, Module) else []
    try:
        if isinstance(model, Module):
            model.eval()
        with no_grad():
            yield
    finally:
        for part, training in modes:
            part.training = training


def evaluate(
    model: Model, data: Any, *, loss: Loss | None = None, batch_size: int = BATCH_SIZE
) -> dict[str, float]:
    """The mean "loss" over the "samples" and, if the targets are labels, the "accuracy".

    `data` and `loss` are as for `fit`. The model may be frozen.
    """
    loader = as_loader(data, batch_size)
    check_classes(getattr(model, "classes", None), loader)
    return measure(model, loader, loss or default_loss, World())


def measure(model: Model, batches: Iterable[Any], loss: Loss, world: World) -> dict[str, float]:
    """Over the batches of all processes. None stands for an empty one."""
    own, tally, place = Tally(), Tally(), device_of(model)
    with evaluating(model):
        for inputs, target in (split_batch(one, place) for one in batches if one is not None):
            output = model(*inputs)
            own.add(output, target, float(loss(output, target)))
    tally.join(own, world)
    return tally.means() | {"samples": tally.sums["samples"]}


def predict(model: Model, data: Any, *, batch_size: int = BATCH_SIZE) -> Tensor:
    """The model's output for every sample, in order, on the model's device.

    `data` is a tensor or array, a tuple of inputs, a data set or loader, whose targets are
    ignored, or a list of picture files, for a frozen model that knows its preparation.
    """
    if isinstance(data, list) and data and isinstance(data[0], str | os.PathLike):
        data = ImageFiles(data, cache_bytes=0, **picture_options(model))
    outputs, place = [], device_of(model)
    with evaluating(model):
        for batch in as_loader(data, batch_size):
            fields = fields_of(batch, place)
            has_target = len(fields) > 1 and not isinstance(data, tuple)
            outputs.append(model(*fields[: -1 if has_target else None]))
    return cat(outputs)


def picture_options(model: Model) -> dict[str, Any]:
    """The `size`, `channels` and `preparation` that make pictures what the model learned from."""
    shape = model.inputs[0][0] if isinstance(model, FrozenModel) else ()
    if not isinstance(model, FrozenModel) or model.preparation is None or len(shape) != 4:
        raise ValueError(
            "the model does not say how to prepare pictures for it; save it with an example of "
            "(N, C, H, W) and a preparation, and load it with load_model"
        )
    return {"size": shape[2:], "channels": shape[1], "preparation": model.preparation}


def probabilities(outputs: Tensor) -> Tensor:
    """The softmax of each sample's scores, unless the model has already applied one."""
    rows = outputs.detach().flatten(1)
    is_done = (rows >= 0).all() and ((rows.sum(1) - 1).abs() < 1e-4).all()
    return rows if is_done else rows.softmax(1)


def describe_inputs(model: Module, loader: Any) -> None:
    """Give the model the names of the classes and the preparation, for `save` to find."""
    dataset = getattr(loader, "dataset", None)
    # Nobody knows what the user's own code does to the pictures.
    is_plain = is_batched(dataset) and getattr(loader, "collate_fn", None) is None
    preparation = getattr(dataset, "preparation", None) if is_plain else None
    for name, value, kind in (
        ("classes", classes_of(loader), list),
        ("preparation", preparation, Preparation),
    ):
        present = getattr(model, name, None)
        # The model may have its own use for the name.
        if isinstance(value, kind) and (present is None or isinstance(present, kind)):
            setattr(model, name, value)
