"""Showing how far a job is: a bar on a terminal, and plain lines elsewhere."""

import sys
import time
from typing import Self

_SECONDS_BETWEEN_LINES = 30


class Progress:
    """Counts from `done` to `total`, with the rate and the time left."""

    def __init__(
        self, title: str, unit: str, total: int, done: int = 0, shown: bool = True
    ) -> None:
        from tqdm import tqdm

        self._title, self._unit, self._total, self._shown = title, unit, total, shown
        self._first = self._done = done
        self._started = self._last_line = time.monotonic()
        # With disable=None the bar shows on terminals only.
        self._bar = tqdm(
            desc=title,
            unit=unit,
            total=total,
            initial=done,
            leave=False,
            disable=None if shown else True,
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_error: object) -> None:
        self._bar.close()

    def advance(self, count: int = 1) -> None:
        self._done += count
        if not self._bar.disable:
            self._bar.update(count)
        elif time.monotonic() - self._last_line > _SECONDS_BETWEEN_LINES:
            self.say(f"{self._title}: {self._done:,} of {self._total:,}")

    def say(self, line: str) -> None:
        """Print a line above the bar. Without a bar, the line gets its figures."""
        self._last_line = time.monotonic()
        if not self._shown:
            return
        if self._bar.disable and self._done > self._first:
            rate = (self._done - self._first) / max(self._last_line - self._started, 1e-9)
            left = self._bar.format_interval((self._total - self._done) / rate)
            line += f" ({rate:,.{0 if rate >= 100 else 1}f} {self._unit}/s, {left} left)"
        self._bar.write(line)
        sys.stdout.flush()
