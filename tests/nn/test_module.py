import copy
import gc
import inspect
import pickle
import weakref
from collections import OrderedDict

import numpy as np
import pytest

import rushlight as rl
from rushlight import classic, nn, optim

DUPLICATES = [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))]


class Scale(nn.Module):
    def __init__(self):
        super().__init__()
        self.factor = nn.Parameter(rl.full((1,), 2.0))
        self.register_buffer("calls", rl.zeros(()))
        self.register_buffer("cache", rl.zeros(3), persistent=False)
        self.plain = rl.zeros(3)

    def forward(self, x):
        self.calls = self.calls + 1
        return x * self.factor


class Model(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(3, 3), Scale(), nn.BatchNorm1d(3), nn.ReLU())
        self.heads = {"a": [nn.Linear(3, 3, bias=False), nn.Dropout()], "note": "text"}
        self.tied = self.heads["a"][0]
        self.more = [{"deep": Scale()}]
        self.more[0]["deep"].owner = self

    def forward(self, x):
        return self.more[0]["deep"](self.tied(self.body(x)))


def test_members_are_found_in_attributes_lists_and_dicts():
    assert list(Model().state_dict()) == [
        "body.0.weight", "body.0.bias", "body.1.factor", "body.1.calls",
        "body.2.weight", "body.2.bias",
        "body.2.running_mean", "body.2.running_var", "body.2.num_batches_tracked", "tied.weight",
        "more.0.deep.factor", "more.0.deep.calls",
    ]  # fmt: skip
    assert [name for name, _ in Scale().named_buffers()] == ["calls", "cache"]


def test_eval_apply_and_freezing_reach_every_member():
    model = Model()
    assert model.eval().to("cpu") is model
    visited = []
    model.apply(visited.append)
    assert len(visited) == len(list(model.modules())) == 9 and visited[-1] is model
    assert not any(module.training for module in visited)

    model.requires_grad_(False).tied.weight.requires_grad = True
    model(rl.rand(4, 3)).sum().backward()
    assert [name for name, p in model.named_parameters() if p.grad is not None] == ["tied.weight"]


def test_a_layer_used_twice_adds_its_gradients_and_is_one_parameter():
    layer = nn.Linear(1, 1, bias=False)
    nn.init.constant_(layer.weight, 3)
    model = nn.Sequential(layer, layer)
    model(rl.ones(1, 1)).backward()
    optim.SGD(model.parameters(), lr=0.5).step()
    assert layer.weight.item() == 0 and len(list(model.parameters())) == 1


def test_assigned_attributes_reach_the_layer():
    layer = nn.Conv2d(1, 1, 1)
    layer.weight = weight = nn.Parameter(rl.full((1, 1, 1, 1), 5.0))
    layer.bias, layer.stride = None, 2
    assert layer(rl.ones(1, 1, 2, 2)).tolist() == [[[[5]]]]
    assert layer.weight is weight and next(layer.parameters()) is weight
    with pytest.raises(TypeError, match=r"must be an nn\.Parameter"):
        layer.weight = rl.ones(1, 1, 1, 1)


def test_subclasses_of_built_in_layers_are_respected_inside_sequential():
    class Masked(nn.Linear):
        def __init__(self):
            super().__init__(2, 2, bias=False)
            self.register_buffer("mask", rl.tensor([1.0, 0]))

        def forward(self, x):
            return super().forward(x) * self.mask

    class Shifted(nn.ReLU):
        def forward(self, x):
            return super().forward(x) + 7

    class AlwaysEvaluating(nn.Dropout):
        def train(self, mode=True):
            return super().train(False)

    model = nn.Sequential(Masked(), nn.BatchNorm1d(2), Shifted(), AlwaysEvaluating()).train()
    gc.collect()
    assert model(rl.rand(4, 2))[:, 1].tolist() == [7] * 4
    assert "0.mask" in model.state_dict()


def test_a_dropped_model_is_freed():
    model = Model()
    model.body[1].owner = model
    layer = weakref.ref(model.body[1])
    del model
    gc.collect()
    assert layer() is None


def test_sequential_is_a_list_with_names():
    model = nn.Sequential(OrderedDict(first=nn.Tanh(), second=nn.ReLU()))
    model.second = nn.Identity()
    model.add_module("third", nn.Flatten(0))
    model.append(nn.Softmax(0))[0] = nn.Identity()
    assert [name for name, _ in model.named_children()] == ["first", "second", "third", "3"]
    assert model[1:].third is model[-2] and len(model[1:]) == 3
    assert model(rl.full((1, 2), -1.0)).tolist() == [0.5, 0.5]
    del model[2:]
    assert model(rl.tensor([-1.0])).item() == -1
    with pytest.raises(TypeError, match="holds modules, but got list"):
        nn.Sequential([nn.Tanh()])


def test_module_list_and_dict():
    layers = nn.ModuleList(nn.Linear(1, size, bias=False) for size in (1, 2))
    layers.insert(0, nn.Tanh())
    layers += [nn.ModuleDict({"a": nn.Linear(1, 3, bias=False)})]
    assert list(layers.state_dict()) == ["1.weight", "2.weight", "3.a.weight"]
    assert "a" in layers[-1] and layers[-1]["a"].out_features == 3 and len(layers[1:3]) == 2


def test_printing():
    assert repr(nn.Sequential(nn.Linear(2, 3), nn.Sequential(nn.ReLU()))) == (
        "Sequential(\n"
        "  (0): Linear(in_features=2, out_features=3, bias=True)\n"
        "  (1): Sequential(\n"
        "    (0): ReLU(inplace=False)\n"
        "  )\n"
        ")"
    )


def test_a_failed_load_changes_nothing():
    model, other = Model(), Model().state_dict()
    before = copy.deepcopy(model.state_dict())
    with pytest.raises(
        RuntimeError, match=r"'tied.weight' has shape \[2\] but the model expects \[3, 3\]"
    ):
        model.load_state_dict(other | {"tied.weight": rl.ones(2)})
    with pytest.raises(RuntimeError, match=r"Missing: none\. Unexpected: 'extra'"):
        model.load_state_dict(other | {"extra": rl.ones(2)})
    assert all(value.equal(before[name]) for name, value in model.state_dict().items())
    assert model.load_state_dict({"extra": rl.ones(2)}, strict=False).unexpected_keys == ["extra"]


ARGUMENTS = {
    "AdaptiveAvgPool2d": [2],
    "AvgPool2d": [2, 1, 1, True, False],
    "BatchNorm1d": [3, 0.1, None, False],
    "BatchNorm2d": [3],
    "Conv1d": [2, 4, 3, 1, "same"],
    "Conv2d": [2, 4, (1, 3), 2, 1, 2, 2, False],
    "ConvTranspose2d": [2, 4, 3, 2, 1, 1],
    "CrossEntropyLoss": [rl.ones(3)],
    "Embedding": [5, 2, -1],
    "GroupNorm": [2, 4],
    "GRU": [2, 3, 2, False, True, 0.5],
    "GRUCell": [2, 3],
    "LSTM": [2, 3, 2, True, False, 0, True, 1],
    "LSTMCell": [2, 3, False],
    "RNN": [2, 3, 1, "relu"],
    "RNNBase": ["GRU", 2, 3],
    "RNNCell": [2, 3, True, "relu"],
    "LayerNorm": [(2, 3)],
    "Linear": [2, 3],
    "MaxPool1d": [3],
    "MaxPool2d": [(2, 3)],
    "EmbeddingBag": [5, 2, None, 2, False, "max", False, None, True, -1],
    "MultiheadAttention": [4, 2, 0.5, False, True, True, 3, 5, True],
    "RMSNorm": [(2, 3), 0.1],
    "Transformer": [4, 2, 1, 1, 3],
    "TransformerDecoder": [nn.TransformerDecoderLayer(4, 2, 3), 2],
    "TransformerDecoderLayer": [4, 2, 3],
    "TransformerEncoder": [nn.TransformerEncoderLayer(4, 2, 3), 2, nn.LayerNorm(4)],
    "TransformerEncoderLayer": [4, 2, 3, 0.2, "gelu"],
    "Unflatten": [1, (2, 3)],
    "Upsample": [None, 2],
    "BIAS": [3, True],
    "BN": [3, 0.5],
    "CONV": [2, 3, 3, 1, 1, 0.5],
    "DECONV": [2, 3, 4, 2],
    "EXT": [2],
    "FC": [2, 3, "xavier"],
    "GN": [5, 2],
    "POOLING": [3, "mean", 1],
}
LAYERS = [
    kind
    for space in (nn, classic)
    for _, kind in inspect.getmembers(space, inspect.isclass)
    if issubclass(kind, nn.Module)
]


@pytest.mark.parametrize("duplicate", DUPLICATES)
@pytest.mark.parametrize("kind", LAYERS, ids=lambda kind: kind.__name__)
def test_every_layer_copies_and_pickles(kind, duplicate):
    layer = kind(*ARGUMENTS.get(kind.__name__, [])).eval()
    generator = rl.get_rng_state()
    twin = duplicate(layer)
    assert type(twin) is kind and repr(twin) == repr(layer) and not twin.training
    assert rl.get_rng_state().equal(generator)
    for own, other in zip(layer.state_dict().values(), twin.state_dict().values(), strict=True):
        assert own.equal(other) and not np.shares_memory(own, other)


class Momentum(optim.Optimizer):
    def __init__(self, params, lr):
        super().__init__(params, {"lr": lr, "shape": abs})

    @rl.no_grad()
    def step(self):
        for group in self.param_groups:
            for p in group["params"]:
                state = self.state[p]
                state.setdefault("history", []).append(p.grad.numpy().copy())
                state["velocity"] = state.get("velocity", 0) * 0.5 + p.grad
                p.add_(state["velocity"], alpha=-group["shape"](group["lr"]))


def test_an_optimizer_of_your_own():
    weight = nn.Parameter(rl.zeros(1))
    optimizer = Momentum([weight], lr=-1)
    schedule = optim.lr_scheduler.StepLR(optimizer, 1, gamma=2)
    weight.backward()
    for _ in range(2):
        optimizer.step()
        schedule.step()
    assert weight.item() == -4 and len(optimizer.state[weight]["history"]) == 2


@pytest.mark.parametrize("duplicate", DUPLICATES)
@pytest.mark.parametrize("kind", [optim.AdamW, optim.RMSprop, classic.ADAM, Momentum])
def test_a_copy_of_a_whole_run_goes_on_alike_and_apart(kind, duplicate):
    def step(run):
        run.zero_grad()
        run(x).square().sum().backward()
        run.optimizer.step()
        run.schedule.step()

    x, model = rl.rand(4, 3), Model()
    model.optimizer = kind(model.parameters(), 0.01)
    model.schedule = optim.lr_scheduler.OneCycleLR(
        model.optimizer, 0.01, 10, cycle_momentum=kind is not Momentum
    )
    step(model)
    twin = duplicate(model)
    assert twin.tied is twin.heads["a"][0] and twin.more[0]["deep"].owner is twin
    for run in model, twin, model, twin:
        step(run)
    assert twin(x).equal(model(x))


@pytest.mark.parametrize(
    ("base", "use"),
    [
        (nn.Module, lambda self: self.parameters()),
        (nn.Module, lambda self: self.apply(print)),
        (nn.Linear, lambda self: setattr(self, "bias", None)),
        (nn.Sequential, lambda self: self.append(nn.ReLU())),
        (optim.SGD, lambda self: self.param_groups),
        (optim.lr_scheduler.StepLR, lambda self: self.step()),
    ],
)
def test_use_before_the_constructor_is_an_error(base, use):
    with pytest.raises(AttributeError):
        type("Hasty", (base,), {"__init__": use})()


def test_layers_that_run_each_other_in_a_circle_are_an_error():
    inner = nn.Sequential(nn.ReLU())
    inner.append(nn.Sequential(inner))
    with pytest.raises(RuntimeError, match=r"in a circle|recursion"):
        inner(rl.ones(1))
    with pytest.raises(TypeError):
        inner[0] = inner
    assert len(inner) == 2


def test_a_parameter_cannot_be_lost_by_assignment():
    layer = Scale()
    with pytest.raises(TypeError, match="factor is a parameter"):
        layer.factor = layer.factor.clamp(0, 1)
    with pytest.raises(TypeError, match="cannot register"):
        layer.register_parameter("other", rl.ones(1))


def test_a_list_of_members_that_have_names_adds_no_keys():
    model = nn.Module()
    model.taps = []
    model.body = nn.Sequential(nn.Linear(2, 2))
    model.taps += [model.body[0], *model.parameters()]
    assert list(model.state_dict()) == ["body.0.weight", "body.0.bias"]


class Constant(nn.Linear):
    def __init__(self, value):
        self.value = value
        super().__init__(1, 1, bias=False)

    def reset_parameters(self):
        nn.init.constant_(self.weight, self.value)

    def __call__(self, x):
        return super().__call__(x), x


def test_overrides_run_and_tuples_pass_through_sequential():
    adder = nn.Identity()
    adder.forward = sum
    model = nn.Sequential(nn.Sequential(copy.deepcopy(Constant(3))), adder, nn.ReLU())
    assert model(rl.full((1,), 2.0)).item() == 8


def test_changes_to_optimizers_and_schedules_count_or_are_refused():
    first, second = (nn.Parameter(rl.zeros(1)) for _ in range(2))
    optimizer = optim.SGD([first], lr=1)
    optimizer.schedule = schedule = optim.lr_scheduler.StepLR(optimizer, 1)
    for entries in optimizer.param_groups, optimizer.param_groups[0]["params"]:
        with pytest.raises(TypeError, match="add_param_group"):
            entries.append(second)
    optimizer.param_groups[0]["params"] += [second]
    schedule.gamma = 5
    schedule.step()
    second.backward()
    optimizer.step()
    assert second.item() == -5 and schedule.base_lrs == [1]

    alive = weakref.ref(optimizer)
    del optimizer, schedule, entries
    gc.collect()
    assert alive() is None


@pytest.mark.parametrize("make", [lambda: nn.BatchNorm1d(2), Scale, nn.Sequential, classic.RELU])
def test_a_train_that_was_replaced_on_the_instance_is_called(make):
    layer, modes = make(), []
    layer.train = modes.append
    model = nn.Sequential(nn.ModuleList([layer]))
    model.eval()
    model.train()
    assert modes == [False, True]
    assert layer.training


def test_a_replaced_train_may_call_the_original():
    norm = nn.BatchNorm1d(2)
    original = norm.train
    norm.train = lambda mode=True: original(False)
    model = nn.Sequential(norm).train()
    model(rl.rand(4, 2))
    assert model.training and not norm.training and norm.num_batches_tracked == 0


@pytest.mark.parametrize("forward", [rl.neg, lambda x: -x, rl.Tensor.neg, nn.LeakyReLU(-1).forward])
def test_any_callable_can_replace_forward_inside_a_sequential(forward):
    layer = nn.ReLU()
    layer.forward = forward
    x = rl.tensor([[-3.0]])
    assert nn.Sequential(layer)(x).item() == 3
    assert nn.Sequential(nn.BatchNorm1d(1, eps=0), layer).eval()(x).item() == 3


def test_a_buffer_stays_a_tensor():
    model = nn.Module()
    model.register_buffer("mean", rl.zeros(2))
    model.mean = np.ones(2)
    assert model.state_dict()["mean"].tolist() == [1, 1]
    with pytest.raises(TypeError, match="mean is a buffer, so it must be a tensor, but got float"):
        model.mean = 0.5
