"""Where a training stands, and its checkpoint."""

import io
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from rushlight._core import _write_file, get_rng_state
from rushlight.distributed import World
from rushlight.nn import Module
from rushlight.training.history import History
from rushlight.training.tally import Tally

CHECKPOINT_FILE = "checkpoint.safetensors"
METRICS_FILE = "metrics.jsonl"
# What the checkpoints of version 0.1.0 leave unsaid.
_VERSION_0_1 = {"epochs": 5, "recipe": {}, "task": None, "has_legacy_split": True}


class Position:
    """All that a training knows beside its model, optimizer and schedule."""

    def __init__(
        self, seed: int, samples: int, batches: int, epochs: int, recipe: dict[str, Any]
    ) -> None:
        self.seed = seed
        self.epochs = epochs
        self.recipe = recipe  # the settings at the start, which a resumed training must share
        self.task: dict[str, Any] | None = None  # known from the first batch on
        self.has_legacy_split = False
        self.extent = [samples, batches]  # of an epoch
        self.batch = 0
        self.generator_at_start = get_rng_state()  # of the epoch
        self.tally = Tally()
        self.seconds = 0.0
        self.history = History()
        self.best_weights: dict[str, Any] = {}

    def finish_epoch(self, metrics: dict[str, Any]) -> None:
        self.history.append(metrics)
        self.batch, self.tally, self.seconds = 0, Tally(), 0.0

    def state_dict(self) -> dict[str, Any]:
        return vars(self) | {"tally": self.tally.sums(), "best_epoch": self.history.best_epoch}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if state["extent"] != self.extent:
            raise ValueError(
                "an epoch had {} samples in {} batches, but now has {} in {}".format(
                    *state["extent"], *self.extent
                )
            )
        vars(self).update({name: state.get(name, value) for name, value in _VERSION_0_1.items()})
        self.seed, self.batch, self.seconds = state["seed"], state["batch"], state["seconds"]
        self.generator_at_start = state["generator_at_start"]
        self.tally = Tally({"divisor": state["tally"]["samples"]} | state["tally"])
        self.history[:] = state["history"]
        self.history.best_epoch = state["best_epoch"]
        self.best_weights = state["best_weights"]


class Checkpoint(Module):
    """Holds a training's parts as attributes, so that `save` and `load` find them all."""

    def __init__(self, folder: Path, world: World, position: Position, **parts: object) -> None:
        super().__init__()
        self.world = world
        self.folder = folder
        self.position = position
        vars(self).update(parts)

    @property
    def path(self) -> Path:
        return self.folder / CHECKPOINT_FILE

    def open(self, resume: bool) -> None:
        """Go on from the file, or write the first. Only rank 0 needs to see the folder."""
        is_first = self.world.rank == 0
        if not self.world.broadcast(is_first and self.path.exists()):
            if is_first:
                self.folder.mkdir(parents=True, exist_ok=True)
            return self.write()
        if not resume:
            raise FileExistsError(
                f"fit: {self.path} exists; pass resume=True, or choose another `out`"
            )
        if is_first:
            self.load(self.path)
            self._write_metrics()
        if self.world.size > 1:
            contents = self.world.broadcast(self.path.read_bytes() if is_first else b"")
            self.load(io.BytesIO(contents))
        return None

    def write(self) -> None:
        if self.world.rank == 0:
            self.save(self.path)
            self._write_metrics()

    def _write_metrics(self) -> None:
        _write_file(self.folder / METRICS_FILE, self.position.history.as_json_lines().encode())


def needs_legacy_split(folder: Path) -> bool:
    """Whether the folder's training held out its validation samples as version 0.1.0 did."""
    if not (folder / CHECKPOINT_FILE).exists():
        return False
    saved: dict[str, Any] = {}
    reader = Module()
    reader.position = SimpleNamespace(state_dict=dict, load_state_dict=saved.update)
    reader.load(folder / CHECKPOINT_FILE, strict=False)
    return bool((_VERSION_0_1 | saved)["has_legacy_split"])
