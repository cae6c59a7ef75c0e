# Generated from python/bindings by `make stubs`.
# mypy: disable-error-code="override, overload-overlap, overload-cannot-match, misc"
# mypy: disable-error-code="type-arg, no-untyped-def, assignment"
import builtins
import typing
import numpy as np
from rushlight import _core
"""
Rushlight's C++ core. Import its names from `rushlight` and its subpackages.
"""
import collections.abc
import typing
from . import autograd
from . import functional
from . import init
from . import nn
from . import optim
from . import lr_scheduler
class ShapeError(ValueError, RuntimeError):
    """
    Sizes that do not fit together.
    """
class DTypeError(TypeError, RuntimeError):
    """
    A value of the wrong type or dtype.
    """
class RangeError(IndexError, RuntimeError):
    """
    An index, a dim or a label out of range.
    """
class ArgumentError(ValueError, RuntimeError):
    """
    An argument whose value makes no sense.
    """
class device:
    """
    Where a tensor's memory lies and its kernels run.
    """
    def __eq__(self: _core.device | str, arg0: typing.Any) -> bool:
        ...
    def __getstate__(self: _core.device | str) -> str:
        ...
    def __hash__(self: _core.device | str) -> int:
        ...
    def __init__(self, type: _core.device | str) -> None:
        ...
    def __repr__(self: _core.device | str) -> str:
        ...
    def __setstate__(self, arg0: str) -> None:
        ...
    def __str__(self: _core.device | str) -> str:
        ...
    @property
    def type(self) -> str:
        ...
class MemoryStats:
    """
    The memory of tensors and kernels, in bytes.
    """
    @property
    def cached_bytes(self) -> int:
        """
        Kept by the pool for reuse.
        """
    @property
    def live_bytes(self) -> int:
        """
        Held by tensors and running kernels.
        """
    @property
    def peak_bytes(self) -> int:
        """
        The most that was live since reset_peak_memory().
        """
    @property
    def system_allocations(self) -> int:
        """
        Requests passed on to the system.
        """
class dtype:
    """
    The type of a tensor's elements.
    
    Members:
    
      bool
    
      uint8
    
      int32
    
      int64
    
      float32
    
      float64
    """
    __members__: typing.ClassVar[dict[str, dtype]]
    bool: typing.ClassVar[dtype]
    float32: typing.ClassVar[dtype]
    float64: typing.ClassVar[dtype]
    int32: typing.ClassVar[dtype]
    int64: typing.ClassVar[dtype]
    uint8: typing.ClassVar[dtype]
    @staticmethod
    def __repr__(*args, **kwargs):
        """
        (self: rushlight._core.dtype) -> str
        """
    @staticmethod
    def __str__(*args, **kwargs):
        """
        (self: rushlight._core.dtype) -> str
        """
    @typing.overload
    def __eq__(self: np.dtype[typing.Any], other: np.dtype[typing.Any]) -> bool:
        ...
    @typing.overload
    def __eq__(self: np.dtype[typing.Any], other: typing.Any) -> bool:
        ...
    def __getstate__(self) -> int:
        ...
    def __hash__(self) -> int:
        ...
    def __index__(self: np.dtype[typing.Any]) -> int:
        ...
    def __init__(self: np.dtype[typing.Any], value: builtins.int) -> None:
        ...
    def __int__(self: np.dtype[typing.Any]) -> int:
        ...
    @typing.overload
    def __ne__(self: np.dtype[typing.Any], other: np.dtype[typing.Any]) -> bool:
        ...
    @typing.overload
    def __ne__(self: np.dtype[typing.Any], other: typing.Any) -> bool:
        ...
    def __setstate__(self: np.dtype[typing.Any], state: builtins.int) -> None:
        ...
    @property
    def is_floating_point(self) -> bool:
        ...
    @property
    def itemsize(self) -> int:
        ...
    @property
    def name(self) -> str:
        ...
    @property
    def value(self) -> int:
        ...
class Tensor:
    """
    An array of up to six dimensions, which can record its history for autograd.
    """
    __array_priority__: typing.ClassVar[int] = 1000
    def __abs__(self: Tensor | np.ndarray) -> Tensor:
        ...
    def __add__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __array__(self: Tensor | np.ndarray, dtype: typing.Any = None, copy: typing.Any = None) -> typing.Any:
        ...
    def __bool__(self: Tensor | np.ndarray) -> bool:
        ...
    def __dlpack__(self: Tensor | np.ndarray, **kwargs) -> typing.Any:
        ...
    def __dlpack_device__(self: Tensor | np.ndarray) -> typing.Any:
        ...
    def __eq__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __float__(self: Tensor | np.ndarray) -> float:
        ...
    def __format__(self: Tensor | np.ndarray, arg0: str) -> str:
        ...
    def __ge__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __getitem__(self: Tensor | np.ndarray, arg0: typing.Any) -> Tensor:
        ...
    def __gt__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __hash__(self: Tensor | np.ndarray) -> int:
        ...
    def __iadd__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __imul__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __index__(self: Tensor | np.ndarray) -> int:
        ...
    @typing.overload
    def __init__(self, data: typing.Any) -> None:
        """
        A float32 copy of the data or, given sizes, zeros of that shape.
        """
    @typing.overload
    def __init__(self, *args) -> None:
        ...
    def __int__(self: Tensor | np.ndarray) -> int:
        ...
    def __isub__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __itruediv__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __le__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __len__(self: Tensor | np.ndarray) -> int:
        ...
    def __lt__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __matmul__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray) -> Tensor:
        ...
    def __mul__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __ne__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __neg__(self: Tensor | np.ndarray) -> Tensor:
        ...
    def __pos__(self: Tensor | np.ndarray) -> Tensor:
        ...
    def __radd__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __repr__(self: Tensor | np.ndarray) -> str:
        ...
    def __rmatmul__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray) -> Tensor:
        ...
    def __rmul__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __rsub__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __rtruediv__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __setitem__(self: Tensor | np.ndarray, arg0: typing.Any, arg1: Tensor | np.ndarray | builtins.float) -> None:
        ...
    def __sub__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __truediv__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def abs(self: Tensor | np.ndarray) -> Tensor:
        """
        |x|
        """
    def abs_(self: Tensor | np.ndarray) -> Tensor:
        """
        `abs` in place.
        """
    def add(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float, *, alpha: builtins.float = 1) -> Tensor:
        """
        input + alpha * other
        """
    def add_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float, *, alpha: builtins.float = 1) -> Tensor:
        """
        `add` in place.
        """
    def amax(self: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
        """
        The greatest values. Ties share the gradient.
        """
    def amin(self: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
        """
        The least values. Ties share the gradient.
        """
    def argmax(self: Tensor | np.ndarray, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
        """
        Where the first greatest value is, along `dim` or in the flattened tensor.
        """
    def argmin(self: Tensor | np.ndarray, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
        """
        Where the first least value is, along `dim` or in the flattened tensor.
        """
    def backward(self: Tensor | np.ndarray, gradient: Tensor | np.ndarray | None = None, retain_graph: builtins.bool | None = None, create_graph: builtins.bool = False) -> None:
        """
        Add to the `grad` of every leaf behind this tensor. A single value needs no `gradient`.
        """
    def bool(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor as bool.
        """
    def byte(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor as uint8.
        """
    def ceil(self: Tensor | np.ndarray) -> Tensor:
        """
        The least integer not below x.
        """
    def ceil_(self: Tensor | np.ndarray) -> Tensor:
        """
        `ceil` in place.
        """
    def clamp(self: Tensor | np.ndarray, min: builtins.float | None = None, max: builtins.float | None = None) -> Tensor:
        """
        min(max(x, min), max)
        """
    def clamp_(self: Tensor | np.ndarray, min: builtins.float | None = None, max: builtins.float | None = None) -> Tensor:
        """
        `clamp` in place.
        """
    def clone(self: Tensor | np.ndarray) -> Tensor:
        """
        A copy, through which gradients flow.
        """
    def contiguous(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor if it is row-major without gaps, or else such a copy.
        """
    def copy_(self: Tensor | np.ndarray, src: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        Overwrite this tensor with `src`, broadcast and converted.
        """
    def cos(self: Tensor | np.ndarray) -> Tensor:
        """
        The cosine, of radians.
        """
    def cos_(self: Tensor | np.ndarray) -> Tensor:
        """
        `cos` in place.
        """
    def cpu(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor on the CPU.
        """
    def data_ptr(self: Tensor | np.ndarray) -> int:
        """
        The address of the first element.
        """
    def detach(self: Tensor | np.ndarray) -> Tensor:
        """
        The same memory, without history.
        """
    def dim(self: Tensor | np.ndarray) -> int:
        """
        The number of dimensions.
        """
    def div(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input / other, as floats.
        """
    def div_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `div` in place.
        """
    def double(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor as float64.
        """
    def element_size(self: Tensor | np.ndarray) -> int:
        """
        In bytes.
        """
    def eq(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input == other
        """
    def eq_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `eq` in place.
        """
    def exp(self: Tensor | np.ndarray) -> Tensor:
        """
        e ** x
        """
    def exp_(self: Tensor | np.ndarray) -> Tensor:
        """
        `exp` in place.
        """
    def expand(self: Tensor | np.ndarray, *args) -> Tensor:
        """
        A view that repeats dimensions of size 1. A size of -1 stays as it is.
        """
    def fill_(self: Tensor | np.ndarray, value: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        Set every element to `value`.
        """
    def flatten(self: Tensor | np.ndarray, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
        """
        Merge a run of dimensions.
        """
    def float(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor as float32.
        """
    def floor(self: Tensor | np.ndarray) -> Tensor:
        """
        The greatest integer not above x.
        """
    def floor_(self: Tensor | np.ndarray) -> Tensor:
        """
        `floor` in place.
        """
    def ge(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input >= other
        """
    def ge_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `ge` in place.
        """
    def gt(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input > other
        """
    def gt_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `gt` in place.
        """
    def int(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor as int32.
        """
    def is_contiguous(self: Tensor | np.ndarray) -> bool:
        """
        Whether the elements lie in row-major order, without gaps.
        """
    def is_floating_point(self: Tensor | np.ndarray) -> bool:
        """
        Whether the dtype is float32 or float64.
        """
    def item(self: Tensor | np.ndarray) -> typing.Any:
        """
        The value of a tensor with one element.
        """
    def le(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input <= other
        """
    def le_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `le` in place.
        """
    def lerp(self: Tensor | np.ndarray, end: Tensor | np.ndarray, weight: builtins.float) -> Tensor:
        """
        input + weight * (end - input)
        """
    def lerp_(self: Tensor | np.ndarray, end: Tensor | np.ndarray, weight: builtins.float) -> Tensor:
        """
        `lerp` in place.
        """
    def log(self: Tensor | np.ndarray) -> Tensor:
        """
        The natural logarithm.
        """
    def log1p(self: Tensor | np.ndarray) -> Tensor:
        """
        log(1 + x), accurate near 0.
        """
    def log1p_(self: Tensor | np.ndarray) -> Tensor:
        """
        `log1p` in place.
        """
    def log_(self: Tensor | np.ndarray) -> Tensor:
        """
        `log` in place.
        """
    def long(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor as int64.
        """
    def lt(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input < other
        """
    def lt_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `lt` in place.
        """
    def matmul(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        """
        The matrix product. Leading dimensions broadcast.
        """
    def maximum(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        The greater of each pair; NaN if either is.
        """
    def maximum_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `maximum` in place.
        """
    def mean(self: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
        """
        The mean along some dimensions, or all.
        """
    def minimum(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        The lesser of each pair; NaN if either is.
        """
    def minimum_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `minimum` in place.
        """
    def mul(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input * other
        """
    def mul_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `mul` in place.
        """
    def narrow(self: Tensor | np.ndarray, dim: builtins.int, start: builtins.int, length: builtins.int) -> Tensor:
        """
        A view of `length` positions along `dim`.
        """
    def ne(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input != other
        """
    def ne_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `ne` in place.
        """
    def neg(self: Tensor | np.ndarray) -> Tensor:
        """
        -x
        """
    def neg_(self: Tensor | np.ndarray) -> Tensor:
        """
        `neg` in place.
        """
    def numel(self: Tensor | np.ndarray) -> int:
        """
        The number of elements.
        """
    def numpy(self: Tensor | np.ndarray) -> np.ndarray:
        """
        An array that shares this tensor's memory. Autograd cannot see writes through it.
        """
    def permute(self: Tensor | np.ndarray, *args) -> Tensor:
        """
        A view with the dimensions in another order.
        """
    def reciprocal(self: Tensor | np.ndarray) -> Tensor:
        """
        1 / x
        """
    def reciprocal_(self: Tensor | np.ndarray) -> Tensor:
        """
        `reciprocal` in place.
        """
    def relu(self: Tensor | np.ndarray) -> Tensor:
        """
        max(x, 0), with slope 0 at 0.
        """
    def relu_(self: Tensor | np.ndarray) -> Tensor:
        """
        `relu` in place.
        """
    def requires_grad_(self: Tensor | np.ndarray, requires_grad: builtins.bool = True) -> Tensor:
        """
        Set `requires_grad`, and return this tensor.
        """
    def reshape(self: Tensor | np.ndarray, *args) -> Tensor:
        """
        The same values in another shape: a view if the strides allow. One size may be -1.
        """
    def retain_grad(self: Tensor | np.ndarray) -> None:
        """
        Fill in `grad` although this is no leaf.
        """
    def round(self: Tensor | np.ndarray) -> Tensor:
        """
        The nearest integer; halves go to the even one.
        """
    def round_(self: Tensor | np.ndarray) -> Tensor:
        """
        `round` in place.
        """
    def rsqrt(self: Tensor | np.ndarray) -> Tensor:
        """
        1 / sqrt(x)
        """
    def rsqrt_(self: Tensor | np.ndarray) -> Tensor:
        """
        `rsqrt` in place.
        """
    def select(self: Tensor | np.ndarray, dim: builtins.int, index: builtins.int) -> Tensor:
        """
        A view of one position along `dim`, without that dimension.
        """
    def sigmoid(self: Tensor | np.ndarray) -> Tensor:
        """
        1 / (1 + exp(-x))
        """
    def sigmoid_(self: Tensor | np.ndarray) -> Tensor:
        """
        `sigmoid` in place.
        """
    def sign(self: Tensor | np.ndarray) -> Tensor:
        """
        -1, 0 or 1.
        """
    def sign_(self: Tensor | np.ndarray) -> Tensor:
        """
        `sign` in place.
        """
    def sin(self: Tensor | np.ndarray) -> Tensor:
        """
        The sine, of radians.
        """
    def sin_(self: Tensor | np.ndarray) -> Tensor:
        """
        `sin` in place.
        """
    @typing.overload
    def size(self: Tensor | np.ndarray) -> tuple[builtins.int, ...]:
        """
        The shape, or the size of one dimension.
        """
    @typing.overload
    def size(self: Tensor | np.ndarray, dim: builtins.int) -> int:
        ...
    def sqrt(self: Tensor | np.ndarray) -> Tensor:
        """
        The square root.
        """
    def sqrt_(self: Tensor | np.ndarray) -> Tensor:
        """
        `sqrt` in place.
        """
    def square(self: Tensor | np.ndarray) -> Tensor:
        """
        x * x
        """
    def square_(self: Tensor | np.ndarray) -> Tensor:
        """
        `square` in place.
        """
    def squeeze(self: Tensor | np.ndarray, dim: builtins.int | None = None) -> Tensor:
        """
        A view without dimensions of size 1.
        """
    def stride(self: Tensor | np.ndarray) -> tuple[builtins.int, ...]:
        """
        The strides, in elements.
        """
    def sub(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float, *, alpha: builtins.float = 1) -> Tensor:
        """
        input - alpha * other
        """
    def sub_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float, *, alpha: builtins.float = 1) -> Tensor:
        """
        `sub` in place.
        """
    def sum(self: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
        """
        The sum along some dimensions, or all. Integers and bools sum to int64.
        """
    def tanh(self: Tensor | np.ndarray) -> Tensor:
        """
        The hyperbolic tangent.
        """
    def tanh_(self: Tensor | np.ndarray) -> Tensor:
        """
        `tanh` in place.
        """
    def to(self: Tensor | np.ndarray, dtype: np.dtype[typing.Any]) -> Tensor:
        """
        This tensor with another dtype or on another device; itself if nothing changes.
        """
    def tolist(self: Tensor | np.ndarray) -> typing.Any:
        """
        The values as nested lists.
        """
    def transpose(self: Tensor | np.ndarray, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """
        A view with two dimensions swapped.
        """
    def unsqueeze(self: Tensor | np.ndarray, dim: builtins.int) -> Tensor:
        """
        A view with a new dimension of size 1.
        """
    def var(self: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, unbiased: builtins.bool = True, keepdim: builtins.bool = False, *, correction: builtins.float | None = None) -> Tensor:
        """
        The variance: sum((x - mean) ** 2) / (n - correction), with a correction of 1 by default.
        """
    def view(self: Tensor | np.ndarray, *args) -> Tensor:
        """
        As `reshape`. If it has to copy, then after a write to either side, reading the other is an error.
        """
    def zero_(self: Tensor | np.ndarray) -> Tensor:
        """
        Set every element to 0.
        """
    @property
    def T(self) -> Tensor:
        """
        A view with the dimensions reversed.
        """
    @property
    def data(self) -> Tensor:
        """
        The same memory, without history.
        """
    @data.setter
    def data(self, arg1: Tensor | np.ndarray) -> None:
        ...
    @property
    def device(self) -> _core.device:
        """
        Where the memory lies.
        """
    @property
    def dtype(self) -> np.dtype[typing.Any]:
        """
        The type of the elements.
        """
    @property
    def grad(self) -> Tensor | None:
        """
        The sum of the gradients that backward passes have left here, or None.
        """
    @grad.setter
    def grad(self, arg1: Tensor | np.ndarray | None) -> None:
        ...
    @property
    def grad_fn(self) -> str | None:
        """
        The op that made this tensor, as text, or None for a leaf.
        """
    @property
    def is_leaf(self) -> bool:
        """
        Whether no recorded op made this tensor.
        """
    @property
    def ndim(self) -> int:
        """
        The number of dimensions.
        """
    @property
    def requires_grad(self) -> bool:
        """
        Whether ops on this tensor are recorded for autograd.
        """
    @requires_grad.setter
    def requires_grad(self, arg1: builtins.bool) -> None:
        ...
    @property
    def shape(self) -> tuple[builtins.int, ...]:
        """
        The size of each dimension.
        """
class Parameter(Tensor):
    """
    A tensor that modules find among their attributes, and that optimizers train.
    """
    def __init__(self, data: Tensor | np.ndarray, requires_grad: builtins.bool = True) -> None:
        ...
def abs(input: Tensor | np.ndarray) -> Tensor:
    """
    |x|
    """
def add(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float, *, alpha: builtins.float = 1) -> Tensor:
    """
    input + alpha * other
    """
def amax(input: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
    """
    The greatest values. Ties share the gradient.
    """
def amin(input: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
    """
    The least values. Ties share the gradient.
    """
def argmax(input: Tensor | np.ndarray, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
    """
    Where the first greatest value is, along `dim` or in the flattened tensor.
    """
def argmin(input: Tensor | np.ndarray, dim: builtins.int | None = None, keepdim: builtins.bool = False) -> Tensor:
    """
    Where the first least value is, along `dim` or in the flattened tensor.
    """
def cat(tensors: collections.abc.Sequence[Tensor | np.ndarray], dim: builtins.int = 0) -> Tensor:
    """
    Join tensors along a dimension that they have.
    """
def ceil(input: Tensor | np.ndarray) -> Tensor:
    """
    The least integer not below x.
    """
def clamp(input: Tensor | np.ndarray, min: builtins.float | None = None, max: builtins.float | None = None) -> Tensor:
    """
    min(max(x, min), max)
    """
def clone(input: Tensor | np.ndarray) -> Tensor:
    """
    A copy, through which gradients flow.
    """
def cos(input: Tensor | np.ndarray) -> Tensor:
    """
    The cosine, of radians.
    """
def devices() -> list[str]:
    """
    The names of the devices that can be used.
    """
def div(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input / other, as floats.
    """
def eigen_version() -> str:
    """
    The version of Eigen that the kernels were built with.
    """
def empty(*args, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of uninitialised memory.
    """
def empty_like(input: Tensor | np.ndarray, *, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of uninitialised memory, with the shape and dtype of `input`.
    """
def eq(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input == other
    """
def exp(input: Tensor | np.ndarray) -> Tensor:
    """
    e ** x
    """
def flatten(input: Tensor | np.ndarray, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
    """
    Merge a run of dimensions.
    """
def floor(input: Tensor | np.ndarray) -> Tensor:
    """
    The greatest integer not above x.
    """
def from_dlpack(source: typing.Any) -> Tensor:
    """
    A tensor that shares the memory of any object with `__dlpack__`, such as PyTorch's tensors.
    """
def from_numpy(array: typing.Any) -> Tensor:
    """
    A tensor that shares the array's memory, whatever its strides. Says why if it cannot.
    """
def full(size: builtins.int | collections.abc.Sequence[builtins.int], fill_value: builtins.float, *, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor with one value everywhere.
    """
def full_like(input: Tensor | np.ndarray, fill_value: builtins.float, *, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor with one value everywhere, and the shape and dtype of `input`.
    """
def ge(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input >= other
    """
def get_num_threads() -> int:
    """
    By default RUSHLIGHT_NUM_THREADS, or else the CPUs that affinity and container quota allow.
    """
def get_rng_state() -> Tensor:
    """
    The random generator's state, as a tensor.
    """
def gt(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input > other
    """
def instruction_set() -> str:
    """
    The instruction set in use. RUSHLIGHT_ISA can name a lower one.
    """
def instruction_sets() -> list[str]:
    """
    The instruction sets that this machine can run, best last.
    """
def le(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input <= other
    """
def lerp(input: Tensor | np.ndarray, end: Tensor | np.ndarray, weight: builtins.float) -> Tensor:
    """
    input + weight * (end - input)
    """
def log(input: Tensor | np.ndarray) -> Tensor:
    """
    The natural logarithm.
    """
def log1p(input: Tensor | np.ndarray) -> Tensor:
    """
    log(1 + x), accurate near 0.
    """
def lt(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input < other
    """
def manual_seed(seed: typing.Any) -> None:
    """
    Make every later random number a function of `seed`, whatever the number of threads.
    """
def matmul(input: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
    """
    The matrix product. Leading dimensions broadcast.
    """
def maximum(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    The greater of each pair; NaN if either is.
    """
def mean(input: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
    """
    The mean along some dimensions, or all.
    """
def memory_stats() -> MemoryStats:
    """
    The state of the memory pool.
    """
def minimum(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    The lesser of each pair; NaN if either is.
    """
def mul(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input * other
    """
def narrow(input: Tensor | np.ndarray, dim: builtins.int, start: builtins.int, length: builtins.int) -> Tensor:
    """
    A view of `length` positions along `dim`.
    """
def ne(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input != other
    """
def neg(input: Tensor | np.ndarray) -> Tensor:
    """
    -x
    """
def ones(*args, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of ones.
    """
def ones_like(input: Tensor | np.ndarray, *, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of ones, with the shape and dtype of `input`.
    """
def permute(input: Tensor | np.ndarray, dims: builtins.int | collections.abc.Sequence[builtins.int]) -> Tensor:
    """
    A view with the dimensions in another order.
    """
def rand(*args, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of uniform draws from [0, 1).
    """
def rand_like(input: Tensor | np.ndarray, *, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of uniform draws from [0, 1), with the shape and dtype of `input`.
    """
def randn(*args, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of draws from the standard normal distribution.
    """
def randn_like(input: Tensor | np.ndarray, *, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of draws from the standard normal distribution, with the shape and dtype of `input`.
    """
def reciprocal(input: Tensor | np.ndarray) -> Tensor:
    """
    1 / x
    """
def relu(input: Tensor | np.ndarray) -> Tensor:
    """
    max(x, 0), with slope 0 at 0.
    """
def reset_peak_memory() -> None:
    """
    Measure the peak from now on.
    """
def reshape(input: Tensor | np.ndarray, shape: builtins.int | collections.abc.Sequence[builtins.int]) -> Tensor:
    """
    The same values in another shape: a view if the strides allow. One size may be -1.
    """
def round(input: Tensor | np.ndarray) -> Tensor:
    """
    The nearest integer; halves go to the even one.
    """
def rsqrt(input: Tensor | np.ndarray) -> Tensor:
    """
    1 / sqrt(x)
    """
def select(input: Tensor | np.ndarray, dim: builtins.int, index: builtins.int) -> Tensor:
    """
    A view of one position along `dim`, without that dimension.
    """
def set_num_threads(count: builtins.int) -> None:
    """
    Set how many threads the kernels use. Results do not depend on it.
    """
def set_rng_state(new_state: Tensor | np.ndarray) -> None:
    """
    Go back to a state from get_rng_state().
    """
def sigmoid(input: Tensor | np.ndarray) -> Tensor:
    """
    1 / (1 + exp(-x))
    """
def sign(input: Tensor | np.ndarray) -> Tensor:
    """
    -1, 0 or 1.
    """
def sin(input: Tensor | np.ndarray) -> Tensor:
    """
    The sine, of radians.
    """
def sqrt(input: Tensor | np.ndarray) -> Tensor:
    """
    The square root.
    """
def square(input: Tensor | np.ndarray) -> Tensor:
    """
    x * x
    """
def squeeze(input: Tensor | np.ndarray, dim: builtins.int | None = None) -> Tensor:
    """
    A view without dimensions of size 1.
    """
def stack(tensors: collections.abc.Sequence[Tensor | np.ndarray], dim: builtins.int = 0) -> Tensor:
    """
    Join tensors of one shape along a new dimension.
    """
def sub(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float, *, alpha: builtins.float = 1) -> Tensor:
    """
    input - alpha * other
    """
def sum(input: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
    """
    The sum along some dimensions, or all. Integers and bools sum to int64.
    """
def tanh(input: Tensor | np.ndarray) -> Tensor:
    """
    The hyperbolic tangent.
    """
def tensor(data: typing.Any, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A copy of an array, a number or nested sequences. Floats become float32.
    """
def transpose(input: Tensor | np.ndarray, dim0: builtins.int, dim1: builtins.int) -> Tensor:
    """
    A view with two dimensions swapped.
    """
def unsqueeze(input: Tensor | np.ndarray, dim: builtins.int) -> Tensor:
    """
    A view with a new dimension of size 1.
    """
def var(input: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, unbiased: builtins.bool = True, keepdim: builtins.bool = False, *, correction: builtins.float | None = None) -> Tensor:
    """
    The variance: sum((x - mean) ** 2) / (n - correction), with a correction of 1 by default.
    """
def zeros(*args, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of zeros.
    """
def zeros_like(input: Tensor | np.ndarray, *, dtype: np.dtype[typing.Any] | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of zeros, with the shape and dtype of `input`.
    """
__version__: str = '0.1.0'
