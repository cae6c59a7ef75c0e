# Generated from python/bindings by `make stubs`.
# mypy: disable-error-code="override, overload-overlap, overload-cannot-match, misc"
# mypy: disable-error-code="type-arg, no-untyped-def, assignment"
import builtins
import typing
import numpy as np
from rushlight import _core
import collections.abc
import rushlight._core
import typing
__all__: list = ['pack_padded_sequence', 'pack_sequence', 'pad_packed_sequence', 'pad_sequence', 'unpack_sequence', 'unpad_sequence']
def pack_padded_sequence(input: rushlight._core.Tensor | np.ndarray, lengths: rushlight._core.Tensor | np.ndarray, batch_first: builtins.bool, enforce_sorted: builtins.bool) -> list[rushlight._core.Tensor | None]:
    ...
def pack_sequence(sequences: collections.abc.Sequence[rushlight._core.Tensor | np.ndarray], enforce_sorted: builtins.bool) -> list[rushlight._core.Tensor | None]:
    ...
def pad_packed_sequence(sequence: collections.abc.Sequence[rushlight._core.Tensor | np.ndarray | None], batch_first: builtins.bool, padding_value: builtins.float, total_length: builtins.int | None) -> tuple[rushlight._core.Tensor, rushlight._core.Tensor]:
    ...
def pad_sequence(sequences: collections.abc.Sequence[rushlight._core.Tensor | np.ndarray], batch_first: builtins.bool, padding_value: builtins.float, padding_side: str) -> rushlight._core.Tensor:
    ...
def unpack_sequence(packed_sequences: collections.abc.Sequence[rushlight._core.Tensor | np.ndarray | None]) -> list[rushlight._core.Tensor]:
    ...
def unpad_sequence(padded_sequences: rushlight._core.Tensor | np.ndarray, lengths: rushlight._core.Tensor | np.ndarray, batch_first: builtins.bool) -> list[rushlight._core.Tensor]:
    ...
