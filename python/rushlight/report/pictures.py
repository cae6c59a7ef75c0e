"""The data's own pictures, inside the page."""

import base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

from rushlight.data import image_grid
from rushlight.data.images import encode_image
from rushlight.report.markup import Markup, element
from rushlight.report.scoring import NO_GUESS, Scoring

MOST_MISTAKES = 24
_MOSAIC_CLASSES, _MOSAIC_COLUMNS = 12, 20
_LONGEST_SIDE = 128


def mistakes(scoring: Scoring) -> Markup:
    """The most confident first."""
    names, rows = scoring.data.classes, scoring.mistakes()[:MOST_MISTAKES]
    cards = []
    for row, picture in zip(rows.tolist(), _pictures(scoring.data, rows), strict=True):
        label, guess, source = (
            names[scoring.labels[row]],
            "nothing" if scoring.guesses[row] == NO_GUESS else names[scoring.guesses[row]],
            scoring.data.name(row),
        )
        caption = [
            element("span", "said ", element("b", guess), class_="said"),
            element("span", "is ", element("b", label)),
            element("small", f"{scoring.confidence[row]:.1%} sure"),
            element("small", source),
        ]
        cards.append(element("figure", _image(picture, source), element("figcaption", *caption)))
    return element("div", *cards, class_="cards")


def mosaic(data: Any) -> Markup:
    """A row of pictures for each of the first classes."""
    labels = data.labels
    rows = []
    for label in np.unique(labels)[:_MOSAIC_CLASSES].tolist():
        members = np.flatnonzero(labels == label)
        chosen = members[:: max(len(members) // _MOSAIC_COLUMNS, 1)][:_MOSAIC_COLUMNS]
        strip = image_grid(_pictures(data, chosen), _MOSAIC_COLUMNS, padding=1, fill=1).numpy()
        name = data.classes[label]
        cells = (
            element("td", _image(strip, f"pictures of {name}")),
            element("td", f"{len(members):,}"),
        )
        rows.append(element("tr", element("th", name, title=name), *cells))
    return element("table", *rows, class_="mosaic")


def _pictures(data: Any, rows: NDArray[np.int64]) -> NDArray[np.float32]:
    """From 0 to 1, with 1 or 3 channels, and no larger than the page shows them."""
    images: NDArray[np.float32] = data.batch(rows)[0].numpy()
    if data.preparation is not None:
        images = images * np.reshape(data.preparation.std, (-1, 1, 1)) + np.reshape(
            data.preparation.mean, (-1, 1, 1)
        )
    else:
        images = (images - images.min()) / (np.ptp(images) or 1)
    step = -(-max(images.shape[2:]) // _LONGEST_SIDE)
    return images[:, : 3 if images.shape[1] >= 3 else 1, ::step, ::step]


def _image(pixels: NDArray[np.float32], description: str) -> Markup:
    encoded = base64.b64encode(encode_image(pixels, "PNG")).decode()
    return element("img", src=f"data:image/png;base64,{encoded}", alt=description)
