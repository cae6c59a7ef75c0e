"""Race the training step of each workload, and print a table of median times."""

from __future__ import annotations

import argparse
import multiprocessing
import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from unittest import mock

from benchmarks.contenders import CONTENDERS, Step
from benchmarks.workloads import WORKLOADS

OURS = "Rushlight"
TURNS = 5
TURN_SECONDS = 0.3
WARM_UP_SECONDS = 1.0
# Long enough for the last contender's threads to stop spinning.
PAUSE_SECONDS = 0.25

_step: Step


def _prepare(contender: str, workload: str) -> None:
    global _step  # noqa: PLW0603 (each process holds one)
    _step = CONTENDERS[contender].prepare(WORKLOADS[workload])
    _step()  # compiles, if it will


def _time_steps(seconds: float) -> list[float]:
    times: list[float] = []
    deadline = time.perf_counter() + seconds
    while (start := time.perf_counter()) < deadline or len(times) < 3:
        _step()
        times.append(time.perf_counter() - start)
    return times


def race(workload: str, contenders: list[str]) -> dict[str, float]:
    """Each contender's median seconds per step. They take turns, each in a fresh process."""
    with ExitStack() as stack:
        processes = {}
        for name in contenders:
            process = stack.enter_context(
                ProcessPoolExecutor(1, multiprocessing.get_context("spawn"))
            )
            with mock.patch.dict(os.environ, CONTENDERS[name].environment):
                process.submit(_prepare, name, workload).result()
            process.submit(_time_steps, WARM_UP_SECONDS).result()
            processes[name] = process

        times: dict[str, list[float]] = {name: [] for name in contenders}
        for _ in range(TURNS):
            for name, process in processes.items():
                time.sleep(PAUSE_SECONDS)
                times[name] += process.submit(_time_steps, TURN_SECONDS).result()
    return {name: statistics.median(samples) for name, samples in times.items()}


def main() -> None:
    """Print one row per workload, as soon as it is measured."""
    peers = [name for name in CONTENDERS if name != OURS]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--workloads", nargs="+", choices=WORKLOADS, default=list(WORKLOADS))
    parser.add_argument("--peers", nargs="+", choices=peers, default=peers)
    parser.add_argument("--runs", type=int, default=3, help="races to take the median of")
    options = parser.parse_args()

    names = [OURS, *options.peers]
    print("| Milliseconds per step |", " | ".join(names), "| Ratio to the fastest peer |")
    print("|---" + "|--:" * (len(names) + 1) + "|")
    for workload in options.workloads:
        runs = [race(workload, names) for _ in range(options.runs)]
        times = [statistics.median(run[name] for run in runs) for name in names]
        ratio = statistics.median(
            min(run[peer] for peer in options.peers) / run[OURS] for run in runs
        )
        print(
            f"| {workload} |",
            " | ".join(f"{1e3 * t:.3g}" for t in times),
            f"| {ratio:.2f}× |",
            flush=True,
        )


if __name__ == "__main__":
    main()
