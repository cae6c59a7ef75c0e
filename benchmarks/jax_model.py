"""A workload in JAX: its Rushlight model is translated layer by layer, to channels-last."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import optax

from benchmarks.workloads import Workload
from rushlight import nn

Arrays = dict[str, Any]


class Forward:
    """One traced pass. It gathers the batch norms' new running statistics."""

    def __init__(self, weights: Arrays, statistics: Arrays) -> None:
        self.weights = weights
        self.statistics = dict(statistics)

    def __call__(self, layer: Any, path: str, x: Any) -> Any:
        def child(name: str, value: Any) -> Any:
            return self(dict(layer.named_children())[name], f"{path}{name}.", value)

        weight, bias = self.weights.get(path + "weight"), self.weights.get(path + "bias", 0)
        match type(layer).__name__:
            case "Sequential":
                for name, _ in layer.named_children():
                    x = child(name, x)
                return x
            case "Residual":
                return child("activation", child("body", x) + child("shortcut", x))
            case "Linear":
                return x @ weight + bias
            case "Conv2d" | "ConvTranspose2d":
                return _convolve(layer, x, weight) + bias
            case "BatchNorm2d":
                mean, variance = x.mean((0, 1, 2)), x.var((0, 1, 2))
                for name, value in ("running_mean", mean), ("running_var", variance):
                    self.statistics[path + name] += 0.1 * (value - self.statistics[path + name])
                return (x - mean) * (jax.lax.rsqrt(variance + layer.eps) * weight) + bias
            case "GroupNorm":
                groups = x.reshape(*x.shape[:3], layer.num_groups, -1)
                normal = jax.nn.standardize(groups, (1, 2, 4), epsilon=layer.eps)
                return normal.reshape(x.shape) * weight + bias
            case kind:
                return _WITHOUT_WEIGHTS[kind](x)


def _convolve(layer: Any, x: Any, weight: Any) -> Any:
    layout = ("NHWC", "HWIO", "NHWC")
    if isinstance(layer, nn.Conv2d):
        padding = [(size, size) for size in layer.padding]
        return jax.lax.conv_general_dilated(
            x, weight, layer.stride, padding, dimension_numbers=layout
        )
    padding = [
        (k - 1 - p, k - 1 - p) for k, p in zip(layer.kernel_size, layer.padding, strict=True)
    ]
    return jax.lax.conv_transpose(
        x, weight, layer.stride, padding, dimension_numbers=layout, transpose_kernel=True
    )


def _max_pool(x: Any) -> Any:
    """By reshaping, whose gradient is far faster on a CPU than that of `reduce_window`."""
    batch, height, width, channels = x.shape
    return x.reshape(batch, height // 2, 2, width // 2, 2, channels).max((2, 4))


_WITHOUT_WEIGHTS: dict[str, Callable[[Any], Any]] = {
    "ReLU": jax.nn.relu,
    "LeakyReLU": jax.nn.leaky_relu,
    "Sigmoid": jax.nn.sigmoid,
    "Tanh": jnp.tanh,
    "Softmax": jax.nn.softmax,
    "MaxPool2d": _max_pool,
    "AdaptiveAvgPool2d": lambda x: x.mean((1, 2), keepdims=True),
    "Upsample": lambda x: x.repeat(2, 1).repeat(2, 2),
    "Flatten": lambda x: x.reshape(len(x), -1),
}


def jitted_step(workload: Workload, batch_count: int) -> Callable[[], float]:
    """The whole step, Adam included, as one compiled function."""
    model, _ = workload.build(nn)
    weight_axes = {1: (0,), 2: (1, 0), 4: (2, 3, 1, 0)}
    weights = {
        name: jnp.array(p.numpy().transpose(weight_axes[p.ndim]))
        for name, p in model.named_parameters()
    }
    statistics = {name: jnp.array(b.numpy()) for name, b in model.named_buffers() if b.ndim}
    adam = optax.adam(1e-3)

    def loss_of(weights: Arrays, statistics: Arrays, x: Any, y: Any) -> tuple[Any, Arrays]:
        forward = Forward(weights, statistics)
        output = forward(model, "", x)
        if workload.loss == "MSELoss":
            return optax.squared_error(output, y).mean(), forward.statistics
        return optax.softmax_cross_entropy_with_integer_labels(output, y).mean(), forward.statistics

    @partial(jax.jit, donate_argnums=0)
    def update(state: tuple[Arrays, Arrays, Any], x: Any, y: Any) -> tuple[Any, Any]:
        weights, statistics, moments = state
        (loss, statistics), gradients = jax.value_and_grad(loss_of, has_aux=True)(
            weights, statistics, x, y
        )
        changes, moments = adam.update(gradients, moments)
        return (optax.apply_updates(weights, changes), statistics, moments), loss

    state = (weights, statistics, adam.init(weights))
    rotation = itertools.cycle(
        [jnp.array(a.transpose(0, 2, 3, 1) if a.ndim == 4 else a) for a in batch]
        for batch in workload.batches(batch_count)
    )

    def step() -> float:
        nonlocal state
        state, loss = update(state, *next(rotation))
        return float(loss)

    return step
