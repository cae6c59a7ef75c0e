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
def adaptive_avg_pool2d(input: rushlight._core.Tensor | np.ndarray, output_size: builtins.int | collections.abc.Sequence[builtins.int]) -> rushlight._core.Tensor:
    """
    Means over as many windows as give `output_size`.
    """
def avg_pool2d(input: rushlight._core.Tensor | np.ndarray, kernel_size: builtins.int | collections.abc.Sequence[builtins.int], stride: builtins.int | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, ceil_mode: builtins.bool = False, count_include_pad: builtins.bool = True, divisor_override: builtins.int | None = None) -> rushlight._core.Tensor:
    """
    The mean of each window.
    """
def batch_norm(input: rushlight._core.Tensor | np.ndarray, running_mean: rushlight._core.Tensor | np.ndarray | None, running_var: rushlight._core.Tensor | np.ndarray | None, weight: rushlight._core.Tensor | np.ndarray | None = None, bias: rushlight._core.Tensor | np.ndarray | None = None, training: builtins.bool = False, momentum: builtins.float = 0.1, eps: builtins.float = 1e-05) -> rushlight._core.Tensor:
    """
    (x - mean) / sqrt(var + eps) * weight + bias, per channel.
    """
def binary_cross_entropy(input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray | None = None, *, reduction: str = 'mean') -> rushlight._core.Tensor:
    """
    -(target * log(input) + (1 - target) * log(1 - input)), with each logarithm at least -100.
    """
def conv2d(input: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray, bias: rushlight._core.Tensor | np.ndarray | None = None, stride: builtins.int | collections.abc.Sequence[builtins.int] = 1, padding: str | builtins.int | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1, groups: builtins.int = 1) -> rushlight._core.Tensor:
    """
    Cross-correlate (N, C, H, W) with a weight of shape (out, C / groups, kH, kW).
    """
def conv_transpose2d(input: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray, bias: rushlight._core.Tensor | np.ndarray | None = None, stride: builtins.int | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, output_padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, groups: builtins.int = 1, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1) -> rushlight._core.Tensor:
    """
    The transpose of `conv2d`, with a weight of shape (C, out / groups, kH, kW).
    """
def cross_entropy(input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray | None = None, *, ignore_index: builtins.int = -100, reduction: str = 'mean', label_smoothing: builtins.float = 0.0) -> rushlight._core.Tensor:
    """
    `nll_loss` of `log_softmax`. The target is labels, or probabilities.
    """
def group_norm(input: rushlight._core.Tensor | np.ndarray, num_groups: builtins.int, weight: rushlight._core.Tensor | np.ndarray | None = None, bias: rushlight._core.Tensor | np.ndarray | None = None, eps: builtins.float = 1e-05) -> rushlight._core.Tensor:
    """
    (x - mean) / sqrt(var + eps) * weight + bias, per sample and group of channels.
    """
def interpolate(input: rushlight._core.Tensor | np.ndarray, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, scale_factor: builtins.float | collections.abc.Sequence[builtins.float] | None = None, mode: str = 'nearest', align_corners: builtins.bool | None = None) -> rushlight._core.Tensor:
    """
    Resize by nearest neighbour.
    """
def leaky_relu(input: rushlight._core.Tensor | np.ndarray, negative_slope: builtins.float = 0.01, inplace: builtins.bool = False) -> rushlight._core.Tensor:
    """
    x if x > 0, else negative_slope * x
    """
def linear(input: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray, bias: rushlight._core.Tensor | np.ndarray | None = None) -> rushlight._core.Tensor:
    """
    input @ weight.T + bias
    """
def log_softmax(input: rushlight._core.Tensor | np.ndarray, dim: builtins.int | None = None) -> rushlight._core.Tensor:
    """
    x - log(sum(exp(x))) along `dim`.
    """
def max_pool2d(input: rushlight._core.Tensor | np.ndarray, kernel_size: builtins.int | collections.abc.Sequence[builtins.int], stride: builtins.int | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | collections.abc.Sequence[builtins.int] = 1, ceil_mode: builtins.bool = False, return_indices: builtins.bool = False) -> rushlight._core.Tensor:
    """
    The maximum of each window. The first of tied maxima gets the gradient.
    """
def mse_loss(input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray, *, reduction: str = 'mean') -> rushlight._core.Tensor:
    """
    (input - target) ** 2. The shapes must be equal.
    """
def nll_loss(input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray | None = None, *, ignore_index: builtins.int = -100, reduction: str = 'mean') -> rushlight._core.Tensor:
    """
    -weight[label] * input[label], for log-probabilities of shape (N, C, ...).
    """
def relu(input: rushlight._core.Tensor | np.ndarray, inplace: builtins.bool = False) -> rushlight._core.Tensor:
    """
    max(x, 0)
    """
def sigmoid(input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
    """
    1 / (1 + exp(-x))
    """
def softmax(input: rushlight._core.Tensor | np.ndarray, dim: builtins.int | None = None) -> rushlight._core.Tensor:
    """
    exp(x) / sum(exp(x)) along `dim`.
    """
def tanh(input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
    """
    The hyperbolic tangent.
    """
