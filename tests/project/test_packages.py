"""Installs Rushlight into fresh environments outside the checkout, as users do."""

import sys
import zipfile

import pytest

from tests.helpers import ROOT, run, stdout_of

pytestmark = pytest.mark.packages


def call(*command, cwd):
    return stdout_of(run(*command, cwd=cwd, PYTHONPATH=""))


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    """An sdist, and the wheel that is built from it."""
    folder = tmp_path_factory.mktemp("dist")
    call(sys.executable, "-m", "build", "--outdir", folder, ROOT, cwd=folder)
    return folder


def test_the_wheel_is_small_typed_and_gives_credit(dist):
    (wheel,) = dist.glob("*.whl")
    names = zipfile.ZipFile(wheel).namelist()
    assert wheel.stat().st_size <= 10_000_000
    for ending in "/py.typed", "/_core/__init__.pyi", "/licenses/pybind11.txt", "/NOTICE":
        assert any(name.endswith(ending) for name in names), ending


@pytest.mark.parametrize("source", ["*.whl", "*.tar.gz", "git"])
def test_an_install_trains(source, dist, tmp_path):
    call(sys.executable, "-m", "venv", "venv", cwd=tmp_path)
    wanted = f"git+{ROOT.as_uri()}" if source == "git" else next(dist.glob(source))
    call(tmp_path / "venv/bin/pip", "install", "--no-cache-dir", wanted, cwd=tmp_path)
    assert "Test accuracy" in call(tmp_path / "venv/bin/rushlight", "train", cwd=tmp_path)
