"""The ranges of the dtypes, under PyTorch's names."""

import math
from dataclasses import dataclass

from rushlight import _core

# The bits of the exponent and of the fraction.
_FLOAT_FORMATS = {
    _core.dtype.float16: (5, 10),
    _core.dtype.bfloat16: (8, 7),
    _core.dtype.float32: (8, 23),
    _core.dtype.float64: (11, 52),
}
_INTEGER_RANGES = {
    _core.dtype.uint8: (0, 2**8 - 1),
    _core.dtype.int8: (-(2**7), 2**7 - 1),
    _core.dtype.int16: (-(2**15), 2**15 - 1),
    _core.dtype.int32: (-(2**31), 2**31 - 1),
    _core.dtype.int64: (-(2**63), 2**63 - 1),
}
_PYTHON_TYPES: dict[object, _core.dtype] = {float: _core.dtype.float64, int: _core.dtype.int64}


@dataclass(init=False, unsafe_hash=True)
class finfo:
    """The range and the precision of a dtype of floats."""

    resolution: float
    min: float
    max: float
    eps: float
    smallest_normal: float
    tiny: float
    bits: int
    dtype: str

    def __init__(self, type: _core.dtype | type[float] = _core.dtype.float32) -> None:
        dtype = _PYTHON_TYPES.get(type, type)
        if not isinstance(dtype, _core.dtype) or dtype not in _FLOAT_FORMATS:
            raise _core.DTypeError(f"finfo: needs a dtype of floats, but got {type}; see iinfo")
        exponent, fraction = _FLOAT_FORMATS[dtype]
        bias = 2 ** (exponent - 1) - 1
        self.dtype, self.bits = dtype.name, 1 + exponent + fraction
        self.eps = 2.0**-fraction
        self.max = math.ldexp(2 - self.eps, bias)
        self.min = -self.max
        self.smallest_normal = self.tiny = 2.0 ** (1 - bias)
        self.resolution = 10.0 ** -int(fraction * math.log10(2))


@dataclass(init=False, unsafe_hash=True)
class iinfo:
    """The range of a dtype of integers."""

    min: int
    max: int
    bits: int
    dtype: str

    def __init__(self, type: _core.dtype | type[int]) -> None:
        dtype = _PYTHON_TYPES.get(type, type)
        if not isinstance(dtype, _core.dtype) or dtype not in _INTEGER_RANGES:
            raise _core.DTypeError(f"iinfo: needs a dtype of integers, but got {type}; see finfo")
        self.min, self.max = _INTEGER_RANGES[dtype]
        self.dtype, self.bits = dtype.name, (self.max - self.min).bit_length()
