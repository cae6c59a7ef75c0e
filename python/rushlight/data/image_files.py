"""Data sets of picture files."""

from __future__ import annotations

import os
import statistics
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rushlight._core import Preparation, Tensor, get_num_threads
from rushlight.data.datasets import ImageDataset, Rows
from rushlight.data.errors import DataError
from rushlight.data.folders import picture_folders, pictures_below
from rushlight.data.images import as_size, check_channels

CACHE_BYTES = 2 << 30
_PIXELS_PER_DECODER = 96 * 96
_SURVEYED = 200  # files


class ImageFiles(ImageDataset):
    """Pictures brought to one shape. Without `labels`, all have the label 0.

    By default the size is the median one, and there is one channel only if every file is grey.
    Each file is decoded once if all fit `cache_bytes`. Otherwise none is kept.
    """

    def __init__(
        self,
        paths: Iterable[str | os.PathLike[str]],
        labels: ArrayLike | None = None,
        classes: Sequence[str] = (),
        *,
        size: int | tuple[int, ...] | None = None,
        channels: int | None = None,
        preparation: Preparation | None = None,
        cache_bytes: int = CACHE_BYTES,
    ) -> None:
        self.paths = [os.fspath(path) for path in paths]
        self.labels = (
            np.zeros(len(self.paths), np.int64) if labels is None else np.asarray(labels, np.int64)
        )
        if not self.paths or self.labels.shape != (len(self.paths),):
            raise ValueError(
                f"needs pictures with a label each, but got {len(self.paths)} and "
                f"{self.labels.size}"
            )
        check_channels(channels)
        self.classes = list(classes)
        self.preparation = preparation or Preparation()
        self._resize = self.preparation.resize
        usual_size, usual_channels, is_deep = survey(self.paths, find_channels=channels is None)
        self._stored_pixels = usual_size[0] * usual_size[1]
        self._size = as_size(size) or usual_size
        self.shape = (channels or usual_channels, *self._size)
        self._dtype = np.dtype(np.float32 if is_deep else np.uint8)
        # Pages that are never written take no memory.
        fits = len(self) * int(np.prod(self.shape)) * self._dtype.itemsize <= cache_bytes
        self._cache = np.empty((len(self), *self.shape), self._dtype) if fits else None
        self._is_cached = np.zeros(len(self), bool)

    @property
    def is_streamed(self) -> bool:
        """Whether the pictures are too many to keep."""
        return self._cache is None

    def count_decoders(self) -> int:
        """How many threads it pays to decode on."""
        if self._is_cached.all():
            return 0
        # A small file's time goes to Python, so more threads only contend for its lock.
        return min(max(self._stored_pixels // _PIXELS_PER_DECODER, 1), get_num_threads())

    def name(self, row: int) -> str:
        return os.path.join(*Path(self.paths[row]).parts[-2:])  # noqa: PTH118

    def pixels(self, rows: Rows) -> NDArray[Any]:
        if self._cache is None:
            return np.stack([self._decode(row) for row in rows.tolist()])
        for row in rows[~self._is_cached[rows]].tolist():
            self._cache[row] = self._decode(row)
            self._is_cached[row] = True
        return self._cache[rows]

    def _decode(self, row: int) -> NDArray[Any]:
        from rushlight.data.decoding import decode

        pixels = decode(self.paths[row], self.shape[0], self._size, self._resize)
        if pixels.dtype != self._dtype:
            pixels = pixels / np.float32(255) if pixels.dtype == np.uint8 else np.rint(pixels * 255)
        return pixels.astype(self._dtype, copy=False)


def survey(paths: Sequence[str], find_channels: bool = True) -> tuple[tuple[int, int], int, bool]:
    """The median size, the channels, and whether any picture has more than 8 bits."""
    from rushlight.data.decoding import read_header

    headers = [read_header(path) for path in paths[:: len(paths) // _SURVEYED + 1]]
    heights, widths = zip(*(header.size for header in headers), strict=True)
    is_grey = all(header.is_grey for header in headers)
    is_deep = any(header.is_deep for header in headers)
    # Colour is never thrown away on the word of a sample.
    for path in paths if is_grey and find_channels and len(headers) < len(paths) else ():
        header = read_header(path, upright=False)
        is_deep |= header.is_deep
        if not (is_grey := header.is_grey):
            break
    return (
        (statistics.median_low(heights), statistics.median_low(widths)),
        1 if is_grey else 3,
        is_deep,
    )


def list_classes(
    folder: Path, classes: Sequence[str] | None = None
) -> tuple[list[str], list[int], list[str]]:
    """The paths, labels and classes of a folder of class folders. It may lack given classes."""
    folders = picture_folders(folder)
    if not folders:
        raise DataError(
            f"{folder}: found no pictures in folders of their classes, such as "
            f"{folder / 'cat' / '1.jpg'}"
        )
    classes = list(folders if classes is None else classes)
    numbers = {name: number for number, name in enumerate(classes)}
    paths: list[str] = []
    labels: list[int] = []
    for name, path in folders.items():
        if name not in numbers:
            known = ", ".join(map(repr, classes[:20])) + (", ..." if len(classes) > 20 else "")
            raise DataError(f"{path}: {name!r} is not one of the classes of the training, {known}")
        paths += pictures_below(path)
        labels += [numbers[name]] * (len(paths) - len(labels))
    return paths, labels, classes


class ImageFolder(ImageFiles):
    """A folder with a folder of pictures for each class. Labels follow the names' natural order.

    `transform` gets each picture as a float tensor of (C, H, W). Give a test folder the `classes`,
    `size` and `channels` of the training one. The other keywords are those of `ImageFiles`.
    """

    def __init__(
        self,
        root: str | os.PathLike[str],
        transform: Callable[[Tensor], Any] | None = None,
        target_transform: Callable[[int], Any] | None = None,
        *,
        classes: Sequence[str] | None = None,
        **options: Any,
    ) -> None:
        super().__init__(*list_classes(Path(root), classes), **options)
        self.root = root
        self.transform = transform
        self.target_transform = target_transform
        self.class_to_idx = {name: number for number, name in enumerate(self.classes)}

    @property
    def targets(self) -> list[int]:
        """The labels, as a list."""
        return list(map(int, self.labels))

    @property
    def samples(self) -> list[tuple[str, int]]:
        """Each picture's path and label."""
        return list(zip(self.paths, self.targets, strict=True))
