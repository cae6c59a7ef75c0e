"""Runs the table in op_cases.py on the first OpenCL device. Without one, these tests fail."""

import pytest

from tests.op_checks import (
    bits_of,
    check_gradients,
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


@every_case
def test_bits_repeat(case):
    assert bits_of(case, "opencl") == bits_of(case, "opencl")
