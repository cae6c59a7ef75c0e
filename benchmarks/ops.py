"""Time single ops beside PyTorch's, at a small and a large size. The worst ratios come first."""

from __future__ import annotations

import argparse
import statistics
import time
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import torch

import rushlight as rl

SIZES = {"small": (32, 50), "large": (1500, 1001)}
IMAGES = {"small": (4, 6, 11, 13), "large": (24, 40, 45, 47)}

# Each is an expression in the names that `operands` makes. Floating results are also run backward.
OPS = """
x + y | x * row | x / column | x ** 2 | unit ** y | x % 0.3 | x.abs() | x.exp() | unit.log()
unit.sqrt() | x.sin() | x.cos() | x.clamp(-1, 1) | x.maximum(y) | x > y | mask & mask | ~mask
labels + 1 | labels.float() | m.where(mask, x, y) | x.masked_fill(mask, 0.0) | x.T.contiguous()
x.repeat(2, 2) | x.flip([1]) | m.cat([x, y], 1) | m.stack([x, y], 2)
x.sum() | x.mean(0) | x.var(1) | x.std(0) | x.max(1).values | x.min(0).values | x.argmax(1)
x.norm() | x.logsumexp(1) | mask.sum() | mask.any(1) | x.topk(5).values | x.sort().values
x[rows] | x[:, labels] | x[rows, labels] | x[mask] | x.gather(1, places) | mask.nonzero()
x.scatter_add(1, places, y) | F.embedding(rows, x) | F.one_hot(labels, width)
m.arange(count) | m.linspace(0, 1, count) | m.rand(count) | m.randn(count) | m.randint(9, (count,))
m.randperm(count) | m.multinomial(unit.detach(), 1) | m.multinomial(unit.detach(), 9, True)
F.gelu(x) | F.gelu(x, approximate='tanh') | F.silu(x) | F.elu(x) | F.softplus(x) | F.dropout(x)
F.softmax(x, 1) | F.log_softmax(x, 0) | F.layer_norm(x, (width,), row, row) | F.linear(x, y)
F.l1_loss(x, y) | F.huber_loss(x, y) | F.binary_cross_entropy(unit, unit.detach())
F.binary_cross_entropy_with_logits(x, unit.detach())
F.cross_entropy(x, labels, label_smoothing=0.1)
F.pad(image, (1, 2, 3, 4)) | F.pad(image, (2, 2, 2, 2), 'reflect') | F.dropout2d(image)
F.conv1d(image.flatten(2), kernels[:, :, 0]) | F.conv2d(image, kernels, stride=2)
F.conv2d(image, kernels[:, :1], groups=channels) | F.conv_transpose2d(image, kernels, stride=2)
F.max_pool1d(image.flatten(2), 2) | F.max_pool2d(image, 3, 2, 1) | F.avg_pool2d(image, 2)
F.adaptive_avg_pool2d(image, 3) | F.interpolate(image, scale_factor=2) | F.group_norm(image, 2)
F.batch_norm(image, None, None, training=True) | F.cross_entropy(image, pixel_labels)
sgd.step() | adamw.step() | rmsprop.step() | adadelta.step()
m.nn.utils.clip_grad_norm_(weights, 1.0)
"""


def operands(m: Any, size: str) -> dict[str, Any]:
    (height, width), (batch, channels, *pixels) = SIZES[size], IMAGES[size]
    weights = [m.nn.Parameter(m.randn(height, width // 4)) for _ in range(4)]
    for weight in weights:
        weight.grad = m.randn_like(weight)
    floats = SimpleNamespace(
        x=m.randn(height, width), y=m.randn(height, width), unit=m.rand(height, width) * 0.9 + 0.05,
        row=m.randn(width), column=m.randn(height, 1), image=m.randn(batch, channels, *pixels),
        kernels=m.randn(channels, channels, 3, 3),
    )  # fmt: skip
    others = SimpleNamespace(
        m=m,
        F=m.nn.functional,
        width=width,
        channels=channels,
        count=height * width,
        weights=weights,
        mask=m.rand(height, width) < 0.5,
        rows=m.randint(height, (height,)),
        labels=m.randint(width, (height,)),
        places=m.randint(width, (height, width)),
        pixel_labels=m.randint(channels, (batch, *pixels)),
        sgd=m.optim.SGD(weights, momentum=0.9),
        adamw=m.optim.AdamW(weights, fused=True),
        rmsprop=m.optim.RMSprop(weights),
        adadelta=m.optim.Adadelta(weights),
    )
    return {name: value.requires_grad_() for name, value in vars(floats).items()} | vars(others)


def forward_and_backward(expression: str, names: dict[str, Any]) -> Callable[[], object]:
    forward: Callable[[], Any] = eval(f"lambda: {expression}", names)
    result = forward()
    if not getattr(result, "requires_grad", False):
        return forward
    upstream = names["m"].ones_like(result)
    leaves = [value for value in names.values() if getattr(value, "requires_grad", False) is True]

    def both() -> None:
        forward().backward(upstream)
        for leaf in leaves:
            leaf.grad = None

    return both


def median_seconds(run: Callable[[], object], duration: float = 0.04) -> float:
    time.sleep(0.02)  # for the other library's threads to stop spinning
    times: list[float] = []
    deadline = time.perf_counter() + duration
    while (start := time.perf_counter()) < deadline or len(times) < 5:
        run()
        times.append(time.perf_counter() - start)
    return statistics.median(times)


def main() -> None:
    """Print a table, and the geometric mean of each size's ratios."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="text that an expression must contain")
    only = parser.parse_args().only
    expressions = [e for line in OPS.strip().splitlines() for e in line.split(" | ") if only in e]

    rows = []
    for size in SIZES:
        both_names = [operands(library, size) for library in (rl, torch)]
        for expression in expressions:
            runs = [forward_and_backward(expression, names) for names in both_names]
            turns = [[median_seconds(run) for run in runs] for _ in range(3)]
            ours, theirs = map(statistics.median, zip(*turns, strict=True))
            rows.append((theirs / ours, expression, size, ours, theirs))

    print("| Op | Size | Rushlight, µs | PyTorch, µs | Ratio |\n|---|---|--:|--:|--:|")
    for ratio, expression, size, ours, theirs in sorted(rows):
        print(f"| `{expression}` | {size} | {1e6 * ours:.1f} | {1e6 * theirs:.1f} | {ratio:.2f}× |")
    for size in SIZES:
        mean = statistics.geometric_mean(row[0] for row in rows if row[2] == size)
        print(f"Geometric mean of {len(expressions)} ops, {size}: {mean:.2f}×")


if __name__ == "__main__":
    main()
