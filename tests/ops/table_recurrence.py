"""The op table's rows for recurrent layers."""

from functools import partial

import numpy as np

import rushlight as rl
from rushlight import nn
from rushlight.nn.utils import rnn
from tests.ops.case import between, case


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def reference_step(mode, x, h, c, weights):
    own = weights["weight_ih"] @ x + weights.get("bias_ih", 0)
    other = weights["weight_hh"] @ h + weights.get("bias_hh", 0)
    if mode == "GRU":
        reset, update, _ = np.split(sigmoid(own + other), 3)
        new = np.tanh(np.split(own, 3)[2] + reset * np.split(other, 3)[2])
        return (1 - update) * new + update * h, c
    if mode == "LSTM":
        admit, forget, new, show = np.split(own + other, 4)
        c = sigmoid(forget) * c + sigmoid(admit) * np.tanh(new)
        h = sigmoid(show) * np.tanh(c)
        return weights["weight_hr"] @ h if "weight_hr" in weights else h, c
    return np.tanh(own + other) if mode == "RNN_TANH" else np.maximum(own + other, 0), c


def reference(layer, lengths, x, first, *parameters):
    """One sequence at a time. `first` holds h, and for an LSTM c after it."""
    named = dict(zip(layer.state_dict(), parameters, strict=True))
    width = layer.proj_size or layer.hidden_size
    output, last = np.zeros((*x.shape[:2], len(first), width)), np.zeros(first.shape)
    for direction, suffix in enumerate(["_l0", "_l0_reverse"][: len(first)]):
        weights = {name.removesuffix(suffix): value for name, value in named.items()}
        for sequence, length in enumerate(lengths or [len(x)] * x.shape[1]):
            h, c = np.split(first[direction, sequence], [width])
            for step in range(length)[:: 1 - 2 * direction]:
                h, c = reference_step(layer.mode, x[step, sequence], h, c, weights)
                output[step, sequence, direction] = h
            last[direction, sequence] = np.concatenate([h, c])
    return np.concatenate([output.ravel(), last.ravel()])


def run(layer, lengths, x, first, *parameters):
    for name, parameter in zip(layer.state_dict(), parameters, strict=True):
        setattr(
            layer, name, parameter if type(parameter) is nn.Parameter else nn.Parameter(parameter)
        )
    width = layer.proj_size or layer.hidden_size
    state = (first[..., :width], first[..., width:]) if layer.mode == "LSTM" else first
    if lengths is None:
        output, state = layer(x, state)
    else:
        packed, state = layer(rnn.pack_padded_sequence(x, lengths, enforce_sorted=False), state)
        output, _ = rnn.pad_packed_sequence(packed, total_length=x.size(0))
    last = rl.cat(state, 2) if layer.mode == "LSTM" else state
    return rl.cat([output.flatten(), last.flatten()])


for layer, time, batch, lengths in [
    (nn.RNN(3, 17, bidirectional=True), 4, 5, None),
    (nn.RNN(6, 3, nonlinearity="relu", bias=False), 2, 4, None),
    (nn.GRU(5, 33), 6, 9, None),
    (nn.GRU(3, 7, bidirectional=True), 5, 4, [2, 5, 1, 3]),
    (nn.LSTM(4, 9), 1, 3, None),
    (nn.LSTM(7, 19, bidirectional=True, proj_size=6), 5, 3, [3, 4, 1]),
]:
    bound = layer.hidden_size**-0.5
    state_width = (layer.proj_size or layer.hidden_size) + layer.hidden_size * (
        layer.mode == "LSTM"
    )
    case(
        f"{layer.mode}{'_packed' if lengths else ''}",
        partial(run, layer, lengths),
        partial(reference, layer, lengths),
        (time, batch, layer.input_size),
        (1 + layer.bidirectional, batch, state_width),
        *(between(-bound, bound, *parameter.shape) for parameter in layer.parameters()),
    )
