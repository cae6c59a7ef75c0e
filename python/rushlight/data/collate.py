"""From a list of samples to a batch."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rushlight._core import Tensor, as_tensor, stack


def default_collate(samples: Sequence[Any]) -> Any:
    """Stack tensors, arrays and numbers, field by field. Reals become float32."""
    first = samples[0]
    if isinstance(first, Tensor):
        return stack(list(samples))
    if isinstance(first, str | bytes):
        return list(samples)
    if isinstance(first, Mapping):
        return {key: default_collate([sample[key] for sample in samples]) for key in first}
    if isinstance(first, list | tuple):
        if len(lengths := set(map(len, samples))) > 1:
            raise ValueError(f"a batch needs samples of one length, but got {sorted(lengths)}")
        fields = [default_collate(field) for field in zip(*samples, strict=True)]
        return type(first)(*fields) if hasattr(first, "_fields") else fields
    if not isinstance(first, int | float) and not hasattr(first, "__array__"):
        raise TypeError(f"cannot make a batch of {type(first).__name__}; pass a collate_fn")
    if len(shapes := set(map(np.shape, samples))) > 1:
        raise ValueError(f"a batch needs samples of one shape, but got {sorted(shapes)}")
    return as_tensor(np.stack(samples)).contiguous()  # NumPy keeps the samples' order of axes
