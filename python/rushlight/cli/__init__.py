"""The `rushlight` command."""

from __future__ import annotations

import argparse
import os
import sys
import warnings
from collections.abc import Sequence

import rushlight as rl
from rushlight.cli import info, train, use
from rushlight.cli.terminal import Parser, printable
from rushlight.distributed import world

_INTERRUPTED = 130
_BROKEN_PIPE = 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parser().parse_args(arguments)
    status = _status_of(options)
    if status != 0 and "mpi4py.MPI" in sys.modules and getattr(options, "distributed", False):
        world().abort(status)
    return status


def _status_of(options: argparse.Namespace) -> int:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")  # of odd metadata, which is not used
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE
    except (
        ValueError,
        RuntimeError,
        OSError,
        MemoryError,
        FloatingPointError,
        ImportError,
    ) as error:
        print(f"rushlight: {printable(str(error) or type(error).__name__)}", file=sys.stderr)
        return 1
    except KeyboardInterrupt as interruption:
        print(
            f"rushlight: interrupted{printable(''.join(getattr(interruption, '__notes__', [])))}",
            file=sys.stderr,
        )
        return _INTERRUPTED
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = Parser(
        prog="rushlight",
        description=rl.__doc__,
        epilog="Each command has its own --help. To begin, try: rushlight train",
    )
    parser.add_argument("--version", action="version", version=f"rushlight {rl.__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, summary, add_arguments, run in [
        (
            "train",
            "train a classifier of pictures, test it, and write it with a report",
            train.add_arguments,
            train.run,
        ),
        ("eval", "measure a model's accuracy", use.add_eval_arguments, use.run_eval),
        (
            "predict",
            "print the class of each picture, with the model's confidence",
            use.add_predict_arguments,
            use.run_predict,
        ),
        ("export", "write a model as ONNX", use.add_export_arguments, use.run_export),
        ("info", "list a model's layers, or describe this build", info.add_arguments, info.run),
    ]:
        command = commands.add_parser(
            name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."
        )
        add_arguments(command)
        command.set_defaults(run=run)
    return parser
