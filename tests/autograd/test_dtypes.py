"""float64 beyond the op table, arrays beside it, and the dtypes that are only held."""

import copy
import io
import pickle

import numpy as np
import pytest
import safetensors.numpy
from numpy.testing import assert_array_equal

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F

NARROW = [rl.float16, rl.bfloat16, rl.int8, rl.int16]
THIRDS = np.arange(1, 7).reshape(2, 3) / 3


def double_model():
    return nn.Sequential(nn.Linear(3, 4), nn.LayerNorm(4), nn.GELU(), nn.Linear(4, 2)).double()


def saved(save):
    file = io.BytesIO()
    save(file)
    return file.getvalue()


def test_a_gradient_has_the_dtype_of_its_value():
    narrow, wide = rl.ones(3, requires_grad=True), rl.tensor(0.1, rl.float64, requires_grad=True)
    seen = []
    for value in narrow, wide:
        value.register_hook(lambda gradient: seen.append(gradient.dtype))
    ((narrow * wide).double() * wide).sum().backward()
    assert (narrow.grad.dtype, wide.grad.dtype) == (rl.float32, rl.float64)
    assert set(seen) == {rl.float32, rl.float64}
    assert wide.grad.item() == pytest.approx(0.6)
    with pytest.raises(TypeError, match="must be float64"):
        wide.grad = rl.tensor(1.0)


def test_a_function_keeps_the_digits_of_its_arrays():
    class Arctan(rl.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return np.arctan(x.numpy()), x.float()

        @staticmethod
        def backward(ctx, gradient, other):
            assert other.dtype == rl.float32
            return gradient.numpy() / (1 + ctx.saved_tensors[0].numpy() ** 2)

    x = rl.from_numpy(THIRDS).requires_grad_()
    y, rounded = Arctan.apply(x)
    y.sum().backward()
    assert rounded.dtype == rl.float32
    assert_array_equal(y, np.arctan(THIRDS), strict=True)
    assert_array_equal(x.grad, 1 / (1 + THIRDS**2), strict=True)


def test_float64_arrays_leave_float32_programs_in_float32():
    model = nn.Sequential(nn.Flatten(), nn.Linear(3, 2))
    results = [
        rl.tensor(THIRDS),
        rl.as_tensor(THIRDS),
        rl.ones(3) * THIRDS,
        THIRDS * rl.ones(3),
        F.mse_loss(model(THIRDS), THIRDS[:, :2]),
        rl.freeze(model, THIRDS)(THIRDS),
        *next(iter(rl.data.DataLoader(rl.data.TensorDataset(THIRDS, THIRDS)))),
    ]
    assert {result.dtype for result in results} == {rl.float32}


def test_an_array_keeps_its_digits_beside_float64():
    zeros = rl.zeros(2, 3, dtype=rl.float64)
    assigned = zeros.clone()
    assigned[:] = THIRDS
    for result in zeros + THIRDS, THIRDS + zeros, assigned, rl.cat([zeros, THIRDS])[2:]:
        assert_array_equal(result.numpy(), THIRDS, strict=True)
    model = double_model()
    expected = model(rl.from_numpy(THIRDS))
    assert rl.equal(model(THIRDS), expected)
    assert rl.equal(rl.freeze(model, THIRDS)(THIRDS), expected)
    model[0].load_state_dict({"weight": np.tile(THIRDS, (2, 1)), "bias": np.zeros(4)})
    assert_array_equal(model[0].weight[:2], THIRDS)


def test_a_model_changes_dtype_in_the_middle_of_a_training():
    model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Dropout(0.3))
    weight, optimizer = model[0].weight, rl.optim.Adam(model.parameters())
    for dtype in rl.float32, rl.float64, rl.float32:
        assert model.to(dtype) is model
        model(rl.randn(8, 3, dtype=dtype)).square().sum().backward()
        optimizer.step()
        assert model[0].weight is weight
        tensors = weight, weight.grad, model[1].running_var, optimizer.state[weight]["exp_avg"]
        assert {tensor.dtype for tensor in tensors} == {dtype}
    assert model[1].num_batches_tracked.dtype == rl.int64
    assert nn.Linear(2, 2, dtype=rl.float64).bias.dtype == rl.float64
    with pytest.raises(TypeError, match="one of floats"):
        model.to(rl.int64)
    with pytest.raises(TypeError, match="the input must be float64, but is float32"):
        model.double()(rl.ones(2, 3))


def test_fit_trains_a_float64_model():
    x = rl.randn(64, 3, dtype=rl.float64)
    model, data = double_model(), (x, x[:, :2] / 3)
    before = F.mse_loss(model(x), data[1]).item()
    rl.fit(model, data, epochs=10)
    assert F.mse_loss(rl.predict(model, x), data[1]).item() < before


@pytest.mark.parametrize(
    ("draw", "mean", "variance"),
    [
        (rl.rand_like, 1 / 2, 1 / 12),
        (rl.randn_like, 0, 1),
        (lambda x: x.uniform_(1, 4), 2.5, 0.75),
        (lambda x: nn.init.normal_(x, 1, 2), 1, 4),
        (lambda x: rl.normal(x + 3, 0.5), 3, 0.25),
    ],
)
def test_float64_draws(draw, mean, variance):
    values = draw(rl.zeros(40_000, dtype=rl.float64)).numpy()
    assert np.mean(values != values.astype(np.float32)) > 0.99
    assert values.mean() == pytest.approx(mean, abs=0.04 * variance**0.5)
    assert values.var() == pytest.approx(variance, rel=0.05)


def test_uniform_draws_of_16_bits_stay_below_one():
    assert rl.rand(10_000, dtype=rl.bfloat16).float().max() < 1


def test_a_float64_model_is_saved_and_frozen_with_all_its_digits():
    class Waves(nn.Module):
        def __init__(self):
            super().__init__()
            self.body = double_model()

        def forward(self, x):
            return self.body(x * rl.linspace(0.1, 0.2, 3, dtype=x.dtype)).softmax(1) * 0.1

    model, x = Waves(), rl.randn(5, 3, dtype=rl.float64)
    file = saved(lambda file: model.save(file, x[:2]))
    twin = Waves()
    twin.load(file)
    assert rl.equal(twin(x), model(x))
    assert rl.equal(rl.load_model(file)(x), model(x))
    with pytest.raises(NotImplementedError, match=r"cannot export 'mul' in float64"):
        rl.export_onnx(model, x, io.BytesIO())


@pytest.mark.parametrize("dtype", NARROW, ids=str)
def test_narrow_dtypes_are_held_and_moved(dtype):
    plain = rl.arange(-6, 6).view(3, 4)
    x = plain.to(dtype)
    for move in [
        lambda x: x.T.reshape(-1)[::-2],
        lambda x: rl.cat([x, x[[2, 0]]]),
        lambda x: x.gather(1, plain % 4),
        lambda x: x[plain > 0],
        lambda x: x.scatter(1, plain[:, :1] % 4, 7),
        lambda x: F.pad(x, (1, 2), value=3),
        copy.deepcopy,
        lambda x: pickle.loads(pickle.dumps(x)),
        lambda x: rl.load(saved(lambda file: rl.save([plain.byte()[0, :3], x], file)))[1],
        lambda x: rl.tensor(x.tolist(), dtype=x.dtype),
    ]:
        assert move(x).dtype == dtype
        assert move(x).tolist() == move(plain).tolist()
    assert x[0, 0].item() == -6
    assert repr(x[2, 3]) == f"tensor(5{'.' if dtype.is_floating_point else ''}, dtype={dtype})"


@pytest.mark.parametrize("dtype", NARROW, ids=str)
def test_narrow_dtypes_take_no_arithmetic(dtype):
    x = rl.ones(2, 2, dtype=dtype)
    for compute in [
        lambda: x + 1,
        lambda: rl.ones(2) * x,
        lambda: x.mul_(2),
        lambda: x @ x,
        lambda: x.scatter_add(0, rl.zeros(1, 2).long(), x),
        *(x.exp, x.sum, x.mean, x.argmax, x.sort),
    ]:
        with pytest.raises(TypeError, match=rf"{dtype.name} \(shape .*\.(float|long)\(\)"):
            compute()


@pytest.mark.parametrize("name", ["float16", "int8", "int16"])
def test_numpy_shares_narrow_dtypes(name):
    array = np.arange(-3, 3).astype(name)
    tensor = rl.from_numpy(array[::-1])
    tensor[0] = 9
    assert tensor.dtype.name == name
    assert array[-1] == 9
    assert_array_equal(tensor.numpy(), array[::-1], strict=True)
    file = saved(lambda file: rl.save({"x": tensor}, file))
    assert_array_equal(safetensors.numpy.load(file)["x"], array[::-1], strict=True)


def test_numpy_has_no_bfloat16():
    with pytest.raises(TypeError, match="NumPy has no bfloat16"):
        rl.ones(2).bfloat16().numpy()


def test_a_number_is_rounded_before_it_is_compared():
    assert (rl.tensor([0.1]).half() == 0.1).all()
    assert not (rl.tensor([44]).char() == 300).any()


@pytest.mark.parametrize("dtype", [rl.float16, rl.bfloat16], ids=str)
def test_gradients_pass_through_narrow_floats(dtype):
    x = rl.ones(3, requires_grad=True)
    narrow = x.to(dtype)
    rl.cat([narrow[[0, 0, 1]], narrow.expand(2, 3).flatten()]).float().sum().backward()
    assert x.grad.tolist() == [4, 3, 2]


def test_a_model_is_stored_in_half_the_bytes():
    model = nn.Linear(100, 100)
    whole = saved(model.save)
    file = saved(copy.deepcopy(model).half().save)
    assert len(file) < 0.51 * len(whole)
    expected = model.weight.half().float()
    model.load(file)
    assert rl.equal(model.weight, expected)


@pytest.mark.opencl
def test_opencl_holds_float64_and_computes_in_int32():
    x = rl.linspace(0, 1, 4, dtype=rl.float64, device="opencl")
    assert x[[1, 2]].tolist() == [1 / 3, 2 / 3]
    assert rl.rand(2, dtype=rl.float64, device="opencl").float().max() < 1
    for compute in lambda: x + 1, lambda: x @ x, lambda: x.softmax(0), x.sum, x.argsort, x.half:
        with pytest.raises(TypeError, match="opencl"):
            compute()
    whole = rl.tensor([3, -7], dtype=rl.int32, device="opencl")
    assert ((whole * 2).amax().dtype, (whole // 2).tolist()) == (rl.int32, [1, -4])


@pytest.mark.parametrize("dtype", [np.float64, np.float16])
def test_a_parameter_from_an_array_is_float32(dtype):
    assert nn.Parameter(np.ones((3, 2), dtype)).dtype == rl.float32


def test_a_float64_model_keeps_the_digits_of_arrays():
    model = nn.Sequential(nn.Flatten(), nn.Linear(2, 1, bias=False)).double()
    nn.utils.vector_to_parameters(np.array([0.1, 0.0]), model.parameters())
    assert model(np.array([[0.3, 5.0]])).item() == 0.1 * 0.3
    nn.utils.vector_to_parameters(np.array([0.1, 0.0]), model.float().parameters())
    assert model[1].weight.dtype == rl.float32


@pytest.mark.parametrize(
    ("dtype", "fitting", "beyond"),
    [(rl.int8, -128, 128), (rl.uint8, 255, 256), (rl.int32, 2**31 - 1, 2**32 + 1)],
)
def test_a_number_does_not_wrap_around_to_fill_a_tensor(dtype, fitting, beyond):
    x = rl.full((1,), fitting, dtype=dtype)
    for fill in x.fill_, lambda value: rl.full((1,), value, dtype=dtype):
        with pytest.raises(ValueError, match="outside the range"):
            fill(beyond)
    assert x.item() == fitting
