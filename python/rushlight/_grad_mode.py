"""Switching autograd's recording on and off."""

from __future__ import annotations

import threading
from contextlib import ContextDecorator

from rushlight._core import autograd


class _EarlierModes(threading.local):
    def __init__(self) -> None:
        self.stack: list[bool] = []


# Per thread and not per object, since one decorated function may run in many threads at once.
_earlier = _EarlierModes()


class _GradMode(ContextDecorator):
    _enabled: bool

    def __enter__(self) -> None:
        _earlier.stack.append(autograd.is_grad_enabled())
        autograd.set_grad_enabled(self._enabled)

    def __exit__(self, *exception: object) -> None:
        autograd.set_grad_enabled(_earlier.stack.pop())


class no_grad(_GradMode):
    """Record nothing on this thread, in a `with` block or a decorated function."""

    _enabled = False


class enable_grad(_GradMode):
    """Record again, inside `no_grad`."""

    _enabled = True
