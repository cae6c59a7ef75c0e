"""Every optimizer and schedule, with seeded random arguments, beside PyTorch's."""

import random

import numpy as np
import pytest

import rushlight as rl
from tests.helpers import relative_error

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.pytorch

BOTH = [False, True]
COMMON = {"lr": [0.1, 0.003], "weight_decay": [0, 0.1], "maximize": BOTH}
ADAM = {"betas": [(0.9, 0.999), (0.5, 0.8)], "eps": [1e-8, 1e-2], "amsgrad": BOTH}
OPTIMIZERS = [
    ("SGD", {"momentum": [0, 0.9], "dampening": [0, 0.3]}),
    ("SGD", {"momentum": [0.5], "nesterov": [True]}),
    ("Adam", ADAM),
    ("AdamW", ADAM),
    (
        "RMSprop",
        {"alpha": [0.99, 0.7], "momentum": [0, 0.5], "centered": BOTH, "eps": [1e-8, 1e-2]},
    ),
    ("Adadelta", {"rho": [0.9, 0.5], "eps": [1e-6, 1e-2]}),
]
SCHEDULES = {
    "StepLR": {"step_size": [1, 3, 7], "gamma": [0.1, 0.8]},
    "CosineAnnealingLR": {"T_max": [1, 4, 20, 50], "eta_min": [0, 0.001]},
    "OneCycleLR": {
        "max_lr": [0.5, [0.2, 0.7]],
        "total_steps": [21, 57],
        "pct_start": [0.3, 0.15],
        "anneal_strategy": ["cos", "linear"],
        "cycle_momentum": BOTH,
        "three_phase": BOTH,
        "div_factor": [25, 3],
        "base_momentum": [0.85, [0.5, 0.6]],
    },
}


def choose(choices, seed):
    draw = random.Random(seed)
    return {name: draw.choice(values) for name, values in choices.items()}


def build(library, name, options):
    weights = [library.nn.Parameter(library.linspace(-1, 1, size)) for size in (37, 5000, 3)]
    return weights, getattr(library.optim, name)(
        [{"params": weights[:2]}, {"params": weights[2:], "lr": 0.02}], **options
    )


def step(library, weights, optimizer, seed):
    numbers = np.random.default_rng(seed)
    for weight in weights:
        weight.grad = library.tensor(numbers.normal(size=weight.shape).astype(np.float32))
    if seed % 3 == 0:
        weights[0].grad = None
    optimizer.step()


@pytest.mark.parametrize(("name", "choices"), OPTIMIZERS)
@pytest.mark.parametrize("seed", range(10))
def test_optimizers(name, choices, seed):
    options = choose(COMMON | choices, seed)
    ours, theirs = build(rl, name, options), build(torch, name, options)
    for number in range(8):
        step(rl, *ours, number)
        step(torch, *theirs, number)
        if number == 4:  # resume from their state
            saved = theirs[1].state_dict()
            states = {
                i: {k: rl.from_dlpack(v) for k, v in state.items()}
                for i, state in saved["state"].items()
            }
            ours[1].load_state_dict(saved | {"state": states})
        own, other = ours[1].state_dict(), theirs[1].state_dict()
        assert own["param_groups"] == other["param_groups"]
        assert own["state"].keys() == other["state"].keys()
        for index, state in other["state"].items():
            assert own["state"][index].keys() == state.keys()
            assert all(
                relative_error(own["state"][index][k], v.numpy()) < 1e-5 for k, v in state.items()
            )
        assert all(
            relative_error(a, b.detach().numpy()) < 1e-5
            for a, b in zip(ours[0], theirs[0], strict=True)
        )


@pytest.mark.parametrize("name", SCHEDULES)
@pytest.mark.parametrize("seed", range(12))
def test_schedules(name, seed):
    def course(library):
        _, optimizer = build(library, "Adam" if seed % 2 else "SGD", {"lr": 0.1})
        schedule = getattr(library.optim.lr_scheduler, name)(
            optimizer, **choose(SCHEDULES[name], seed)
        )
        seen = []
        for _ in range(20):
            optimizer.step()
            schedule.step()
            seen += schedule.get_last_lr()
            seen += [
                group.get("betas", [group.get("momentum")])[0] for group in optimizer.param_groups
            ]
        return seen, schedule.state_dict().keys(), set(optimizer.param_groups[0])

    ours, theirs = course(rl), course(torch)
    assert ours[0] == pytest.approx(theirs[0], rel=1e-9, abs=1e-15)
    assert ours[1:] == theirs[1:]


@pytest.mark.parametrize("order", [1, 2, float("inf")])
@pytest.mark.parametrize("limit", [0.5, 1e6])
def test_clipping(order, limit):
    def clipped(library):
        weights, optimizer = build(library, "SGD", {})
        step(library, weights, optimizer, 3)
        norm = library.nn.utils.clip_grad_norm_(weights, limit, order)
        library.nn.utils.clip_grad_value_(weights[2], 0.005)
        return [norm.numpy(), weights[1].grad.numpy(), weights[2].grad.numpy()]

    assert all(
        relative_error(a, b) < 1e-5 for a, b in zip(clipped(rl), clipped(torch), strict=True)
    )
