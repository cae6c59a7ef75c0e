"""What a model was trained on, so that it is not later tested on the same."""

import hashlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from rushlight._core import Preparation
from rushlight._io.notes import Note
from rushlight.data import ImageFiles, Subset
from rushlight.data.datasets import ImageDataset, Rows, is_batched, rows_in_source, source_of
from rushlight.nn import Module
from rushlight.training.batches import classes_of

_WITNESSES = 64


@dataclass(frozen=True)
class Origin(Note):
    """Of the training data."""

    KEY = "trained_on"

    source: str | None = None  # as `open_dataset` takes it
    fingerprint: str | None = None  # of the training split, with its validation part
    witnesses: list[str] = field(default_factory=list)  # the digests of a few of its pictures
    is_transformed: bool = False  # by code of the user's own
    # The keywords with which `open_dataset` finds the same splits again.
    skip_unreadable: bool = False
    legacy: bool = False
    _preparation: Preparation | None = field(default=None, compare=False, repr=False)

    def occurs_in(self, pictures: Any) -> bool:
        """Whether they include training pictures. It may miss a few in a hundred of those."""
        source, rows = rows_in_source(pictures)
        return not set(self.witnesses).isdisjoint(_digests(source, rows))


def describe_data(model: Module, loader: Any, given: Any) -> None:
    """Give the model its classes, its preparation and its origin, for `save` to find.

    `given` is the data before any was held out for validation.
    """
    dataset = getattr(loader, "dataset", None)
    are_pictures = isinstance(source_of(dataset), ImageDataset)
    # Nobody knows what the user's own code does to the pictures.
    is_plain = is_batched(dataset) and getattr(loader, "collate_fn", None) is None
    preparation = getattr(dataset, "preparation", None) if is_plain else None
    is_transformed = are_pictures and not is_plain
    inherited = (Origin.of(model) or Origin())._preparation  # from an earlier training
    if is_transformed and inherited is not None and vars(model).get("preparation") is inherited:
        del vars(model)["preparation"]
    for name, value, kind in (
        ("classes", classes_of(loader), list),
        ("preparation", preparation, Preparation),
    ):
        present = getattr(model, name, None)
        # The model may have its own use for the name.
        if isinstance(value, kind) and (present is None or isinstance(present, kind)):
            setattr(model, name, value)

    if not are_pictures:
        return Origin().attach_to(model)
    split = dataset if given is loader else given
    source, rows = rows_in_source(dataset)
    return Origin(
        # Only a subset can be the training split of data that came without a test split.
        fingerprint=fingerprint(split) if isinstance(split, Subset) else None,
        witnesses=list(_digests(source, rows[:: len(rows) // _WITNESSES + 1])),
        is_transformed=is_transformed,
        _preparation=preparation,
    ).attach_to(model)


def fingerprint(train: Any) -> str:
    """Tells training sets apart, wherever they lie: by labels, and pixels or names and sizes."""
    digest = hashlib.sha256(train.labels.tobytes())
    source, rows = rows_in_source(train)
    for part in _parts_of(rows):
        if isinstance(source, ImageFiles):
            files = [Path(source.paths[row]) for row in part]
            digest.update(ascii([(file.name, file.stat().st_size) for file in files]).encode())
        else:
            digest.update(source.pixels(part).tobytes())
    return digest.hexdigest()[:16]


def _digests(source: Any, rows: Rows) -> Iterator[str]:
    if isinstance(source, ImageFiles):
        contents = (Path(source.paths[row]).read_bytes() for row in rows)
    else:
        contents = (pixels.tobytes() for part in _parts_of(rows) for pixels in source.pixels(part))
    return (hashlib.sha256(content).hexdigest()[:12] for content in contents)


def _parts_of(rows: Rows) -> list[Rows]:
    return np.array_split(rows, len(rows) // 1024 + 1)
