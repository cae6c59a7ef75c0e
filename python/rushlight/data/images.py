"""Pictures in and out, as planar floats."""

import io
import math
import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from rushlight._core import Preparation, Tensor, _write_file, tensor

Range = tuple[float, float]


def as_size(size: int | tuple[int, ...] | None) -> tuple[int, int] | None:
    """(height, width), from that or from one number for both."""
    if size is None:
        return None
    sides = np.atleast_1d(size).tolist()
    if len(sides) > 2 or not all(isinstance(side, int) and 1 <= side <= 16384 for side in sides):
        raise ValueError(
            f"an image size is one or two whole numbers from 1 to 16384, but got {size}"
        )
    return sides[0], sides[-1]


def check_channels(channels: int | None) -> None:
    if channels not in (None, 1, 3):
        raise ValueError(f"pictures are read with 1 or 3 channels, but {channels} are wanted")


def read_image(
    path: str | os.PathLike[str],
    value_range: Range = (0, 1),
    *,
    channels: int | None = None,
    size: int | tuple[int, int] | None = None,
    resize: str = "stretch",
) -> Tensor:
    """A picture as float32 of (C, H, W), upright and opaque, with black and white at `value_range`.

    It has 1 channel if it is stored as grey, and otherwise 3. `size` is (height, width), reached by
    "stretch" or "crop".
    """
    from rushlight.data.decoding import decode

    check_channels(channels)
    prepare = Preparation(resize=resize)
    unit = prepare(tensor(decode(path, channels, as_size(size), resize)))
    low, high = value_range
    return unit if (low, high) == (0, 1) else unit * (high - low) + low


def encode_image(
    image: Tensor | ArrayLike, kind: str, value_range: Range = (0, 1), **options: Any
) -> bytes:
    """The bytes of a file in Pillow's format `kind`."""
    from PIL import Image

    pixels = _as_array(image)
    pixels = pixels[np.newaxis] if pixels.ndim == 2 else pixels
    if pixels.ndim != 3 or len(pixels) not in (1, 3, 4) or pixels.size == 0:
        raise ValueError(
            "a picture is (H, W), or (C, H, W) with 1, 3 or 4 channels, but got shape "
            f"{list(pixels.shape)}"
        )
    if pixels.dtype != np.uint8:
        low, high = value_range
        if low == high or np.isnan(pixels).any():
            raise ValueError(f"cannot draw a picture that holds NaN, or in the range {value_range}")
        pixels = np.rint(np.clip((pixels - float(low)) / (high - low), 0, 1) * 255).astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(pixels[0] if len(pixels) == 1 else pixels.transpose(1, 2, 0)).save(
        file, kind, **options
    )
    return file.getvalue()


def _as_array(values: Tensor | ArrayLike) -> NDArray[Any]:
    return np.asarray(values.cpu() if isinstance(values, Tensor) else values)


def write_image(
    path: str | os.PathLike[str],
    image: Tensor | ArrayLike,
    value_range: Range = (0, 1),
    *,
    quality: int = 95,
) -> None:
    """Write (C, H, W) or (H, W), atomically, in the format that the path's suffix names.

    Values outside `value_range` are clipped. Bytes are written as they are.
    """
    from PIL import Image

    kind = Image.registered_extensions().get(Path(path).suffix.lower())
    if kind not in Image.SAVE:
        raise ValueError(f"{path}: the suffix must name a format, such as .png, .jpg or .bmp")
    options = {"quality": quality} if kind in ("JPEG", "WEBP", "AVIF") else {}
    _write_file(path, encode_image(image, str(kind), value_range, **options))


def image_grid(
    images: Tensor | ArrayLike, columns: int | None = None, padding: int = 2, fill: float = 0
) -> Tensor:
    """(N, C, H, W) as one picture, row by row. By default it has about as many rows as columns."""
    pictures = _as_array(images)
    if (
        pictures.ndim != 4
        or len(pictures) == 0
        or padding < 0
        or (columns is not None and columns < 1)
    ):
        raise ValueError(
            "image_grid: needs (N, C, H, W), columns from 1 and padding from 0, but got shape "
            f"{list(pictures.shape)}, {columns} and {padding}"
        )
    columns = columns or math.ceil(math.sqrt(len(pictures)))
    rows = math.ceil(len(pictures) / columns)
    margins = (0, rows * columns - len(pictures)), (0, 0), (padding, 0), (padding, 0)
    cells = np.pad(pictures, margins, constant_values=fill)
    _, channels, height, width = cells.shape
    grid = cells.reshape(rows, columns, channels, height, width).transpose(2, 0, 3, 1, 4)
    sheet = grid.reshape(channels, rows * height, columns * width)
    return tensor(np.pad(sheet, ((0, 0), (0, padding), (0, padding)), constant_values=fill))
