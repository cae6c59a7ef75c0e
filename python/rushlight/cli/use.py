"""`rushlight predict` and `export`, and what all commands that use a trained model share."""

import argparse
import math
import sys
from pathlib import Path
from typing import Any

import rushlight as rl
from rushlight.cli import runs
from rushlight.cli.terminal import add_device_argument, add_skip_argument, number, printable, say
from rushlight.data import DataError, ImageFiles, UnreadablePictures
from rushlight.data.folders import pictures_below
from rushlight.report.scoring import chances_of_classes
from rushlight.training import Task
from rushlight.training.inference import BATCH_SIZE, classifier_task, picture_options


def add_model_argument(parser: argparse.ArgumentParser, **options: Any) -> None:
    parser.add_argument(
        "model", metavar="MODEL", type=Path, help="a model's file, or its run's folder", **options
    )


def check_suffix(path: Path, suffix: str) -> None:
    """So that swapped arguments cannot replace a model or a picture."""
    if path.suffix.lower() != suffix:
        raise ValueError(f"{path}: the name of the file to write must end in {suffix}")


def class_names(model: rl.FrozenModel) -> list[str]:
    """One score stands for two classes."""
    match model.inputs, model.outputs:
        case [_], [((None, *sizes), rl.float32)] if None not in sizes and set(sizes[1:]) <= {1}:
            scores = sizes[0] if sizes else 1
        case _:
            raise ValueError(
                "the model is no classifier, which takes one batch to a score for each class: it "
                f"is {model}"
            )
    task = Task.of(model)
    if task is not None and task.kind == "regression" and (scores == 1 or not model.classes):
        raise ValueError("the model is no classifier: it was trained on real targets")
    count = max(scores or 1, 2)
    if model.classes and len(model.classes) != count:
        raise ValueError(f"the model gives {scores} scores, but names {len(model.classes)} classes")
    return model.classes or list(map(str, range(count)))


def add_predict_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("images", metavar="IMAGE", nargs="+", help="a picture, or a folder of them")
    parser.add_argument(
        "--top",
        metavar="N",
        type=number(int, 1),
        help="print the N likeliest classes (default: 1, or all likely labels)",
    )
    add_skip_argument(parser)
    add_device_argument(parser)
    parser.epilog = "Each line has the path, the class and the confidence, with tabs between them."


def run_predict(options: argparse.Namespace) -> None:
    model = rl.load_model(runs.model_file(options.model), options.device)
    classes = class_names(model)
    paths = [
        path
        for image in options.images
        for path in (pictures_below(image) if Path(image).is_dir() else [image])
    ]
    if not paths:
        raise DataError(f"{options.images[0]}: holds no pictures")
    files, task = ImageFiles(paths, cache_bytes=0, **picture_options(model)), None
    try:
        for names, images in files.readable_batches(BATCH_SIZE):
            scores = model(images.to(model.device)).cpu().reshape(len(names), -1)
            task = task or classifier_task(model, scores)
            top = options.top or (0 if task.kind == "multilabel" else 1)
            _say_classes(names, chances_of_classes(task, scores), classes, top)
    except UnreadablePictures as error:
        if not options.skip_unreadable:
            raise
        sys.stderr.writelines(f"rushlight: {printable(line)}\n" for line in error.causes.values())


def _say_classes(paths: list[str], chances: rl.Tensor, classes: list[str], top: int) -> None:
    """With a `top` of 0, all that are likelier than not, or else the likeliest."""
    counts = (
        [min(top, len(classes))] * len(paths)
        if top
        else (chances > 0.5).sum(1).clamp(min=1).tolist()
    )
    best = chances.topk(max(counts))
    for path, count, labels, shares in zip(
        paths, counts, best.indices.tolist(), best.values.tolist(), strict=True
    ):
        if math.isnan(shares[0]):
            raise ValueError(f"{path}: the model's scores for it are NaN")
        columns = [path]
        for label, share in zip(labels[:count], shares, strict=False):
            columns += classes[label], f"{share:.2%}"
        say(*columns)


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("out", metavar="OUT.onnx", type=Path, help="the file to write")


def run_export(options: argparse.Namespace) -> None:
    check_suffix(options.out, ".onnx")
    rl.export_onnx(rl.load_model(runs.model_file(options.model)), None, options.out)
    say(f"Saved {options.out}")
