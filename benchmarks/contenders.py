"""Each library's training step, at its best."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from benchmarks.workloads import Workload

Step = Callable[[], float]

BATCHES = 8
# Keeps glibc from handing large blocks back to the system after every step.
_NO_TRIMMING = dict.fromkeys(
    ["MALLOC_TRIM_THRESHOLD_", "MALLOC_MMAP_THRESHOLD_", "MALLOC_TOP_PAD_"], str(1 << 30)
)


@dataclass(frozen=True)
class Contender:
    prepare: Callable[[Workload], Step]
    environment: dict[str, str] = field(default_factory=dict)


def _loop(loss_of: Callable[[Any, Any], Any], optimizer: Any, batches: Iterable[Any]) -> Step:
    rotation = itertools.cycle(batches)

    def step() -> float:
        inputs, targets = next(rotation)
        optimizer.zero_grad()
        loss = loss_of(inputs, targets)
        loss.backward()
        optimizer.step()
        return float(loss.item())

    return step


def _rushlight(workload: Workload) -> Step:
    import rushlight as rl

    model, loss = workload.build(rl.nn)
    batches = [(rl.tensor(x), rl.tensor(y)) for x, y in workload.batches(BATCHES)]
    return _loop(lambda x, y: loss(model(x), y), rl.optim.Adam(model.parameters()), batches)


def _pytorch(workload: Workload, tuned: bool = False, compiled: bool = False) -> Step:
    import torch

    model, loss = workload.build(torch.nn)
    batches = [(torch.tensor(x), torch.tensor(y)) for x, y in workload.batches(BATCHES)]
    if tuned and len(workload.input_shape) == 3:
        model = model.to(memory_format=torch.channels_last)
        batches = [(x.to(memory_format=torch.channels_last), y) for x, y in batches]
    if tuned:
        torch.set_flush_denormal(True)

    def loss_of(x: Any, y: Any) -> Any:
        return loss(model(x), y)

    optimizer = torch.optim.Adam(model.parameters(), fused=tuned or None)
    return _loop(torch.compile(loss_of) if compiled else loss_of, optimizer, batches)


def _jax(workload: Workload) -> Step:
    from benchmarks.jax_model import jitted_step

    return jitted_step(workload, BATCHES)


CONTENDERS = {
    "Rushlight": Contender(_rushlight),
    "PyTorch": Contender(_pytorch),
    "PyTorch tuned": Contender(partial(_pytorch, tuned=True), _NO_TRIMMING),
    "PyTorch compiled": Contender(partial(_pytorch, tuned=True, compiled=True), _NO_TRIMMING),
    "JAX": Contender(_jax, _NO_TRIMMING),
}
