"""Holding a module in evaluation mode, from any number of threads at once."""

from __future__ import annotations

import contextlib
import threading
from collections import Counter
from collections.abc import Callable, Iterator

from rushlight._core.nn import Module

_lock = threading.RLock()
# By the id of each held part. Models may share parts, so the last holder of each restores it.
_holders: Counter[int] = Counter()
_was_training: dict[int, bool] = {}


@contextlib.contextmanager
def evaluation_mode(model: object) -> Iterator[None]:
    """Afterwards each layer is as it was. Anything but a module is left alone."""
    if not isinstance(model, Module):
        yield
        return
    parts = list(model.modules())
    try:
        with _lock:
            for part in parts:
                _was_training.setdefault(id(part), part.training)
            _holders.update(map(id, parts))
            model.eval()
        yield
    finally:
        with _lock:
            _release(model, parts)


def _release(model: Module, parts: list[Module]) -> None:
    modes = []
    for part in parts:
        _holders[id(part)] -= 1
        if _holders[id(part)] == 0:
            del _holders[id(part)]
            modes.append((part, _was_training.pop(id(part))))
    try:
        if len(modes) == len(parts):
            model.train(modes[0][1])  # an override may have more to undo than the flags
    finally:
        for part, training in modes:
            part.training = training


def call_in_evaluation_mode(model: object, function: Callable[[], object]) -> None:
    """For C++, which has no `with`."""
    with evaluation_mode(model):
        function()
