"""`rushlight info`."""

import argparse
import platform
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import rushlight as rl
from rushlight._core import _opencl_advice
from rushlight.cli import runs
from rushlight.cli.terminal import say, say_table
from rushlight.cli.use import add_model_argument
from rushlight.training import Task
from rushlight.training.origin import Origin

_MOST_CLASSES_SHOWN = 50


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser, nargs="?")


def run(options: argparse.Namespace) -> None:
    if options.model is None:
        _describe_build()
        return
    path = runs.model_file(options.model)
    contents = rl.load(path)
    try:
        _describe_graph(rl.load_model(path))
    except rl.FormatError as error:
        if "holds no graph" not in str(error):
            raise
        _describe_weights(path, contents)


def _describe_build() -> None:
    say(f"Rushlight {rl.__version__}, on Python {platform.python_version()}")
    say(f"Instruction set: {rl.instruction_set()} (of {', '.join(rl.instruction_sets())})")
    say(f"Threads: {rl.get_num_threads()}")
    say(f"Eigen: {rl.eigen_version()}")
    say(f"Devices: {', '.join(rl.devices())}")
    for name in rl.devices()[1:]:
        say(f"  {name}: {rl.device(name).description}")
    if advice := _opencl_advice():
        say(f"OpenCL: {advice}")


def _shape(sizes: Iterable[int | None]) -> str:
    return "x".join("N" if size is None else str(size) for size in sizes) or "scalar"


def _describe_graph(model: rl.FrozenModel) -> None:
    nodes = model._nodes
    weights = {number: node[2] for number, node in enumerate(nodes) if "name" in node[2]}
    rows = [("Layer", "Op", "Output", "Weights")]
    for op, inputs, attributes, _, (shape, _) in nodes:
        own = [weights[number] for number in inputs if number in weights]
        if op not in ("constant", "full"):
            count = f"{sum(weight['value'].numel() for weight in own):,}" if own else ""
            layer = own[0]["name"].rpartition(".")[0] if own else ""
            fused = {1: "", 0: ", relu"}.get(attributes.get("slope", 1), ", leaky_relu")
            rows.append((layer, op + fused, _shape(shape), count))
    say_table(rows)
    say(f"Weights and statistics: {sum(weight['value'].numel() for weight in weights.values()):,}")
    if names := model.classes:
        more = ", ..." if len(names) > _MOST_CLASSES_SHOWN else ""
        say(f"Classes ({len(names):,}): {', '.join(names[:_MOST_CLASSES_SHOWN])}{more}")
    if task := Task.of(model):
        say(f"Task: {task.kind}, by {task.loss}")
    if (origin := Origin.of(model)) and origin.source:
        say(f"Trained on: {origin.source}")
    if model.preparation:
        say(f"Pictures: {model.preparation}")


def _describe_weights(path: Path, contents: Any) -> None:
    if not isinstance(contents, dict) or not all(map(rl.is_tensor, contents.values())):
        raise ValueError(f"{path}: holds no model, but other values that rl.save wrote")
    say_table(
        [
            ("Tensor", "Shape", "Values"),
            *((name, _shape(t.shape), f"{t.numel():,}") for name, t in contents.items()),
        ]
    )
    say("The file has no graph, so only its own class can run it.")
