"""What a model's file holds of the optimizers and schedules among its attributes."""

from __future__ import annotations

from typing import Any, Protocol, runtime_checkable

import numpy as np

from rushlight._core import FormatError, Tensor
from rushlight._core.optim import Optimizer


@runtime_checkable
class HasState(Protocol):
    def state_dict(self) -> Any: ...
    def load_state_dict(self, state: Any, /) -> Any: ...


class Attachment:
    """Gives such an object the methods of the C++ class Stateful."""

    def __init__(self, owner: HasState) -> None:
        self.owner = owner
        self.kind: str = getattr(owner, "_kind", "an object of your own")

    def saved_state(self) -> Any:
        state = self.owner.state_dict()
        # Unlike a schedule's, an optimizer's state_dict() leaves out a subclass's attributes.
        if isinstance(self.owner, Optimizer) and (attributes := plain_attributes(self.owner)):
            return state | {"attributes": attributes}
        return state

    def restore_state(self, state: Any) -> None:
        try:
            attributes = state.pop("attributes", {}) if isinstance(self.owner, Optimizer) else {}
            self.owner.load_state_dict(state)
            for name, value in attributes.items():
                if _is_plain(vars(self.owner).get(name)) and not hasattr(type(self.owner), name):
                    setattr(self.owner, name, value)
        except (AttributeError, LookupError, TypeError, RuntimeError) as error:
            raise FormatError(f"the saved state does not fit {self.kind}: {error}") from error


def plain_attributes(owner: object) -> dict[str, Any]:
    """Those made of numbers, strings, arrays and tensors. Parameters belong to their model."""
    return {name: value for name, value in vars(owner).items() if _is_plain(value)}


def _is_plain(value: object, depth: int = 0) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, int | str) for key in value) and _is_plain(
            [*value.values()], depth
        )
    if isinstance(value, list | tuple):
        return depth < 20 and all(_is_plain(item, depth + 1) for item in value)
    if isinstance(value, Tensor):
        return type(value) is Tensor and not value.requires_grad
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    return value is None or isinstance(value, int | float | str)
