"""Attention and recurrence in JAX, on inputs of (batch, time, features)."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp


def attention(qkv: Any, heads: int, is_causal: bool, training: bool) -> Any:
    """On a CPU, JAX's own function trains faster, and plain products predict faster."""
    batch, steps, _ = qkv.shape
    if training:
        q, k, v = (part.reshape(batch, steps, heads, -1) for part in jnp.split(qkv, 3, -1))
        return jax.nn.dot_product_attention(q, k, v, is_causal=is_causal).reshape(batch, steps, -1)
    q, k, v = qkv.reshape(batch, steps, 3, heads, -1).transpose(2, 0, 3, 1, 4)
    scores = (q * q.shape[-1] ** -0.5) @ k.swapaxes(2, 3)
    if is_causal:
        scores = jnp.where(jnp.tri(steps, dtype=bool), scores, -jnp.inf)
    return (jax.nn.softmax(scores) @ v).swapaxes(1, 2).reshape(batch, steps, -1)


def patches(images: Any, weight: Any) -> Any:
    """As one product, whose gradient is far faster than a strided convolution's."""
    side, (batch, height, width, channels) = len(weight), images.shape
    blocks = images.reshape(batch, height // side, side, width // side, side * channels)
    rows = blocks.swapaxes(2, 3).reshape(batch, -1, side * side * channels)
    return rows @ weight.reshape(-1, weight.shape[-1])


def _lstm_step(state: Any, from_input: Any, from_state: Any) -> tuple[Any, Any]:
    i, f, g, o = jnp.split(from_input + from_state, 4, -1)
    cell = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
    return jax.nn.sigmoid(o) * jnp.tanh(cell), cell


def _gru_step(state: Any, from_input: Any, from_state: Any) -> tuple[Any]:
    (xr, xz, xn), (hr, hz, hn) = jnp.split(from_input, 3, -1), jnp.split(from_state, 3, -1)
    new = jnp.tanh(xn + jax.nn.sigmoid(xr + hr) * hn)
    return (new + jax.nn.sigmoid(xz + hz) * (state[0] - new),)


def recurrence(layer: Any, weight: Callable[[str], Any], x: Any) -> Any:
    """An LSTM's or a GRU's outputs. The input's product is taken for all steps at once."""
    is_lstm = type(layer).__name__ == "LSTM"
    # Unrolling pays only for the GRU's small steps.
    advance, parts, unroll = (_lstm_step, 2, 1) if is_lstm else (_gru_step, 1, 4)
    start = (jnp.zeros((len(x), layer.hidden_size)),) * parts
    x = x.swapaxes(0, 1)
    for depth in range(layer.num_layers):

        def step(state: Any, from_input: Any, depth: int = depth) -> tuple[Any, Any]:
            from_state = state[0] @ weight(f"weight_hh_l{depth}") + weight(f"bias_hh_l{depth}")
            state = advance(state, from_input, from_state)
            return state, state[0]

        from_inputs = x @ weight(f"weight_ih_l{depth}") + weight(f"bias_ih_l{depth}")
        _, x = jax.lax.scan(step, start, from_inputs, unroll=unroll)
    return x.swapaxes(0, 1)
