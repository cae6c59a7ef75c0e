"""Tensors on the first OpenCL device: moving, mixing, converting, drawing, and bad values."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F
from tests.helpers import relative_error

pytestmark = pytest.mark.opencl

DTYPES = [rl.bool, rl.uint8, rl.int32, rl.int64, rl.float32, rl.float64]


def there(values):
    return rl.tensor(values, device="opencl")


def test_names():
    device = rl.device("opencl")
    assert rl.devices()[:2] == ["cpu", "opencl:0"]
    assert (
        device
        == rl.device("opencl:0")
        == rl.device("opencl", 0)
        == pickle.loads(pickle.dumps(device))
    )
    assert (device.type, device.index, str(device)) == ("opencl", 0, "opencl:0")
    assert repr(there([1.5])) == "tensor([1.5], device='opencl:0')"
    with pytest.raises(RuntimeError, match="no device 'opencl:99'; the last is 'opencl:"):
        rl.device("opencl:99")


def test_an_upload_is_a_copy_of_that_moment():
    values = np.zeros(1000, np.float32)
    busy = rl.rand(512, 512, device="opencl")
    moved = (busy @ busy, rl.from_numpy(values).to("opencl"))[1]
    values[:] = 1
    assert moved.sum().item() == 0


def test_copies_between_strided_windows_on_both_sides():
    host, device = rl.zeros(4, 6), rl.zeros(6, 4, device="opencl")
    device.T[1:3, ::2] = rl.arange(3)
    host[::2] = device.T[1:3]
    assert host.tolist() == [[0, 0, 1, 0, 2, 0], [0] * 6] * 2


def test_gradients_return_to_their_own_device():
    here, far = rl.ones(3, requires_grad=True), rl.ones(3, device="opencl", requires_grad=True)
    scale = rl.tensor(2.0, requires_grad=True)
    ((here.to("opencl") * far * scale).cpu() + here).sum().backward()
    assert (here.grad.tolist(), far.grad.tolist(), scale.grad.item()) == ([3] * 3, [2] * 3, 3)
    assert [x.grad.device.type for x in (here, far, scale)] == ["cpu", "opencl", "cpu"]


@pytest.mark.parametrize(
    "mix",
    [
        lambda x, y: x + y,
        lambda x, y: y.add_(x),
        lambda x, y: x * y.numpy(),
        lambda x, y: x @ y,
        lambda x, y: rl.cat([x, y]),
        lambda x, y: y[x.long()],
        lambda x, y: y.sum().add_(x.sum()),
        lambda x, y: nn.Linear(2, 2)(x),
        lambda x, y: setattr(x, "grad", y),
        lambda x, y: x.requires_grad_().backward(y),
    ],
)
def test_mixing_devices_is_an_error(mix):
    with pytest.raises(RuntimeError, match=r"(?=.*on cpu)(?=.*on opencl:0)"):
        mix(there([0.0, 1.0]), rl.ones(2))


@pytest.mark.parametrize("share", [rl.Tensor.numpy, np.asarray, np.from_dlpack, rl.Tensor.data_ptr])
def test_the_host_cannot_share_device_memory(share):
    with pytest.raises(TypeError, match=r"on opencl:0; copy it with cpu\(\) first"):
        share(there([1.0]))


def test_subscripts_and_single_numbers_may_come_from_the_host():
    x = there([1.0, 2.0, 3.0])
    x[[0, 1]] = [5.0, 4.0]
    assert (x[[2, 0]] * rl.tensor(2)).tolist() == [6, 10]
    assert x[np.array([True, False, True])].tolist() == [5, 3]


@pytest.mark.parametrize("source", DTYPES, ids=str)
def test_conversions_have_the_cpus_bits(source):
    numbers = np.random.default_rng(0).uniform(0, 255, 100)
    for target in DTYPES:
        extremes = {
            (rl.float64, rl.float32): [
                -np.inf,
                np.nan,
                1e300,
                -1e-300,
                -0.0,
                1 + 2.0**-24,
                1 + 2.0**-24 + 2.0**-50,
            ],
            (rl.float32, rl.float64): [np.inf, np.nan, -3e38, 2e-38, -0.0],
            (rl.float64, rl.int64): [-(2.0**62), 2.0**53 + 2, -0.9, -7.5],
            (rl.int64, rl.float64): [-(2**63), 2**63 - 1, 2**53 + 1, 2**53 + 3, -5],
        }.get((source, target), [0])
        x = rl.cat([rl.tensor(values, dtype=source) for values in (numbers, np.array(extremes))])
        assert_array_equal(
            x.to("opencl").to(target).cpu().numpy(), x.to(target).numpy(), strict=True
        )
    assert (
        rl.full((2,), 0.1, dtype=source, device="opencl").tolist()
        == rl.full((2,), 0.1, dtype=source).tolist()
    )


@pytest.mark.parametrize(
    ("make", "tolerance"),
    [
        (lambda **place: rl.rand(1001, **place), 0),
        (lambda **place: rl.randn(1001, **place), 1e-5),
        (lambda **place: rl.normal(1.0, 2.0, (9,), **place), 1e-5),
        (lambda **place: rl.randint(-5, 2**40, (1001,), **place), 0),
        (lambda **place: rl.randperm(100, **place), 0),
        (lambda **place: F.dropout(rl.ones(1001, **place)), 0),
        (lambda **place: rl.multinomial(rl.arange(9.0, **place), 5, True), 0),
        (lambda **place: rl.multinomial(rl.arange(9.0, **place), 5), 0),
        (lambda **place: rl.arange(2**40, 0, -(2**31), **place), 0),
        (lambda **place: rl.arange(-3, 2000, 0.1, **place), 1e-9),
        (lambda **place: rl.linspace(-1, 1, 101, **place), 1e-9),
        (lambda **place: rl.eye(3, **place), 0),
    ],
)
def test_one_seed_makes_the_same_numbers_on_both(make, tolerance):
    results = []
    for device in "opencl", "cpu":
        rl.manual_seed(5)
        results.append(make(device=device))
    assert results[0].device.type == "opencl"
    assert_allclose(results[0].cpu().numpy(), results[1].numpy(), rtol=0, atol=tolerance)


def test_repeated_indices_are_written_in_their_order():
    places, values = rl.randint(7, (5000,)), rl.randn(5000)
    operands = rl.zeros(7, device="opencl"), 0, places.to("opencl"), values.to("opencl")
    assert rl.scatter(*operands).tolist() == rl.zeros(7).scatter(0, places, values).tolist()
    exact = np.bincount(places.numpy(), values.numpy())
    assert relative_error(rl.scatter_add(*operands).cpu(), exact) < 1e-6


def test_long_sums_are_accurate():
    x = rl.rand(3_000_000)
    moved = x.to("opencl")
    exact = x.numpy().astype(np.float64)
    assert relative_error(moved.sum().cpu(), exact.sum()) < 1e-6
    assert relative_error((moved @ moved).cpu(), exact @ exact) < 1e-5
    assert relative_error(moved.softmax(0).cpu(), np.exp(exact) / np.exp(exact).sum()) < 1e-5


@pytest.mark.parametrize(
    "function",
    [
        rl.relu, rl.amax, rl.argmin, rl.sigmoid,
        lambda x: x.sort().values,
        lambda x: x.softmax(-1),
        lambda x: F.max_pool2d(x, 2),
        lambda x: F.group_norm(x, 2),
    ],
)  # fmt: skip
@pytest.mark.parametrize("special", [np.nan, -np.inf])
def test_special_values_come_out_as_on_the_cpu(function, special):
    x = rl.randn(2, 4, 6, 6)
    x[1, 2, 3, 4] = special
    assert_allclose(function(x.to("opencl")).cpu().numpy(), function(x).numpy(), atol=1e-5)


def test_a_product_overwrites_memory_that_was_full_of_nan():
    left, right = rl.randn(17, 5), rl.randn(5, 3)
    a, b = left.to("opencl"), right.to("opencl")
    spoiled = [rl.full((17, 3), np.nan, device="opencl") for _ in range(8)]
    del spoiled
    assert rl.empty(17, 3, device="opencl").isnan().all(), "the pool hands that memory out again"
    assert relative_error((a @ b).cpu(), left @ right) < 1e-6


@pytest.mark.parametrize("bad", [3, -4, 2**40, -(2**63)])
@pytest.mark.parametrize(
    "use",
    [
        F.cross_entropy,
        lambda x, i: F.embedding(i, x),
        lambda x, i: x[i],
        lambda x, i: x.gather(1, i[None]),
        lambda x, i: x.scatter_add(1, i[None], x[:1]),
        lambda x, i: x.clone().scatter_(1, i[None], 7.0),
    ],
)
def test_a_bad_index_is_an_error_at_the_next_read(use, bad):
    x, indices = rl.ones(3, 3, device="opencl", requires_grad=True), there([0, bad, 2])
    rl.synchronize("opencl")
    use(x, indices).sum().backward()
    with pytest.raises(IndexError, match=f"(label|index) {bad} is out of range"):
        x.tolist()
    assert x.tolist() == [[1] * 3] * 3
    assert x.grad.isfinite().all()


def test_a_bad_subscript_is_skipped():
    x, good, bad = rl.zeros(2, 3, device="opencl"), there([1, 1]), there([1, 9])
    for target, key in (x, (good, bad)), (x, (bad, good)), (x[:0], bad):
        target[key] = 5
        with pytest.raises(IndexError, match="is out of range"):
            rl.synchronize("opencl")
    assert x.tolist() == [[0, 0, 0], [0, 5, 0]]


def test_a_position_beyond_the_floats_is_exact():
    x = rl.zeros(2**24 + 4, device="opencl")
    x[-1] = 1
    assert x.argmax().item() == 2**24 + 3


def test_a_function_in_numpy_gives_its_result_back_to_the_device():
    class Twice(rl.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            return 2 * x.cpu().numpy()

        @staticmethod
        def backward(ctx, gradient):
            return 2 * gradient.cpu().numpy()

    x = there([1.0, 2.0]).requires_grad_()
    (Twice.apply(x) * x).sum().backward()
    assert (x.grad.tolist(), x.grad.device) == ([4, 8], x.device)


def test_copies_take_tensors_from_the_device(tmp_path):
    x = there([1.0, 2.0])
    assert rl.tensor([[x[0], x[1]]]).tolist() == [rl.FloatTensor(x).tolist()] == [[1, 2]]
    assert rl.tensor(x).device == x.device
    rl.data.write_image(tmp_path / "white.png", rl.ones(1, 2, 2, device="opencl"))
    assert rl.data.read_image(tmp_path / "white.png").tolist() == [[[1, 1]] * 2]


def test_gradients_on_two_devices_are_clipped_together():
    weights = [nn.Parameter(rl.zeros(1, device=place)) for place in ("opencl", "cpu")]
    weights[0].grad, weights[1].grad = there([3.0]), rl.tensor([4.0])
    assert nn.utils.clip_grad_norm_(weights, 1).item() == 5
    assert [weight.grad.item() for weight in weights] == pytest.approx([0.6, 0.8])


def test_a_bad_probability_is_an_error_at_the_next_read():
    loss = F.binary_cross_entropy(there([0.5, 1.5]), there([0.0, 1.0]))
    with pytest.raises(
        ValueError, match=r"the input must lie in \[0, 1\], but ranges from 0.5 to 1.5"
    ):
        loss.item()


def test_the_profile_gives_kernels_their_time():
    x = rl.rand(512, 512, device="opencl")
    (x @ x).relu().cpu()
    with rl.profile() as profile:
        (x @ x).relu().cpu()
    assert profile.rows[0].op == "matmul"


def test_a_cold_kernel_runs_through_the_host_and_is_counted():
    x = rl.arange(4000.0, device="opencl")[1000:1004]
    before = rl.device_activity(x.device)
    sums = x.cumsum(0)
    after = rl.device_activity(x.device)
    assert after.host_kernels - before.host_kernels == 1
    assert after.downloaded_bytes - before.downloaded_bytes == 16
    assert sums.device == x.device
    assert sums.tolist() == [1000, 2001, 3003, 4006]
