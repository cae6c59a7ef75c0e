"""Convolutions of random shapes, large enough to be cut into bands, bundles and panels."""

import numpy as np
import pytest
from hypothesis import assume, given, settings, strategies as st

import rushlight as rl
from rushlight.nn import functional as F
from tests.helpers import relative_error
from tests.ops import reference


def pairs(low, high):
    return st.tuples(st.integers(low, high), st.integers(low, high))


channels = st.sampled_from([1, 1, 2, 3, 5, 8, 16, 19, 70])


@settings(max_examples=300)
@given(
    st.integers(1, 5),
    channels,
    channels,
    st.sampled_from([1, 1, 1, 2, 17]),
    pairs(1, 40),
    pairs(1, 5),
    pairs(1, 4),
    pairs(0, 4),
    pairs(1, 3),
)
def test_all_three_passes(batch, inputs, outputs, groups, size, kernel, stride, padding, dilation):
    slack = np.add(size, np.multiply(2, padding)) - np.subtract(kernel, 1) * dilation - 1
    assume(slack.min() >= 0 and groups * inputs * outputs < 5000 and groups * inputs < 200)
    options = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups}
    x = rl.randn(batch, groups * inputs, *size, requires_grad=True)
    weight = rl.randn(groups * outputs, inputs, *kernel, requires_grad=True)
    y = F.conv2d(x, weight, **options)
    upstream, direction = rl.randn_like(y), rl.randn_like(weight)
    y.backward(upstream)

    x64, weight64, upstream64, direction64 = (
        np.float64(t.numpy()) for t in (x, weight, upstream, direction)
    )
    assert relative_error(y, reference.conv2d(x64, weight64, **options)) < 1e-5
    expected = reference.conv_transpose2d(
        upstream64, weight64, output_padding=slack % stride, **options
    )
    assert relative_error(x.grad, expected) < 1e-5
    # The result is linear in the weight, so its slope along a direction is exact.
    slope = np.sum(reference.conv2d(x64, direction64, **options) * upstream64)
    assert abs(np.sum(weight.grad.numpy() * direction64) - slope) <= 3e-5 * np.linalg.norm(
        weight.grad
    )


@pytest.mark.parametrize(
    ("inputs", "outputs", "groups", "size", "kernel"),
    [(400, 21, 1, (12, 12), (5, 5)), (3, 3, 3, (2, 9000), (1, 2)), (7, 9, 1, (1, 9000), (1, 9))],
)
def test_products_so_deep_that_they_are_summed_in_runs(inputs, outputs, groups, size, kernel):
    x = rl.randn(2, inputs, *size)
    layer = rl.nn.Conv2d(inputs, outputs, kernel, groups=groups)
    y = layer(x)
    upstream, direction = rl.randn_like(y), rl.randn_like(layer.weight)
    y.backward(upstream)

    x64, weight, bias = (np.float64(t.numpy()) for t in (x, layer.weight, layer.bias))
    assert relative_error(y, reference.conv2d(x64, weight, bias, groups=groups)) < 1e-5
    slope = np.sum(reference.conv2d(x64, direction.numpy(), groups=groups) * upstream.numpy())
    gradient = np.float64(layer.weight.grad.numpy())
    assert abs(np.sum(gradient * direction.numpy()) - slope) <= 3e-5 * np.linalg.norm(gradient)
