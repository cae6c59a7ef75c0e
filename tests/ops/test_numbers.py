"""Extreme values, where careless kernels go wrong."""

import math
import operator

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F
from tests.ops.checks import every_device

INF, NAN = math.inf, math.nan


def leaf(values):
    return rl.tensor(values, dtype=rl.float32, requires_grad=True)


@pytest.mark.parametrize(
    ("scores", "label", "loss", "gradient"),
    [
        ([3e8, 3e8], 0, math.log(2), [-0.5, 0.5]),
        ([1000, 0], 1, 1000, [1, -1]),
        ([0, -INF, 0], 0, math.log(2), [-0.5, 0, 0.5]),
    ],
)
def test_cross_entropy_of_extreme_scores(scores, label, loss, gradient):
    x = leaf([scores])
    result = F.cross_entropy(x, rl.tensor([label]))
    result.backward()
    assert result.item() == pytest.approx(loss, rel=1e-6)
    assert_allclose(x.grad, [gradient], atol=1e-7)


@pytest.mark.parametrize("smoothing", [0, 0.1])
def test_a_batch_of_ignored_labels_leaves_no_gradient(smoothing):
    scores = rl.randn(2, 3, requires_grad=True)
    F.cross_entropy(scores, rl.tensor([-100, -100]), label_smoothing=smoothing).backward()
    assert scores.grad.tolist() == [[0, 0, 0]] * 2


def test_softmax_gradient_has_its_off_diagonal_part():
    x = leaf([0, 0])
    F.softmax(x, 0).backward(rl.tensor([1.0, 0.0]))
    assert x.grad.tolist() == [0.25, -0.25]


def test_softmax_of_masked_and_broken_scores():
    assert F.softmax(rl.tensor([500.0, -INF, 500]), 0).tolist() == [0.5, 0, 0.5]
    assert np.isnan(F.softmax(rl.tensor([1.0, NAN, 2]), 0).numpy()).all()


@pytest.mark.parametrize(("function", "low"), [(rl.sigmoid, 0), (rl.tanh, -1)])
@pytest.mark.parametrize("size", [100, 1e30, INF])
def test_saturation_in_the_vector_body_and_tail(function, low, size):
    x = leaf([size, -size] * 9 + [size])
    y = function(x)
    y.sum().backward()
    assert_array_equal(y, [1, low] * 9 + [1])
    assert_array_equal(x.grad, np.zeros(19))


@pytest.mark.parametrize(
    "name",
    [
        "exp",
        "log",
        "log1p",
        "sqrt",
        "sin",
        "cos",
        "tanh",
        "abs",
        "floor",
        "ceil",
        "round",
        "square",
    ],
)
def test_functions_at_the_edges_of_their_domains(name):
    x = np.array(
        [0, -1, 1, 1e-20, 1e-6, 87, 88.5, 89, -87, -200, 1e6, 3e38, INF, -INF, NAN, 0.5, 2.5],
        np.float32,
    )
    with np.errstate(all="ignore"):
        expected = getattr(np, name)(x.astype(np.float64)).astype(np.float32)
    assert_allclose(getattr(rl, name)(x), expected, rtol=2e-6, atol=2e-38)


def test_erf_near_zero_and_in_its_tails():
    x = np.array([0, 1e-20, -1e-6, 0.5, -2.5, 3.9, 4.1, -87, 3e38, INF, -INF, NAN], np.float32)
    assert_allclose(rl.erf(x), [math.erf(value) for value in x], rtol=2e-6)


def test_running_sums_of_nothing_of_one_value_and_in_a_given_dtype():
    assert rl.zeros(3, 0).cumsum(1).shape == (3, 0)
    assert rl.tensor(2.5).cumsum(-1).tolist() == 2.5
    small = rl.tensor([200, 100], dtype=rl.uint8)
    assert small.cumsum(0).tolist() == [200, 300]
    assert small.cumsum(0, dtype=rl.uint8).tolist() == [200, 44]
    assert small.cumsum(0, dtype=rl.float64).dtype == rl.float64
    with pytest.raises(IndexError, match="cumsum"):
        small.cumsum(1)


def test_powers_of_every_kind_of_base_and_exponent():
    sizes = np.array([0, 1e-20, 0.5, 1, 2, 2.5, 3, 2**24 - 1, 3e38, INF, NAN], np.float32)
    x, y = np.meshgrid(*[np.concatenate([sizes, -sizes])] * 2)
    with np.errstate(all="ignore"):
        expected = np.power(x.astype(np.float64), y).astype(np.float32)
    result = (rl.tensor(x) ** rl.tensor(y)).numpy()
    assert_allclose(result, expected, rtol=2e-6, atol=2e-38)
    assert (np.signbit(result) == np.signbit(expected))[~np.isnan(expected)].all()


@pytest.mark.parametrize(
    "normalise",
    [
        lambda x: nn.BatchNorm1d(1)(x.view(-1, 1)),
        lambda x: nn.GroupNorm(1, 1)(x.view(1, 1, -1)),
        lambda x: nn.GroupNorm(1, len(x))(x.view(1, -1)),
    ],
)
def test_norms_of_large_and_constant_values(normalise):
    assert_allclose(
        normalise(rl.tensor([9999.0, 10001])).flatten(), [-0.999995, 0.999995], rtol=2e-7
    )
    assert_array_equal(normalise(rl.full((9,), 100.0)).flatten(), np.zeros(9))
    outlier = np.random.default_rng(0).normal(1000, 1, 100_000).astype(np.float32)
    outlier[0] = 0
    assert normalise(rl.tensor(outlier)).numpy().std(dtype=np.float64) == pytest.approx(1, rel=1e-5)


def test_batch_norm_refuses_one_value_per_channel():
    norm = nn.BatchNorm2d(3)
    with pytest.raises(ValueError, match=r"more than one value per channel.*\[1, 3, 1, 1\]"):
        norm(rl.ones(1, 3, 1, 1))
    assert norm.running_var.tolist() == [1, 1, 1]
    assert norm.num_batches_tracked.item() == 0


def test_a_window_of_minus_infinity_keeps_its_gradient_inside():
    x = leaf([[[[1, 2, -INF, -INF], [3, 4, -INF, -INF]]]])
    y = F.max_pool2d(x, 2)
    y.backward(rl.tensor([[[[1.0, 5.0]]]]))
    assert y.tolist() == [[[[4, -INF]]]]
    assert x.grad.tolist() == [[[[0, 0, 5, 0], [0, 1, 0, 0]]]]


def test_the_first_of_tied_maxima_gets_the_gradient():
    x = leaf(np.ones((1, 1, 2, 2)))
    F.max_pool2d(x, 2).sum().backward()
    assert x.grad.flatten().tolist() == [1, 0, 0, 0]


def test_relu_has_no_slope_at_zero():
    x = leaf([-1, 0, 1])
    x.relu().sum().backward()
    assert x.grad.tolist() == [0, 0, 1]


@pytest.mark.parametrize("place", range(4))
@pytest.mark.parametrize(
    "function",
    [
        rl.relu,
        F.leaky_relu,
        rl.sigmoid,
        rl.amax,
        rl.amin,
        lambda x: x.clamp(0, 1),
        lambda x: x.maximum(x * 0 + 9),
        lambda x: F.max_pool2d(x, 2),
        lambda x: F.avg_pool2d(x, 2),
    ],
)
def test_nan_comes_out(function, place):
    x = np.arange(4, dtype=np.float32)
    x[place] = NAN
    assert np.isnan(function(rl.tensor(x).view(1, 1, 2, 2)).numpy()).sum() == 1
    assert rl.tensor(x).argmax().item() == place


def test_binary_cross_entropy_at_zero_and_one():
    x = leaf([0, 1, 0, 1])
    losses = F.binary_cross_entropy(x, rl.tensor([0.0, 1, 1, 0]), reduction="none")
    losses.sum().backward()
    assert losses.tolist() == [0, 0, 100, 100]
    assert np.isfinite(x.grad.numpy()).all()


@pytest.mark.parametrize("columns", [1, 3, 40])
def test_long_sums_are_as_accurate_as_numpys(columns):
    rows = 20_000_000 // columns
    x = np.full((rows, columns), 0.1, np.float32)
    exact = rows * np.float64(x[0, 0])
    numpys_error = abs(np.ascontiguousarray(x[:, 0]).sum() / exact - 1)
    bound = max(numpys_error, 2 * np.finfo(np.float32).eps)
    assert_allclose(rl.from_numpy(x).sum(0), exact, rtol=bound)
    assert_allclose(rl.from_numpy(x).mean(0), exact / rows, rtol=bound)


def test_adam_flushes_moments_that_would_turn_subnormal():
    """Arithmetic on subnormals is what makes such steps slow."""
    weight = nn.Parameter(rl.zeros(1000))
    optimizer = rl.optim.Adam([weight])
    weight.grad = rl.ones(1000)
    smallest_normal = np.finfo(np.float32).tiny
    for _ in range(2000):
        optimizer.step()
        weight.grad.zero_()
        mean = optimizer.state[weight]["exp_avg"].numpy()
        assert ((mean == 0) | (mean >= smallest_normal)).all()
    assert not mean.any()


@every_device
def test_bytes_do_not_wrap_on_their_way_to_a_wider_result(device):
    u = rl.tensor([200, 100], dtype=rl.uint8, device=device)
    for dtype in rl.float32, rl.int64:
        zeros = rl.zeros(2, dtype=dtype, device=device)
        assert zeros.add(u, alpha=2).tolist() == [400, 200]
        assert zeros.clone().sub_(u, alpha=3).tolist() == [-600, -300]
        assert zeros.clone().addcmul_(u, u).tolist() == [40000, 10000]
        assert zeros.clone().addcmul_(u, u > 150, value=2).tolist() == [400, 0]
    assert rl.add(0.5, u, alpha=2).tolist() == [400.5, 200.5]
    assert rl.zeros(2, device=device).add(u.long() * 2**55, alpha=4)[0].item() == 800 * 2.0**55
    assert u.lerp(u.flip(0), rl.full((2,), 0.25, device=device)).tolist() == [175, 125]
    assert u.isclose(u + 1, atol=1).all()
    assert u.add(u, alpha=2).tolist() == [600 % 256, 300 % 256]


@every_device
@pytest.mark.parametrize("dtype", [rl.int64, rl.uint8])
@pytest.mark.parametrize(
    "divide", [operator.floordiv, operator.mod, operator.ifloordiv, operator.imod]
)
def test_integer_division_by_zero_is_an_error(divide, dtype, device):
    x = rl.full((100_000,), 7, dtype=dtype, device=device)
    divisors = rl.full_like(x, 2)
    frozen = rl.freeze(lambda x, y: divide(x.clone(), y), (x[:3], divisors[:3]))
    divisors[-5] = 0
    for function, y in (divide, 0), (divide, divisors), (frozen, divisors):
        with pytest.raises(RuntimeError, match="integer division or remainder by zero"):
            function(x.clone(), y).tolist()
    assert divide(x[:0], 0).tolist() == []
    assert not divide(x.float(), 0).isfinite().any()
    assert divide(x, 2)[0].item() == divide(7, 2)


def test_integers_have_no_negative_powers():
    with pytest.raises(RuntimeError, match="negative integer power"):
        rl.tensor([0, 2]) ** -1
    assert (rl.tensor([0, 2]) ** -1.0).tolist() == [INF, 0.5]


@every_device
@pytest.mark.parametrize(
    ("values", "function", "expected"),
    [
        ([1, 0, 4], lambda x: x.norm(0.5), [3, 0, 1.5]),
        ([-1, 0, 0], lambda x: x.norm(0.1), [-1, 0, 0]),
        ([[0, 0], [0, 2]], lambda x: x.norm(0.7, dim=1), [[0, 0], [0, 1]]),
        *[([0, 0], lambda x, p=p: x.norm(p), [0, 0]) for p in (0.5, 1, 1.5, 2, 3, INF)],
        ([2, 2], rl.std, [0, 0]),
    ],
)
def test_norms_have_no_slope_at_zero(values, function, expected, device):
    x = leaf(values)
    function(x.to(device)).sum().backward()
    assert_allclose(x.grad, expected, rtol=1e-6)


@every_device
@pytest.mark.parametrize("dtype", [np.uint8, bool])
@pytest.mark.parametrize("shape", [(300_001,), (70_001, 3), (2, 70_001), (300, 7, 1100), (5, 1)])
def test_reductions_of_bytes(shape, dtype, device):
    random = np.random.default_rng(0)
    noise = random.integers(0, 256, shape, np.uint8)
    for raw in noise, np.full_like(noise, 255), noise * (random.random(shape) < 1e-4):
        x = rl.from_numpy(raw.view(dtype)).to(device)  # any nonzero byte is true
        values = raw.astype(dtype)
        for axis in None, *range(len(shape)):
            for name in "sum", "amax", "amin", "any", "all", "argmax", "argmin":
                assert_array_equal(getattr(x, name)(axis).cpu(), getattr(np, name)(values, axis))
            assert_allclose(x.mean(axis, dtype=rl.float32).cpu(), values.mean(axis), rtol=2e-7)


@pytest.mark.parametrize("dtype", [rl.uint8, rl.bool])
@pytest.mark.parametrize(
    "function",
    [
        *[rl.max, rl.min, rl.sum, rl.any, rl.all, rl.argmax],
        lambda x: x.sum(0, dtype=rl.int64),
        lambda x: x.mean(dtype=rl.float32),
        lambda x: x.view(-1, 8).any(1),
        lambda x: x.view(8, -1).amax(0),
    ],
)
def test_reductions_of_bytes_make_no_wider_copy(function, dtype):
    x = rl.ones(4096, 4096, dtype=dtype)
    rl.reset_peak_memory()
    function(x)
    assert rl.memory_stats().peak_bytes - rl.memory_stats().live_bytes < x.numel() / 2
