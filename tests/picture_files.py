import numpy as np
from PIL import Image


def save(path, pixels, mode=None, **options):
    """Pixels of (H, W) or (H, W, C), converted to Pillow's `mode`."""
    path.parent.mkdir(parents=True, exist_ok=True)
    image = Image.fromarray(np.asarray(pixels, getattr(pixels, "dtype", np.uint8)))
    (image.convert(mode) if mode else image).save(path, **options)
    return path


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
