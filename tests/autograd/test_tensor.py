import copy
import pickle

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st
from hypothesis.extra import numpy as arrays
from numpy.testing import assert_array_equal

import rushlight as rl

SHAPE = (3, 4, 2, 5)


def numbered():
    return np.arange(np.prod(SHAPE), dtype=np.float32).reshape(SHAPE)


MASK = np.array([[True, False, True, False], [False] * 4, [True] * 4])
KEYS = [
    [2, 0, -1], [], (slice(None), [[0], [3]], [0, 1]), (..., [4, 4]), ([0, 1], slice(None), [1, 0]),
    (None, [1], None, 2), MASK, (MASK, 1), (MASK, slice(None), slice(1, 3)), (slice(None), MASK[0]),
    numbered() % 3 == 0, np.int32(1), np.array([1, 2], np.uint8), range(2), True, False,
]  # fmt: skip


def check_subscript(key):
    array, tensor = numbered(), rl.tensor(numbered())
    assert_array_equal(tensor[key], array[key], strict=True)
    for value in -1, array[key] * 2:
        array[key] = tensor[key] = value
        assert_array_equal(tensor, array)


@settings(max_examples=300)
@given(arrays.basic_indices(SHAPE, allow_newaxis=True, max_dims=6))
def test_basic_subscripts_are_numpys(key):
    check_subscript(key)


@pytest.mark.parametrize("key", KEYS, ids=range(len(KEYS)))
def test_advanced_subscripts_are_numpys(key):
    check_subscript(key)


@pytest.mark.parametrize(
    "key", [3, [3], [-4], (0,) * 5, 0.5, [0.5], MASK.T, (..., ...), rl.ones(3).byte()]
)
def test_bad_subscripts_are_index_errors_and_write_nothing(key):
    tensor = rl.tensor(numbered())
    with pytest.raises(IndexError):
        tensor[key] = 0
    assert_array_equal(tensor, numbered())


@given(
    st.permutations(range(4)),
    st.sampled_from([(-1,), (12, 10), (3, 2, 2, 10), (6, 4, 5), (1, 120, 1), (4, 3, 10)]),
)
def test_reshape_is_a_view_whenever_numpys_is(axes, shape):
    array = numbered().transpose(axes)
    result = rl.from_numpy(array).reshape(shape)
    assert_array_equal(result, array.reshape(shape))
    assert np.shares_memory(result, array) == np.shares_memory(array.reshape(shape), array)


def test_python_sees_numbers_and_sequences():
    assert type(int(rl.tensor(True))) is int
    x = rl.tensor([[1.5, 2], [3, 4]])
    assert [row.tolist() for row in x] == [[1.5, 2], [3, 4]]
    assert (len(x), 3 in x, float(x[0, 0]), int(x[0, 0]), bool(x[1, 1] > 9)) == (
        2,
        True,
        1.5,
        1,
        False,
    )
    assert f"{x.mean():.2f}" == "2.62" and "abc"[rl.tensor(1)] == "b"
    assert {x: 1}[x] == 1 and x not in (None, "x")


def test_printing():
    assert repr(rl.tensor([[1.5, 2], [3, 4]])) == "tensor([[1.5, 2.0],\n        [3.0, 4.0]])"
    assert repr(rl.tensor([1, 2]).byte()) == "tensor([1, 2], dtype=rushlight.uint8)"
    assert repr(rl.ones(1, requires_grad=True) * 2) == "tensor([2.], grad_fn=<mul>)"
    assert rl.ones(2, 3, requires_grad=True).sum(1).grad_fn == "sum(dims=[1], keepdim=False)"


@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]
)
def test_copies_keep_values_kind_and_sharing(duplicate):
    parameter, doubles = rl.nn.Parameter(rl.rand(3, 2).T), rl.from_numpy(np.array([0.1]))
    first, second, third = duplicate([parameter, parameter, doubles])
    assert first is second and isinstance(first, rl.nn.Parameter) and first.requires_grad
    assert first.equal(parameter) and not np.shares_memory(first, parameter)
    assert third.tolist() == [0.1]


def test_sequences():
    assert rl.arange(4).tolist() == [0, 1, 2, 3] and rl.arange(4).dtype == rl.int64
    assert rl.arange(2**60 + 5, 2**60, -2).tolist() == [2**60 + 5, 2**60 + 3, 2**60 + 1]
    assert (
        rl.arange(0, 1, 0.25).tolist() == rl.linspace(0, 0.75, 4).tolist() == [0, 0.25, 0.5, 0.75]
    )
    assert rl.eye(2, 3).tolist() == [[1, 0, 0], [0, 1, 0]]


def test_to_takes_dtypes_devices_and_tensors():
    x = rl.ones(2)
    assert x.to("cpu") is x.to(rl.device("cpu"), non_blocking=True) is x.to(x) is x.cpu() is x
    assert (
        x.to("cpu", rl.long).dtype
        == x.to(dtype=rl.int64).dtype
        == x.to(rl.arange(1)).dtype
        == rl.int64
    )
    assert x.to(rl.float, copy=True) is not x


def test_constructors_read_their_arguments_as_pytorch_does():
    assert rl.tensor([rl.tensor([1.0]), rl.tensor([2.0])]).tolist() == [1, 2]
    assert rl.Tensor(rl.ones(3, 4).size()).shape.numel() == 12 and rl.FloatTensor(
        (3, 4)
    ).tolist() == [3, 4]
    assert rl.LongTensor([1.0]).new_full((2,), 7).tolist() == [7, 7]
    assert rl.normal(rl.tensor([5.0, 6]), 0.0).tolist() == [5, 6]


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: rl.zeros(2, rl.float32),
        lambda: rl.tensor([2**63]),
        lambda: rl.tensor([300], dtype=rl.uint8),
    ],
)
def test_values_that_would_be_misread_are_refused(mistake):
    with pytest.raises((TypeError, ValueError, OverflowError)):
        mistake()
