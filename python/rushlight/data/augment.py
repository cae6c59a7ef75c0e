"""Random changes to a batch of pictures."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from rushlight._core import Tensor, as_tensor


def augmented(images: Tensor, crop: int, flip: bool, random: np.random.Generator) -> Tensor:
    """Each picture shifted by up to `crop` pixels over zeros and, with `flip`, perhaps mirrored."""
    if not isinstance(images, Tensor) or images.ndim != 4:
        found = (
            f"shape {list(images.shape)}" if isinstance(images, Tensor) else type(images).__name__
        )
        raise ValueError(
            f"crop and flip need batches that start with (N, C, H, W), but got {found}"
        )
    count, channels, height, width = images.shape
    padded = np.zeros((count, channels, height + 2 * crop, width + 2 * crop), images.numpy().dtype)
    padded[:, :, crop : crop + height, crop : crop + width] = images.numpy()
    top, left = random.integers(2 * crop + 1, size=(2, count))
    windows = sliding_window_view(padded, (count, channels, height, width))[0, 0]
    pictures = windows[top, left, np.arange(count)]
    if flip:
        mirrored = random.random(count) < 0.5
        pictures[mirrored] = pictures[mirrored, :, :, ::-1]
    return as_tensor(pictures)
