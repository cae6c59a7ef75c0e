"""Learning curves, in SVG."""

import math
from collections.abc import Callable

from rushlight.report.markup import Markup, element
from rushlight.training import History

_WIDTH, _HEIGHT = 460, 240
_LEFT, _RIGHT, _TOP, _BOTTOM = 52, 446, 12, 200
_MOST_DOTS = 30


def curves(history: History, metric: str, label: Callable[[float], str]) -> Markup:
    """The metric over the epochs, in training and in validation, with the kept epoch marked."""
    series = {
        kind: history[key]
        for kind, key in (("training", metric), ("validation", f"val_{metric}"))
        if key in history[0]
    }
    values = [value for points in series.values() for value in points]
    levels = _round_steps(min(values), max(values))

    def x(epoch: float) -> float:
        return round(_LEFT + (_RIGHT - _LEFT) * (epoch - 0.5) / len(history), 1)

    def y(value: float) -> float:
        return round(_BOTTOM - (_BOTTOM - _TOP) * (value - levels[0]) / (levels[-1] - levels[0]), 1)

    marks = [element("text", "epoch", x=(_LEFT + _RIGHT) / 2, y=_HEIGHT - 3, text_anchor="middle")]
    for level in levels:
        marks.append(element("line", x1=_LEFT, x2=_RIGHT, y1=y(level), y2=y(level), class_="grid"))
        marks.append(element("text", label(level), x=_LEFT - 8, y=y(level) + 4, text_anchor="end"))
    for epoch in _round_steps(1, len(history)):
        if epoch == int(epoch) and 1 <= epoch <= len(history):
            marks.append(
                element("text", int(epoch), x=x(epoch), y=_BOTTOM + 18, text_anchor="middle")
            )
    if (best := history.best_epoch) is not None:
        marks.append(element("line", x1=x(best), x2=x(best), y1=_TOP, y2=_BOTTOM, class_="kept"))
    for kind, points in series.items():
        places = [(x(epoch), y(value)) for epoch, value in enumerate(points, 1)]
        marks.append(
            element("polyline", points=" ".join(f"{a},{b}" for a, b in places), class_=kind)
        )
        marks += (
            element("circle", cx=a, cy=b, r=3, class_=kind)
            for a, b in places
            if len(places) <= _MOST_DOTS
        )

    keys = [*series, *(["kept"] if best else [])]
    return element(
        "figure",
        element(
            "figcaption",
            element("b", metric.title()),
            *(element("span", key, class_=f"key {key}") for key in keys),
        ),
        element(
            "svg",
            *marks,
            viewBox=f"0 0 {_WIDTH} {_HEIGHT}",
            role="img",
            aria_label=f"{metric} by epoch",
        ),
    )


def _round_steps(low: float, high: float) -> list[float]:
    """About five round numbers that span the two."""
    span = max(high - low, 1e-3 * abs(high), 1e-9)
    unit = 10 ** math.floor(math.log10(span / 5))
    step = next(unit * factor for factor in (1, 2, 5, 10) if span / (unit * factor) <= 6)
    last = math.ceil(high / step - 1e-9)
    return [
        round(count * step, 12)
        for count in range(min(math.floor(low / step + 1e-9), last - 1), last + 1)
    ]
