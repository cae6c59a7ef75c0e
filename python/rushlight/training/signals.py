"""Lets a training finish its step before it is stopped."""

import signal
import threading
from typing import Any, Self

_DEFAULTS: dict[int, Any] = {
    signal.SIGINT: signal.default_int_handler,
    signal.SIGTERM: signal.SIG_DFL,
}


class DeferredSignals:
    """Holds back Ctrl-C and SIGTERM until the block ends. A second one acts at once.

    Handlers that the program has set stay as they are.
    """

    def __init__(self) -> None:
        self.pending: int | None = None
        is_main = threading.current_thread() is threading.main_thread()
        self._numbers = [
            n for n, default in _DEFAULTS.items() if is_main and signal.getsignal(n) is default
        ]

    def __enter__(self) -> Self:
        for number in self._numbers:
            signal.signal(number, self._hold)
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_error: object) -> None:
        self._restore()
        if self.pending is not None and error_type is None:
            signal.raise_signal(self.pending)

    def _hold(self, number: int, _frame: object) -> None:
        self.pending = number
        self._restore()

    def _restore(self) -> None:
        for number in self._numbers:
            signal.signal(number, _DEFAULTS[number])
