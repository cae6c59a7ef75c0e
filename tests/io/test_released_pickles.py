"""What was pickled with 0.1.0 names that version's modules."""

import pickle
import subprocess
import sys

import pytest
from numpy.testing import assert_allclose

import rushlight as rl
from tests.helpers import ROOT

PATH = ROOT / "tests" / "fixtures" / "objects-v1.pickle"


@pytest.fixture
def released():
    with PATH.open("rb") as file:
        return pickle.load(file) | {"next_weight": pickle.load(file)}


def test_the_package_need_not_be_imported_first():
    code = f"import pickle; print(len(pickle.load(open({str(PATH)!r}, 'rb'))['model']))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "5\n"


def test_a_pickled_training_goes_on(released):
    model, ((images, labels),) = released["model"], released["loader"]
    assert_allclose(released["frozen"](images), released["scores"], atol=1e-5)
    rl.nn.functional.cross_entropy(model(images), labels).backward()
    released["optimizer"].step()
    assert_allclose(model[4].weight.detach(), released["next_weight"], atol=1e-5)
    assert released["schedule"].optimizer is released["optimizer"]
    assert released["schedule"].last_epoch == 2


def test_other_objects_keep_their_meaning(released):
    images = released["loader"].dataset.tensors[0]
    assert released["maxima"].indices.equal(images.flatten(1).argmax(1))
    assert "add" in [row.op for row in released["rows"]]
    assert type(released["mode"]) is rl.no_grad
    assert released["reader"] is rl.classic.readimg
    assert released["facts"] == (images.shape, rl.float32, images.device, rl.Preparation(0.5, 0.25))
