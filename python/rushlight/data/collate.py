"""From a list of samples to a batch."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from rushlight._core import Tensor, as_tensor, stack

_HOW_TO_PAD = "for sequences of unequal lengths, pass collate_fn=rl.data.PadCollate()"


def is_one_array(sample: Any) -> bool:
    """Whether it is an array, or a list that spells one, and not the fields of a sample."""
    if not isinstance(sample, list | tuple):
        return hasattr(sample, "__array__")
    return isinstance(sample, list) and (
        all(map(np.isscalar, sample)) or all(isinstance(part, list) for part in sample)
    )


def default_collate(samples: Sequence[Any]) -> Any:
    """Stack tensors, arrays and numbers, field by field. Reals become float32."""
    first = samples[0]
    if isinstance(first, Tensor):
        try:
            return stack(list(samples))
        except RuntimeError, ValueError:
            _check_alike("shape", {tuple(np.shape(sample)) for sample in samples})
            raise
    if isinstance(first, str | bytes):
        return list(samples)
    if isinstance(first, Mapping):
        return {key: default_collate([sample[key] for sample in samples]) for key in first}
    if isinstance(first, list | tuple):
        _check_alike("length", set(map(len, samples)))
        fields = [default_collate(field) for field in zip(*samples, strict=True)]
        return type(first)(*fields) if hasattr(first, "_fields") else fields
    if not isinstance(first, int | float) and not hasattr(first, "__array__"):
        raise TypeError(f"cannot make a batch of {type(first).__name__}; pass a collate_fn")
    _check_alike("shape", set(map(np.shape, samples)))
    return as_tensor(np.stack(samples)).contiguous()  # NumPy keeps the samples' order of axes


def _check_alike(measure: str, values: set[Any]) -> None:
    if len(values) > 1:
        some = str(sorted(values)) if len(values) <= 4 else f"{min(values)} to {max(values)}"
        raise ValueError(
            f"a batch needs samples of one {measure}, but got {some}; {_HOW_TO_PAD}"
        ) from None
