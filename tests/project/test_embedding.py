"""Builds examples/embed outside the source tree, in each of the three ways."""

import gzip
import os
import shlex
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path

import numpy as np
import pytest

import rushlight as rl
from examples.forecast import UNITS, Forecaster, temperatures
from rushlight import nn
from rushlight.models import digits_cnn
from tests.helpers import ROOT, run, stdout_of

pytestmark = pytest.mark.unsanitized

CMAKE = shutil.which("cmake", path=Path(sys.executable).parent) or "cmake"
# Only a build from the source is told where Eigen is.
DEPENDENCIES = f"-DCMAKE_PREFIX_PATH={sysconfig.get_path('purelib')}"
# As pip's build takes them, so that a compiler cache can serve both.
SETTINGS = shlex.split(os.environ.get("CMAKE_ARGS", ""))


def call(*command):
    return stdout_of(run(*command))


def build(source, folder, *options):
    call(CMAKE, "-S", source, "-B", folder, *SETTINGS, *options)
    call(CMAKE, "--build", folder, "--parallel", rl.get_num_threads())
    return folder


def from_the_wheel(_folder):
    return [f"-Drushlight_DIR={rl.cmake_dir()}"]


def as_a_subdirectory(_folder):
    return [f"-DRUSHLIGHT_SOURCE_DIR={ROOT}", DEPENDENCIES]


def installed(folder):
    call(
        CMAKE, "--install", build(ROOT, folder / "core", DEPENDENCIES), "--prefix", folder / "first"
    )
    shutil.rmtree(folder / "core")
    return [f"-DCMAKE_PREFIX_PATH={(folder / 'first').rename(folder / 'moved')}"]


@pytest.fixture(
    scope="module",
    params=[
        from_the_wheel,
        pytest.param(as_a_subdirectory, marks=pytest.mark.slow),
        pytest.param(installed, marks=pytest.mark.slow),
    ],
)
def programs(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("embed")
    source = shutil.copytree(ROOT / "examples" / "embed", folder / "source")
    # Linked statically, so that a program's size is all that it needs.
    return build(
        source, folder / "build", "-DCMAKE_EXE_LINKER_FLAGS=-static -s", *request.param(folder)
    )


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    folder = tmp_path_factory.mktemp("digits")
    for path in rl.data.DIGITS_SAMPLE.glob("*.gz"):
        (folder / path.name.split("-idx")[0]).write_bytes(gzip.decompress(path.read_bytes()))
    return folder


def read_images(digits):
    return rl.data.read_idx(digits / "t10k-images")[:, None]


def test_predict_agrees_with_python(programs, digits, tmp_path):
    names = [f"digit {number}" for number in range(10)]
    model, preparation = digits_cnn(), rl.Preparation(0.13, 0.31)
    images = preparation(read_images(digits))
    model(images[:500])  # gives the norms statistics
    model.save(tmp_path / "model", images[:1], classes=names, preparation=preparation)
    expected = [names[best] for best in rl.freeze(model, images[:1])(images).argmax(1).tolist()]
    assert len(set(expected)) > 3
    assert (
        call(programs / "predict", tmp_path / "model", digits / "t10k-images").splitlines()
        == expected
    )
    assert (programs / "predict").stat().st_size < 5_000_000


@pytest.mark.parametrize(
    ("layers", "loss"), [([], nn.BCEWithLogitsLoss()), ([nn.Sigmoid()], nn.BCELoss())]
)
def test_predict_reads_one_score_as_two_classes(layers, loss, programs, digits, tmp_path):
    images, is_odd = read_images(digits), rl.data.read_idx(digits / "t10k-labels") % 2
    model = nn.Sequential(nn.Flatten(), nn.Linear(784, 1), *layers)
    rl.fit(model, rl.data.LabelledImages(images, is_odd), loss=loss, epochs=3, progress=False)
    model.save(tmp_path / "model", rl.zeros(1, 1, 28, 28))
    printed = call(programs / "predict", tmp_path / "model", digits / "t10k-images").split()
    assert np.mean(np.array(printed, int) == is_odd) > 0.8


def test_a_model_trained_in_cpp_loads_in_python(programs, digits, tmp_path):
    call(programs / "train", digits / "train-images", digits / "train-labels", tmp_path / "model")
    model = nn.Sequential(
        nn.Conv2d(1, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2),
        nn.Flatten(), nn.Linear(16 * 14 * 14, 10),
    )  # fmt: skip
    model.load(tmp_path / "model")
    printed = call(programs / "predict", tmp_path / "model", digits / "t10k-images").split()
    for loaded in model.eval(), rl.load_model(tmp_path / "model"):
        guesses = loaded(read_images(digits) / np.float32(255)).argmax(1).numpy()
        assert guesses.tolist() == list(map(int, printed))
    assert np.mean(guesses == rl.data.read_idx(digits / "t10k-labels")) > 0.92


def test_stream_forecasts_as_python_does(programs, tmp_path):
    model, series = Forecaster(15, 5), temperatures(50)
    example = rl.zeros(1, 1, 1), (rl.zeros(1, 1, UNITS), rl.zeros(1, 1, UNITS))
    model.save(tmp_path / "model", example, state={1: 1}, batch_dims=(1, 1))
    printed = subprocess.check_output(
        [programs / "stream", tmp_path / "model"], input=" ".join(map(str, series)), text=True
    )
    expected = model(rl.tensor(series).view(-1, 1, 1))[0].detach().flatten()
    np.testing.assert_allclose(np.array(printed.split(), float), expected, rtol=1e-5)
