"""How `fit` sets the learning rate of each step."""

import contextlib
from collections.abc import Iterator
from typing import Any

from rushlight._core.lr_scheduler import _cosine_fall
from rushlight.optim import Optimizer
from rushlight.optim.lr_scheduler import LRScheduler


class Rates:
    """Leaves the rates to the optimizer and the callbacks."""

    def __init__(self, optimizer: Optimizer) -> None:
        self.optimizer = optimizer

    def before_step(self, step: int, steps: int) -> None:
        """`step` counts from 0 to `steps` less 1."""

    def after(self, unit: str) -> None:
        """At the end of a "batch" or an "epoch"."""

    def open_to_changes(self, step: int, steps: int) -> contextlib.AbstractContextManager[None]:
        """Around callbacks, once `step` steps are done."""
        return contextlib.nullcontext()

    def finish(self) -> None:
        """At the end of the training, however it ends."""


class ScheduledRates(Rates):
    """Steps the user's scheduler."""

    def __init__(self, optimizer: Optimizer, scheduler: LRScheduler, unit: str) -> None:
        super().__init__(optimizer)
        self._scheduler, self._unit = scheduler, unit

    def after(self, unit: str) -> None:
        if unit == self._unit:
            self._scheduler.step()


class CosineRates(Rates):
    """From each group's "initial_lr" down to 0. A rate that a callback sets rescales the rest."""

    # Each group with its first rate. Asking the optimizer would take a tenth of a small step.
    _groups: list[tuple[Any, float]] | None = None

    def before_step(self, step: int, steps: int) -> None:
        if self._groups is None:
            groups: list[Any] = self.optimizer.param_groups
            self._groups = [(one, one.setdefault("initial_lr", one["lr"])) for one in groups]
        for group, first_rate in self._groups:
            group["lr"] = first_rate * _cosine_fall(step, steps)

    @contextlib.contextmanager
    def open_to_changes(self, step: int, steps: int) -> Iterator[None]:
        earlier = [group["lr"] for group in self.optimizer.param_groups]
        try:
            yield
        finally:
            self._groups = None
            for group, rate in zip(self.optimizer.param_groups, earlier, strict=False):
                if group["lr"] != rate:
                    group["initial_lr"] = group["lr"] / _cosine_fall(step - 1, steps)

    def finish(self) -> None:
        """So that the optimizer's next training starts from the rate that it then shows."""
        for group in self.optimizer.param_groups:
            if "initial_lr" in group:
                group["lr"] = group["initial_lr"]
                del group["initial_lr"]


def rates_for(optimizer: Optimizer, schedule: Any, unit: str) -> Rates:
    if not isinstance(schedule, str):
        return ScheduledRates(optimizer, schedule, unit)
    return CosineRates(optimizer) if schedule == "cosine" else Rates(optimizer)
