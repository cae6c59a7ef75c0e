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
__all__: list = ['adaptive_avg_pool2d', 'avg_pool2d', 'batch_norm', 'binary_cross_entropy', 'binary_cross_entropy_with_logits', 'conv1d', 'conv2d', 'conv_transpose2d', 'cross_entropy', 'dropout', 'dropout2d', 'elu', 'embedding', 'embedding_bag', 'gelu', 'glu', 'group_norm', 'huber_loss', 'interpolate', 'l1_loss', 'layer_norm', 'leaky_relu', 'linear', 'log_softmax', 'max_pool1d', 'max_pool2d', 'mse_loss', 'nll_loss', 'normalize', 'one_hot', 'pad', 'relu', 'rms_norm', 'scaled_dot_product_attention', 'sigmoid', 'silu', 'smooth_l1_loss', 'softmax', 'softplus', 'tanh']
def adaptive_avg_pool2d(input: rushlight._core.Tensor | np.ndarray, output_size: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int]) -> rushlight._core.Tensor:
    """
    Means over as many windows as give `output_size`.
    """
def avg_pool2d(input: rushlight._core.Tensor | np.ndarray, kernel_size: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int], stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, ceil_mode: builtins.bool = False, count_include_pad: builtins.bool = True, divisor_override: builtins.int | None = None) -> rushlight._core.Tensor:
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
def binary_cross_entropy_with_logits(input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray | None = None, *, reduction: str = 'mean', pos_weight: rushlight._core.Tensor | np.ndarray | None = None) -> rushlight._core.Tensor:
    """
    `binary_cross_entropy` of sigmoid(input), without overflow.
    """
def conv1d(input: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray, bias: rushlight._core.Tensor | np.ndarray | None = None, stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, padding: str | builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, groups: builtins.int = 1) -> rushlight._core.Tensor:
    """
    Cross-correlate (N, C, L) with a weight of shape (out, C / groups, k).
    """
def conv2d(input: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray, bias: rushlight._core.Tensor | np.ndarray | None = None, stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, padding: str | builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, groups: builtins.int = 1) -> rushlight._core.Tensor:
    """
    Cross-correlate (N, C, H, W) with a weight of shape (out, C / groups, kH, kW).
    """
def conv_transpose2d(input: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray, bias: rushlight._core.Tensor | np.ndarray | None = None, stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, output_padding: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, groups: builtins.int = 1, dilation: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1) -> rushlight._core.Tensor:
    """
    The transpose of `conv2d`, with a weight of shape (C, out / groups, kH, kW).
    """
def cross_entropy(input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray | None = None, *, ignore_index: builtins.int = -100, reduction: str = 'mean', label_smoothing: builtins.float = 0.0) -> rushlight._core.Tensor:
    """
    `nll_loss` of `log_softmax`. The target is labels, or probabilities.
    """
def dropout(input: rushlight._core.Tensor | np.ndarray, p: builtins.float = 0.5, training: builtins.bool = True, inplace: builtins.bool = False) -> rushlight._core.Tensor:
    """
    Zero each element with probability p, and scale the others by 1 / (1 - p).
    """
def dropout2d(input: rushlight._core.Tensor | np.ndarray, p: builtins.float = 0.5, training: builtins.bool = True, inplace: builtins.bool = False) -> rushlight._core.Tensor:
    """
    As `dropout`, for whole channels.
    """
def elu(input: rushlight._core.Tensor | np.ndarray, alpha: builtins.float = 1.0, inplace: builtins.bool = False) -> rushlight._core.Tensor:
    """
    x if x > 0, else alpha * (exp(x) - 1)
    """
def embedding(input: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray, padding_idx: builtins.int | None = None, max_norm: builtins.float | None = None, norm_type: builtins.float = 2.0, scale_grad_by_freq: builtins.bool = False, sparse: builtins.bool = False) -> rushlight._core.Tensor:
    """
    The rows of `weight` that the indices name. The row `padding_idx` gets no gradient.
    """
def embedding_bag(input: rushlight._core.Tensor | np.ndarray, weight: rushlight._core.Tensor | np.ndarray, offsets: rushlight._core.Tensor | np.ndarray | None = None, max_norm: builtins.float | None = None, norm_type: builtins.float = 2.0, scale_grad_by_freq: builtins.bool = False, mode: str = 'mean', sparse: builtins.bool = False, per_sample_weights: rushlight._core.Tensor | np.ndarray | None = None, include_last_offset: builtins.bool = False, padding_idx: builtins.int | None = None) -> rushlight._core.Tensor:
    """
    The sum, mean or maximum of the rows of `weight` for each bag of indices. The bags are the rows of `input`, or its runs that start at `offsets`.
    """
def gelu(input: rushlight._core.Tensor | np.ndarray, *, approximate: str = 'none') -> rushlight._core.Tensor:
    """
    x * Phi(x), with Phi the normal distribution, or its 'tanh' approximation.
    """
def glu(input: rushlight._core.Tensor | np.ndarray, dim: builtins.int = -1) -> rushlight._core.Tensor:
    """
    a * sigmoid(b), of the two halves along `dim`.
    """
def group_norm(input: rushlight._core.Tensor | np.ndarray, num_groups: builtins.int, weight: rushlight._core.Tensor | np.ndarray | None = None, bias: rushlight._core.Tensor | np.ndarray | None = None, eps: builtins.float = 1e-05) -> rushlight._core.Tensor:
    """
    (x - mean) / sqrt(var + eps) * weight + bias, per sample and group of channels.
    """
def huber_loss(input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray, reduction: str = 'mean', delta: builtins.float = 1.0) -> rushlight._core.Tensor:
    """
    d ** 2 / 2 for a difference d below delta, else delta * (|d| - delta / 2).
    """
def interpolate(input: rushlight._core.Tensor | np.ndarray, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, scale_factor: builtins.float | collections.abc.Sequence[builtins.float] | None = None, mode: str = 'nearest', align_corners: builtins.bool | None = None) -> rushlight._core.Tensor:
    """
    Resize by nearest neighbour.
    """
def l1_loss(input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray, *, reduction: str = 'mean') -> rushlight._core.Tensor:
    """
    |input - target|
    """
def layer_norm(input: rushlight._core.Tensor | np.ndarray, normalized_shape: builtins.int | collections.abc.Sequence[builtins.int], weight: rushlight._core.Tensor | np.ndarray | None = None, bias: rushlight._core.Tensor | np.ndarray | None = None, eps: builtins.float = 1e-05) -> rushlight._core.Tensor:
    """
    (x - mean) / sqrt(var + eps) * weight + bias, over the last dimensions.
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
def max_pool1d(input: rushlight._core.Tensor | np.ndarray, kernel_size: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int], stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, ceil_mode: builtins.bool = False, return_indices: builtins.bool = False) -> rushlight._core.Tensor:
    """
    The maximum of each window. The first of tied maxima gets the gradient.
    """
def max_pool2d(input: rushlight._core.Tensor | np.ndarray, kernel_size: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int], stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, ceil_mode: builtins.bool = False, return_indices: builtins.bool = False) -> rushlight._core.Tensor:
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
def normalize(input: rushlight._core.Tensor | np.ndarray, p: builtins.float = 2.0, dim: builtins.int | collections.abc.Sequence[builtins.int] = 1, eps: builtins.float = 1e-12) -> rushlight._core.Tensor:
    """
    x / max(norm(x), eps) along `dim`.
    """
def one_hot(tensor: rushlight._core.Tensor | np.ndarray, num_classes: builtins.int = -1) -> rushlight._core.Tensor:
    """
    For each label, a row of int64 zeros with a one at that label.
    """
def pad(input: rushlight._core.Tensor | np.ndarray, pad: collections.abc.Sequence[builtins.int], mode: str = 'constant', value: builtins.float | None = None) -> rushlight._core.Tensor:
    """
    Widen the last dimensions by (before, after, ...), the last first. Negative widths crop.
    """
def relu(input: rushlight._core.Tensor | np.ndarray, inplace: builtins.bool = False) -> rushlight._core.Tensor:
    """
    max(x, 0)
    """
def rms_norm(input: rushlight._core.Tensor | np.ndarray, normalized_shape: builtins.int | collections.abc.Sequence[builtins.int], weight: rushlight._core.Tensor | np.ndarray | None = None, eps: builtins.float | None = None) -> rushlight._core.Tensor:
    """
    x / sqrt(mean(x ** 2) + eps) * weight, over the last dimensions. By default eps is finfo(x.dtype).eps.
    """
def scaled_dot_product_attention(query: rushlight._core.Tensor | np.ndarray, key: rushlight._core.Tensor | np.ndarray, value: rushlight._core.Tensor | np.ndarray, attn_mask: rushlight._core.Tensor | np.ndarray | None = None, dropout_p: builtins.float = 0.0, is_causal: builtins.bool = False, *, scale: builtins.float | None = None, enable_gqa: builtins.bool = False) -> rushlight._core.Tensor:
    """
    softmax(query @ key.mT * scale + attn_mask) @ value, for (..., heads, positions, features).
    """
def sigmoid(input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
    """
    1 / (1 + exp(-x))
    """
def silu(input: rushlight._core.Tensor | np.ndarray, inplace: builtins.bool = False) -> rushlight._core.Tensor:
    """
    x * sigmoid(x)
    """
def smooth_l1_loss(input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray, *, reduction: str = 'mean', beta: builtins.float = 1.0) -> rushlight._core.Tensor:
    """
    d ** 2 / (2 * beta) for a difference d below beta, else |d| - beta / 2.
    """
def softmax(input: rushlight._core.Tensor | np.ndarray, dim: builtins.int | None = None) -> rushlight._core.Tensor:
    """
    exp(x) / sum(exp(x)) along `dim`.
    """
def softplus(input: rushlight._core.Tensor | np.ndarray, beta: builtins.float = 1.0, threshold: builtins.float = 20.0) -> rushlight._core.Tensor:
    """
    log(1 + exp(beta * x)) / beta
    """
def tanh(input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
    """
    The hyperbolic tangent.
    """
