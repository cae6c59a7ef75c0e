import time

import pytest

import rushlight as rl
from rushlight import nn


class Slow(rl.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.numpy().copy()

    @staticmethod
    def backward(ctx, gradient):
        time.sleep(0.02)
        return gradient.exp()


def test_time_goes_to_ops_layers_and_phases():
    model = nn.Sequential(nn.Linear(3, 4), nn.Sequential(nn.Tanh(), nn.Linear(4, 1)))
    optimizer, x = rl.optim.Adam(model.parameters()), rl.ones(2, 3)
    frozen = rl.freeze(model, x)
    frozen(x)
    with rl.profile() as profile:
        for _ in range(2):
            Slow.apply(model(x)).sum().backward()
            optimizer.step()
        frozen(x)
    model(x)

    calls = {row[:3]: row.calls for row in profile.rows}
    for phase in "forward", "backward":
        assert (
            calls["linear", "0", phase]
            == calls["tanh", "1.0", phase]
            == calls["sum", "", phase]
            == 2
        )
    assert (calls["Adam", "", "step"], calls["linear", "", "frozen"]) == (2, 2)
    assert profile.by_layer().keys() == {"", "0", "1.0", "1.1"}
    assert 0.04 <= profile.by_op()["Slow"] < sum(profile.by_op().values()) <= profile.seconds
    assert "\nSlow " in str(profile)


def test_one_profile_at_a_time_and_an_error_ends_it():
    with pytest.raises(RuntimeError, match="already being profiled"), rl.profile(), rl.profile():
        pass
    with rl.profile() as profile:
        pass
    assert profile.rows == []
