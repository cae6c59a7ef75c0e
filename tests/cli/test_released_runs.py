"""The run folders that a release wrote open, resume and test on the same pictures."""

import json
import shutil
from pathlib import Path

import pytest

import rushlight as rl
from rushlight.data import open_dataset
from rushlight.models import CLASSIFIERS
from tests.helpers import ROOT, correct_in, relative_error


@pytest.fixture(autouse=True)
def _copies_of_the_runs(tmp_path):
    shutil.copytree(ROOT / "tests/fixtures/run-v1", tmp_path, dirs_exist_ok=True)


def losses_of(run):
    lines = Path(run, "metrics.jsonl").read_text().splitlines()
    return [json.loads(line)["loss"] for line in lines]


def last_weights(run):
    weights = rl.load(Path(run, "checkpoint.safetensors"))
    return rl.cat([t.flatten() for name, t in weights.items() if name.endswith("weight")])


def test_a_finished_run_is_tested_on_its_own_fifth(rushlight):
    assert "Test accuracy: 100.00% (12 of 12)" in rushlight("eval", "finished", "stripes.npz")
    assert "left, middle, right" in rushlight("info", "finished")
    assert "epoch 7/7" in rushlight(
        "train", "stripes.npz", "--resume", "--out", "finished", "--epochs", 7
    )


def test_an_interrupted_run_ends_as_it_did_in_the_release(rushlight):
    output = rushlight("train", "stripes.npz", "--resume", "--out", "interrupted")
    assert "42 for training, 6 for validation, 12 for the test" in output
    assert losses_of("interrupted") == pytest.approx(losses_of("finished"), rel=1e-3)
    assert relative_error(last_weights("interrupted"), last_weights("finished")) < 1e-3

    shutil.move("interrupted/model.safetensors", "moved")
    assert correct_in(rushlight("eval", "moved")) == correct_in(output)
    assert "epoch 7/7" in rushlight("train", "--resume", "--out", "interrupted", "--epochs", 7)


def test_fit_resumes_with_the_validation_samples_that_the_release_held_out(tmp_path):
    train = open_dataset(tmp_path / "stripes.npz", legacy=True).train
    with pytest.raises(ValueError, match=r"lr=0\.003, so it cannot resume with 0\.1"):
        rl.fit(
            CLASSIFIERS["cnn"](*train.shape, 3),
            train,
            validation=0.1,
            batch_size=8,
            lr=0.1,
            out=tmp_path / "interrupted",
            resume=True,
        )
    for epochs in 5, 6:  # the second starts from a checkpoint that the first wrote
        seen = []
        rl.fit(
            CLASSIFIERS["cnn"](*train.shape, 3),
            train,
            validation=0.1,
            epochs=epochs,
            batch_size=8,
            callbacks=[
                lambda training, seen=seen: seen.append(training.validation.dataset.indices)
            ],
            out=tmp_path / "interrupted",
            resume=True,
        )
        assert seen[0].tolist() == [1, 2, 4, 18, 20, 21]
