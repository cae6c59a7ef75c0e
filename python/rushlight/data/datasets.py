"""Data sets in memory, and parts of data sets."""

from __future__ import annotations

import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rushlight._core import Preparation, Tensor, as_tensor, randperm

Rows = NDArray[np.int64]


class Indexable(Protocol):
    def __len__(self) -> int: ...
    def __getitem__(self, index: int, /) -> Any: ...


class Dataset:
    """The base of data sets. A subclass defines `__len__` and `__getitem__`."""

    def __class_getitem__(cls, _sample: object) -> type[Dataset]:
        return cls

    def __len__(self) -> int:
        raise NotImplementedError(f"{type(self).__name__} must define __len__")

    def __getitem__(self, index: int) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define __getitem__")


class BatchedDataset(Dataset):
    """A data set that gathers many samples at once, with no Python loop."""

    def batch(self, rows: Rows) -> list[Tensor]:
        """Each field of those samples, stacked."""
        raise NotImplementedError

    def __getitem__(self, index: int) -> Any:
        return tuple(field[0] for field in self.batch(np.array([range(len(self))[index]])))

    def _is_batched(self) -> bool:
        return True


def is_batched(dataset: object) -> bool:
    """Whether `batch` gives what indexing does. A subclass may have changed the latter."""
    if not isinstance(dataset, BatchedDataset):
        return False
    indexer = next(base for base in type(dataset).__mro__ if "__getitem__" in vars(base))
    return indexer.__module__.startswith("rushlight.") and dataset._is_batched()


class TensorDataset(BatchedDataset):
    """Sample i is row i of each tensor or array."""

    def __init__(self, *tensors: Tensor | ArrayLike) -> None:
        self.tensors = tuple(map(as_tensor, tensors))
        lengths = [len(tensor) for tensor in self.tensors]
        if len(set(lengths)) != 1:
            raise ValueError(f"TensorDataset: needs tensors of one length, but got {lengths}")

    def __len__(self) -> int:
        return len(self.tensors[0])

    def batch(self, rows: Rows) -> list[Tensor]:
        indices = as_tensor(rows)
        return [tensor[indices] for tensor in self.tensors]


class ImageDataset(BatchedDataset):
    """Pictures of one `shape`, (C, H, W), with `labels`. They are bytes until a batch is made."""

    labels: NDArray[np.int64]
    classes: list[str]
    shape: tuple[int, ...]
    preparation: Preparation | None  # None unless the values are pixels from 0 to 1
    transform: Callable[[Tensor], Any] | None = None
    target_transform: Callable[[int], Any] | None = None

    def __len__(self) -> int:
        return len(self.labels)

    def __getitem__(self, index: int) -> Any:
        image, label = super().__getitem__(index)
        return (
            image if self.transform is None else self.transform(image),
            int(label) if self.target_transform is None else self.target_transform(int(label)),
        )

    def _is_batched(self) -> bool:
        return self.transform is None and self.target_transform is None

    def pixels(self, rows: Rows) -> NDArray[Any]:
        """Those pictures as they are stored."""
        raise NotImplementedError

    def name(self, row: int) -> str:
        """What a person would call that picture."""
        return f"image {row}"

    def batch(self, rows: Rows) -> list[Tensor]:
        pixels = as_tensor(self.pixels(rows))
        images = pixels.float() if self.preparation is None else self.preparation(pixels)
        return [images, as_tensor(self.labels[rows])]


class LabelledImages(ImageDataset):
    """An array of (N, C, H, W), with N labels. Batches are float32, with bytes divided by 255."""

    def __init__(
        self, images: ArrayLike, labels: ArrayLike, classes: Sequence[str] | None = None
    ) -> None:
        self.images = np.asarray(images)
        self.labels = np.asarray(labels).astype(np.int64, casting="same_kind", copy=False)
        if self.images.ndim != 4 or self.labels.shape != self.images.shape[:1]:
            raise ValueError(
                "LabelledImages: needs images of shape (N, C, H, W) and N labels, but got shapes "
                f"{list(self.images.shape)} and {list(self.labels.shape)}"
            )
        self.shape = self.images.shape[1:]
        self.classes = list(classes or map(str, range(self.labels.max(initial=-1) + 1)))
        are_pixels = self.images.dtype == np.uint8 or (
            self.images.dtype.kind == "f"
            and self.images.min(initial=0) >= 0
            and self.images.max(initial=0) <= 1
        )
        self.preparation = Preparation() if are_pixels else None

    def pixels(self, rows: Rows) -> NDArray[Any]:
        return self.images[rows]


class Subset(BatchedDataset):
    """The samples of `dataset` at `indices`, which may be a mask."""

    def __init__(self, dataset: Any, indices: ArrayLike) -> None:
        self.dataset = dataset
        given = np.asarray(indices)
        self.indices: Rows = (
            np.flatnonzero(given) if given.dtype == bool else given.astype(np.int64)
        )

    def __len__(self) -> int:
        return len(self.indices)

    def __getitem__(self, index: int) -> Any:
        return self.dataset[int(self.indices[index])]

    def _is_batched(self) -> bool:
        return is_batched(self.dataset)

    def __getattr__(self, name: str) -> Any:
        if name not in ("classes", "shape", "preparation", "labels"):
            raise AttributeError(f"a Subset has no attribute {name!r}")
        value = getattr(self.dataset, name)
        return np.asarray(value)[self.indices] if name == "labels" else value

    def batch(self, rows: Rows) -> list[Tensor]:
        fields: list[Tensor] = self.dataset.batch(self.indices[rows])
        return fields

    def name(self, row: int) -> str:
        """What a person would call that picture."""
        return str(self.dataset.name(int(self.indices[row])))


def source_of(dataset: Any) -> Any:
    """The data set behind any number of subsets."""
    return source_of(dataset.dataset) if isinstance(dataset, Subset) else dataset


def random_split(
    dataset: Indexable, lengths: Sequence[float], *, seed: int | None = None
) -> list[Subset]:
    """Disjoint parts, by counts or by fractions. Without a seed, `manual_seed` governs them."""
    total = len(dataset)
    counts = [int(length) for length in lengths]
    if math.isclose(sum(lengths), 1) and (total != 1 or counts != list(lengths)):
        counts = [math.floor(total * fraction) for fraction in lengths]
        for spare in range(total - sum(counts)):
            counts[spare % len(counts)] += 1
    if sum(counts) != total or min(lengths) < 0:
        raise ValueError(f"random_split: {list(lengths)} must add up to {total}, or to 1")
    order = (
        randperm(total).numpy() if seed is None else np.random.default_rng(seed).permutation(total)
    )
    ends = itertools.accumulate(counts, initial=0)
    return [Subset(dataset, order[start:end]) for start, end in itertools.pairwise(ends)]


def hold_out(dataset: Any, fraction: float, order: Rows | None = None) -> tuple[Subset, Subset]:
    """The rest, and about that share of each class, taken from the front of `order`.

    Every class keeps a sample in the rest. Without `labels`, all samples count as one class. The
    default order is the same in every run, so a resumed one validates on nothing that it learned.
    """
    if not 0 < fraction < 1:
        raise ValueError(f"the fraction to hold out must lie between 0 and 1, but is {fraction}")
    if order is None:
        order = np.random.default_rng(0).permutation(len(dataset))
    known = isinstance(source_of(dataset), ImageDataset)
    labels = dataset.labels[order] if known else np.zeros(len(order), np.int64)
    by_class = np.argsort(labels, kind="stable")
    counts = np.bincount(labels)
    place_in_class = np.arange(len(order)) - np.repeat(counts.cumsum() - counts, counts)
    shares = np.minimum(np.ceil(counts * fraction - 0.25), counts - 1)
    held = np.zeros(len(order), bool)
    held[order[by_class]] = place_in_class < np.repeat(shares, counts)
    return Subset(dataset, np.flatnonzero(~held)), Subset(dataset, np.flatnonzero(held))
