"""Random programs with fan-out, reused layers, views, in-place steps and unused branches.

A program runs on tensors, and on float64 arrays, whose views and in-place steps mean the same. Its
gradients must match finite differences of the second run, unless it is refused with a clear error.
"""

import re

import numpy as np
from hypothesis import given, settings, strategies as st

import rushlight as rl
from rushlight.nn import functional as F
from tests.helpers import relative_error
from tests.ops import reference

SIDE = 4
CLEAR_ERROR = re.compile("overwritten in place|a leaf that requires grad|elements share memory")


def assign(key):
    def step(a, b, w):
        a[key] = b[key] * 0.5
        return a

    return step


def update_rows(a, b, w):
    a[1:3] *= b[:2]
    return a


def add_in_place(a, b, w):
    a += b
    return a


def multiply_in_place(a, b, w):
    a *= b
    return a


def convolve(conv2d):
    return lambda a, b, w: (
        conv2d(a.reshape(1, SIDE, 2, 2), w.reshape(SIDE, SIDE, 1, 1)).reshape(SIDE, SIDE) * 1
    )


# Every value is a square matrix. A step takes two of them and the shared weight.
# A pair is its two forms.
STEPS = {
    "add": lambda a, b, w: a + b,
    "multiply": lambda a, b, w: a * b,
    "centre": lambda a, b, w: a - b.mean(0),
    "product": lambda a, b, w: a @ b / SIDE,
    "transpose": lambda a, b, w: a.T,
    "reverse": lambda a, b, w: a[::-1],
    "rows": lambda a, b, w: a[[2, 0, 2, 1]],
    "add in place": add_in_place,
    "multiply in place": multiply_in_place,
    "update rows": update_rows,
    "assign slice": assign(np.s_[::2, 1:]),
    "assign by index": assign(([3, 0], [1, 2])),
    "layer": (lambda a, b, w: F.linear(a, w), lambda a, b, w: a @ w.T),
    "convolve": (convolve(F.conv2d), convolve(reference.conv2d)),
    "tanh": (lambda a, b, w: a.tanh(), lambda a, b, w: np.tanh(a)),
    "tanh in place": (lambda a, b, w: a.tanh_(), lambda a, b, w: np.tanh(a, out=a)),
    "sin in place": (lambda a, b, w: a.sin_(), lambda a, b, w: np.sin(a, out=a)),
    "softmax": (lambda a, b, w: a.softmax(0), lambda a, b, w: reference.softmax(a, 0)),
    "expand": (
        lambda a, b, w: a[1].expand(SIDE, SIDE),
        lambda a, b, w: np.broadcast_to(a[1], a.shape),
    ),
    "cat": (lambda a, b, w: rl.cat([a[:1], b[1:]]), lambda a, b, w: np.concatenate([a[:1], b[1:]])),
}

recent = st.integers(0, 5)
programs = st.lists(
    st.tuples(st.sampled_from(list(STEPS)), recent, recent), min_size=1, max_size=10
)


def run(program, outputs, inputs, form):
    x, weight, constant, *mixers = inputs
    values = [x, constant * 1, x * 1]
    for name, first, second in program:
        step = STEPS[name][form] if isinstance(STEPS[name], tuple) else STEPS[name]
        values.append(step(values[~first % len(values)], values[~second % len(values)], weight))
    used = [values[~output % len(values)] for output in outputs]
    return (x + weight).sum() + sum(
        (value * mixer).sum() for value, mixer in zip(used, mixers, strict=False)
    )


def slopes(program, outputs, arrays, index):
    result = np.empty((SIDE, SIDE))
    for place in np.ndindex(SIDE, SIDE):
        nudge = np.zeros_like(arrays)
        nudge[index][place] = 1e-6
        result[place] = (
            run(program, outputs, arrays + nudge, 1) - run(program, outputs, arrays - nudge, 1)
        ) / 2e-6
    return result


def test_every_gradient_is_right_or_the_misuse_is_a_clear_error():
    accepted = []

    @settings(max_examples=600)
    @given(programs, st.lists(recent, min_size=1, max_size=3))
    def check(program, outputs):
        arrays = np.random.default_rng(0).uniform(-1, 1, (6, SIDE, SIDE)).astype(np.float32)
        tensors = [rl.tensor(array, requires_grad=i < 2) for i, array in enumerate(arrays)]
        try:
            run(program, outputs, tensors, 0).backward()
        except RuntimeError as error:
            assert CLEAR_ERROR.search(str(error))
            accepted.append(False)
            return
        accepted.append(True)
        for index in 0, 1:
            assert (
                relative_error(
                    tensors[index].grad, slopes(program, outputs, np.float64(arrays), index)
                )
                < 1e-5
            )

    check()
    assert np.mean(accepted) > 0.5
