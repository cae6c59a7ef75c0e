"""network.h's names for pictures and files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING

import rushlight as rl
from rushlight._core import Tensor, _write_file

if TYPE_CHECKING:
    from numpy.typing import ArrayLike

_Path = str | os.PathLike[str]


def readimg(path: _Path, low: float = -1, high: float = 1) -> Tensor:
    """A picture as (d, h, w), with low + (high - low) * byte / 255."""
    return rl.data.read_image(path, (low, high))


def savepng(path: _Path, image: Tensor | ArrayLike, low: float = -1, high: float = 1) -> None:
    """Write (d, h, w) as PNG, whatever the path's suffix."""
    _write_file(path, rl.data.images.encode_image(image, "PNG", (low, high)))


def savebmp(path: _Path, image: Tensor | ArrayLike, low: float = -1, high: float = 1) -> None:
    """Write (d, h, w) as BMP, whatever the path's suffix."""
    _write_file(path, rl.data.images.encode_image(image, "BMP", (low, high)))


def savejpg(
    path: _Path, image: Tensor | ArrayLike, low: float = -1, high: float = 1, quality: int = 100
) -> None:
    """Write (d, h, w) as JPEG, whatever the path's suffix."""
    _write_file(path, rl.data.images.encode_image(image, "JPEG", (low, high), quality=quality))


def getfiles(folder: _Path) -> list[str]:
    """The path of every file below a folder, sorted."""
    rl.data.folders.check_folder(Path(folder))
    return sorted(str(path) for path in Path(folder).rglob("*") if path.is_file())
