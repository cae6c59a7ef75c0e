"""`rushlight eval`."""

import argparse
import json
from functools import partial
from pathlib import Path
from typing import Any

import rushlight as rl
from rushlight.cli import runs
from rushlight.cli.terminal import (
    DATA_HELP,
    SAMPLE_NOTICE,
    add_device_argument,
    add_skip_argument,
    say,
    say_table,
)
from rushlight.cli.use import add_model_argument, check_suffix, class_names
from rushlight.data import DIGITS_SAMPLE, DataError, ImageFiles, Splits, Subset, open_dataset
from rushlight.data.datasets import source_of
from rushlight.report import Scoring, score, write_report
from rushlight.training.inference import NO_PREPARATION, picture_options
from rushlight.training.origin import Origin, fingerprint
from rushlight.training.progress import Progress

_DIGITS = 10
_DIGIT_SHAPES = (1, 28, 28), (784,)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_model_argument(parser)
    parser.add_argument(
        "data",
        metavar="DATA",
        nargs="?",
        help=f"{DATA_HELP} (default: what the model was trained on)",
    )
    parser.add_argument(
        "--json", action="store_true", help="print one JSON object, with `accuracy` as a fraction"
    )
    parser.add_argument(
        "--report", metavar="FILE", type=Path, help="also write a report on this data"
    )
    add_skip_argument(parser)
    add_device_argument(parser)


def run(options: argparse.Namespace) -> None:
    if options.report:
        check_suffix(options.report, ".html")
    path = runs.model_file(options.model)
    model = rl.load_model(path, options.device)
    origin = runs.origin_of(model, path)
    source = origin.source if options.data is None and origin else options.data
    if source is None and not _is_of_digits(model, origin):
        raise ValueError("the model is not one of the built-in digits; name the DATA to test it on")
    data = _open(source, model, origin, options)
    _check_scale(model, origin, data.test, source)
    if not options.json:
        for note in data.notes if source else [SAMPLE_NOTICE]:
            say(note)

    is_whole = isinstance(data.test, Subset) and not _was_trained_on(data.train, source, origin)
    images = source_of(data.test) if is_whole else data.test
    is_seen = origin.occurs_in(images) if origin is not None and origin.witnesses else None
    scoring = score(model, images)
    if options.report:
        title = f"{options.model} on {source or 'a sample of MNIST'}"
        write_report(options.report, scoring, title=title)
    (_say_json if options.json else _say_text)(scoring, is_whole, is_seen)


def _open(
    source: str | None, model: rl.FrozenModel, origin: Origin | None, options: argparse.Namespace
) -> Splits:
    classes, (sample, _) = class_names(model), model.inputs[0]
    takes_pictures = model.preparation is not None and len(sample) != 2
    wishes = picture_options(model) if takes_pictures else {"preparation": model.preparation}
    return open_dataset(
        DIGITS_SAMPLE if source is None else source,
        classes=classes,
        skip_unreadable=bool(options.skip_unreadable or (origin and origin.skip_unreadable)),
        progress=partial(Progress, "reading", "image", shown=not options.json),
        legacy=origin is not None and origin.legacy,
        **wishes,
    )


def _is_of_digits(model: rl.FrozenModel, origin: Origin | None) -> bool:
    classes, (sample, _) = class_names(model), model.inputs[0]
    if len(classes) != _DIGITS:
        return False
    if origin is None or not (origin.witnesses or origin.fingerprint):
        return sample[1:] in _DIGIT_SHAPES
    train = open_dataset(DIGITS_SAMPLE, size=tuple(filter(None, sample[2:])) or None).train
    return origin.fingerprint == fingerprint(train) or origin.occurs_in(train)


def _check_scale(
    model: rl.FrozenModel, origin: Origin | None, test: Any, source: str | None
) -> None:
    """Without a preparation, a model takes the values of an array as they are, and no pictures."""
    if model.preparation is None:
        stored = source_of(test)
        are_pictures = test.preparation is not None and (
            isinstance(stored, ImageFiles) or stored.images.dtype.kind != "f"
        )
        if are_pictures or (origin is not None and origin.is_transformed):
            raise ValueError(NO_PREPARATION)
    is_known = model.preparation is not None or (origin is not None and origin.source is not None)
    if is_known and (model.preparation is None) != (test.preparation is None):
        raise DataError(
            f"{source}: its values have another scale than those that the model learned from"
        )


def _was_trained_on(train: Any, source: str | None, origin: Origin | None) -> bool:
    """Whether this is the training part of the model's own data, so that the rest is new to it."""
    if origin is None:
        return False
    if origin.fingerprint == fingerprint(train):
        return True
    if source and origin.source and Path(source).resolve() == Path(origin.source).resolve():
        raise DataError(
            f"{source}: has changed since the training, so its held-out part is no longer known"
        )
    return False


def _per_class(scoring: Scoring) -> dict[str, tuple[int, int]]:
    return {scoring.data.classes[label]: counts for label, counts in scoring.per_class().items()}


def _say_json(scoring: Scoring, is_whole: bool, is_seen: bool | None) -> None:
    summary = {
        "accuracy": scoring.accuracy,
        "correct": scoring.correct,
        "images": len(scoring.labels),
        "part": "all" if is_whole else "test",
        "includes_training_images": is_seen,
        "per_class": {name: right / total for name, (right, total) in _per_class(scoring).items()},
    }
    say(json.dumps(summary))


def _say_text(scoring: Scoring, is_whole: bool, is_seen: bool | None) -> None:
    say_table(
        [
            (name, f"{right:,} of {total:,}", f"{right / total:.2%}")
            for name, (right, total) in _per_class(scoring).items()
        ]
    )
    if is_seen:
        say("Some of these images were in the training, which flatters the accuracy.")
    part = "Accuracy on all images" if is_whole else "Test accuracy"
    say(f"{part}: {scoring.accuracy:.2%} ({scoring.correct:,} of {len(scoring.labels):,})")
