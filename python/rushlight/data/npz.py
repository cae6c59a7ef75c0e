"""A NumPy archive of images and labels, under the names that people give them."""

import re
import zipfile
import zlib
from pathlib import Path
from typing import NamedTuple

import numpy as np

from rushlight.data.arrays import REGRESSION_ADVICE, Stored, StoredSplits
from rushlight.data.errors import DataError
from rushlight.data.labels import are_one_hot
from rushlight.data.notes import counted, examples
from rushlight.data.split_names import SPLIT_OF_WORD

MOST_BYTES = 32 << 30

_PARTS = dict.fromkeys(
    ["x", "images", "imgs", "data", "inputs", "features", "arr_0"], "images"
) | dict.fromkeys(["y", "labels", "label", "target", "targets", "arr_1"], "labels")
_SPLIT = re.compile(
    rf"^({'|'.join(sorted(SPLIT_OF_WORD, reverse=True))})_?|_?({'|'.join(SPLIT_OF_WORD)})$"
)
_CHANNELS = (1, 2, 3, 4)


class Archive(NamedTuple):
    splits: StoredSplits  # "train", and perhaps "validation" and "test"
    has_rows: bool  # of features
    has_pictures: bool
    notes: list[str]


def read_npz(path: Path) -> Archive:
    arrays, names = _read_arrays(path)
    splits = {}
    for split in dict.fromkeys(SPLIT_OF_WORD.values()):
        images, labels = arrays.get((split, "images")), arrays.get((split, "labels"))
        if images is not None and labels is not None:
            splits[split] = _channels_first(images), _one_each(labels)
        elif labels is not None or (images is not None and split == "train"):
            raise DataError(
                f"{path}: has {split} "
                f"{'images but no labels' if labels is None else 'labels but no images'}"
            )
    first = next(iter(splits))
    if first != "train":
        splits = {"train": splits[first]}
    used = {array.place for split in splits.values() for array in split}
    unused = [name for name in names if _place(path, name) not in used]
    notes = [f"Passed over {counted(len(unused), 'array')}: {examples(unused)}."] if unused else []
    has_rows = arrays[first, "images"].values.ndim == 2
    has_pictures = not has_rows and any(_may_be_pixels(images) for images, _ in splits.values())
    return Archive(splits, has_rows, has_pictures, notes)


def _may_be_pixels(images: Stored) -> bool:
    """Wider types hold pixels from 0 to 1 or to 255. Small counts and codes are neither."""
    values = images.values
    if values.dtype == np.uint8 or values.dtype.kind not in "iuf":
        return True
    return not 1 < values.max(initial=0) < 128


def _place(path: Path, name: str) -> str:
    return f"{path}[{name!r}]"


def _role_of(name: str) -> tuple[str, str] | None:
    split = _SPLIT.search(name.lower())
    part = _PARTS.get(_SPLIT.sub("", name.lower(), count=1))
    return (SPLIT_OF_WORD[split[1] or split[2]] if split else "train", part) if part else None


def _read_arrays(path: Path) -> tuple[dict[tuple[str, str], Stored], list[str]]:
    """Those that have a role, and the names of all."""
    arrays: dict[tuple[str, str], Stored] = {}
    try:
        with zipfile.ZipFile(path) as archive:
            if (size := sum(member.file_size for member in archive.infolist())) > MOST_BYTES:
                raise ValueError(f"it unpacks to {size} bytes, and the limit is {MOST_BYTES}")
            names = [member.removesuffix(".npy") for member in archive.namelist()]
            for name, member in zip(names, archive.namelist(), strict=True):
                if (role := _role_of(name)) in arrays:
                    raise ValueError(
                        f"{name!r} is not the only array that could be the {' '.join(role)}"
                    )
                if role is not None:
                    with archive.open(member) as file:
                        arrays[role] = Stored(np.lib.format.read_array(file), _place(path, name))
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(f"{path}: cannot be read as a NumPy archive: {error}") from error
    if not any(part == "labels" for _, part in arrays):
        raise DataError(
            f"{path}: has the arrays {names}, but needs x_train and y_train, or images and labels"
        )
    return arrays, names


def _channels_first(images: Stored) -> Stored:
    values = images.values
    if values.ndim in (2, 3):  # rows of features, or grey pictures
        return images._replace(values=np.expand_dims(values, (1, 2)[: 4 - values.ndim]))
    if values.ndim != 4 or (values.shape[1] in _CHANNELS) == (values.shape[3] in _CHANNELS):
        raise DataError(
            f"{images.place}: cannot tell the channels in shape {list(values.shape)}; images "
            "must be "
            "(N, H, W), (N, C, H, W) or (N, H, W, C), with up to 4 channels and longer sides"
        )
    return (
        images
        if values.shape[1] in _CHANNELS
        else images._replace(values=values.transpose(0, 3, 1, 2))
    )


def _one_each(labels: Stored) -> Stored:
    values = labels.values
    if values.ndim == 2 and values.shape[1] == 1:
        return labels._replace(values=values[:, 0])
    if values.ndim == 2 and are_one_hot(values):
        return labels._replace(values=values.argmax(1))
    if values.ndim != 1:
        raise DataError(
            f"{labels.place}: needs one label for each image, or one-hot rows, but has shape "
            f"{list(values.shape)}; {REGRESSION_ADVICE}"
        )
    return labels
