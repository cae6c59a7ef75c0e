"""`rushlight eval`, `predict` and `export`: the commands that use a trained model."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

import rushlight as rl
from rushlight.cli import runs
from rushlight.cli.terminal import (
    DATA_HELP,
    SAMPLE_NOTICE,
    add_device_argument,
    number,
    say,
    say_table,
)
from rushlight.data import DIGITS_SAMPLE, DataError, Subset, open_dataset
from rushlight.data.datasets import source_of
from rushlight.data.folders import pictures_below
from rushlight.report import score, write_report
from rushlight.training import probabilities
from rushlight.training.inference import picture_options


def add_model_argument(parser: argparse.ArgumentParser, **options: Any) -> None:
    parser.add_argument(
        "model", metavar="MODEL", type=Path, help="a model's file, or its run's folder", **options
    )


def add_eval_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument(
        "data",
        metavar="DATA",
        nargs="?",
        help=f"{DATA_HELP} (default: the data of the model's run, or else the built-in sample)",
    )
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object, with `accuracy` as a fraction"
    )
    parser.add_argument(
        "--report", metavar="FILE", type=Path, help="also write a report on this data"
    )
    add_device_argument(parser)


def run_eval(options: argparse.Namespace) -> None:
    if options.report:
        _check_suffix(options.report, ".html")
    path = runs.model_file(options.model)
    model, settings = rl.load_model(path, options.device), runs.settings_behind(path)
    source = settings.data if options.data is None and settings else options.data
    if source is None and not options.json:
        say(SAMPLE_NOTICE)
    classes, (sample, _) = _class_names(model), model.inputs[0]
    # A model that says nothing of its pictures takes them as they are, from 0 to 1.
    wishes = picture_options(model) if model.preparation else {}
    train, images = open_dataset(
        DIGITS_SAMPLE if source is None else source, classes=classes, **wishes
    )
    if (model.preparation or settings) and (model.preparation is None) != (
        images.preparation is None
    ):
        raise DataError(
            f"{source}: its values have another scale than those that the model learned from"
        )
    is_new = isinstance(images, Subset) and not _was_trained_on(train, str(source), settings)
    images = source_of(images) if is_new else images
    scoring = score(
        model if len(sample) != 2 else lambda x: model(x.flatten(1).to(model.device)), images
    )
    if options.report:
        write_report(
            options.report, scoring, title=f"{options.model} on {source or 'a sample of MNIST'}"
        )
    per_class = {classes[label]: counts for label, counts in scoring.per_class().items()}
    if options.json:
        summary = {
            "accuracy": scoring.accuracy,
            "correct": scoring.correct,
            "images": len(images),
            "part": "all" if is_new else "test",
        }
        say(
            json.dumps(
                summary
                | {"per_class": {name: right / total for name, (right, total) in per_class.items()}}
            )
        )
        return
    say_table(
        [
            (name, f"{right:,} of {total:,}", f"{right / total:.2%}")
            for name, (right, total) in per_class.items()
        ]
    )
    part = "Accuracy on all images" if is_new else "Test accuracy"
    say(f"{part}: {scoring.accuracy:.2%} ({scoring.correct:,} of {len(images):,})")


def _was_trained_on(train: Any, source: str, settings: runs.Settings | None) -> bool:
    """Only the run knows whether data without a test half is what the model learned from."""
    if settings is None:
        return False
    if settings.fingerprint == runs.fingerprint(train):
        return True
    if settings.data and Path(source).resolve() == Path(settings.data).resolve():
        raise DataError(
            f"{source}: has changed since the training, so its held-out part is no longer known"
        )
    return False


def _check_suffix(path: Path, suffix: str) -> None:
    """So that swapped arguments cannot replace a model or a picture."""
    if path.suffix.lower() != suffix:
        raise ValueError(f"{path}: the name of the file to write must end in {suffix}")


def _class_names(model: rl.FrozenModel) -> list[str]:
    match model.inputs, model.outputs:
        case [_], [((None, int(count), *rest), rl.float32)] if set(rest) <= {1}:
            pass
        case _:
            raise ValueError(
                "the model is no classifier, which takes one batch to a score for each class: it "
                f"is {model}"
            )
    if model.classes and len(model.classes) != count:
        raise ValueError(f"the model gives {count} scores, but names {len(model.classes)} classes")
    return model.classes or list(map(str, range(count)))


def add_predict_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("images", metavar="IMAGE", nargs="+", help="a picture, or a folder of them")
    parser.add_argument(
        "--top", metavar="N", type=number(int, 1), default=1, help="print the N likeliest classes"
    )
    add_device_argument(parser)
    parser.epilog = "Each line has the path, the class and the confidence, with tabs between them."


def run_predict(options: argparse.Namespace) -> None:
    model = rl.load_model(runs.model_file(options.model), options.device)
    classes = _class_names(model)
    paths = [
        path
        for image in options.images
        for path in (pictures_below(image) if Path(image).is_dir() else [image])
    ]
    if not paths:
        raise DataError(f"{options.images[0]}: holds no pictures")
    chances = probabilities(rl.predict(model, paths)).topk(min(options.top, len(classes)))
    for path, labels, shares in zip(
        paths, chances.indices.tolist(), chances.values.tolist(), strict=True
    ):
        columns = [path]
        for label, share in zip(labels, shares, strict=True):
            columns += classes[label], f"{share:.2%}"
        say(*columns)


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument("out", metavar="OUT.onnx", type=Path, help="the file to write")


def run_export(options: argparse.Namespace) -> None:
    _check_suffix(options.out, ".onnx")
    rl.export_onnx(rl.load_model(runs.model_file(options.model)), None, options.out)
    say(f"Saved {options.out}")
