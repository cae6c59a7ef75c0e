"""Runs the table in tests/ops/table.py on the CPU."""

import pytest

import rushlight as rl
from tests.helpers import run_python
from tests.ops.checks import (
    bits_of,
    check_gradients,
    check_second_derivatives,
    check_values,
    every_case,
    every_differentiable_case,
)


@every_case
def test_values_match_float64_numpy(case):
    check_values(case, "cpu")


@every_differentiable_case
def test_gradients_match_finite_differences(case):
    check_gradients(case, "cpu")


@every_differentiable_case
def test_second_derivatives_match_finite_differences(case):
    check_second_derivatives(case, "cpu")


@every_case
def test_bits_do_not_depend_on_threads(case):
    def bits(threads):
        rl.set_num_threads(threads)
        return bits_of(case, "cpu")

    assert bits(1) == bits(2) == bits(5)


@pytest.mark.parametrize("name", sorted(set(rl.instruction_sets()) - {rl.instruction_set()}))
def test_other_instruction_sets(name):
    assert (
        run_python(
            "-c", "import rushlight; print(rushlight.instruction_set())", RUSHLIGHT_ISA=name
        ).stdout
        == f"{name}\n"
    )
    files = ["tests/ops", "tests/optim", "--ignore=tests/ops/test_wide_dtypes.py"]
    result = run_python(
        "-m", "pytest", "-q", "-x", *files, "-k", "not other_instruction_sets", RUSHLIGHT_ISA=name
    )
    assert result.returncode == 0, result.stdout[-3000:]
