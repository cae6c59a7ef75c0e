"""The `rushlight` command."""

import argparse
import os
import sys
import warnings
from collections.abc import Sequence

import rushlight as rl
from rushlight.cli import evaluate, info, train, use
from rushlight.cli.terminal import Parser, printable
from rushlight.data import UnreadablePictures
from rushlight.distributed import World, world

_INTERRUPTED = 130
_BROKEN_PIPE = 141


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    options = _parser().parse_args(arguments)
    status, message = _outcome_of(options)
    job = world() if world.cache_info().currsize else World()
    if message:
        # In one write, so that the lines of several processes do not run together.
        source = f"rushlight, rank {job.rank}" if job.size > 1 else "rushlight"
        sys.stderr.write("".join(f"{source}: {printable(line)}\n" for line in message))
    if status != 0:
        job.abort(status)
    return status


def _outcome_of(options: argparse.Namespace) -> tuple[int, list[str]]:
    """The exit status, and the lines to say of it."""
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module=r"PIL\.")  # of odd metadata, which is not used
            options.run(options)
        sys.stdout.flush()
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _BROKEN_PIPE, []
    except UnreadablePictures as error:
        *lines, last = error.causes.values()
        which = f"these {len(error.paths):,}" if lines else "this"
        return 1, [*lines, f"{last}; --skip-unreadable leaves out {which}"]
    except (
        ValueError,
        RuntimeError,
        OSError,
        MemoryError,
        FloatingPointError,
        ImportError,
    ) as error:
        return 1, [str(error) or type(error).__name__]
    except KeyboardInterrupt as interruption:
        return _INTERRUPTED, ["".join(["interrupted", *getattr(interruption, "__notes__", [])])]
    return 0, []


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
        ("eval", "measure a model's accuracy", evaluate.add_arguments, evaluate.run),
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
