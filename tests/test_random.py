import math

import numpy as np
import pytest

import rushlight as rl
from rushlight import nn


def test_the_generator_is_philox():
    """Its published answer for a zero key and counter. We keep the top 24 bits of each word."""
    rl.manual_seed(0)
    words = [0x6627E8D5, 0xE169C58D, 0xBC57AC4C, 0x9B00DBD8]
    assert rl.rand(64)[::16].tolist() == [(word >> 8) / 2**24 for word in words]


@pytest.mark.parametrize(
    ("draw", "cdf"),
    [(rl.rand, lambda x: x), (rl.randn, np.vectorize(lambda x: (1 + math.erf(x / 2**0.5)) / 2))],
)
def test_draws_have_their_distribution_and_are_independent(draw, cdf):
    count = 100_000
    x, later = draw(count).numpy(), draw(count).numpy()
    assert np.abs(cdf(np.sort(x)) - np.arange(count) / count).max() < 2 / math.sqrt(count)
    for other in later, *(np.roll(x, lag) for lag in (1, 16, 32, 64)):
        assert abs(np.corrcoef(x, other)[0, 1]) < 4 / math.sqrt(count)


def test_draws_depend_on_the_seed_and_not_on_threads():
    def draws(seed, threads):
        rl.manual_seed(seed)
        rl.set_num_threads(threads)
        return rl.randn(100_001).tolist()

    assert draws(1, threads=1) == draws(1, threads=5) != draws(2, threads=1)


def test_the_state_can_be_saved():
    rl.rand(3)
    state = rl.get_rng_state()
    first = rl.rand(5).tolist()
    rl.set_rng_state(state)
    assert rl.rand(5).tolist() == first


@pytest.mark.parametrize(
    ("fill", "variance"),
    [
        (nn.init.kaiming_normal_, 2 / 360),
        (lambda w: nn.init.kaiming_uniform_(w, mode="fan_out", nonlinearity="tanh"), 25 / 9 / 1800),
        (nn.init.xavier_normal_, 2 / 2160),
        (lambda w: nn.init.xavier_uniform_(w, gain=2), 8 / 2160),
        (lambda w: w, 1 / 3 / 360),
    ],
)
def test_initial_weights_have_their_variance(fill, variance):
    weight = nn.Conv2d(40, 200, 3).weight
    assert fill(weight) is weight
    assert np.mean(weight.numpy() ** 2) == pytest.approx(variance, rel=0.03)
