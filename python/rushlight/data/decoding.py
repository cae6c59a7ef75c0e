"""From a picture as someone saved it to upright, opaque, planar pixels. It imports Pillow."""

import contextlib
import io
import os
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageOps

from rushlight.data.formats import read_picture
from rushlight.data.metadata import orientation_of

Size = tuple[int, int]  # height, width

_DEEP_MODES = {"I", "I;16", "I;16L", "I;16B", "I;16N", "F"}
_GREY_MODES = {"1", "L", "LA", "La", *_DEEP_MODES}
_LIGHT_INK = 200  # if nothing visible is darker, white would hide it
_SPARE_ALPHA_FORMATS = {"BMP", "DIB", "TGA"}  # whose writers often leave the fourth byte at 0
_TIFF_WHITE_IS_ZERO, _TIFF_SIGNED = 0, 2
_TURNS = {  # by EXIF's orientation
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Header:
    size: Size
    is_grey: bool
    is_deep: bool  # more than 8 bits


def read_header(path: str | os.PathLike[str], upright: bool = True) -> Header:
    """Without `upright` the sides may be swapped, but no format needs decoding."""

    def header_of(image: Image.Image) -> Header:
        # Pillow gives a TIFF's size as it stands upright.
        on_its_side = upright and image.format != "TIFF" and orientation_of(image) in (5, 6, 7, 8)
        size = image.size if on_its_side else image.size[::-1]
        return Header(size, _is_grey(image), image.mode in _DEEP_MODES)

    return read_picture(path, header_of)


def _is_grey(image: Image.Image) -> bool:
    if image.mode in ("P", "PA"):
        colours = image.getpalette() or []
        return colours[0::3] == colours[1::3] == colours[2::3]
    return image.mode in _GREY_MODES


def decode(
    path: str | os.PathLike[str], channels: int | None, size: Size | None, resize: str
) -> NDArray[Any]:
    """(C, H, W) of bytes or, if the picture is deeper, of float32 from 0 to 1."""

    def pixels_of(stored: Image.Image) -> NDArray[Any]:
        if size is not None and min(stored.size) >= 4 * max(size):
            stored.draft(None, (2 * max(size), 2 * max(size)))  # JPEG shrinks as it decodes
        mode = "L" if (channels or (1 if _is_grey(stored) else 3)) == 1 else "RGB"
        stored.load()  # which turns a TIFF upright
        _check_sign(stored)
        image = _as_unit_floats(stored) if stored.mode in _DEEP_MODES else _as_bytes(stored, mode)
        if (turn := _TURNS.get(orientation_of(stored))) is not None:
            image = image.transpose(turn)
        return _planar(image, len(mode), size, resize)

    return read_picture(path, pixels_of)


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


def _tiff_tag(image: Image.Image, tag: int) -> Any:
    """Its value for the first channel, or None."""
    value = getattr(image, "tag_v2", {}).get(tag)
    return value[0] if isinstance(value, tuple) else value


def _check_sign(image: Image.Image) -> None:
    """Pillow reads signed bytes as unsigned ones."""
    if image.mode == "L" and _tiff_tag(image, ExifTags.Base.SampleFormat) == _TIFF_SIGNED:
        signed = np.asarray(image).view(np.int8)
        if signed.min() < 0:
            raise ValueError(
                f"its signed values run from {signed.min()} to {signed.max()}, but black is 0"
            )


def _as_unit_floats(image: Image.Image) -> Image.Image:
    """Pillow neither scales nor inverts a TIFF of more than 8 bits."""
    stored = np.asarray(image)
    bits = min(_tiff_tag(image, ExifTags.Base.BitsPerSample) or 16, 16)
    top = 1 if image.mode == "F" else 2**bits - 1
    if not 0 <= stored.min() <= stored.max() <= top:
        raise ValueError(
            f"its values run from {stored.min()} to {stored.max()}, not within 0 to {top}"
        )
    is_negative = _tiff_tag(image, ExifTags.Base.PhotometricInterpretation) == _TIFF_WHITE_IS_ZERO
    values = (top - stored if is_negative else stored).astype(np.float32) / np.float32(top)
    if isinstance(transparent := image.info.get("transparency"), int):
        hidden = stored == transparent
        values[hidden] = values[~hidden].min(initial=1) < _LIGHT_INK / 255
    return Image.fromarray(values)


def _as_bytes(image: Image.Image, mode: str) -> Image.Image:
    if image.mode == "CMYK" and (profile := image.info.get("icc_profile")):
        image = _through_profile(image, profile)
    if image.mode == "LAB":  # which converts to nothing else
        image = image.convert("RGB")
    if image.has_transparency_data and not _has_spare_alpha(image):
        image = _on_a_ground(image.convert("RGBA"))
    return image if image.mode == mode else image.convert(mode)


def _has_spare_alpha(image: Image.Image) -> bool:
    return (
        image.format in _SPARE_ALPHA_FORMATS
        and image.mode in ("RGBA", "LA")
        and image.getchannel("A").getbbox() is None
    )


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
