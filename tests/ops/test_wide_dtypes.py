"""Runs the table in float64 and in int32, whose kernels all instruction sets share."""

import math
import re
from dataclasses import replace

import numpy as np
import pytest

import rushlight as rl
from tests.helpers import relative_error
from tests.ops.checks import STEP, as_tensors, contiguous, draw, gradients, scattered, widened
from tests.ops.table import CASES

TOLERANCE = 1e-13
# Of finite differences. One step in float32 would exceed it.
SLOPE_TOLERANCE = 2e-8
SLIDES_A_WINDOW = re.compile("conv|pool|interpolate|EXT", re.IGNORECASE)


def dtypes_of(case):
    return {np.asarray(array).dtype.name for array in draw(case)[0]}


def size_of(case):
    return sum(math.prod(operand.shape) for operand in case.inputs)


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.name)


WINDOWS = {c.name.split("-")[0]: c for c in CASES if SLIDES_A_WINDOW.search(c.name.split("-")[0])}
OTHERS = [c for c in CASES if c.name.split("-")[0] not in WINDOWS]
REAL = [c for c in OTHERS if "float32" in dtypes_of(c)]
# Finite differences of a long sum are too rough.
DIFFERENTIABLE = [c for c in REAL if c.inputs[0].differentiable and size_of(c) < 3000]


def doubles(case):
    """The case's inputs, with digits that float32 lacks."""
    arrays, random = draw(case)
    return [a * (1 - 2**-30) if a.dtype.kind == "f" else a for a in widened(arrays)], random


@each(REAL)
def test_float64_values_match_numpy(case):
    arrays, _ = doubles(case)
    expected = np.asarray(case.reference(*arrays))
    results = []
    for layout, threads in (contiguous, 1), (contiguous, 3), (scattered, 3):
        rl.set_num_threads(threads)
        results.append(case.op(*as_tensors(case, arrays, layout)).numpy())
        assert results[-1].dtype == expected.dtype
        assert relative_error(results[-1], expected) < TOLERANCE
    assert results[0].tobytes() == results[1].tobytes()


@each(DIFFERENTIABLE)
def test_float64_derivatives_match_finite_differences(case):
    arrays, random = doubles(case)
    learners = [index for index, operand in enumerate(case.inputs) if operand.differentiable]
    directions = {index: random.normal(size=np.shape(arrays[index])) for index in learners}
    ahead, behind = (
        [array + step * directions[i] if i in learners else array for i, array in enumerate(arrays)]
        for step in (STEP, -STEP)
    )
    values = np.asarray(case.reference(*arrays))
    upstream = rl.from_numpy(np.asarray(random.normal(size=values.shape)))

    def check_slope(found, expected, scale):
        assert abs(found - expected) <= SLOPE_TOLERANCE * scale

    tensors = as_tensors(case, arrays)
    found = {index: twice / 2 for index, twice in gradients(case, tensors, upstream, 2).items()}
    assert all(gradient.dtype == np.float64 for gradient in found.values())
    change = np.sum((case.reference(*ahead) - case.reference(*behind)) * upstream.numpy())
    check_slope(
        sum(np.sum(found[index] * directions[index]) for index in learners),
        change / (2 * STEP),
        np.linalg.norm(values) + sum(map(np.linalg.norm, found.values())),
    )

    inputs = [tensors[index] for index in learners]
    recorded = rl.autograd.grad(case.op(*tensors), inputs, upstream, create_graph=True)
    for index, gradient in zip(learners, recorded, strict=True):
        assert relative_error(gradient.detach(), found[index]) < TOLERANCE
    slope = sum((g * directions[i]).sum() for i, g in zip(learners, recorded, strict=True))
    if not slope.requires_grad:
        return
    bends = rl.autograd.grad(slope, inputs, allow_unused=True)
    later, earlier = (gradients(case, as_tensors(case, at), upstream) for at in (ahead, behind))
    for index, bend in zip(learners, bends, strict=True):
        expected = (later[index] - earlier[index]) / (2 * STEP)
        error = np.linalg.norm(expected - (0 if bend is None else bend.numpy()))
        check_slope(error, 0, np.linalg.norm(expected) + np.linalg.norm(found[index]))


@each(WINDOWS.values())
def test_windows_refuse_float64(case):
    with pytest.raises(TypeError, match="must be float32, but is float64"):
        case.op(*as_tensors(case, doubles(case)[0]))


# What takes integers as it takes floats, and gives integers.
WHOLE = re.compile(
    "(neg|abs|sign|square|relu|add|sub|mul|i(add|sub|mul)|maximum|minimum|eq|ne|lt|le|gt|ge|where"
    "|repeat|flip|split|pad_.*|reshape|slices|permute|cat.|stack.|rows|columns|pairs.*|mask"
    "|assign_rows|gather.|embedding|topk.*|max|min|sum|amax|amin|argmax|argmin|matmul|linear"
    "|int_arithmetic|pow_int|mod_int|floordiv_int|bits_int64|argsort|argmax_ties)-"
)


@each([case for case in OTHERS if WHOLE.match(case.name) and size_of(case) < 20_000])
def test_int32_values_match_numpy(case):
    arrays = [np.asarray(array) for array in draw(case)[0]]
    arrays = [
        array
        if array.dtype == bool
        else (array * (50 if array.dtype.kind == "f" else 1)).astype("i")
        for array in arrays
    ]
    expected = np.asarray(case.reference(*arrays))
    whole = replace(case, inputs=[replace(each, differentiable=False) for each in case.inputs])
    for layout in contiguous, scattered:
        result = case.op(*as_tensors(whole, arrays, layout)).numpy()
        np.testing.assert_array_equal(result, expected, strict=True)
