"""A convolution's output depends on its own window alone, whatever the other pixels hold."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F
from tests.ops import reference
from tests.ops.checks import every_device

pytestmark = every_device

MARKERS = [math.nan, math.inf, -math.inf, 3e38, -3e30, 1e6, -9999]

# With few outputs, pixels are bundled. With many channels, 3x3 kernels take Winograd's method.
LAYERS = {
    "1_to_1": lambda: nn.Conv2d(1, 1, 3, padding=1),
    "3_to_2": lambda: nn.Conv2d(3, 2, 3, padding=1),
    "16_to_3_pointwise": lambda: nn.Conv2d(16, 3, 1),
    "strided": lambda: nn.Conv2d(2, 3, 5, 2, 2),
    "dilated": lambda: nn.Conv2d(2, 2, 3, padding=2, dilation=2),
    "depthwise": lambda: nn.Conv2d(6, 6, 3, padding=1, groups=6),
    "transposed": lambda: nn.ConvTranspose2d(3, 2, 4, 2, 1),
    "64_to_64": lambda: nn.Conv2d(64, 64, 3, padding=1),
    "35_to_43_unpadded": lambda: nn.Conv2d(35, 43, 3),
    "32_to_32_padded_widely": lambda: nn.Conv2d(32, 32, 3, padding=4),
    "48_to_32_transposed": lambda: nn.ConvTranspose2d(48, 32, 3),
}
every_layer = pytest.mark.parametrize("build", LAYERS.values(), ids=LAYERS)


def marked(x, marker, places=((0, 7, 9), (1, -1, 0), (1, 3, -2))):
    x = x.clone()
    for image, row, column in places:
        x[image, 0, row, column] = marker
    return x


def check_markers(linear_map, x, reached):
    clean = linear_map(x).cpu().numpy()
    for marker in MARKERS:
        result = linear_map(marked(x, marker)).cpu().numpy()
        assert_allclose(result[~reached], clean[~reached], atol=2e-5)
        assert_array_equal(np.isfinite(result), ~reached | math.isfinite(marker))
        assert math.isnan(marker) or not np.isnan(result).any()
        assert_array_equal(result[2], clean[2])


def counting(build):
    """A layer that is nonzero exactly where a pixel reaches."""
    layer = build()
    nn.init.ones_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


def input_gradient(layer, x, upstream):
    x = x.detach().requires_grad_()
    layer(x).backward(upstream)
    return x.grad


@every_layer
@pytest.mark.parametrize("frozen", [False, True])
def test_a_marker_reaches_only_its_windows(build, frozen, device):
    layer = build().to(device)
    x = rl.rand(3, layer.in_channels, 22, 75, device=device)
    reached = counting(build)(marked(rl.zeros(x.shape), 1)).numpy() > 0.5
    check_markers(rl.freeze(layer, x) if frozen else layer, x, reached)


@every_layer
def test_a_marker_in_the_gradient_reaches_only_its_windows(build, device):
    layer = build().to(device)
    x = rl.rand(3, layer.in_channels, 22, 30, device=device)
    upstream = rl.rand(layer(x).shape, device=device)
    ones = marked(rl.zeros(upstream.shape), 1)
    reached = input_gradient(counting(build), x.cpu(), ones).numpy() > 0.5
    check_markers(lambda upstream: input_gradient(layer, x, upstream), upstream, reached)


def test_a_nan_in_a_signal_reaches_only_its_windows(device):
    x = rl.rand(1, 2, 100)
    x[0, 1, 50] = math.nan
    y = nn.Conv1d(2, 1, 5).to(device)(x.to(device))
    assert y.isnan().flatten().nonzero().flatten().tolist() == [46, 47, 48, 49, 50]


@pytest.mark.parametrize("channels", [2, 40])
@pytest.mark.parametrize("marker", [math.nan, 1e6])
@pytest.mark.parametrize("activation", [rl.relu, F.elu])
def test_what_is_fused_or_accumulated_is_applied_once(channels, marker, activation, device):
    layer = nn.Conv2d(channels, channels, 3, padding=1).to(device)
    x = marked(rl.rand(2, channels, 23, 26, device=device), marker)
    x[0, :, 14:19, 3:8] = 0

    def block(x):
        return activation(layer(x) + x)

    assert_allclose(rl.freeze(block, x)(x).cpu(), block(x).cpu(), rtol=1e-4, atol=2e-5)
    once = input_gradient(layer, x, x)
    twice = input_gradient(lambda x: layer(x) + layer(x), x, x)
    assert_allclose(twice.cpu(), 2 * once.cpu(), rtol=1e-5)


def test_the_threads_do_not_change_which_tiles_go_the_direct_way(device):
    layer = nn.Conv2d(40, 72, 3, padding=1).to(device)
    x = (3 * rl.randn(2, 1, 23, 70)).exp().to(device) * rl.randn(2, 40, 23, 70, device=device)

    def bits(threads):
        rl.set_num_threads(threads)
        layer.zero_grad()
        y = layer(x)
        results = y, input_gradient(layer, x, y.detach()), layer.weight.grad
        return [result.cpu().numpy().tobytes() for result in results]

    assert bits(1) == bits(2) == bits(7)


@pytest.mark.parametrize("marker", [-3e30, 1e6, -9999])
def test_a_marker_whose_outputs_are_masked_leaves_the_weights_gradient_alone(marker, device):
    x, upstream = rl.rand(4, 32, 24, 24), rl.randn(4, 32, 24, 24)
    upstream[0, :, 5:8, 8:11] = 0

    def gradient(value):
        x[0, :, 6, 9] = value
        weight = rl.randn(32, 32, 3, 3, device=device, requires_grad=True)
        F.conv2d(x.to(device), weight, padding=1).backward(upstream.to(device))
        return weight.grad.cpu()

    assert_allclose(gradient(marker), gradient(0), atol=1e-3)


@pytest.mark.parametrize(("inputs", "outputs"), [(1, 2), (16, 1), (32, 32)])
@pytest.mark.parametrize("marker", [math.nan, math.inf])
def test_a_corner_reaches_four_taps_of_the_weights_gradient(inputs, outputs, marker, device):
    layer = nn.Conv2d(inputs, outputs, 3, padding=1).to(device)
    x = marked(rl.rand(4, inputs, 24, 24, device=device), marker, [(1, 0, 0)])
    layer(x).sum().backward()
    gradient = layer.weight.grad.cpu().numpy()
    assert_array_equal(gradient[:, 0, :2, :2], marker)
    assert np.count_nonzero(~np.isfinite(gradient)) == 4 * outputs


@pytest.mark.parametrize("frozen", [False, True])
@pytest.mark.parametrize(
    "taps",
    [np.ones((3, 3)), np.outer([1, 2, 1], [1, 0, -1]), np.outer([1, 2, 1], [1, 2, 1]) / 16],
    ids=["ones", "sobel", "binomial"],
)
def test_a_filter_of_whole_numbers_counts_exactly(taps, frozen, device):
    mask = (rl.rand(2, 32, 32, 32) < 0.7).float()
    mask[:, :, 10:17, 9:16] = 0
    weight = rl.tensor(np.tile(taps, (32, 32, 1, 1)), dtype=rl.float32)
    weight[:5] = rl.randn(5, 32, 3, 3)
    expected = reference.conv2d(np.float64(mask.numpy()), np.float64(weight.numpy()), padding=1)
    mask, weight = mask.to(device), weight.to(device)

    def count(x):
        return F.conv2d(x, weight, padding=1)

    counts = (rl.freeze(count, mask) if frozen else count)(mask).cpu().numpy()
    assert_array_equal(counts[:, 5:], expected[:, 5:])
    assert not counts[:, :, 11:16, 10:15].any()


def test_gradients_of_whole_numbers_count_exactly(device):
    x = rl.ones(4, 32, 24, 24, device=device, requires_grad=True)
    weight = rl.ones(32, 32, 3, 3, device=device, requires_grad=True)
    F.conv2d(x, weight, padding=1).sum().backward()
    taps, pixels = [2, *[3] * 22, 2], [23, 24, 23]
    assert (x.grad.cpu().numpy() == 32 * np.outer(taps, taps)).all()
    assert (weight.grad.cpu().numpy() == 4 * np.outer(pixels, pixels)).all()


def test_a_window_of_zeros_gives_zero_under_any_filter(device):
    x = rl.rand(2, 32, 32, 32, device=device)
    x[:, :, 10:17, 9:16] = 0
    y = nn.Conv2d(32, 32, 3, padding=1, bias=False).to(device)(x)
    assert not y[:, :, 11:16, 10:15].any()
