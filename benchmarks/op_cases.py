"""The expressions that the sweep times, on operands whose shapes are drawn from a seed."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from types import SimpleNamespace
from typing import Any

Names = dict[str, Any]

# Each is an expression in the names that `_operands` makes.
OPS = """
x + y | x * row | x / column | x ** 2 | unit ** y | x % 0.3 | x.abs() | x.exp() | unit.log()
unit.sqrt() | x.sin() | x.cos() | x.clamp(-1, 1) | x.maximum(y) | x > y | mask & mask | ~mask
x.relu() | x.tanh() | x.sigmoid() | F.leaky_relu(x) | x + turned | gapped.exp() | turned.sum(1)
labels + 1 | labels.float() | m.where(mask, x, y) | x.masked_fill(mask, 0.0) | x.T.contiguous()
x.repeat(2, 2) | x.flip([1]) | m.cat([x, y], 1) | m.stack([x, y], 2)
x.sum() | x.mean(0) | x.var(1) | x.std(0) | x.max(1).values | x.min(0).values | x.argmax(1)
x.norm() | x.logsumexp(1) | mask.sum() | mask.any(1) | x.topk(5).values | x.sort().values
x[rows] | x[:, labels] | x[rows, labels] | x[mask] | x.gather(1, places) | mask.nonzero()
x.scatter_add(1, places, y) | F.embedding(rows, x) | F.one_hot(labels, width)
m.arange(count) | m.linspace(0, 1, count) | m.rand(count) | m.randn(count) | m.randint(9, (count,))
m.randperm(count) | m.multinomial(unit.detach(), 1) | m.multinomial(unit.detach(), 9, True)
F.gelu(x) | F.gelu(x, approximate='tanh') | F.silu(x) | F.elu(x) | F.softplus(x) | F.dropout(x)
F.softmax(x, 1) | F.log_softmax(x, 0) | F.layer_norm(x, (width,), row, row)
F.l1_loss(x, y) | F.mse_loss(x, y) | F.huber_loss(x, y)
F.binary_cross_entropy(unit, unit.detach()) | F.binary_cross_entropy_with_logits(x, unit.detach())
F.cross_entropy(x, labels) | F.cross_entropy(x, labels, label_smoothing=0.1)
F.pad(image, (1, 2, 3, 4)) | F.pad(image, (2, 2, 2, 2), 'reflect') | F.dropout2d(image)
F.max_pool1d(image.flatten(2), 2) | F.max_pool2d(image, 3, 2, 1) | F.avg_pool2d(image, 2)
F.adaptive_avg_pool2d(image, 3) | F.interpolate(image, scale_factor=2)
F.group_norm(image, 2) | F.group_norm(image, 2, gains, gains)
F.batch_norm(image, None, None, training=True) | F.cross_entropy(image, pixel_labels)
sgd.step() | adamw.step() | rmsprop.step() | adadelta.step()
m.nn.utils.clip_grad_norm_(weights, 1.0)
"""
_MOST_FLOP = 3e9  # of a convolution's forward pass


@dataclass(frozen=True)
class Case:
    expression: str
    shapes: str
    names: Callable[[Any], Names]  # of a library
    flop: float = 0  # forward, for those that multiply


def cases(seed: int) -> Iterator[Case]:
    draw = random.Random(seed)
    for low, high, side in (8, 64, (6, 16)), (700, 1600, (35, 60)):
        matrix = draw.randint(low, high), draw.randint(low, high)
        image = (
            draw.randint(2, side[0]),
            2 * draw.randint(2, side[0]),
            draw.randint(*side),
            draw.randint(*side),
        )
        layout = draw.choice(list(_LAYOUTS))
        names = cache(partial(_operands, matrix=matrix, image=image, layout=layout))
        for expression in (e for line in OPS.strip().splitlines() for e in line.split(" | ")):
            yield Case(
                expression,
                f"{_text(image)}, {layout}" if "image" in expression else _text(matrix),
                names,
            )
    for _ in range(14):
        yield _product(draw)
    for kind in ["plain"] * 22 + [
        "depthwise",
        "transposed",
        "dilated",
        "grouped",
        "photo",
        "signal",
    ] * 4:
        while (case := _convolution(draw, kind)).flop > _MOST_FLOP:
            pass
        yield case


def _text(shape: tuple[int, ...]) -> str:
    return "×".join(map(str, shape))


_LAYOUTS: dict[str, Callable[[Any, tuple[int, ...]], Any]] = {
    "row-major": lambda m, shape: m.randn(shape),
    "channels last": lambda m, shape: m.randn(shape[0], *shape[2:], shape[1]).permute(
        0, -1, *range(1, len(shape) - 1)
    ),
    "cropped": lambda m, shape: m.randn(*shape[:-1], shape[-1] + 3)[..., 1:-2],
}


def _named(m: Any, **floats: Any) -> Names:
    return {name: value.requires_grad_() for name, value in floats.items()} | {
        "m": m,
        "F": m.nn.functional,
    }


def _operands(m: Any, matrix: tuple[int, int], image: tuple[int, ...], layout: str) -> Names:
    height, width = matrix
    weights = [m.nn.Parameter(m.randn(height, width // 4)) for _ in range(4)]
    for weight in weights:
        weight.grad = m.randn_like(weight)
    floats = _named(
        m, x=m.randn(matrix), y=m.randn(matrix), unit=m.rand(matrix) * 0.9 + 0.05,
        row=m.randn(width), column=m.randn(height, 1), image=_LAYOUTS[layout](m, image),
        turned=m.randn(width, height).T, gapped=m.randn(height, 2 * width)[:, ::2],
        gains=m.randn(image[1]),
    )  # fmt: skip
    others = SimpleNamespace(
        width=width,
        count=height * width,
        weights=weights,
        mask=m.rand(matrix) < 0.5,
        rows=m.randint(height, (height,)),
        labels=m.randint(width, (height,)),
        places=m.randint(width, matrix),
        pixel_labels=m.randint(image[1], (image[0], *image[2:])),
        sgd=m.optim.SGD(weights, momentum=0.9),
        adamw=m.optim.AdamW(weights, fused=True),
        rmsprop=m.optim.RMSprop(weights),
        adadelta=m.optim.Adadelta(weights),
    )
    return floats | vars(others)


def _between(draw: random.Random, low: int, high: int) -> int:
    """As likely to be small as large."""
    return int(low * ((high + 1) / low) ** draw.random())


def _product(draw: random.Random) -> Case:
    rows, depth, columns = (_between(draw, low, 1500) for low in (1, 8, 2))
    stack = draw.choice([(), (), (_between(draw, 2, 40),)]) if rows * depth * columns < 1e7 else ()
    left, right = (*stack, rows, depth), (*stack, columns, depth)
    return Case(
        "x @ w.transpose(1, 2)" if stack else draw.choice(["F.linear(x, w, b)", "x @ w.T"]),
        f"{_text(left)} by {_text(right)}",
        lambda m: _named(m, x=m.randn(left), w=m.randn(right), b=m.randn(columns)),
        2.0 * (stack or (1,))[0] * rows * depth * columns,
    )


def _convolution(draw: random.Random, kind: str) -> Case:
    batch, inputs, outputs = (
        draw.choice([1, _between(draw, 2, 64)]),
        _between(draw, 1, 200),
        _between(draw, 2, 200),
    )
    kernel, stride = draw.choice([1, 2, 3, 3, 3, 4, 5, 7]), draw.choice([1, 1, 2])
    dilation = draw.randint(2, 4) if kind == "dilated" else 1
    sides: tuple[int, ...] = (_between(draw, 7, 64),) * 2
    groups = 1
    if kind == "depthwise":
        inputs = outputs = groups = _between(draw, 8, 300)
        kernel = draw.choice([3, 3, 5, 7])
    elif kind == "grouped":
        groups = draw.choice([2, 3, 4, 8])
        inputs, outputs = groups * _between(draw, 2, 32), groups * _between(draw, 2, 32)
    elif kind == "photo":
        batch, inputs, outputs, sides = draw.randint(1, 4), 3, _between(draw, 8, 64), (224, 224)
    elif kind == "signal":
        sides = (_between(draw, 50, 3000),)

    function = "conv_transpose2d" if kind == "transposed" else f"conv{len(sides)}d"
    image, layout = (batch, inputs, *sides), draw.choice(list(_LAYOUTS))
    channels = (inputs, outputs) if kind == "transposed" else (outputs, inputs // groups)
    weight = (*channels, *[kernel] * len(sides))
    pixels = batch * (sides[0] / (1 if kind == "transposed" else stride)) ** len(sides)
    options = {
        "stride": stride,
        "padding": dilation * (kernel - 1) // 2,
        "dilation": dilation,
        "groups": groups,
    }
    arguments = "".join(
        f", {name}={value}" for name, value in options.items() if value > (name != "padding")
    )
    return Case(
        f"F.{function}(x, w, b{arguments})",
        f"{_text(image)}, {layout}, by {_text(weight)}",
        lambda m: _named(m, x=_LAYOUTS[layout](m, image), w=m.randn(weight), b=m.randn(outputs)),
        2 * pixels * channels[0] * channels[1] * kernel ** len(sides),
    )
