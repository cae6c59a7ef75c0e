"""Translates a frozen model's plain graph to ONNX, node by node."""

import json
from typing import Any

import onnx
from onnx import helper

from rushlight._core import FrozenModel, __version__, dtype as DType
from rushlight._graph.onnx import arrays, attention, formulas, layers, recurrence
from rushlight._graph.onnx.builder import Builder, Node, Wire, numpy_dtype
from rushlight._graph.onnx.dtypes import check_dtypes

OPSET = 19
RULES = arrays.RULES | attention.RULES | formulas.RULES | layers.RULES | recurrence.RULES


def translate(model: FrozenModel) -> onnx.ModelProto:
    """The ONNX model, with the class names and the preparation in its metadata."""
    builder = Builder()
    input_names = _numbered("input", len(model.inputs))
    input_ports, output_ports = model._named_ports
    wires: list[Wire] = []
    dtypes: list[DType] = []
    results: dict[int, tuple[Wire, ...]] = {}
    for op, inputs, attributes, varying, (shape, dtype) in model._nodes:
        check_dtypes(op, [dtype, *(dtypes[number] for number in inputs if number >= 0)])
        dtypes.append(dtype)
        operands = [wires[number] if number >= 0 else None for number in inputs]
        node = Node(builder, op, operands, attributes, varying, shape, numpy_dtype(dtype))
        if op == "input":
            wire = builder.input(input_names[len(wires)], node.dtype, input_ports[len(wires)][0])
        elif op == "constant":
            wire = builder.constant(attributes["value"].numpy(), name=attributes.get("name"))
        elif op == "result":
            wire = results[inputs[0]][attributes["index"]].astype(node.dtype)
        else:
            made = RULES[op](node)
            results[len(wires)] = made if isinstance(made, tuple) else (made,)
            wire = results[len(wires)][0].astype(node.dtype)
        wires.append(Wire(builder, wire.name, node.dtype, shape))

    output_names = [builder.claim(name) for name in _output_names(model)]
    zero = builder.sizes.check(*model._conditions, model.requirements)
    for number, name in zip(model._outputs, output_names, strict=True):
        wire = wires[number]
        if zero is not None:  # a runtime drops whatever no output needs
            wire = wire("Reshape", wire("Shape") + zero, allowzero=1)
        builder.nodes.append(helper.make_node("Identity", [wire.name], [name]))
    graph = helper.make_graph(
        builder.nodes,
        "rushlight",
        list(map(_port, input_names, input_ports, strict=True)),
        list(map(_port, output_names, output_ports, strict=True)),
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
    inputs = _numbered("input", len(model.inputs))
    return names + [f"next_{inputs[number]}" for number in model.state]


def _port(name: str, port: Any) -> onnx.ValueInfoProto:
    sizes, dtype = port
    return helper.make_tensor_value_info(
        name, helper.np_dtype_to_tensor_dtype(numpy_dtype(dtype)), sizes
    )


def _metadata(model: FrozenModel) -> dict[str, str]:
    known: dict[str, object] = {"classes": model.classes, "task": model._notes.get("task")}
    if (given := model.preparation) is not None:
        known["preparation"] = {"mean": given.mean, "std": given.std, "resize": given.resize}
    return {name: json.dumps(value) for name, value in known.items() if value is not None}
