"""What NumPy's functions and operators do with tensors. NEP 13 and NEP 18 define the protocols.

They compute on a tensor's memory, and give arrays. Where that would lose a gradient, an op with the
same meaning takes over, or else it is an error.
"""

import inspect
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from rushlight import _core
from rushlight._core import Tensor
from rushlight._core.autograd import is_grad_enabled

Ops = dict[Any, Callable[..., Tensor]]

# NumPy turns `array + tensor` into `np.add(array, tensor)`, and so on.
_OPERATORS: Ops = {
    np.add: _core.add,
    np.subtract: _core.sub,
    np.multiply: _core.mul,
    np.divide: _core.div,
    np.floor_divide: _core.floor_divide,
    np.remainder: _core.remainder,
    np.power: _core.pow,
    np.matmul: _core.matmul,
    np.bitwise_and: _core.bitwise_and,
    np.bitwise_or: _core.bitwise_or,
    np.bitwise_xor: _core.bitwise_xor,
    np.equal: _core.eq,
    np.not_equal: _core.ne,
    np.less: _core.lt,
    np.less_equal: _core.le,
    np.greater: _core.gt,
    np.greater_equal: _core.ge,
}
_ELEMENTWISE: Ops = _OPERATORS | {
    np.negative: _core.neg,
    **{
        getattr(np, name): getattr(_core, name)
        for name in "abs square sqrt exp log log1p sin cos tanh maximum minimum".split()  # noqa: SIM905
    },
}
_REDUCTIONS: Ops = {
    np.sum: _core.sum,
    np.mean: _core.mean,
    **dict.fromkeys([np.max, np.amax], _core.amax),
    **dict.fromkeys([np.min, np.amin], _core.amin),
}
# These read only the shape, count, or, like `np.asarray`, are how libraries ask for an array.
_EXEMPT = {
    *(np.empty_like, np.zeros_like, np.ones_like, np.full_like),
    *(np.histogram, np.histogram2d, np.histogramdd, np.histogram_bin_edges),
    *(np.atleast_1d, np.atleast_2d, np.atleast_3d, np.broadcast_arrays),
}
_NUMPY_VALUES = np.ndarray | np.generic


def array_ufunc(_self: Tensor, ufunc: np.ufunc, method: str, *inputs: Any, **options: Any) -> Any:
    if method == "__call__" and not options:
        if ufunc in _OPERATORS and isinstance(inputs[0], _NUMPY_VALUES):
            try:
                return _OPERATORS[ufunc](*inputs)
            except _core.DTypeError:
                pass  # only NumPy computes in float16, for one
        if ufunc in _ELEMENTWISE and any(map(_is_tracked, inputs)):
            return _ELEMENTWISE[ufunc](*inputs)
    targets = inputs[:1] if method == "at" else options.get("out", ())
    if any(isinstance(target, Tensor) for target in targets):
        return NotImplemented  # autograd would not see the write
    return _on_arrays(ufunc, getattr(ufunc, method), inputs, options, targets)


def array_function(
    self: Tensor, function: Any, _types: object, arguments: Any, options: dict[str, Any]
) -> Any:
    if function is np.shape:  # it needs no values, so it also serves on a device and in `freeze`
        return tuple(self.shape)
    if function in _REDUCTIONS and _is_tracked(self):
        given = inspect.signature(function).bind(*arguments, **options).arguments
        if given.pop("a") is self and given.keys() <= {"axis", "keepdims"}:
            return _REDUCTIONS[function](self, **given)

    def compute(*arrays: Any, **keywords: Any) -> Any:
        # Not `function` itself, which comes back here for tensors in a container that stayed.
        return np.empty(0).__array_function__(function, (), arrays, keywords)

    targets = [options["out"]] if options.get("out") is not None else []
    return _on_arrays(function, compute, arguments, options, targets, self)


def _on_arrays(
    function: Any,
    compute: Callable[..., Any],
    arguments: Iterable[Any],
    options: dict[str, Any],
    targets: Iterable[Any],
    *known: Tensor,
) -> Any:
    tensors = list(known)
    arrays = _as_arrays(list(arguments), tensors)
    keywords = {name: _as_arrays(value, tensors) for name, value in options.items()}
    if function in _EXEMPT or not any(map(_is_tracked, tensors)):
        return compute(*arrays, **keywords)
    # Positions, counts and truth values have no gradient to lose.
    if not _has_floats(targets) and not _has_floats(result := compute(*arrays, **keywords)):
        return result
    raise RuntimeError(
        f"numpy.{function.__name__} would lose the gradient of a tensor that requires grad; "
        "use Rushlight's ops, or detach() the tensor"
    )


def _as_arrays(value: Any, tensors: list[Tensor]) -> Any:
    """The value with an array for each tensor in it. Those are added to `tensors`."""
    if isinstance(value, Tensor):
        tensors.append(value)
        return value.numpy()
    if isinstance(value, list | tuple | deque):
        items = [_as_arrays(item, tensors) for item in value]
        return tuple(items) if isinstance(value, tuple) else items
    return value


def _is_tracked(value: object) -> bool:
    return isinstance(value, Tensor) and value.requires_grad and is_grad_enabled()


def _has_floats(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_has_floats, value))
    if isinstance(value, _NUMPY_VALUES):
        return value.dtype.kind in "fc"
    return isinstance(value, float | complex)
