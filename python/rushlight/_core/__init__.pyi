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
from . import utils
from . import rnn
from . import classic
__all__: list = ['ArgumentError', 'DTypeError', 'DeviceActivity', 'FormatError', 'FrozenModel', 'LongTensor', 'MemoryStats', 'Preparation', 'RangeError', 'ShapeError', 'Size', 'Tensor', 'abs', 'add', 'addmm', 'all', 'allclose', 'amax', 'amin', 'any', 'arange', 'argmax', 'argmin', 'argsort', 'as_tensor', 'baddbmm', 'bernoulli', 'bitwise_and', 'bitwise_or', 'bitwise_xor', 'bmm', 'cat', 'ceil', 'chunk', 'clamp', 'clamp_max', 'clamp_min', 'clip', 'clone', 'concat', 'cos', 'cumsum', 'device', 'device_activity', 'devices', 'div', 'dot', 'dtype', 'eigen_version', 'einsum', 'empty', 'empty_like', 'eq', 'equal', 'erf', 'exp', 'eye', 'flatten', 'flip', 'floor', 'floor_divide', 'freeze', 'from_dlpack', 'from_numpy', 'full', 'full_like', 'gather', 'ge', 'get_num_threads', 'get_rng_state', 'gt', 'index_select', 'instruction_set', 'instruction_sets', 'is_tensor', 'isclose', 'isfinite', 'isinf', 'isnan', 'le', 'lerp', 'linspace', 'load', 'load_model', 'log', 'log1p', 'log_softmax', 'logical_and', 'logical_not', 'logical_or', 'logsumexp', 'lt', 'manual_seed', 'masked_fill', 'matmul', 'max', 'maximum', 'mean', 'memory_stats', 'min', 'minimum', 'mm', 'mul', 'multinomial', 'narrow', 'ne', 'neg', 'nonzero', 'norm', 'normal', 'ones', 'ones_like', 'outer', 'permute', 'pow', 'rand', 'rand_like', 'randint', 'randint_like', 'randn', 'randn_like', 'randperm', 'reciprocal', 'relu', 'remainder', 'repeat_interleave', 'reset_peak_memory', 'reshape', 'roll', 'round', 'rsqrt', 'save', 'scatter', 'scatter_add', 'select', 'set_num_threads', 'set_rng_state', 'set_workspace_limit', 'sigmoid', 'sign', 'sin', 'softmax', 'sort', 'split', 'sqrt', 'square', 'squeeze', 'stack', 'std', 'sub', 'sum', 'synchronize', 't', 'tanh', 'tensor', 'topk', 'transpose', 'tril', 'triu', 'unbind', 'unflatten', 'unsqueeze', 'var', 'where', 'zeros', 'zeros_like']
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
class FormatError(ValueError, RuntimeError):
    """
    A file that is damaged, foreign or beyond the limits.
    """
class device:
    """
    Where a tensor's memory lies and its kernels run.
    """
    def __eq__(self: _core.device | str, arg0: typing.Any) -> builtins.bool:
        ...
    def __getstate__(self: _core.device | str, /) -> str:
        ...
    def __hash__(self: _core.device | str) -> builtins.int:
        ...
    def __init__(self, type: _core.device | str, index: builtins.int | None = None) -> None:
        ...
    def __repr__(self: _core.device | str) -> str:
        ...
    def __setstate__(self, arg0: str) -> None:
        ...
    def __str__(self: _core.device | str) -> str:
        ...
    @property
    def description(self) -> str:
        """
        What the hardware calls itself.
        """
    @property
    def index(self) -> builtins.int | None:
        """
        Its number among its type, or None for the CPU.
        """
    @property
    def type(self) -> str:
        """
        'cpu' or 'opencl'.
        """
class DeviceActivity:
    """
    What the host has asked of a device so far.
    """
    @property
    def compiled_programs(self) -> builtins.int:
        """
        Those that the cache on disk lacked.
        """
    @property
    def downloaded_bytes(self) -> builtins.int:
        ...
    @property
    def host_kernels(self) -> builtins.int:
        """
        Those that the device lacks, which the host ran for it.
        """
    @property
    def launches(self) -> builtins.int:
        """
        Of kernels.
        """
    @property
    def uploaded_bytes(self) -> builtins.int:
        ...
    @property
    def waits(self) -> builtins.int:
        """
        By the host, for all earlier work.
        """
class MemoryStats:
    """
    The memory of tensors and kernels, in bytes.
    """
    @property
    def cached_bytes(self) -> builtins.int:
        """
        Kept by the pool for reuse.
        """
    @property
    def live_bytes(self) -> builtins.int:
        """
        Held by tensors and running kernels.
        """
    @property
    def peak_bytes(self) -> builtins.int:
        """
        The most that was live since reset_peak_memory().
        """
    @property
    def system_allocations(self) -> builtins.int:
        """
        Requests passed on to the system.
        """
class _Profile:
    def __init__(self) -> None:
        ...
    def rows(self) -> list:
        ...
    def start(self) -> None:
        ...
    def stop(self) -> None:
        ...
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
    
      int8
    
      int16
    
      float16
    
      bfloat16
    """
    __members__: typing.ClassVar[dict[str, dtype]]
    bfloat16: typing.ClassVar[dtype]
    bool: typing.ClassVar[dtype]
    float16: typing.ClassVar[dtype]
    float32: typing.ClassVar[dtype]
    float64: typing.ClassVar[dtype]
    int16: typing.ClassVar[dtype]
    int32: typing.ClassVar[dtype]
    int64: typing.ClassVar[dtype]
    int8: typing.ClassVar[dtype]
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
    def __eq__(self: _core.dtype, other: _core.dtype, /) -> builtins.bool:
        ...
    @typing.overload
    def __eq__(self: _core.dtype, other: typing.Any, /) -> builtins.bool:
        ...
    def __getstate__(self, /) -> builtins.int:
        ...
    def __hash__(self, /) -> builtins.int:
        ...
    def __init__(self: _core.dtype, value: builtins.int) -> None:
        ...
    def __int__(self: _core.dtype, /) -> builtins.int:
        ...
    @typing.overload
    def __ne__(self: _core.dtype, other: _core.dtype, /) -> builtins.bool:
        ...
    @typing.overload
    def __ne__(self: _core.dtype, other: typing.Any, /) -> builtins.bool:
        ...
    def __setstate__(self: _core.dtype, state: builtins.int, /) -> None:
        ...
    @property
    def is_floating_point(self) -> builtins.bool:
        ...
    @property
    def itemsize(self) -> builtins.int:
        ...
    @property
    def name(self, /) -> str:
        ...
    @property
    def value(self) -> builtins.int:
        ...
class Size(tuple):
    """
    A tensor's shape: a tuple.
    """
    __slots__: typing.ClassVar[tuple] = tuple()
    def numel(self: builtins.int | collections.abc.Sequence[builtins.int]) -> builtins.int:
        """
        The product of the sizes.
        """
class Tensor:
    """
    An array of up to six dimensions, which can record its history for autograd.
    """
    __array_priority__: typing.ClassVar[int] = 1000
    @staticmethod
    def __deepcopy__(*args, **kwargs):
        """
        (self: object, *args) -> object
        """
    @staticmethod
    def __reduce__(*args, **kwargs):
        """
        (self: object, *args) -> object
        """
    def __abs__(self: Tensor | np.ndarray) -> Tensor:
        ...
    def __add__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __and__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __array__(self: Tensor | np.ndarray, dtype: typing.Any = None, copy: typing.Any = None) -> typing.Any:
        ...
    def __array_function__(self, *args, **kwargs) -> typing.Any:
        ...
    def __array_ufunc__(self, *args, **kwargs) -> typing.Any:
        ...
    def __bool__(self: Tensor | np.ndarray) -> builtins.bool:
        ...
    def __buffer__(self, flags):
        """
        Return a buffer object that exposes the underlying memory of the object.
        """
    def __contains__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> builtins.bool:
        ...
    def __copy__(self: Tensor | np.ndarray) -> Tensor:
        ...
    def __dlpack__(self: Tensor | np.ndarray, **kwargs) -> typing.Any:
        ...
    def __dlpack_device__(self: Tensor | np.ndarray) -> typing.Any:
        ...
    def __eq__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __float__(self: Tensor | np.ndarray) -> builtins.float:
        ...
    def __floordiv__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __format__(self: Tensor | np.ndarray, arg0: str) -> str:
        ...
    def __ge__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __getitem__(self: Tensor | np.ndarray, arg0: typing.Any) -> Tensor:
        ...
    def __gt__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __hash__(self: Tensor | np.ndarray) -> builtins.int:
        ...
    def __iadd__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __iand__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __ifloordiv__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __imod__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __imul__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __index__(self: Tensor | np.ndarray) -> builtins.int:
        ...
    @typing.overload
    def __init__(self, data: typing.Any) -> None:
        """
        A float32 copy of the data or, given sizes, zeros of that shape.
        """
    @typing.overload
    def __init__(self, *args) -> None:
        ...
    def __int__(self: Tensor | np.ndarray) -> builtins.int:
        ...
    def __invert__(self: Tensor | np.ndarray) -> Tensor:
        ...
    def __ior__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __ipow__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __isub__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __iter__(self: Tensor | np.ndarray) -> collections.abc.Iterator[Tensor]:
        ...
    def __itruediv__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __ixor__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __le__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __len__(self: Tensor | np.ndarray) -> builtins.int:
        ...
    def __lt__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __matmul__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray) -> Tensor:
        ...
    def __mod__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __mul__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __ne__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __neg__(self: Tensor | np.ndarray) -> Tensor:
        ...
    def __or__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __pos__(self: Tensor | np.ndarray) -> Tensor:
        ...
    def __pow__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __radd__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __rand__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __repr__(self: Tensor | np.ndarray) -> str:
        ...
    def __rfloordiv__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __rmatmul__(self: Tensor | np.ndarray, arg0: Tensor | np.ndarray) -> Tensor:
        ...
    def __rmod__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __rmul__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __ror__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __rpow__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __rsub__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __rtruediv__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __rxor__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __setitem__(self: Tensor | np.ndarray, arg0: typing.Any, arg1: typing.Any) -> None:
        ...
    def __sub__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __truediv__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
        ...
    def __xor__(self: Tensor | np.ndarray | builtins.float, arg0: Tensor | np.ndarray | builtins.float) -> Tensor:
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
    def addcdiv_(self: Tensor | np.ndarray, tensor1: Tensor | np.ndarray, tensor2: Tensor | np.ndarray, *, value: builtins.float = 1) -> Tensor:
        """
        Add value * tensor1 / tensor2 in place.
        """
    def addcmul_(self: Tensor | np.ndarray, tensor1: Tensor | np.ndarray, tensor2: Tensor | np.ndarray, *, value: builtins.float = 1) -> Tensor:
        """
        Add value * tensor1 * tensor2 in place.
        """
    def addmm(self: Tensor | np.ndarray, mat1: Tensor | np.ndarray, mat2: Tensor | np.ndarray, *, beta: builtins.float = 1, alpha: builtins.float = 1) -> Tensor:
        """
        beta * input + alpha * (mat1 @ mat2). With beta=0, not even a NaN in the input counts.
        """
    def addmm_(self: Tensor | np.ndarray, mat1: Tensor | np.ndarray, mat2: Tensor | np.ndarray, *, beta: builtins.float = 1, alpha: builtins.float = 1) -> Tensor:
        """
        `addmm` in place.
        """
    def all(self: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
        """
        Whether all elements are nonzero.
        """
    def allclose(self: Tensor | np.ndarray, other: Tensor | np.ndarray, rtol: builtins.float = 1e-05, atol: builtins.float = 1e-08) -> builtins.bool:
        """
        Whether `isclose` holds everywhere.
        """
    def amax(self: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
        """
        The greatest values. Ties share the gradient.
        """
    def amin(self: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
        """
        The least values. Ties share the gradient.
        """
    def any(self: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
        """
        Whether any element is nonzero.
        """
    def argmax(self: Tensor | np.ndarray, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | None = None) -> Tensor:
        """
        Where the first greatest value is, along `dim` or in the flattened tensor.
        """
    def argmin(self: Tensor | np.ndarray, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | None = None) -> Tensor:
        """
        Where the first least value is, along `dim` or in the flattened tensor.
        """
    def argsort(self: Tensor | np.ndarray, dim: builtins.int = -1, descending: builtins.bool = False) -> Tensor:
        """
        The indices that sort the tensor.
        """
    def backward(self: Tensor | np.ndarray, gradient: Tensor | np.ndarray | None = None, retain_graph: builtins.bool | None = None, create_graph: builtins.bool = False) -> None:
        """
        Add to the `grad` of every leaf behind this tensor. A single value needs no `gradient`. With `create_graph` the gradients have a history.
        """
    def baddbmm(self: Tensor | np.ndarray, batch1: Tensor | np.ndarray, batch2: Tensor | np.ndarray, *, beta: builtins.float = 1, alpha: builtins.float = 1) -> Tensor:
        """
        beta * input + alpha * (batch1 @ batch2). With beta=0, not even a NaN in the input counts.
        """
    def baddbmm_(self: Tensor | np.ndarray, batch1: Tensor | np.ndarray, batch2: Tensor | np.ndarray, *, beta: builtins.float = 1, alpha: builtins.float = 1) -> Tensor:
        """
        `baddbmm` in place.
        """
    def bernoulli(self: Tensor | np.ndarray) -> Tensor:
        """
        Ones with the given probabilities, and zeros.
        """
    def bernoulli_(self: Tensor | np.ndarray, p: Tensor | np.ndarray | builtins.float = 0.5) -> Tensor:
        """
        Fill with ones, each with probability p, and zeros.
        """
    def bfloat16(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor as bfloat16.
        """
    def bitwise_and(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input & other
        """
    def bitwise_and_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `bitwise_and` in place.
        """
    def bitwise_or(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input | other
        """
    def bitwise_or_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `bitwise_or` in place.
        """
    def bitwise_xor(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input ^ other
        """
    def bitwise_xor_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `bitwise_xor` in place.
        """
    def bmm(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        """
        The products of two stacks of matrices.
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
    def char(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor as int8.
        """
    def chunk(self: Tensor | np.ndarray, chunks: builtins.int, dim: builtins.int = 0) -> tuple:
        """
        Views of at most `chunks` parts, all but the last of one length.
        """
    def clamp(self: Tensor | np.ndarray, min: Tensor | np.ndarray | builtins.float | None = None, max: Tensor | np.ndarray | builtins.float | None = None) -> Tensor:
        """
        min(max(x, min), max)
        """
    def clamp_(self: Tensor | np.ndarray, min: builtins.float | None = None, max: builtins.float | None = None) -> Tensor:
        """
        `clamp` in place, between numbers.
        """
    def clamp_max(self: Tensor | np.ndarray, max: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        min(x, max)
        """
    def clamp_min(self: Tensor | np.ndarray, min: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        max(x, min)
        """
    def clip(self: Tensor | np.ndarray, min: Tensor | np.ndarray | builtins.float | None = None, max: Tensor | np.ndarray | builtins.float | None = None) -> Tensor:
        """
        min(max(x, min), max)
        """
    def clip_(self: Tensor | np.ndarray, min: builtins.float | None = None, max: builtins.float | None = None) -> Tensor:
        """
        `clamp` in place, between numbers.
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
    def cumsum(self: Tensor | np.ndarray, dim: builtins.int, *, dtype: _core.dtype | None = None) -> Tensor:
        """
        The running sums along `dim`. Integers and bools sum to int64.
        """
    def data_ptr(self: Tensor | np.ndarray) -> builtins.int:
        """
        The address of the first element.
        """
    def detach(self: Tensor | np.ndarray) -> Tensor:
        """
        The same memory, without history.
        """
    def detach_(self: Tensor | np.ndarray) -> Tensor:
        """
        Drop this tensor's history.
        """
    def dim(self: Tensor | np.ndarray) -> builtins.int:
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
    def dot(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        """
        The inner product of two vectors.
        """
    def double(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor as float64.
        """
    def element_size(self: Tensor | np.ndarray) -> builtins.int:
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
    def equal(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> builtins.bool:
        """
        Whether the shapes and all elements are equal.
        """
    def erf(self: Tensor | np.ndarray) -> Tensor:
        """
        The error function: 2 / sqrt(pi) times the integral of exp(-t * t) from 0 to x.
        """
    def erf_(self: Tensor | np.ndarray) -> Tensor:
        """
        `erf` in place.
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
    def expand_as(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        """
        `expand` to the shape of `other`.
        """
    def fill_(self: Tensor | np.ndarray, value: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        Set every element to `value`.
        """
    def flatten(self: Tensor | np.ndarray, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
        """
        Merge a run of dimensions.
        """
    def flip(self: Tensor | np.ndarray, dims: builtins.int | collections.abc.Sequence[builtins.int]) -> Tensor:
        """
        A copy with some dimensions reversed.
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
    def floor_divide(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input // other
        """
    def floor_divide_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `floor_divide` in place.
        """
    def gather(self: Tensor | np.ndarray, dim: builtins.int, index: Tensor | np.ndarray) -> Tensor:
        """
        result[i, j] = input[index[i, j], j], for dim 0.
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
    def half(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor as float16.
        """
    def index_select(self: Tensor | np.ndarray, dim: builtins.int, index: Tensor | np.ndarray) -> Tensor:
        """
        The listed positions along `dim`.
        """
    def int(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor as int32.
        """
    def is_contiguous(self: Tensor | np.ndarray) -> builtins.bool:
        """
        Whether the elements lie in row-major order, without gaps.
        """
    def is_floating_point(self: Tensor | np.ndarray) -> builtins.bool:
        """
        Whether the elements are floats of any size.
        """
    def isclose(self: Tensor | np.ndarray, other: Tensor | np.ndarray, rtol: builtins.float = 1e-05, atol: builtins.float = 1e-08) -> Tensor:
        """
        |input - other| <= atol + rtol * |other|
        """
    def isfinite(self: Tensor | np.ndarray) -> Tensor:
        """
        Whether each element is neither NaN nor infinite.
        """
    def isinf(self: Tensor | np.ndarray) -> Tensor:
        """
        Whether each element is infinite.
        """
    def isnan(self: Tensor | np.ndarray) -> Tensor:
        """
        Whether each element is NaN.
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
    def lerp(self: Tensor | np.ndarray, end: Tensor | np.ndarray, weight: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input + weight * (end - input)
        """
    def lerp_(self: Tensor | np.ndarray, end: Tensor | np.ndarray, weight: builtins.float) -> Tensor:
        """
        `lerp` in place, by a number.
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
    def log_softmax(self: Tensor | np.ndarray, dim: builtins.int | None) -> Tensor:
        """
        x - log(sum(exp(x))) along `dim`.
        """
    def logical_and(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        """
        Whether both are nonzero.
        """
    def logical_not(self: Tensor | np.ndarray) -> Tensor:
        """
        Whether each element is zero.
        """
    def logical_or(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        """
        Whether either is nonzero.
        """
    def logsumexp(self: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
        """
        log(sum(exp(x))), without overflow.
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
    def masked_fill(self: Tensor | np.ndarray, mask: Tensor | np.ndarray, value: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        A copy with `value` wherever the mask is true.
        """
    def masked_fill_(self: Tensor | np.ndarray, mask: Tensor | np.ndarray, value: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `masked_fill` in place.
        """
    def matmul(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        """
        The matrix product. Leading dimensions broadcast.
        """
    @typing.overload
    def max(self: Tensor | np.ndarray) -> Tensor:
        """
        The greatest value; or, given `dim`, (values, indices); or, given `other`, `maximum`.
        """
    @typing.overload
    def max(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        ...
    @typing.overload
    def max(self: Tensor | np.ndarray, dim: builtins.int, keepdim: builtins.bool = False) -> typing.Any:
        ...
    def maximum(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        The greater of each pair; NaN if either is.
        """
    def maximum_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `maximum` in place.
        """
    def mean(self: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
        """
        The mean along some dimensions, or all.
        """
    @typing.overload
    def min(self: Tensor | np.ndarray) -> Tensor:
        """
        The least value; or, given `dim`, (values, indices); or, given `other`, `minimum`.
        """
    @typing.overload
    def min(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        ...
    @typing.overload
    def min(self: Tensor | np.ndarray, dim: builtins.int, keepdim: builtins.bool = False) -> typing.Any:
        ...
    def minimum(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        The lesser of each pair; NaN if either is.
        """
    def minimum_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `minimum` in place.
        """
    def mm(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        """
        The product of two matrices.
        """
    def mul(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input * other
        """
    def mul_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `mul` in place.
        """
    def multinomial(self: Tensor | np.ndarray, num_samples: builtins.int, replacement: builtins.bool = False) -> Tensor:
        """
        Draw positions along the last dimension, in proportion to its values.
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
    def nelement(self: Tensor | np.ndarray) -> builtins.int:
        """
        The number of elements.
        """
    def new_empty(self: Tensor | np.ndarray, *args, **kwargs) -> Tensor:
        """
        `rushlight.empty`, by default with this tensor's dtype and device.
        """
    def new_full(self: Tensor | np.ndarray, *args, **kwargs) -> Tensor:
        """
        `rushlight.full`, by default with this tensor's dtype and device.
        """
    def new_ones(self: Tensor | np.ndarray, *args, **kwargs) -> Tensor:
        """
        `rushlight.ones`, by default with this tensor's dtype and device.
        """
    def new_tensor(self: Tensor | np.ndarray, *args, **kwargs) -> Tensor:
        """
        `rushlight.tensor`, by default with this tensor's dtype and device.
        """
    def new_zeros(self: Tensor | np.ndarray, *args, **kwargs) -> Tensor:
        """
        `rushlight.zeros`, by default with this tensor's dtype and device.
        """
    def nonzero(self: Tensor | np.ndarray, *, as_tuple: builtins.bool = False) -> typing.Any:
        """
        The positions of the nonzero elements: one to a row, or one tensor to a dimension.
        """
    def norm(self: Tensor | np.ndarray, p: builtins.float = 2.0, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
        """
        sum(|x| ** p) ** (1 / p)
        """
    def normal_(self: Tensor | np.ndarray, mean: builtins.float = 0.0, std: builtins.float = 1.0) -> Tensor:
        """
        Fill with normal draws.
        """
    def numel(self: Tensor | np.ndarray) -> builtins.int:
        """
        The number of elements.
        """
    def numpy(self: Tensor | np.ndarray) -> np.ndarray:
        """
        An array that shares this tensor's memory. Autograd cannot see writes through it.
        """
    def outer(self: Tensor | np.ndarray, vec2: Tensor | np.ndarray) -> Tensor:
        """
        result[i, j] = input[i] * vec2[j]
        """
    def permute(self: Tensor | np.ndarray, *args) -> Tensor:
        """
        A view with the dimensions in another order.
        """
    def pow(self: Tensor | np.ndarray | builtins.float, exponent: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input ** exponent
        """
    def pow_(self: Tensor | np.ndarray, exponent: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `pow` in place.
        """
    def reciprocal(self: Tensor | np.ndarray) -> Tensor:
        """
        1 / x
        """
    def reciprocal_(self: Tensor | np.ndarray) -> Tensor:
        """
        `reciprocal` in place.
        """
    def register_hook(self: Tensor | np.ndarray, hook: collections.abc.Callable) -> RemovableHandle:
        """
        Call hook(gradient) whenever this tensor's gradient is complete. It may return another to take its place.
        """
    def relu(self: Tensor | np.ndarray) -> Tensor:
        """
        max(x, 0), with slope 0 at 0.
        """
    def relu_(self: Tensor | np.ndarray) -> Tensor:
        """
        `relu` in place.
        """
    def remainder(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        input % other, with the sign of `other`.
        """
    def remainder_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `remainder` in place.
        """
    def repeat(self: Tensor | np.ndarray, *args) -> Tensor:
        """
        Tile this tensor, so many times along each dimension.
        """
    def repeat_interleave(self: Tensor | np.ndarray, repeats: Tensor | np.ndarray | builtins.float, dim: builtins.int | None = None, *, output_size: builtins.int | None = None) -> Tensor:
        """
        Each position along `dim`, or of the flat tensor, so many times in a row.
        """
    def requires_grad_(self: Tensor | np.ndarray, requires_grad: builtins.bool = True) -> Tensor:
        """
        Set `requires_grad`, and return this tensor.
        """
    def reshape(self: Tensor | np.ndarray, *args) -> Tensor:
        """
        The same values in another shape: a view if the strides allow. One size may be -1.
        """
    def reshape_as(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        """
        `reshape` to the shape of `other`.
        """
    def retain_grad(self: Tensor | np.ndarray) -> None:
        """
        Fill in `grad` although this is no leaf.
        """
    def roll(self: Tensor | np.ndarray, shifts: builtins.int | collections.abc.Sequence[builtins.int], dims: builtins.int | collections.abc.Sequence[builtins.int] | None = None) -> Tensor:
        """
        A shifted copy. What passes the end comes back at the start.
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
    def scatter(self: Tensor | np.ndarray, dim: builtins.int, index: Tensor | np.ndarray, src: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        A copy with result[index[i, j], j] = src[i, j], for dim 0.
        """
    def scatter_(self: Tensor | np.ndarray, dim: builtins.int, index: Tensor | np.ndarray, src: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `scatter` in place.
        """
    def scatter_add(self: Tensor | np.ndarray, dim: builtins.int, index: Tensor | np.ndarray, src: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        As `scatter`, but it adds.
        """
    def scatter_add_(self: Tensor | np.ndarray, dim: builtins.int, index: Tensor | np.ndarray, src: Tensor | np.ndarray | builtins.float) -> Tensor:
        """
        `scatter_add` in place.
        """
    def select(self: Tensor | np.ndarray, dim: builtins.int, index: builtins.int) -> Tensor:
        """
        A view of one position along `dim`, without that dimension.
        """
    def short(self: Tensor | np.ndarray) -> Tensor:
        """
        This tensor as int16.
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
    def size(self: Tensor | np.ndarray, dim: builtins.int) -> builtins.int:
        ...
    def softmax(self: Tensor | np.ndarray, dim: builtins.int | None) -> Tensor:
        """
        exp(x) / sum(exp(x)) along `dim`.
        """
    def sort(self: Tensor | np.ndarray, dim: builtins.int = -1, descending: builtins.bool = False, *, stable: builtins.bool = False) -> typing.Any:
        """
        Sort to (values, indices), always stably.
        """
    def split(self: Tensor | np.ndarray, split_size: builtins.int | collections.abc.Sequence[builtins.int], dim: builtins.int = 0) -> tuple:
        """
        Views of consecutive parts, of one length or of the listed ones.
        """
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
    def squeeze_(self: Tensor | np.ndarray, dim: builtins.int | None = None) -> Tensor:
        """
        `squeeze` in place.
        """
    def std(self: Tensor | np.ndarray, dim: typing.Any = None, unbiased: builtins.bool = True, keepdim: builtins.bool = False, *, correction: builtins.float | None = None) -> Tensor:
        """
        The square root of `var`.
        """
    @typing.overload
    def stride(self: Tensor | np.ndarray) -> tuple[builtins.int, ...]:
        """
        The strides, in elements.
        """
    @typing.overload
    def stride(self: Tensor | np.ndarray, dim: builtins.int) -> builtins.int:
        ...
    def sub(self: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float, *, alpha: builtins.float = 1) -> Tensor:
        """
        input - alpha * other
        """
    def sub_(self: Tensor | np.ndarray, other: Tensor | np.ndarray | builtins.float, *, alpha: builtins.float = 1) -> Tensor:
        """
        `sub` in place.
        """
    def sum(self: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
        """
        The sum along some dimensions, or all. Integers and bools sum to int64.
        """
    def t(self: Tensor | np.ndarray) -> Tensor:
        """
        A view of a matrix, transposed.
        """
    def tanh(self: Tensor | np.ndarray) -> Tensor:
        """
        The hyperbolic tangent.
        """
    def tanh_(self: Tensor | np.ndarray) -> Tensor:
        """
        `tanh` in place.
        """
    def to(self: Tensor | np.ndarray, *args, **kwargs) -> Tensor:
        """
        This tensor with a dtype, on a device, or like another tensor; itself if nothing changes.
        """
    def tolist(self: Tensor | np.ndarray) -> typing.Any:
        """
        The values as nested lists.
        """
    def topk(self: Tensor | np.ndarray, k: builtins.int, dim: builtins.int = -1, largest: builtins.bool = True, sorted: builtins.bool = True) -> typing.Any:
        """
        The k greatest or least as (values, indices), always sorted.
        """
    def transpose(self: Tensor | np.ndarray, dim0: builtins.int, dim1: builtins.int) -> Tensor:
        """
        A view with two dimensions swapped.
        """
    def tril(self: Tensor | np.ndarray, diagonal: builtins.int = 0) -> Tensor:
        """
        A copy with zeros above that diagonal of the last two dimensions.
        """
    def tril_(self: Tensor | np.ndarray, diagonal: builtins.int = 0) -> Tensor:
        """
        `tril` in place.
        """
    def triu(self: Tensor | np.ndarray, diagonal: builtins.int = 0) -> Tensor:
        """
        A copy with zeros below that diagonal of the last two dimensions.
        """
    def triu_(self: Tensor | np.ndarray, diagonal: builtins.int = 0) -> Tensor:
        """
        `triu` in place.
        """
    def type(self: Tensor | np.ndarray, dtype: _core.dtype) -> Tensor:
        """
        This tensor with another dtype.
        """
    def type_as(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        """
        This tensor with the dtype and device of `other`.
        """
    def unbind(self: Tensor | np.ndarray, dim: builtins.int = 0) -> tuple:
        """
        Views of each position along `dim`.
        """
    def unflatten(self: Tensor | np.ndarray, dim: builtins.int, sizes: builtins.int | collections.abc.Sequence[builtins.int]) -> Tensor:
        """
        Split one dimension into several.
        """
    def uniform_(self: Tensor | np.ndarray, a: builtins.float = 0.0, b: builtins.float = 1.0) -> Tensor:
        """
        Fill with uniform draws from [a, b).
        """
    def unsqueeze(self: Tensor | np.ndarray, dim: builtins.int) -> Tensor:
        """
        A view with a new dimension of size 1.
        """
    def unsqueeze_(self: Tensor | np.ndarray, dim: builtins.int) -> Tensor:
        """
        `unsqueeze` in place.
        """
    def var(self: Tensor | np.ndarray, dim: typing.Any = None, unbiased: builtins.bool = True, keepdim: builtins.bool = False, *, correction: builtins.float | None = None) -> Tensor:
        """
        sum((x - mean) ** 2) / (n - correction), with a correction of 1 by default.
        """
    def view(self: Tensor | np.ndarray, *args) -> Tensor:
        """
        As `reshape`, but an error where that would copy.
        """
    def view_as(self: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
        """
        `view` in the shape of `other`.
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
    def _version(self) -> builtins.int:
        """
        How many times the memory was written in place.
        """
    @property
    def data(self) -> Tensor:
        """
        The same memory, without history. Autograd does not notice writes through it.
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
    def dtype(self) -> _core.dtype:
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
    def is_leaf(self) -> builtins.bool:
        """
        Whether no recorded op made this tensor.
        """
    @property
    def ndim(self) -> builtins.int:
        """
        The number of dimensions.
        """
    @property
    def requires_grad(self) -> builtins.bool:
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
class RemovableHandle:
    """
    Takes a hook away again: by `remove()`, or at the end of a `with` block.
    """
    def __enter__(self) -> RemovableHandle:
        ...
    def __exit__(self, *args) -> None:
        ...
    def __init__(self, remover: collections.abc.Callable) -> None:
        """
        `remover` is called at most once. It should hold the hook's owner weakly.
        """
    def remove(self) -> None:
        """
        Remove the hook, if it is still there.
        """
class Parameter(Tensor):
    """
    A tensor that modules find among their attributes, and that optimizers train.
    """
    def __init__(self, data: Tensor | np.ndarray, requires_grad: builtins.bool = True) -> None:
        ...
class Preparation:
    """
    How pictures become a model's input: fitted to its size, then (byte / 255 - mean) / std.
    """
    __hash__: typing.ClassVar[None]
    def __call__(self, pixels: Tensor | np.ndarray) -> Tensor:
        """
        The arithmetic, on bytes or on floats from 0 to 1.
        """
    def __eq__(self, arg0: typing.Any) -> builtins.bool:
        ...
    def __init__(self, mean: builtins.float | collections.abc.Sequence[builtins.float] | None = 0.0, std: builtins.float | collections.abc.Sequence[builtins.float] | None = 1.0, resize: str = 'stretch') -> None:
        ...
    def __reduce__(self) -> tuple[type, tuple[list[builtins.float], list[builtins.float], str]]:
        ...
    def __repr__(self) -> str:
        ...
    @property
    def mean(self) -> list[builtins.float]:
        """
        One value for all channels, or one for each.
        """
    @property
    def resize(self) -> str:
        """
        'stretch', or 'crop' to keep the proportions and the centre.
        """
    @property
    def std(self) -> list[builtins.float]:
        """
        One value for all channels, or one for each.
        """
class _EvaluationMode:
    def restore(self) -> None:
        ...
class FrozenModel:
    """
    A forward pass that stands alone. Any number of threads may call it.
    """
    @staticmethod
    def __reduce__(*args, **kwargs):
        """
        (self: object, *args) -> object
        """
    @staticmethod
    def _ops() -> dict:
        ...
    def __call__(self, *args) -> typing.Any:
        """
        Run the model. The result has the form that the forward pass returned.
        """
    def __repr__(self) -> str:
        ...
    def save(self, path: typing.Any) -> None:
        """
        Write the graph and its weights, for `load_model`.
        """
    def to(self, device: _core.device | str) -> FrozenModel:
        """
        Move this model to a device, and return it.
        """
    @property
    def _conditions(self) -> tuple[dict, typing.Any]:
        ...
    @property
    def _example_shapes(self) -> list[tuple[builtins.int, ...]]:
        ...
    @property
    def _named_ports(self) -> tuple[typing.Any, typing.Any]:
        ...
    @property
    def _nodes(self) -> list:
        ...
    @property
    def _notes(self) -> typing.Any:
        ...
    @property
    def _outputs(self) -> list[builtins.int]:
        ...
    @property
    def _result(self) -> typing.Any:
        ...
    @property
    def classes(self) -> list[str] | None:
        """
        The names of the classes, or None.
        """
    @property
    def device(self) -> _core.device:
        """
        Where it runs.
        """
    @property
    def dynamic_dims(self) -> list[dict[builtins.int, str]]:
        """
        For each input, the names of its dynamic dimensions.
        """
    @property
    def inputs(self) -> list[tuple[tuple[builtins.int | None, ...], dtype]]:
        """
        The shape and dtype of each input. None stands for a dynamic dimension.
        """
    @property
    def outputs(self) -> list[tuple[tuple[builtins.int | None, ...], dtype]]:
        """
        The shape and dtype of each output. None stands for a size that varies.
        """
    @property
    def preparation(self) -> Preparation | None:
        """
        How pictures become the input, or None.
        """
    @property
    def requirements(self) -> list[str]:
        """
        What their sizes must meet, such as 'time <= 64'.
        """
    @property
    def state(self) -> list[builtins.int]:
        """
        Which inputs a call updates in place.
        """
    @property
    def task(self) -> typing.Any:
        """
        The `Task` that the model was trained for, or None.
        """
def LongTensor(data: typing.Any) -> Tensor:
    """
    An int64 copy of the data or, given a size, zeros.
    """
def _hold_in_evaluation_mode(module: typing.Any) -> _EvaluationMode:
    ...
def _in_words(annotation: str) -> str:
    ...
def _opencl_advice() -> str:
    ...
def _register_callbacks(**kwargs) -> None:
    """
    Each by its name. All must be given.
    """
def _write_file(file: typing.Any, contents: bytes) -> None:
    """
    Write to a binary file object, or replace a file atomically.
    """
def abs(input: Tensor | np.ndarray) -> Tensor:
    """
    |x|
    """
def add(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float, *, alpha: builtins.float = 1) -> Tensor:
    """
    input + alpha * other
    """
def addmm(input: Tensor | np.ndarray, mat1: Tensor | np.ndarray, mat2: Tensor | np.ndarray, *, beta: builtins.float = 1, alpha: builtins.float = 1) -> Tensor:
    """
    beta * input + alpha * (mat1 @ mat2). With beta=0, not even a NaN in the input counts.
    """
def all(input: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
    """
    Whether all elements are nonzero.
    """
def allclose(input: Tensor | np.ndarray, other: Tensor | np.ndarray, rtol: builtins.float = 1e-05, atol: builtins.float = 1e-08) -> builtins.bool:
    """
    Whether `isclose` holds everywhere.
    """
def amax(input: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
    """
    The greatest values. Ties share the gradient.
    """
def amin(input: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
    """
    The least values. Ties share the gradient.
    """
def any(input: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
    """
    Whether any element is nonzero.
    """
def arange(start: builtins.float = 0, end: builtins.float | None = None, step: builtins.float = 1, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    start, start + step, ... before `end`. One argument alone is the end.
    """
def argmax(input: Tensor | np.ndarray, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | None = None) -> Tensor:
    """
    Where the first greatest value is, along `dim` or in the flattened tensor.
    """
def argmin(input: Tensor | np.ndarray, dim: builtins.int | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | None = None) -> Tensor:
    """
    Where the first least value is, along `dim` or in the flattened tensor.
    """
def argsort(input: Tensor | np.ndarray, dim: builtins.int = -1, descending: builtins.bool = False) -> Tensor:
    """
    The indices that sort the tensor.
    """
def as_tensor(data: typing.Any, dtype: _core.dtype | None = None, device: _core.device | str | None = None) -> Tensor:
    """
    As `tensor`, but it shares memory and history where it can.
    """
def baddbmm(input: Tensor | np.ndarray, batch1: Tensor | np.ndarray, batch2: Tensor | np.ndarray, *, beta: builtins.float = 1, alpha: builtins.float = 1) -> Tensor:
    """
    beta * input + alpha * (batch1 @ batch2). With beta=0, not even a NaN in the input counts.
    """
def bernoulli(input: Tensor | np.ndarray) -> Tensor:
    """
    Ones with the given probabilities, and zeros.
    """
def bitwise_and(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input & other
    """
def bitwise_or(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input | other
    """
def bitwise_xor(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input ^ other
    """
def bmm(input: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
    """
    The products of two stacks of matrices.
    """
def cat(tensors: collections.abc.Sequence[Tensor | np.ndarray], dim: builtins.int = 0, *, axis: builtins.int | None = None) -> Tensor:
    """
    Join tensors along a dimension that they have.
    """
def ceil(input: Tensor | np.ndarray) -> Tensor:
    """
    The least integer not below x.
    """
def chunk(input: Tensor | np.ndarray, chunks: builtins.int, dim: builtins.int = 0) -> tuple:
    """
    Views of at most `chunks` parts, all but the last of one length.
    """
def clamp(input: Tensor | np.ndarray, min: Tensor | np.ndarray | builtins.float | None = None, max: Tensor | np.ndarray | builtins.float | None = None) -> Tensor:
    """
    min(max(x, min), max)
    """
def clamp_max(input: Tensor | np.ndarray, max: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    min(x, max)
    """
def clamp_min(input: Tensor | np.ndarray, min: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    max(x, min)
    """
def clip(input: Tensor | np.ndarray, min: Tensor | np.ndarray | builtins.float | None = None, max: Tensor | np.ndarray | builtins.float | None = None) -> Tensor:
    """
    min(max(x, min), max)
    """
def clone(input: Tensor | np.ndarray) -> Tensor:
    """
    A copy, through which gradients flow.
    """
def concat(tensors: collections.abc.Sequence[Tensor | np.ndarray], dim: builtins.int = 0, *, axis: builtins.int | None = None) -> Tensor:
    """
    Another name for `cat`.
    """
def cos(input: Tensor | np.ndarray) -> Tensor:
    """
    The cosine, of radians.
    """
def cumsum(input: Tensor | np.ndarray, dim: builtins.int, *, dtype: _core.dtype | None = None) -> Tensor:
    """
    The running sums along `dim`. Integers and bools sum to int64.
    """
def device_activity(device: _core.device | str) -> DeviceActivity:
    """
    Count a device's transfers, launches and waits.
    """
def devices() -> list[str]:
    """
    The names of the devices that can be used: the CPU, GPUs, then others.
    """
def div(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input / other, as floats.
    """
def dot(input: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
    """
    The inner product of two vectors.
    """
def eigen_version() -> str:
    """
    The version of Eigen that the kernels were built with.
    """
def einsum(*args) -> Tensor:
    """
    A sum of products in Einstein's notation: einsum('bij,bjk->bik', a, b).
    """
def empty(*args, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of uninitialised memory.
    """
def empty_like(input: Tensor | np.ndarray, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of uninitialised memory, with the shape and dtype of `input`.
    """
def eq(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input == other
    """
def equal(input: Tensor | np.ndarray, other: Tensor | np.ndarray) -> builtins.bool:
    """
    Whether the shapes and all elements are equal.
    """
def erf(input: Tensor | np.ndarray) -> Tensor:
    """
    The error function: 2 / sqrt(pi) times the integral of exp(-t * t) from 0 to x.
    """
def exp(input: Tensor | np.ndarray) -> Tensor:
    """
    e ** x
    """
def eye(n: builtins.int, m: builtins.int | None = None, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A matrix with ones on its diagonal.
    """
def flatten(input: Tensor | np.ndarray, start_dim: builtins.int = 0, end_dim: builtins.int = -1) -> Tensor:
    """
    Merge a run of dimensions.
    """
def flip(input: Tensor | np.ndarray, dims: builtins.int | collections.abc.Sequence[builtins.int]) -> Tensor:
    """
    A copy with some dimensions reversed.
    """
def floor(input: Tensor | np.ndarray) -> Tensor:
    """
    The greatest integer not above x.
    """
def floor_divide(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input // other
    """
def freeze(model: typing.Any, example: typing.Any, *, classes: collections.abc.Iterable[typing.Any] | None = None, preparation: Preparation | None = None, dynamic_batch: builtins.bool = True, batch_dims: collections.abc.Sequence[builtins.int | None] | None = None, dynamic_dims: collections.abc.Mapping[builtins.int, str] | collections.abc.Sequence[collections.abc.Mapping[builtins.int, str] | None] | None = None, check_sizes: collections.abc.Mapping[str, collections.abc.Sequence[builtins.int]] | None = None, state: collections.abc.Sequence[builtins.int] | collections.abc.Mapping[builtins.int, builtins.int] | None = None) -> FrozenModel:
    """
    Record a module in evaluation mode, or any function of tensors, as a `FrozenModel`.  `example` is a batch, or a tuple of arguments, which may nest.
    """
def from_dlpack(source: typing.Any) -> Tensor:
    """
    A tensor that shares the memory of any object with `__dlpack__`, such as PyTorch's tensors.
    """
def from_numpy(array: typing.Any) -> Tensor:
    """
    A tensor that shares the array's memory, whatever its strides. Says why if it cannot.
    """
def full(size: builtins.int | collections.abc.Sequence[builtins.int], fill_value: builtins.float, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor with one value everywhere.
    """
def full_like(input: Tensor | np.ndarray, fill_value: builtins.float, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor with one value everywhere, and the shape and dtype of `input`.
    """
def gather(input: Tensor | np.ndarray, dim: builtins.int, index: Tensor | np.ndarray) -> Tensor:
    """
    result[i, j] = input[index[i, j], j], for dim 0.
    """
def ge(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input >= other
    """
def get_num_threads() -> builtins.int:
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
def index_select(input: Tensor | np.ndarray, dim: builtins.int, index: Tensor | np.ndarray) -> Tensor:
    """
    The listed positions along `dim`.
    """
def instruction_set() -> str:
    """
    The instruction set in use. RUSHLIGHT_ISA can name a lower one.
    """
def instruction_sets() -> list[str]:
    """
    The instruction sets that this machine can run, best last.
    """
def is_tensor(obj: typing.Any) -> builtins.bool:
    """
    Whether the object is a Tensor.
    """
def isclose(input: Tensor | np.ndarray, other: Tensor | np.ndarray, rtol: builtins.float = 1e-05, atol: builtins.float = 1e-08) -> Tensor:
    """
    |input - other| <= atol + rtol * |other|
    """
def isfinite(input: Tensor | np.ndarray) -> Tensor:
    """
    Whether each element is neither NaN nor infinite.
    """
def isinf(input: Tensor | np.ndarray) -> Tensor:
    """
    Whether each element is infinite.
    """
def isnan(input: Tensor | np.ndarray) -> Tensor:
    """
    Whether each element is NaN.
    """
def le(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input <= other
    """
def lerp(input: Tensor | np.ndarray, end: Tensor | np.ndarray, weight: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input + weight * (end - input)
    """
def linspace(start: builtins.float, end: builtins.float, steps: builtins.int, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    Evenly spaced values, both ends included.
    """
def load(f: typing.Any, map_location: _core.device | str | None = None, *, weights_only: builtins.bool | None = None) -> typing.Any:
    """
    What `save` was given, or a dict of the weights of any safetensors file. It runs no code.
    """
def load_model(path: typing.Any, device: _core.device | str | None = None) -> FrozenModel:
    """
    A model that was saved with an example, frozen. It needs no class.
    """
def log(input: Tensor | np.ndarray) -> Tensor:
    """
    The natural logarithm.
    """
def log1p(input: Tensor | np.ndarray) -> Tensor:
    """
    log(1 + x), accurate near 0.
    """
def log_softmax(input: Tensor | np.ndarray, dim: builtins.int | None) -> Tensor:
    """
    x - log(sum(exp(x))) along `dim`.
    """
def logical_and(input: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
    """
    Whether both are nonzero.
    """
def logical_not(input: Tensor | np.ndarray) -> Tensor:
    """
    Whether each element is zero.
    """
def logical_or(input: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
    """
    Whether either is nonzero.
    """
def logsumexp(input: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
    """
    log(sum(exp(x))), without overflow.
    """
def lt(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input < other
    """
def manual_seed(seed: typing.Any) -> None:
    """
    Make every later random number a function of `seed`, whatever the number of threads.
    """
def masked_fill(input: Tensor | np.ndarray, mask: Tensor | np.ndarray, value: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    A copy with `value` wherever the mask is true.
    """
def matmul(input: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
    """
    The matrix product. Leading dimensions broadcast.
    """
@typing.overload
def max(input: Tensor | np.ndarray) -> Tensor:
    """
    The greatest value; or, given `dim`, (values, indices); or, given `other`, `maximum`.
    """
@typing.overload
def max(input: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
    ...
@typing.overload
def max(input: Tensor | np.ndarray, dim: builtins.int, keepdim: builtins.bool = False) -> typing.Any:
    ...
def maximum(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    The greater of each pair; NaN if either is.
    """
def mean(input: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
    """
    The mean along some dimensions, or all.
    """
def memory_stats(device: _core.device | str = 'cpu') -> MemoryStats:
    """
    The state of a device's memory pool.
    """
@typing.overload
def min(input: Tensor | np.ndarray) -> Tensor:
    """
    The least value; or, given `dim`, (values, indices); or, given `other`, `minimum`.
    """
@typing.overload
def min(input: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
    ...
@typing.overload
def min(input: Tensor | np.ndarray, dim: builtins.int, keepdim: builtins.bool = False) -> typing.Any:
    ...
def minimum(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    The lesser of each pair; NaN if either is.
    """
def mm(input: Tensor | np.ndarray, other: Tensor | np.ndarray) -> Tensor:
    """
    The product of two matrices.
    """
def mul(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input * other
    """
def multinomial(input: Tensor | np.ndarray, num_samples: builtins.int, replacement: builtins.bool = False) -> Tensor:
    """
    Draw positions along the last dimension, in proportion to its values.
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
def nonzero(input: Tensor | np.ndarray, *, as_tuple: builtins.bool = False) -> typing.Any:
    """
    The positions of the nonzero elements: one to a row, or one tensor to a dimension.
    """
def norm(input: Tensor | np.ndarray, p: builtins.float = 2.0, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False) -> Tensor:
    """
    sum(|x| ** p) ** (1 / p)
    """
def normal(mean: Tensor | np.ndarray | builtins.float, std: Tensor | np.ndarray | builtins.float, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    Normal draws, with numbers or tensors for their means and deviations.
    """
def ones(*args, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of ones.
    """
def ones_like(input: Tensor | np.ndarray, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of ones, with the shape and dtype of `input`.
    """
def outer(input: Tensor | np.ndarray, vec2: Tensor | np.ndarray) -> Tensor:
    """
    result[i, j] = input[i] * vec2[j]
    """
def permute(input: Tensor | np.ndarray, dims: builtins.int | collections.abc.Sequence[builtins.int]) -> Tensor:
    """
    A view with the dimensions in another order.
    """
def pow(input: Tensor | np.ndarray | builtins.float, exponent: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input ** exponent
    """
def rand(*args, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of uniform draws from [0, 1).
    """
def rand_like(input: Tensor | np.ndarray, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of uniform draws from [0, 1), with the shape and dtype of `input`.
    """
@typing.overload
def randint(low: builtins.int, high: builtins.int, size: builtins.int | collections.abc.Sequence[builtins.int], *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    Uniform integers from `low`, or 0, to below `high`.
    """
@typing.overload
def randint(high: builtins.int, size: builtins.int | collections.abc.Sequence[builtins.int], *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    ...
def randint_like(input: Tensor | np.ndarray, low: builtins.int = 0, high: builtins.int | None = None, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    `randint` with the shape and dtype of `input`. One bound alone is the high one.
    """
def randn(*args, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of draws from the standard normal distribution.
    """
def randn_like(input: Tensor | np.ndarray, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of draws from the standard normal distribution, with the shape and dtype of `input`.
    """
def randperm(n: builtins.int, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    The integers below n, shuffled.
    """
def reciprocal(input: Tensor | np.ndarray) -> Tensor:
    """
    1 / x
    """
def relu(input: Tensor | np.ndarray) -> Tensor:
    """
    max(x, 0), with slope 0 at 0.
    """
def remainder(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    input % other, with the sign of `other`.
    """
@typing.overload
def repeat_interleave(input: Tensor | np.ndarray, repeats: Tensor | np.ndarray | builtins.float, dim: builtins.int | None = None, *, output_size: builtins.int | None = None) -> Tensor:
    """
    Each position along `dim`, or of the flat tensor, so many times in a row.
    """
@typing.overload
def repeat_interleave(repeats: Tensor | np.ndarray, *, output_size: builtins.int | None = None) -> Tensor:
    """
    Each i, repeats[i] times.
    """
def reset_peak_memory(device: _core.device | str = 'cpu') -> None:
    """
    Measure the peak from now on.
    """
def reshape(input: Tensor | np.ndarray, shape: builtins.int | collections.abc.Sequence[builtins.int]) -> Tensor:
    """
    The same values in another shape: a view if the strides allow. One size may be -1.
    """
def roll(input: Tensor | np.ndarray, shifts: builtins.int | collections.abc.Sequence[builtins.int], dims: builtins.int | collections.abc.Sequence[builtins.int] | None = None) -> Tensor:
    """
    A shifted copy. What passes the end comes back at the start.
    """
def round(input: Tensor | np.ndarray) -> Tensor:
    """
    The nearest integer; halves go to the even one.
    """
def rsqrt(input: Tensor | np.ndarray) -> Tensor:
    """
    1 / sqrt(x)
    """
def save(obj: typing.Any, f: typing.Any) -> None:
    """
    Write tensors, arrays and plain values, nested in dicts and lists, atomically.
    """
def scatter(input: Tensor | np.ndarray, dim: builtins.int, index: Tensor | np.ndarray, src: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    A copy with result[index[i, j], j] = src[i, j], for dim 0.
    """
def scatter_add(input: Tensor | np.ndarray, dim: builtins.int, index: Tensor | np.ndarray, src: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    As `scatter`, but it adds.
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
def set_workspace_limit(bytes: builtins.int | None) -> None:
    """
    Cap the scratch memory of each op on the CPU, over all its threads. None lifts the cap.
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
def softmax(input: Tensor | np.ndarray, dim: builtins.int | None) -> Tensor:
    """
    exp(x) / sum(exp(x)) along `dim`.
    """
def sort(input: Tensor | np.ndarray, dim: builtins.int = -1, descending: builtins.bool = False, *, stable: builtins.bool = False) -> typing.Any:
    """
    Sort to (values, indices), always stably.
    """
def split(input: Tensor | np.ndarray, split_size: builtins.int | collections.abc.Sequence[builtins.int], dim: builtins.int = 0) -> tuple:
    """
    Views of consecutive parts, of one length or of the listed ones.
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
def stack(tensors: collections.abc.Sequence[Tensor | np.ndarray], dim: builtins.int = 0, *, axis: builtins.int | None = None) -> Tensor:
    """
    Join tensors of one shape along a new dimension.
    """
def std(input: Tensor | np.ndarray, dim: typing.Any = None, unbiased: builtins.bool = True, keepdim: builtins.bool = False, *, correction: builtins.float | None = None) -> Tensor:
    """
    The square root of `var`.
    """
def sub(input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float, *, alpha: builtins.float = 1) -> Tensor:
    """
    input - alpha * other
    """
def sum(input: Tensor | np.ndarray, dim: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdim: builtins.bool = False, *, axis: builtins.int | collections.abc.Sequence[builtins.int] | None = None, keepdims: builtins.bool = False, dtype: _core.dtype | None = None) -> Tensor:
    """
    The sum along some dimensions, or all. Integers and bools sum to int64.
    """
def synchronize(device: _core.device | str) -> None:
    """
    Wait for the device's kernels, and raise the first error that one of them found.
    """
def t(input: Tensor | np.ndarray) -> Tensor:
    """
    A view of a matrix, transposed.
    """
def tanh(input: Tensor | np.ndarray) -> Tensor:
    """
    The hyperbolic tangent.
    """
def tensor(data: typing.Any, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A copy of an array, a number or nested sequences. Floats become float32.
    """
def topk(input: Tensor | np.ndarray, k: builtins.int, dim: builtins.int = -1, largest: builtins.bool = True, sorted: builtins.bool = True) -> typing.Any:
    """
    The k greatest or least as (values, indices), always sorted.
    """
def transpose(input: Tensor | np.ndarray, dim0: builtins.int, dim1: builtins.int) -> Tensor:
    """
    A view with two dimensions swapped.
    """
def tril(input: Tensor | np.ndarray, diagonal: builtins.int = 0) -> Tensor:
    """
    A copy with zeros above that diagonal of the last two dimensions.
    """
def triu(input: Tensor | np.ndarray, diagonal: builtins.int = 0) -> Tensor:
    """
    A copy with zeros below that diagonal of the last two dimensions.
    """
def unbind(input: Tensor | np.ndarray, dim: builtins.int = 0) -> tuple:
    """
    Views of each position along `dim`.
    """
def unflatten(input: Tensor | np.ndarray, dim: builtins.int, sizes: builtins.int | collections.abc.Sequence[builtins.int]) -> Tensor:
    """
    Split one dimension into several.
    """
def unsqueeze(input: Tensor | np.ndarray, dim: builtins.int) -> Tensor:
    """
    A view with a new dimension of size 1.
    """
def var(input: Tensor | np.ndarray, dim: typing.Any = None, unbiased: builtins.bool = True, keepdim: builtins.bool = False, *, correction: builtins.float | None = None) -> Tensor:
    """
    sum((x - mean) ** 2) / (n - correction), with a correction of 1 by default.
    """
@typing.overload
def where(condition: Tensor | np.ndarray, input: Tensor | np.ndarray | builtins.float, other: Tensor | np.ndarray | builtins.float) -> Tensor:
    """
    `input` where the condition holds, and `other` elsewhere.
    """
@typing.overload
def where(condition: Tensor | np.ndarray) -> tuple:
    ...
def zeros(*args, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of zeros.
    """
def zeros_like(input: Tensor | np.ndarray, *, dtype: _core.dtype | None = None, device: _core.device | str | None = None, requires_grad: builtins.bool = False) -> Tensor:
    """
    A tensor of zeros, with the shape and dtype of `input`.
    """
__version__: str = '0.1.0'
