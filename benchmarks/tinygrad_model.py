"""A workload in tinygrad, translated from its Rushlight model. It covers the digits networks."""

import itertools
from collections.abc import Callable
from typing import Any

from tinygrad import Context, Tensor, TinyJit, nn as layers

from benchmarks.workloads import Workload
from rushlight import nn


def _translated(layer: Any) -> Any:
    match type(layer).__name__:
        case "Conv2d":
            sizes = layer.in_channels, layer.out_channels, layer.kernel_size
            return layers.Conv2d(*sizes, layer.stride, layer.padding, bias=layer.bias is not None)
        case "BatchNorm2d":
            return layers.BatchNorm(layer.num_features)
        case "Linear":
            return layers.Linear(layer.in_features, layer.out_features)
        case "Flatten":
            return lambda x: x.flatten(1)
        case name:
            methods = {"LeakyReLU": "leaky_relu", "MaxPool2d": "max_pool2d"}
            return getattr(Tensor, methods.get(name, name.lower()))


def jitted_step(workload: Workload, batches: int) -> Callable[[], float]:
    model = [_translated(layer) for layer in workload.build(nn)[0]]
    optimizer = layers.optim.Adam(layers.state.get_parameters(model))
    rotation = itertools.cycle(
        [[Tensor(array).realize() for array in pair] for pair in workload.batches(batches)]
    )

    def learn(x: Any, target: Any) -> Any:
        with Context(TRAINING=1):
            optimizer.zero_grad()
            loss = (x.sequential(model) - target).square().mean().backward()
            return loss.realize(*optimizer.schedule_step())

    jitted = TinyJit(learn)
    return lambda: float(jitted(*next(rotation)).item())
