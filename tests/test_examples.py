import statistics

import pytest

from tests.helpers import run_python


def last_figure(example, *arguments):
    result = run_python("-m", f"examples.{example}", *arguments)
    assert result.returncode == 0, result.stderr
    return float(result.stdout.split()[-1])


@pytest.mark.parametrize(
    ("example", "arguments", "least", "most"),
    [
        ("classic_cnn", ["--steps", 400], 0.93, 1),
        ("digits_mlp", [], 0.8, 1),
        ("gan", ["--steps", 800], 0, 0.08),
        ("denoiser", ["--steps", 100], 0, 0.03),
        ("regression", ["--steps", 1000], 0.5, 1),
    ],
)
def test_the_example_learns_on_the_sample(example, arguments, least, most):
    assert least < last_figure(example, *arguments) < most


@pytest.mark.slow
@pytest.mark.parametrize(("example", "target"), [("classic_cnn", 0.984), ("digits_mlp", 0.943)])
def test_the_demonstrations_reach_their_originals(mnist, example, target):
    assert (
        statistics.median(last_figure(example, mnist, "--seed", seed) for seed in range(3))
        >= target
    )
