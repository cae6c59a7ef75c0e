"""A run's folder, and the settings that it remembers."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import itertools
import json
import os
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np

from rushlight._core import _write_file
from rushlight.data import ImageFiles, Subset
from rushlight.data.datasets import source_of
from rushlight.training.state import CHECKPOINT_FILE, METRICS_FILE

MODEL_FILE = "model.safetensors"
REPORT_FILE = "report.html"
SETTINGS_FILE = "run.json"
_FILES = [MODEL_FILE, REPORT_FILE, METRICS_FILE, CHECKPOINT_FILE, SETTINGS_FILE]
_RUNS = Path("runs")


@dataclass
class Settings:
    """All that decides a run's result. None is for the data to decide."""

    data: str | None = None
    model: str = "cnn"
    epochs: int | None = None
    batch_size: int = 60
    lr: float = 0.003
    seed: int = 0
    image_size: list[int] | None = None
    resize: str = "stretch"
    validation: float | None = None
    patience: int | None = None
    crop: int = 0
    flip: bool = False
    fingerprint: str | None = None  # of the data
    model_digest: str | None = None  # once the model is written

    def write(self, run: Path) -> None:
        _write_file(run / SETTINGS_FILE, json.dumps(asdict(self), indent=2).encode() + b"\n")


def read_settings(run: Path) -> Settings | None:
    path = run / SETTINGS_FILE
    try:
        return Settings(**json.loads(path.read_bytes())) if path.is_file() else None
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: does not hold a run's settings: {error}") from error


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def settings_behind(model: Path) -> Settings | None:
    """Those of the run beside that file, if the run wrote it."""
    with contextlib.suppress(ValueError):
        if (settings := read_settings(model.parent)) and settings.model_digest == digest_of(model):
            return settings
    return None


def fingerprint(train: Any) -> str:
    """Tells training sets apart, wherever they lie: by labels, and pixels or names and sizes."""
    digest = hashlib.sha256(train.labels.tobytes())
    source, rows = (
        source_of(train),
        train.indices if isinstance(train, Subset) else np.arange(len(train)),
    )
    for part in np.array_split(rows, len(rows) // 1024 + 1):
        if isinstance(source, ImageFiles):
            files = [Path(source.paths[row]) for row in part]
            digest.update(ascii([(file.name, file.stat().st_size) for file in files]).encode())
        else:
            digest.update(source.pixels(part).tobytes())
    return digest.hexdigest()[:16]


def model_file(path: Path) -> Path:
    """MODEL may be the file, or its run."""
    return path / MODEL_FILE if path.is_dir() else path


def latest_run() -> Path:
    numbered = [
        path.parent for path in _RUNS.glob(f"*/{SETTINGS_FILE}") if path.parent.name.isdecimal()
    ]
    if not numbered:
        raise FileNotFoundError(f"there is no run to resume in {_RUNS}; name its folder with --out")
    return max(numbered, key=lambda run: int(run.name))


def check_unused(run: Path) -> None:
    for path in (run / name for name in _FILES if (run / name).exists()):
        raise FileExistsError(
            f"{path} exists; choose another --out, or pass --resume or --overwrite"
        )


def new_run() -> Path:
    """The folder after the highest of runs/1, runs/2, ..."""
    _RUNS.mkdir(exist_ok=True)
    highest = max((int(path.name) for path in _RUNS.iterdir() if path.name.isdecimal()), default=0)
    numbers = itertools.count(highest + 1)
    while True:
        with contextlib.suppress(FileExistsError):  # another run was faster
            (run := _RUNS / str(next(numbers))).mkdir()
            return run


@contextlib.contextmanager
def claimed(run: Path) -> Iterator[None]:
    """Keeps a second training out of the folder."""
    run.mkdir(parents=True, exist_ok=True)
    folder = os.open(run, os.O_RDONLY)
    try:
        try:
            fcntl.flock(folder, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise FileExistsError(f"{run}: another training is writing there") from None
        except OSError:
            pass  # some network file systems have no locks
        yield
    finally:
        os.close(folder)


def clear_state(run: Path) -> None:
    """For a fresh start. An earlier model stays until the new one replaces it."""
    for name in CHECKPOINT_FILE, METRICS_FILE:
        (run / name).unlink(missing_ok=True)
