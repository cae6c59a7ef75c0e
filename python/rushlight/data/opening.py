"""`open_dataset`: from whatever a user has to a training split and a test split."""

import contextlib
import itertools
import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from rushlight._core import Preparation
from rushlight.data.arrays import StoredSplits, as_datasets, refuse_measurements
from rushlight.data.datasets import ImageDataset, LabelledImages, Subset, digests_of, hold_out
from rushlight.data.downloads import DOWNLOADS, fetch
from rushlight.data.errors import DataError, UnreadablePictures
from rushlight.data.folders import check_link, passed_over
from rushlight.data.idx_folder import has_idx_files, read_idx_splits
from rushlight.data.image_files import CACHE_BYTES, ImageFiles, list_classes, survey
from rushlight.data.images import as_size
from rushlight.data.notes import counted, examples
from rushlight.data.npz import read_npz
from rushlight.data.split_names import find_splits

TEST_FRACTION = 0.2
_MOST_NAMED = 20  # of the pictures that were left out

# From the number of files to a context whose value has advance(count).
ShowProgress = Callable[[int], contextlib.AbstractContextManager[Any]]


@dataclass(frozen=True)
class Splits:
    """A data set's parts. It unpacks as `train, test`."""

    train: ImageDataset | Subset
    test: ImageDataset | Subset
    validation: ImageDataset | Subset | None = None  # only if the data came with all three
    notes: tuple[str, ...] = ()  # sentences on what was passed over, left out or found twice
    unreadable: tuple[str, ...] = ()  # the paths that were left out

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
    resize: str | None = None,
    seed: int = 0,
    cache_bytes: int = CACHE_BYTES,
    check: bool = False,
    skip_unreadable: bool = False,
    progress: ShowProgress | None = None,
    legacy: bool = False,
) -> Splits:
    """Open a folder of IDX files or of class folders, an `.npz`, "mnist" or "fashion-mnist".

    Without a test split, `seed` chooses a fifth of each class for it. Without a `size`, picture
    files shrink to `longest_side`. `channels`, `classes` and `preparation` fit a trained model.

    `check` reads every picture now, names all unreadable ones, and counts the copies across the
    splits. `skip_unreadable` does so too, but leaves those pictures out. `legacy` lists, scales
    and splits as version 0.1.0 did, for its runs.
    """
    for_pictures = preparation or Preparation()
    if resize is not None:
        for_pictures = Preparation(for_pictures.mean, for_pictures.std, resize)
    wishes = _Wishes(
        size=as_size(size),
        longest_side=longest_side,
        channels=channels,
        classes=classes,
        preparation=for_pictures,
        wants_pictures=legacy or preparation is not None,
        cache_bytes=cache_bytes,
        legacy=legacy,
    )
    splits, notes = _read_splits(source, wishes)
    # Copies can be kept on one side only once all pictures are known.
    check = check or skip_unreadable or (len(splits) == 1 and not legacy)
    files = [split for split in splits.values() if isinstance(split, ImageFiles)]
    unreadable = _read_files(files, skip_unreadable, progress) if check and files else []
    if unreadable:
        notes.append(
            f"Left out {counted(len(unreadable), 'unreadable picture')}: "
            f"{examples(unreadable, _MOST_NAMED)}."
        )

    train = splits["train"]
    if len(splits) == 1:
        data = Splits(*hold_out(train, TEST_FRACTION, _shuffled(train, seed), legacy=legacy))
    elif "test" in splits:
        data = Splits(train, splits["test"], splits.get("validation"))
    else:
        data = Splits(train, splits["validation"])
    if check:
        notes += _copies_across(data)
    return replace(data, notes=tuple(notes), unreadable=tuple(unreadable))


@dataclass(frozen=True)
class _Wishes:
    size: tuple[int, int] | None
    longest_side: int | None
    channels: int | None
    classes: Sequence[str] | None
    preparation: Preparation
    wants_pictures: bool  # so any array that could hold pixels does
    cache_bytes: int
    legacy: bool


def _read_files(splits: list[ImageFiles], skip: bool, progress: ShowProgress | None) -> list[str]:
    """Read every picture, and give the paths that were left out."""
    with progress(sum(map(len, splits))) if progress else contextlib.nullcontext() as bar:
        failures = [split.read_all(None if bar is None else bar.advance) for split in splits]
    unreadable = {path: cause for causes in failures for path, cause in causes.items()}
    if unreadable and not skip:
        raise UnreadablePictures(unreadable)
    for split, causes in zip(splits, failures, strict=True):
        split.leave_out(causes)
    return list(unreadable)


def _copies_across(splits: Splits) -> Iterator[str]:
    parts = {"training": splits.train, "validation": splits.validation, "test": splits.test}
    digests = {
        name: found
        for name, part in parts.items()
        if part and (found := digests_of(part)) is not None
    }
    for earlier, later in itertools.combinations(digests, 2):
        if copies := np.count_nonzero(np.isin(digests[later], digests[earlier])):
            samples = counted(len(digests[later]), f"{later} sample")
            yield (
                f"The {earlier} data has copies of {copies:,} of the {samples}, which flatters "
                f"the {later} score."
            )


def _shuffled(data: ImageDataset, seed: int) -> Any:
    """Files go by their names, so that few change sides when others are added."""
    import hashlib

    if not isinstance(data, ImageFiles):
        return np.random.default_rng(seed).permutation(len(data))
    names = (os.fsencode(f"{seed}/{os.path.basename(path)}") for path in data.paths)  # noqa: PTH119
    return np.argsort([hashlib.sha256(name).digest()[:8] for name in names], kind="stable")


def _read_splits(
    source: str | os.PathLike[str], wishes: _Wishes
) -> tuple[dict[str, ImageDataset], list[str]]:
    """The splits that the data came with, and the notes on what was passed over."""
    if not os.fspath(source):
        raise DataError("the name of the data set is empty")
    path = Path(source).expanduser()
    notes: list[str] = []
    check_link(path)
    if not path.exists() and (name := str(source).lower()) in DOWNLOADS:
        arrays = as_datasets(read_idx_splits(fetch(name)))
        # Its numbers are known, so it also suits a model that has no names for them.
        if not wishes.classes or not all(map(str.isdecimal, wishes.classes)):
            for split in arrays.values():
                split.classes = DOWNLOADS[name].classes
    elif not path.exists():
        raise DataError(
            f"{path}: no such folder or file; the known names are {', '.join(DOWNLOADS)}"
        )
    elif path.is_file():
        arrays, notes = _read_archive(path, wishes)
    elif has_idx_files(path):
        arrays = _as_classified(read_idx_splits(path), wishes)
    else:
        files = _read_folders(find_splits(path), wishes)
        return dict(files), passed_over(
            path, (one for split in files.values() for one in split.paths)
        )
    return {split: _adapted(data, wishes, path) for split, data in arrays.items()}, notes


def _as_classified(
    splits: StoredSplits, wishes: _Wishes, has_rows: bool = False
) -> dict[str, LabelledImages]:
    datasets = as_datasets(splits, has_rows)
    if wishes.classes is None and not wishes.legacy:
        refuse_measurements(splits, has_rows)
    return datasets


def _read_archive(path: Path, wishes: _Wishes) -> tuple[dict[str, LabelledImages], list[str]]:
    if path.suffix.lower() != ".npz":
        raise DataError(
            f"{path}: a data set is a folder or an .npz file; name the folder, or unpack this file"
        )
    archive = read_npz(path)
    arrays = _as_classified(archive.splits, wishes, archive.has_rows)
    is_resized = wishes.size is not None and not archive.has_rows
    if not (archive.has_pictures or wishes.wants_pictures or is_resized):
        for split in arrays.values():
            split.preparation = None
    return arrays, archive.notes


def _read_folders(folders: dict[str, Path], wishes: _Wishes) -> dict[str, ImageFiles]:
    listed = {"train": list_classes(folders["train"], wishes.classes, by_suffix=wishes.legacy)}
    paths, _, classes = listed["train"]
    listed |= {
        split: list_classes(path, classes, by_suffix=wishes.legacy)
        for split, path in folders.items()
        if split != "train"
    }

    (height, width), channels, _ = survey(paths, find_channels=wishes.channels is None)
    scale = min((wishes.longest_side or np.inf) / max(height, width), 1)
    size = wishes.size or (max(round(height * scale), 1), max(round(width * scale), 1))
    total = sum(len(files) for files, _, _ in listed.values())
    return {
        split: ImageFiles(
            *listing,
            size=size,
            channels=wishes.channels or channels,
            preparation=wishes.preparation,
            cache_bytes=wishes.cache_bytes * len(listing[0]) // total,
        )
        for split, listing in listed.items()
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

        resize = wishes.preparation.resize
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
    if data.preparation is not None:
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
