"""Rushlight trains small and medium neural networks, fast, on an ordinary CPU."""

from math import inf as inf, nan as nan, pi as pi
from typing import TYPE_CHECKING

from rushlight import (
    _core,
    _setup,
    autograd as autograd,
    classic as classic,
    nn as nn,
    optim as optim,
)
from rushlight._core import *
from rushlight._core import __version__ as __version__
from rushlight._core.autograd import is_grad_enabled as is_grad_enabled
from rushlight._graph.export import export_onnx as export_onnx
from rushlight._ops.limits import finfo as finfo, iinfo as iinfo
from rushlight._runtime.embedding import cmake_dir as cmake_dir
from rushlight._runtime.profile import profile as profile
from rushlight.autograd.grad_mode import (
    enable_grad as enable_grad,
    inference_mode as inference_mode,
    no_grad as no_grad,
    set_grad_enabled as set_grad_enabled,
)

_setup.connect()

FloatTensor = _core.Tensor
bool = _core.dtype.bool
uint8 = _core.dtype.uint8
int8 = _core.dtype.int8
int16 = _core.dtype.int16
int32 = _core.dtype.int32
int64 = _core.dtype.int64
float16 = _core.dtype.float16
bfloat16 = _core.dtype.bfloat16
float32 = _core.dtype.float32
float64 = _core.dtype.float64
short = _core.dtype.int16
int = _core.dtype.int32
long = _core.dtype.int64
half = _core.dtype.float16
float = _core.dtype.float32
double = _core.dtype.float64

if TYPE_CHECKING:
    from rushlight import data as data, distributed as distributed
    from rushlight.training import evaluate as evaluate, fit as fit, predict as predict
else:
    __getattr__, __dir__ = _setup.lazy_names(__name__)
    __all__ = list(_setup.exported_names(globals()))
