"""NumPy's own functions and operators take tensors, and never lose a gradient in silence."""

import operator
from collections import UserList, deque

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl

VALUES = np.array([[1, 2], [4, 3]], np.float32)


@pytest.fixture
def weight():
    return rl.tensor(VALUES, requires_grad=True)


@pytest.mark.parametrize(
    "update", [operator.isub, operator.iadd, operator.imul, operator.itruediv, operator.imatmul]
)
def test_an_operator_in_place_writes_the_array(update, weight):
    weight.square().sum().backward()
    array = weight.numpy()
    assert update(array, 0.5 * weight.grad) is array
    assert_array_equal(weight, update(VALUES.copy(), VALUES))


@pytest.mark.parametrize(
    "name", ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "lt", "ge", "eq"]
)
@pytest.mark.parametrize("left", [VALUES.T, VALUES.astype(np.float64), np.float64(2)], ids=str)
def test_an_array_on_the_left_gives_a_tensor(name, left, weight):
    if name == "matmul":
        left = left * np.eye(2)
    function = getattr(operator, name)
    result, expected = function(left, weight), function(rl.tensor(left), weight)
    assert isinstance(result, rl.Tensor) and result.equal(expected)
    assert result.requires_grad == expected.requires_grad


def test_numpy_computes_in_the_dtypes_that_tensors_only_hold():
    thirds = VALUES.astype(np.float64) / 3
    assert_array_equal(np.subtract(thirds, rl.from_numpy(thirds.T)), thirds - thirds.T, strict=True)


WITH_GRADIENT = {
    "exp": np.exp,
    "log": np.log,
    "maximum": lambda x: np.maximum(x, 2.5),
    "power": lambda x: np.power(x, 3),
    "sum": np.sum,
    "mean": np.mean,
    "mean of rows": lambda x: np.mean(x, 1, keepdims=True),
    "max": lambda x: np.max(x, axis=0),
    "min": np.min,
}
WITHOUT_GRADIENT = {
    "arctan": np.arctan,
    "reduce": np.add.reduce,
    "in float64": lambda x: np.sum(x, dtype=np.float64),
    "std": np.std,
    "dot": lambda x: np.dot(VALUES, x),
    "norm": np.linalg.norm,
    "svd": lambda x: np.linalg.svd(x).S,
    "clip": lambda x: np.clip(VALUES, a_min=x, a_max=None),
    "concatenate": lambda x: np.concatenate([VALUES, x]),
    "block": lambda x: np.block([[x], [VALUES]]),
    "deque": lambda x: np.stack(deque([VALUES, x])),
    "other container": lambda x: np.stack(UserList([x, x])),
    "out": lambda x: np.exp(x, out=np.zeros((2, 2), np.float32)),
}
WITHOUT_FLOATS = {
    "argmax": np.argmax,
    "isfinite": np.isfinite,
    "shape": np.shape,
    "allclose": lambda x: np.allclose(x, VALUES),
    "zeros_like": np.zeros_like,
    "atleast_1d": np.atleast_1d,
    "asarray": np.asarray,
}
ALL = WITH_GRADIENT | WITHOUT_GRADIENT | WITHOUT_FLOATS


@pytest.mark.parametrize("name", ALL)
def test_functions_give_what_they_give_for_arrays(name, weight):
    expected = ALL[name](VALUES)
    with rl.no_grad():
        results = ALL[name](weight.detach()), ALL[name](weight)
    for result in results:
        assert type(result) is type(expected)
        assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("function", WITH_GRADIENT.values(), ids=WITH_GRADIENT)
def test_the_whole_gradient_arrives(function, weight):
    (weight.sum() + function(weight).sum()).backward()
    steps = 1e-6 * np.eye(4).reshape(4, 2, 2)
    slopes = [np.sum(function(VALUES + step) - function(VALUES - step)) / 2e-6 for step in steps]
    assert_allclose(weight.grad.flatten(), 1 + np.array(slopes), rtol=1e-5)


@pytest.mark.parametrize("function", WITHOUT_GRADIENT.values(), ids=WITHOUT_GRADIENT)
def test_losing_a_gradient_is_an_error(function, weight):
    with pytest.raises(RuntimeError, match="would lose the gradient"):
        function(weight)


@pytest.mark.parametrize("function", WITHOUT_FLOATS.values(), ids=WITHOUT_FLOATS)
def test_results_that_have_no_gradient_need_no_detach(function, weight):
    assert_array_equal(function(weight), function(VALUES))


def test_a_refused_write_changes_nothing(weight):
    total = np.zeros((2, 2), np.float32)
    with pytest.raises(RuntimeError, match="would lose the gradient"):
        total += weight
    with pytest.raises(TypeError):
        np.add(VALUES, 1, out=rl.from_numpy(total))
    assert not total.any()
