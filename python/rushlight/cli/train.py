"""`rushlight train`."""

import argparse
import contextlib
import io
import os
import shlex
import sys
import time
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

import rushlight as rl
from rushlight.cli import runs
from rushlight.cli.runs import Settings
from rushlight.cli.terminal import (
    DATA_HELP,
    SAMPLE_NOTICE,
    add_device_argument,
    add_skip_argument,
    image_size,
    number,
    say,
)
from rushlight.data import (
    DIGITS_SAMPLE,
    DataError,
    DataLoader,
    Splits,
    open_dataset,
)
from rushlight.data.datasets import hold_out
from rushlight.distributed import World, job_for
from rushlight.models import CLASSIFIERS
from rushlight.report import score, write_report
from rushlight.training.fitting import LEAST_EPOCHS, default_epochs
from rushlight.training.origin import Origin, fingerprint
from rushlight.training.progress import Progress

_LONGEST_SIDE = 64
_VALIDATION_FRACTION, _MOST_VALIDATION = 0.1, 1000


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", metavar="DATA", nargs="?", help=f"{DATA_HELP} (default: a built-in sample of MNIST)"
    )
    run = parser.add_argument_group("the run")
    run.add_argument(
        "--out",
        metavar="RUN",
        type=Path,
        help="its folder (default: the next of runs/1, runs/2, ...)",
    )
    start = run.add_mutually_exclusive_group()
    start.add_argument(
        "--resume",
        action="store_true",
        help="go on with RUN, or with the latest run, under its own settings",
    )
    start.add_argument("--overwrite", action="store_true", help="replace the run that RUN holds")
    add_device_argument(run)
    run.add_argument(
        "--distributed",
        action=argparse.BooleanOptionalAction,
        help="share each batch among the processes of mpiexec, or let each train alone",
    )

    recipe = parser.add_argument_group("the recipe")
    recipe.add_argument(
        "--model",
        choices=CLASSIFIERS,
        help=f"the kind of network, which adapts to the data (default: {Settings.model})",
    )
    for flag, kind, meaning in [
        (
            "--epochs",
            number(int, 1),
            f"passes over the training images (default: {LEAST_EPOCHS}, or more for a small set)",
        ),
        ("--batch-size", number(int, 2), f"images in each step (default: {Settings.batch_size})"),
        (
            "--lr",
            number(float, 0),
            f"Adam's first rate, which falls along a cosine (default: {Settings.lr})",
        ),
        (
            "--seed",
            number(int, 0, 2**63),
            f"of the initial weights and the shuffling (default: {Settings.seed})",
        ),
        (
            "--validation",
            number(float, 0, 1),
            "the fraction of the training images that chooses the best epoch, or 0 (default: "
            f"{_VALIDATION_FRACTION}, up to {_MOST_VALIDATION} images)",
        ),
        ("--patience", number(int, 1), "stop after this many epochs without gain (default: never)"),
    ]:
        recipe.add_argument(flag, metavar="N", type=kind, help=meaning)

    pictures = parser.add_argument_group("the pictures")
    pictures.add_argument(
        "--image-size",
        metavar="N|HxW",
        type=image_size,
        help=f"(default: their own; files shrink to {_LONGEST_SIDE} on the longer side)",
    )
    pictures.add_argument(
        "--resize",
        choices=["stretch", "crop"],
        help="how other proportions are fitted (default: stretch)",
    )
    pictures.add_argument(
        "--crop",
        metavar="N",
        type=number(int, 0, 1000),
        help="in training, shift each at random by up to N pixels",
    )
    pictures.add_argument(
        "--flip", action="store_true", default=None, help="in training, mirror half of them"
    )
    add_skip_argument(pictures)


def run(options: argparse.Namespace) -> None:
    job = job_for(options.distributed, "--distributed", "--no-distributed")
    with contextlib.redirect_stdout(sys.stdout if job.rank == 0 else io.StringIO()):
        _run(options, job)


def _find_run(options: argparse.Namespace) -> tuple[Path | None, Settings | None]:
    """Its folder, if one is named or resumed, and the settings that it had."""
    folder = options.out or (runs.latest_run() if options.resume else None)
    earlier = (
        runs.read_settings(runs.unfinished_part(folder)) if folder and options.resume else None
    )
    if folder and not earlier and not options.overwrite:
        runs.check_unused(folder)
    return folder, earlier


def _run(options: argparse.Namespace, job: World) -> None:
    """Only rank 0 touches the run's folder."""
    device, is_first = rl.device(options.device), job.rank == 0
    folder, earlier = job.broadcast(_find_run(options) if is_first else (None, None))
    settings = _settings(options, earlier)
    if settings.data is None:
        say(SAMPLE_NOTICE)
    data = _open(settings)
    if settings.patience and data.validation is None:
        raise ValueError("--patience needs validation images")
    if earlier and earlier.fingerprint != settings.fingerprint:
        raise DataError(f"{settings.data}: is not the data that {folder} was trained on")

    if job.broadcast(settings.fingerprint) != settings.fingerprint:
        raise DataError(f"{settings.data}: is not the data that rank 0 has")

    folder = job.broadcast(folder or (runs.new_run() if is_first else Path()))
    with contextlib.ExitStack() as stack:
        place = folder
        if is_first:
            stack.enter_context(runs.claimed(folder))
            place = stack.enter_context(runs.workplace(folder, is_resumed=earlier is not None))
        try:
            _train(settings, data, place, device, job)
        except KeyboardInterrupt as interruption:
            command = f"rushlight train --resume --out {shlex.quote(str(folder))}"
            if job.size > 1:
                command = f"mpiexec -n {job.size} {command} --distributed"
            interruption.add_note(f"; go on with: {command}")
            raise
    say(f"Saved {folder / runs.MODEL_FILE} and {folder / runs.REPORT_FILE}")


def _settings(options: argparse.Namespace, earlier: Settings | None) -> Settings:
    given = {
        field.name: value
        for field in fields(Settings)
        if (value := getattr(options, field.name, None)) is not None
    }
    if options.data and Path(options.data).exists():
        given["data"] = os.path.abspath(options.data)  # noqa: PTH100 (links stay as the user named them)
    for name, value in given.items():
        # The data may have moved, and a run may be given longer.
        if (
            earlier
            and name not in ("data", "epochs", "patience")
            and value != getattr(earlier, name)
        ):
            raise ValueError(
                f"the run has --{name.replace('_', '-')} {getattr(earlier, name)}, so it cannot "
                f"resume with {value}"
            )
    return replace(earlier or Settings(), **given)


def _open(settings: Settings) -> Splits:
    """All three parts. Their pictures are read now, so that a bad one stops no run half-way."""
    source = DIGITS_SAMPLE if settings.data is None else settings.data
    size = tuple(settings.image_size) if settings.image_size else None
    data = open_dataset(
        source,
        size=size,
        longest_side=_LONGEST_SIDE,
        resize=settings.resize,
        check=True,
        skip_unreadable=settings.skip_unreadable,
        progress=partial(Progress, "reading", "image"),
        legacy=settings.legacy,
    )
    for note in data.notes:
        say(note)
    if len(np.unique(data.train.labels)) < 2:
        raise DataError(
            f"{source}: a classifier needs two classes or more, but all pictures are "
            f"{data.classes[data.train.labels[0]]!r}"
        )
    if len(data.test) == 0:
        raise DataError(
            f"{source}: too few pictures to hold any out for the test; add more, or a test folder"
        )
    settings.fingerprint = fingerprint(data.train)

    fraction = settings.validation
    if fraction is None and data.validation is not None:
        return data
    if fraction is None:
        fraction = min(_VALIDATION_FRACTION, _MOST_VALIDATION / len(data.train))
    if fraction == 0:
        return Splits(data.train, data.test)
    train, validation = hold_out(data.train, fraction, legacy=settings.legacy)
    return Splits(train, data.test, validation if len(validation) else None)


def _save(model: rl.nn.Module, settings: Settings, train: Any, path: Path) -> None:
    """The saved model takes samples in the shape that the user's file has them in."""
    settings.noted_in(Origin.of(model) or Origin()).attach_to(model)
    sample = train.shape if settings.legacy else train.sample_shape
    if sample != train.shape:
        forward = model.forward
        vars(model)["forward"] = lambda rows: forward(rows.reshape(-1, *train.shape))
    model.save(path, rl.zeros(1, *sample))


def _train(settings: Settings, data: Splits, folder: Path, device: rl.device, job: World) -> None:
    loader = DataLoader(
        data.train,
        settings.batch_size,
        shuffle=True,
        seed=settings.seed,
        crop=settings.crop,
        flip=settings.flip,
    )
    settings.epochs = settings.epochs or default_epochs(len(loader))
    channels, height, width = data.train.shape
    rl.manual_seed(settings.seed)
    model = CLASSIFIERS[settings.model](channels, height, width, len(data.classes)).to(device)
    weights = sum(parameter.numel() for parameter in model.parameters())
    sizes = (
        f"{len(data.train):,} for training, {len(data.validation or ()):,} for validation, "
        f"{len(data.test):,} for the test"
    )
    if job.rank == 0:
        settings.write(folder)

    say(f"Images of {channels}x{height}x{width} in {len(data.classes):,} classes: {sizes}")
    hardware = (
        f"threads: {rl.get_num_threads()}, instruction set: {rl.instruction_set()}"
        if device.type == "cpu"
        else f"{device}: {device.description}"
    )
    hardware += f", processes: {job.size}" if job.size > 1 else ""
    say(f"Training a {settings.model} of {weights:,} weights in {folder} ({hardware})")
    started = time.perf_counter()
    history = rl.fit(
        model,
        loader,
        validation=data.validation,
        epochs=settings.epochs,
        lr=settings.lr,
        patience=settings.patience,
        out=folder,
        resume=True,
        distributed=job.size > 1,
    )
    if job.rank > 0:
        return
    kept = f", keeping epoch {history.best_epoch}" if history.best_epoch else ""
    say(f"Trained in {time.perf_counter() - started:.1f} s{kept}")
    _save(model, settings, data.train, folder / runs.MODEL_FILE)

    scoring = score(rl.load_model(folder / runs.MODEL_FILE, device), data.test)
    say(f"Test accuracy: {scoring.accuracy:.2%} ({scoring.correct:,} of {len(data.test):,})")
    facts = {
        "Images": f"{channels}×{height}×{width}, in {len(data.classes):,} classes",
        "Parts": sizes,
        "Network": f"{settings.model}, {weights:,} weights",
        "Training": (
            f"{len(history)} epochs in {sum(history['seconds']):.1f} s; batches of "
            f"{settings.batch_size}, rate {settings.lr}, seed {settings.seed}"
        ),
    }
    title = Path(settings.data).name if settings.data else "A sample of MNIST"
    write_report(
        folder / runs.REPORT_FILE, scoring, history, train=data.train, title=title, facts=facts
    )
