"""Rushlight trains small and medium neural networks, fast, on an ordinary CPU."""

from rushlight import (autograd, classic, data, nn, optim)
from rushlight._core import (ArgumentError, DTypeError, MemoryStats, RangeError, ShapeError, Tensor, abs, add, all, allclose, amax, amin, any, arange, argmax, argmin, argsort, as_tensor, bernoulli, bitwise_and, bitwise_or, bitwise_xor, bmm, cat, ceil, chunk, clamp, clone, cos, device, devices, div, dot, dtype, eigen_version, empty, empty_like, eq, equal, exp, eye, flatten, flip, floor, floor_divide, from_dlpack, from_numpy, full, full_like, gather, ge, get_num_threads, get_rng_state, gt, index_select, instruction_set, instruction_sets, isclose, isfinite, isnan, le, lerp, linspace, log, log1p, log_softmax, logsumexp, lt, manual_seed, masked_fill, matmul, max, maximum, mean, memory_stats, min, minimum, mm, mul, multinomial, narrow, ne, neg, nonzero, norm, ones, ones_like, permute, pow, rand, rand_like, randint, randint_like, randn, randn_like, randperm, reciprocal, relu, remainder, reset_peak_memory, reshape, round, rsqrt, scatter, scatter_add, select, set_num_threads, set_rng_state, set_workspace_limit, sigmoid, sign, sin, softmax, sort, split, sqrt, square, squeeze, stack, std, sub, sum, t, tanh, tensor, topk, transpose, unbind, unflatten, unsqueeze, var, where, zeros, zeros_like, __version__ as __version__)
from rushlight._core.autograd import (is_grad_enabled)
from rushlight._grad_mode import (no_grad, enable_grad)

bool = dtype.bool
uint8 = dtype.uint8
int32 = dtype.int32
int64 = dtype.int64
float32 = dtype.float32
float64 = dtype.float64
int = dtype.int32
long = dtype.int64
float = dtype.float32
double = dtype.float64

__all__ = ['ArgumentError', 'DTypeError', 'MemoryStats', 'RangeError', 'ShapeError', 'Tensor', 'abs', 'add', 'all', 'allclose', 'amax', 'amin', 'any', 'arange', 'argmax', 'argmin', 'argsort', 'as_tensor', 'autograd', 'bernoulli', 'bitwise_and', 'bitwise_or', 'bitwise_xor', 'bmm', 'bool', 'cat', 'ceil', 'chunk', 'clamp', 'classic', 'clone', 'cos', 'data', 'device', 'devices', 'div', 'dot', 'double', 'dtype', 'eigen_version', 'empty', 'empty_like', 'enable_grad', 'eq', 'equal', 'exp', 'eye', 'flatten', 'flip', 'float', 'float32', 'float64', 'floor', 'floor_divide', 'from_dlpack', 'from_numpy', 'full', 'full_like', 'gather', 'ge', 'get_num_threads', 'get_rng_state', 'gt', 'index_select', 'instruction_set', 'instruction_sets', 'int', 'int32', 'int64', 'is_grad_enabled', 'isclose', 'isfinite', 'isnan', 'le', 'lerp', 'linspace', 'log', 'log1p', 'log_softmax', 'logsumexp', 'long', 'lt', 'manual_seed', 'masked_fill', 'matmul', 'max', 'maximum', 'mean', 'memory_stats', 'min', 'minimum', 'mm', 'mul', 'multinomial', 'narrow', 'ne', 'neg', 'nn', 'no_grad', 'nonzero', 'norm', 'ones', 'ones_like', 'optim', 'permute', 'pow', 'rand', 'rand_like', 'randint', 'randint_like', 'randn', 'randn_like', 'randperm', 'reciprocal', 'relu', 'remainder', 'reset_peak_memory', 'reshape', 'round', 'rsqrt', 'scatter', 'scatter_add', 'select', 'set_num_threads', 'set_rng_state', 'set_workspace_limit', 'sigmoid', 'sign', 'sin', 'softmax', 'sort', 'split', 'sqrt', 'square', 'squeeze', 'stack', 'std', 'sub', 'sum', 't', 'tanh', 'tensor', 'topk', 'transpose', 'uint8', 'unbind', 'unflatten', 'unsqueeze', 'var', 'where', 'zeros', 'zeros_like']
