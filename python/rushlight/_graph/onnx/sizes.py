"""The dynamic dimensions: formulas of them, and the checks that a frozen model makes of them."""

from collections.abc import Iterator
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    from rushlight._graph.onnx.builder import Builder, Wire

_OPS = {"+": "Add", "-": "Sub", "*": "Mul", "/": "Div", "**": "Pow"}
_OPS |= {"<": "Less", "<=": "LessOrEqual", "==": "Equal"}


class Sizes:
    """Computes the formulas of docs/file-format.md from the inputs' shapes, as scalars."""

    def __init__(self, builder: Builder) -> None:
        self._builder = builder
        self._places: dict[str, list[tuple[Wire, int]]] = {}
        self._computed: dict[str, Wire] = {}

    def add_input(self, wire: Wire, shape: tuple[int | str, ...]) -> None:
        for axis, size in enumerate(shape):
            if isinstance(size, str):
                self._places.setdefault(size, []).append((wire, axis))

    def value_of(self, formula: Any) -> Wire:
        if repr(formula) not in self._computed:
            self._computed[repr(formula)] = self._compute(formula)
        return self._computed[repr(formula)]

    def _compute(self, formula: Any) -> Wire:
        if isinstance(formula, str):
            wire, axis = self._places[formula][0]
            return wire.size(axis)
        if not isinstance(formula, list):
            return self._builder.constant(formula, type(formula))
        symbol, operands = formula[0], list(map(self.value_of, formula[1:]))
        if symbol in ("/", "**", "floor", "ceil") or any(x.dtype.kind == "f" for x in operands):
            operands = [x.astype(np.float64) for x in operands]
        else:
            operands = [x.astype(np.int64) for x in operands]
        if symbol in ("floor", "ceil"):
            return operands[0](symbol.title()).astype(np.int64)
        a, b = operands
        if symbol in ("//", "%"):
            b = b if isinstance(formula[2], int) and formula[2] != 0 else b.as_divisor()
            return a("Mod", b) if symbol == "%" else (a - a("Mod", b)) / b
        return a.equals(b)("Not") if symbol == "!=" else a(_OPS[symbol], b)

    def check(
        self, checked: dict[str, list[tuple[int, int]]], conditions: list[Any], texts: list[str]
    ) -> Wire | None:
        """A zero, whose computation is an error unless the model takes the sizes."""
        tests = [self._is_within(name, ranges) for name, ranges in checked.items() if ranges]
        tests += map(self.value_of, conditions)
        zeros = [
            holds("Not").zero_or_error(f"the model takes only sizes where {text}")
            for holds, text in [*zip(tests, texts, strict=True), *self._equalities()]
        ]
        return reduce(lambda total, zero: total + zero, zeros) if zeros else None

    def _is_within(self, name: str, ranges: list[tuple[int, int]]) -> Wire:
        size, (firsts, lasts) = self.value_of(name), np.transpose(ranges)
        inside = size("GreaterOrEqual", firsts)("And", size("LessOrEqual", lasts))
        return inside.astype(np.int64)("ReduceSum", keepdims=0) > 0

    def _equalities(self) -> Iterator[tuple[Wire, str]]:
        """A runtime need not check that equal names are equal sizes."""
        for name, (_, *others) in self._places.items():
            for wire, axis in others:
                yield wire.size(axis).equals(self.value_of(name)), f"every {name} is the same"
