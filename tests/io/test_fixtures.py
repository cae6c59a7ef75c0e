"""Files that earlier releases wrote still open, whole."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from safetensors import safe_open

import rushlight as rl
from rushlight import nn
from tests.helpers import ROOT, relative_error

FIXTURES = ROOT / "tests" / "fixtures"
VALUES = {
    "numbers": [0, -1, 2**63 - 1, -(2**100), 1.0, -0.0, 1e-310, math.inf, -math.inf, True, None],
    "text": ["", 'é "\\\n\0', "$tensor", "\udcff", b"\xff\0", Path("runs/1")],
    "containers": [(), ((1,), [2]), {}, {3}, {"$dict": 1}, {1: "one", (2, 3): None, None: 0.5}],
    "arrays": [
        np.array([[1, -2]], np.int8),
        np.array(0.1, np.float16),
        np.array([2**64 - 1], np.uint64),
    ],
}


def classifier():
    model = nn.Sequential(
        nn.Conv2d(1, 2, 3), nn.BatchNorm2d(2), nn.ReLU(), nn.Flatten(), nn.Linear(8, 3)
    )
    model.optimizer = rl.optim.Adam(model.parameters(), lr=0.1)
    model.schedule = rl.optim.lr_scheduler.StepLR(model.optimizer, 2)
    return model


def step(model, inputs, labels):
    model.optimizer.zero_grad()
    nn.functional.cross_entropy(model(inputs), labels).backward()
    model[0].bias.grad = None  # the norm cancels it, and Adam would magnify its rounding errors
    model.optimizer.step()
    model.schedule.step()


@pytest.fixture
def stored():
    return rl.load(FIXTURES / "values-v1.safetensors")


def test_version_1_values(stored):
    assert repr(stored["plain"]) == repr(VALUES)


def test_version_1_graph(stored):
    frozen = rl.load_model(FIXTURES / "model-v1.safetensors")
    assert frozen.classes == ["ash", "elm", "oak"]
    assert frozen.preparation == rl.Preparation(0.5, 0.25, "crop")
    assert relative_error(frozen(stored["inputs"]), stored["outputs"]) < 1e-5


def test_version_1_training_state(stored):
    model = classifier()
    assert list(model.load(FIXTURES / "model-v1.safetensors")) == [[], []]
    step(model, stored["inputs"], stored["labels"])
    for name, tensor in model.state_dict().items():
        assert relative_error(tensor, stored["after_a_step"][name]) < 1e-5


@pytest.mark.parametrize("name", ["transformer", "formulas"])
def test_version_2_graphs(name):
    frozen = rl.load_model(FIXTURES / f"{name}-v2.safetensors")
    for inputs, outputs in rl.load(FIXTURES / "sizes-v2.safetensors")[name]:
        assert relative_error(frozen(inputs), outputs) < 1e-5


def test_a_version_2_graph_with_state():
    frozen, total = rl.load_model(FIXTURES / "state-v2.safetensors"), rl.zeros(1, 3)
    for _ in range(2):
        values, indices = frozen(rl.tensor([[0.25, -0.5, 0.75]]), total)
    assert total.tolist() == [[0.5, -1, 1.5]]
    assert indices.tolist() == [[2, 0]]
    assert values[0].tolist() == pytest.approx([math.erf(1), math.erf(0.5)])


@pytest.mark.parametrize(
    ("forward", "options", "version"),
    [
        (lambda x: x.view(len(x) * 2, -1)[-1] * (0.5 * len(x)), {}, 1),
        (lambda x: x[:8], {"dynamic_batch": False}, 1),
        (lambda x: x[:8], {}, 2),
        (lambda x: x * len(x) ** 0.5, {}, 2),
        (lambda x: x * int(x.size(0)), {"check_sizes": {"batch": [5]}}, 2),
        (rl.relu, {"dynamic_dims": {1: "time"}}, 2),
    ],
)
def test_only_a_file_that_needs_it_is_version_2(forward, options, version, tmp_path):
    rl.freeze(forward, rl.ones(1, 4), **options).save(tmp_path / "model")
    with safe_open(tmp_path / "model", "numpy") as file:
        assert json.loads(file.metadata()["rushlight"])["version"] == version


def test_version_1_ops():
    for name, case in rl.load(FIXTURES / "ops-v1.safetensors").items():
        assert (
            relative_error(rl.load_model(case["file"])(*case["inputs"]), case["output"]) < 1e-5
        ), name
