"""Batches of sequences of unequal lengths, padded or packed."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, NoReturn, Self

from rushlight import _core
from rushlight._core import Tensor, rnn as _compiled

__all__ = [
    "PackedSequence",
    "pack_padded_sequence",
    "pack_sequence",
    "pad_packed_sequence",
    "pad_sequence",
    "unpack_sequence",
    "unpad_sequence",
]


class _Fields(NamedTuple):
    data: Tensor
    batch_sizes: Tensor
    sorted_indices: Tensor | None
    unsorted_indices: Tensor | None


class PackedSequence(_Fields):
    """Sequences without padding: step 0 of each, longest first, then step 1, and so on.

    `batch_sizes` counts the sequences that have each step, and stays on the CPU.
    """

    def __new__(
        cls,
        data: Tensor,
        batch_sizes: Tensor,
        sorted_indices: Tensor | None = None,
        unsorted_indices: Tensor | None = None,
    ) -> Self:
        if unsorted_indices is None and sorted_indices is not None:
            unsorted_indices = sorted_indices.argsort()
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def to(self, *arguments: Any, **keywords: Any) -> PackedSequence:
        """Move or convert the data, as `Tensor.to` does."""
        data = self.data.to(*arguments, **keywords)
        if data is self.data:
            return self
        indices = (None if own is None else own.to(data.device) for own in self[2:])
        return PackedSequence(data, self.batch_sizes, *indices)

    def cpu(self) -> PackedSequence:
        """`to("cpu")`"""
        return self.to("cpu")

    def float(self) -> PackedSequence:
        """`to(rushlight.float32)`"""
        return self.to(_core.dtype.float32)

    def double(self) -> PackedSequence:
        """`to(rushlight.float64)`"""
        return self.to(_core.dtype.float64)

    def long(self) -> PackedSequence:
        """`to(rushlight.int64)`"""
        return self.to(_core.dtype.int64)


class _Traced(PackedSequence):
    """What packing gives inside `freeze`: the padded input and its lengths, and no fields."""

    padded: Tensor | None
    lengths: Tensor | None

    def _refuse(self, *_: object) -> NoReturn:
        raise NotImplementedError(
            "freeze: the forward pass reads the fields of a PackedSequence, whose shapes depend on "
            "the values of the lengths. Apply other layers before packing, or after "
            "pad_packed_sequence"
        )

    __iter__ = __getitem__ = _refuse
    data = batch_sizes = sorted_indices = unsorted_indices = property(_refuse)


def _packed_from(fields: Sequence[Any]) -> PackedSequence:
    if fields[0] is not None:
        return PackedSequence(*fields[:4])
    traced = _Traced(*fields[:4])
    traced.padded, traced.lengths = fields[4:]
    return traced


def _fields_of(sequence: tuple[Any, ...]) -> list[Tensor | None]:
    if isinstance(sequence, _Traced):
        return [None, None, None, None, sequence.padded, sequence.lengths]
    if not hasattr(sequence, "batch_sizes"):
        raise TypeError(f"expected a PackedSequence, but got {type(sequence).__name__}")
    return [*sequence, None, None]


def _as_tensor(lengths: Tensor | Sequence[int]) -> Tensor:
    return lengths if isinstance(lengths, Tensor) else _core.tensor(lengths, _core.dtype.int64)


def pad_sequence(
    sequences: Iterable[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    """Stack tensors of shape (length, ...) as (time, batch, ...), padded to the longest."""
    return _compiled.pad_sequence(list(sequences), batch_first, padding_value, padding_side)


def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor | Sequence[int], batch_first: bool = False
) -> list[Tensor]:
    """The inverse of `pad_sequence`."""
    return _compiled.unpad_sequence(padded_sequences, _as_tensor(lengths), batch_first)


def pack_padded_sequence(
    input: Tensor,
    lengths: Tensor | Sequence[int],
    batch_first: bool = False,
    enforce_sorted: bool = True,
) -> PackedSequence:
    """Drop the padding of (time, batch, ...). With `enforce_sorted`, the lengths must not rise."""
    return _packed_from(
        _compiled.pack_padded_sequence(input, _as_tensor(lengths), batch_first, enforce_sorted)
    )


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The inverse of `pack_padded_sequence`: the padded batch, and its lengths."""
    return _compiled.pad_packed_sequence(
        _fields_of(sequence), batch_first, padding_value, total_length
    )


def pack_sequence(sequences: Iterable[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Pack tensors of shape (length, ...). With `enforce_sorted`, the longest come first."""
    return _packed_from(_compiled.pack_sequence(list(sequences), enforce_sorted))


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """The inverse of `pack_sequence`."""
    return _compiled.unpack_sequence(_fields_of(packed_sequences))
