"""Tensors beside PyTorch's: shared memory, dtypes, and subscripts where it differs from NumPy."""

import itertools
import operator

import numpy as np
import pytest

import rushlight as rl
from tests.helpers import run_python

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.pytorch


def test_dlpack_shares_both_ways():
    ours = rl.nn.Conv2d(1, 3, 1)(rl.rand(2, 1, 4, 4))
    theirs = torch.from_dlpack(ours)
    back = rl.from_dlpack(theirs[1:].transpose(0, 2))
    assert theirs.data_ptr() == ours.data_ptr() and back.data_ptr() == theirs[1:].data_ptr()
    back.fill_(7)
    theirs[0] = 5
    assert ours.mean((1, 2, 3)).tolist() == [5, 7]


@pytest.mark.parametrize("order", ["torch, rushlight", "rushlight, torch"])
def test_either_may_be_imported_first(order):
    products = f"[(m.ones(400, 400) @ m.ones(400, 400)).mean().item() for m in ({order})]"
    script = f"import {order}; print({products})"
    assert run_python("-c", script).stdout == "[400.0, 400.0]\n"


@pytest.mark.parametrize(
    "function", [operator.add, operator.mul, operator.truediv, operator.lt, operator.eq]
)
def test_promotion(function):
    arrays = [
        np.array(values).astype(dtype)
        for dtype in ("bool", "uint8", "int64", "float32")
        for values in (3, [200, 1])
    ]
    for a, b in itertools.product(arrays, [*arrays, True, 2, 2.5]):
        ours, theirs = (
            function(
                *(library.tensor(x) if isinstance(x, np.ndarray) else x for x in (a, b))
            ).numpy()
            for library in (rl, torch)
        )
        np.testing.assert_allclose(ours, theirs, rtol=1e-6, strict=True)


@pytest.mark.parametrize(
    "key",
    [np.s_[0, :, [1, 2]], np.s_[[1, 0], :, 2], np.s_[:, [1], 0, [2]], np.s_[[0], ..., 1, [2]]],
)
def test_integers_beside_index_arrays(key):
    array = np.arange(120).reshape(2, 3, 4, 5)
    assert rl.tensor(array)[key].tolist() == torch.tensor(array)[key].tolist()


@pytest.mark.parametrize("convert", ["from_dlpack", "asarray", "as_tensor", "tensor"])
@pytest.mark.parametrize("key", [np.s_[:], np.s_[::-1], np.s_[:, ::-2], np.s_[0::-1, ::2]], ids=str)
@pytest.mark.parametrize("dtype", [np.float32, np.int64, np.uint8])
def test_pytorch_gets_the_values_or_an_exception(convert, key, dtype):
    array = np.arange(12, dtype=dtype).reshape(3, 4)
    try:
        theirs = getattr(torch, convert)(rl.from_numpy(array)[key])
    except BufferError, RuntimeError:
        assert convert != "from_dlpack" or key in (np.s_[::-1], np.s_[:, ::-2])
    else:
        assert theirs.tolist() == array[key].tolist()
