"""Times the contenders side by side, each in a process of its own."""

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

_steps: list[Step] = []  # this process's ways of doing the present task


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
    ways = contender.prepare, *contender.alternatives
    _steps[:] = [prepare(ALL_WORKLOADS[workload], task) for prepare in ways]
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    for _ in range(3):  # the first compiles, if it will
        for step in _steps:
            step()
    return _resident_bytes("VmHWM") - _resident_bytes("RssFile") - before


def _warm_up() -> None:
    """Keeps only the fastest way."""
    _steps[:] = [min(_steps, key=lambda step: statistics.median(_times_of(step, WARM_UP_SECONDS)))]


def _take_turn() -> list[float]:
    return _times_of(_steps[0], TURN_SECONDS)


def _times_of(step: Step, seconds: float) -> list[float]:
    time.sleep(PAUSE_SECONDS)
    times: list[float] = []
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
        for name in (name for name in contenders if set(tasks) & set(contenders[name].tasks)):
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
                process.submit(_warm_up).result()
            results[task] = Result([_round(entrants) for _ in range(rounds)], peaks)
        return results


def pooled(races: list[dict[Task, Result]]) -> dict[Task, Result]:
    """The rounds of several races, as if they were of one."""
    return {
        task: Result([times for one in races for times in one[task].rounds], result.peak_bytes)
        for task, result in races[0].items()
    }


def _round(entrants: dict[str, ProcessPoolExecutor]) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in entrants}
    for _ in range(TURNS):
        for name, process in entrants.items():
            times[name] += process.submit(_take_turn).result()
    return {name: statistics.median(samples) for name, samples in times.items()}
