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
__all__: list = ['announce_function', 'attach_history', 'backward', 'grad', 'is_grad_enabled', 'set_grad_enabled']
def announce_function(name: str) -> None:
    """
    Fail if this thread's forward pass is being frozen.
    """
def attach_history(name: str, backward: typing.Any, inputs: collections.abc.Sequence[rushlight._core.Tensor | np.ndarray], results: collections.abc.Sequence[rushlight._core.Tensor | np.ndarray], saved: collections.abc.Sequence[rushlight._core.Tensor | np.ndarray | None], saved_results: collections.abc.Sequence[builtins.int | None]) -> list[rushlight._core.Tensor]:
    """
    Give `results` a history whose gradients are backward(gradients, saved). The last argument tells which result each saved tensor is, if any.
    """
def backward(tensors: typing.Any, grad_tensors: typing.Any = None, retain_graph: builtins.bool | None = None, create_graph: builtins.bool = False) -> None:
    """
    Add to the `grad` of every leaf behind the tensors, in one pass.
    """
def grad(outputs: typing.Any, inputs: typing.Any, grad_outputs: typing.Any = None, retain_graph: builtins.bool | None = None, create_graph: builtins.bool = False, allow_unused: builtins.bool = False) -> tuple:
    """
    The gradients of `inputs` alone, as a tuple. No tensor's `grad` changes. With `create_graph` they have a history, and can be differentiated in turn.
    """
def is_grad_enabled() -> builtins.bool:
    """
    Whether this thread records ops for autograd.
    """
def set_grad_enabled(enabled: builtins.bool) -> None:
    ...
