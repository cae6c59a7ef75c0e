"""The steps and epochs of a training."""

import copy
import itertools
import math
import time
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NoReturn

from rushlight._core import Tensor, get_rng_state, is_tensor, manual_seed, set_rng_state
from rushlight.data import DataLoader
from rushlight.data.datasets import Rows
from rushlight.data.loader import fresh_seed
from rushlight.distributed import World
from rushlight.nn import Module
from rushlight.optim import Optimizer
from rushlight.training import norms, sharing
from rushlight.training.batches import device_of, split_batch
from rushlight.training.divergence import Diverged, spoiled_sample, spoiled_weights
from rushlight.training.history import History
from rushlight.training.inference import measure
from rushlight.training.progress import Progress
from rushlight.training.rates import rates_for
from rushlight.training.recipe import check_same_recipe, recipe_of
from rushlight.training.signals import DeferredSignals
from rushlight.training.state import Checkpoint, Position
from rushlight.training.steps import ScoreLayout
from rushlight.training.tally import Score, Tally
from rushlight.training.task import Loss, Task
from rushlight.training.verdict import Verdict

_SECONDS_BETWEEN_CHECKPOINTS = 300  # within an epoch


class Callback:
    """Override either method. One with `state_dict` and `load_state_dict` joins the checkpoints."""

    def after_batch(self, training: Training) -> None:
        """Called after each step."""

    def after_epoch(self, training: Training) -> None:
        """Called once `training.history[-1]` holds the epoch's metrics. It may add its own."""


@dataclass
class Training:
    """A run of `fit`, as callbacks see it."""

    model: Module
    loader: Any
    validation: Any
    epochs: int
    loss_function: Loss
    layout: ScoreLayout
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
            self.world.broadcast(seed),
            len(getattr(self.loader, "dataset", ())),
            self._batches,
            self.epochs,
            recipe_of(self.optimizer, self.schedule, self.monitor),
        )
        self._rates = rates_for(self.optimizer, self.schedule, self.schedule_unit)
        self._knows_task = False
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
        self.world.copy_from_first(
            [*filter(is_tensor, self.model.state_dict().values()), *self._trained()]
        )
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

    @property
    def _all_steps(self) -> int:
        return self.epochs * self._batches

    def stop(self) -> None:
        """End the training after this batch or epoch."""
        self._is_stopped = True

    def open_checkpoint(self, folder: Path, resume: bool, defaulted: Collection[str]) -> None:
        """Go on from the folder's checkpoint, whose settings replace the `defaulted` ones."""
        parts = {
            name: getattr(self, name)
            for name in ("model", "optimizer", "schedule", "loss_function", "callbacks")
        }
        position = self.position
        given = {name: value for name, value in position.recipe.items() if name not in defaulted}
        self._checkpoint = Checkpoint(folder, self.world, position, **parts)
        self._checkpoint.open(resume)
        check_same_recipe(given, position.recipe, self.optimizer, bool(self.callbacks))
        if "monitor" in defaulted:
            self.monitor = position.recipe.get("monitor", self.monitor)
        self.epochs = position.epochs = position.epochs if "epochs" in defaulted else self.epochs
        if position.task is not None:
            Task.from_dict(position.task).attach_to(self.model)

    def run(self, shows_progress: bool) -> None:
        """Train until the last epoch, a stop or a signal."""
        progress = Progress("training", "batch", self._all_steps, self.step, shows_progress)
        with DeferredSignals() as signals, progress:
            try:
                self._run_epochs(progress, signals)
            finally:
                self._rates.finish()
            # This also holds the others until rank 0 has written its checkpoint.
            self.world.copy_from_first(self.model.buffers())
            set_rng_state(self.world.broadcast(get_rng_state()))

    def _run_epochs(self, progress: Progress, signals: DeferredSignals) -> None:
        spared: list[Module] = []
        while len(self.history) < self.epochs and not self._is_out_of_patience():
            spared = norms.start_training(self.model, self._trained(), spared)
            for _ in self._steps():
                progress.advance()
                if self._must_stop(signals):
                    self._write_checkpoint()
                    if signals.pending is None:
                        self._measure_statistics()
                    return
            self._finish_epoch(progress)
            if self._must_stop(signals):
                return

    def _must_stop(self, signals: DeferredSignals) -> bool:
        """A signal or a stop in one process counts for all."""
        number, is_stopped = self.world.greatest([signals.pending or 0, self._is_stopped])
        signals.pending = number or signals.pending
        return bool(number or is_stopped)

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
        """In a job, `batch` is this process's share, or None."""
        self._rates.before_step(self.step, self._all_steps)
        self.optimizer.zero_grad()
        score = Score() if batch is None else self._find_gradients(batch)
        if self.world.size > 1:
            self.world.average_gradients(self._trained(), float(score.divisor))
            own = Tally()
            own.add(score)
            score = own.over(self.world).as_score()
        if score.loss is None:  # every label is ignored
            self.optimizer.zero_grad()
        else:
            self.loss = score.loss
            if not math.isfinite(self.loss):
                self._diverge(f"the loss became {self.loss}")
            self.optimizer.step()
        self.position.tally.add(score)
        self._rates.after("batch")
        self.position.batch += 1

    def _find_gradients(self, batch: Any) -> Score:
        batch = split_batch(batch, self._device)
        verdict = Verdict(self.loss_function, self.model(*batch.inputs), batch, self.layout)
        verdict.value.backward()
        if not self._knows_task:
            self._note_task(verdict)
        return verdict.score()

    def _note_task(self, verdict: Verdict) -> None:
        if verdict.is_sum and self.world.size > 1:
            raise ValueError("fit: distributed training needs a loss with reduction='mean'")
        task = verdict.task()
        task.attach_to(self.model)
        self.position.task, self._knows_task = task.as_dict(), True

    def _measure_statistics(self) -> None:
        if self.world.rank == 0:
            norms.measure_statistics(self.model, self.loader, self.position.seed)
        self.world.copy_from_first(self.model.buffers())

    def _validate(self) -> dict[str, float]:
        batches = (
            self.validation.batches(0, world=self.world, share=sharing.by_turns(self.world))
            if self.world.size > 1
            else self.validation
        )
        measured = measure(self.model, batches, self.loss_function, self.layout, self.world).means()
        if not math.isfinite(measured["loss"]):
            self._diverge(f"the validation loss became {measured['loss']}")
        if self.monitor not in measured:
            raise ValueError("fit: monitor='accuracy' needs scores, with labels for targets")
        return {f"val_{name}": value for name, value in measured.items()}

    def _finish_epoch(self, progress: Progress) -> None:
        metrics = self.position.tally.means()
        is_last = len(self.history) + 1 == self.epochs
        if is_last or self.validation is not None or self.callbacks:  # or else nobody looks
            self._measure_statistics()
        if self.validation is not None:
            metrics |= self._validate()
        self._check_weights()
        epoch, rate = len(self.history) + 1, dict(self.optimizer.param_groups[0]).get("lr")
        self.position.finish_epoch(
            {"epoch": epoch, **metrics, "lr": rate, "seconds": self.position.seconds}
        )
        self._rates.after("epoch")
        if self.validation is not None and max(self.history, key=self._merit) is self.history[-1]:
            self.history.best_epoch = epoch
            self.position.best_weights = copy.deepcopy(self.model.state_dict())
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

    def _call(self, hooks: Sequence[Callable[[Training], object]]) -> None:
        if not hooks:
            return
        try:
            with self._rates.open_to_changes(self.step, self._all_steps):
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

    def _diverge(self, what: str) -> NoReturn:
        cause = spoiled_sample(self.loader, "training")
        if cause is None and self.validation is not None:
            cause = spoiled_sample(self.validation, "validation")
        raise Diverged(
            f"{what} in epoch {len(self.history) + 1}; {cause or 'try a lower learning rate'}",
            self._checkpoint.path if self._checkpoint else None,
        )
