"""ONNX Runtime and OpenVINO, and the graphs that a user could give them."""

import io
import os
import sys
import warnings
from collections.abc import Callable
from types import ModuleType
from typing import Any
from unittest.mock import patch

import rushlight as rl
from benchmarks.workloads import Workload

Export = Callable[[Workload, Any], Any]  # given an example
Predict = Callable[[Any], Any]


def our_export(workload: Workload, example: Any) -> bytes:
    # Our export spells the sigmoid out for exact tails, which would slow a runtime unfairly.
    with (
        patch("rushlight._graph.onnx.formulas._sigmoid", lambda x: x("Sigmoid")),
        patch.dict("rushlight._graph.onnx.RULES", sigmoid=lambda node: node.inputs[0]("Sigmoid")),
    ):
        model = workload.build(rl.nn)[0]
        rl.export_onnx(model, example, file := io.BytesIO(), dynamic_batch=False)
    return file.getvalue()


def pytorch_export(workload: Workload, example: Any) -> bytes:
    """By the tracing exporter, which needs no other package. Opset 20 has GELU as one op."""
    import torch

    model, file = workload.build(torch.nn)[0].eval(), io.BytesIO()
    with warnings.catch_warnings(action="ignore"):  # of sizes that become constants
        torch.onnx.export(
            model,
            torch.tensor(example),
            file,
            input_names=["input"],
            opset_version=20,
            dynamo=False,
        )
    return file.getvalue()


def openvino_conversion(workload: Workload, example: Any) -> Any:
    """Straight from PyTorch, which keeps attention as one op."""
    import torch

    model = workload.build(torch.nn)[0].eval()
    with warnings.catch_warnings(action="ignore"):
        program = torch.export.export(model, (torch.tensor(example),))
        return _openvino().convert_model(program, input=list(example.shape))


def onnx_session(graph: bytes, threads: int = 0) -> Any:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads or rl.get_num_threads()
    return onnxruntime.InferenceSession(graph, options)


def onnx_runtime(graph: bytes, threads: int = 0) -> Predict:
    session = onnx_session(graph, threads)
    return lambda x: session.run(None, {"input": x})[0]


def openvino(graph: Any) -> Predict:
    """In float32, since its default is bfloat16 where the processor has that."""
    core = _openvino().Core()
    settings = {
        "PERFORMANCE_HINT": "LATENCY",
        "INFERENCE_PRECISION_HINT": "f32",
        "INFERENCE_NUM_THREADS": rl.get_num_threads(),
    }
    model = core.read_model(graph) if isinstance(graph, bytes) else graph
    request = core.compile_model(model, "CPU", settings).create_infer_request()
    return lambda x: request.infer(x, share_inputs=True, share_outputs=True)[0]


def _openvino() -> ModuleType:
    """Importing it reports to its makers, unless it cannot find its telemetry package."""
    sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]
    import openvino

    module: ModuleType = openvino
    return module
