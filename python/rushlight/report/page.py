"""The report's text and layout."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rushlight._core import _write_file
from rushlight.report import pictures, tables
from rushlight.report.curves import curves
from rushlight.report.markup import Markup, element
from rushlight.report.scoring import Scoring
from rushlight.training import History

# No script runs, and nothing is fetched.
_POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"


def write_report(
    path: str | os.PathLike[str],
    scoring: Scoring,
    history: History | None = None,
    *,
    train: Any = None,
    title: str = "Report",
    facts: Mapping[str, object] | None = None,
) -> None:
    """Write the page for a `scoring` on test data. The mosaic shows `train`, if it is given."""
    verdict = f"right on {scoring.correct:,} of {len(scoring.labels):,} test {scoring.noun}"
    header = element(
        "header",
        element("h1", title),
        element("p", element("strong", f"{scoring.accuracy:.2%}"), verdict),
        element(
            "dl",
            *(
                element("div", element("dt", name), element("dd", value))
                for name, value in (facts or {}).items()
            ),
        ),
    )
    sections = [
        *([_learning(history, scoring.noun)] if history else []),
        element("div", *_classes(scoring), class_="columns"),
        *([_mistakes(scoring), _mosaic(scoring, train)] if scoring.noun == "images" else []),
    ]
    head = element(
        "head",
        element("meta", charset="utf-8"),
        element("meta", http_equiv="Content-Security-Policy", content=_POLICY),
        element("meta", name="viewport", content="width=device-width, initial-scale=1"),
        element("title", title),
        element("style", Markup(Path(__file__).with_name("style.css").read_text(encoding="utf-8"))),
    )
    page = element("html", head, element("body", header, *sections), lang="en")
    _write_file(path, f"<!DOCTYPE html>\n{page}\n".encode(errors="backslashreplace"))


def _section(title: str, note: str, *contents: Markup) -> Markup:
    return element("section", element("h2", title), element("p", note), *contents)


def _learning(history: History, noun: str) -> Markup:
    note = (
        f"The weights of epoch {history.best_epoch} were kept: they did best on the validation "
        f"{noun}. The test {noun} chose nothing."
        if history.best_epoch
        else f"There were no validation {noun}, so the last weights were kept."
    )
    charts = [curves(history, "loss", "{:g}".format)]
    if "accuracy" in history[0]:
        charts.append(curves(history, "accuracy", lambda share: f"{100 * share:g}%"))
    return _section("Learning curves", note, element("div", *charts, class_="columns"))


def _classes(scoring: Scoring) -> list[Markup]:
    def of_all(most: int) -> str:
        count = len(scoring.classes)
        return f" These are the {most} least accurate of {count:,} classes." if count > most else ""

    return [
        _section(
            "Confusion matrix",
            "Rows are true classes, and columns are the model's answers."
            + of_all(tables.MOST_IN_MATRIX),
            tables.confusion_matrix(scoring),
        ),
        _section(
            "Accuracy per class",
            "The weakest class comes first." + of_all(tables.MOST_BARS),
            tables.class_bars(scoring),
        ),
    ]


def _mosaic(scoring: Scoring, train: Any) -> Markup:
    return _section(
        "The data",
        f"Pictures from the {'test' if train is None else 'training'} images, as the model "
        "sees them, and how many each class has.",
        pictures.mosaic(scoring.data if train is None else train),
    )


def _mistakes(scoring: Scoring) -> Markup:
    title, count = "The most confident mistakes", len(scoring.mistakes())
    if count == 0:
        return _section(title, "There were none.")
    note = (
        f"{min(count, pictures.MOST_MISTAKES)} of {count:,}. Look here for wrong labels, and for "
        "cases that the training images lack."
    )
    return _section(title, note, pictures.mistakes(scoring))
