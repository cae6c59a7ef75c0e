"""What `fit`, `evaluate` and `predict` take as data, and what they make of a batch."""

from __future__ import annotations

import itertools
from collections.abc import Sequence
from typing import Any

from rushlight._core import FrozenModel, Tensor, as_tensor, device
from rushlight.data import DataLoader, Splits, TensorDataset
from rushlight.data.datasets import source_of
from rushlight.nn import Module


def as_dataset(data: Any) -> Any:
    """Tensors and arrays, alone or in a tuple, become a data set. Anything else stays as it is."""
    if isinstance(data, Splits):
        raise TypeError("give one part of the data set, such as its .train or its .test")
    if hasattr(data, "__array__"):
        return TensorDataset(data)
    return TensorDataset(*data) if isinstance(data, tuple) else data


def as_loader(data: Any, batch_size: int, shuffle: bool = False) -> Any:
    """What can be indexed gives samples. What can only be iterated gives batches."""
    data = as_dataset(data)
    loader = DataLoader(data, batch_size, shuffle) if hasattr(data, "__getitem__") else data
    if not hasattr(loader, "__len__") or not hasattr(loader, "__iter__"):
        raise TypeError(
            f"data must be a data set, a loader or a tuple of tensors, but is {type(data).__name__}"
        )
    if len(loader) == 0:
        raise ValueError("the data gives no batches")
    return loader


def device_of(model: object) -> device | None:
    """Where a model takes its inputs. A plain function gets them where they are."""
    if isinstance(model, Module):
        tensors = itertools.chain(model.parameters(), model.buffers())
        return next((tensor.device for tensor in tensors), None)
    return model.device if isinstance(model, FrozenModel) else None


def fields_of(batch: Any, place: device | None) -> Sequence[Any]:
    """Arrays, and other libraries' tensors, become ours, on that device."""
    return [
        as_tensor(field, device=place) if hasattr(field, "__array__") else field
        for field in (batch if isinstance(batch, list | tuple) else [batch])
    ]


def classes_of(loader: Any) -> list[str] | None:
    """The names of a loader's labels, if they are known."""
    source = source_of(getattr(loader, "dataset", None))
    return None if getattr(source, "target_transform", None) else getattr(source, "classes", None)


def check_classes(learned: object, loader: Any) -> None:
    """A folder that lacks a class numbers the others differently."""
    for label, (known, name) in enumerate(
        zip(learned, classes_of(loader) or [], strict=False) if isinstance(learned, list) else []
    ):
        if known != name and not (str(name) == str(label) and not str(known).isdecimal()):
            raise ValueError(
                f"label {label} is {known!r} in the training, but {name!r} in this data; open it "
                "with the training's classes="
            )


def split_batch(batch: Any, place: device | None) -> tuple[list[Any], Tensor]:
    """The inputs, and the target, which comes last."""
    *inputs, target = fields_of(batch, place)
    if not inputs:
        raise ValueError("each sample must be (input, ..., target), but has only one field")
    return inputs, target if isinstance(target, Tensor) else as_tensor(target, device=place)
