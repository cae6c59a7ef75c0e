import pytest

import rushlight as rl
from rushlight import nn
from tests.helpers import relative_error


@pytest.fixture(autouse=True)
def _lift_the_limit():
    yield
    rl.set_workspace_limit(None)


def results(layer, x):
    layer.zero_grad()
    x = x.detach().requires_grad_()
    y = layer(x)
    y.backward(y.detach().sin())
    return [y, x.grad, *(parameter.grad for parameter in layer.parameters())]


@pytest.mark.parametrize(
    ("build", "shape"),
    [
        (lambda: nn.Conv2d(64, 150, 3, padding=1), (4, 64, 20, 20)),
        (lambda: nn.Conv2d(3, 2, 5, padding=2), (2, 3, 100, 100)),
        (lambda: nn.ConvTranspose2d(96, 80, 4, 2, 1, groups=2), (3, 96, 9, 9)),
        (lambda: nn.Linear(700, 300), (300, 700)),
        (lambda: nn.BatchNorm2d(500), (20, 500, 12, 12)),
        (lambda: nn.LayerNorm(2000), (100, 2000)),
    ],
)
def test_a_limit_changes_the_pieces_and_not_the_result(build, shape):
    layer, x = build(), rl.randn(shape)
    unlimited = results(layer, x)
    rl.set_workspace_limit(256 * 1024)
    limited = results(layer, x)
    for ours, expected in zip(limited, unlimited, strict=True):
        assert relative_error(ours, expected) < 1e-5
    rl.set_num_threads(5)
    assert all(map(rl.equal, results(layer, x), limited, strict=True))


def test_the_limit_really_bounds_the_memory():
    layer, x = (
        nn.Conv2d(512, 512, 3, padding=1, bias=False),
        rl.rand(1, 4, 4, 512).permute(0, 3, 1, 2),
    )

    def extra_bytes():
        layer(x)
        rl.reset_peak_memory()
        layer(x)
        return rl.memory_stats().peak_bytes - rl.memory_stats().live_bytes

    rl.set_num_threads(1)
    assert extra_bytes() > 9e6
    rl.set_workspace_limit(4_000_000)
    assert extra_bytes() < 4e6


def test_an_op_that_cannot_fit_says_so():
    rl.set_workspace_limit(1000)
    with pytest.raises(MemoryError, match="workspace limit of 1000 bytes"):
        nn.Conv2d(8, 8, 3)(rl.ones(1, 8, 9, 9))
    assert (rl.ones(3) + 1).tolist() == [2, 2, 2]
