"""Where a training stands, and its checkpoint."""

from __future__ import annotations

import io
import math
from pathlib import Path
from typing import Any

from rushlight._core import Tensor, _write_file, get_rng_state, isfinite
from rushlight.distributed import World
from rushlight.nn import Module
from rushlight.training.batches import Tally
from rushlight.training.history import History

CHECKPOINT_FILE = "checkpoint.safetensors"
METRICS_FILE = "metrics.jsonl"


class Position:
    """All that a training knows beside its model, optimizer and schedule."""

    def __init__(self, seed: int, samples: int, batches: int) -> None:
        self.seed = seed
        self.extent = [samples, batches]  # of an epoch
        self.batch = 0
        self.generator_at_start = get_rng_state()  # of the epoch
        self.tally = Tally()
        self.seconds = 0.0
        self.history = History()
        self.best_weights: dict[str, Tensor] = {}

    def finish_epoch(self, metrics: dict[str, Any]) -> None:
        self.history.append(metrics)
        self.batch, self.tally, self.seconds = 0, Tally(), 0.0

    def state_dict(self) -> dict[str, Any]:
        return vars(self) | {"tally": self.tally.sums, "best_epoch": self.history.best_epoch}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if state["extent"] != self.extent:
            raise ValueError(
                "an epoch had {} samples in {} batches, but now has {} in {}".format(
                    *state["extent"], *self.extent
                )
            )
        self.seed, self.batch, self.seconds = state["seed"], state["batch"], state["seconds"]
        self.generator_at_start = state["generator_at_start"]
        self.tally = Tally(state["tally"])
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


def spoiled_weights(model: Module) -> set[str]:
    """The names of those that hold NaN or an infinity."""
    return {
        name
        for name, tensor in model.state_dict().items()
        if tensor.is_floating_point()
        and not math.isfinite(tensor.float().sum())
        and not isfinite(tensor.float()).all()
    }
