"""A run's folder, and the settings that it remembers."""

import contextlib
import hashlib
import itertools
import json
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from rushlight._core import FrozenModel, _write_file
from rushlight.training.divergence import Diverged
from rushlight.training.origin import Origin
from rushlight.training.state import CHECKPOINT_FILE, METRICS_FILE

MODEL_FILE = "model.safetensors"
REPORT_FILE = "report.html"
SETTINGS_FILE = "run.json"
_FILES = [MODEL_FILE, REPORT_FILE, METRICS_FILE, CHECKPOINT_FILE, SETTINGS_FILE]
_LOCK_FILE = ".lock"  # it stays: removing it would let two trainings lock two different files
_RUNS = Path("runs")
_REPLACEMENT = "replacement"  # a folder within the run that it will replace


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
    skip_unreadable: bool = False
    fingerprint: str | None = None  # of the data
    legacy: bool = False  # whether version 0.1.0 began the run, and so split its data
    model_digest: str | None = None  # of a model that version 0.1.0 wrote

    def noted_in(self, origin: Origin) -> Origin:
        return replace(
            origin,
            source=self.data,
            fingerprint=self.fingerprint,
            skip_unreadable=self.skip_unreadable,
            legacy=self.legacy,
        )

    def write(self, run: Path) -> None:
        _write_file(run / SETTINGS_FILE, json.dumps(asdict(self), indent=2).encode() + b"\n")


def read_settings(run: Path) -> Settings | None:
    path = run / SETTINGS_FILE
    try:
        return (
            Settings(**{"legacy": True} | json.loads(path.read_bytes())) if path.is_file() else None
        )
    except (TypeError, ValueError) as error:
        raise ValueError(f"{path}: does not hold a run's settings: {error}") from error


def origin_of(model: FrozenModel, path: Path) -> Origin | None:
    """What the model in that file was trained on, if that is known."""
    if origin := Origin.of(model):
        return origin
    # Version 0.1.0 kept it in the run beside the model.
    with contextlib.suppress(ValueError), path.open("rb") as file:
        settings = read_settings(path.parent)
        if settings and settings.model_digest == hashlib.file_digest(file, "sha256").hexdigest():
            return settings.noted_in(Origin())
    return None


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
    import filelock  # only here, since it would slow the start of every other command

    run.mkdir(parents=True, exist_ok=True)
    # A soft lock could outlive a training that crashed, and then keep its resumption out.
    lock = filelock.FileLock(run / _LOCK_FILE, blocking=False, fallback_to_soft=False)
    try:
        lock.acquire()
    except filelock.Timeout:
        raise FileExistsError(f"{run}: another training is writing there") from None
    except OSError:
        pass  # some network file systems have no locks, and a read-only folder fails when written
    try:
        yield
    finally:
        lock.release()


def unfinished_part(run: Path) -> Path:
    """The folder of the training that `--resume` goes on with."""
    return run / _REPLACEMENT if (run / _REPLACEMENT / SETTINGS_FILE).exists() else run


@contextlib.contextmanager
def workplace(run: Path, is_resumed: bool) -> Iterator[Path]:
    """The folder to train in. An earlier run stays whole until its replacement is finished."""
    replacement = run / _REPLACEMENT
    if not is_resumed and replacement.exists():
        _discard(replacement)
    if not is_resumed and any((run / name).exists() for name in _FILES):
        replacement.mkdir()
    elif unfinished_part(run) == run:
        yield run
        return
    try:
        yield replacement
    except Diverged as error:  # resuming would only diverge again
        _discard(replacement)
        error.checkpoint = None
        raise
    for name in _FILES:
        (replacement / name).replace(run / name)
    _discard(replacement)


def _discard(folder: Path) -> None:
    for name in _FILES:
        (folder / name).unlink(missing_ok=True)
    with contextlib.suppress(OSError):  # it holds something of the user's
        folder.rmdir()
