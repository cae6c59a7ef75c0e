"""From a picture as someone saved it to upright, opaque, planar pixels. It imports Pillow."""

from __future__ import annotations

import contextlib
import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps, UnidentifiedImageError

from rushlight.data.errors import DataError

Size = tuple[int, int]  # height, width

_DEEP_MODES = {"I", "I;16", "I;16L", "I;16B", "I;16N", "F"}
_GREY_MODES = {"1", "L", "LA", "La", *_DEEP_MODES}
_LIGHT_INK = 200  # if nothing visible is darker, white would hide it


@dataclass(frozen=True)
class Header:
    size: Size
    is_grey: bool
    is_deep: bool  # more than 8 bits


@cache
def _formats() -> list[str]:
    """The common ones first. Pillow would pass EPS to Ghostscript, which runs it as a program."""
    Image.init()
    return sorted(
        set(Image.ID) - {"EPS"},
        key=lambda name: (name not in ("JPEG", "PNG"), Image.ID.index(name)),
    )


@contextlib.contextmanager
def _opened(path: str | os.PathLike[str]) -> Iterator[Image.Image]:
    with open(path, "rb") as file:  # noqa: PTH123 (making a Path costs a tenth of a small decode)
        try:
            with Image.open(file, formats=_formats()) as image:
                yield image
        except UnidentifiedImageError as error:
            raise DataError(f"{path}: is not a picture in a format that Pillow reads") from error
        except MemoryError:
            raise
        except Exception as error:  # Pillow's decoders raise many kinds
            raise DataError(f"{path}: cannot be read as a picture: {error}") from error


def read_header(path: str | os.PathLike[str], upright: bool = True) -> Header:
    """Without `upright` the sides may be swapped, but no format needs decoding."""
    with _opened(path) as image:
        # Pillow gives a TIFF's size as it stands upright.
        turns = upright and image.format != "TIFF"
        on_its_side = turns and image.getexif().get(ExifTags.Base.Orientation) in (5, 6, 7, 8)
        size = image.size if on_its_side else image.size[::-1]
        return Header(size, _is_grey(image), image.mode in _DEEP_MODES)


def _is_grey(image: Image.Image) -> bool:
    if image.mode in ("P", "PA"):
        colours = image.getpalette() or []
        return colours[0::3] == colours[1::3] == colours[2::3]
    return image.mode in _GREY_MODES


def decode(
    path: str | os.PathLike[str], channels: int | None, size: Size | None, resize: str
) -> NDArray[Any]:
    """(C, H, W) of bytes or, if the picture is deeper, of float32 from 0 to 1."""
    with _opened(path) as stored:
        if size is not None and min(stored.size) >= 4 * max(size):
            stored.draft(None, (2 * max(size), 2 * max(size)))  # JPEG shrinks as it decodes
        mode = "L" if (channels or (1 if _is_grey(stored) else 3)) == 1 else "RGB"
        ImageOps.exif_transpose(stored, in_place=True)
        image = _as_unit_floats(stored) if stored.mode in _DEEP_MODES else _as_bytes(stored, mode)
        return _planar(image, len(mode), size, resize)


def refit(pixels: NDArray[Any], shape: tuple[int, ...], resize: str) -> NDArray[Any]:
    """Bring a picture in memory to another (C, H, W), as `decode` would its file."""
    if pixels.dtype != np.uint8:
        pixels = np.rint(pixels * 255).astype(np.uint8)
    image = Image.fromarray(pixels[0] if len(pixels) == 1 else pixels.transpose(1, 2, 0))
    return _planar(
        image.convert("L" if shape[0] == 1 else "RGB"), shape[0], (shape[1], shape[2]), resize
    )


def _planar(image: Image.Image, channels: int, size: Size | None, resize: str) -> NDArray[Any]:
    if size is not None and image.size != size[::-1]:
        fit = ImageOps.fit if resize == "crop" else Image.Image.resize
        image = fit(image, size[::-1], Image.Resampling.BILINEAR)
    pixels = np.asarray(image)
    if pixels.ndim == 3:
        return pixels.transpose(2, 0, 1)
    return pixels[np.newaxis] if channels == 1 else np.stack([pixels] * channels)


def _as_unit_floats(image: Image.Image) -> Image.Image:
    stored = np.asarray(image)
    top = 1 if image.mode == "F" else 65535
    if not 0 <= stored.min() <= stored.max() <= top:
        raise ValueError(
            f"its values run from {stored.min()} to {stored.max()}, not within 0 to {top}"
        )
    values = stored.astype(np.float32) / np.float32(top)
    if isinstance(transparent := image.info.get("transparency"), int):
        hidden = stored == transparent
        values[hidden] = values[~hidden].min(initial=1) < _LIGHT_INK / 255
    return Image.fromarray(values)


def _as_bytes(image: Image.Image, mode: str) -> Image.Image:
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        image = _through_profile(image, profile)
    if image.mode == "LAB":  # which converts to nothing else
        image = image.convert("RGB")
    if image.has_transparency_data:
        image = _on_a_ground(image.convert("RGBA"))
    return image if image.mode == mode else image.convert(mode)


def _through_profile(image: Image.Image, profile: bytes) -> Image.Image:
    """What inks look like depends on the press that the profile describes."""
    from PIL import ImageCms

    with contextlib.suppress(ImageCms.PyCMSError):  # viewers ignore a damaged profile too
        screen = ImageCms.createProfile("sRGB")
        return (
            ImageCms.profileToProfile(image, io.BytesIO(profile), screen, outputMode="RGB") or image
        )
    return image


def _on_a_ground(image: Image.Image) -> Image.Image:
    """White, as on a page, or black under ink that is all light."""
    alpha = image.getchannel("A")
    shades = image.convert("L").histogram(mask=alpha)
    is_light = any(shades) and not any(shades[:_LIGHT_INK])
    ground = Image.new("RGB", image.size, "black" if is_light else "white")
    ground.paste(image, mask=alpha)
    return ground
