"""Times the contenders side by side, each in a process of its own."""

from __future__ import annotations

import multiprocessing
import os
import re
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

from benchmarks.contenders import OURS, Contender, Step, Task
from benchmarks.workloads import ALL_WORKLOADS

TURNS = 3
TURN_SECONDS = 0.15
WARM_UP_SECONDS = 0.3
# Long enough for the last contender's threads to stop spinning.
PAUSE_SECONDS = 0.12

_steps: dict[Task, Step] = {}  # of this process


@dataclass
class Result:
    """Of one workload and task."""

    rounds: list[dict[str, float]]  # each contender's median seconds
    peak_bytes: dict[str, int]

    def seconds(self, contender: str) -> float:
        return statistics.median(times[contender] for times in self.rounds)

    @property
    def ratio(self) -> float:
        """To the fastest peer."""
        return statistics.median(
            min(seconds for name, seconds in times.items() if name != OURS) / times[OURS]
            for times in self.rounds
        )


def _resident_bytes(field: str) -> int:
    return 1024 * int(re.findall(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[0])


def _prepare(contender: Contender, workload: str, task: Task) -> int:
    """Returns how far the memory rose, beyond the libraries that are loaded anyway."""
    contender.import_libraries()
    before = _resident_bytes("RssAnon")
    _steps[task] = contender.prepare(ALL_WORKLOADS[workload], task)
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    for _ in range(3):  # the first compiles, if it will
        _steps[task]()
    return _resident_bytes("VmHWM") - _resident_bytes("RssFile") - before


def _time_steps(task: Task, seconds: float) -> list[float]:
    step, times = _steps[task], list[float]()
    deadline = time.perf_counter() + seconds
    while (start := time.perf_counter()) < deadline or len(times) < 3:
        step()
        times.append(time.perf_counter() - start)
    return times


def race(
    workload: str, tasks: list[Task], contenders: dict[str, Contender], rounds: int
) -> dict[Task, Result]:
    """The contenders take turns. Only one runs at a time."""
    with ExitStack() as stack:
        processes = {}
        for name in contenders:
            processes[name] = stack.enter_context(
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            )
            with mock.patch.dict(os.environ, contenders[name].environment):
                processes[name].submit(int).result()
        results = {}
        for task in tasks:
            entrants = {
                name: process
                for name, process in processes.items()
                if task in contenders[name].tasks
            }
            preparing = {
                name: process.submit(_prepare, contenders[name], workload, task)
                for name, process in entrants.items()
            }
            peaks = {name: future.result() for name, future in preparing.items()}
            for process in entrants.values():
                process.submit(_time_steps, task, WARM_UP_SECONDS).result()
            results[task] = Result([_round(entrants, task) for _ in range(rounds)], peaks)
        return results


def _round(entrants: dict[str, ProcessPoolExecutor], task: Task) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in entrants}
    for _ in range(TURNS):
        for name, process in entrants.items():
            time.sleep(PAUSE_SECONDS)
            times[name] += process.submit(_time_steps, task, TURN_SECONDS).result()
    return {name: statistics.median(samples) for name, samples in times.items()}
