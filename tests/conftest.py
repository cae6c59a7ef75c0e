import os
import signal
from pathlib import Path

import pytest
from hypothesis import settings

import rushlight as rl
from rushlight.cli import main

# A shell starts a background job with Ctrl-C ignored, which the tests of it would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # ONNX Runtime would report each session to its makers

# huggingface_hub's HTTP client overflows on a timeout of years, which some set to mean none.
if int(os.environ.get("HF_HUB_ETAG_TIMEOUT") or 0) > 86_400:
    os.environ["HF_HUB_ETAG_TIMEOUT"] = "86400"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def _same_start_for_every_test():
    threads = rl.get_num_threads()
    rl.manual_seed(0)
    yield
    rl.set_num_threads(threads)


@pytest.fixture(scope="session")
def mnist():
    folder = Path(os.environ.get("RUSHLIGHT_MNIST", "no folder given"))
    if not folder.is_dir():
        pytest.skip("RUSHLIGHT_MNIST must name a folder with all of MNIST")
    return folder.resolve()


@pytest.fixture
def rushlight(capsys, tmp_path, monkeypatch):
    """Runs the command in a fresh folder, and returns what it printed."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        try:
            assert main(list(map(str, arguments))) == status
        except SystemExit as ending:
            assert ending.code == status
        printed = capsys.readouterr()
        assert len(printed.err.splitlines()) == (status != 0)
        return printed.err or printed.out

    return run
