"""A training step on more and more threads: python -m benchmarks.scaling"""

import rushlight as rl
from benchmarks import contenders
from benchmarks.publish import markdown, milliseconds
from benchmarks.timing import median_seconds
from benchmarks.workloads import SEQUENCES, WORKLOADS


def main() -> None:
    counts = [2**power for power in range(rl.get_num_threads().bit_length())]
    rows: list[list[object]] = [["Training step, ms, on threads", *counts, "Speed-up"]]
    for name, workload in (WORKLOADS | SEQUENCES).items():
        step, times = contenders.rushlight(workload, "training"), []
        for count in counts:
            rl.set_num_threads(count)
            for _ in range(3):
                step()
            times.append(median_seconds(step, 0.15))
        rows.append([name, *map(milliseconds, times), f"{times[0] / times[-1]:.1f}×"])
    print(markdown(rows))


if __name__ == "__main__":
    main()
