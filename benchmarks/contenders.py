"""Each library's training step and inference call, at its best."""

import importlib
import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from benchmarks import runtimes
from benchmarks.workloads import Workload

Step = Callable[[], object]
Task = Literal["training", "sample", "batch"]
Prepare = Callable[[Workload, Task], Step]

OURS = "Rushlight"
TASKS: tuple[Task, ...] = ("training", "sample", "batch")
BATCHES = 8
# Keeps glibc from handing large blocks back to the system after every step.
_NO_TRIMMING = dict.fromkeys(
    ["MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_", "MALLOC_TOP_PAD_"], str(1 << 30)
)


@dataclass(frozen=True)
class Contender:
    prepare: Prepare
    libraries: list[str]
    environment: dict[str, str] = field(default_factory=dict)
    tasks: tuple[Task, ...] = TASKS
    alternatives: tuple[Prepare, ...] = ()  # to `prepare`; whichever is fastest enters the race

    def import_libraries(self) -> None:
        for library in self.libraries:
            importlib.import_module(library)


def _training(loss_of: Callable[[Any, Any], Any], optimizer: Any, batches: Iterable[Any]) -> Step:
    rotation = itertools.cycle(batches)

    def step() -> float:
        inputs, targets = next(rotation)
        optimizer.zero_grad()
        loss = loss_of(inputs, targets)
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return step


def _inputs(workload: Workload, task: Task) -> list[Any]:
    return [x[:1] if task == "sample" else x for x, _ in workload.batches(BATCHES)]


def _inference(predict: Callable[[Any], Any], inputs: Iterable[Any]) -> Step:
    """`predict` returns a NumPy array."""
    rotation = itertools.cycle(inputs)
    return lambda: predict(next(rotation))


def rushlight(workload: Workload, task: Task, device: str = "cpu") -> Step:
    import rushlight as rl

    model, loss = workload.build(rl.nn)
    if task != "training":
        inputs = _inputs(workload, task)
        frozen = rl.freeze(model, inputs[0])
        return _inference(lambda x: frozen(x).numpy(), inputs)
    model.to(device)
    batches = [[rl.tensor(a, device=device) for a in pair] for pair in workload.batches(BATCHES)]
    return _training(lambda x, y: loss(model(x), y), rl.optim.Adam(model.parameters()), batches)


def _pytorch(workload: Workload, task: Task, tuned: bool = False, compiled: bool = False) -> Step:
    import torch

    is_channels_last = tuned and len(workload.input_shape) == 3
    layout = {"memory_format": torch.channels_last} if is_channels_last else {}
    model, loss = workload.build(torch.nn)
    model = model.to(**layout)
    torch.set_flush_denormal(tuned)
    torch.set_grad_enabled(task == "training")
    if task != "training":
        forward = (
            torch.compile(model.eval(), dynamic=False, options={"freezing": True})
            if compiled
            else model.eval()
        )
        return _inference(
            lambda x: forward(x).numpy(),
            [torch.tensor(x).to(**layout) for x in _inputs(workload, task)],
        )

    def loss_of(x: Any, y: Any) -> Any:
        return loss(model(x), y)

    batches = [
        (torch.tensor(x).to(**layout), torch.tensor(y)) for x, y in workload.batches(BATCHES)
    ]
    optimizer = torch.optim.Adam(model.parameters(), fused=tuned or None)
    return _training(torch.compile(loss_of) if compiled else loss_of, optimizer, batches)


def pytorch_on_cuda(workload: Workload, _task: Task) -> Step:
    """Eager, in true float32, with cuDNN's fastest algorithms and the fused Adam."""
    import torch

    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cudnn.benchmark = True
    model, loss = workload.build(torch.nn)
    optimizer = torch.optim.Adam(model.cuda().parameters(), fused=True)
    batches = [[torch.tensor(a).cuda() for a in pair] for pair in workload.batches(BATCHES)]
    return _training(lambda x, y: loss(model(x), y), optimizer, batches)


def tinygrad(workload: Workload, _task: Task) -> Step:
    from benchmarks import tinygrad_model

    return tinygrad_model.jitted_step(workload, BATCHES)


def _jax(workload: Workload, task: Task) -> Step:
    from benchmarks import jax_model

    if task == "training":
        return jax_model.jitted_step(workload, BATCHES)
    inputs = [jax_model.channels_last(workload, x) for x in _inputs(workload, task)]
    return _inference(jax_model.jitted_prediction(workload), inputs)


def _exported(
    export: runtimes.Export, load: Callable[[Any], runtimes.Predict], workload: Workload, task: Task
) -> Step:
    inputs = _inputs(workload, task)
    return _inference(load(export(workload, inputs[0])), inputs)


def _runtime(load: Callable[[Any], runtimes.Predict], *own_exports: runtimes.Export) -> Contender:
    first, *others = (
        partial(_exported, export, load)
        for export in (runtimes.our_export, runtimes.pytorch_export, *own_exports)
    )
    return Contender(first, [], _NO_TRIMMING, TASKS[1:], tuple(others))


_TORCH = ["torch", "torch._dynamo"]  # its optimizers import the compiler
CONTENDERS = {
    OURS: Contender(rushlight, ["rushlight", "numpy.random"]),
    "PyTorch": Contender(_pytorch, _TORCH, tasks=TASKS[:1]),
    "PyTorch tuned": Contender(partial(_pytorch, tuned=True), _TORCH, _NO_TRIMMING),
    "PyTorch compiled": Contender(
        partial(_pytorch, tuned=True, compiled=True), _TORCH, _NO_TRIMMING
    ),
    "JAX": Contender(_jax, ["benchmarks.jax_model"], _NO_TRIMMING),
    "ONNX Runtime": _runtime(runtimes.onnx_runtime),
    "ONNX Runtime, one thread": _runtime(partial(runtimes.onnx_runtime, threads=1)),
    "OpenVINO": _runtime(runtimes.openvino, runtimes.openvino_conversion),
}
