"""Batches of sequences of unequal lengths."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from rushlight._core import Tensor, arange, as_tensor, dtype
from rushlight.data.collate import default_collate, is_one_array
from rushlight.nn.utils.rnn import pack_padded_sequence, pad_sequence


class PaddedBatch(list[Any]):
    """The fields of a batch, and the `target_lengths` if its targets are sequences."""

    def __init__(
        self, fields: Iterable[Any], has_target: bool, target_lengths: list[int] | None = None
    ) -> None:
        super().__init__(fields)
        self.has_target = has_target
        self.target_lengths = target_lengths


@dataclass(frozen=True)
class PadCollate:
    """A `collate_fn` that pads each sequence at its end, to the longest of its batch.

    A sample is a sequence, or a tuple whose last field is the target. Inputs become (N, T, ...),
    filled with `padding_value`. Each is followed by its `lengths` or its `padding_mask`, which is
    True at the padding, or is `packed`, as asked. Labels are padded with `ignore_index`, and real
    targets with NaN.
    """

    padding_value: float = 0
    _: KW_ONLY
    lengths: bool = False
    padding_mask: bool = False
    packed: bool = False
    ignore_index: int = -100

    def __post_init__(self) -> None:
        if isinstance(self.padding_value, list):
            raise TypeError("PadCollate is a class; pass collate_fn=PadCollate(), with parentheses")
        if self.packed and (self.lengths or self.padding_mask):
            raise ValueError("PadCollate: a packed sequence has its lengths, and no padding")

    def __call__(self, samples: Sequence[Any]) -> PaddedBatch:
        """The batch of those samples."""
        if isinstance(samples[0], Mapping):
            raise TypeError("PadCollate: a sample must be a sequence or a tuple, but is a dict")
        columns = [samples] if is_one_array(samples[0]) else list(zip(*samples, strict=True))
        inputs, targets = columns[:-1] or columns, columns[-1]
        fields = [field for column in inputs for field in self._input_fields(column)]
        if len(columns) == 1:
            return PaddedBatch(fields, has_target=False)
        lengths = _lengths_of(targets)
        # Vectors of one size, such as a forecast, are no sequences unless an input keeps step.
        if lengths is None or (len(set(lengths)) == 1 and lengths not in map(_lengths_of, inputs)):
            target = default_collate(targets if lengths is None else _as_tensors(targets))
            return PaddedBatch([*fields, target], has_target=True)
        return PaddedBatch([*fields, self._padded_targets(targets)], True, lengths)

    def _input_fields(self, column: Sequence[Any]) -> list[Any]:
        if (counts := _lengths_of(column)) is None:
            return [default_collate(column)]
        padded = pad_sequence(_as_tensors(column), True, self.padding_value)
        lengths = as_tensor(counts)
        if self.packed:
            return [pack_padded_sequence(padded, lengths, batch_first=True, enforce_sorted=False)]
        fields = [padded, lengths] if self.lengths else [padded]
        if self.padding_mask:
            fields.append(arange(padded.size(1)) >= lengths[:, None])
        return fields

    def _padded_targets(self, column: Sequence[Any]) -> Tensor:
        targets = _as_tensors(column)
        if targets[0].is_floating_point():
            return pad_sequence(targets, True, math.nan)
        return pad_sequence([labels.long() for labels in targets], True, self.ignore_index)


def is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple) or getattr(value, "ndim", 0) > 0


def _lengths_of(column: Sequence[Any]) -> list[int] | None:
    """None unless the values are sequences."""
    return [len(sequence) for sequence in column] if is_sequence(column[0]) else None


def _as_tensors(column: Sequence[Any]) -> list[Tensor]:
    """Of one dtype. A list of whole numbers may lie among reals, and an empty one has no dtype."""
    tensors = [as_tensor(x if isinstance(x, Tensor) else np.asarray(x)) for x in column]
    if not isinstance(column[0], list | tuple):
        return tensors
    filled = [tensor for tensor in tensors if len(tensor) > 0]
    kind = dtype.float32 if any(tensor.is_floating_point() for tensor in filled) else dtype.int64
    step = filled[0].shape[1:] if filled else ()
    return [(tensor if len(tensor) else tensor.reshape(0, *step)).to(kind) for tensor in tensors]
