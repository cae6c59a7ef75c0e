"""Finding the pictures and the classes in a folder, among what systems and tools leave there."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from rushlight.data.errors import DataError

# The last three need a plug-in. They are listed so that they fail by name, not drop out unseen.
_SUFFIXES = (
    *(".png", ".apng", ".jpg", ".jpeg", ".jpe", ".jfif", ".bmp", ".gif", ".tif", ".tiff", ".webp"),
    *(
        ".avif",
        ".jp2",
        ".tga",
        ".pcx",
        ".qoi",
        ".ppm",
        ".pgm",
        ".pbm",
        ".pnm",
        ".heic",
        ".heif",
        ".jxl",
    ),
)
_LITTER = {
    "__MACOSX",
    "__pycache__",
    "@eaDir",
    "$RECYCLE.BIN",
    "System Volume Information",
    "lost+found",
}


def check_folder(folder: Path) -> None:
    if not folder.is_dir():
        raise DataError(f"{folder}: {'not a' if folder.exists() else 'no such'} folder")


def natural_key(name: str) -> tuple[list[str | int], str]:
    """Sorts "2" before "10"."""
    parts = re.split(r"([0-9]{1,18})", name)
    return [int(part) if place % 2 else part for place, part in enumerate(parts)], name


def _entries(folder: str | Path) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return [e for e in entries if not e.name.startswith(".") and e.name not in _LITTER]


def _is_picture(entry: os.DirEntry[str]) -> bool:
    # A broken link counts, so that reading it names it.
    return entry.name.lower().endswith(_SUFFIXES) and (entry.is_file() or not Path(entry).exists())


def pictures_below(folder: str | Path, ordered: bool = True) -> Iterator[str]:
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
        yield from (entry.path for entry in entries if _is_picture(entry))
        pending += (entry.path for entry in reversed(entries) if entry.is_dir())


def has_own_pictures(folder: Path) -> bool:
    return any(map(_is_picture, _entries(folder)))


def picture_folders(folder: Path) -> dict[str, Path]:
    """The folders in this one that have pictures below them, by name, in natural order."""
    check_folder(folder)
    found: dict[str, Path] = {}
    for entry in _entries(folder):
        if entry.is_dir() and any(pictures_below(entry.path, ordered=False)):
            # One spelling, whichever system wrote the name.
            name = unicodedata.normalize(
                "NFC", os.fsencode(entry.name).decode(errors="backslashreplace")
            )
            if found.setdefault(name, Path(entry.path)) != Path(entry.path):
                raise DataError(f"{folder}: two folders are named {name!r}, in different encodings")
    return {name: found[name] for name in sorted(found, key=natural_key)}
