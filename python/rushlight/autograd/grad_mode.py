"""Switching autograd's recording on and off."""

import functools
import inspect
import threading
from collections.abc import Callable, Generator
from typing import Any, cast

from rushlight._core import autograd


class _EarlierModes(threading.local):
    def __init__(self) -> None:
        self.stack: list[bool] = []


# Per thread and not per object, since one decorated function may run in many threads at once.
_earlier = _EarlierModes()


class _GradMode:
    _enabled: bool

    def __enter__(self) -> None:
        _earlier.stack.append(autograd.is_grad_enabled())
        autograd.set_grad_enabled(self._enabled)

    def __exit__(self, *exception: object) -> None:
        autograd.set_grad_enabled(_earlier.stack.pop())

    def __call__[Function: Callable[..., Any]](self, function: Function) -> Function:
        def call(*arguments: Any, **keywords: Any) -> Any:
            with self:
                return function(*arguments, **keywords)

        def generate(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
            """The mode holds while the generator runs, and not while it waits."""
            generator, sent = function(*arguments, **keywords), None
            while True:
                try:
                    with self:
                        value = generator.send(sent)
                except StopIteration as end:
                    return end.value
                sent = yield value

        wrapper = generate if inspect.isgeneratorfunction(function) else call
        return cast("Function", functools.wraps(function)(wrapper))


class no_grad(_GradMode):
    """Record nothing on this thread, in a `with` block or a decorated function."""

    _enabled = False


class inference_mode(no_grad):
    """The same as `no_grad`."""


class enable_grad(_GradMode):
    """Record again, inside `no_grad`."""

    _enabled = True


class set_grad_enabled:
    """Switch recording on or off: from now on or, in a `with` block, until its end."""

    def __init__(self, mode: bool) -> None:
        self._earlier = autograd.is_grad_enabled()
        autograd.set_grad_enabled(mode)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *exception: object) -> None:
        autograd.set_grad_enabled(self._earlier)
