"""Getting past damaged or oversized metadata, as picture viewers do."""

import contextlib
import struct
import zlib
from collections.abc import Iterator

from PIL import ExifTags, Image

_EXIF_MARK = b"Exif\0\0"
_PNG_PIXEL_CHUNKS = (b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND")
_PNG_TEXT_CHUNKS = (b"tEXt", b"zTXt", b"iTXt")
_JPEG_APP0, _JPEG_APP1, _JPEG_APP14, _JPEG_APP15, _JPEG_SCAN = 0xE0, 0xE1, 0xEE, 0xEF, 0xDA
_JPEG_LEAST_HEADER = 14


def orientation_of(image: Image.Image) -> int:
    """EXIF's number for how the picture is stored. It is 1, upright, if none can be read."""
    with contextlib.suppress(Exception):  # Pillow's parsers raise many kinds
        return int(image.getexif()[ExifTags.Base.Orientation])
    exif = image.info.get("exif")
    return _orientation_in(exif) if isinstance(exif, bytes) else 1


def _orientation_in(exif: bytes) -> int:
    """Pillow gives up at the first damaged entry, though those after it may be sound."""
    with contextlib.suppress(KeyError, struct.error):
        tiff = exif.removeprefix(_EXIF_MARK)
        order = {b"II": "<", b"MM": ">"}[tiff[:2]]
        (directory,) = struct.unpack_from(f"{order}I", tiff, 4)
        (entries,) = struct.unpack_from(f"{order}H", tiff, directory)
        for entry in range(entries):
            tag, value = struct.unpack_from(f"{order}H6xH", tiff, directory + 2 + 12 * entry)
            if tag == ExifTags.Base.Orientation:
                return int(value)
    return 1


def plainer_pngs(png: bytes) -> Iterator[bytes]:
    """The file with less and less metadata. The orientation may be in EXIF or in a text."""
    for kept in (b"eXIf", *_PNG_TEXT_CHUNKS), (b"eXIf",):
        parts, start = [png[:8]], 8
        while start + 8 <= len(png):
            length, kind = struct.unpack_from(">I4s", png, start)
            chunk = png[start : start + length + 12]
            if kind in _PNG_PIXEL_CHUNKS:
                parts.append(chunk)
            elif kind in kept:  # an editor may have left its checksum stale
                parts += chunk[:-4], zlib.crc32(chunk[4:-4]).to_bytes(4)
            start += len(chunk)
        yield b"".join(parts)


def plainer_jpegs(jpeg: bytes) -> Iterator[bytes]:
    """The file with only the metadata that says how its colours are coded, and its orientation."""
    parts, start = [jpeg[:2]], 2
    while start + 4 <= len(jpeg) and jpeg[start] == 0xFF and jpeg[start + 1] != _JPEG_SCAN:
        marker, length = struct.unpack_from(">xBH", jpeg, start)
        segment = jpeg[start : start + length + 2]
        if marker == _JPEG_APP1 and segment.startswith(_EXIF_MARK, 4):
            exif = Image.Exif()
            exif[ExifTags.Base.Orientation] = _orientation_in(segment[4:])
            sound = exif.tobytes()
            parts += segment[:2], (len(sound) + 2).to_bytes(2), sound
        elif marker in (_JPEG_APP0, _JPEG_APP14):  # JFIF's and Adobe's
            parts.append(segment if length >= _JPEG_LEAST_HEADER else b"")
        elif marker == _JPEG_APP1 or not _JPEG_APP0 <= marker <= _JPEG_APP15:  # XMP, or tables
            parts.append(segment)
        start += len(segment)
    yield b"".join([*parts, jpeg[start:]])
