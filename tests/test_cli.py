import re
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

from rushlight.cli import main
from rushlight.data import DIGITS_SAMPLE, read_idx_folder
from rushlight.models import digits_cnn
from rushlight.training import count_correct
from tests.helpers import output_of
from tests.idx_files import write_set


def correct_in(output):
    return int(re.search(r"Test accuracy: [\d.]+% \(([\d,]+) of", output)[1].replace(",", ""))


@pytest.fixture
def tiny_set(tmp_path):
    images = np.random.default_rng(0).integers(256, size=(5, 9, 14), dtype=np.uint8)
    return str(write_set(tmp_path / "data", images, [0, 1, 2, 1, 0]))


def test_the_default_run_learns_the_sample_and_saves_what_it_tested(tmp_path, capsys):
    assert main(["train", "--out", str(tmp_path)]) == 0
    output = capsys.readouterr().out
    assert "built-in sample" in output
    assert correct_in(output) >= 0.96 * 2000

    model = digits_cnn()
    model.load_state_dict(load_file(tmp_path / "model.safetensors"))
    assert sum(parameter.numel() for parameter in model.parameters()) == 103_042
    assert count_correct(model, read_idx_folder(DIGITS_SAMPLE)[1]) == correct_in(output)


def test_the_model_fits_the_data_and_runs_get_their_own_folders(tiny_set, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for seed in "0", "0", "1":
        assert main(["train", tiny_set, "--batch-size", "4", "--seed", seed]) == 0
    files = [Path("runs", run, "model.safetensors") for run in "123"]
    assert load_file(files[0])["11.weight"].shape == (3, 128)
    assert files[0].read_bytes() == files[1].read_bytes() != files[2].read_bytes()


def test_an_earlier_model_is_not_overwritten_unasked(tiny_set, tmp_path, capsys):
    (tmp_path / "model.safetensors").write_text("earlier")
    assert main(["train", tiny_set, "--out", str(tmp_path)]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert (tmp_path / "model.safetensors").read_text() == "earlier"
    assert main(["train", tiny_set, "--out", str(tmp_path), "--overwrite"]) == 0
    assert "0.weight" in load_file(tmp_path / "model.safetensors")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere: no such folder"),
        (["."], "found no train images"),
        (["data", "--out", "data/train-labels-idx1-ubyte"], "train-labels-idx1-ubyte"),
        (["data", "--lr", "1e30"], "try a lower learning rate"),
    ],
)
@pytest.mark.usefixtures("tiny_set")
def test_bad_input_gets_one_line(tmp_path, monkeypatch, capsys, arguments, message):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *arguments]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(tmp_path.rglob("*.safetensors"))


@pytest.mark.slow
def test_all_of_mnist_reaches_99_percent_in_200_megabytes(tmp_path, mnist):
    output = output_of(f"""
        import re
        from pathlib import Path
        from rushlight.cli import main
        main(["train", {str(mnist)!r}, "--out", {str(tmp_path)!r}])
        print(re.search(r"VmHWM:\\s*(\\d+) kB", Path("/proc/self/status").read_text())[1])
    """)
    assert correct_in(output) >= 9900
    assert int(output.split()[-1]) * 1024 < 200e6
