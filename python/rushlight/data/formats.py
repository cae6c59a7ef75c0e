"""Opening a picture file with Pillow and its plug-ins."""

import contextlib
import importlib
import io
import os
from collections.abc import Callable, Iterator
from functools import cache
from typing import BinaryIO

from PIL import Image, UnidentifiedImageError

from rushlight.data.errors import DataError
from rushlight.data.metadata import plainer_jpegs, plainer_pngs
from rushlight.data.signatures import HEAD_BYTES, format_of

_PLUGINS = {  # the package and its module
    "HEIC": ("pillow-heif", "pillow_heif"),
    "JPEG XL": ("pillow-jxl-plugin", "pillow_jxl"),
}
_PLAINER = {"PNG": plainer_pngs, "JPEG": plainer_jpegs}


def read_picture[Result](
    path: str | os.PathLike[str], use: Callable[[Image.Image], Result]
) -> Result:
    """What `use` makes of the open picture. It may be called again if it fails."""
    with open(path, "rb") as file:  # noqa: PTH123 (making a Path costs a tenth of a small decode)
        for attempt in _attempts(file):
            try:
                with _open(attempt) as image:
                    return use(image)
            except MemoryError:
                raise
            except Exception as error:  # Pillow's decoders raise many kinds
                failure = error
        raise DataError(f"{path}: {_cause(failure, _format_of(file))}") from failure


def _open(file: BinaryIO) -> Image.Image:
    Image.init()
    return Image.open(file, formats=_safe_formats(tuple(Image.OPEN)))


@cache
def _safe_formats(registered: tuple[str, ...]) -> list[str]:
    """The common ones first. Pillow would pass EPS to Ghostscript, which runs it as a program."""
    safe = (name for name in registered if name != "EPS")
    return sorted(safe, key=lambda name: name not in ("JPEG", "PNG"))


def _format_of(file: BinaryIO) -> str | None:
    if not file.seekable():
        return None
    file.seek(0)
    return format_of(file.read(HEAD_BYTES))


def _attempts(file: BinaryIO) -> Iterator[BinaryIO]:
    """The file as it is, and then with its plug-in or without its metadata."""
    yield file
    kind = _format_of(file)
    if kind in _PLUGINS and _load_plugin(kind):
        yield file
    elif kind in _PLAINER:
        file.seek(0)
        yield from map(io.BytesIO, _PLAINER[kind](file.read()))


def _load_plugin(kind: str) -> bool:
    """Whether it is installed."""
    with contextlib.suppress(ImportError):
        plugin = importlib.import_module(_PLUGINS[kind][1])
        if kind == "HEIC":  # the other registers itself
            plugin.register_heif_opener()
        return True
    return False


def _cause(failure: Exception, kind: str | None) -> str:
    if not isinstance(failure, UnidentifiedImageError):
        return f"cannot be read as a picture: {failure}"
    if kind is None:
        return "is not a picture in a format that Pillow reads"
    if kind in _PLUGINS and not _load_plugin(kind):
        return f"is a {kind} picture, which needs a plug-in: pip install {_PLUGINS[kind][0]}"
    return f"is damaged, or is a kind of {kind} that Pillow does not read"
