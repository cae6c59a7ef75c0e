"""Which part of a data set is for training, which for validation, and which for the test."""

from __future__ import annotations

import re
from pathlib import Path

from rushlight.data.errors import DataError
from rushlight.data.folders import has_own_pictures, picture_folders

HALF_OF_WORD = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "eval", "evaluation"], "validation"),
    **dict.fromkeys(["test", "testing", "holdout"], "test"),
}
_HALF = re.compile(
    rf"(?:.*[-_ ])?({'|'.join(HALF_OF_WORD)})(?:[-_ ]?(?:set|data|images|folder|\d+))?",
    re.IGNORECASE,
)
_UNLABELLED = re.compile(r"(.*[-_ ])?(pred|predict|unlabell?ed|unknown|samples?)", re.IGNORECASE)


def find_halves(folder: Path) -> dict[str, Path]:
    """The folder of class folders of each half. Without halves, `folder` is the training one."""
    below = picture_folders(folder)
    if not below:
        raise DataError(
            f"{folder}: found neither IDX files, such as train-images-idx3-ubyte, nor pictures in "
            "folders of their classes, such as cat/1.jpg"
        )
    # A half holds class folders, whereas a class that is named "train" holds pictures.
    halves: dict[str, Path] = {}
    others = []
    for name, path in below.items():
        half = _half_named(name)
        if half and any(
            not _UNLABELLED.fullmatch(inner) for inner in picture_folders(_unwrapped(path))
        ):
            if half in halves:
                raise DataError(
                    f"{folder}: both {halves[half].name} and {name} could be the {half} half"
                )
            halves[half] = _unwrapped(path)
        elif not half and not _UNLABELLED.fullmatch(name):
            others.append(path)

    if "train" in halves:
        if others and len(halves) == 1:
            raise DataError(
                f"{folder}: cannot tell whether {others[0].name} is a class or a half beside "
                f"{halves['train'].name}; name it test, or move it away"
            )
        return halves
    first, *more = below.values()
    if not more and not has_own_pictures(first):  # as an archive unpacks
        return find_halves(first)
    if halves or (more and not others and any(map(_half_named, below))):
        raise DataError(
            f"{folder}: there must be a training half, and its pictures must lie in folders of "
            "their classes"
        )
    if {"train"} < set(map(_half_named, picture_folders(first))) - {None}:
        raise DataError(
            f"{folder}: the halves must hold the classes, as in train/{first.name}, not the reverse"
        )
    return {"train": folder}


def _half_named(name: str) -> str | None:
    match = _HALF.fullmatch(name)
    return HALF_OF_WORD[match[1].lower()] if match else None


def _unwrapped(half: Path) -> Path:
    """Archives often repeat the folder's name: train/train/cat."""
    return half / half.name if list(picture_folders(half)) == [half.name] else half
