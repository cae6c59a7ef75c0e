"""What a model's file holds of the optimizers and schedules among its attributes."""

import copy
from collections import deque
from collections.abc import Callable
from typing import Any, Protocol, runtime_checkable

import numpy as np

from rushlight._core import Tensor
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
        attributes = state.pop("attributes", {}) if isinstance(self.owner, Optimizer) else {}
        self.owner.load_state_dict(state)
        restore_plain_attributes(self.owner, attributes)

    def parameters(self) -> list[Tensor]:
        groups = self.owner.param_groups if isinstance(self.owner, Optimizer) else []
        return [parameter for group in groups for parameter in group["params"]]

    def undoer(self) -> Callable[[], None]:
        state = copy.deepcopy(self.saved_state())
        attributes = getattr(self.owner, "__dict__", {})
        names = set(attributes)

        def undo() -> None:
            self.restore_state(state)
            for name in attributes.keys() - names:
                del attributes[name]

        return undo


def plain_attributes(owner: object) -> dict[str, Any]:
    """Those made of numbers, strings, arrays and tensors. Parameters belong to their model."""
    return {name: value for name, value in vars(owner).items() if _is_plain(value)}


def restore_plain_attributes(owner: object, saved: dict[str, Any]) -> None:
    """A file can replace no method, and no attribute that holds an object."""
    for name, value in saved.items():
        present = getattr(owner, name, None)
        if _is_plain(present) and not name.startswith("__"):
            setattr(owner, name, _in_the_form_of(present, value))


def _in_the_form_of(present: Any, saved: Any) -> Any:
    """A file holds a Counter or a defaultdict as a plain dict."""
    if not (isinstance(present, dict) and isinstance(saved, dict)):
        return saved
    restored = copy.copy(present)
    restored.clear()
    for key, value in saved.items():
        restored[key] = _in_the_form_of(present.get(key), value)
    return restored


def _is_plain(value: object, depth: int = 0) -> bool:
    if isinstance(value, dict):
        return all(isinstance(key, int | str) for key in value) and _is_plain(
            [*value.values()], depth
        )
    if isinstance(value, list | tuple | set | deque):
        return depth < 20 and all(_is_plain(item, depth + 1) for item in value)
    if isinstance(value, Tensor):
        return type(value) is Tensor and not value.requires_grad
    if isinstance(value, np.ndarray | np.generic):
        return value.dtype.kind in "biuf"
    return value is None or isinstance(value, int | float | str)
