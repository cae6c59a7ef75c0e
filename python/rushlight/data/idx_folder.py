"""A folder of four IDX files, named as MNIST, Fashion-MNIST and EMNIST name theirs."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rushlight.data.idx import DataError, read_idx

DIGITS_SAMPLE = Path(__file__).with_name("digits_sample")
"""10,000 training and 2,000 test digits of MNIST. The NOTICE file there gives the credit."""

MOST_CLASSES = 100_000

_FILE_NAME = re.compile(
    r"(?P<set>(?:[^.].*[-_])?)(?P<half>train|t10k|test)[-_](?P<part>images|labels)"
    r"[-.]idx\d(?:-\w+)?(?:\.gz)?",
    re.IGNORECASE,
)
# Where downloaders put the files, from the nearest to the deepest.
_PLACES = ("*", "raw/*", "*/raw/*")


@dataclass(frozen=True)
class LabelledImages:
    """Images of shape (N, C, H, W) in the type they were stored in, and their N int64 labels."""

    images: NDArray[Any]
    labels: NDArray[np.int64]

    def __len__(self) -> int:
        return len(self.labels)

    def batch(self, rows: slice | NDArray[Any]) -> tuple[NDArray[np.float32], NDArray[np.int64]]:
        """Some images as float32, with bytes scaled to [0, 1], and their labels."""
        images = self.images[rows].astype(np.float32)
        if self.images.dtype == np.uint8:
            images /= 255
        return images, self.labels[rows]


def read_idx_folder(folder: str | os.PathLike[str]) -> tuple[LabelledImages, LabelledImages]:
    """Read the training half and the test half of the data set in `folder`."""
    folder = Path(folder)
    files = _find_files(folder)
    train, test = (_read_half(folder, files, half) for half in ("train", "test"))
    if train.images.shape[1:] != test.images.shape[1:] or train.images.dtype != test.images.dtype:
        raise DataError(
            f"{folder}: the training images are {train.images.dtype} of shape "
            f"{list(train.images.shape[1:])}, but the test images are {test.images.dtype} of shape "
            f"{list(test.images.shape[1:])}"
        )
    return train, test


def _find_files(folder: Path) -> dict[tuple[str, str], Path]:
    if not folder.is_dir():
        raise DataError(f"{folder}: {'not a' if folder.exists() else 'no such'} folder")
    for place in _PLACES:
        matches = {
            path: match
            for path in sorted(folder.glob(place), reverse=True)  # unpacked after gzipped
            if (match := _FILE_NAME.fullmatch(path.name)) and path.is_file()
        }
        sets = {path.parent / f"{match['set'].lower()}*" for path, match in matches.items()}
        if len(sets) > 1:
            names = ", ".join(sorted(str(name.relative_to(folder)) for name in sets))
            raise DataError(f"{folder}: holds several data sets ({names}); name a folder with one")
        if matches:
            return {
                (match["half"].lower().replace("t10k", "test"), match["part"].lower()): path
                for path, match in matches.items()
            }
    return {}


def _read_half(folder: Path, files: dict[tuple[str, str], Path], half: str) -> LabelledImages:
    for part, rank in ("images", 3), ("labels", 1):
        if (half, part) not in files:
            example = f"{half.replace('test', 't10k')}-{part}-idx{rank}-ubyte"
            raise DataError(f"{folder}: found no {half} {part}, such as {example} or {example}.gz")
    images_path, labels_path = files[half, "images"], files[half, "labels"]
    images, labels = _read_images(images_path), _read_labels(labels_path)
    if len(images) != len(labels):
        raise DataError(
            f"{images_path} has {len(images)} images, but {labels_path} has {len(labels)} labels"
        )
    return LabelledImages(images, labels)


def _read_images(path: Path) -> NDArray[Any]:
    images = read_idx(path)
    if images.ndim != 3 or images.size == 0:
        raise DataError(
            f"{path}: images must have shape [count, height, width], but have {list(images.shape)}"
        )
    if images.dtype.kind == "f" and not np.isfinite([images.min(), images.max()]).all():
        raise DataError(f"{path}: some pixels are NaN or infinite")
    if path.name.lower().startswith("emnist"):  # EMNIST stores its images column by column
        images = images.swapaxes(1, 2)
    return images[:, np.newaxis]


def _read_labels(path: Path) -> NDArray[np.int64]:
    labels = read_idx(path)
    if labels.ndim != 1:
        raise DataError(f"{path}: labels must have shape [count], but have {list(labels.shape)}")
    numbers = labels.astype(np.float64)
    wrong = np.flatnonzero(
        (numbers != np.floor(numbers)) | (numbers < 0) | (numbers >= MOST_CLASSES)
    )
    if wrong.size:
        raise DataError(
            f"{path}: labels must be whole numbers from 0 to {MOST_CLASSES - 1}, "
            f"but number {wrong[0]} is {labels[wrong[0]]}"
        )
    return labels.astype(np.int64)
