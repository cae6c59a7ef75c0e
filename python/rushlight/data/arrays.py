"""Turns the arrays of an IDX or NumPy file into labelled images."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from rushlight.data.datasets import LabelledImages
from rushlight.data.errors import DataError
from rushlight.data.folders import natural_key
from rushlight.data.labels import are_measurements

MOST_CLASSES = 100_000
REGRESSION_ADVICE = "to predict measurements, train a regression with rl.fit on float targets"


class Stored(NamedTuple):
    """An array, and where it came from."""

    values: NDArray[Any]
    place: str


StoredSplits = Mapping[str, tuple[Stored, Stored]]  # the (N, C, H, W) images and the labels of each


def as_datasets(splits: StoredSplits, has_rows: bool = False) -> dict[str, LabelledImages]:
    """All splits share one scale and the classes. `has_rows` marks rows of features."""
    first = next(iter(splits.values()))[0]
    for images, labels in splits.values():
        _check_images(images, first)
        if len(images.values) != len(labels.values):
            raise DataError(
                f"{images.place} has {len(images.values)} images, but {labels.place} has "
                f"{len(labels.values)} labels"
            )
    are_bytes = all(_are_bytes(images.values) for images, _ in splits.values()) and any(
        images.values.max() > 1 or images.values.dtype == np.uint8 for images, _ in splits.values()
    )
    numbers, classes = _numbered([labels for _, labels in splits.values()])
    datasets = {}
    for (split, (images, _)), own in zip(splits.items(), numbers, strict=True):
        if images.values.dtype == np.uint8 and not are_bytes and not has_rows:
            raise DataError(f"{images.place} holds bytes, but the other images do not")
        datasets[split] = LabelledImages(
            images.values.astype(np.uint8 if are_bytes else np.float32, copy=False), own, classes
        )
        datasets[split].has_rows = has_rows
    return datasets


def refuse_measurements(splits: StoredSplits, has_rows: bool = False) -> None:
    """A classifier would take each age or price for a class of its own."""
    stored = [labels for _, labels in splits.values()]
    if all(labels.values.dtype.kind in "iuf" for labels in stored):
        targets = np.concatenate([labels.values for labels in stored])
        if are_measurements(targets, has_rows):
            raise DataError(
                f"{stored[0].place}: the targets look like measurements, not classes: "
                f"{len(targets):,} samples have {len(np.unique(targets)):,} different values from "
                f"{targets.min():g} to {targets.max():g}; {REGRESSION_ADVICE}. If they are "
                "classes, save them in an .npz as names, with labels.astype(str)"
            )


def _check_images(images: Stored, first: Stored) -> None:
    values = images.values
    if values.dtype.kind not in "biuf" or values.size == 0:
        raise DataError(
            f"{images.place}: holds no images, but {values.dtype} of shape {list(values.shape)}"
        )
    if values.shape[1:] != first.values.shape[1:]:
        raise DataError(
            f"{first.place} has images of shape {list(first.values.shape[1:])}, but "
            f"{images.place} has {list(values.shape[1:])}"
        )
    largest = float(np.finfo(np.float32).max)
    if (
        values.dtype.kind == "f"
        and not -largest <= float(values.min()) <= float(values.max()) <= largest
    ):
        raise DataError(f"{images.place}: some values are NaN, infinite or too large for float32")


def _are_bytes(values: NDArray[Any]) -> bool:
    """Whole numbers from 0 to 255 are pixels, whichever dtype they were saved in."""
    if values.dtype == np.uint8:
        return True
    return bool(
        values.min() >= 0 and values.max() <= 255 and (values == values.astype(np.uint8)).all()
    )


def _numbered(splits: list[Stored]) -> tuple[list[NDArray[np.int64]], list[str]]:
    if all(labels.values.dtype.kind in "US" for labels in splits):
        names = [
            np.strings.decode(v, errors="backslashreplace") if v.dtype.kind == "S" else v
            for v, _ in splits
        ]
        classes = sorted({name for split in names for name in split.tolist()}, key=natural_key)
        numbers = {name: number for number, name in enumerate(classes)}
        return [np.array([numbers[name] for name in split.tolist()]) for split in names], classes
    checked = list(map(_whole_numbers, splits))
    return checked, list(map(str, range(max(int(labels.max()) for labels in checked) + 1)))


def _whole_numbers(labels: Stored) -> NDArray[np.int64]:
    if labels.values.dtype.kind not in "biuf":
        raise DataError(
            f"{labels.place}: labels must be all numbers or all names, but are "
            f"{labels.values.dtype}"
        )
    numbers = labels.values.astype(np.float64)
    wrong = np.flatnonzero(
        (numbers != np.floor(numbers)) | (numbers < 0) | (numbers >= MOST_CLASSES)
    )
    if wrong.size:
        raise DataError(
            f"{labels.place}: labels must be whole numbers from 0 to {MOST_CLASSES - 1}, "
            f"but number {wrong[0]} is {labels.values[wrong[0]]}; {REGRESSION_ADVICE}"
        )
    return labels.values.astype(np.int64)
