"""What the examples share: their arguments, and MNIST as tensors."""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np

import rushlight as rl
from rushlight import nn


class Digits(NamedTuple):
    images: rl.Tensor  # (N, 1, 28, 28), from 0 to 1
    labels: rl.Tensor

    def draw(self, count: int) -> Digits:
        """A batch, drawn with replacement."""
        rows = rl.randint(len(self.labels), (count,))
        return Digits(self.images[rows], self.labels[rows])

    def one_hot(self) -> rl.Tensor:
        return nn.functional.one_hot(self.labels, 10).float()

    @rl.no_grad()
    def accuracy_of(self, model: Callable[[rl.Tensor], rl.Tensor]) -> float:
        guesses = rl.cat([model(part).flatten(1).argmax(1) for part in self.images.split(500)])
        return float((guesses == self.labels).float().mean())


def parser_for(
    description: str | None, steps: int | None = None, sheet: str | None = None
) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "data",
        nargs="?",
        default=rl.data.DIGITS_SAMPLE,
        help="a folder with MNIST (default: the built-in sample)",
    )
    parser.add_argument("--seed", type=int, default=0)
    if steps is not None:
        parser.add_argument("--steps", type=int, default=steps)
    if sheet is not None:
        parser.add_argument("--sheet", type=Path, default=sheet, help="the picture to write")
    return parser


def start(parser: argparse.ArgumentParser) -> tuple[Digits, Digits, argparse.Namespace]:
    """Read the command line and seed the generator. Returns both splits, and the options."""
    options = parser.parse_args()
    rl.manual_seed(options.seed)
    splits = rl.data.read_idx_folder(options.data)
    train, test = (Digits(*split.batch(np.arange(len(split)))) for split in splits)
    return train, test, options


def write_sheet(path: Path, images: rl.Tensor, columns: int) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    rl.data.write_image(path, rl.data.image_grid(images, columns, fill=0.5))
    print(f"saved {path}")
