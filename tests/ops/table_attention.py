"""The op table's rows for attention."""

import numpy as np

from rushlight.nn import functional as F
from tests.ops.case import Input, case, fixed, normal


def attention(query, key, value, mask=None, is_causal=False, scale=None, enable_gqa=False):
    if enable_gqa:
        key, value = (x.repeat(query.shape[-3] // x.shape[-3], -3) for x in (key, value))
    scores = query @ key.swapaxes(-1, -2) * (scale or query.shape[-1] ** -0.5)
    if mask is not None:
        scores = np.where(mask, scores, -np.inf) if mask.dtype == bool else scores + mask
    if is_causal:
        scores = np.where(np.tri(*scores.shape[-2:], dtype=bool), scores, -np.inf)
    weights = np.exp(scores - scores.max(-1, keepdims=True, initial=-1e300))
    return weights / np.maximum(weights.sum(-1, keepdims=True), 1e-30) @ value


def flags(share, *shape):
    return Input(shape, lambda random: random.random(shape) < share, False)


def padding(*shape):
    """Each row sees its first keys, if any."""
    return Input(
        shape,
        lambda random: np.arange(shape[-1]) < random.integers(shape[-1], size=(*shape[:-1], 1)),
        False,
    )


def row(name, *inputs, **options):
    case(f"attention_{name}", F.scaled_dot_product_attention, attention, *inputs, **options)


row("plain", (2, 3, 17, 8), (2, 3, 70, 8), (2, 3, 70, 5))
row("plain", (9, 3), (4, 3), (4, 19), scale=-0.7)
row("plain", (2, 1, 2, 5, 4), (3, 1, 6, 4), (6, 7))
row("causal", (2, 131, 9), (2, 131, 9), (2, 131, 9), is_causal=True)
row("causal", (2, 20, 4), (2, 7, 4), (2, 7, 4), flags(0.7, 20, 7), is_causal=True)
row("masked", (2, 3, 19, 6), (2, 3, 4, 6), (2, 3, 4, 6), flags(0.4, 3, 19, 4))
row("masked", (5, 2, 9, 4), (5, 2, 140, 4), (5, 2, 140, 4), padding(5, 1, 1, 140))
row("biased", (2, 18, 6), (2, 67, 6), (2, 67, 6), fixed(normal(18, 67)))
row("biased", (2, 3, 5, 6), (2, 3, 7, 6), (2, 3, 7, 6), (3, 5, 7))
row("grouped", (2, 6, 5, 4), (2, 2, 7, 4), (2, 2, 7, 4), enable_gqa=True)
row("grouped", (6, 5, 4), (2, 7, 4), (1, 7, 4), enable_gqa=True, is_causal=True)
row("decoding", (4, 3, 1, 20), (4, 3, 37, 20), (4, 3, 37, 11), padding(4, 3, 1, 37))
# Long enough for the backward pass to be cut into bands.
row("banded", (520, 4), (530, 4), (530, 3), is_causal=True)
