# Generated from python/bindings by `make stubs`.
# mypy: disable-error-code="override, overload-overlap, overload-cannot-match, misc"
# mypy: disable-error-code="type-arg, no-untyped-def, assignment"
import builtins
import typing
import numpy as np
from rushlight import _core
import rushlight._core.optim
import typing
class LRScheduler:
    """
    The base of learning-rate schedules.
    """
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
    def last_epoch(self) -> int:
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
    def __init__(self, optimizer: rushlight._core.optim.Optimizer, T_max: builtins.int, eta_min: builtins.float = 0.0, last_epoch: builtins.int = -1) -> None:
        ...
