# Generated from python/bindings by `make stubs`.
# mypy: disable-error-code="override, overload-overlap, overload-cannot-match, misc"
# mypy: disable-error-code="type-arg, no-untyped-def, assignment"
import builtins
import typing
import numpy as np
from rushlight import _core
import collections.abc
import rushlight._core.optim
import typing
__all__: list = ['CosineAnnealingLR', 'LRScheduler', 'OneCycleLR', 'StepLR']
class LRScheduler:
    """
    The base of learning-rate schedules. A subclass defines `get_lr`, which returns one rate for each parameter group.
    """
    @staticmethod
    def __reduce__(*args, **kwargs):
        """
        (self: object, *args) -> object
        """
    def __getattr__(self, arg0: str) -> typing.Any:
        ...
    @typing.overload
    def __init__(self, optimizer: rushlight._core.optim.Optimizer, *, _resumed: dict) -> None:
        ...
    @typing.overload
    def __init__(self, optimizer: rushlight._core.optim.Optimizer, last_epoch: builtins.int = -1) -> None:
        ...
    def __setattr__(self, arg0: str, arg1: typing.Any) -> None:
        ...
    def get_last_lr(self) -> list[builtins.float]:
        """
        The rate that was last set, for each group.
        """
    def load_state_dict(self, state_dict: typing.Any) -> None:
        """
        Resume from a `state_dict()`. Load the optimizer's too.
        """
    def state_dict(self) -> dict:
        """
        The settings and the progress.
        """
    def step(self) -> None:
        """
        Move on by one epoch or batch, and set the optimizer's rates.
        """
    @property
    def _kind(self) -> str:
        ...
    @property
    def last_epoch(self) -> builtins.int:
        """
        How many steps were taken.
        """
    @property
    def optimizer(self) -> rushlight._core.optim.Optimizer:
        """
        The optimizer whose rates are set.
        """
class CosineAnnealingLR(LRScheduler):
    """
    From the initial rate down to `eta_min` along half a cosine.
    """
    @typing.overload
    def __init__(self, optimizer: rushlight._core.optim.Optimizer, *, _resumed: dict) -> None:
        ...
    @typing.overload
    def __init__(self, optimizer: rushlight._core.optim.Optimizer, T_max: builtins.int, eta_min: builtins.float = 0.0, last_epoch: builtins.int = -1) -> None:
        ...
class StepLR(LRScheduler):
    """
    Multiply the rate by `gamma` every `step_size` steps.
    """
    @typing.overload
    def __init__(self, optimizer: rushlight._core.optim.Optimizer, *, _resumed: dict) -> None:
        ...
    @typing.overload
    def __init__(self, optimizer: rushlight._core.optim.Optimizer, step_size: builtins.int, gamma: builtins.float = 0.1, last_epoch: builtins.int = -1) -> None:
        ...
class OneCycleLR(LRScheduler):
    """
    Up from a low rate to `max_lr`, then far down. The momentum does the opposite.
    """
    @typing.overload
    def __init__(self, optimizer: rushlight._core.optim.Optimizer, *, _resumed: dict) -> None:
        ...
    @typing.overload
    def __init__(self, optimizer: rushlight._core.optim.Optimizer, max_lr: builtins.float | collections.abc.Sequence[builtins.float] | None, total_steps: builtins.int | None = None, epochs: builtins.int | None = None, steps_per_epoch: builtins.int | None = None, pct_start: builtins.float = 0.3, anneal_strategy: str = 'cos', cycle_momentum: builtins.bool = True, base_momentum: builtins.float | collections.abc.Sequence[builtins.float] | None = 0.85, max_momentum: builtins.float | collections.abc.Sequence[builtins.float] | None = 0.95, div_factor: builtins.float = 25.0, final_div_factor: builtins.float = 10000.0, three_phase: builtins.bool = False, last_epoch: builtins.int = -1) -> None:
        ...
def _cosine_fall(position: builtins.float, length: builtins.float) -> builtins.float:
    """
    From 1 to 0 along half a cosine.
    """
