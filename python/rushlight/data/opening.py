"""`open_dataset`: from whatever a user has to a training half and a test half."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rushlight._core import Preparation
from rushlight.data.datasets import ImageDataset, LabelledImages, Subset, hold_out
from rushlight.data.downloads import DOWNLOADS, fetch
from rushlight.data.errors import DataError
from rushlight.data.halves import find_halves
from rushlight.data.idx_folder import has_idx_files, read_idx_folder
from rushlight.data.image_files import CACHE_BYTES, ImageFiles, list_classes, survey
from rushlight.data.images import as_size
from rushlight.data.npz import read_npz

TEST_FRACTION = 0.2


@dataclass(frozen=True)
class Splits:
    """A data set's parts. It unpacks as `train, test`."""

    train: ImageDataset | Subset
    test: ImageDataset | Subset
    validation: ImageDataset | Subset | None = None  # only if the data came with all three

    def __iter__(self) -> Iterator[ImageDataset | Subset]:
        return iter((self.train, self.test))

    @property
    def classes(self) -> list[str]:
        """The name of each label."""
        return self.train.classes


def open_dataset(
    source: str | os.PathLike[str],
    *,
    size: int | tuple[int, ...] | None = None,
    longest_side: int | None = None,
    channels: int | None = None,
    classes: Sequence[str] | None = None,
    preparation: Preparation | None = None,
    seed: int = 0,
    cache_bytes: int = CACHE_BYTES,
) -> Splits:
    """Open a folder of IDX files or of class folders, an `.npz`, "mnist" or "fashion-mnist".

    Without a test half, `seed` chooses a fifth of each class for it. Without a `size`, picture
    files shrink to `longest_side`. `channels`, `classes` and `preparation` fit a trained model.
    """
    wishes = _Wishes(as_size(size), longest_side, channels, classes, preparation, cache_bytes)
    halves = _read_halves(source, wishes)
    train, validation = halves["train"], halves.get("validation")
    if "test" in halves:
        return Splits(train, halves["test"], validation)
    if validation is not None:
        return Splits(train, validation)
    return Splits(*hold_out(train, TEST_FRACTION, _shuffled(train, seed)))


@dataclass(frozen=True)
class _Wishes:
    size: tuple[int, int] | None
    longest_side: int | None
    channels: int | None
    classes: Sequence[str] | None
    preparation: Preparation | None
    cache_bytes: int


def _shuffled(data: ImageDataset, seed: int) -> Any:
    """Files go by their names, so that few change sides when others are added."""
    import hashlib

    if not isinstance(data, ImageFiles):
        return np.random.default_rng(seed).permutation(len(data))
    names = (os.fsencode(f"{seed}/{os.path.basename(path)}") for path in data.paths)  # noqa: PTH119
    return np.argsort([hashlib.sha256(name).digest()[:8] for name in names], kind="stable")


def _read_halves(source: str | os.PathLike[str], wishes: _Wishes) -> dict[str, ImageDataset]:
    if not os.fspath(source):
        raise DataError("the name of the data set is empty")
    path = Path(source).expanduser()
    if not path.exists() and (name := str(source).lower()) in DOWNLOADS:
        arrays = dict(zip(("train", "test"), read_idx_folder(fetch(name)), strict=True))
        # Its numbers are known, so it also suits a model that has no names for them.
        if not wishes.classes or not all(map(str.isdecimal, wishes.classes)):
            for half in arrays.values():
                half.classes = DOWNLOADS[name].classes
    elif not path.exists():
        raise DataError(
            f"{path}: no such folder or file; the known names are {', '.join(DOWNLOADS)}"
        )
    elif path.is_file():
        if path.suffix.lower() != ".npz":
            raise DataError(
                f"{path}: a data set is a folder or an .npz file; name the folder, or unpack "
                "this file"
            )
        arrays = read_npz(path)
    elif has_idx_files(path):
        arrays = dict(zip(("train", "test"), read_idx_folder(path), strict=True))
    else:
        return _read_folders(find_halves(path), wishes)
    return {half: _adapted(data, wishes, path) for half, data in arrays.items()}


def _read_folders(folders: dict[str, Path], wishes: _Wishes) -> dict[str, ImageDataset]:
    listed = {"train": list_classes(folders["train"], wishes.classes)}
    paths, _, classes = listed["train"]
    listed |= {
        half: list_classes(path, classes) for half, path in folders.items() if half != "train"
    }

    (height, width), channels, _ = survey(paths, find_channels=wishes.channels is None)
    scale = min((wishes.longest_side or np.inf) / max(height, width), 1)
    size = wishes.size or (max(round(height * scale), 1), max(round(width * scale), 1))
    total = sum(len(files) for files, _, _ in listed.values())
    return {
        half: ImageFiles(
            *listing,
            size=size,
            channels=wishes.channels or channels,
            preparation=wishes.preparation,
            cache_bytes=wishes.cache_bytes * len(listing[0]) // total,
        )
        for half, listing in listed.items()
    }


def _adapted(data: LabelledImages, wishes: _Wishes, path: Path) -> LabelledImages:
    shape = (wishes.channels or data.shape[0], *(wishes.size or data.shape[1:]))
    if shape != data.shape:
        if data.preparation is None or not {shape[0], data.shape[0]} <= {1, 3}:
            raise DataError(
                f"{path}: its arrays of shape {list(data.shape)} are no pictures that can become "
                f"{list(shape)}"
            )
        from rushlight.data.decoding import refit

        resize = (wishes.preparation or Preparation()).resize
        data = LabelledImages(
            np.stack([refit(pixels, shape, resize) for pixels in data.images]),
            data.labels,
            data.classes,
        )
    if wishes.classes is not None:
        data.labels, data.classes = (
            _relabelled(data, list(wishes.classes), path),
            list(wishes.classes),
        )
    if data.preparation is not None and wishes.preparation is not None:
        data.preparation = wishes.preparation
    return data


def _relabelled(data: LabelledImages, classes: list[str], path: Path) -> Any:
    """By name. Labels without names are places in `classes`, unless those are numbers too."""
    numbers = {name: number for number, name in enumerate(classes)}
    by_name = not all(map(str.isdecimal, data.classes)) or all(map(str.isdecimal, classes))
    table = np.array(
        [numbers.get(name, -1) if by_name else label for label, name in enumerate(data.classes)]
    )
    labels = table[data.labels]
    if (unknown := data.labels[(labels < 0) | (labels >= len(classes))]).size:
        raise DataError(
            f"{path}: has the class {data.classes[unknown[0]]!r}, which is not among the model's "
            f"{len(classes)}"
        )
    return labels
