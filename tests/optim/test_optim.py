import math

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight import nn, optim
from tests.helpers import relative_error

SIZES = [1, 15, 16, 17, 1025, 70_001]


def trained(make_optimizer, gradients, start):
    weights = [nn.Parameter(rl.tensor(values)) for values in start]
    optimizer = make_optimizer(weights)
    for step in gradients:
        for weight, gradient in zip(weights, step, strict=True):
            weight.grad = rl.tensor(gradient)
        optimizer.step()
    return weights


@pytest.fixture
def draws():
    random = np.random.default_rng(0)
    start, *gradients = (
        [random.normal(size=size).astype(np.float32) for size in SIZES] for _ in range(6)
    )
    return gradients, start


def test_sgd_with_momentum_follows_its_formula(draws):
    weights = trained(lambda p: optim.SGD(p, 0.1, momentum=0.9, weight_decay=0.01), *draws)
    for index, weight in enumerate(weights):
        expected, velocity = draws[1][index].astype(np.float64), 0
        for step in draws[0]:
            velocity = 0.9 * velocity + step[index] + 0.01 * expected
            expected = expected - 0.1 * velocity
        assert relative_error(weight, expected) < 1e-6


def test_adam_follows_its_formula(draws):
    weights = trained(lambda p: optim.Adam(p, 0.1), *draws)
    for index, weight in enumerate(weights):
        expected, mean, square = draws[1][index].astype(np.float64), 0, 0
        for t, step in enumerate(draws[0], 1):
            gradient = step[index].astype(np.float64)
            mean, square = 0.9 * mean + 0.1 * gradient, 0.999 * square + 0.001 * gradient**2
            expected = expected - 0.1 * mean / (1 - 0.9**t) / (
                np.sqrt(square / (1 - 0.999**t)) + 1e-8
            )
        assert relative_error(weight, expected) < 1e-6


@pytest.mark.parametrize("steps", [1, 2, 3])
def test_adams_first_steps_are_the_rate(steps):
    (weight,) = trained(lambda p: optim.Adam(p, 0.1), [[[1.0]]] * steps, [[0.0]])
    assert weight.item() == pytest.approx(-0.1 * steps, rel=1e-6)


def test_groups_have_their_own_options_and_changes_reach_the_step():
    a, b, idle = (nn.Parameter(rl.zeros(1)) for _ in range(3))
    optimizer = optim.SGD([{"params": [a, idle]}, {"params": b, "lr": 10}], lr=1)
    (a + b).backward()
    optimizer.step()
    optimizer.param_groups[0]["lr"] = 0.5
    optimizer.step()
    assert [a.item(), b.item(), idle.item()] == [-1.5, -20, 0]


def test_a_step_leaves_parameters_where_they_are_even_if_strided():
    memory = np.zeros((4, 6), np.float32)
    weight = nn.Parameter(rl.from_numpy(memory[:, ::2].T))
    (weight * rl.tensor([1.0, 2, 3, 4])).sum().backward()
    optim.SGD([weight, weight], lr=1, momentum=0.5).step()
    assert_allclose(memory, np.outer([-1, -2, -3, -4], [1, 0, 1, 0, 1, 0]))


def test_zero_grad_drops_or_clears():
    weight = nn.Parameter(rl.ones(2))
    optimizer = optim.SGD([weight])
    weight.sum().backward()
    optimizer.zero_grad(set_to_none=False)
    assert weight.grad.tolist() == [0, 0]
    optimizer.zero_grad()
    assert weight.grad is None


def test_the_cosine_schedule_follows_its_formula_past_its_end():
    optimizer = optim.SGD([nn.Parameter(rl.zeros(1))], lr=2)
    schedule = optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=7, eta_min=0.5)
    for step in range(30):
        assert optimizer.param_groups[0]["lr"] == pytest.approx(
            0.5 + 1.5 * (1 + math.cos(math.pi * step / 7)) / 2
        )
        schedule.step()


@pytest.mark.parametrize(
    ("build", "message"),
    [
        (lambda p: optim.Adam([]), "no parameters"),
        (lambda p: optim.Adam([p], lr=-1), "lr must be at least 0.*-1"),
        (lambda p: optim.Adam([p], betas=(1, 0.9)), "first beta.*below 1"),
        (lambda p: optim.SGD([p], nesterov=True), "nesterov needs momentum"),
        (lambda p: optim.SGD([p * 2]), "only leaves"),
        (lambda p: optim.SGD([{"params": [p]}, {"params": [p]}]), "more than one group"),
        (
            lambda p: optim.lr_scheduler.CosineAnnealingLR(optim.SGD([p]), 0),
            "T_max must be at least 1",
        ),
    ],
)
def test_senseless_settings_are_refused(build, message):
    with pytest.raises(ValueError, match=message):
        build(nn.Parameter(rl.zeros(1)))
