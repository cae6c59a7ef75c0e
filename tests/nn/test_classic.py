"""What is particular to network.h. The layers' values and gradients are in the op table."""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight import classic, nn


def test_pooling_windows_are_clipped():
    row = rl.arange(1.0, 6).view(1, 1, 1, 5)
    assert classic.POOLING(3, "mean", 1)(row).flatten().tolist() == pytest.approx([2, 3, 4, 4.5, 5])


@pytest.mark.parametrize(("init", "gain"), [("he", 2), ("xavier", 1)])
@pytest.mark.parametrize(
    ("build", "fan"),
    [
        (lambda init: classic.FC(300, 200, init), 300),
        (lambda init: classic.CONV(30, 200, (3, 4), init=init), 360),
        (lambda init: classic.DECONV(30, 200, (5, 4), 2, init=init), 30 * 3 * 2),
    ],
)
def test_initial_weights(build, fan, init, gain):
    weight = build(init).weight
    assert weight.square().mean().item() == pytest.approx(gain / fan, rel=0.03)
    assert not weight.equal(build(init).weight)


def test_batch_norm_keeps_the_biased_variance_and_evaluates_with_it():
    norm = classic.BN(1, delta=0.75)
    norm(rl.tensor([1.0, 7]).view(2, 1, 1, 1))
    assert {name: value.item() for name, value in norm.state_dict().items()} == {
        "scale": 1,
        "shift": 0,
        "running_mean": 1,
        "running_var": 3,
    }
    assert norm.eval()(rl.full((1, 1, 1, 1), 4.0)).item() == pytest.approx(3 / math.sqrt(3.0001))


def test_bce_clamps_and_has_no_gradient_outside():
    x = rl.tensor([[0.0, 1.0, 0.5]], requires_grad=True)
    loss = classic.BCEloss(x, np.array([[1, 1, 1]]))
    loss.backward()
    assert loss.item() == pytest.approx((-math.log(1e-7) + math.log(2)) / 3)
    assert_allclose(x.grad, [[0, 0, -2 / 3]], rtol=1e-6)


IN_PLACE = {
    "RELU": classic.RELU,
    "LEAKY_RELU": classic.LEAKY_RELU,
    "SIGMOID": classic.SIGMOID,
    "TANH": classic.TANH,
    "BIAS": lambda inplace: classic.BIAS(4, inplace),
    "reshape": lambda inplace: lambda x: classic.reshape(x, 1, -1, 2, inplace),
}


@pytest.mark.parametrize(
    "before",
    [lambda x: x + x, lambda x: classic.dcat(x[:, :1], x[:, 1:]), classic.FC(400, 4)],
)
@pytest.mark.parametrize("build", IN_PLACE.values(), ids=IN_PLACE)
def test_in_place_reuses_the_buffer_and_changes_no_result(build, before):
    def run(inplace):
        rl.manual_seed(0)
        x = rl.randn(2, 4, 10, 10, requires_grad=True)
        hidden = before(x)
        y = build(inplace)(hidden)
        y.backward(rl.randn_like(y))
        assert np.shares_memory(y, hidden) == inplace
        return y, x.grad

    for plain, reused in zip(run(False), run(True), strict=True):
        assert_array_equal(plain, reused)


def test_in_place_layers_lower_the_peak():
    def peak(inplace):
        model = nn.Sequential(classic.BIAS(1), classic.BIAS(1, inplace), classic.TANH(inplace))
        x = rl.rand(1, 1, 1024, 1024)
        rl.reset_peak_memory()
        before = rl.memory_stats().live_bytes
        model(x)
        return (rl.memory_stats().peak_bytes - before) / (4 * x.numel())

    assert peak(inplace=True) < 1.5 < peak(inplace=False)


@pytest.mark.parametrize(("kind", "expected"), [(classic.SGD, -0.6), (classic.ADAM, -0.3)])
def test_the_rate_may_change_between_steps(kind, expected):
    weight = nn.Parameter(rl.zeros(1))
    optimizer = kind([weight], 0.1)
    for _ in range(2):
        optimizer.zero_grad()
        (2 * weight).backward()
        optimizer.step()
        optimizer.lr *= 2
    assert weight.item() == pytest.approx(expected)


def test_parameters_as_one_vector():
    model = nn.Sequential(classic.FC(2, 3), classic.BIAS(3))
    weight = model[0].weight.numpy()
    nn.utils.vector_to_parameters(rl.arange(9.0), model.parameters())
    assert nn.utils.parameters_to_vector(model.parameters()).tolist() == list(range(9))
    assert weight.tolist() == [[0, 1], [2, 3], [4, 5]]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: classic.FC(3, 2, "glorot"), "init must be 'he' or 'xavier'"),
        (lambda: classic.POOLING(2, "min"), "kind must be 'max' or 'mean'"),
        (lambda: classic.BIAS(1)(rl.ones(1, 3, 1, 1)), "BIAS: input has 3 channels"),
        (lambda: classic.GN(4, 0), "group_size must be at least 1"),
        (lambda: classic.MSEloss(rl.ones(2, 3, 1, 1), rl.ones(3, 2)), "the same batch"),
    ],
)
def test_mistakes_are_explained(mistake, message):
    with pytest.raises(ValueError, match=message):
        mistake()
