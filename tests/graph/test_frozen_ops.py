"""Runs the op table through freezing, the file and ONNX."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rushlight as rl
from rushlight._graph.onnx import RULES
from tests.graph.frozen_table import (
    FREEZABLE,
    REFUSED,
    AnySize,
    frozen_and_inputs,
    resized,
    some_of_each_op,
)
from tests.helpers import onnx_outputs, onnx_runner, relative_error
from tests.ops.checks import TOLERANCE, draw


@pytest.mark.parametrize("case", FREEZABLE, ids=lambda case: case.name)
def test_a_frozen_op_computes_the_same(case, tmp_path):
    expected = case.op(*map(rl.from_numpy, draw(case)[0])).detach().numpy()
    for constant_operands in {False, len(case.inputs) > 1}:
        frozen, inputs = frozen_and_inputs(case, constant_operands)
        result = frozen(*inputs).numpy()
        (exported,) = onnx_outputs(frozen, inputs, tmp_path)
        assert result.dtype == exported.dtype == expected.dtype
        assert relative_error(result, expected) < TOLERANCE
        assert relative_error(exported, expected) < TOLERANCE
        assert_array_equal(pickle.loads(pickle.dumps(frozen))(*inputs).numpy(), result)


@pytest.mark.parametrize("case", some_of_each_op(), ids=lambda case: case.name)
def test_a_frozen_op_computes_the_same_at_other_sizes(case, tmp_path):
    sized = AnySize(case)
    frozen = pickle.loads(pickle.dumps(sized.frozen))
    run_exported = onnx_runner(frozen, tmp_path)
    for change in lambda n: 2 * n, lambda n: n + 1, lambda n: n // 2:
        sizes = {size: change(size) for size in sized.free}
        if (expected := sized.result_at(sizes)) is None:
            continue
        inputs = list(resized(sized.arrays, sizes))
        try:
            result = frozen(*inputs)
        except rl.ShapeError:
            assert frozen.requirements
            continue
        # A sum of inputs around 1 may cancel, and its error is still that of its terms.
        bound = TOLERANCE * max(np.linalg.norm(expected), 1)
        for values in result.numpy(), run_exported(inputs)[0]:
            assert values.shape == expected.shape
            assert np.linalg.norm(values.astype(float) - expected) < bound


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case.name)
def test_the_other_ops_are_refused(case):
    with pytest.raises(
        NotImplementedError, match=r"random numbers|training mode|depends on the values"
    ):
        frozen_and_inputs(case)


def test_onnx_has_a_rule_for_every_op_that_can_be_frozen():
    assert sorted(RULES) == sorted(rl.FrozenModel._ops())
