"""Which part of a data set is for training, which for validation, and which for the test."""

import re
from pathlib import Path

from rushlight.data.errors import DataError
from rushlight.data.folders import has_own_pictures, picture_folders

SPLIT_OF_WORD = {
    **dict.fromkeys(["train", "training"], "train"),
    **dict.fromkeys(["val", "valid", "validation", "dev", "eval", "evaluation"], "validation"),
    **dict.fromkeys(["test", "testing", "holdout"], "test"),
}
_SPLIT = re.compile(
    rf"(?:(?P<prefix>.*)[-_ ])?(?P<word>{'|'.join(SPLIT_OF_WORD)})"
    r"(?:[-_ ]?(?:set|data|images|folder|\d+))?",
    re.IGNORECASE,
)
_UNLABELLED = re.compile(
    r"(?:(?P<prefix>.*)[-_ ])?(?:pred|predict|unlabell?ed|unknown|samples?)", re.IGNORECASE
)


def find_splits(folder: Path) -> dict[str, Path]:
    """The folder of class folders of each split. Without splits, `folder` is the training one."""
    below = picture_folders(folder)
    if not below:
        raise DataError(
            f"{folder}: found neither IDX files, such as train-images-idx3-ubyte, nor pictures in "
            "folders of their classes, such as cat/1.jpg"
        )
    # The folders inside each one that is named like a split.
    inner = {
        name: set(picture_folders(_unwrapped(below[name]))) for name in below if _split_named(name)
    }
    labelled = _labelled(inner)
    trainings = [name for name in labelled if _split_named(name) == "train"]
    others = [name for name in below if not _split_named(name) and not _UNLABELLED.fullmatch(name)]
    if len(below) > 1 and len(trainings) != 1 and inner and _are_classes(below, labelled):
        return {"train": folder}

    splits: dict[str | None, str] = {}
    for name in labelled:
        if (rival := splits.setdefault(_split_named(name), name)) != name:
            raise DataError(
                f"{folder}: both {rival} and {name} could be the {_split_named(name)} split"
            )
    if trainings:
        if others and len(splits) == 1:
            raise DataError(
                f"{folder}: cannot tell whether {others[0]} is a class or a split beside "
                f"{trainings[0]}; name it test, or move it away"
            )
        return {str(split): _unwrapped(below[name]) for split, name in splits.items()}
    first, *more = below.values()
    if not more and not has_own_pictures(first):  # as an archive unpacks
        return find_splits(first)
    if splits or (more and not others and inner):
        raise DataError(
            f"{folder}: there must be a training split, and its pictures must lie in folders of "
            "their classes"
        )
    if {"train"} < set(map(_split_named, picture_folders(first))) - {None}:
        raise DataError(
            f"{folder}: the splits must hold the classes, as in train/{first.name}, not the reverse"
        )
    return {"train": folder}


def _split_named(name: str) -> str | None:
    match = _SPLIT.fullmatch(name)
    return SPLIT_OF_WORD[match["word"].lower()] if match else None


def _labelled(inner: dict[str, set[str]]) -> list[str]:
    """Of folders that are named like splits, given the folders in each, those that hold classes.

    A class that is named "train" holds pictures, and test/unknown is no class unless the training
    has it too.
    """
    trained = {
        name
        for split, names in inner.items()
        if _split_named(split) == "train" and len(names) > 1
        for name in names
    }
    return [
        split
        for split, names in inner.items()
        if any(name in trained or not _UNLABELLED.fullmatch(name) for name in names)
    ]


def _are_classes(below: dict[str, Path], labelled: list[str]) -> bool:
    """Whether names that end like a split's are classes, as positive_test and negative_test are.

    Splits differ in that ending, as cats_train and cats_test do, or hold the same classes.
    """
    like_splits = [match for name in below if (match := _SPLIT.fullmatch(name))]
    unlabelled = [match for name in below if (match := _UNLABELLED.fullmatch(name))]
    prefixes = [(match["prefix"] or "").lower() for match in like_splits + unlabelled]
    # A bare "unknown" is a class beside two such names, but "pred" beside seg_test is not.
    has_bare_name = "" in (prefixes[: len(like_splits)] if len(like_splits) > 1 else prefixes)
    has_both_splits = {"train"} < set(map(_split_named, below)) - {None}
    if has_bare_name or has_both_splits or len(set(prefixes)) < len(prefixes):
        return False
    held = {name: picture_folders(path).keys() for name, path in below.items()}
    return all(
        held[split].isdisjoint(held[name]) for split in labelled for name in below if name != split
    )


def _unwrapped(split: Path) -> Path:
    """Archives often repeat the folder's name: train/train/cat."""
    return split / split.name if list(picture_folders(split)) == [split.name] else split
