import collections
import io
import math
import os
import pickle
import signal
import types

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from safetensors.numpy import load_file

import rushlight as rl
from rushlight import nn
from rushlight.optim.lr_scheduler import LRScheduler, OneCycleLR, StepLR
from tests.helpers import output_of, relative_error, run_python
from tests.io.test_fixtures import VALUES


def test_the_safetensors_package_reads_every_dtype_and_layout(tmp_path):
    grid = np.arange(15).reshape(3, 5)
    arrays = {
        name: grid.astype(name).T
        for name in ["bool", "uint8", "int32", "int64", "float32", "float64"]
    }
    arrays |= {'odd "name" é': np.array(1.5, np.float32), "empty": np.ones((0, 2), np.float32)}
    module = nn.Module()
    for name, array in arrays.items():
        module.register_buffer(name, rl.from_numpy(array))
    module.save(tmp_path / "model.safetensors")

    loaded = load_file(tmp_path / "model.safetensors")
    assert loaded.keys() == arrays.keys()
    for name, array in arrays.items():
        assert_array_equal(loaded[name], array, strict=True)


def test_a_save_that_fails_half_way_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "model.safetensors"
    nn.Linear(2, 2).save(path)
    earlier = path.read_bytes()
    message = output_of(f"""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        try:
            rl.nn.Linear(100, 100).save({str(path)!r})
        except OSError as error:
            print(error)
    """)
    assert message == f"cannot write {path}: File too large"
    assert path.read_bytes() == earlier
    assert list(tmp_path.iterdir()) == [path]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"nowhere/model: No such file"):
        nn.Linear(2, 2).save(tmp_path / "nowhere" / "model")


def test_a_save_that_is_killed_half_way_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "model.safetensors"
    rl.save({"weight": rl.ones(2)}, path)
    script = f"""
import resource, signal, rushlight as rl
signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
rl.save(rl.zeros(100_000), {str(path)!r})
"""
    assert run_python("-c", script).returncode == -signal.SIGXFSZ
    assert rl.load(path)["weight"].tolist() == [1, 1]


def test_a_save_keeps_links_and_permissions_and_replaces_only_files(tmp_path):
    real, link, pipe = tmp_path / ("é" * 127), tmp_path / "link", tmp_path / "pipe"
    rl.save(1, real)
    real.chmod(0o600)
    link.symlink_to(real)
    rl.save(2, link)
    assert (rl.load(real), link.is_symlink(), real.stat().st_mode & 0o777) == (2, True, 0o600)
    os.mkfifo(pipe)
    for path, message in (pipe, "not a regular file"), (tmp_path, "Is a directory"):
        with pytest.raises(OSError, match=message):
            rl.save(3, path)
        with pytest.raises(OSError, match=message):
            rl.load(path)


def test_nested_values_come_back_as_they_were(tmp_path):
    weight = rl.randn(3, 2).T
    value = VALUES | {"a": {"b": weight}, "a.b": -weight, "__metadata__": [weight], "nan": math.nan}
    value["generator"] = np.random.default_rng(0).bit_generator.state
    rl.save(value, tmp_path / "file")
    rl.save(value, stream := io.BytesIO())
    assert stream.getvalue() == (tmp_path / "file").read_bytes()
    stream.seek(0)
    for source in tmp_path / "file", str(tmp_path / "file"), stream, stream.getvalue():
        assert repr(rl.load(source, map_location="cpu", weights_only=True)) == repr(value)
    assert_array_equal(load_file(tmp_path / "file")["a.b"], weight)


def holding_itself():
    items = []
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ({"a": [0, print]}, r"\['a'\]\[1\] is builtin_function_or_method, but only tensors"),
        (nn.ReLU(), r"save its state_dict\(\), or call its save\(\)"),
        (np.array(["text"]), "an array of <U4"),
        (holding_itself(), "nested more than 200 deep"),
        ([0] * 4_100_000, "long lists of numbers belong in tensors"),
    ],
    ids=range(5),
)
def test_what_could_not_be_loaded_is_not_saved(value, message, tmp_path):
    with pytest.raises((TypeError, ValueError), match=message):
        rl.save(value, tmp_path / "file")
    assert list(tmp_path.iterdir()) == []


class SignDescent(rl.optim.Optimizer):
    """It keeps state in each of the ways that a subclass can."""

    def __init__(self, params):
        super().__init__(params, {"lr": 0.01, "limits": (0, [1, "x"])})
        self.steps, self.own = 0, list(self.param_groups[0]["params"])
        self.inner, self.recent = rl.optim.RMSprop(self.own), collections.deque(maxlen=2)

    @rl.no_grad()
    def step(self):
        self.recent.append(self.steps)
        self.steps += len(self.recent)
        self.inner.step()
        for parameter in self.own:
            past = self.state[parameter].setdefault("past", [])
            past.append(parameter.grad.sign())
            parameter.sub_(sum(past) * self.param_groups[0]["lr"] / self.steps)


class Halving(LRScheduler):
    def __init__(self, optimizer):
        self.factor, self.dips = 2.0, collections.Counter([4])
        super().__init__(optimizer)

    def get_lr(self):
        self.factor /= 2 + self.dips[self.last_epoch]
        return [rate * self.factor for rate in self.base_lrs]


class Clock:
    """No subclass of anything."""

    ticks = 0

    def state_dict(self):
        return {"ticks": self.ticks}

    def load_state_dict(self, state):
        self.ticks = state["ticks"]


class Learner(nn.Module):
    def __init__(self, classes=3):
        super().__init__()
        self.stem = nn.Sequential(nn.Conv2d(1, 4, 3), nn.BatchNorm2d(4), nn.ReLU(), nn.Flatten())
        self.heads = {"main": [nn.Dropout(0.3), nn.Linear(16, classes)]}
        self.register_buffer("offset", rl.randn(classes))
        adam = rl.optim.Adam(self.stem.parameters())
        own = SignDescent(self.heads["main"][1].parameters())
        self.optimizers = [adam, own]
        self.stem.schedules = {"adam": OneCycleLR(adam, 0.1, 10), "own": Halving(own)}
        self.clock = Clock()

    def forward(self, x):
        dropout, linear = self.heads["main"]
        return linear(dropout(self.stem(x))) + self.offset

    def learn(self, steps):
        images = rl.linspace(-9, 9, 20 * 16).sin().view(20, 1, 4, 4)
        for _ in range(steps):
            self.clock.ticks += 1
            rows = rl.randperm(20)[:8]
            self.zero_grad()
            (
                nn.functional.cross_entropy(self(images[rows]), rows % 3) * self.clock.ticks
            ).backward()
            for part in *self.optimizers, *self.stem.schedules.values():
                part.step()
        return self

    def as_bytes(self):
        self.save(stream := io.BytesIO())
        return stream.getvalue()


def test_a_new_process_computes_the_same_bits(tmp_path):
    model, x = Learner().learn(3), rl.randn(7, 1, 4, 4)
    model.save(tmp_path / "model", example=x[:1])
    rl.save(x, tmp_path / "x")
    output_of(f"""
        from tests.io.test_saving import Learner
        folder = {str(tmp_path)!r}
        model, x = Learner().eval(), rl.load(f"{{folder}}/x")
        model.load(f"{{folder}}/model")
        rl.save([model(x), rl.load_model(f"{{folder}}/model")(x)], f"{{folder}}/results")
    """)
    eager, frozen = rl.load(tmp_path / "results")
    assert_array_equal(eager, model.eval()(x).detach())
    assert_array_equal(frozen, rl.freeze(model, x)(x))
    assert relative_error(frozen, eager) < 1e-5
    assert load_file(tmp_path / "model").keys() >= model.state_dict().keys()


def test_three_steps_and_three_more_in_a_new_process_equal_six(tmp_path):
    whole = Learner().learn(6).as_bytes()
    rl.manual_seed(0)
    Learner().learn(3).save(tmp_path / "model")
    output_of(f"""
        from tests.io.test_saving import Learner
        model = Learner()
        model.load({str(tmp_path / "model")!r})
        model.learn(3).save({str(tmp_path / "model")!r})
    """)
    assert (tmp_path / "model").read_bytes() == whole


def test_a_checkpoint_in_pytorchs_style_resumes_too(tmp_path):
    def parts():
        model = nn.Sequential(nn.Dropout(), nn.Linear(4, 2))
        optimizer = rl.optim.AdamW(model.parameters(), 0.1)
        return {"model": model, "optimizer": optimizer, "schedule": Halving(optimizer)}

    def learn(model, optimizer, schedule):
        for _ in range(3):
            optimizer.zero_grad()
            model(rl.randn(5, 4)).square().sum().backward()
            optimizer.step()
            schedule.step()
        return model[1].weight.tolist()

    learn(**(whole := parts()))
    states = {name: part.state_dict() for name, part in whole.items()}
    rl.save(states | {"random": rl.get_rng_state()}, tmp_path / "file")
    copies = pickle.loads(pickle.dumps(whole))
    expected = learn(**whole)
    saved, resumed = rl.load(tmp_path / "file"), parts()
    for name, part in resumed.items():
        part.load_state_dict(saved[name])
    for restored in resumed, copies:
        rl.set_rng_state(saved["random"])
        assert learn(**restored) == expected


def test_a_layer_used_twice_stays_one_layer(tmp_path):
    def tied():
        layer = nn.Linear(1, 1, bias=False)
        return nn.Sequential(layer, layer)

    model = tied()
    nn.init.constant_(model[0].weight, 3)
    model(rl.ones(1, 1)).backward()
    rl.optim.SGD(model.parameters(), lr=0.25).step()
    model.save(tmp_path / "model", rl.ones(1, 1))
    assert model[0].weight.grad.item() == 6
    rl.save({"1.weight": model[0].weight}, tmp_path / "one name")

    for name in "model", "one name":
        loaded = tied()
        loaded.load(tmp_path / name)
        assert [parameter.item() for parameter in loaded.parameters()] == [1.5]
    assert rl.load_model(tmp_path / "model")(rl.ones(1, 1)).item() == 2.25
    rl.save({"0.weight": rl.ones(1, 1), "1.weight": rl.zeros(1, 1)}, tmp_path / "two weights")
    with pytest.raises(ValueError, match="are one tensor in the model, but differ in the file"):
        model.load(tmp_path / "two weights")


def with_attribute(name, value):
    model = Learner().learn(2)
    setattr(model, name, value(model))
    return model.as_bytes()


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (
            lambda: Learner(classes=4).as_bytes(),
            r"'offset' has shape \[4\] but the model expects \[3\]",
        ),
        (lambda: Learner().as_bytes()[:-1], "it is truncated"),
        (lambda: pickle.dumps({"weight": [1.0] * 9}), "a pickle"),
        (lambda: with_attribute("extra", lambda _: nn.Linear(1, 1)), "Unexpected: 'extra.bias'"),
        (lambda: with_attribute("clock", lambda _: None), "Missing: 'clock'"),
        (
            lambda: with_attribute("clock", lambda m: StepLR(m.optimizers[0], 1)),
            "'clock' is StepLR in the file",
        ),
        (
            lambda: with_attribute(
                "clock", lambda _: types.SimpleNamespace(state_dict=dict, load_state_dict=id)
            ),
            "does not fit",
        ),
        (
            lambda: with_attribute(
                "optimizers", lambda m: [rl.optim.Adam(m.stem[0].parameters()), m.optimizers[1]]
            ),
            "other parameters in the file",
        ),
    ],
)
def test_a_load_that_fails_changes_nothing(contents, message, tmp_path):
    (tmp_path / "file").write_bytes(contents())
    model = Learner().learn(1)
    before = model.as_bytes()
    with pytest.raises(RuntimeError, match=message):
        model.load(tmp_path / "file")
    assert model.as_bytes() == before
    model.learn(1)


def test_a_load_reports_what_it_skipped_and_keeps_views_valid(tmp_path):
    source, model = Learner().learn(1), Learner()
    state = source.state_dict()
    state["other"] = state.pop("offset")
    del state["stem.1.num_batches_tracked"]  # as in files from older versions of PyTorch
    rl.save(state, tmp_path / "weights")
    view, generator = model.stem[0].weight.numpy(), rl.get_rng_state()
    missing, unexpected = model.load(tmp_path / "weights", strict=False)
    assert missing[:3] == ["offset", "optimizers.0", "optimizers.1"]
    assert unexpected == ["other"]
    assert_array_equal(view, source.stem[0].weight.detach())
    assert rl.equal(rl.get_rng_state(), generator)


def test_an_optimizer_of_other_parameters_is_refused_or_skipped():
    def built(order):
        model = nn.ModuleDict({name: nn.Linear(2, 2) for name in order})
        model.optimizer = rl.optim.Adam(model.parameters())
        return model

    built("ab").save(stream := io.BytesIO())
    with pytest.raises(ValueError, match=r"or another order, from 'b\.weight' on"):
        built("ba").load(stream.getvalue())
    assert list(built("ba").load(stream.getvalue(), strict=False)) == [["optimizer"], []]


def test_extra_state_and_layers_in_other_containers_are_found():
    class Holder(nn.Module):
        def __init__(self, note):
            super().__init__()
            self.note, self.layers = (
                note,
                collections.UserDict(a=collections.deque([nn.Linear(1, 1)])),
            )

        def get_extra_state(self):
            return self.note

        def set_extra_state(self, note):
            self.note = note

    Holder("kept").save(stream := io.BytesIO())
    (model := Holder("")).load(stream.getvalue())
    assert (model.note, list(model.state_dict())) == (
        "kept",
        ["layers.a.0.weight", "layers.a.0.bias"],
    )


def test_a_model_without_optimizers_takes_the_weights_of_a_checkpoint():
    model = nn.Linear(2, 2)
    model.optimizer = rl.optim.SGD(model.parameters())
    model.save(stream := io.BytesIO())
    plain = nn.Linear(2, 2)
    generator = rl.get_rng_state()
    plain.load(stream.getvalue())
    assert rl.equal(plain.weight, model.weight)
    assert rl.equal(rl.get_rng_state(), generator)
    assert list(rl.load(stream.getvalue())) == ["weight", "bias"]


def test_classes_and_preparation_travel_with_the_graph(tmp_path):
    model, example = nn.Conv2d(3, 2, 1), rl.ones(1, 3, 2, 2)
    model.classes, model.preparation = ["ant", "<é>"], rl.Preparation([0.5, 0, 1], 0.25)
    model.save(tmp_path / "model", example)
    rl.load_model(tmp_path / "model").save(tmp_path / "again")
    loaded = rl.load_model(tmp_path / "again")
    assert (loaded.classes, loaded.preparation) == (model.classes, model.preparation)
    assert loaded.preparation(np.full((3, 1, 1), 255, np.uint8)).flatten().tolist() == [2, 4, 0]
    with pytest.raises(ValueError, match="one for each channel, but one has 2"):
        model.save(tmp_path / "model", example, preparation=rl.Preparation([0, 0]))
    with pytest.raises(ValueError, match="needs an example"):
        model.save(tmp_path / "model", classes=["a"])
    model.save(tmp_path / "model")
    with pytest.raises(ValueError, match="holds no graph"):
        rl.load_model(tmp_path / "model")


def test_a_file_object_raises_its_own_errors():
    (file := io.BytesIO()).close()
    with pytest.raises(ValueError, match="closed file"):
        rl.save(1, file)
