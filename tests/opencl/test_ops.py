"""Runs the op table on the first OpenCL device. Without one, these tests fail."""

import pytest

from tests.graph.frozen_table import FREEZABLE, frozen_and_inputs
from tests.helpers import relative_error
from tests.ops.checks import (
    TOLERANCE,
    bits_of,
    check_gradients,
    check_second_derivatives,
    check_values,
    every_case,
    every_differentiable_case,
)

pytestmark = pytest.mark.opencl


@every_case
def test_values_match_float64_numpy(case):
    check_values(case, "opencl")


@every_differentiable_case
def test_gradients_match_finite_differences(case):
    check_gradients(case, "opencl")


@every_differentiable_case
def test_second_derivatives_match_finite_differences(case):
    check_second_derivatives(case, "opencl")


@every_case
def test_bits_repeat(case):
    assert bits_of(case, "opencl") == bits_of(case, "opencl")


@pytest.mark.parametrize("case", FREEZABLE, ids=lambda case: case.name)
def test_a_frozen_op_computes_what_it_does_on_the_cpu(case):
    frozen, inputs = frozen_and_inputs(case, constant_operands=True)
    expected = frozen(*inputs)
    result = frozen.to("opencl")(*(x.to("opencl") for x in inputs))
    assert relative_error(result.cpu(), expected) < TOLERANCE
