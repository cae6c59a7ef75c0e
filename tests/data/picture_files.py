import struct
import zlib

import numpy as np
from PIL import Image


def save(path, pixels, mode=None, **options):
    """Pixels of (H, W) or (H, W, C), converted to Pillow's `mode`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(np.asarray(pixels, getattr(pixels, "dtype", np.uint8)))
    (image.convert(mode) if mode else image).save(path, **options)
    return path


def png_chunk(kind, data):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def tiff_directory(entries):
    """A TIFF header, which EXIF shares, with entries of (tag, type, count, value or offset)."""
    fields = b"".join(struct.pack("<HHII", *entry) for entry in sorted(entries))
    return b"II*\0" + struct.pack("<IH", 8, len(entries)) + fields + bytes(4)


def grey_tiff(data, width, bits, white_is_zero=False, sample_format=1, deflate=False):
    """One row of pixels, in forms that Pillow does not write."""
    data = zlib.compress(data) if deflate else data
    tags = {256: width, 257: 1, 258: bits, 259: 8 if deflate else 1, 262: int(not white_is_zero)}
    tags |= {273: 0, 277: 1, 278: 1, 279: len(data), 339: sample_format}
    tags[273] = 14 + 12 * len(tags)  # where the pixels start
    return tiff_directory([(tag, 3, 1, value) for tag, value in tags.items()]) + data


def write_tree(folder, images, labels, suffix=".png"):
    for number, (image, label) in enumerate(zip(images, labels, strict=True)):
        save(folder / str(label) / f"{number}{suffix}", image)
    return folder


def stripes(names, count, seed=0, shape=(12, 16, 3)):
    """Easy pictures and their labels: each class has a bright row of its own."""
    images = np.random.default_rng(seed).integers(
        100, size=(count * len(names), *shape), dtype=np.uint8
    )
    for number, image in enumerate(images):
        image[number % len(names) % shape[0]] = 255
    return images, list(names) * count
