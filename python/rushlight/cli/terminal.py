"""Arguments in, and lines out."""

import argparse
import math
import re
import sys
from collections.abc import Callable, Sequence
from typing import NoReturn

DATA_HELP = "a folder of class folders or of IDX files, an .npz file, 'mnist' or 'fashion-mnist'"
SAMPLE_NOTICE = "No DATA given: using the built-in sample of MNIST (LeCun, Cortes and Burges)."


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)} (see {self.prog} --help)\n")


def printable(text: object) -> str:
    """Names from files cannot start a new line, or drive the terminal."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in str(text))


def say(*columns: object) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(
        "\t".join(map(printable, columns)).encode(encoding, "backslashreplace").decode(encoding),
        flush=True,
    )


def say_table(rows: Sequence[Sequence[object]]) -> None:
    """The last column is aligned to the right."""
    cells = [list(map(printable, row)) for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for *first, last in cells:
        left = map(str.ljust, first, widths[:-1], strict=True)
        say("  ".join([*left, last.rjust(widths[-1])]).rstrip())


def add_device_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--device",
        default="cpu",
        help="cpu (the default), opencl, or another that `rushlight info` lists",
    )


def add_skip_argument(parser: argparse._ActionsContainer) -> None:
    parser.add_argument(
        "--skip-unreadable",
        action="store_true",
        default=None,
        help="leave out the pictures that cannot be read, instead of failing",
    )


def number(
    kind: Callable[[str], float], least: float, below: float = math.inf
) -> Callable[[str], float]:
    """An argument's type."""

    def parse(text: str) -> float:
        if not least <= kind(text) < below:
            limit = "finite" if below == math.inf else f"below {below}"
            raise argparse.ArgumentTypeError(
                f"must be at least {least} and {limit}, but got {text}"
            )
        return kind(text)

    parse.__name__ = "whole number" if kind is int else "number"
    return parse


def image_size(text: str) -> list[int]:
    """An argument's type."""
    if not (match := re.fullmatch(r"([1-9]\d{0,3})(?:[x×]([1-9]\d{0,3}))?", text)):
        raise argparse.ArgumentTypeError(f"must be like 64 or 48x64, below 10000, but got {text}")
    return [int(match[1]), int(match[2] or match[1])]
