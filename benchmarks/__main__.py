"""Race Rushlight against its peers, in training and in inference."""

from __future__ import annotations

import argparse
import sys

from benchmarks.contenders import CONTENDERS, OURS, TASKS
from benchmarks.publish import Results, publish, table
from benchmarks.race import race
from benchmarks.workloads import ALL_WORKLOADS, WORKLOADS


def main() -> None:
    """Print a table for each task. The workloads beyond the main seven are only trained."""
    peers = [name for name in CONTENDERS if name != OURS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--workloads", nargs="+", choices=ALL_WORKLOADS, default=list(ALL_WORKLOADS)
    )
    parser.add_argument("--tasks", nargs="+", choices=TASKS, default=list(TASKS))
    parser.add_argument("--peers", nargs="+", choices=peers, default=peers)
    parser.add_argument("--rounds", type=int, default=3, help="to take the median of")
    parser.add_argument(
        "--publish", action="store_true", help="write the tables and the chart into docs/"
    )
    options = parser.parse_args()

    contenders = {name: CONTENDERS[name] for name in (OURS, *options.peers)}
    results: Results = {}
    for workload in options.workloads:
        tasks = [task for task in options.tasks if workload in WORKLOADS or task == "training"]
        entrants = contenders.copy()
        if workload == "burgers":
            entrants.pop("PyTorch compiled", None)  # it cannot differentiate twice
        results[workload] = race(workload, tasks, entrants, options.rounds)
        print(
            workload,
            *(f"{task} {result.ratio:.2f}×" for task, result in results[workload].items()),
            file=sys.stderr,
        )
    for task in options.tasks:
        if any(task in tasks for tasks in results.values()):
            print(table(results, task), end="\n\n")
    if options.publish:
        publish(results)


if __name__ == "__main__":
    main()
