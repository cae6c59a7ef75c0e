"""Runs the op table through freezing, the file and ONNX."""

import pickle

import pytest
from numpy.testing import assert_array_equal

import rushlight as rl
from rushlight._onnx import RULES
from tests.graph.frozen_table import FREEZABLE, REFUSED, frozen_and_inputs
from tests.helpers import onnx_outputs, relative_error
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


@pytest.mark.parametrize("case", REFUSED, ids=lambda case: case.name)
def test_the_other_ops_are_refused(case):
    with pytest.raises(
        NotImplementedError, match=r"random numbers|training mode|depends on the values"
    ):
        frozen_and_inputs(case)


def test_onnx_has_a_rule_for_every_op_that_can_be_frozen():
    assert sorted(RULES) == sorted(rl.FrozenModel._ops())
