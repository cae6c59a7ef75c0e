"""Time single ops, forward and backward, beside PyTorch's. The worst ratios come first."""

import argparse
import statistics
from collections.abc import Callable
from typing import Any

import torch

import rushlight as rl
from benchmarks.op_cases import Case, Names, cases
from benchmarks.publish import markdown
from benchmarks.timing import median_seconds, side_by_side

LIBRARIES = rl, torch


def forward_and_backward(expression: str, names: Names) -> tuple[Callable[[], object], int]:
    """Also returns the least bytes that it moves: its operands and result, each way."""
    forward: Callable[[], Any] = eval(f"lambda: {expression}", names)
    result = forward()
    used = [names.get(name) for name in forward.__code__.co_names]
    moved = sum(
        t.numel() * t.element_size() for t in [*used, result] if isinstance(t, names["m"].Tensor)
    )
    if not getattr(result, "requires_grad", False):
        return forward, moved
    upstream = result.detach().clone().fill_(1)  # in the result's layout, as in a network
    leaves = [value for value in used if getattr(value, "requires_grad", False) is True]

    def both() -> None:
        forward().backward(upstream)
        for leaf in leaves:
            leaf.grad = None  # type: ignore[union-attr]

    return both, 2 * moved


def peaks() -> tuple[float, float]:
    """The better library's FLOP/s in a large product, and bytes/s in a copy of 4 MB."""

    def best(make: Callable[[Any], Callable[[], object]]) -> float:
        return min(median_seconds(make(m), 0.2) for m in LIBRARIES)

    product = best(_squaring)
    return 2 * 1536**3 / product, 8e6 / best(lambda m: m.ones(10**6).clone)


def _squaring(m: Any) -> Callable[[], object]:
    matrix = m.rand(1536, 1536)
    return lambda: matrix @ matrix


def row_for(case: Case, peak_flops: float, peak_bytes: float) -> tuple[float, list[str]]:
    (ours, moved), (theirs, _) = (
        forward_and_backward(case.expression, case.names(m)) for m in LIBRARIES
    )
    timing = side_by_side([ours, theirs], turns=2)
    if timing.ratio < 1:
        timing = side_by_side([ours, theirs], turns=7)
    work, peak, unit = (
        (3 * case.flop, peak_flops, "GFLOP/s") if case.flop else (moved, peak_bytes, "GB/s")
    )
    rate = f"{work / timing.ours / 1e9:.3g} {unit}, {work / timing.ours / peak:.0%}" if work else ""
    times = [f"{1e6 * seconds:.1f}" for seconds in (timing.ours, timing.theirs)]
    return timing.ratio, [f"`{case.expression}`", case.shapes, *times, f"{timing.ratio:.2f}×", rate]


def main() -> None:
    """Print the table, and the geometric mean of the ratios."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="text that an expression must contain")
    parser.add_argument("--seed", type=int, default=0, help="of the shapes")
    options = parser.parse_args()

    flops, rate = peaks()
    rows = sorted(
        row_for(case, flops, rate)
        for case in cases(options.seed)
        if options.only in case.expression
    )
    head = ["Op", "Shapes", "Rushlight, µs", "PyTorch, µs", "Ratio", "Ours, and of the peak"]
    print(markdown([head, *(cells for _, cells in rows)]))
    print(f"\nPeaks: {flops / 1e9:.0f} GFLOP/s, {rate / 1e9:.0f} GB/s")
    print(
        f"Geometric mean of {len(rows)} cases: {statistics.geometric_mean(r for r, _ in rows):.2f}×"
    )


if __name__ == "__main__":
    main()
