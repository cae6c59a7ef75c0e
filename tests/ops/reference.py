"""The ops as plain float64 NumPy, written for clarity."""

import itertools
import math

import numpy as np


def pair(value):
    return (value, value) if isinstance(value, int) else tuple(value)


def per_channel(vector, rank):
    return vector.reshape(-1, *[1] * (rank - 2))


def linear(x, weight, bias=0):
    return x @ weight.T + bias


def _taps(kernel, size, stride, dilation):
    """For each tap of the kernel, the slices of the image that it meets."""
    for tap in itertools.product(*map(range, kernel)):
        axes = zip(tap, size, pair(stride), pair(dilation), strict=True)
        yield tap, tuple(slice(t * d, t * d + (n - 1) * s + 1, s) for t, n, s, d in axes)


def conv2d(x, weight, bias=None, stride=1, padding=0, dilation=1, groups=1, padding_value=0):
    reach = [(k - 1) * d for k, d in zip(weight.shape[2:], pair(dilation), strict=True)]
    margins = (
        [(r // 2, r - r // 2) for r in reach] if padding == "same" else map(pair, pair(padding))
    )
    x = np.pad(x, [(0, 0), (0, 0), *margins], constant_values=padding_value)
    size = [(n - r - 1) // s + 1 for n, r, s in zip(x.shape[2:], reach, pair(stride), strict=True)]
    x = x.reshape(len(x), groups, weight.shape[1], *x.shape[2:])
    grouped = weight.reshape(groups, -1, *weight.shape[1:])
    y = sum(
        np.einsum("ngchw,goc->ngohw", x[..., *window], grouped[..., *tap], optimize=True)
        for tap, window in _taps(weight.shape[2:], size, stride, dilation)
    ).reshape(len(x), len(weight), *size)
    return y if bias is None else y + per_channel(bias, 4)


def conv_transpose2d(
    x, weight, bias=None, stride=1, padding=0, output_padding=0, groups=1, dilation=1
):
    size, kernel = x.shape[2:], weight.shape[2:]
    axes = zip(size, kernel, pair(stride), pair(dilation), pair(output_padding), strict=True)
    full = [(n - 1) * s + (k - 1) * d + 1 + extra for n, k, s, d, extra in axes]
    x = x.reshape(len(x), groups, len(weight) // groups, *size)
    grouped = weight.reshape(groups, -1, *weight.shape[1:])
    y = np.zeros((len(x), groups, weight.shape[1], *full))
    for tap, window in _taps(kernel, size, stride, dilation):
        y[..., *window] += np.einsum("ngchw,gco->ngohw", x, grouped[..., *tap], optimize=True)
    crop = [slice(p, n - p) for p, n in zip(pair(padding), full, strict=True)]
    y = y.reshape(len(x), groups * weight.shape[1], *full)[..., *crop]
    return y if bias is None else y + per_channel(bias, 4)


def over_windows(x, rows, columns, reduce):
    """Applies reduce(cells, area) to each window. A window is its positions along each axis."""

    def one(ys, xs):
        inside = [
            [i for i in axis if 0 <= i < n] for axis, n in zip((ys, xs), x.shape[-2:], strict=True)
        ]
        return reduce(x[..., inside[0], :][..., inside[1]], len(ys) * len(xs))

    return np.moveaxis(np.array([[one(ys, xs) for xs in columns] for ys in rows]), (0, 1), (-2, -1))


def window_max(cells, area):
    return cells.max((-2, -1))


def window_mean(cells, area):
    return cells.mean((-2, -1))


def _sliding(x, kernel_size, stride, padding, dilation, ceil_mode):
    for n, k, s, p, d in zip(
        x.shape[-2:],
        *map(pair, (kernel_size, stride or kernel_size, padding, dilation)),
        strict=True,
    ):
        count = (math.ceil if ceil_mode else math.floor)((n + 2 * p - (k - 1) * d - 1) / s) + 1
        starts = [i * s - p for i in range(count) if i * s - p < n]
        yield [range(start, min(start + (k - 1) * d + 1, n + p), d) for start in starts]


def max_pool2d(x, kernel_size, stride=None, padding=0, dilation=1, ceil_mode=False):
    return over_windows(
        x, *_sliding(x, kernel_size, stride, padding, dilation, ceil_mode), window_max
    )


def avg_pool2d(x, kernel_size, stride=None, padding=0, ceil_mode=False, count_include_pad=True):
    mean = (lambda cells, area: cells.sum((-2, -1)) / area) if count_include_pad else window_mean
    return over_windows(x, *_sliding(x, kernel_size, stride, padding, 1, ceil_mode), mean)


def adaptive_avg_pool2d(x, output_size):
    axes = zip(x.shape[-2:], pair(output_size), strict=True)
    windows = [[range(i * n // m, math.ceil((i + 1) * n / m)) for i in range(m)] for n, m in axes]
    return over_windows(x, *windows, window_mean)


def interpolate(x, size=None, scale_factor=None):
    for axis in range(2, x.ndim):
        count = size[axis - 2] if size else int(x.shape[axis] * scale_factor)
        step = x.shape[axis] / count if size else 1 / scale_factor
        x = x.take((np.arange(count) * step).astype(int), axis)
    return x


def standardize(x, axes, eps=1e-5):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + eps)


def affine(x, weight, bias):
    return x * per_channel(weight, x.ndim) + per_channel(bias, x.ndim)


def batch_norm(x, weight, bias):
    return affine(standardize(x, (0, *range(2, x.ndim))), weight, bias)


def group_norm(x, groups, weight, bias):
    return affine(standardize(x.reshape(len(x), groups, -1), 2).reshape(x.shape), weight, bias)


def leaky_relu(x, slope=0.01):
    return np.where(x > 0, x, slope * x)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def log_softmax(x, dim):
    shifted = x - x.max(dim, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(dim, keepdims=True))


def softmax(x, dim):
    return np.exp(log_softmax(x, dim))


def reduced(losses, reduction):
    return {"none": losses, "sum": losses.sum(), "mean": losses.mean()}[reduction]


def mse_loss(x, target, reduction="mean"):
    return reduced((x - target) ** 2, reduction)


def binary_cross_entropy(x, target, reduction="mean"):
    return reduced(-target * np.log(x) - (1 - target) * np.log(1 - x), reduction)


def nll_loss(scores, labels, weight=None, ignore_index=-100, reduction="mean", label_smoothing=0):
    scores = np.moveaxis(scores, 1, -1)
    classes = scores.shape[-1]
    weight = np.ones(classes) if weight is None else weight
    counted = (labels != ignore_index)[..., None]
    one_hot = (labels[..., None] == np.arange(classes)) * counted
    target = one_hot * (1 - label_smoothing) + counted * label_smoothing / classes
    losses = -(target * weight * scores).sum(-1)
    return (
        losses.sum() / (one_hot * weight).sum()
        if reduction == "mean"
        else reduced(losses, reduction)
    )


def cross_entropy(x, labels, *weight, **options):
    return nll_loss(log_softmax(x, 1), labels, *weight, **options)


def l1_loss(x, target, reduction):
    return reduced(abs(x - target), reduction)


def huber_loss(x, target, reduction, delta):
    distance = abs(x - target)
    return reduced(
        np.where(distance < delta, distance**2 / 2, delta * (distance - delta / 2)), reduction
    )


def smooth_l1_loss(x, target, reduction, beta):
    return huber_loss(x, target, reduction, beta) / beta


def gelu(x, approximate="none"):
    if approximate == "tanh":
        return x * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3))) / 2
    return x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2


def silu(x):
    return x * sigmoid(x)


def elu(x, alpha):
    return np.where(x > 0, x, alpha * np.expm1(x))


def softplus(x, beta):
    return np.logaddexp(0, beta * x) / beta


def clipped_pool(x, kernel, stride, reduce):
    windows = [[range(start, start + kernel) for start in range(0, n, stride)] for n in x.shape[2:]]
    return over_windows(x, *windows, reduce)


def ragged_group_norm(x, scale, shift, size):
    groups = np.split(x, range(size, x.shape[1], size), axis=1)
    parts = zip(groups, scale, shift, strict=True)
    return np.concatenate([standardize(group, (1, 2, 3), 1e-4) * a + b for group, a, b in parts], 1)


def pooled_runs(indices, table, starts, pool, padding):
    bags = [run[run != padding] for run in np.split(indices, starts[1:])]
    return np.stack([pool(table[bag], 0) if len(bag) else 0 * table[0] for bag in bags])


def toshape(x, shape):
    for axis, size in enumerate(shape, 1):
        x = x.take(range(size), axis, mode="wrap")
    return x
