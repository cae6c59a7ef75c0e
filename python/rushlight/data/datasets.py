"""Data sets in memory, and parts of data sets."""

import contextlib
import itertools
import math
from collections.abc import Callable, Sequence
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rushlight._core import Preparation, Tensor, as_tensor, randperm
from rushlight.data.labels import as_labels
from rushlight.data.splitting import choose, choose_with_copies, numbered, strata_of

Rows = NDArray[np.int64]

_DIGESTED_BYTES = 1 << 18  # at a time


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


def _digests(gather: Callable[[Rows], list[NDArray[Any]]], rows: Rows) -> NDArray[np.int64]:
    """A hash of each sample's fields, which holds within this process."""

    def as_bytes(part: Rows) -> NDArray[np.uint8]:
        fields = (np.ascontiguousarray(field).reshape(len(part), -1) for field in gather(part))
        return np.hstack([field.view(np.uint8) for field in fields])

    digests = np.arange(len(rows))
    if len(rows) > 0 and (width := as_bytes(rows[:1]).size):
        step = _DIGESTED_BYTES // width + 1
        for start in range(0, len(rows), step):
            samples = as_bytes(rows[start : start + step]).view(f"V{width}").ravel().tolist()
            digests[start : start + step] = list(map(hash, samples))
    return digests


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

    def _digests(self, rows: Rows) -> NDArray[np.int64]:
        inputs = self.tensors[:-1] or self.tensors
        return _digests(lambda part: [_on_host(x[as_tensor(part)]) for x in inputs], rows)


def _on_host(values: Any) -> NDArray[Any]:
    return np.asarray(values.detach().cpu() if hasattr(values, "detach") else values)


class ImageDataset(BatchedDataset):
    """Pictures of one `shape`, (C, H, W), with `labels`. They are bytes until a batch is made."""

    labels: NDArray[np.int64]
    classes: list[str]
    shape: tuple[int, ...]
    preparation: Preparation | None  # None unless the values are pixels from 0 to 1
    has_rows: bool = False  # of F features, each kept as a picture of (1, 1, F)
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

    @property
    def sample_shape(self) -> tuple[int, ...]:
        """The `shape`, or (F,) if the samples are rows of features."""
        return self.shape[-1:] if self.has_rows else self.shape

    def pixels(self, rows: Rows) -> NDArray[Any]:
        """Those pictures as they are stored."""
        raise NotImplementedError

    def _digests(self, rows: Rows) -> NDArray[np.int64]:
        return _digests(lambda part: [self.pixels(part)], rows)

    def name(self, row: int) -> str:
        """What a person would call that picture."""
        return f"image {row}"

    def batch(self, rows: Rows) -> list[Tensor]:
        pixels = as_tensor(self.pixels(rows)).contiguous()  # a file may hold them channels-last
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
        pixels: NDArray[Any] = self.images[rows]
        return pixels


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
        if name not in ("classes", "shape", "sample_shape", "preparation", "labels"):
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


def hold_out(
    dataset: Any, fraction: float, order: Rows | None = None, *, legacy: bool = False
) -> tuple[Subset, Subset]:
    """The rest, and about that share of each class, taken from the front of `order`.

    Copies stay on one side. Without known labels, all samples count as one class. The default
    order is the same in every run, so a resumed one validates on nothing that it learned. `legacy`
    splits as version 0.1.0 did, for its runs.
    """
    if not 0 < fraction < 1:
        raise ValueError(f"the fraction to hold out must lie between 0 and 1, but is {fraction}")
    if order is None:
        order = np.random.default_rng(0).permutation(len(dataset))
    if isinstance(source_of(dataset), ImageDataset):
        classes = numbered(dataset.labels)
    elif not legacy and (labels := _labels_of(dataset)) is not None:
        classes = strata_of(labels, fraction)
    else:
        classes = np.zeros(len(dataset), np.int64)
    if not legacy and (digests := digests_of(dataset)) is not None:
        held = choose_with_copies(classes, digests, fraction, order)
    else:
        held = choose(classes, fraction, order)
    return Subset(dataset, np.flatnonzero(~held)), Subset(dataset, np.flatnonzero(held))


def rows_in_source(dataset: Any) -> tuple[Any, Rows]:
    """The data set behind any subsets, PyTorch's too, and the rows that they take of it."""
    rows = np.arange(len(dataset))
    while hasattr(dataset, "dataset") and np.shape(getattr(dataset, "indices", 0)) == (
        len(dataset),
    ):
        dataset, rows = dataset.dataset, np.asarray(dataset.indices)[rows]
    return dataset, rows


def _labels_of(dataset: Any) -> NDArray[Any] | None:
    """Each sample's label, if that can be known without reading the samples."""
    source, rows = rows_in_source(dataset)
    tensors = source.tensors[1:][-1:] if isinstance(getattr(source, "tensors", None), tuple) else ()
    for targets in (*tensors, getattr(source, "labels", ()), getattr(source, "targets", ())):
        # The user's attribute may be anything, such as the names of the classes or lists of boxes.
        with contextlib.suppress(TypeError, ValueError, IndexError):
            if len(targets) == len(source) and getattr(targets, "ndim", 1) <= 2:
                return as_labels(_on_host(targets)[rows])
    return None


def digests_of(dataset: Any) -> NDArray[np.int64] | None:
    """A number for each sample, which its copies share. None if only the user's code knows them."""
    source, rows = rows_in_source(dataset)
    is_known = isinstance(source, ImageDataset) or (
        isinstance(source, TensorDataset) and is_batched(source)
    )
    return source._digests(rows) if is_known else None
