# Generated from python/bindings by `make stubs`.
# mypy: disable-error-code="override, overload-overlap, overload-cannot-match, misc"
# mypy: disable-error-code="type-arg, no-untyped-def, assignment"
import builtins
import typing
import numpy as np
from rushlight import _core
import rushlight._core
import typing
__all__: list = ['clip_grad_norm_', 'clip_grad_value_', 'parameters_to_vector', 'vector_to_parameters']
def clip_grad_norm_(parameters: typing.Any, max_norm: builtins.float, norm_type: builtins.float = 2.0, error_if_nonfinite: builtins.bool = False) -> rushlight._core.Tensor:
    """
    Scale the gradients so that their joint norm is at most `max_norm`. Returns the norm they had.
    """
def clip_grad_value_(parameters: typing.Any, clip_value: builtins.float) -> None:
    """
    Clamp the gradients to [-clip_value, clip_value].
    """
def parameters_to_vector(parameters: typing.Any) -> rushlight._core.Tensor:
    """
    All the parameters' values, as one vector.
    """
def vector_to_parameters(vec: typing.Any, parameters: typing.Any) -> None:
    """
    Copy such a vector back. Each parameter keeps its own memory.
    """
