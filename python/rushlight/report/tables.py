"""The confusion matrix, and the accuracy of each class."""

import numpy as np

from rushlight.report.markup import Markup, element
from rushlight.report.scoring import Scoring

MOST_IN_MATRIX = 25
MOST_BARS = 50


def worst_classes(scoring: Scoring, most: int) -> list[int]:
    """The labels that occur, the least accurate first."""
    counts = scoring.per_class()
    return sorted(counts, key=lambda label: counts[label][0] / counts[label][1])[:most]


def confusion_matrix(scoring: Scoring) -> Markup:
    """Of all classes or, if there are too many, of the worst, with one column for the others."""
    names, counts, confusions = scoring.classes, scoring.per_class(), scoring.confusions()
    is_whole = len(names) <= MOST_IN_MATRIX
    shown = list(range(len(names))) if is_whole else sorted(worst_classes(scoring, MOST_IN_MATRIX))
    largest_error = max(
        (count for (label, guess), count in confusions.items() if label != guess), default=1
    )

    def cell(count: int, is_right: bool, total: int) -> Markup:
        strength = count / total if is_right else np.sqrt(min(count / largest_error, 1))
        kind = "right" if is_right else "wrong"
        return (
            element("td", f"{count:,}", class_=kind, style=f"--share:{strength:.2f}")
            if count
            else element("td")
        )

    rows = []
    for label in (label for label in shown if label in counts):
        row = [confusions[label, guess] for guess in shown]
        cells = [
            cell(count, guess == label, counts[label][1])
            for guess, count in zip(shown, row, strict=True)
        ]
        others = [] if is_whole else [cell(counts[label][1] - sum(row), False, 1)]
        rows.append(element("tr", element("th", names[label], title=names[label]), *cells, *others))
    titles = [names[label] for label in shown] + ([] if is_whole else ["others"])
    upright = max(map(len, titles)) <= 3
    heads = (
        element("th", element("span", title, class_="" if upright else "turned"), title=title)
        for title in titles
    )
    table = element("table", element("tr", element("th"), *heads), *rows, class_="matrix")
    return element("div", table, class_="wide")


def class_bars(scoring: Scoring) -> Markup:
    """The least accurate first."""
    names, counts = scoring.classes, scoring.per_class()
    rows = []
    for label in worst_classes(scoring, MOST_BARS):
        right, total = counts[label]
        name = names[label]
        bar = element("div", element("div", style=f"width:{right / total:.1%}"), class_="bar")
        cells = (
            element("td", content)
            for content in (bar, f"{right / total:.1%}", f"{right:,} of {total:,}")
        )
        rows.append(element("tr", element("th", name, title=name), *cells))
    return element("table", *rows, class_="bars")
