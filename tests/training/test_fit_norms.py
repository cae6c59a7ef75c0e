"""What `fit` does to batch norms, and to the parts of a model that are frozen."""

import numpy as np
import pytest

import rushlight as rl
from rushlight import classic, nn
from rushlight.data import DataLoader, TensorDataset
from rushlight.training import Callback

RANDOM = np.random.default_rng(0)
ROWS = (50 + RANDOM.normal(size=(64, 4))).astype(np.float32)
LABELS = (ROWS[:, 0] > 50).astype(np.int64)


class Stop(Callback):
    def after_batch(self, training):
        training.stop()


def fit(model, **options):
    return rl.fit(model, (ROWS, LABELS), progress=False, **{"epochs": 2} | options)


def values_of(module):
    return {name: tensor.tolist() for name, tensor in module.state_dict().items()}


@pytest.mark.parametrize("make_norm", [nn.BatchNorm1d, classic.BN])
@pytest.mark.parametrize(
    "options",
    [{}, {"validation": (ROWS, 1 - LABELS), "epochs": 6}, {"callbacks": [Stop()]}],
    ids=["the last epoch", "the best epoch", "a stop"],
)
def test_statistics_are_those_of_the_weights_that_are_kept(make_norm, options):
    model = nn.Sequential(nn.Dropout(), nn.Linear(4, 3), norm := make_norm(3), nn.Linear(3, 2))
    fit(model, batch_size=64, lr=0.1, **options)
    inputs = model[1](ROWS).detach()
    assert rl.allclose(norm.running_mean, inputs.mean(0), rtol=1e-4)
    assert rl.allclose(norm.running_var, inputs.var(0), rtol=0.02)


def test_measuring_them_leaves_the_norms_settings_and_covers_sorted_data():
    rows = np.linspace(0, 1, 1000, dtype=np.float32)[:, None]
    model = nn.Sequential(norm := nn.BatchNorm1d(1, momentum=0.3))
    rl.fit(model, DataLoader(TensorDataset(rows, rows), 10), epochs=1, progress=False)
    assert norm.running_mean.item() == pytest.approx(0.5, abs=0.03)
    assert (norm.momentum, norm.num_batches_tracked.item()) == (0.3, 100)


@pytest.mark.parametrize(
    "freeze",
    [
        lambda model: model[0][1].requires_grad_(False).eval(),
        lambda model: model[0].requires_grad_(False).eval(),
        lambda model: model.eval()[0].requires_grad_(False),
    ],
    ids=["a norm", "a block", "a block of a model that was trained before"],
)
def test_a_frozen_part_stays_as_it_is(freeze):
    block = nn.Sequential(nn.Linear(4, 4), nn.BatchNorm1d(4), nn.BatchNorm1d(4, affine=False))
    model = nn.Sequential(block, nn.BatchNorm1d(4), nn.Linear(4, 2))
    frozen = freeze(model)
    before = values_of(frozen)
    fit(model, validation=0.2)
    assert values_of(frozen) == before
    assert model[1].num_batches_tracked.item() == 2


def test_a_norm_that_alone_is_in_evaluation_mode_learns_but_keeps_its_statistics():
    model = nn.Sequential(norm := nn.BatchNorm1d(4).eval(), nn.Linear(4, 2))
    fit(model)
    assert norm.running_mean.tolist() == [0] * 4
    assert norm.bias.abs().min() > 0


@pytest.mark.parametrize(
    ("is_frozen", "act", "steps"),
    [
        (True, lambda model: model[0].requires_grad_(True).train(), 2),
        (True, lambda model: model.eval().train(), 0),
        (False, lambda model: model[0][1].eval(), 1),
        (False, lambda model: model.eval(), 3),
    ],
    ids=["unfreezes", "switches all and back", "freezes the statistics", "forgets to switch back"],
)
def test_a_callback_that_changes_modes(is_frozen, act, steps):
    block = nn.Sequential(nn.Linear(4, 4), norm := nn.BatchNorm1d(4))
    model = nn.Sequential(block.requires_grad_(not is_frozen).train(not is_frozen), nn.Linear(4, 2))
    fit(model, epochs=3, batch_size=64, callbacks=[lambda _: act(model)])
    assert norm.num_batches_tracked.item() == steps


def test_a_trained_model_trains_again_also_as_part_of_another():
    body = nn.Sequential(nn.Linear(4, 2), norm := nn.BatchNorm1d(2))
    for model in body, body, nn.Sequential(body, nn.Linear(2, 2)):
        fit(model, epochs=1, batch_size=64)
    assert norm.num_batches_tracked.item() == 3
