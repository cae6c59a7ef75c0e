"""Race Rushlight against its peers, in training and in inference."""

import argparse
import sys

from benchmarks.contenders import CONTENDERS, OURS, TASKS
from benchmarks.publish import Results, publish, table, tasks_of
from benchmarks.race import pooled, race
from benchmarks.workloads import ALL_WORKLOADS, OTHERS, SEQUENCES, WORKLOADS

_GROUPS = {"main": WORKLOADS, "others": OTHERS, "sequences": SEQUENCES}


def _options() -> argparse.Namespace:
    peers = [name for name in CONTENDERS if name != OURS]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument(
        "--workloads", nargs="+", choices=[*_GROUPS, *ALL_WORKLOADS], default=list(ALL_WORKLOADS)
    )
    parser.add_argument(
        "--tasks", nargs="+", choices=TASKS, help="by default, those that the docs show"
    )
    parser.add_argument("--peers", nargs="+", choices=peers, default=peers)
    parser.add_argument("--races", type=int, default=1, help="each in fresh processes")
    parser.add_argument("--rounds", type=int, default=3, help="in each race; the median counts")
    choice = parser.add_mutually_exclusive_group()
    choice.add_argument("--quick", action="store_true", help="one round, without torch.compile")
    choice.add_argument(
        "--publish", action="store_true", help="write the tables that were raced whole into docs/"
    )
    return parser.parse_args()


def main() -> None:
    """Print a table for each task."""
    options = _options()
    results: Results = {}
    for workload in (name for given in options.workloads for name in _GROUPS.get(given, [given])):
        tasks = options.tasks or list(tasks_of(workload))
        entrants = {name: CONTENDERS[name] for name in (OURS, *options.peers)}
        if workload == "burgers":  # it differentiates twice, which no compiled or frozen form can
            tasks = [task for task in tasks if task == "training"]
        if options.quick or workload == "burgers":
            entrants.pop("PyTorch compiled", None)
        rounds = 1 if options.quick else options.rounds
        results[workload] = pooled(
            [race(workload, tasks, entrants, rounds) for _ in range(options.races)]
        )
        print(
            workload,
            *(f"{task} {result.ratio:.2f}×" for task, result in results[workload].items()),
            file=sys.stderr,
        )
    for task in TASKS:
        if any(task in tasks for tasks in results.values()):
            print(table(results, task), end="\n\n")
    if options.publish:
        print("Wrote these tables:", ", ".join(publish(results)) or "none, since none is whole")


if __name__ == "__main__":
    main()
