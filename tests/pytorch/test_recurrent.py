"""Recurrent layers, with seeded random arguments, beside PyTorch's in float64."""

import random
import warnings

import numpy as np
import pytest

import rushlight as rl
from tests.helpers import relative_error

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.pytorch

ROUNDS = 25


def twins(name, dtype, **options):
    torch.manual_seed(0)
    theirs = getattr(torch.nn, name)(**options)
    ours = getattr(rl.nn, name)(**options, dtype=dtype)
    assert list(ours.state_dict()) == list(theirs.state_dict()) and repr(ours) == repr(theirs)
    ours.load_state_dict({key: value.numpy() for key, value in theirs.state_dict().items()})
    return ours, theirs.double()


def draw_options(name, draw):
    options = {
        "input_size": draw.choice([1, 3, 20]),
        "hidden_size": draw.choice([2, 5, 16, 23, 70]),
        "num_layers": draw.choice([1, 1, 2, 3]),
        **{flag: draw.random() < 0.5 for flag in ("bias", "batch_first", "bidirectional")},
    }
    if name == "RNN":
        options["nonlinearity"] = draw.choice(["tanh", "relu"])
    if name == "LSTM" and draw.random() < 0.4:
        options["proj_size"] = draw.randrange(1, options["hidden_size"])
    return options


def observe(library, layer, seed, order):
    """The results, and their derivatives of that order. Only some results get a gradient."""
    draw, values = random.Random(seed), np.random.default_rng(seed)
    dtype, rnn = layer.weight_ih_l0.dtype, library.nn.utils.rnn

    def normal(*shape):
        array = values.normal(size=shape).astype(np.float32)
        return library.tensor(array, dtype=dtype, requires_grad=True)

    form = draw.choice(["batch", "single", "sorted", "unsorted"])
    time, batch = draw.choice([1, 2, 7]), () if form == "single" else (draw.choice([1, 3, 14]),)
    x = normal(*((*batch, time) if layer.batch_first else (time, *batch)), layer.input_size)
    widths = [layer.proj_size or layer.hidden_size] + [layer.hidden_size] * (layer.mode == "LSTM")
    state = [normal(len(layer.all_weights), *batch, n) for n in widths] * (draw.random() < 0.6)
    hx = tuple(state) if len(state) == 2 else state[0] if state else None
    if form.endswith("sorted"):
        lengths = [draw.randint(1, time) for _ in range(batch[0])]
        lengths = sorted(lengths, reverse=True) if form == "sorted" else lengths
        packed = rnn.pack_padded_sequence(x, lengths, layer.batch_first, form == "sorted")
        packed, last = layer(packed, hx)
        output, found = rnn.pad_packed_sequence(packed, layer.batch_first, -1.0)
        assert found.tolist() == lengths
    else:
        output, last = layer(x, hx)

    results = [output, *(last if layer.mode == "LSTM" else [last])]
    used = draw.sample(results, draw.randint(1, len(results)))
    loss = sum((result * normal(*result.shape).detach()).sum() for result in used)
    leaves = [x, *state, *layer.parameters()]
    if order == 2:
        gradients = library.autograd.grad(loss, leaves, create_graph=True, allow_unused=True)
        loss = loss + sum(g.square().sum() for g in gradients if g is not None)
    loss.backward()
    gradients = [0 * leaf if leaf.grad is None else leaf.grad for leaf in leaves]
    return [tensor.detach().numpy() for tensor in (*results, *gradients)]


@pytest.mark.parametrize(
    ("dtype", "order", "rounds", "tolerance"),
    [(rl.float32, 1, ROUNDS, 1e-5), (rl.float32, 2, 8, 1e-5), (rl.float64, 1, 8, 1e-12)],
)
@pytest.mark.parametrize("name", ["RNN", "LSTM", "GRU"])
def test_values_and_gradients(name, dtype, order, rounds, tolerance):
    for seed in range(rounds):
        options = draw_options(name, random.Random(f"{name}{seed}"))
        ours, theirs = twins(name, dtype, **options)
        with warnings.catch_warnings(action="ignore"):  # that oneDNN has no projections
            expected = observe(torch, theirs, seed, order)
        for own, other in zip(observe(rl, ours, seed, order), expected, strict=True):
            assert relative_error(own, other) < tolerance, (seed, options)


@pytest.mark.parametrize("name", ["LSTM", "GRU"])
def test_a_wide_layer_whose_steps_the_threads_share(name):
    ours, theirs = twins(name, rl.float32, input_size=3, hidden_size=523)
    for seed in range(6):
        results = observe(rl, ours, seed, 1), observe(torch, theirs, seed, 1)
        for own, other in zip(*results, strict=True):
            assert relative_error(own, other) < 1e-5, seed


@pytest.mark.parametrize("batch", [(5,), ()])
@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("LSTMCell", {}),
        ("LSTMCell", {"bias": False}),
        ("GRUCell", {}),
        ("RNNCell", {"nonlinearity": "relu"}),
    ],
)
@pytest.mark.parametrize("order", [1, 2])
def test_a_cell_over_several_steps(name, options, batch, order):
    steps = np.random.default_rng(0).normal(size=(3, *batch, 3)).astype(np.float32)
    seen = []
    cells = twins(name, rl.float32, input_size=3, hidden_size=4, **options)
    for library, cell in zip((rl, torch), cells, strict=True):
        state = None
        for x in steps:
            state = cell(library.tensor(x, dtype=cell.weight_ih.dtype), hx=state)
        result = state[0] * state[1] if name == "LSTMCell" else state
        loss = result.square().sum()
        if order == 2:  # each step's state depends on the weight that the step uses too
            loss = library.autograd.grad(loss, cell.weight_hh, create_graph=True)[0].square().sum()
        loss.backward()
        seen.append([t.detach().numpy() for t in (result, *(p.grad for p in cell.parameters()))])
    for own, other in zip(*seen, strict=True):
        assert relative_error(own, other) < 1e-5


@pytest.mark.parametrize("batch_first", [False, True])
def test_padding_and_packing(batch_first):
    arrays = [np.random.default_rng(n).normal(size=(n, 2, 3)).astype(np.float32) for n in (2, 5, 1)]
    seen = []
    for library in rl, torch:
        rnn, sequences = library.nn.utils.rnn, [library.tensor(array) for array in arrays]
        packed = rnn.pack_sequence(sequences, enforce_sorted=False)
        padded, lengths = rnn.pad_packed_sequence(packed, batch_first, 7.0, total_length=6)
        results = [
            rnn.pad_sequence(sequences, batch_first, 2.0, side) for side in ("left", "right")
        ]
        results += [*packed, padded, lengths, *rnn.unpack_sequence(packed)]
        results += rnn.unpad_sequence(padded.clone(), lengths, batch_first)
        seen.append([result.numpy() for result in results])
    for own, other in zip(*seen, strict=True):
        np.testing.assert_array_equal(own, other, strict=True)
