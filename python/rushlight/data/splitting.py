"""Which samples to hold out: a share of each class, with copies on one side."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from rushlight.data.labels import are_measurements

Numbers = NDArray[np.int64]
Mask = NDArray[np.bool_]

# A sample that occurs this often, and is this much of its classes, is their usual value.
_USUAL_COUNT, _USUAL_SHARE = 10, 0.4


def numbered(values: NDArray[Any]) -> Numbers:
    """Equal values get equal numbers, from 0."""
    return np.unique(values, return_inverse=True)[1]


def strata_of(labels: NDArray[Any], fraction: float) -> Numbers:
    """The classes. The small ones count as one if their shares would be far from `fraction`."""
    classes = numbered(labels)
    counts = np.bincount(classes)
    most_give_none = counts[_shares(counts, fraction) == 0].sum() > len(classes) / 2
    if most_give_none or (labels.dtype.kind in "iu" and are_measurements(labels)):
        return np.where(counts[classes] * fraction < 1, 0, classes + 1)
    return classes


def choose(classes: Numbers, fraction: float, order: Numbers) -> Mask:
    """About that share of each class, from the front of `order`, and never all of one."""
    classes_in_order = classes[order]
    by_class = np.argsort(classes_in_order, kind="stable")
    counts = np.bincount(classes_in_order)
    place_in_class = np.arange(len(order)) - np.repeat(counts.cumsum() - counts, counts)
    held = np.zeros(len(classes), bool)
    held[order[by_class]] = place_in_class < np.repeat(_shares(counts, fraction), counts)
    return held


def _shares(counts: Numbers, fraction: float) -> NDArray[Any]:
    shares: NDArray[Any] = np.minimum(np.ceil(counts * fraction - 0.25), counts - 1)
    return shares


def choose_with_copies(classes: Numbers, digests: Numbers, fraction: float, order: Numbers) -> Mask:
    """As `choose`, but samples of one digest form a group, which stays together.

    Only the usual value of a class is divided, if the class has nothing else to hold out.
    """
    ungrouped = choose(classes, fraction, order)
    if np.diff(np.sort(digests)).all():
        return ungrouped
    groups = _Groups(classes, numbered(digests))
    # A group that is far larger than the share would take its classes away from the training.
    fits = (groups.sizes == 1) | ((groups.weights <= 2 * fraction) & ~groups.is_usual)
    is_leader = np.zeros(len(classes), bool)
    is_leader[groups.leaders[fits]] = True
    held = choose(classes, fraction, order[is_leader[order]])[groups.leaders][groups.of_sample]

    # A class may have lost a side to those groups, or to copies under other labels.
    counts = np.bincount(classes)
    taken = np.bincount(classes[held], minlength=len(counts))

    def move(rows: Numbers, is_held: bool) -> None:
        np.add.at(taken, classes[rows], is_held - held[rows].astype(int))
        held[rows] = is_held

    def leaves_each_class(rows: Numbers) -> bool:
        labels, wanted = np.unique(classes[rows[~held[rows]]], return_counts=True)
        return bool((taken[labels] + wanted < counts[labels]).all())

    members = _Members(classes, order)
    for label in np.flatnonzero((taken == counts) & (counts > 0)):
        if taken[label] == counts[label]:
            move(groups.members[groups.smallest_first(members[label])[0]], False)
    for label in np.flatnonzero((taken == 0) & (_shares(counts, fraction) > 0)):
        own = members[label]
        for group in groups.smallest_first(own):
            if taken[label] > 0:
                break
            if groups.is_usual[group]:
                move(own[ungrouped[own] & groups.is_usual[groups.of_sample[own]]], True)
            elif leaves_each_class(groups.members[group]):
                move(groups.members[group], True)
    return held


class _Members:
    """The rows that have each number, in the given order."""

    def __init__(self, numbers: Numbers, order: Numbers) -> None:
        self._rows = order[np.argsort(numbers[order], kind="stable")]
        self._starts = np.concatenate([[0], np.bincount(numbers).cumsum()])

    def __getitem__(self, number: int | np.integer[Any]) -> Numbers:
        return self._rows[self._starts[number] : self._starts[number + 1]]


class _Groups:
    """Samples that are copies of each other. A sample without copies is a group of one."""

    def __init__(self, classes: Numbers, of_sample: Numbers) -> None:
        counts = np.bincount(classes)
        self.of_sample = of_sample
        self.sizes = np.bincount(of_sample)
        # A group counts for its rarest class, whose first sample in it is the leader.
        rarest_first = np.argsort(counts[classes], kind="stable")
        self.members = _Members(of_sample, rarest_first)
        self.leaders = rarest_first[np.unique(of_sample[rarest_first], return_index=True)[1]]
        firsts = np.unique(of_sample * len(counts) + classes, return_index=True)[1]
        # Its part of all samples of the classes that it has.
        self.weights = self.sizes / np.bincount(of_sample[firsts], counts[classes[firsts]])
        self.is_usual = (self.sizes >= _USUAL_COUNT) & (self.weights >= _USUAL_SHARE)

    def smallest_first(self, rows: Numbers) -> list[int]:
        """The groups of those rows."""
        groups = self.of_sample[rows]
        return list(dict.fromkeys(groups[np.argsort(self.sizes[groups], kind="stable")].tolist()))
