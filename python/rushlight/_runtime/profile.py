"""`profile`: where a thread's time goes."""

import time
from collections import Counter
from typing import NamedTuple, Self

from rushlight._core import _Profile

_MOST_LINES = 20


class Row(NamedTuple):
    op: str
    layer: str
    phase: str
    calls: int
    seconds: float


class profile:
    """A context manager that times this thread's ops. Print it, or read its `rows`."""

    def __init__(self) -> None:
        self._native = _Profile()
        self.seconds = 0.0

    def __enter__(self) -> Self:
        self._native.start()
        self._started = time.perf_counter()
        return self

    def __exit__(self, *_error: object) -> None:
        self.seconds += time.perf_counter() - self._started
        self._native.stop()

    @property
    def rows(self) -> list[Row]:
        """The calls and seconds of each op, in each layer and phase. The longest come first."""
        return [Row(*row) for row in self._native.rows()]

    def by_op(self) -> dict[str, float]:
        """Seconds, forward and backward together, the longest first."""
        return self._totals("op")

    def by_layer(self) -> dict[str, float]:
        """Seconds of each layer's own ops, by its path. "" has those outside any layer."""
        return self._totals("layer")

    def _totals(self, column: str, phase: str | None = None) -> dict[str, float]:
        totals: Counter[str] = Counter()
        for row in self.rows:
            totals[getattr(row, column)] += row.seconds if phase in (None, row.phase) else 0  # type: ignore[assignment]
        return dict(totals.most_common())

    def __str__(self) -> str:
        lines = []
        for column in "op", "layer":
            totals, backward = self._totals(column), self._totals(column, "backward")
            width = max(map(len, [*totals, "(outside layers)"]))
            lines += ["", f"{column.title():{width}}  {'ms':>10}  {'backward':>10}  {'share':>6}"]
            for name, seconds in list(totals.items())[:_MOST_LINES]:
                share = seconds / max(self.seconds, seconds, 1e-9)
                lines.append(
                    f"{name or '(outside layers)':{width}}  {1e3 * seconds:10.3f}  "
                    f"{1e3 * backward[name]:10.3f}  {share:6.1%}"
                )
        outside = self.seconds - sum(self.by_op().values())
        return "\n".join(
            [f"{1e3 * self.seconds:.3f} ms, of which {1e3 * outside:.3f} ms outside ops", *lines]
        )
