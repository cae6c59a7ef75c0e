"""Telling the labels of classes from measurements."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEW_CLASSES = 20


def are_measurements(targets: NDArray[Any], of_rows: bool = False) -> bool:
    """Whether those whole numbers look like ages, prices or counts.

    Classes are few, or of one size, or numbered from the start with hardly a gap, or have codes
    that each occur several times.
    """
    values, counts = np.unique(targets, return_counts=True)
    lowest, span = int(values[0]), int(values[-1]) - int(values[0]) + 1
    are_all_different = len(values) > 0.9 * len(targets)
    if len(values) <= _FEW_CLASSES:
        return are_all_different and len(values) > 5 and span > 2 * len(values)
    if are_all_different:
        return True
    usual = np.median(counts)
    if usual > 1 and (counts.max() <= 1.5 * counts.min() or np.mean(counts == usual) >= 0.75):
        return False
    if len(values) < 0.95 * span:
        return bool(counts.min() < 5)
    if lowest <= 1:  # faces or species may have a few pictures each, but a table's classes do not
        return of_rows and bool(usual < 10)
    return len(values) > 2 * _FEW_CLASSES or bool(counts.min() < 5)


def as_labels(targets: NDArray[Any]) -> NDArray[Any] | None:
    """One label for each sample, or None if those targets are reals or have more dimensions."""
    if targets.dtype == object and all(isinstance(name, str) for name in targets.flat):
        targets = targets.astype(str)  # as from a column of pandas
    if targets.dtype.kind not in "biufUS" or targets.size == 0 or targets.ndim not in (1, 2):
        return None
    if targets.ndim == 2 and targets.shape[1] > 1:
        return targets.argmax(1) if are_one_hot(targets) else None
    labels = targets.reshape(-1)
    if labels.dtype.kind == "f":
        return labels if np.isin(labels, (0, 1)).all() else None
    return labels


def are_one_hot(rows: NDArray[Any]) -> bool:
    return (
        rows.dtype.kind in "biuf"
        and bool((rows.sum(1) == 1).all())
        and bool((np.count_nonzero(rows, axis=1) == 1).all())
    )
