"""Finding the pictures and the classes in a folder, among what systems and tools leave there."""

import os
import re
import unicodedata
from collections.abc import Iterable, Iterator
from pathlib import Path

from rushlight.data.errors import DataError
from rushlight.data.notes import counted, examples
from rushlight.data.signatures import HEAD_BYTES, format_of

_PICTURE_SUFFIXES = (
    *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(".avif", ".jp2", ".tga", ".pcx", ".qoi", ".ppm", ".pgm", ".pbm", ".pnm"),
    *(".heic", ".heif", ".jxl"),
)
# Annotations, backups, thumbnails and unfinished downloads. Any other file goes by its contents.
_OTHER_SUFFIXES = (
    *(".txt", ".md", ".csv", ".json", ".xml", ".xmp", ".yaml", ".yml", ".npy", ".mat"),
    *(".bak", ".orig", "_original", "~", ".thm", ".tmp", ".part", ".crdownload"),
)
_LITTER = {
    "__MACOSX",
    "__pycache__",
    "@eaDir",
    "$RECYCLE.BIN",
    "System Volume Information",
    "lost+found",
    "Thumbs.db",
    "desktop.ini",
}


def check_link(path: str | os.PathLike[str]) -> None:
    if _is_broken_link(Path(path)):
        raise DataError(f"{path}: is a broken link to {Path(path).readlink()}")


def _is_broken_link(entry: Path | os.DirEntry[str]) -> bool:
    return entry.is_symlink() and not Path(entry).exists()


def check_folder(folder: Path) -> None:
    check_link(folder)
    if not folder.is_dir():
        raise DataError(f"{folder}: {'not a' if folder.exists() else 'no such'} folder")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts "2" before "10"."""
    parts = re.split(r"([0-9]{1,18})", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return [e for e in entries if not e.name.startswith(".") and e.name not in _LITTER]


def has_picture_suffix(path: str) -> bool:
    return path.lower().endswith(_PICTURE_SUFFIXES)


def _is_folder(entry: os.DirEntry[str]) -> bool:
    return not _is_broken_link(entry) and entry.is_dir()


def _check_entry(entry: os.DirEntry[str]) -> None:
    """A broken link may have led to many pictures, unless its name is that of a file."""
    if entry.is_symlink() and not entry.name.lower().endswith(_PICTURE_SUFFIXES + _OTHER_SUFFIXES):
        check_link(entry.path)


def _is_picture(entry: os.DirEntry[str]) -> bool:
    if has_picture_suffix(entry.name):
        return _is_broken_link(entry) or entry.is_file()  # reading such a link names it
    _check_entry(entry)
    if entry.name.lower().endswith(_OTHER_SUFFIXES) or not entry.is_file():
        return False
    path = Path(entry)
    try:
        with path.open("rb") as file:
            kind = format_of(file.read(HEAD_BYTES))
    except PermissionError:
        return False
    # Cameras' raw files are TIFFs too, of which Pillow would read only the preview.
    return kind is not None and (kind != "TIFF" or not re.search("[A-Za-z]", path.suffix))


def _files_below(folder: str | Path, ordered: bool) -> Iterator[os.DirEntry[str]]:
    """Links are followed, but not in circles, nor back to the folder above."""
    pending, seen = [os.fspath(folder)], {os.path.realpath(Path(folder).absolute().parent)}
    while pending:
        current = pending.pop()
        if (real := os.path.realpath(current)) in seen:
            continue
        seen.add(real)
        entries = _entries(current)
        if ordered:
            entries.sort(key=lambda entry: natural_key(entry.name))
        inner = []
        for entry in entries:
            if _is_folder(entry):
                inner.append(entry.path)
            else:
                yield entry
        pending += reversed(inner)


def pictures_below(folder: str | Path, ordered: bool = True) -> Iterator[str]:
    """The files at any depth that are pictures, by their suffix or by their first bytes."""
    return (entry.path for entry in _files_below(folder, ordered) if _is_picture(entry))


def passed_over(folder: str | Path, used: Iterable[str]) -> list[str]:
    """Sentences that count the files below `folder` other than those."""
    known = {path.removeprefix("./") for path in used}
    files = (entry.path.removeprefix("./") for entry in _files_below(folder, ordered=False))
    unused = sorted(path for path in files if path not in known)
    pictures = [path for path in unused if has_picture_suffix(path)]
    others = [path for path in unused if not has_picture_suffix(path)]
    return [
        f"Passed over {counted(len(paths), 'file')} {reason}: {examples(paths)}."
        for paths, reason in [(pictures, "outside the classes"), (others, "of other kinds")]
        if paths
    ]


def has_own_pictures(folder: Path) -> bool:
    return any(map(_is_picture, _entries(folder)))


def picture_folders(folder: Path) -> dict[str, Path]:
    """The folders in this one that have pictures below them, by name, in natural order."""
    check_folder(folder)
    found: dict[str, Path] = {}
    for entry in _entries(folder):
        _check_entry(entry)
        if _is_folder(entry) and any(pictures_below(entry.path, ordered=False)):
            # One spelling, whichever system wrote the name.
            name = unicodedata.normalize(
                "NFC", os.fsencode(entry.name).decode(errors="backslashreplace")
            )
            if found.setdefault(name, Path(entry.path)) != Path(entry.path):
                raise DataError(f"{folder}: two folders are named {name!r}, in different encodings")
    return {name: found[name] for name in sorted(found, key=natural_key)}
