"""A NumPy archive of images and labels, under the names that people give them."""

from __future__ import annotations

import re
import zipfile
import zlib
from pathlib import Path

import numpy as np

from rushlight.data.arrays import Stored, as_datasets
from rushlight.data.datasets import LabelledImages
from rushlight.data.errors import DataError
from rushlight.data.halves import HALF_OF_WORD

MOST_BYTES = 32 << 30

_PARTS = dict.fromkeys(
    ["x", "images", "imgs", "data", "inputs", "features", "arr_0"], "images"
) | dict.fromkeys(["y", "labels", "label", "target", "targets", "arr_1"], "labels")
_HALF = re.compile(
    rf"^({'|'.join(sorted(HALF_OF_WORD, reverse=True))})_?|_?({'|'.join(HALF_OF_WORD)})$"
)
_CHANNELS = (1, 2, 3, 4)


def read_npz(path: Path) -> dict[str, LabelledImages]:
    """The halves that it has: "train", and perhaps "validation" and "test"."""
    arrays = _read_arrays(path)
    halves = {}
    for half in dict.fromkeys(HALF_OF_WORD.values()):
        images, labels = arrays.get((half, "images")), arrays.get((half, "labels"))
        if images is not None and labels is not None:
            halves[half] = _channels_first(images), _one_each(labels)
        elif labels is not None or (images is not None and half == "train"):
            raise DataError(
                f"{path}: has {half} "
                f"{'images but no labels' if labels is None else 'labels but no images'}"
            )
    return as_datasets(halves if "train" in halves else {"train": next(iter(halves.values()))})


def _role_of(name: str) -> tuple[str, str] | None:
    half = _HALF.search(name.lower())
    part = _PARTS.get(_HALF.sub("", name.lower(), count=1))
    return (HALF_OF_WORD[half[1] or half[2]] if half else "train", part) if part else None


def _read_arrays(path: Path) -> dict[tuple[str, str], Stored]:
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
                        arrays[role] = Stored(np.lib.format.read_array(file), f"{path}[{name!r}]")
    except (ValueError, EOFError, MemoryError, zipfile.BadZipFile, zlib.error) as error:
        raise DataError(f"{path}: cannot be read as a NumPy archive: {error}") from error
    if not any(part == "labels" for _, part in arrays):
        raise DataError(
            f"{path}: has the arrays {names}, but needs x_train and y_train, or images and labels"
        )
    return arrays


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
    if values.ndim == 2 and np.isin(values, (0, 1)).all() and (values.sum(1) == 1).all():
        return labels._replace(values=values.argmax(1))
    if values.ndim != 1:
        raise DataError(
            f"{labels.place}: needs one label for each image, or one-hot rows, but has shape "
            f"{list(values.shape)}"
        )
    return labels
