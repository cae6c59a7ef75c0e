"""What `fit`, `evaluate` and `predict` take as data, and what they make of a batch."""

import contextlib
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

from rushlight._core import FrozenModel, Tensor, as_tensor, device
from rushlight._graph.modes import evaluation_mode
from rushlight.autograd.grad_mode import no_grad
from rushlight.data import DataLoader, Splits, TensorDataset
from rushlight.data.datasets import source_of
from rushlight.data.padding import PaddedBatch, is_sequence
from rushlight.nn import Module
from rushlight.nn.utils.rnn import PackedSequence, pad_packed_sequence

Collate = Callable[[list[Any]], Any]


class Batch(NamedTuple):
    """On the model's device."""

    inputs: list[Any]
    target: Tensor
    lengths: list[int] | None  # of the targets, if they are known to be sequences
    given_target: Any  # which may be packed

    @property
    def is_padded(self) -> bool:
        return self.lengths is not None and min(self.lengths) < self.target.size(1)


@contextlib.contextmanager
def evaluating(model: Callable[..., Any]) -> Iterator[None]:
    """No gradients and evaluation mode, after which each layer is as it was."""
    with evaluation_mode(model), no_grad():
        yield


def is_ragged(column: Any) -> bool:
    """Whether it holds sequences of unequal lengths."""
    if not isinstance(column, list) and str(getattr(column, "dtype", "")) != "object":
        return False
    return len({len(value) for value in column if is_sequence(value)}) > 1


def as_dataset(data: Any, collate_fn: Collate | None = None) -> Any:
    """Tensors and arrays, alone or in a tuple, become a data set. Anything else stays as it is."""
    if isinstance(data, Splits):
        raise TypeError("give one part of the data set, such as its .train or its .test")
    if not isinstance(data, tuple):
        if hasattr(data, "__array__"):
            return list(data) if is_ragged(data) else TensorDataset(data)
        return data
    if not any(is_ragged(part) or (collate_fn and isinstance(part, list)) for part in data):
        return TensorDataset(*data)
    if len(set(lengths := [len(part) for part in data])) > 1:
        raise ValueError(f"the parts of the data must be of one length, but got {lengths}")
    return list(zip(*data, strict=True))


def is_dataset(data: Any) -> bool:
    """What can be indexed gives samples. What can only be iterated gives batches."""
    return hasattr(data, "__getitem__")


def check_collate(collate_fn: Collate | None, *sources: Any) -> None:
    if collate_fn is not None and not any(map(is_dataset, sources)):
        raise ValueError("a loader makes its own batches; give the collate_fn to the loader")


def as_loader(
    data: Any, batch_size: int, shuffle: bool = False, collate_fn: Collate | None = None
) -> Any:
    loader = data = as_dataset(data, collate_fn)
    if is_dataset(data):
        loader = DataLoader(data, batch_size, shuffle, collate_fn=collate_fn)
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
    has_fields = isinstance(batch, list | tuple) and not isinstance(batch, PackedSequence)
    return [
        as_tensor(field, device=place) if hasattr(field, "__array__") else _moved(field, place)
        for field in (batch if has_fields else [batch])
    ]


def _moved(value: Any, place: device | None) -> Any:
    """With the tensors that it holds on that device."""
    if place is None or place.type == "cpu":
        return value
    if isinstance(value, Tensor | PackedSequence):
        return value.to(place)
    if type(value) is dict:
        return {key: _moved(part, place) for key, part in value.items()}
    if not isinstance(value, list | tuple):
        return value
    parts = [_moved(part, place) for part in value]
    return type(value)(*parts) if hasattr(value, "_fields") else type(value)(parts)


def unpacked(value: Any) -> Any:
    """A packed sequence becomes (N, T, ...), padded with zeros. Anything else stays as it is."""
    return pad_packed_sequence(value, True)[0] if isinstance(value, PackedSequence) else value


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


def split_batch(batch: Any, place: device | None) -> Batch:
    """The inputs, and the target, which comes last."""
    *inputs, target = fields_of(batch, place)
    if not inputs:
        raise ValueError("each sample must be (input, ..., target), but has only one field")
    if isinstance(target, PackedSequence):
        padded, lengths = pad_packed_sequence(target, batch_first=True)
        return Batch(inputs, padded, lengths.tolist(), target)
    target = target if isinstance(target, Tensor) else as_tensor(target, device=place)
    return Batch(
        inputs, target, batch.target_lengths if isinstance(batch, PaddedBatch) else None, target
    )
