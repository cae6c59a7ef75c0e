"""`fit`: its arguments and their defaults."""

import math
import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, Literal

from rushlight.autograd.grad_mode import enable_grad
from rushlight.data import Splits
from rushlight.data.datasets import hold_out
from rushlight.distributed import job_for
from rushlight.nn import Module
from rushlight.optim import Adam, Optimizer
from rushlight.optim.lr_scheduler import LRScheduler, OneCycleLR
from rushlight.training.batches import (
    Collate,
    as_dataset,
    as_loader,
    check_classes,
    check_collate,
    classes_of,
    is_dataset,
)
from rushlight.training.history import History
from rushlight.training.inference import BATCH_SIZE
from rushlight.training.loop import Callback, Training
from rushlight.training.origin import describe_data
from rushlight.training.state import needs_legacy_split
from rushlight.training.steps import ScoreLayout
from rushlight.training.task import Loss, default_loss

LEARNING_RATE = 0.003
LEAST_EPOCHS, _MOST_EPOCHS, _WANTED_STEPS = 5, 100, 750


def default_epochs(batches: int) -> int:
    """A small data set needs more passes for as many steps."""
    return min(max(math.ceil(_WANTED_STEPS / batches), LEAST_EPOCHS), _MOST_EPOCHS)


def fit(
    model: Module,
    data: Any,
    *,
    validation: Any = None,
    epochs: int | None = None,
    batch_size: int = 60,
    collate_fn: Collate | None = None,
    loss: Loss | None = None,
    class_dim: int | None = None,
    lr: float | None = None,
    optimizer: Optimizer | None = None,
    schedule: Literal["cosine", "constant"] | LRScheduler | None = None,
    schedule_unit: Literal["epoch", "batch"] | None = None,
    monitor: Literal["loss", "accuracy"] | None = None,
    patience: int | None = None,
    keep_best: bool = True,
    callbacks: Iterable[Callback | Callable[[Training], object]] = (),
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    progress: bool = True,
    distributed: bool | None = None,
) -> History:
    """Train `model`, leave it in evaluation mode, and return each epoch's metrics.

    `data` is a data set, a loader or a tuple of tensors, with the target last. `validation` is the
    same, or the fraction of `data` to hold out. By `monitor`, it chooses the weights to keep, and
    stops after `patience` epochs without gain. The folder `out` gets a checkpoint and the metrics.
    By default there are 5 `epochs`, or enough for 750 steps, up to 100. With `distributed`, the
    processes that `mpiexec` started share each batch. `collate_fn` makes a batch of a data set's
    samples, as `rl.data.PadCollate()` does of sequences. Scores for each step may be (N, T, C) or
    (N, C, T); `class_dim`, -1 or 1, is needed only if T always equals C.
    """
    job = job_for(distributed, "distributed=True", "distributed=False")
    if isinstance(data, Splits):
        data, validation = data.train, data.validation if validation is None else validation
    check_collate(collate_fn, data, validation)
    data = whole = as_dataset(data, collate_fn)
    if isinstance(validation, int | float):
        is_legacy = job.broadcast(
            job.rank == 0 and resume and out is not None and needs_legacy_split(Path(out))
        )
        data, validation = _split(data, validation, is_legacy) if validation else (data, None)
    _check_arguments(
        (
            all(count is None or count >= 1 for count in (epochs, patience)),
            "epochs and patience must be at least 1",
        ),
        (lr is None or optimizer is None, "an optimizer has its own lr"),
        (patience is None or validation is not None, "patience needs validation"),
        (out is not None or not resume, "resume needs the folder `out`"),
        (monitor in (None, "loss", "accuracy"), "monitor must be 'loss' or 'accuracy'"),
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
    loader = as_loader(data, batch_size, shuffle=True, collate_fn=collate_fn)
    # A scheduler was built for a number of steps, so the data must not decide that.
    usual_epochs = (
        LEAST_EPOCHS if isinstance(schedule, LRScheduler) else default_epochs(len(loader))
    )
    training = Training(
        model=model,
        loader=loader,
        validation=None
        if validation is None
        else as_loader(validation, min(2 * batch_size, BATCH_SIZE), collate_fn=collate_fn),
        epochs=epochs or usual_epochs,
        loss_function=loss or default_loss,
        layout=ScoreLayout(model, loader, class_dim),
        optimizer=optimizer or Adam(model.parameters(), LEARNING_RATE if lr is None else lr),
        schedule=schedule or ("cosine" if optimizer is None else "constant"),
        schedule_unit=schedule_unit or ("batch" if isinstance(schedule, OneCycleLR) else "epoch"),
        monitor=monitor or "loss",
        patience=patience,
        callbacks=list(callbacks),
        world=job,
    )
    check_classes(classes_of(loader), training.validation)
    describe_data(model, loader, whole)
    if out is not None:
        left_open = {
            "epochs": epochs is None,
            "monitor": monitor is None,
            "lr": lr is None and optimizer is None,
        }
        training.open_checkpoint(
            Path(out), resume, [name for name, is_open in left_open.items() if is_open]
        )
    with enable_grad(), job.together():
        training.run(progress and job.rank == 0)
    if keep_best and training.position.best_weights:
        model.load_state_dict(training.position.best_weights)
    model.eval()
    return training.history


def _check_arguments(*rules: tuple[bool, str]) -> None:
    for holds, rule in rules:
        if not holds:
            raise ValueError(f"fit: {rule}")


def _split(dataset: Any, fraction: float, is_legacy: bool) -> tuple[Any, Any]:
    if not is_dataset(dataset):
        raise TypeError("fit: a fraction can be held out of a data set, but not of a loader")
    rest, held = hold_out(dataset, fraction, legacy=is_legacy)
    if len(held) == 0:
        raise ValueError(
            f"fit: {fraction} of these {len(dataset)} samples leaves none for validation"
        )
    return rest, held
