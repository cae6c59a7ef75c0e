import os
import sys
import tempfile
from itertools import islice

import pytest

import rushlight as rl
from examples.forecast import read_series
from examples.gpt import GPT, Shape, generate
from rushlight import nn
from tests.helpers import run_python


def last_figure(example, *arguments):
    with tempfile.TemporaryDirectory() as folder:
        result = run_python(
            "-m",
            f"examples.{example}",
            *arguments,
            cwd=folder,
            PYTHONPATH=os.pathsep.join(sys.path),
        )
    assert result.returncode == 0, result.stderr
    return float(result.stdout.split()[-1])


@pytest.mark.parametrize(
    ("example", "arguments", "least", "most"),
    [
        ("classic_cnn", ["--steps", 400], 0.93, 1),
        ("digits_mlp", [], 0.8, 1),
        ("gan", ["--steps", 800], 0, 0.08),
        ("denoiser", ["--steps", 100], 0, 0.03),
        ("forecast", ["--steps", 200], 0.1, 0.35),  # the noise gives 0.16, and no model 1
        ("regression", ["--steps", 1000], 0.5, 1),
    ],
)
def test_the_example_learns_on_the_sample(example, arguments, least, most):
    assert least < last_figure(example, *arguments) < most


def test_the_physics_informed_network_nears_the_exact_solution():
    assert last_figure("burgers", "--steps", 1500) < 0.25  # an untrained one is off by 0.5


def test_the_forecast_reads_a_series_as_an_editor_saves_it(tmp_path):
    lines = "".join(f"{1000 + 100 * (day % 3)}\r\n" for day in range(300))
    (tmp_path / "sales.txt").write_text(lines + "\r\n", encoding="utf-8-sig")
    assert last_figure("forecast", tmp_path / "sales.txt", "--steps", 100) < 10


@pytest.mark.parametrize("line", ["12,5", "", "n/a", "3 4"])
def test_the_forecast_names_a_line_that_is_no_number(line, tmp_path):
    (tmp_path / "sales.txt").write_text(f"1\n{line}\n3\n")
    with pytest.raises(SystemExit, match=f"line 2: .* found '{line}'"):
        read_series(tmp_path / "sales.txt")


def test_the_gpt_learns_a_text_as_an_editor_saves_it(tmp_path):
    verse = "Größe 字 and a rushlight burn low.\r\n"
    (tmp_path / "text").write_text(verse * 100, encoding="utf-8-sig")
    assert last_figure("char_gpt", tmp_path / "text", "--steps", 80) < 1  # a guess scores 2.9


def test_the_gpt_writes_the_same_with_its_cache_as_without():
    model = GPT(Shape(tokens=50, context=16, width=24, heads=3, blocks=2))
    for weight in model.parameters():
        nn.init.normal_(weight)
    tokens = [3, 1, 4, *islice(generate(model, model.frozen_step(), [3, 1, 4], 0), 20)]
    assert model(rl.tensor([tokens[:16]]))[0, 2:].argmax(1).tolist() == tokens[3:17]
    assert model(rl.tensor([tokens[9:22]]))[0, 7:].argmax(1).tolist() == tokens[17:]


def test_the_classic_example_tests_what_it_saved(tmp_path):
    trained = last_figure("classic_cnn", "--steps", 100, "--save", tmp_path / "model")
    assert last_figure("classic_cnn", "--load", tmp_path / "model") == trained > 0.5


@pytest.mark.slow
def test_a_new_head_on_resnet18_learns_the_digits(tmp_path):
    assert last_figure("finetune", "--save", tmp_path / "model") > 0.8
    assert rl.load_model(tmp_path / "model").inputs == [((None, 3, 64, 64), rl.float32)]


@pytest.mark.slow
@pytest.mark.parametrize(("example", "least"), [("classic_cnn", 0.975), ("digits_mlp", 0.92)])
def test_the_demonstrations_learn_all_of_mnist(mnist, example, least):
    assert last_figure(example, mnist) >= least
