"""A workload in JAX: its Rushlight model is translated layer by layer, to channels-last."""

import itertools
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import optax

from benchmarks import jax_sequences
from benchmarks.workloads import VISCOSITY, Workload
from rushlight import nn

Arrays = dict[str, Any]


class Forward:
    """One traced pass. It gathers the batch norms' new running statistics."""

    def __init__(self, weights: Arrays, statistics: Arrays, training: bool = True) -> None:
        self.training = training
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
            case "BurgersEquation":
                return _burgers_equation(partial(child, "solution"), x)
            case "Block":
                x = x + child("attend", x)
                return x + child("feed", x)
            case "Attention":
                settings = layer.heads, layer.is_causal, self.training
                return child("out", jax_sequences.attention(child("qkv", x), *settings))
            case "Recurrent":
                outputs = child("layer", x)
                return outputs[:, -1] if layer.only_last else outputs
            case "LSTM" | "GRU":
                return jax_sequences.recurrence(layer, lambda name: self.weights[path + name], x)
            case "Embedding":
                return self.weights[path + "weight"][x]
            case "Positions":
                return x + weight
            case "Patches":
                return jax_sequences.patches(x, weight) + bias
            case "Linear":
                return x @ weight + bias
            case "Conv1d" | "Conv2d" | "ConvTranspose2d":
                return _convolve(layer, x, weight) + bias
            case "LayerNorm":
                return jax.nn.standardize(x, -1, epsilon=layer.eps) * weight + bias
            case "BatchNorm2d" if not self.training:
                mean, variance = (
                    self.statistics[path + name] for name in ("running_mean", "running_var")
                )
                return (x - mean) * (jax.lax.rsqrt(variance + layer.eps) * weight) + bias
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


def _burgers_equation(solution: Callable[[Any], Any], points: Any) -> Any:
    """In reverse mode, which is faster here than nested `jax.jvp`."""

    def sum_of_u_x(at: Any) -> tuple[Any, Any]:
        u, pull_back = jax.vjp(solution, at)
        (slopes,) = pull_back(jnp.ones_like(u))
        return slopes[:, 1].sum(), (u, slopes)

    bends, (u, slopes) = jax.grad(sum_of_u_x, has_aux=True)(points)
    return slopes[:, :1] + u * slopes[:, 1:] - VISCOSITY * bends[:, 1:]


def _convolve(layer: Any, x: Any, weight: Any) -> Any:
    layout = ("NHWC", "HWIO", "NHWC") if x.ndim == 4 else ("NWC", "WIO", "NWC")
    if not isinstance(layer, nn.ConvTranspose2d):
        padding = [(size, size) for size in layer.padding]
        return jax.lax.conv_general_dilated(
            x, weight, layer.stride, padding, None, layer.dilation, layout, layer.groups
        )
    padding = [
        (k - 1 - p, k - 1 - p) for k, p in zip(layer.kernel_size, layer.padding, strict=True)
    ]
    return jax.lax.conv_transpose(
        x, weight, layer.stride, padding, dimension_numbers=layout, transpose_kernel=True
    )


def _blocks(x: Any) -> Any:
    """For pooling by reshaping: on a CPU its gradient is far faster than `reduce_window`'s."""
    batch, *sides, channels = x.shape
    return x.reshape(batch, *(size for side in sides for size in (side // 2, 2)), channels)


_WITHOUT_WEIGHTS: dict[str, Callable[[Any], Any]] = {
    "ReLU": jax.nn.relu,
    "LeakyReLU": jax.nn.leaky_relu,
    "Sigmoid": jax.nn.sigmoid,
    "Tanh": jnp.tanh,
    "Softmax": jax.nn.softmax,
    "GELU": partial(jax.nn.gelu, approximate=False),
    "SiLU": jax.nn.silu,
    "MaxPool1d": lambda x: _blocks(x).max(2),
    "MaxPool2d": lambda x: _blocks(x).max((2, 4)),
    "AvgPool2d": lambda x: _blocks(x).mean((2, 4)),
    "AdaptiveAvgPool2d": lambda x: x.mean((1, 2), keepdims=True),
    "Upsample": lambda x: x.repeat(2, 1).repeat(2, 2),
    "Flatten": lambda x: x.reshape(len(x), -1),
    "Mean": lambda x: x.mean(1),
}


def channels_last(workload: Workload, array: Any) -> Any:
    has_channels = array.ndim > 2 and not workload.is_series
    return jnp.array(np.moveaxis(array, 1, -1) if has_channels else array)


def _arrays_of(model: nn.Module) -> tuple[Arrays, Arrays]:
    """The weights, and the statistics."""
    axes = {1: (0,), 2: (1, 0), 3: (2, 1, 0), 4: (2, 3, 1, 0)}
    tables = {
        f"{name}.weight" for name, part in model.named_modules() if isinstance(part, nn.Embedding)
    }
    weights = {
        name: jnp.array(p.numpy() if name in tables else p.numpy().transpose(axes[p.ndim]))
        for name, p in model.named_parameters()
    }
    return weights, {name: jnp.array(b.numpy()) for name, b in model.named_buffers() if b.ndim}


def jitted_prediction(workload: Workload) -> Callable[[Any], Any]:
    """With the weights as constants, which the compiler may fold."""
    model, _ = workload.build(nn)
    forward = jax.jit(partial(Forward(*_arrays_of(model), training=False), model, ""))
    return lambda x: np.asarray(forward(x))


def jitted_step(workload: Workload, batch_count: int) -> Callable[[], float]:
    """The whole step, Adam included, as one compiled function."""
    model, _ = workload.build(nn)
    weights, statistics = _arrays_of(model)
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
        [channels_last(workload, array) for array in batch]
        for batch in workload.batches(batch_count)
    )

    def step() -> float:
        nonlocal state
        state, loss = update(state, *next(rotation))
        return float(loss)

    return step
