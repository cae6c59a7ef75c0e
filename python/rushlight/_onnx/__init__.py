"""Translates a frozen model's plain graph to ONNX, node by node."""

from __future__ import annotations

import json
from typing import Any

import onnx
from onnx import helper

from rushlight._core import FrozenModel, __version__
from rushlight._onnx import arrays, formulas, layers
from rushlight._onnx.builder import Builder, Node, Wire, numpy_dtype

OPSET = 19
RULES = arrays.RULES | formulas.RULES | layers.RULES


def translate(model: FrozenModel) -> onnx.ModelProto:
    """The ONNX model, with the class names and the preparation in its metadata."""
    builder = Builder()
    input_names = _numbered("input", len(model.inputs))
    wires: list[Wire] = []
    for op, inputs, attributes, per_sample, (shape, dtype) in model._nodes:
        operands = [wires[number] if number >= 0 else None for number in inputs]
        node = Node(builder, op, operands, attributes, per_sample, shape, numpy_dtype(dtype))
        if op == "input":
            wire = builder.input(input_names[len(wires)], node.dtype)
        elif op == "constant":
            wire = builder.constant(attributes["value"].numpy(), name=attributes.get("name"))
        else:
            wire = RULES[op](node).astype(node.dtype)
        wires.append(Wire(builder, wire.name, node.dtype, shape))

    output_names = [builder.claim(name) for name in _output_names(model)]
    for number, name in zip(model._outputs, output_names, strict=True):
        builder.nodes.append(helper.make_node("Identity", [wires[number].name], [name]))
    graph = helper.make_graph(
        builder.nodes,
        "rushlight",
        [_port(name, *port, "batch") for name, port in zip(input_names, model.inputs, strict=True)],
        [
            _port(name, *port, "batch" if _leads_with_batch(model, place) else None)
            for place, (name, port) in enumerate(zip(output_names, model.outputs, strict=True))
        ],
        builder.initializers,
    )
    result = helper.make_model_gen_version(
        graph,
        opset_imports=[helper.make_opsetid("", OPSET)],
        producer_name="rushlight",
        producer_version=__version__,
    )
    helper.set_model_props(result, _metadata(model))
    return result


def _numbered(stem: str, count: int) -> list[str]:
    return [stem] if count == 1 else [f"{stem}_{number}" for number in range(count)]


def _output_names(model: FrozenModel) -> list[str]:
    names = _numbered("output", len(model.outputs))
    if isinstance(model._result, dict):
        for key, place in model._result.items():
            if isinstance(place, int) and key != "":
                names[place] = str(key)
    return names


def _leads_with_batch(model: FrozenModel, output: int) -> bool:
    return all(model._output_shapes(batch)[output][:1] == (batch,) for batch in (3, 4))


def _port(name: str, shape: Any, dtype: Any, first: str | None) -> onnx.ValueInfoProto:
    sizes = [first if size is None and axis == 0 else size for axis, size in enumerate(shape)]
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(numpy_dtype(dtype)), sizes
    )


def _metadata(model: FrozenModel) -> dict[str, str]:
    known: dict[str, object] = {"classes": model.classes}
    if (given := model.preparation) is not None:
        known["preparation"] = {"mean": given.mean, "std": given.std, "resize": given.resize}
    return {name: json.dumps(value) for name, value in known.items() if value is not None}
