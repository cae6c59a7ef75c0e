"""A recurrent layer, as ONNX's own RNN, LSTM or GRU for each direction."""

from dataclasses import replace
from typing import Any

import numpy as np

from rushlight._graph.onnx.builder import Node, Rules, Wire, positions_below

# ONNX's op, its gates by their places in PyTorch, and its attributes.
_CELLS: dict[str, tuple[str, list[int], dict[str, Any]]] = {
    "tanh": ("RNN", [0], {"activations": ["Tanh"]}),
    "relu": ("RNN", [0], {"activations": ["Relu"]}),
    "lstm": ("LSTM", [0, 3, 1, 2], {}),
    "gru": ("GRU", [1, 0, 2], {"linear_before_reset": 1}),
}
_LENGTHS, _FIRST_WEIGHT, _WEIGHTS_PER_DIRECTION = 3, 4, 5


def _direction_count(node: Node) -> int:
    return 1 if node.optional(_FIRST_WEIGHT + _WEIGHTS_PER_DIRECTION) is None else 2


def _at_first_step(x: Wire, h: Wire, lengths: Wire | None, is_reverse: bool) -> Wire:
    """(time, batch, the width of h): h at each sequence's first step, and zeros elsewhere."""
    last = (x.size(0) if lengths is None else lengths("Unsqueeze", [1])) - 1
    steps = positions_below(x.size(0))("Unsqueeze", [1, 2])
    return steps.equals(last if is_reverse else 0).choose(h, 0)


def _direction(node: Node, direction: int, lengths: Wire | None) -> list[Wire]:
    """The output, h and an LSTM's c."""
    op, gates, attributes = _CELLS[node["cell"]]
    first = _FIRST_WEIGHT + direction * _WEIGHTS_PER_DIRECTION
    of_input, of_state = node.operands[first : first + 2]
    assert of_input is not None and of_state is not None
    *biases, projection = map(node.optional, range(first + 2, first + _WEIGHTS_PER_DIRECTION))
    (width,) = node.fixed(of_input.shape[:1])
    rows = np.arange(width).reshape(len(gates), -1)[gates].ravel()
    x = node.inputs[0]
    h, c = node.optional(1), node.optional(2)
    if _direction_count(node) == 2:
        h, c = (state and state("Slice", [direction], [direction + 1], [0]) for state in (h, c))
    if projection is not None:
        # ONNX has no projection. Its state is the h before that, and the first h joins the input.
        if h is not None:
            x = x("Concat", _at_first_step(x, h, lengths, direction == 1), axis=2)
            of_input = of_input("Concat", of_state, axis=1)
        h, of_state = None, of_state("MatMul", projection)

    def arranged(weight: Wire | None) -> Wire:
        return (weight or x.like(np.zeros(width)))("Gather", rows)("Unsqueeze", [0])

    operands = [x, arranged(of_input), arranged(of_state)]
    operands.append(arranged(biases[0])("Concat", arranged(biases[1]), axis=1))
    optional = [lengths and lengths.astype(np.int32), h, *([c] if op == "LSTM" else [])]
    names = node.builder.add(
        op,
        operands + [wire or Wire(node.builder, "", x.dtype) for wire in optional],
        outputs=len(optional),
        hidden_size=width // len(gates),
        direction="reverse" if direction == 1 else "forward",
        **attributes,
    )
    results = [Wire(node.builder, name, x.dtype) for name in names]
    results[0] = results[0]("Squeeze", [1])
    if projection is not None:
        results[:2] = (result("MatMul", projection("Transpose")) for result in results[:2])
    return results


def _with_a_sequence(node: Node) -> Node:
    """With one sequence if the batch is empty, at which ONNX Runtime would end the process."""
    widths = node.inputs[0].size(1).equals(0).astype(np.int64) * [0, 1]
    x, h, c = (wire and wire("Pad", widths, 0.0, [1]) for wire in node.operands[:_LENGTHS])
    lengths = node.optional(_LENGTHS)
    return replace(
        node,
        operands=[x, h, c, lengths and lengths("Pad", widths, 1), *node.operands[_FIRST_WEIGHT:]],
    )


def _recurrence(node: Node) -> tuple[Wire, ...]:
    x = node.inputs[0]
    may_be_empty = not x.shape[1]
    node = _with_a_sequence(node) if may_be_empty else node
    if (lengths := node.optional(_LENGTHS)) is not None:
        lengths += (lengths < 1).zero_or_error("lengths must be at least 1")
    count = _direction_count(node)
    by_result = zip(*(_direction(node, number, lengths) for number in range(count)), strict=True)
    results = [
        first("Concat", *others, axis=2 if place == 0 else 0) if others else first
        for place, (first, *others) in enumerate(by_result)
    ]
    if may_be_empty:
        results = [result("Slice", [0], x("Shape", start=1, end=2), [1]) for result in results]
    return tuple(results)


RULES: Rules = {"recurrence": _recurrence}
