"""Train the models of docs/performance.md, and print each test accuracy beside its target."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.publish import markdown

Measure = Callable[[int], float]


def _output_of(module: str, *arguments: object) -> str:
    command = [sys.executable, "-m", module, *map(str, arguments)]
    return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout


def _command(arguments: list[object], seed: int) -> float:
    with tempfile.TemporaryDirectory() as run:
        _output_of("rushlight", "train", *arguments, "--seed", seed, "--out", run)
        return float(json.loads(_output_of("rushlight", "eval", run, "--json"))["accuracy"])


def _example(name: str, mnist: Path, seed: int) -> float:
    return float(_output_of(f"examples.{name}", mnist, "--seed", seed).split()[-1])


def _targets(options: argparse.Namespace) -> list[tuple[str, Measure, float]]:
    """What can run with the data and the device that were given."""
    mnist, fashion = options.mnist, options.fashion
    targets: list[tuple[str, Measure, float]] = [("rushlight train", partial(_command, []), 0.96)]
    if mnist:
        targets += [
            ("rushlight train MNIST", partial(_command, [mnist]), 0.99),
            ("examples.classic_cnn MNIST", partial(_example, "classic_cnn", mnist), 0.984),
            ("examples.digits_mlp MNIST", partial(_example, "digits_mlp", mnist), 0.943),
        ]
    if options.opencl:
        on_device = partial(_command, [mnist, "--device", "opencl"])
        targets.append(("rushlight train MNIST --device opencl", on_device, 0.99))
    if fashion:
        targets.append(("rushlight train FASHION", partial(_command, [fashion]), 0.905))
    return targets


def main() -> None:
    """Exit with a failure if a median misses its target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--mnist", type=Path, help="a folder with MNIST's four files")
    parser.add_argument("--fashion", type=Path, help="a folder with Fashion-MNIST's")
    parser.add_argument("--opencl", action="store_true", help="also train on MNIST with OpenCL")
    parser.add_argument("--seeds", type=int, default=3, help="how many, from 0 (default: 3)")
    options = parser.parse_args()
    if options.opencl and not options.mnist:
        parser.error("--opencl needs --mnist")

    rows = [["Command", "Median", "Range", "Target", "Met"]]
    for title, measure, target in _targets(options):
        accuracies = [measure(seed) for seed in range(options.seeds)]
        median = statistics.median(accuracies)
        spread = f"{min(accuracies):.2%} to {max(accuracies):.2%}"
        met = "yes" if median >= target else "no"
        rows.append([f"`{title}`", f"{median:.2%}", spread, f"{target:.1%}", met])
    print(markdown(rows))
    sys.exit(any(row[-1] == "no" for row in rows))


if __name__ == "__main__":
    main()
