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


def frequencies(draws, count):
    return np.bincount(draws.flatten().numpy(), minlength=count) / draws.numel()


def test_integers_and_shuffles_are_uniform():
    assert frequencies(rl.randint(-3, 4, (70_001,)) + 3, 7) == pytest.approx([1 / 7] * 7, rel=0.05)
    assert sorted(rl.randperm(1000).tolist()) == list(range(1000))
    shuffles = rl.stack([rl.randperm(3) for _ in range(6000)])
    shares = frequencies(shuffles[:, 0] * 3 + shuffles[:, 1], 9)
    assert shares[[1, 2, 3, 5, 6, 7]] == pytest.approx([1 / 6] * 6, rel=0.1)


def test_multinomial_follows_its_weights():
    weights, expected = rl.tensor([0.0, 1, 0, 3, 6]), pytest.approx([0, 0.1, 0, 0.3, 0.6], rel=0.05)
    assert frequencies(rl.multinomial(weights, 50_000, replacement=True), 5) == expected
    assert frequencies(rl.multinomial(weights.expand(50_000, 5), 1), 5) == expected
    distinct = rl.multinomial(weights.expand(50_000, 5), 3)
    assert frequencies(distinct[:, 0], 5) == expected
    assert (distinct.sort().values == rl.tensor([1, 3, 4])).all()
    for bad in weights - 1, weights * 0, weights / 0:
        with pytest.raises(ValueError, match="multinomial"):
            rl.multinomial(bad, 1)


def test_dropout_keeps_the_mean_and_drops_whole_channels_in_2d():
    x = rl.ones(200, 100, 2, 2)
    for layer in nn.Dropout(0.2), nn.Dropout2d(0.2):
        y = layer(x)
        assert set(y.flatten().tolist()) == {0, 1.25} and y.mean().item() == pytest.approx(
            1, rel=0.02
        )
        assert y.amin((2, 3)).equal(y.amax((2, 3))) == isinstance(layer, nn.Dropout2d)
        assert layer.eval()(x) is x
    assert not nn.Dropout(1)(x).any()
