"""Compiled layers that take and return several tensors."""

import pytest

import rushlight as rl
from rushlight import nn

# From Python, and as a C++ module calls a child.
CALLS = [nn.Module.__call__, nn.Module._call_as_child]


@pytest.mark.parametrize("call", CALLS)
def test_hooks_see_and_replace_nested_values(call):
    cell, x, state = nn.LSTMCell(3, 4), rl.randn(2, 3), (rl.randn(2, 4), rl.randn(2, 4))
    h, c = call(cell, x, state[::-1])
    cell.register_forward_pre_hook(lambda _, args: (args[0], args[1][::-1]))
    cell.register_forward_hook(lambda _, args, output: (output[1], output[0] * 2))
    result = call(cell, x, state)
    assert type(result) is tuple and result[0].equal(c) and result[1].equal(h * 2)


@pytest.mark.parametrize("call", CALLS)
def test_a_backward_hook_gets_the_gradient_of_each_result(call):
    cell, seen = nn.LSTMCell(3, 4), []
    cell.register_full_backward_hook(lambda _, of_inputs, of_outputs: seen.extend(of_outputs))
    h, c = call(cell, rl.randn(2, 3, requires_grad=True))
    (2 * h + 3 * c).sum().backward()
    assert [gradient.mean().item() for gradient in seen] == [2, 3]


@pytest.mark.parametrize("call", CALLS)
def test_a_subclass_may_return_something_else(call):
    class Named(nn.LSTMCell):
        def forward(self, x, hx=None):
            return {"h": super().forward(x, hx)[0], "steps": 1}

    result = call(Named(3, 4), rl.randn(2, 3), None)
    assert result["h"].shape == (2, 4) and result["steps"] == 1


def test_it_may_end_a_sequential_and_be_frozen():
    model, x = nn.Sequential(nn.Linear(2, 3), nn.LSTMCell(3, 4)), rl.randn(5, 2)
    for frozen, eager in zip(rl.freeze(model, x[:2])(x), model(x), strict=True):
        assert frozen.allclose(eager, atol=1e-6)


def test_a_state_that_would_broadcast_is_refused():
    with pytest.raises(rl.ShapeError, match=r"h must have shape \[2, 4\]"):
        nn.LSTMCell(3, 4)(rl.zeros(2, 3), (rl.zeros(1, 4), rl.zeros(1, 4)))
