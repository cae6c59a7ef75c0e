"""Times two calls side by side, in one process."""

import statistics
import time
from collections.abc import Callable
from typing import NamedTuple


class Timing(NamedTuple):
    ratio: float
    ours: float
    theirs: float


def median_seconds(run: Callable[[], object], duration: float = 0.02) -> float:
    time.sleep(0.015)  # for the other library's threads to stop spinning
    times: list[float] = []
    deadline = time.perf_counter() + duration
    while (start := time.perf_counter()) < deadline or len(times) < 3:
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def side_by_side(runs: list[Callable[[], object]], turns: int) -> Timing:
    times = [[median_seconds(run) for run in runs] for _ in range(turns)]
    ours, theirs = map(statistics.median, zip(*times, strict=True))
    return Timing(theirs / ours, ours, theirs)
