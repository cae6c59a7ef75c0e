"""Sums of millions of equal values, whose rounding errors all lean the same way."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F
from tests.helpers import relative_error
from tests.ops.checks import every_device

pytestmark = [every_device, pytest.mark.parametrize("value", [0.7, 0.1])]

SIDE = 1024
COUNT = 2 * SIDE * SIDE


@pytest.fixture
def full(value, device):
    return lambda *shape: rl.full(shape, value, device=device)


def check(result, expected, rtol=1e-6):
    assert_allclose(result.detach().cpu().numpy(), expected, rtol=rtol)


def gradient(function, x, value):
    """Of x, where that of every result is `value`."""
    x.requires_grad_()
    y = function(x)
    y.backward(rl.full_like(y, value))
    return x.grad


@pytest.mark.parametrize("side", [7, 100, 1024, 2048])
@pytest.mark.parametrize("channels_last", [False, True])
def test_pools(side, channels_last, full, value):
    x = full(1, side, side, 2).permute(0, 3, 1, 2) if channels_last else full(1, 2, side, side)
    check(F.adaptive_avg_pool2d(x, 1), value)
    check(F.adaptive_avg_pool2d(x, (2, 3)), value)
    check(F.avg_pool2d(x, side), value)
    check(F.avg_pool2d(x, (side, 1)), value)
    check(gradient(nn.AdaptiveAvgPool2d(1), x, value), value / side**2)


def test_gradients_of_pools(full, value):
    check(gradient(nn.Upsample(scale_factor=SIDE), full(1, 1, 1, 2), value), value * SIDE**2)
    check(gradient(nn.AdaptiveAvgPool2d(SIDE), full(1, 1, 1, 1), value), value * SIDE**2)
    peak = full(1, 1, 127, 127)
    peak[0, 0, 63, 63] = 9
    check(gradient(nn.MaxPool2d(64, 1), peak, value).max(), value * 64**2)


@pytest.mark.parametrize("shape", [(COUNT,), (COUNT // 4, 3), (COUNT // 64, 70)])
def test_reductions(shape, full, value):
    x, count = full(*shape), shape[0]
    check(x.sum(0), value * count)
    check(x.mean(0), value)
    check(x.cumsum(0)[-1], value * count)
    check(x.norm(dim=0), value * count**0.5)
    check(x.logsumexp(0), value + math.log(count))
    check(gradient(lambda bias: x + bias, full(*shape[1:]), value), value * count)
    x[::2] *= -1
    check(x.var(0, correction=0), value**2)


@pytest.mark.parametrize("shape", [(1, COUNT), (2, 1000, 40)])
def test_softmax(shape, full, value):
    x = -full(*shape)
    x[:, 0] = 0
    total = 1 + (shape[1] - 1) * math.exp(-value)
    check(x.softmax(1)[:, 0], 1 / total)
    slopes = gradient(lambda x: x.log_softmax(1), x, value)
    check(value - slopes[:, 0], value * shape[1] / total, rtol=3e-6)  # exp() of a rounded log


def test_losses_and_clipping(full, value, device):
    check(F.mse_loss(full(COUNT), 2 * full(COUNT)), value**2)
    labels = rl.zeros(COUNT, dtype=rl.int64, device=device)
    check(F.nll_loss(full(COUNT, 2), labels, weight=full(2)), -value)
    weight = nn.Parameter(full(COUNT))
    weight.grad = full(COUNT)
    check(nn.utils.clip_grad_norm_([weight], 1), value * COUNT**0.5)


@pytest.mark.parametrize(
    ("build", "shape"),
    [
        (lambda: nn.BatchNorm1d(2), (2 * COUNT, 2)),
        (lambda: nn.BatchNorm2d(64), (8, 64, 128, 128)),
        (lambda: nn.GroupNorm(1, 2), (1, 2, 2 * SIDE, SIDE)),
        (lambda: nn.GroupNorm(1, 2), (COUNT // 16, 2, 2)),
        (lambda: nn.GroupNorm(1, 2), (COUNT // 64, 2, 64)),
        (lambda: nn.LayerNorm(2), (COUNT, 2)),
        (lambda: nn.LayerNorm(2 * COUNT), (1, 2 * COUNT)),
    ],
)
def test_norms(build, shape, full, value, device):
    layer, x = build().to(device), full(*shape)
    (x[::2] if isinstance(layer, nn.BatchNorm1d) else x[..., ::2]).neg_()
    y = layer(x)
    size = value / math.sqrt(value**2 + layer.eps)
    check(y.abs(), size)
    terms = x.numel() // layer.bias.numel()
    check(rl.autograd.grad(y, layer.bias, x.abs(), retain_graph=True)[0], value * terms)
    check(rl.autograd.grad(y, layer.weight, x)[0], value * size * terms)


@pytest.mark.parametrize(("rows", "columns"), [(1, 1), (3, 2), (1, 20), (20, 1)])
def test_thin_products(rows, columns, full, value):
    depth = COUNT // max(rows, columns)
    left, expected = full(rows, depth), depth * value**2
    check(left @ full(depth, columns), expected)
    check(full(depth, rows).T @ full(depth, columns), expected)
    weight, bias = full(columns, depth), full(columns)
    check(F.linear(left, weight, bias), expected + value)
    check(rl.freeze(lambda x: F.linear(x, weight, bias).relu(), left)(left), expected + value)


def test_deep_products_of_uneven_values(value, device):
    left, right, bias = rl.randn(50, 9001), rl.randn(9001, 37), rl.randn(37)
    expected = np.float64(left.numpy()) @ right.numpy() + value * bias.numpy()
    for weight in right.T, right.T.contiguous():
        for rows in 2, 50:
            operands = left[:rows], weight, value * bias
            result = F.linear(*(operand.to(device) for operand in operands))
            assert relative_error(result.cpu(), expected[:rows]) < 1e-6


def test_the_error_of_a_wide_product_does_not_grow_with_its_depth(full, value):
    """It stays that of one block of 512 terms."""
    check(full(COUNT, 8).T @ full(COUNT, 8), COUNT * value**2, rtol=512 * 2**-26)


@pytest.mark.parametrize(("inputs", "groups"), [(1, 1), (3, 3), (8, 1)])
def test_convolutions_of_long_signals(inputs, groups, full, value):
    length = COUNT // 16
    x, weight = full(1, inputs, length + 2), full(groups, inputs // groups, length)
    bias = full(groups)

    def convolve(x):
        return F.conv1d(x, weight, bias, groups=groups).relu()

    expected = inputs // groups * length * value**2 + value
    check(convolve(x), expected)
    check(rl.freeze(convolve, x)(x), expected)
    short = full(groups, inputs // groups, 3)
    slopes = gradient(lambda weight: F.conv1d(x, weight, groups=groups), short, value)
    check(slopes, length * value**2)


def test_sums_through_indices(full, value, device):
    indices = rl.ones(COUNT, dtype=rl.int64, device=device)
    check(full(3).scatter_add(0, indices, full(COUNT))[1], value * (COUNT + 1))
    check(gradient(lambda x: x[indices], full(3), value)[1], value * COUNT)
    rows = indices[:100_000]
    check(gradient(lambda table: F.embedding(rows, table), full(50, 20), value)[1], value * 100_000)
