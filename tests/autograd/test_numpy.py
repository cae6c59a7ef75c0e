"""Tensors and NumPy arrays share memory, whatever its layout."""

import gc

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F

BASE = np.arange(24, dtype=np.float32).reshape(4, 6)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def unaligned(array):
    result = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    result[...] = array
    return result


SHAREABLE = {
    "contiguous": BASE,
    "reversed": BASE[::-1, ::-2],
    "transposed": BASE.T,
    "broadcast": np.broadcast_to(BASE[0], (4, 6)),
    "read-only": read_only(BASE),
    "empty": BASE[:0],
    "no dimensions": BASE[1, 1, ...],
}
UNSHAREABLE = {
    "not aligned": unaligned(BASE),
    "big-endian": BASE.astype(">f4"),
    "dtype uint16": BASE.astype(np.uint16),
}


@pytest.mark.parametrize("array", SHAREABLE.values(), ids=SHAREABLE)
def test_from_numpy_shares(array):
    tensor = rl.from_numpy(array)
    assert_array_equal(tensor * 2, array * 2, strict=True)
    views = [tensor.numpy(), np.asarray(tensor), np.asarray(memoryview(tensor))]
    if min(array.strides, default=0) >= 0:
        views.append(np.from_dlpack(tensor))
    for view in views:
        assert np.shares_memory(view, array) or array.size == 0
        assert view.flags.writeable == array.flags.writeable


@pytest.mark.parametrize(("reason", "array"), UNSHAREABLE.items(), ids=UNSHAREABLE)
def test_from_numpy_says_why_it_cannot_share(reason, array):
    with pytest.raises((TypeError, ValueError), match=reason):
        rl.from_numpy(array)


@pytest.mark.parametrize("array", (SHAREABLE | UNSHAREABLE).values(), ids=SHAREABLE | UNSHAREABLE)
def test_tensor_copies_and_ops_take_any_array(array):
    assert_array_equal(rl.tensor(array), array)
    assert not np.shares_memory(rl.tensor(array), array)
    assert_array_equal(rl.square(array), array * array)


@pytest.mark.parametrize("dtype", ["bool", "uint8", "int32", "int64", "float32", "float64"])
def test_every_dtype_is_shared_and_converts(dtype):
    array = BASE.astype(dtype)
    tensor = rl.from_numpy(array)
    assert tensor.dtype == getattr(rl, dtype)
    assert np.shares_memory(tensor.numpy(), array)
    for target in "bool", "uint8", "int32", "int64", "float32", "float64":
        assert_array_equal(tensor.T.to(getattr(rl, target)), array.T.astype(target), strict=True)


def test_floats_become_float32_unless_shared():
    assert rl.tensor(np.ones(2)).dtype == rl.tensor([1.5]).dtype == rl.float32
    assert isinstance(np.ones(2) + rl.ones(2), rl.Tensor)
    assert nn.Linear(2, 3)(np.ones((1, 2))).dtype == rl.float32


@pytest.mark.parametrize(
    "write",
    [
        lambda t: t.add_(1),
        lambda t: t.zero_(),
        lambda t: t.__setitem__(0, 1),
        lambda t: t.view(-1).relu_(),
        nn.ReLU(inplace=True),
        nn.init.normal_,
        lambda t: t.copy_(t + 1),
        lambda t: nn.functional.batch_norm(rl.rand(2, 6), t[0], t[1], training=True),
    ],
)
def test_nothing_writes_to_read_only_memory(write):
    array = read_only(BASE)
    with pytest.raises(ValueError, match="read-only"):
        write(rl.from_numpy(array))
    assert_array_equal(array, BASE)


def test_an_optimizer_does_not_write_to_read_only_memory():
    weight = nn.Parameter(rl.from_numpy(read_only(BASE)))
    weight.sum().backward()
    with pytest.raises(ValueError, match="read-only"):
        rl.optim.SGD([weight]).step()


def test_views_outlive_their_tensor_a_load_and_zero_grad():
    layer = nn.Linear(300, 300)
    layer(rl.ones(1, 300)).sum().backward()
    weight, gradient, buffer = (
        layer.weight.numpy(),
        layer.weight.grad.numpy(),
        memoryview(layer.bias),
    )
    layer.load_state_dict({"weight": rl.full((300, 300), 2.0), "bias": rl.full((300,), 3.0)})
    layer.zero_grad()
    layer.bias.data = rl.zeros(300)
    del layer
    gc.collect()
    reusers = [rl.full(shape, -1.0) for shape in [(300, 300), (300,)] * 4]
    assert (weight == 2).all() and (gradient == 1).all() and set(buffer.tolist()) == {3}
    assert all((tensor.numpy() == -1).all() for tensor in reusers)


def test_a_tensor_keeps_its_array_alive():
    tensor = rl.from_numpy(np.full(100_000, 7, np.float32))
    gc.collect()
    np.zeros(100_000, np.float32).fill(1)
    assert tensor.mean().item() == 7


@pytest.mark.parametrize("layer", [nn.Linear(4, 3, bias=False), nn.Conv2d(2, 3, 3, bias=False)])
def test_the_next_forward_sees_a_write_through_numpy(layer):
    x = rl.rand(1, 2, 4, 4)
    before = layer(x).numpy()
    layer.weight.numpy()[...] *= 2
    assert_array_equal(layer(x), 2 * before)


def test_overlapping_operands_act_as_in_numpy():
    array = np.arange(5000, dtype=np.float32)
    expected = array.copy()
    expected[1:] += expected[:-1]
    expected[:] = expected[::-1]
    tensor = rl.from_numpy(array)
    tensor[1:] += array[:-1]
    tensor[:] = tensor[::-1]
    assert_array_equal(array, expected)


@pytest.mark.parametrize("trip", [lambda t: rl.from_numpy(t.numpy()[::-1]), rl.from_dlpack])
def test_round_trips_do_not_chain_up(trip):
    tensor = rl.arange(3)
    for _ in range(100_000):
        tensor = trip(tensor)
    assert tensor.tolist() == [0, 1, 2]


@pytest.mark.parametrize("columns", [slice(0, 1), slice(3, 1, -1), slice(0, 3)])
@pytest.mark.parametrize("dtype", [np.float32, np.int64])
def test_many_tiny_windows_are_copied_and_added(columns, dtype):
    source = np.arange(700 * 9 * 4 * 5).astype(dtype).reshape(700, 9, 4, 5)
    result, expected = np.ones_like(source), np.ones_like(source)
    for array, wrap in (result, rl.from_numpy), (expected, np.asarray):
        window = wrap(array[:, 1:, :2, columns])
        window[...] = wrap(source[:, :-1, 1:3, columns][..., ::-1])
        window += wrap(source[:, 1:, 2:, columns])
    assert np.array_equal(result, expected)


def test_dlpack_refuses_negative_strides_unless_it_may_copy():
    tensor = rl.tensor(BASE)
    with pytest.raises(BufferError, match="negative strides"):
        np.from_dlpack(tensor[:, ::-1])
    copy = np.from_dlpack(tensor[:, ::-1], copy=True)
    assert_array_equal(copy, BASE[:, ::-1])
    row = np.from_dlpack(tensor[:1][::-1, ::2])
    assert np.shares_memory(row, tensor) and min(copy.strides + row.strides) >= 0


def test_from_dlpack_can_write_to_an_array():
    array = np.zeros(3, np.float32)
    rl.from_dlpack(array).add_(1)
    assert array.tolist() == [1, 1, 1]


def test_the_buffer_goes_only_to_readers_that_ask_for_its_shape():
    tensor = rl.tensor(BASE)
    assert bytes(tensor) == np.frombuffer(memoryview(tensor), np.uint8).tobytes() == BASE.tobytes()
    with pytest.raises(BufferError, match="pass its numpy"):
        np.frombuffer(tensor)


class Product(rl.autograd.Function):
    @staticmethod
    def forward(ctx, weight, array):
        ctx.save_for_backward(array)
        return weight * array

    @staticmethod
    def backward(ctx, gradient):
        return gradient * ctx.saved_tensors[0], None


class Lookup(rl.autograd.Function):
    """Returns the array that it was given, as a function with a scratch buffer would."""

    @staticmethod
    def forward(_ctx, array):
        return array


LABELS = np.array([2, 1, 5, 3])
USES = {
    "input": (lambda w, a: F.linear(a, w), BASE),
    "image": (lambda w, a: F.conv2d(a, w[None, None]), BASE[None, None]),
    "factor": (lambda w, a: a * w * a, BASE),
    "strided": (lambda w, a: w @ a[::-1].T, BASE),
    "broadcast": (lambda w, a: w * np.broadcast_to(a[1], (4, 6)), BASE),
    "view": (lambda w, a: w.flatten() * nn.Flatten(0)(a), BASE),
    "target": (F.mse_loss, BASE),
    "labels": (F.cross_entropy, LABELS),
    "class weights": (lambda w, a: F.cross_entropy(w, LABELS, a), BASE[1]),
    "rows": (lambda w, a: F.embedding(a, w.T), LABELS),
    "subscript": (lambda w, a: w[:, a], LABELS),
    "mask": (lambda w, a: w.masked_fill(a, 0), BASE > 7),
    "condition": (lambda w, a: rl.where(a, w, 0), BASE > 7),
    "statistics": (lambda w, a: F.batch_norm(w, a, a), BASE[1]),
    "saved by a function": (Product.apply, BASE),
    "returned by a function": (lambda w, a: w * Lookup.apply(a), BASE),
}


@pytest.mark.parametrize(("use", "values"), USES.values(), ids=USES)
@pytest.mark.parametrize("copy", [np.array, lambda values: rl.tensor(values).numpy()])
def test_an_argument_may_be_reused_before_backward(use, values, copy):
    weight = rl.rand(4, 6, requires_grad=True)
    (expected,) = rl.autograd.grad(use(weight, values.copy()).sum(), weight)
    array = copy(values)
    loss = use(weight, array).sum()
    array[...] = 0
    loss.backward()
    assert_array_equal(weight.grad, expected)


def assigned(owner, name, array):
    setattr(owner, name, array)
    return getattr(owner, name)


def registered(array):
    (module := nn.Module()).register_buffer("values", array)
    return module.values


@pytest.mark.parametrize(
    "store",
    [
        nn.Parameter,
        registered,
        lambda a: nn.Parameter(rl.flatten(a)),
        lambda a: assigned(rl.zeros(3), "data", a),
        lambda a: assigned(rl.zeros(3), "grad", a),
        lambda a: assigned(nn.BatchNorm1d(3), "running_mean", a),
        lambda a: nn.CrossEntropyLoss(a).weight,
        lambda a: nn.BCEWithLogitsLoss(pos_weight=a).pos_weight,
    ],
)
def test_what_outlasts_the_call_is_a_copy(store):
    array = np.ones(3, np.float32)
    stored = store(array)
    array[:] = 0
    assert stored.tolist() == [1, 1, 1]


@pytest.mark.parametrize("share", [rl.from_numpy, rl.as_tensor, rl.from_dlpack])
def test_what_was_shared_on_purpose_stays_shared(share):
    array = np.ones(3, np.float32)
    assert np.shares_memory(nn.Parameter(share(array)), array)


def test_an_argument_is_copied_only_if_backward_needs_it():
    array, layer = np.ones((1000, 1000), np.float32), nn.Linear(1000, 1)
    rl.reset_peak_memory()
    with rl.no_grad():
        nn.Sequential(nn.Flatten(), layer)(array)
    layer.requires_grad_(False)(array)
    stats = rl.memory_stats()
    assert stats.peak_bytes - stats.live_bytes < array.nbytes / 2
