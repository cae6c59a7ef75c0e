"""The `rushlight` command."""

from __future__ import annotations

import argparse
import itertools
import math
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import rushlight as rl
from rushlight.data import DIGITS_SAMPLE, read_idx_folder
from rushlight.models import digits_cnn
from rushlight.training import Recipe, count_correct, train_classifier

_MODEL_FILE = "model.safetensors"
_INTERRUPTED = 130


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parser().parse_args(arguments)
    try:
        options.run(options)
    except (ValueError, OSError, MemoryError, FloatingPointError) as error:
        print(f"rushlight: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("rushlight: interrupted", file=sys.stderr)
        return _INTERRUPTED
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="rushlight", description=rl.__doc__)
    parser.add_argument("--version", action="version", version=f"rushlight {rl.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)

    summary = "train the digits CNN, test it and save it"
    train = commands.add_parser("train", help=summary, description=summary)
    train.set_defaults(run=_train)
    train.add_argument(
        "data",
        metavar="DATA",
        type=Path,
        nargs="?",
        help="a folder of IDX files, such as MNIST's four (default: a built-in sample of MNIST)",
    )
    train.add_argument(
        "--out",
        metavar="RUN",
        type=Path,
        help=f"the folder for {_MODEL_FILE} (default: the first free one of runs/1, runs/2, ...)",
    )
    train.add_argument("--overwrite", action="store_true", help="replace a model that RUN holds")
    for flag, kind, default, meaning in [
        ("--epochs", _at_least(1, int), Recipe.epochs, "passes over the training images"),
        ("--batch-size", _at_least(1, int), Recipe.batch_size, "images in each step"),
        ("--lr", _at_least(0, float), Recipe.learning_rate, "Adam's first learning rate"),
        ("--seed", _at_least(0, int), Recipe.seed, "of the initial weights and the shuffling"),
    ]:
        train.add_argument(
            flag, metavar="N", type=kind, default=default, help=f"{meaning} (default: {default})"
        )
    return parser


def _at_least(least: int, kind: Callable[[str], float]) -> Callable[[str], float]:
    def number(text: str) -> float:
        if not least <= kind(text) < math.inf:
            raise argparse.ArgumentTypeError(f"must be at least {least} and finite, but got {text}")
        return kind(text)

    return number


def _train(options: argparse.Namespace) -> None:
    train, test = read_idx_folder(options.data or DIGITS_SAMPLE)
    if options.data is None:
        print("No DATA given: using the built-in sample of MNIST (LeCun, Cortes and Burges).")
    rl.manual_seed(options.seed)
    channels, height, width = train.images.shape[1:]
    classes = int(max(train.labels.max(), test.labels.max())) + 1
    model = digits_cnn(channels, height, width, classes)
    run = _open_run(options.out, options.overwrite)

    print(
        f"Training on {len(train):,} images of {height}x{width} in {classes} classes "
        f"(threads: {rl.get_num_threads()}, instruction set: {rl.instruction_set()})"
    )
    started = time.perf_counter()
    train_classifier(
        model, train, Recipe(options.epochs, options.batch_size, options.lr, options.seed)
    )
    print(f"Trained in {time.perf_counter() - started:.1f} s")
    model.save(
        run / _MODEL_FILE,
        rl.zeros(1, channels, height, width),
        classes=range(classes),
        preparation=rl.Preparation(),
    )
    correct = count_correct(model, test)
    print(f"Test accuracy: {correct / len(test):.2%} ({correct:,} of {len(test):,})")
    print(f"Saved {run / _MODEL_FILE}")


def _open_run(folder: Path | None, overwrite: bool) -> Path:
    """Make the run's folder, and find out now rather than after training if it cannot be used."""
    if folder is None:
        return next(filter(_claim, (Path("runs", str(number)) for number in itertools.count(1))))
    if (folder / _MODEL_FILE).exists() and not overwrite:
        raise FileExistsError(
            f"{folder / _MODEL_FILE} exists; choose another --out, or pass --overwrite"
        )
    folder.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=folder).close()
    return folder


def _claim(folder: Path) -> bool:
    folder.parent.mkdir(exist_ok=True)
    try:
        folder.mkdir()
    except FileExistsError:
        return False
    return True
