"""A folder of four IDX files, named as MNIST, Fashion-MNIST and EMNIST name theirs."""

import os
import re
from pathlib import Path

import numpy as np

from rushlight.data.arrays import Stored, as_datasets
from rushlight.data.datasets import LabelledImages
from rushlight.data.errors import DataError
from rushlight.data.folders import check_folder, check_link
from rushlight.data.idx import read_idx

DIGITS_SAMPLE = Path(__file__).with_name("digits_sample")
"""10,000 training and 2,000 test digits of MNIST. The NOTICE file there gives the credit."""

_FILE_NAME = re.compile(
    r"(?P<set>(?:[^.].*[-_])?)(?P<split>train|t10k|test)[-_](?P<part>images|labels)"
    r"[-.]idx\d(?:-\w+)?(?:\.gz)?",
    re.IGNORECASE,
)
# Where downloaders put the files, from the nearest to the deepest.
_PLACES = ("*", "raw/*", "*/raw/*")


def read_idx_folder(folder: str | os.PathLike[str]) -> tuple[LabelledImages, LabelledImages]:
    """Read the training split and the test split of the data set in `folder`."""
    splits = as_datasets(read_idx_splits(Path(folder)))
    return splits["train"], splits["test"]


def read_idx_splits(folder: Path) -> dict[str, tuple[Stored, Stored]]:
    files = _find_files(folder)
    return {split: _read_split(folder, files, split) for split in ("train", "test")}


def has_idx_files(folder: Path) -> bool:
    return bool(_find_files(folder))


def _find_files(folder: Path) -> dict[tuple[str, str], Path]:
    check_folder(folder)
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
                (match["split"].lower().replace("t10k", "test"), match["part"].lower()): path
                for path, match in matches.items()
            }
    return {}


def _read_split(
    folder: Path, files: dict[tuple[str, str], Path], split: str
) -> tuple[Stored, Stored]:
    for part, rank in ("images", 3), ("labels", 1):
        if (split, part) not in files:
            for path in (path for place in _PLACES for path in folder.glob(place)):
                if _FILE_NAME.fullmatch(path.name):
                    check_link(path)
            example = f"{split.replace('test', 't10k')}-{part}-idx{rank}-ubyte"
            raise DataError(f"{folder}: found no {split} {part}, such as {example} or {example}.gz")
    return _read_images(files[split, "images"]), _read_labels(files[split, "labels"])


def _read_images(path: Path) -> Stored:
    images = read_idx(path)
    if images.ndim != 3 or images.size == 0:
        raise DataError(
            f"{path}: images must have shape [count, height, width], but have {list(images.shape)}"
        )
    if path.name.lower().startswith("emnist"):  # EMNIST stores its images column by column
        images = images.swapaxes(1, 2)
    return Stored(images[:, np.newaxis], str(path))


def _read_labels(path: Path) -> Stored:
    labels = read_idx(path)
    if labels.ndim != 1:
        raise DataError(f"{path}: labels must have shape [count], but have {list(labels.shape)}")
    return Stored(labels, str(path))
