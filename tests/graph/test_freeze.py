"""Whole forward passes, frozen and exported: they follow the batch size, or are refused."""

import copy
import functools
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rushlight as rl
from benchmarks.workloads import WORKLOADS
from rushlight import classic, nn
from rushlight.nn import functional as F
from tests.helpers import onnx_outputs, relative_error

IMAGE = (4, 6, 5)


def disturbed(model):
    """With statistics and scales that are not the neutral ones of a new model."""
    for name, tensor in model.state_dict().items():
        if tensor.ndim == 1:
            tensor.uniform_(0.5, 1.5) if "var" in name else tensor.normal_(0.3, 0.5)
    return model.eval()


def assert_follows_the_batch(model, sample, folder, batches=(1, 2, 5, 33)):
    frozen = rl.freeze(model, rl.randn(2, *sample))
    for batch in batches:
        x = rl.randn(batch, *sample)
        expected = model(x.clone()).detach().numpy()
        assert relative_error(frozen(x), expected) < 1e-5
        assert relative_error(onnx_outputs(frozen, [x], folder)[0], expected) < 1e-5


@pytest.mark.parametrize("name", WORKLOADS)
def test_the_workloads(name, tmp_path):
    model, _ = WORKLOADS[name].build(nn)
    batches = 1, WORKLOADS[name].batch_size
    assert_follows_the_batch(disturbed(model), WORKLOADS[name].input_shape, tmp_path, batches)


CLASSIC = {
    "FC": lambda: nn.Sequential(classic.FC(120, 7), classic.BIAS(7, True), classic.LEAKY_RELU()),
    "CONV": lambda: classic.CONV(4, 3, (3, 2), (2, 1), 1, padding_value=-1.5),
    "DECONV": lambda: nn.Sequential(classic.DECONV(4, 3, 4, 2, 1), classic.BN(3), classic.RELU()),
    "BIAS": lambda: classic.BIAS(4),
    "max POOLING": lambda: classic.POOLING(3, "max", 2),
    "mean POOLING": lambda: classic.POOLING(3, "mean", 1),
    "sparse POOLING": lambda: classic.POOLING(2, "mean", 4),
    "EXT": lambda: classic.EXT((2, 3)),
    "BN": lambda: classic.BN(4),
    "GN": lambda: classic.GN(4, 3),
    "SOFTMAX": classic.SOFTMAX,
    "RELU": lambda: classic.RELU(inplace=True),
    "LEAKY_RELU": lambda: classic.LEAKY_RELU(inplace=True),
    "SIGMOID": lambda: classic.SIGMOID(inplace=True),
    "TANH": classic.TANH,
}


@pytest.mark.parametrize("make", CLASSIC.values(), ids=CLASSIC)
def test_the_classic_layers(make, tmp_path):
    assert_follows_the_batch(disturbed(make()), IMAGE, tmp_path)


def test_that_table_has_every_classic_layer():
    classes = vars(classic)
    layers = {n for n, c in classes.items() if isinstance(c, type) and issubclass(c, nn.Module)}
    assert layers == {name.split()[-1] for name in CLASSIC}


def filled_in_a_loop(x):
    out = rl.empty(len(x), 4, 5)
    state = rl.zeros(x.size(0), 5)
    for step in range(4):
        state = rl.tanh(state + x[:, step, 0])
        out[:, step] = state
    return out


def written_through_views(x):
    y = x * 1
    flat = y.view(len(y), -1)
    y.transpose(1, 3)[:, ::2].relu_()
    y.detach()[-1, 0] += 2
    flat[:, rl.tensor([3, 1])] = 7
    return flat + y.sum()


def made_through_numpy(x):
    weights = rl.zeros(5)
    weights.numpy()[2] = 3
    return x * weights + np.arange(5, dtype=np.float32)


PASSES = {
    "view": lambda x: x.view(x.size(0), -1),
    "merged batch": lambda x: x.reshape(len(x) * 4, 30).sum(1).view(len(x), 4),
    "batch last": lambda x: x.permute(1, 2, 3, 0).softmax(-1),
    "divided by the batch": lambda x: x.sum(0) / len(x) + x.mean() * (0.5 * len(x)),
    "rows by position": lambda x: x[rl.arange(len(x)), x[:, :, 0, 0].argmax(1)],
    "reversed batch": lambda x: x.flip(0) + x[-1] + rl.linspace(0, 1, len(x))[:, None, None, None],
    "pairs": lambda x: x.flatten(1) @ x.flatten(1).T + rl.eye(len(x)),
    "doubled batch": lambda x: rl.cat([x, -x]).repeat(2, 1, 1, 1)[len(x) :],
    "expanded": lambda x: rl.ones(1, 2).expand(len(x), -1) + x[:, 0, 0, :2],
    "input changed": lambda x: x.mul_(2).add_(1),
    "input itself": lambda x: x,
    "masked": lambda x: rl.where(x > 0, x, x.exp()).masked_fill(x < -1, 0),
    "batch statistics": lambda x: F.batch_norm(x, None, None, training=True),
    "classic functions": lambda x: classic.dcat(
        classic.toshape(x, 3, 8, 3), classic.reshape(x, 5, 8, 3)
    ),
    "loop": filled_in_a_loop,
    "views": written_through_views,
    "numpy constants": made_through_numpy,
}


@pytest.mark.parametrize("forward", PASSES.values(), ids=PASSES)
def test_any_batch_size_runs(forward, tmp_path):
    assert_follows_the_batch(forward, IMAGE, tmp_path)


class Fusions(nn.Module):
    """Chains that may be fused, beside ones that only look so."""

    def __init__(self, channels):
        super().__init__()
        self.first, self.second = nn.Conv2d(4, channels, 3, padding=1), nn.Conv2d(4, channels, 1)
        self.up = nn.ConvTranspose2d(channels, 2 * channels, 3, 2, groups=channels)
        self.norms = [nn.BatchNorm2d(c) for c in (channels, channels, 2 * channels)]
        self.shared = nn.Linear(5, 5)
        self.gain, self.row = nn.Parameter(rl.randn(channels, 1, 1)), nn.Parameter(rl.randn(5))

    def forward(self, x):
        seen = self.first(x)
        joined = F.silu(self.norms[0](self.first(x)) + self.norms[1](self.second(x)))
        parts = [
            seen + seen.relu(),
            self.gain - self.second(x),
            (self.second(x) * self.row).tanh(),
            ((self.second(x) - self.gain) / 3).clamp(0, 0.2) * 2,
            (self.second(x) + joined) * self.gain,
            self.second(x) + x[:, :1],
            self.norms[2](self.up(joined)).sigmoid(),
            self.shared(self.shared(x) * self.row + x).relu(),
            F.leaky_relu(self.norms[0](joined), 0.2),
            (x.flatten(0, 2) @ self.shared.weight + self.row).view(len(x), -1),
        ]
        return rl.cat([part.flatten(1) for part in parts], 1)


@pytest.mark.parametrize("channels", [1, 5, 16, 70])
def test_fusion_changes_no_result(channels, tmp_path):
    assert_follows_the_batch(disturbed(Fusions(channels)), IMAGE, tmp_path)


@pytest.mark.parametrize("features", [(3, 1), (100, 3), (7, 12), (1100, 70), (64, 200)])
def test_a_packed_linear_layer_gives_each_row_the_same_bits_in_any_batch(features):
    layer = nn.Sequential(nn.Linear(*features), nn.GELU())
    x = rl.randn(61, features[0])
    frozen = rl.freeze(layer, x)
    assert relative_error(frozen(x), layer(x).detach()) < 1e-5
    assert_array_equal(rl.cat([frozen(part) for part in x.split(7)]), frozen(x))


@pytest.mark.parametrize("seed", range(40))
def test_random_writes_through_random_views(seed, tmp_path):
    def forward(x):
        choose = random.Random(seed).choice
        alive = [x * 1]
        for _ in range(12):
            t = choose(alive)
            sliced = (
                t[:, choose([slice(1, None), slice(None, None, -2), slice(2)])]
                if t.ndim > 1 and t.size(1) > 1
                else t
            )
            views = [sliced, t.detach(), t.unsqueeze(1) if t.ndim < 5 else t]
            views += [t.transpose(1, -1), t[:, -1]] if t.ndim > 1 else []
            alive.append(choose(views))
            choose([lambda v: v.mul_(-0.5), rl.Tensor.sin_, lambda v: v.copy_(v.mean())])(
                choose(alive)
            )
        return rl.cat([t.reshape(len(x), -1) for t in alive], 1)

    assert_follows_the_batch(forward, IMAGE, tmp_path, [1, 6])


def test_several_inputs_and_outputs_keep_their_form(tmp_path):
    def forward(x, labels, table):
        return {"rows": table[labels] + x, "rest": (x.argmax(1), [None, x > 0], table)}

    frozen = rl.freeze(forward, (rl.randn(2, 3), rl.tensor([0, 4]), rl.randn(5, 3)))
    assert frozen.inputs == [((None, 3), rl.float32), ((None,), rl.int64), ((5, 3), rl.float32)]
    assert [shape for shape, _ in frozen.outputs] == [(None, 3), (None,), (None, 3), (5, 3)]
    inputs = rl.randn(7, 3), rl.randint(5, (7,)), rl.randn(5, 3)
    expected = forward(*inputs)
    assert repr(frozen(*inputs)) == repr(copy.deepcopy(frozen)(*inputs)) == repr(expected)
    assert_array_equal(onnx_outputs(frozen, inputs, tmp_path)[0], expected["rows"])
    with pytest.raises(IndexError, match="index 5"):
        frozen(inputs[0], rl.full((7,), 5), inputs[2])


def test_the_batch_may_be_any_dimension_or_none(tmp_path):
    def forward(x, state, gain):
        return (x * gain + state).max(0)

    example = rl.randn(1, 3), rl.randn(2, 1, 3), rl.randn(1, 3)
    frozen = rl.freeze(forward, example, batch_dims=(0, 1, None))
    inputs = rl.randn(5, 3), rl.randn(2, 5, 3), rl.randn(1, 3)
    assert_array_equal(frozen(*inputs).indices, forward(*inputs).indices)
    assert_array_equal(onnx_outputs(frozen, inputs, tmp_path)[0], forward(*inputs).values)


def test_a_modules_method_is_frozen_in_evaluation_mode():
    model, x = nn.Sequential(nn.Dropout(), nn.BatchNorm1d(3)), rl.randn(4, 3)
    assert relative_error(rl.freeze(model.forward, x)(x), model.eval()(x).detach()) < 1e-6


def test_values_at_the_edge_of_their_range_stay_inside_it():
    frozen = rl.freeze(lambda x: rl.eye(256)[(x * 255.9).long()], rl.tensor([0, 0.9999, 1]))
    assert frozen(rl.tensor([0.5])).argmax() == 127


def test_a_frozen_model_stands_alone_and_leaves_its_source_as_it_was():
    model = nn.Sequential(nn.Linear(3, 4), nn.BatchNorm1d(4), nn.Dropout(), nn.ReLU(inplace=True))
    model[3].eval()
    state, generator = copy.deepcopy(model.state_dict()), rl.get_rng_state()
    frozen = rl.freeze(model, np.ones((1, 3)))
    assert [module.training for module in model.modules()] == [True, True, True, True, False]
    assert all(rl.equal(tensor, state[name]) for name, tensor in model.state_dict().items())
    assert rl.equal(rl.get_rng_state(), generator)

    x = rl.randn(5, 3)
    before, first = x.clone(), frozen(x)
    assert relative_error(first, model.eval()(x).detach()) < 1e-5
    for parameter in model.parameters():
        parameter.numpy()[...] = 0
    assert rl.equal(frozen(x), first)
    assert rl.equal(frozen(x.T.contiguous().T.double()), first)
    assert rl.equal(x, before)
    assert not first.requires_grad
    assert frozen(rl.zeros(0, 3)).shape == (0, 4)


def test_the_result_depends_on_neither_threads_nor_the_workspace_limit():
    model, _ = WORKLOADS["resnet8"].build(nn)
    x = rl.randn(100, 3, 32, 32)
    expected = [rl.freeze(model, x[:1])(x[:batch]) for batch in (1, 3, 100)]
    frozen = rl.freeze(model, x[:1])
    with ThreadPoolExecutor(8) as pool:
        results = list(pool.map(frozen, [x[:batch] for batch in (1, 3, 100) * 8]))
    assert all(map(rl.equal, results, expected * 8, strict=True))
    rl.set_num_threads(5)
    rl.set_workspace_limit(200_000)
    try:
        assert rl.equal(frozen(x[:3]), expected[1])
    finally:
        rl.set_workspace_limit(None)


def test_buffers_are_shared_and_given_back():
    layers = [layer for _ in range(20) for layer in (nn.Linear(256, 256), nn.Tanh())]
    x = rl.randn(4096, 256)
    frozen = rl.freeze(nn.Sequential(*layers), x[:1])
    frozen(x[:1])
    live = rl.memory_stats().live_bytes
    rl.reset_peak_memory()
    frozen(x)
    assert rl.memory_stats().peak_bytes - live < 3.5 * x.numpy().nbytes
    assert rl.memory_stats().live_bytes - live < x.numpy().nbytes / 2


class Doubling(rl.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return 2 * x


class Remembering(nn.Module):
    last = 0

    def forward(self, x):
        self.last = x.mean() + self.last
        return x + self.last


class Counting(nn.Module):
    def __init__(self, in_place=True):
        super().__init__()
        self.in_place = in_place
        self.register_buffer("calls", rl.zeros(1), persistent=not in_place)

    def forward(self, x):
        self.calls = self.calls.add_(1) if self.in_place else self.calls + 1
        return x


def swallowing(x):
    try:
        return x * x.max().item()
    except NotImplementedError:
        return x


def on_another_thread(x):
    with ThreadPoolExecutor(1) as pool:
        return x + pool.submit(x.mean).result()


REFUSALS = {
    "branch": (lambda x: x if x.sum() > 0 else -x, "depends on the values"),
    "numpy": (lambda x: rl.tensor(np.sin(x)), "depends on the values"),
    "mask": (lambda x: x[x > 0], "depends on the values"),
    "swallowed": (swallowing, "depends on the values"),
    "Function": (Doubling.apply, "the Python op Doubling"),
    "noise": (lambda x: x + rl.randn_like(x), "random numbers"),
    "NumPy's noise": (lambda x: x + np.random.default_rng().random(3), "changes from call to call"),
    "thread": (on_another_thread, "changes from call to call"),
    "loop over samples": (
        lambda x: rl.stack([row * 2 for row in x]),
        "other steps at batch size 3",
    ),
    "pairs only": (lambda x: x + 1 if len(x) == 2 else x, "other steps at batch size 3"),
    "assigned buffer": (Counting(in_place=False), "changes 'calls'"),
    "fixed size": (lambda x: x.view(2, 3), r"fails at batch size 3: view: shape \[2, 3\]"),
    "state": (Remembering(), "kept from an earlier call"),
    "buffer": (Counting(), "changes 'calls'"),
    "training": (functools.partial(nn.BatchNorm1d(3)), "training mode"),
    "number": (lambda x: (x, 3), "must return tensors"),
    "nothing": (lambda x: None, "returns no tensor"),
    "frozen twice": (rl.freeze(rl.relu, rl.ones(1, 3)), "already frozen"),
}


@pytest.mark.parametrize(("forward", "reason"), REFUSALS.values(), ids=REFUSALS)
def test_what_no_graph_can_say_is_refused(forward, reason):
    with pytest.raises(NotImplementedError, match=f"^freeze: .*{reason}"):
        rl.freeze(forward, rl.ones(2, 3))
    assert rl.is_grad_enabled()
    assert (rl.ones(2) * 2).sum().item() == 4


def test_a_pass_for_one_batch_size_can_be_frozen_for_that():
    frozen = rl.freeze(lambda x: x.view(2, 3)[:1], rl.ones(6, 1), dynamic_batch=False)
    assert frozen(rl.arange(6.0)[:, None]).tolist() == [[0, 1, 2]]
    with pytest.raises(ValueError, match=r"must have shape \[6, 1\], but has shape \[5, 1\]"):
        frozen(rl.ones(5, 1))


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ([rl.ones(2, 4)], r"must have shape \[batch, 3\], but has shape \[2, 4\]"),
        ([rl.ones(3)], r"must have shape \[batch, 3\]"),
        ([rl.ones(2, 3, dtype=rl.uint8)], "must be float32, but is uint8"),
        ([], "takes 1 inputs, but got 0"),
        (["text"], "must be a tensor, but got str"),
    ],
)
def test_wrong_inputs_are_named(inputs, message):
    with pytest.raises(RuntimeError, match=message):
        rl.freeze(nn.Linear(3, 2), rl.ones(1, 3))(*inputs)


def test_the_exported_file_names_its_batch_outputs_and_classes(tmp_path):
    import onnx

    layer = nn.Linear(3, 2)
    frozen = rl.freeze(lambda x: {"scores": layer(x)}, rl.ones(1, 3), classes=["no", "yes"])
    rl.export_onnx(frozen, None, tmp_path / "frozen.onnx")
    rl.export_onnx(layer, rl.ones(1, 3), tmp_path / "layer.onnx")
    first, second = onnx.load(tmp_path / "frozen.onnx"), onnx.load(tmp_path / "layer.onnx")
    assert [
        onnx.helper.printable_value_info(port) for port in (*first.graph.input, *first.graph.output)
    ] == [
        "%input[FLOAT, batchx3]",
        "%scores[FLOAT, batchx2]",
    ]
    assert {entry.key: entry.value for entry in first.metadata_props} == {
        "classes": '["no", "yes"]'
    }
    assert [tensor.name for tensor in second.graph.initializer] == ["weight", "bias"]
