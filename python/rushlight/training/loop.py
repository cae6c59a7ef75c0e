"""`fit`."""

from __future__ import annotations

import itertools
import math
import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from rushlight._core import Tensor, get_rng_state, manual_seed, set_rng_state
from rushlight._grad_mode import enable_grad
from rushlight.data import DataLoader, Splits
from rushlight.data.datasets import Rows, hold_out
from rushlight.data.loader import fresh_seed
from rushlight.distributed import World, world
from rushlight.nn import Module
from rushlight.optim import Adam, Optimizer
from rushlight.optim.lr_scheduler import LRScheduler, OneCycleLR
from rushlight.training import sharing
from rushlight.training.batches import (
    Loss,
    Tally,
    as_dataset,
    as_loader,
    check_classes,
    classes_of,
    default_loss,
    device_of,
    split_batch,
)
from rushlight.training.history import History
from rushlight.training.inference import BATCH_SIZE, describe_inputs, measure
from rushlight.training.progress import Progress
from rushlight.training.signals import DeferredSignals
from rushlight.training.state import Checkpoint, Position, spoiled_weights

LEARNING_RATE = 0.003
_SECONDS_BETWEEN_CHECKPOINTS = 300  # within an epoch


class Callback:
    """Override either method. One with `state_dict` and `load_state_dict` joins the checkpoints."""

    def after_batch(self, training: Training) -> None:
        """Called after each step."""

    def after_epoch(self, training: Training) -> None:
        """Called once `training.history[-1]` holds the epoch's metrics. It may add its own."""


def fit(
    model: Module,
    data: Any,
    *,
    validation: Any = None,
    epochs: int = 5,
    batch_size: int = 60,
    loss: Loss | None = None,
    lr: float | None = None,
    optimizer: Optimizer | None = None,
    schedule: Literal["cosine", "constant"] | LRScheduler | None = None,
    schedule_unit: Literal["epoch", "batch"] | None = None,
    monitor: Literal["loss", "accuracy"] = "loss",
    patience: int | None = None,
    keep_best: bool = True,
    callbacks: Iterable[Callback | Callable[[Training], object]] = (),
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: bool = True,
    distributed: bool = False,
) -> History:
    """Train `model`, leave it in evaluation mode, and return each epoch's metrics.

    `data` is a data set, a loader or a tuple of tensors, with the target last. `validation` is the
    same, or the fraction of `data` to hold out. By `monitor`, it chooses the weights to keep, and
    stops after `patience` epochs without gain. The folder `out` gets a checkpoint and the metrics.
    With `distributed`, the processes that `mpiexec` started share each batch.
    """
    if isinstance(data, Splits):
        data, validation = data.train, data.validation if validation is None else validation
    if isinstance(validation, int | float):
        data, validation = _split(as_dataset(data), validation) if validation else (data, None)
    _check_arguments(
        (
            epochs >= 1 and (patience is None or patience >= 1),
            "epochs and patience must be at least 1",
        ),
        (lr is None or optimizer is None, "an optimizer has its own lr"),
        (patience is None or validation is not None, "patience needs validation"),
        (out is not None or not resume, "resume needs the folder `out`"),
        (monitor in ("loss", "accuracy"), "monitor must be 'loss' or 'accuracy'"),
        (schedule_unit in (None, "epoch", "batch"), "schedule_unit must be 'epoch' or 'batch'"),
        (
            not isinstance(schedule, str) or schedule in ("cosine", "constant"),
            "a schedule's name must be 'cosine' or 'constant'",
        ),
        (
            not isinstance(schedule, LRScheduler) or schedule.optimizer is optimizer,
            "a schedule needs its optimizer passed too",
        ),
    )
    training = Training(
        model=model,
        loader=as_loader(data, batch_size, shuffle=True),
        validation=None
        if validation is None
        else as_loader(validation, min(2 * batch_size, BATCH_SIZE)),
        epochs=epochs,
        loss_function=loss or default_loss,
        optimizer=optimizer or Adam(model.parameters(), LEARNING_RATE if lr is None else lr),
        schedule=schedule or ("cosine" if optimizer is None else "constant"),
        schedule_unit=schedule_unit or ("batch" if isinstance(schedule, OneCycleLR) else "epoch"),
        monitor=monitor,
        patience=patience,
        callbacks=list(callbacks),
        world=world() if distributed else World(),
    )
    check_classes(classes_of(training.loader), training.validation)
    describe_inputs(model, training.loader)
    if out is not None:
        training.open_checkpoint(Path(out), resume)
    with enable_grad(), training.world.together():
        training.run(progress and training.world.rank == 0)
    if keep_best and training.position.best_weights:
        model.load_state_dict(training.position.best_weights)
    model.eval()
    return training.history


def _check_arguments(*rules: tuple[bool, str]) -> None:
    for holds, rule in rules:
        if not holds:
            raise ValueError(f"fit: {rule}")


def _split(dataset: Any, fraction: float) -> tuple[Any, Any]:
    if not hasattr(dataset, "__getitem__"):
        raise TypeError("fit: a fraction can be held out of a data set, but not of a loader")
    rest, held = hold_out(dataset, fraction)
    if len(held) == 0:
        raise ValueError(
            f"fit: {fraction} of these {len(dataset)} samples leaves none for validation"
        )
    return rest, held


@dataclass
class Training:
    """A run of `fit`, as callbacks see it."""

    model: Module
    loader: Any
    validation: Any
    epochs: int
    loss_function: Loss
    optimizer: Optimizer
    schedule: Any
    schedule_unit: str
    monitor: str
    patience: int | None
    callbacks: Sequence[Any]
    world: World
    loss: float = field(default=math.nan, init=False)  # of the last batch

    def __post_init__(self) -> None:
        is_ours = isinstance(self.loader, DataLoader)
        self._batches: int = (
            self.loader.count_batches(join_single=True) if is_ours else len(self.loader)
        )
        seed = self.loader.seed if is_ours and self.loader.seed is not None else fresh_seed()
        self.position = Position(
            self.world.broadcast(seed), len(getattr(self.loader, "dataset", ())), self._batches
        )
        self._share: Callable[[Rows], Rows] | None = None
        if self.world.size > 1:
            self._start_alike()
        self._device = device_of(self.model)
        self._checkpoint: Checkpoint | None = None
        self._written = time.monotonic()
        self._is_stopped = False
        self._spoiled_at_start = spoiled_weights(self.model)  # a mask may hold infinities

    def _start_alike(self) -> None:
        sharing.check_alike(self.world, self.epochs, data=self.loader, validation=self.validation)
        self.world.copy_from_first([*self.model.state_dict().values(), *self._trained()])
        self._share = sharing.by_rows(self.world, self.model, self.loader)

    def _trained(self) -> list[Tensor]:
        return [p for group in self.optimizer.param_groups for p in group["params"]]

    @property
    def history(self) -> History:
        """The epochs that have finished."""
        return self.position.history

    @property
    def step(self) -> int:
        """How many batches have been learned from."""
        return len(self.history) * self._batches + self.position.batch

    def stop(self) -> None:
        """End the training after this batch or epoch."""
        self._is_stopped = True

    def open_checkpoint(self, folder: Path, resume: bool) -> None:
        """Go on from the folder's checkpoint, or write the first one."""
        parts = {
            name: getattr(self, name)
            for name in ("model", "optimizer", "schedule", "loss_function", "callbacks")
        }
        self._checkpoint = Checkpoint(folder, self.world, self.position, **parts)
        self._checkpoint.open(resume)

    def run(self, shows_progress: bool) -> None:
        """Train until the last epoch, a stop or a signal."""
        progress = Progress(
            "training", "batch", self.epochs * self._batches, self.step, shows_progress
        )
        with DeferredSignals() as signals, progress:
            while len(self.history) < self.epochs and not self._is_out_of_patience():
                self.model.train()
                for _ in self._steps():
                    progress.advance()
                    if self._must_stop(signals):
                        self._write_checkpoint()
                        return self._finish()
                self._finish_epoch(progress)
                if self._must_stop(signals):
                    break
            return self._finish()

    def _must_stop(self, signals: DeferredSignals) -> bool:
        """A signal or a stop in one process counts for all."""
        number, is_stopped = self.world.greatest([signals.pending or 0, self._is_stopped])
        signals.pending = number or signals.pending
        return bool(number or is_stopped)

    def _finish(self) -> None:
        # This also holds the others until rank 0 has written its checkpoint.
        self.world.copy_from_first(self.model.buffers())
        set_rng_state(self.world.broadcast(get_rng_state()))

    def _steps(self) -> Iterator[None]:
        """Learn from the rest of this epoch, one batch at a time."""
        position = self.position
        batches = self._remaining_batches()
        hooks = [
            callback.after_batch for callback in self.callbacks if hasattr(callback, "after_batch")
        ]
        started = time.monotonic() - position.seconds
        self._reseed()
        for batch in batches:
            self._learn(batch)
            now = time.monotonic()
            position.seconds = now - started
            self._call(hooks)
            if now - self._written > _SECONDS_BETWEEN_CHECKPOINTS:
                self._write_checkpoint()
            yield
            self._reseed()

    def _reseed(self) -> None:
        """Each process needs its own random numbers, and the checkpoint has only rank 0's."""
        if self.world.rank > 0:
            manual_seed(self.position.seed + 1 + self.step * self.world.size + self.world.rank)

    def _remaining_batches(self) -> Iterator[Any]:
        """A resumed epoch draws its order from the random numbers that it first had."""
        position, now = self.position, self.world.broadcast(get_rng_state())
        if position.batch == 0:
            position.generator_at_start = now
        set_rng_state(position.generator_at_start)
        if isinstance(self.loader, DataLoader):
            batches = self.loader.batches(
                position.seed,
                len(self.history),
                position.batch,
                join_single=True,
                world=self.world,
                share=self._share,
            )
        else:
            batches = iter(self.loader)
            deque(itertools.islice(batches, position.batch), maxlen=0)
        if position.batch > 0:
            set_rng_state(now)
        return batches

    def _learn(self, batch: Any) -> None:
        if self.schedule == "cosine":
            share = (1 + math.cos(math.pi * self.step / (self.epochs * self._batches))) / 2
            for group in self.optimizer.param_groups:
                if "initial_lr" not in group:
                    group["initial_lr"] = group["lr"]
                group["lr"] = group["initial_lr"] * share
        self.optimizer.zero_grad()
        if self.world.size > 1:
            self._find_shared_gradients(batch)
        else:
            output, target, self.loss = self._find_gradients(batch)
            self.position.tally.add(output, target, self.loss)
        if not math.isfinite(self.loss):
            self._diverge(f"the loss became {self.loss}")
        self.optimizer.step()
        self._step_schedule("batch")
        self.position.batch += 1

    def _find_gradients(self, batch: Any) -> tuple[Any, Tensor, float]:
        inputs, target = split_batch(batch, self._device)
        output = self.model(*inputs)
        loss = self.loss_function(output, target)
        loss.backward()
        return output, target, loss.item()

    def _find_shared_gradients(self, share: Any) -> None:
        own, divisor, loss = Tally(), 0.0, 0.0
        if share is not None:
            output, target, loss = self._find_gradients(share)
            divisor = sharing.divisor_of(self.loss_function, target)
        self.world.average_gradients(self._trained(), divisor)
        # A mean of nothing is NaN, but in a share it only counts for nothing.
        losses, divisors = self.world.total([loss * divisor if divisor else 0, divisor])
        self.loss = losses / divisors if divisors else math.nan
        if share is not None:
            own.add(output, target, self.loss)
        self.position.tally.join(own, self.world)

    def _step_schedule(self, unit: str) -> None:
        if unit == self.schedule_unit and not isinstance(self.schedule, str):
            self.schedule.step()

    def _finish_epoch(self, progress: Progress) -> None:
        metrics = self.position.tally.means()
        self.world.copy_from_first(self.model.buffers())  # each has its own batch statistics
        if self.validation is not None:
            batches = (
                self.validation.batches(0, world=self.world, share=sharing.by_turns(self.world))
                if self.world.size > 1
                else self.validation
            )
            measured = measure(self.model, batches, self.loss_function, self.world)
            if not math.isfinite(measured["loss"]):
                self._diverge(f"the validation loss became {measured['loss']}")
            if self.monitor not in measured:
                raise ValueError("fit: monitor='accuracy' needs scores, with labels for targets")
            metrics |= {
                f"val_{name}": value for name, value in measured.items() if name != "samples"
            }
        self._check_weights()
        epoch, rate = len(self.history) + 1, dict(self.optimizer.param_groups[0]).get("lr")
        self.position.finish_epoch(
            {"epoch": epoch, **metrics, "lr": rate, "seconds": self.position.seconds}
        )
        self._step_schedule("epoch")
        if self.validation is not None and max(self.history, key=self._merit) is self.history[-1]:
            self.history.best_epoch = epoch
            self.position.best_weights = {
                name: tensor.clone() for name, tensor in self.model.state_dict().items()
            }
        self._call(
            [
                getattr(callback, "after_epoch", callback)
                for callback in self.callbacks
                if callable(callback) or hasattr(callback, "after_epoch")
            ]
        )
        self._write_checkpoint()
        progress.say(
            f"epoch {epoch}/{self.epochs}: "
            + ", ".join(f"{name} {value:.4f}" for name, value in metrics.items())
        )

    def _merit(self, row: dict[str, Any]) -> tuple[float, float]:
        """Equal accuracies go by the loss."""
        accuracy = row.get("val_accuracy", 0) if self.monitor == "accuracy" else 0
        return accuracy, -row.get("val_loss", math.inf)

    def _is_out_of_patience(self) -> bool:
        return (
            self.patience is not None
            and len(self.history) - (self.history.best_epoch or len(self.history)) >= self.patience
        )

    def _call(self, hooks: Iterable[Callable[[Training], object]]) -> None:
        try:
            for hook in hooks:
                hook(self)
        except KeyboardInterrupt:
            self._write_checkpoint()  # between steps, all is in order
            raise

    def _write_checkpoint(self) -> None:
        if self._checkpoint is not None:
            self._check_weights()
            self._checkpoint.write()
        self._written = time.monotonic()

    def _check_weights(self) -> None:
        if spoiled := spoiled_weights(self.model) - self._spoiled_at_start:
            self._diverge(f"'{min(spoiled)}' stopped being finite")

    def _diverge(self, what: str) -> None:
        kept = f". The last good checkpoint is {self._checkpoint.path}" if self._checkpoint else ""
        raise FloatingPointError(
            f"{what} in epoch {len(self.history) + 1}; try a lower learning rate{kept}"
        )
