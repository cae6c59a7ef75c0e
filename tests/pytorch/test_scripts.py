"""Scripts in everyday PyTorch style learn on both libraries. Each ends by asserting that it did."""

import re

import numpy as np
import pytest

from rushlight.data import DIGITS_SAMPLE, read_idx_folder
from tests.helpers import ROOT, run_python

SCRIPTS = sorted((ROOT / "tests" / "pytorch" / "scripts").glob("*.py"))


def with_our_imports(source):
    source = re.sub(r"^import torch$", "import rushlight as torch", source, flags=re.MULTILINE)
    return re.sub(r"^(import|from) torch\b", r"\1 rushlight", source, flags=re.MULTILINE)


@pytest.fixture(scope="module")
def digits(tmp_path_factory):
    train, _ = read_idx_folder(DIGITS_SAMPLE)
    path = tmp_path_factory.mktemp("digits") / "digits.npz"
    np.savez(path, images=train.images, labels=train.labels)
    return path


@pytest.mark.parametrize(
    "rewrite", [with_our_imports, pytest.param(str, marks=pytest.mark.pytorch)]
)
@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_the_script_learns(script, rewrite, digits):
    result = run_python("-c", rewrite(script.read_text()), digits)
    assert result.returncode == 0, result.stdout + result.stderr
