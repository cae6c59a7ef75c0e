"""At every size, a frozen model is right or says which sizes it takes. So is its ONNX form."""

import builtins
import io
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight import models, nn
from rushlight.nn import functional as F
from tests.graph.sized_models import PICTURES, SEQUENCES, Transformer, UNet, interpolated, padded
from tests.graph.test_freeze import disturbed
from tests.helpers import onnx_runner, relative_error


def all_forms(frozen, folder):
    """Functions from inputs to an array: the model, the one from its file, and ONNX Runtime."""
    loaded, exported = pickle.loads(pickle.dumps(frozen)), onnx_runner(frozen, folder)
    assert loaded.requirements == frozen.requirements
    return frozen, loaded, lambda *inputs: exported(inputs)[0]


def check(model, forms, taken=(), refused=()):
    for x in taken:
        expected = model(x.clone()).detach().numpy()
        for form in forms:
            assert relative_error(form(x), expected) < 2e-5
    for x in refused:
        for form in forms[:2]:
            with pytest.raises(rl.ShapeError, match=r"does not take .* It takes sizes where"):
                form(x)
        with pytest.raises(Exception, match="ONNXRuntimeError"):
            forms[2](x)


def pictures(*sizes):
    return [rl.randn(batch, 3, height, width) for batch, height, width in sizes]


def test_a_transformer_takes_any_length_that_it_has_positions_for(tmp_path):
    model = Transformer()
    frozen = rl.freeze(model, rl.randint(11, (1, 8)), dynamic_dims=SEQUENCES)
    assert frozen.requirements == ["time <= 40"]
    assert frozen.dynamic_dims == [SEQUENCES]
    assert frozen.outputs == [((None, None, 11), rl.float32)]
    taken = [rl.randint(11, shape) for shape in [(1, 1), (2, 2), (8, 8), (3, 17), (1, 40), (70, 5)]]
    check(model, all_forms(frozen, tmp_path), taken, [rl.randint(11, (1, 41))])


def test_a_resnet_takes_any_picture(tmp_path):
    model = disturbed(models.resnet(3, 32, 32, 5))
    model.save(tmp_path / "model", rl.zeros(1, 3, 32, 32), dynamic_dims=PICTURES)
    frozen = rl.load_model(tmp_path / "model")
    assert frozen.requirements == []
    check(
        model,
        all_forms(frozen, tmp_path),
        pictures((1, 1, 1), (2, 32, 32), (1, 45, 18), (3, 7, 64)),
    )


@pytest.mark.parametrize("join", [interpolated, padded])
def test_a_u_net_takes_any_picture(join, tmp_path):
    model = disturbed(UNet(join))
    frozen = rl.freeze(model, rl.zeros(1, 3, 16, 16), dynamic_dims=PICTURES)
    assert set(frozen.requirements) == {
        f"2 <= {side}{half}" for side in ("height", "width") for half in ("", " // 2")
    }
    check(
        model,
        all_forms(frozen, tmp_path),
        pictures((1, 4, 4), (2, 13, 22), (1, 31, 7), (1, 40, 24)),
    )


def test_a_u_net_that_needs_multiples_says_so(tmp_path):
    model = disturbed(UNet(lambda x, skip: x))
    frozen = rl.freeze(model, rl.zeros(1, 3, 16, 16), dynamic_dims=PICTURES)
    assert "2 * (height // 2) == height" in frozen.requirements
    check(
        model, all_forms(frozen, tmp_path), pictures((2, 4, 36)), pictures((1, 18, 16), (1, 8, 9))
    )


def test_weights_are_packed_once_for_all_pictures():
    layers = nn.Sequential(nn.Conv2d(64, 64, 3, padding=1), nn.Conv2d(64, 64, 5, 2, 2))
    frozen = rl.freeze(layers, rl.zeros(1, 64, 16, 16), dynamic_dims=PICTURES)
    frozen(rl.zeros(1, 64, 16, 16))
    live = rl.memory_stats().live_bytes
    for size in range(1, 12):
        x = rl.randn(1, 64, size, 13 - size)
        assert relative_error(frozen(x), layers(x).detach()) < 1e-5
    del x
    assert rl.memory_stats().live_bytes - live < layers[0].weight.numpy().nbytes / 2


@pytest.mark.parametrize("channels", [3, 32])
def test_a_transposed_result_may_be_shorter_than_the_stride(channels):
    layer = nn.ConvTranspose2d(4, channels, 3, 3, 1)
    frozen = rl.freeze(layer, rl.zeros(1, 4, 5, 5), dynamic_dims=PICTURES)
    for size in (1, 1), (1, 4), (4, 1), (2, 7):
        x = rl.randn(2, 4, *size)
        assert relative_error(frozen(x), layer(x).detach()) < 1e-5


TABLE = rl.arange(24.0).view(12, 2)
ALL = range(1, 21)


class Scale(nn.Module):
    def forward(self, x, length):
        return x * 2 if length > 9 else x / length


def doubled_if(condition):
    return lambda x: x * 2 if condition(x) else x * 3


# Passes over (time, 2), frozen at a length of 6, and the lengths up to 20 that each then takes.
PASSES = {
    "root": (lambda x: x * x.shape[0] ** -0.5, ALL),
    "mean": (lambda x: x.sum(0) / x.numel() + x.shape.numel(), ALL),
    "variance": (lambda x: x.var(), ALL),
    "half": (lambda x: x[: len(x) // 2], ALL),
    "rounded up": (lambda x: x[: math.ceil(len(x) / 3)], range(1, 21)),
    "every third": (lambda x: x[::3] + x[::-3], ALL),
    "square": (lambda x: rl.ones(len(x) ** 2) * x.mean(), ALL),
    "padded to a multiple": (lambda x: F.pad(x, [0, 0, 0, -len(x) % 4]).view(-1, 8), ALL),
    "halves of steps": (lambda x: rl.arange(0, len(x), 0.5) + x[0, 0], ALL),
    "one window": (lambda x: F.avg_pool2d(x[None], x.shape), ALL),
    "broadcast": (lambda x: x[:, None] * x + x[:1], ALL),
    "is an int": (lambda x: x.view(len(x), 2) if isinstance(len(x), int) else -x, ALL),
    "fixed size as an int": (lambda x: sum(x[:, i] for i in range(x.size(1))), ALL),
    "greater": (doubled_if(lambda x: x.shape[0] > 8), range(1, 9)),
    "far greater": (doubled_if(lambda x: x.size(0) * 2 > 40_000), ALL),
    "equal": (doubled_if(lambda x: len(x) == 2), set(ALL) - {2}),
    "shapes": (doubled_if(lambda x: x.shape == (17, 2)), set(ALL) - {17}),
    "odd": (doubled_if(lambda x: len(x) % 2), ALL[1::2]),
    "min": (lambda x: x / min(len(x), 7), range(1, 8)),
    "through a module": (lambda x: Scale()(x, len(x)), range(1, 10)),
    "table": (lambda x: x + TABLE[: len(x)], range(1, 13)),
    "first rows": (lambda x: x[:8], range(1, 9)),
    "last rows": (lambda x: x[-4:], range(4, 21)),
    "third last": (lambda x: x[-3], range(3, 21)),
    "written slice": (lambda x: (x * 1)[2:9].mul_(2), range(2, 10)),
    "squeezed": (lambda x: x.squeeze().softmax(0), range(2, 21)),
    "int": (doubled_if(lambda x: int(x.size(0)) == 13), set(ALL) - {13}),
    "float": (lambda x: x / math.sqrt(len(x)), ALL),
    "NumPy": (lambda x: x.view(np.prod(x.shape)), ALL),
    "hash": (doubled_if(lambda x: len(x) in {3, 19}), set(ALL) - {3, 19}),
    "text": (doubled_if(lambda x: "5" in f"{len(x)}"), set(ALL) - {5, 15}),
    "stride": (doubled_if(lambda x: x.T.contiguous().stride(0) == 11), set(ALL) - {11}),
    "parts": (lambda x: x.relu() if len(x.split(10)) > 1 else x, range(1, 11)),
    "rows": (doubled_if(lambda x: len(x.unbind()) == 18), set(ALL) - {18}),
    "values": (doubled_if(lambda x: rl.ones_like(x).sum() == 20), set(ALL) - {10}),
}


@pytest.mark.parametrize(("forward", "lengths"), PASSES.values(), ids=PASSES)
def test_a_pass_takes_the_lengths_at_which_it_is_right(forward, lengths, tmp_path):
    frozen = rl.freeze(forward, rl.randn(6, 2), dynamic_dims={0: "time"}, check_sizes={"time": ALL})
    taken, refused = (
        [rl.randn(n, 2) for n in ALL if (n in lengths) == want] for want in (True, False)
    )
    check(forward, all_forms(frozen, tmp_path), taken, refused)
    assert builtins.len.__module__ == "builtins"


def test_a_branch_on_the_default_batch_is_a_condition():
    model, x = nn.Sequential(nn.Conv2d(3, 4, 3), nn.Flatten()), rl.randn(9, 3, 6, 6)
    frozen = rl.freeze(lambda x: model(x) * 2 if len(x) > 8 else model(x), x[:1])
    assert relative_error(frozen(x[:8]), model(x[:8]).detach()) < 1e-5
    with pytest.raises(rl.ShapeError, match=r"not take batch size 9\. It takes .* batch <= 8$"):
        frozen(x)
    frozen = rl.freeze(lambda x: model(x) * 2 if len(x) == 2 else model(x), x[:1])
    assert frozen.requirements == ["batch != 2"]


def test_a_pass_that_tells_a_followed_size_from_an_int_is_refused():
    with pytest.raises(NotImplementedError, match="once its sizes carry formulas"):
        rl.freeze(lambda x: x.relu() if type(len(x)) is int else x, rl.ones(2, 3))


def test_reading_the_batch_size_leaves_it_free():
    frozen = rl.freeze(lambda x: x.view(len(x), -1) / x.size(0), rl.ones(1, 2, 2))
    assert frozen.requirements == []
    assert frozen(rl.ones(77_777, 2, 2)).shape == (77_777, 4)


def test_a_bare_squeeze_keeps_the_default_batch_where_that_changes_no_value():
    assert rl.freeze(lambda x: x.squeeze() * 2, rl.ones(1, 1, 3))(rl.ones(1, 1, 3)).shape == (1, 3)
    assert rl.freeze(lambda x: x.squeeze().sum(0), rl.ones(2, 3)).requirements == ["batch != 1"]


def test_a_plain_batch_size_is_checked_at_many_sizes():
    frozen = rl.freeze(lambda x: x.view(int(x.size(0)), -1), rl.ones(1, 2, 2))
    assert frozen.requirements[0].startswith("batch is one of 1 to 1024, 2000, 2048")
    assert frozen(rl.ones(10_000, 2, 2)).shape == (10_000, 4)
    with pytest.raises(rl.ShapeError, match=r"batch is one of .* check_sizes"):
        frozen(rl.ones(1025, 2, 2))


def test_plain_sizes_are_checked_together():
    forward = doubled_if(lambda x: (int(x.size(0)), int(x.size(1))) == (2, 5))
    sizes = {"batch": range(1, 5), "time": range(1, 7)}
    frozen = rl.freeze(forward, rl.ones(3, 4), dynamic_dims=SEQUENCES, check_sizes=sizes)
    assert frozen.requirements == ["batch is one of 1 to 4", "time is one of 1 to 4, 6"]


def test_a_plain_size_that_meets_another_makes_that_plain_too():
    forward = doubled_if(lambda x: x.size(1) > 10 * int(x.size(0)))
    sizes = {"batch": range(1, 5), "time": range(1, 25)}
    frozen = rl.freeze(forward, rl.ones(3, 4), dynamic_dims=SEQUENCES, check_sizes=sizes)
    assert frozen(rl.ones(1, 10))[0, 0] == 3
    with pytest.raises(rl.ShapeError, match="does not take"):
        frozen(rl.ones(1, 11))


def test_equal_names_are_equal_sizes(tmp_path):
    def forward(queries, keys, gain):
        return queries @ keys.transpose(1, 2) * gain

    names = [{0: "batch", 1: "queries"}, {0: "batch", -2: "keys"}, None]
    example = rl.randn(2, 4, 3), rl.randn(2, 4, 3), rl.ones(1)
    frozen = rl.freeze(forward, example, dynamic_dims=names)
    inputs = rl.randn(5, 2, 3), rl.randn(5, 7, 3), rl.randn(1)
    for form in all_forms(frozen, tmp_path):
        assert_allclose(form(*inputs), forward(*inputs), atol=1e-5)
        with pytest.raises(Exception, match=r"equal names are equal|every batch is the same"):
            form(inputs[0], inputs[1][:1], inputs[2])


def test_the_exported_file_names_its_dimensions():
    import onnx

    file = io.BytesIO()
    rl.export_onnx(nn.Linear(3, 2), rl.ones(1, 4, 3), file, dynamic_dims=SEQUENCES)
    graph = onnx.load_from_string(file.getvalue()).graph
    assert list(map(onnx.helper.printable_value_info, [*graph.input, *graph.output])) == [
        "%input[FLOAT, batchxtimex3]",
        "%output[FLOAT, batchxtimex2]",
    ]


def test_a_model_keeps_nothing_of_the_trial_runs():
    class Keeping(nn.Module):
        def __init__(self):
            super().__init__()
            self.ramps, self.lengths = {}, []

        def forward(self, x):
            self.lengths.append(len(x))
            self.ramps[len(self.lengths)] = rl.arange(len(x))
            self.last = x * 0 + 5
            return x + 1

    model = Keeping()
    rl.freeze(model, rl.ones(4))
    assert model.last.tolist() == [5] * 4
    assert [ramp.tolist() for ramp in model.ramps.values()] == [[*range(n)] for n in model.lengths]


def test_threads_run_more_lengths_than_there_are_plans():
    frozen = rl.freeze(lambda x: x * 2 + len(x), rl.ones(3), dynamic_dims={0: "time"})
    lengths = [*range(1, 100)] * 3
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda n: frozen(rl.ones(n)).tolist(), lengths)
    assert list(results) == [[n + 2] * n for n in lengths]


REFUSALS = {
    "loop": (lambda x: sum(x[:, t] for t in range(x.shape[1])), "other steps at .*time = 5"),
    "NumPy's mask": (lambda x: x @ np.tri(x.shape[1], dtype=np.float32), "another tensor"),
    "tensor": (lambda x: x / rl.tensor(x.size(1)), "another tensor"),
    "only here": (doubled_if(lambda x: x.size(1) == 4), "other steps at .*time = 5"),
    "fixed": (lambda x: x.view(-1, 2, 2).sum(0) + x[0].view(2, 2), "fails at .*time = 5"),
}


@pytest.mark.parametrize(("forward", "reason"), REFUSALS.values(), ids=REFUSALS)
def test_a_dimension_that_cannot_vary_is_refused(forward, reason):
    with pytest.raises(NotImplementedError, match=f"^freeze: .*{reason}.*Check the dynamic_dims"):
        rl.freeze(forward, rl.ones(2, 4), dynamic_dims=SEQUENCES)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dynamic_dims": {2: "time"}}, "dim 2"),
        ({"dynamic_dims": {1: "time", -1: "length"}}, "exactly one name"),
        ({"dynamic_dims": {0: "side", 1: "side"}}, "one size of at least 1 for 'side'"),
        ({"dynamic_dims": [SEQUENCES, None]}, "each of the 1 inputs, but has 2"),
        ({"dynamic_dims": SEQUENCES, "dynamic_batch": False}, "takes the place of"),
        ({"dynamic_dims": ["batch"]}, "must be a dict from dims"),
        ({"check_sizes": {"time": [1]}}, "'time', which is no dynamic dimension"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(RuntimeError, match=message):
        rl.freeze(rl.relu, rl.ones(2, 4), **options)


@pytest.mark.parametrize("writes_the_copy", [True, False])
@pytest.mark.parametrize(
    ("part_of", "aliasing_batch"),
    [
        (lambda h: h[::2].contiguous(), 2),
        (lambda h: h[1:, :2].reshape(-1), 2),
        (lambda h: h[4:].t().contiguous()[:2].contiguous(), 5),
    ],
)
def test_a_copy_that_is_a_view_at_some_size(part_of, aliasing_batch, writes_the_copy, tmp_path):
    def forward(x):
        h = x * 2
        part = part_of(h)
        (part if writes_the_copy else h).add_(1)
        return h + part.sum()

    forms = all_forms(rl.freeze(forward, rl.ones(8, 4)), tmp_path)
    check(forward, forms, [rl.randn(6, 4), rl.randn(33, 4)], [rl.randn(aliasing_batch, 4)])


def test_a_write_to_a_copy_alone_leaves_the_sizes_open():
    frozen = rl.freeze(lambda x: x.t().contiguous().add_(1), rl.ones(8, 4))
    assert frozen(rl.ones(1501, 4)).shape == (4, 1501)


@pytest.mark.parametrize("spread", [lambda x: x.var(0, correction=3), lambda x: x[2:].std(0)])
def test_a_variance_of_too_few_values(spread):
    frozen = rl.freeze(spread, rl.randn(8, 4))
    for x in rl.randn(2, 4), rl.randn(3, 4), rl.randn(9, 4):
        assert_allclose(frozen(x), spread(x), rtol=1e-5)


@pytest.mark.parametrize(
    "forward",
    [
        lambda x: F.max_pool2d(x, 3, 2),
        lambda x: F.avg_pool2d(x, 2).mean((2, 3)),
        lambda x: F.pad(x, (2, 2, 2, 2), mode="circular"),
    ],
)
def test_a_picture_that_is_too_small_is_refused_in_every_form(forward, tmp_path):
    frozen = rl.freeze(forward, rl.zeros(2, 3, 12, 12), dynamic_dims=PICTURES)
    check(forward, all_forms(frozen, tmp_path), pictures((1, 3, 4)), pictures((1, 1, 1), (2, 9, 1)))


def test_a_group_norm_takes_an_empty_batch_of_any_pictures(tmp_path):
    frozen = rl.freeze(nn.GroupNorm(1, 3), rl.zeros(2, 3, 12, 12), dynamic_dims=PICTURES)
    for form in all_forms(frozen, tmp_path):
        assert form(rl.zeros(0, 3, 5, 7)).shape == (0, 3, 5, 7)


def test_numpy_may_ask_for_a_shape():
    frozen = rl.freeze(lambda x: x.view(np.shape(x)[0], -1), rl.zeros(2, 3, 4))
    assert frozen(rl.zeros(1501, 3, 4)).shape == (1501, 12)
