"""Examples that nest, and state that the forward pass returns."""

import pickle
from collections import namedtuple

import pytest
from numpy.testing import assert_array_equal

import rushlight as rl
from tests.helpers import onnx_outputs

Pair = namedtuple("Pair", "left right")


def mixed(x, unused, parts):
    assert unused is None and type(parts["list"]) is list
    return x + parts["pair"].left * parts["pair"].right - parts["list"][0]


def arguments(batch):
    x, left, right, other = rl.randn(4, batch, 3).unbind()
    return x, None, {"pair": Pair(left, right), "list": [other, None]}


def test_a_frozen_model_is_called_as_its_example_was():
    frozen = pickle.loads(pickle.dumps(rl.freeze(mixed, arguments(2))))
    x, _, parts = given = arguments(5)
    assert frozen(*given).equal(mixed(*given))
    assert frozen(x, None, dict(reversed(parts.items()))).equal(mixed(*given))
    assert frozen(x, *parts["pair"], parts["list"][0]).equal(mixed(*given))


@pytest.mark.parametrize(
    "change",
    [
        lambda x, none, parts: (x, x, parts),
        lambda x, none, parts: (x, parts),
        lambda x, none, parts: (x, none, {"pair": parts["pair"]}),
        lambda x, none, parts: (x, none, parts | {"list": [x]}),
    ],
)
def test_another_nesting_is_refused(change):
    with pytest.raises(TypeError, match=r"nested as its example's were: \('tensor', None, \{"):
        rl.freeze(mixed, arguments(2))(*change(*arguments(2)))


def test_dims_are_given_for_each_argument_or_each_tensor():
    def add(x, pair):
        return x + pair[0][0] + pair[1][0]

    example = rl.zeros(2, 3), (rl.zeros(1, 2, 3), rl.zeros(1, 2, 3))
    for options in (
        {"batch_dims": (0, 1)},
        {"batch_dims": (0, 1, 1)},
        {"dynamic_dims": [{0: "batch"}, {1: "batch"}]},
    ):
        frozen = rl.freeze(add, example, **options)
        assert frozen.dynamic_dims == [{0: "batch"}, {1: "batch"}, {1: "batch"}]


def fibonacci(x, state):
    older, newer = state
    return older, (newer, older + newer * x)


def test_the_result_becomes_the_next_state(tmp_path):
    x, state = rl.ones(1), (rl.zeros(1), rl.ones(1))
    frozen = pickle.loads(pickle.dumps(rl.freeze(fibonacci, (x, state), state={1: 1})))
    assert frozen.state == [1, 2]
    assert [frozen(x, state).item() for _ in range(7)] == [0, 1, 1, 2, 3, 5, 8]
    assert_array_equal(onnx_outputs(frozen, [x, *state], tmp_path), [[13], [21], [34]])


def test_several_other_items_stay_a_tuple():
    total = rl.zeros(2)
    frozen = rl.freeze(lambda x, t: (t + x, t + x, -x), (total, total), state={1: 0})
    frozen(rl.ones(2), total)
    result = frozen(rl.ones(2), total)
    assert type(result) is tuple and [item.tolist() for item in result] == [[2, 2], [-1, -1]]


@pytest.mark.parametrize(
    ("step", "state", "message"),
    [
        (fibonacci, {1: 2}, "item 2 of the result, which has 2"),
        (fibonacci, {1: 0}, "state has 2 tensors, but the result has 1"),
        (fibonacci, {2: 1}, "inputs 0 to 1"),
        (lambda x, s: (x, (s[0].sum(), x)), {1: 1}, r"state of shape \[1\], but becomes"),
    ],
)
def test_a_result_that_does_not_fit_the_state_is_refused(step, state, message):
    with pytest.raises((ValueError, rl.ShapeError), match=message):
        rl.freeze(step, (rl.ones(1), (rl.zeros(1), rl.ones(1))), state=state, dynamic_batch=False)
