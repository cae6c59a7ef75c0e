"""Recurrent layers as modules. The op table and tests/pytorch check their numbers."""

import copy

import numpy as np
import pytest

import rushlight as rl
from rushlight import nn
from rushlight.nn.utils import rnn
from tests.helpers import relative_error
from tests.ops.checks import every_device


def test_weights_are_attributes():
    lstm = nn.LSTM(3, 4, 2, bidirectional=True, proj_size=2)
    names = [name for name, _ in lstm.named_parameters()]
    assert names[-1] == "weight_hr_l1_reverse" and set(names) < set(dir(lstm))
    grouped = [weight for group in lstm.all_weights for weight in group]
    assert all(a is b for a, b in zip(grouped, lstm.parameters(), strict=True))
    lstm.weight_hr_l1 = nn.Parameter(rl.zeros(2, 4))
    assert not copy.deepcopy(lstm)(rl.ones(5, 3))[0][:, :2].any()
    assert not hasattr(lstm, "weight_ih_l2") and not hasattr(nn.GRU(1, 1, bias=False), "bias_ih_l0")
    with pytest.raises(TypeError, match=r"nn\.Parameter or None"):
        lstm.bias_ih_l0 = rl.zeros(16)


def test_a_subclass_with_parts_and_hooks():
    class Tagger(nn.GRU):
        def __init__(self):
            self.weight_decay = 0.1
            super().__init__(3, 4, batch_first=True)
            self.head = nn.Linear(4, 2)

        def reset_parameters(self):
            nn.init.zeros_(self.bias_hh_l0)

        def forward(self, x):
            return self.head(super().forward(x)[0])

    tagger = Tagger()
    tagger.register_forward_hook(lambda _, args, output: output.argmax(-1))
    assert not tagger.bias_hh_l0.any() and len(tagger.state_dict()) == 6
    assert copy.deepcopy(tagger).double()(rl.ones(2, 5, 3).double()).shape == (2, 5)


def test_dropout_acts_between_layers_in_training():
    gru, x = nn.GRU(3, 4, 2, dropout=1.0), rl.randn(5, 2, 3)
    assert gru(x)[0].equal(gru(2 * x)[0]) and gru(x)[0].all()
    assert not gru.eval()(x)[0].equal(gru(2 * x)[0])
    with pytest.warns(UserWarning, match="between layers"):
        nn.GRU(3, 4, dropout=0.5)


@pytest.mark.parametrize("dtype", [rl.float32, rl.float64])
def test_an_empty_batch(dtype):
    lstm = nn.LSTM(3, 4, 2, bidirectional=True, dtype=dtype)
    output, (h, c) = lstm(rl.zeros(5, 0, 3, dtype=dtype))
    assert output.shape == (5, 0, 8) and h.shape == c.shape == (4, 0, 4)
    output.sum().backward()
    assert not any(parameter.grad.any() for parameter in lstm.parameters())


def test_a_long_sequence_takes_memory_in_proportion():
    lstm, x = nn.LSTM(2, 8), rl.randn(30_000, 1, 2)
    rl.reset_peak_memory()
    before = rl.memory_stats().live_bytes
    output, _ = lstm(x)
    output.sum().backward()
    assert rl.memory_stats().peak_bytes - before < 15 * 4 * output.numel()
    assert relative_error(output[-1].detach(), lstm(x[-200:])[0][-1].detach()) < 1e-5


@every_device
def test_gates_are_exact_in_their_tails_and_keep_a_nan(device):
    cell = nn.LSTMCell(1, 1, bias=False)
    cell.load_state_dict(
        {"weight_ih": rl.tensor([[0.0], [1], [0], [0]]), "weight_hh": rl.zeros(4, 1)}
    )
    x = np.linspace(-80, 100, 10_001, dtype=np.float32)[:, None]
    x[-1] = np.nan
    ones = rl.ones(len(x), 1, device=device)
    _, forget_gate = cell.to(device)(rl.tensor(x, device=device), (ones, ones))
    np.testing.assert_allclose(forget_gate.cpu(), 1 / (1 + np.exp(-x.astype(float))), rtol=5e-7)


def test_results_may_be_overwritten_and_a_graph_retained():
    gru, x = nn.GRU(3, 4), rl.randn(5, 2, 3)
    expected = rl.autograd.grad(gru(x)[0].relu().sum(), gru.weight_hh_l0)[0]
    loss = gru(x)[0].relu_().sum()
    for _ in range(2):
        assert rl.autograd.grad(loss, gru.weight_hh_l0, retain_graph=True)[0].equal(expected)


@pytest.mark.parametrize(
    "layer", [nn.LSTM(5, 40, bidirectional=True), nn.GRU(5, 600), nn.LSTM(5, 70, proj_size=9)]
)
def test_bits_do_not_depend_on_threads(layer):
    sequences = [rl.randn(length, 5) for length in (9, 9, 7, 4, 4, 3, 1, 1, 1)]

    def bits(threads):
        rl.set_num_threads(threads)
        output = layer(rnn.pack_sequence(sequences))[0].data
        gradients = rl.autograd.grad(output.square().sum(), list(layer.parameters()))
        return [tensor.detach().numpy().tobytes() for tensor in (output, *gradients)]

    assert bits(1) == bits(2) == bits(3) == bits(16)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: nn.LSTM(3, 4)(rl.ones(5, 2, 6)),
            r"6 features \(shape \[5, 2, 6\]\) but input_size is 3",
        ),
        (lambda: nn.GRU(3, 4)(rl.ones(3)), r"GRU: the input must be \(time, batch, input_size\)"),
        (lambda: nn.GRU(3, 4)(rl.ones(0, 2, 3)), "at least one step"),
        (lambda: nn.GRU(3, 4, batch_first=True)(rl.ones(2, 0, 3)), r"\[2, 0, 3\]\) needs"),
        (lambda: nn.LSTM(3, 4, 2, 0.2), "bias"),
        (lambda: nn.GRU(3, 4)(rl.ones(5, 2, 3).double()), "the input must be float32"),
        (
            lambda: nn.RNN(3, 4, 2)(rl.ones(5, 2, 3), rl.ones(1, 2, 4)),
            r"h must have shape \[2, 2, 4\]",
        ),
        (lambda: nn.RNN(3, 4)(rl.ones(5, 3), rl.ones(1, 1, 4)), r"h must have shape \[1, 4\]"),
        (lambda: nn.LSTM(3, 4)(rl.ones(5, 2, 3), rl.ones(2, 2, 4)), r"two tensors, \(h, c\)"),
        (lambda: nn.GRUCell(3, 4)(rl.ones(5, 2, 3)), r"must be \(batch, 3\) or \(3\)"),
        (lambda: nn.LSTM(3, 4, proj_size=4), "below hidden_size"),
        (lambda: nn.LSTM(3, 4, 0), "num_layers must be at least 1"),
        (lambda: nn.RNN(3, 4, nonlinearity="gelu"), "'tanh' or 'relu'"),
    ],
)
def test_errors_name_what_is_wrong(call, message):
    with pytest.raises((RuntimeError, TypeError, ValueError), match=message):
        call()
