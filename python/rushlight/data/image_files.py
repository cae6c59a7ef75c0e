"""Data sets of picture files."""

import os
import statistics
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rushlight._core import Preparation, Tensor, as_tensor, get_num_threads
from rushlight.data.datasets import ImageDataset, Rows
from rushlight.data.errors import DataError, UnreadablePictures
from rushlight.data.folders import has_picture_suffix, picture_folders, pictures_below
from rushlight.data.images import as_size, check_channels
from rushlight.data.prefetch import ahead

CACHE_BYTES = 2 << 30
_PIXELS_PER_DECODER = 96 * 96
_SURVEYED = 200  # files
_READ_TOGETHER, _PIXELS_READ_TOGETHER = 256, 1 << 24  # the most that a thread takes on at once


class ImageFiles(ImageDataset):
    """Pictures brought to one shape. Without `labels`, all have the label 0.

    By default the size is the median one, and there is one channel only if every file is grey.
    Each file is decoded once if all fit `cache_bytes`. Otherwise none is kept.
    `skip_unreadable` reads all files at once, and leaves out those that fail.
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
        skip_unreadable: bool = False,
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
        self._is_read = np.zeros(len(self), bool)
        self._pixel_digests = np.zeros(len(self), np.int64)
        self.unreadable: list[str] = []  # the paths that were left out
        if skip_unreadable:
            self.leave_out(self.read_all())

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
        if self._cache is not None and self._is_cached[rows].all():
            return self._cache[rows]
        pictures, causes = self._read(rows)
        if causes:
            raise UnreadablePictures(causes)
        return _stacked([pictures[row] for row in rows.tolist()])

    def readable_batches(self, batch_size: int) -> Iterator[tuple[list[str], Tensor]]:
        """The paths and the pictures of the readable files. One error then names all others."""
        assert self.preparation is not None
        unreadable: dict[str, str] = {}
        for pictures, causes in self._on_threads(self._read, np.arange(len(self)), batch_size):
            unreadable |= causes
            if pictures:
                pixels = as_tensor(_stacked(list(pictures.values()))).contiguous()
                yield [self.paths[row] for row in pictures], self.preparation(pixels)
        if unreadable:
            raise UnreadablePictures(unreadable)

    def read_all(
        self, advance: Callable[[int], object] | None = None, rows: Rows | None = None
    ) -> dict[str, str]:
        """Decode the files, or those `rows`, that were not yet read. Gives why each bad one fails.

        `advance` is told how many more are done.
        """

        def check(part: Rows) -> tuple[int, dict[str, str]]:
            attempts = (self._read(row) for row in part[:, np.newaxis])  # singly, to hold no batch
            return len(part), {path: why for _, causes in attempts for path, why in causes.items()}

        unread = np.flatnonzero(~self._is_read) if rows is None else rows[~self._is_read[rows]]
        step = min(max(_PIXELS_READ_TOGETHER // self._stored_pixels, 1), _READ_TOGETHER)
        unreadable: dict[str, str] = {}
        for count, causes in self._on_threads(check, unread, step):
            unreadable |= causes
            if advance is not None:
                advance(count)
        return unreadable

    def leave_out(self, causes: dict[str, str]) -> None:
        """Drop the files that `read_all` named, unless no other is left."""
        kept = np.flatnonzero([path not in causes for path in self.paths])
        if len(kept) == 0:
            raise UnreadablePictures(causes)
        self.unreadable += causes
        if self._cache is not None:
            for row in np.flatnonzero(kept != np.arange(len(kept))):  # in place, for it is large
                self._cache[row] = self._cache[kept[row]]
            self._cache = self._cache[: len(kept)]
        self.paths = [self.paths[row] for row in kept]
        self.labels, self._pixel_digests = self.labels[kept], self._pixel_digests[kept]
        self._is_cached, self._is_read = self._is_cached[kept], self._is_read[kept]

    def _digests(self, rows: Rows) -> NDArray[np.int64]:
        if causes := self.read_all(rows=rows):
            raise UnreadablePictures(causes)
        return self._pixel_digests[rows]

    def _on_threads(self, work: Callable[[Rows], Any], rows: Rows, step: int) -> Iterator[Any]:
        workers = max(self.count_decoders(), 1)
        parts = (rows[start : start + step] for start in range(0, len(rows), step))
        return ahead(work, parts, workers, 2 * workers)

    def _read(self, rows: Rows) -> tuple[dict[int, NDArray[Any]], dict[str, str]]:
        """The picture of each row that has one, and why each other path has none."""
        pictures, causes = {}, {}
        for row in rows.tolist():
            try:
                pictures[row] = self._picture(row)
            except (DataError, OSError) as error:
                causes[self.paths[row]] = _cause(self.paths[row], error)
        return pictures, causes

    def _picture(self, row: int) -> NDArray[Any]:
        if self._cache is not None and self._is_cached[row]:
            cached: NDArray[Any] = self._cache[row]
            return cached
        import hashlib

        from rushlight.data.decoding import decode

        pixels = decode(self.paths[row], self.shape[0], self._size, self._resize)
        if not self._is_read[row]:
            digest = hashlib.sha256(pixels.transpose(1, 2, 0).tobytes()).digest()
            self._pixel_digests[row] = int.from_bytes(digest[:8], signed=True)
            self._is_read[row] = True
        if self._dtype != np.uint8:
            pixels = _as_floats(pixels)
        # A deep picture that the survey missed does not fit a cache of bytes.
        if self._cache is not None and pixels.dtype == self._dtype:
            self._cache[row] = pixels
            self._is_cached[row] = True
        return pixels


def _as_floats(pixels: NDArray[Any]) -> NDArray[Any]:
    return pixels / np.float32(255) if pixels.dtype == np.uint8 else pixels


def _stacked(pictures: list[NDArray[Any]]) -> NDArray[Any]:
    are_bytes = all(picture.dtype == np.uint8 for picture in pictures)
    return np.stack(pictures if are_bytes else list(map(_as_floats, pictures)))


def _cause(path: str, error: DataError | OSError) -> str:
    return f"{path}: {error.strerror}" if isinstance(error, OSError) else str(error)


def survey(paths: Sequence[str], find_channels: bool = True) -> tuple[tuple[int, int], int, bool]:
    """The median size, the channels, and whether any readable picture has more than 8 bits."""
    from rushlight.data.decoding import Header, read_header

    causes = {}

    def headers_of(files: Sequence[str], upright: bool = True) -> Iterator[Header]:
        for path in files:
            try:
                yield read_header(path, upright)
            except (DataError, OSError) as error:
                causes[path] = _cause(path, error)

    headers = list(headers_of(paths[:: len(paths) // _SURVEYED + 1])) or list(headers_of(paths))
    if not headers:
        raise UnreadablePictures({path: causes[path] for path in paths})
    heights, widths = zip(*(header.size for header in headers), strict=True)
    is_grey = all(header.is_grey for header in headers)
    is_deep = any(header.is_deep for header in headers)
    # Colour is never thrown away on the word of a sample.
    if is_grey and find_channels and len(headers) < len(paths):
        for header in headers_of(paths, upright=False):
            is_deep |= header.is_deep
            if not (is_grey := header.is_grey):
                break
    return (
        (statistics.median_low(heights), statistics.median_low(widths)),
        1 if is_grey else 3,
        is_deep,
    )


def list_classes(
    folder: Path, classes: Sequence[str] | None = None, by_suffix: bool = False
) -> tuple[list[str], list[int], list[str]]:
    """The paths, labels and classes of a folder of class folders. It may lack given classes."""
    folders = picture_folders(folder)
    pictures = {
        name: files
        for name, path in folders.items()
        if (files := list(filter(has_picture_suffix if by_suffix else None, pictures_below(path))))
    }
    if not pictures:
        raise DataError(
            f"{folder}: found no pictures in folders of their classes, such as "
            f"{folder / 'cat' / '1.jpg'}"
        )
    classes = list(pictures if classes is None else classes)
    numbers = {name: number for number, name in enumerate(classes)}
    paths: list[str] = []
    labels: list[int] = []
    for name, files in pictures.items():
        if name not in numbers:
            known = ", ".join(map(repr, classes[:20])) + (", ..." if len(classes) > 20 else "")
            raise DataError(
                f"{folders[name]}: {name!r} is not one of the classes of the training, {known}"
            )
        paths += files
        labels += [numbers[name]] * len(files)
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
