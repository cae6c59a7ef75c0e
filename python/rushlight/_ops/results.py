"""The Python classes that ops return."""

from typing import NamedTuple

from rushlight._core import Tensor


class ValuesAndIndices(NamedTuple):
    """What `max`, `min`, `topk` and `sort` chose along a dimension, and where they found it."""

    values: Tensor
    indices: Tensor
