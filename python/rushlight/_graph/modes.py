"""Holding a module in evaluation mode, from any number of threads at once."""

import contextlib
from collections.abc import Iterator

from rushlight._core import _hold_in_evaluation_mode
from rushlight._core.nn import Module


@contextlib.contextmanager
def evaluation_mode(model: object) -> Iterator[None]:
    """Afterwards each layer is as it was. Anything but a module is left alone."""
    if not isinstance(model, Module):
        yield
        return
    mode = _hold_in_evaluation_mode(model)
    try:
        yield
    finally:
        mode.restore()
