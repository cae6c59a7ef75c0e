import json
import math
import signal

import numpy as np
import pytest

import rushlight as rl
from rushlight import classic, nn
from rushlight.data import DataLoader, TensorDataset
from rushlight.optim.lr_scheduler import OneCycleLR, StepLR
from rushlight.training import Callback
from tests.helpers import run_python

RANDOM = np.random.default_rng(0)
IMAGES = RANDOM.normal(size=(90, 1, 4, 4)).astype(np.float32)
LABELS = (IMAGES.sum((1, 2, 3)) > 0).astype(np.int64)


def network():
    return nn.Sequential(
        nn.Flatten(),
        nn.Linear(16, 32),
        nn.BatchNorm1d(32),
        nn.ReLU(),
        nn.Dropout(0.2),
        nn.Linear(32, 2),
    )


def weights_of(model):
    return {name: tensor.tolist() for name, tensor in model.state_dict().items()}


def test_a_classifier_learns_and_its_history_agrees_with_evaluate(capsys):
    model, held = network(), (IMAGES[:30], LABELS[:30])
    history = rl.fit(model, (IMAGES, LABELS), validation=held, epochs=40, batch_size=16, lr=0.01)
    assert history["epoch"] == list(range(1, 41))
    assert history["lr"][19] == pytest.approx(0.005, rel=0.02)
    assert history[-1]["loss"] < history[0]["loss"] / 2
    best = history[history.best_epoch - 1]
    assert best["val_loss"] == min(history["val_loss"])
    assert not model.training
    assert rl.evaluate(model, held) == pytest.approx(
        {"loss": best["val_loss"], "accuracy": best["val_accuracy"], "samples": 30}
    )
    assert (rl.predict(model, IMAGES).argmax(1) == LABELS).float().mean() > 0.95
    lines = capsys.readouterr()
    assert (len(lines.out.splitlines()), lines.err, "\r" in lines.out) == (40, "", False)
    assert lines.out.endswith("batch/s, 00:00 left)\n")


def test_real_targets_several_inputs_and_plain_loaders():
    class Sum(nn.Linear):
        def forward(self, a, b):
            return super().forward(rl.cat([a, b], 1))

    class Batches:
        def __len__(self):
            return 1

        def __iter__(self):
            yield a, b, (a - 2 * b)[:, 0]

    a, b, model = rl.randn(50, 1), rl.randn(50, 1), Sum(2, 1)
    history = rl.fit(model, Batches(), epochs=200, lr=0.1, progress=False)
    assert list(history[-1]) == ["epoch", "loss", "lr", "seconds"]
    assert rl.allclose(rl.predict(model, (a, b), batch_size=7), a - 2 * b, atol=0.01)


def test_evaluation_weighs_samples_equally_and_leaves_the_modes():
    model = nn.Sequential(classic.FC(16, 2), nn.Dropout())
    model[0].eval()
    expected = nn.functional.cross_entropy(model[0](IMAGES).flatten(1), LABELS).item()
    for runner in model, rl.freeze(model, IMAGES):
        assert rl.evaluate(runner, (IMAGES, LABELS), batch_size=89)["loss"] == pytest.approx(
            expected
        )
    assert [layer.training for layer in model] == [False, True]
    assert rl.equal(rl.predict(model, TensorDataset(IMAGES, LABELS)), rl.predict(model, IMAGES))


@pytest.mark.parametrize("own_loader", [False, True])
def test_five_rows_in_batches_of_four_through_a_batch_norm(own_loader):
    model, data, sizes = network(), TensorDataset(IMAGES[:5], LABELS[:5]), []

    def loss(scores, labels):
        sizes.append(len(labels))
        return nn.functional.cross_entropy(scores, labels)

    rl.fit(
        model, DataLoader(data, 4) if own_loader else data, batch_size=4, loss=loss, progress=False
    )
    assert sizes == [5] * 100
    assert all(tensor.float().isfinite().all() for tensor in model.state_dict().values())


@pytest.mark.parametrize("keep_best", [True, False])
def test_early_stopping_keeps_the_best_weights(keep_best):
    model, seen = network(), []
    history = rl.fit(
        model,
        (IMAGES, LABELS),
        validation=(IMAGES, 1 - LABELS),
        epochs=50,
        batch_size=9,
        patience=3,
        keep_best=keep_best,
        callbacks=[lambda _: seen.append(weights_of(model))],
        progress=False,
    )
    assert len(history) == history.best_epoch + 3 < 50
    assert weights_of(model) == seen[history.best_epoch - 1 if keep_best else -1]


def test_the_best_state_includes_what_an_override_adds(tmp_path):
    class Counting(nn.Linear):
        epochs = 0

        def state_dict(self):
            return super().state_dict() | {"epochs": self.epochs}

        def load_state_dict(self, state):
            self.epochs = state["epochs"]
            super().load_state_dict({name: state[name] for name in ("weight", "bias")})

    def count(_training):
        model[1].epochs += 1

    model = nn.Sequential(nn.Flatten(), Counting(16, 2))
    options = {"validation": (IMAGES, 1 - LABELS), "callbacks": [count], "out": tmp_path}
    history = rl.fit(model, (IMAGES, LABELS), epochs=6, **options)
    assert model[1].epochs == history.best_epoch - 1


def test_the_test_half_chooses_nothing():
    def trained(test_labels):
        rl.manual_seed(0)
        data = rl.data.Splits(
            *(
                rl.data.LabelledImages(abs(IMAGES) / 9, y, ["no", "yes"])
                for y in (LABELS, test_labels)
            )
        )
        rl.fit(model := network(), data, validation=0.2, monitor="accuracy", progress=False)
        assert (model.classes, model.preparation) == (["no", "yes"], rl.Preparation())
        return weights_of(model)

    assert trained(LABELS) == trained(1 - LABELS)


@pytest.mark.parametrize(
    ("make", "unit", "rates"),
    [
        (lambda optimizer: None, None, [1, 1, 1]),
        (
            lambda optimizer: "cosine",
            None,
            [(1 + math.cos(math.pi * n / 6)) / 2 for n in (1, 3, 5)],
        ),
        (lambda optimizer: StepLR(optimizer, 1, 0.5), None, [1, 0.5, 0.25]),
        (lambda optimizer: StepLR(optimizer, 2, 0.5), "batch", [0.5, 0.25, 0.125]),
    ],
)
def test_schedules(make, unit, rates):
    model = network()
    optimizer = rl.optim.SGD(model.parameters(), lr=1)
    history = rl.fit(
        model,
        (IMAGES, LABELS),
        epochs=3,
        optimizer=optimizer,
        schedule=make(optimizer),
        schedule_unit=unit,
        progress=False,
    )
    assert history["lr"] == pytest.approx(rates)


class Counter(Callback):
    """Counts the steps across resumes, and calls `act` after one of them."""

    def __init__(self, at=None, act=None):
        self.steps, self.at, self.act = 0, at, act

    def after_batch(self, training):
        self.steps += 1
        if self.steps == self.at:
            self.act(training)

    def after_epoch(self, training):
        training.history[-1]["steps"] = self.steps

    def state_dict(self):
        return self.steps

    def load_state_dict(self, steps):
        self.steps = steps


def train(folder, counter, seed=0, cycle=False, **options):
    rl.manual_seed(seed)
    model = network()
    if cycle:
        optimizer = rl.optim.SGD(model.parameters(), momentum=0.9)
        options |= {"optimizer": optimizer, "schedule": OneCycleLR(optimizer, 0.1, 24)}
    loader = DataLoader(TensorDataset(IMAGES, LABELS), 16, shuffle=True, crop=1, flip=True)
    options = {"validation": (IMAGES, LABELS), "epochs": 4, "resume": True} | options
    history = rl.fit(model, loader, callbacks=[counter], out=folder, progress=False, **options)
    assert [
        json.loads(line) for line in (folder / "metrics.jsonl").read_text().splitlines()
    ] == history
    return weights_of(model), [row | {"seconds": 0} for row in history]


def press_ctrl_c(_training):
    signal.raise_signal(signal.SIGINT)


def raise_interrupt(_training):
    raise KeyboardInterrupt


@pytest.mark.parametrize("cycle", [False, True])
@pytest.mark.parametrize(
    ("at", "act"), [(1, press_ctrl_c), (12, press_ctrl_c), (24, press_ctrl_c), (9, raise_interrupt)]
)
def test_ctrl_c_leaves_a_checkpoint_that_resumes_exactly(at, act, cycle, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "parts", Counter(at, act), cycle=cycle)
    assert signal.getsignal(signal.SIGINT) is signal.default_int_handler
    first = Counter(at, lambda _: pytest.fail("a step was taken twice"))
    assert train(tmp_path / "parts", first, seed=7, cycle=cycle) == train(
        tmp_path / "whole", Counter(), cycle=cycle
    )


class Shuffled:
    """A sampler, or with a `loader`, a plain iterable of its batches."""

    def __init__(self, loader=None):
        self.loader = loader

    def __len__(self):
        return len(self.loader or LABELS)

    def __iter__(self):
        return iter(self.loader or rl.randperm(len(LABELS)).tolist())


@pytest.mark.parametrize(
    "make",
    [
        lambda data: DataLoader(data, 16, sampler=Shuffled()),
        lambda data: Shuffled(DataLoader(data, 16, True)),
    ],
)
def test_an_order_of_your_own_resumes_exactly(make, tmp_path):
    def run(folder, counter):
        rl.manual_seed(0)
        model, loader = network(), make(TensorDataset(IMAGES, LABELS))
        rl.fit(
            model, loader, callbacks=[counter], out=tmp_path / folder, resume=True, progress=False
        )
        return weights_of(model)

    run("parts", Counter(9, lambda training: training.stop()))
    assert run("parts", Counter()) == run("whole", Counter())


def test_labels_of_other_classes_are_refused_and_ignored_ones_do_not_count():
    both, one = (rl.data.LabelledImages(IMAGES, LABELS * 0, names) for names in (["a", "b"], ["b"]))
    with pytest.raises(ValueError, match="label 0 is 'a' in the training, but 'b'"):
        rl.fit(network(), both, validation=one)
    assert rl.evaluate(lambda x: x, (rl.eye(2), rl.tensor([0, -100])))["accuracy"] == 1


def test_no_preparation_is_claimed_for_pictures_that_your_code_changes():
    data = rl.data.LabelledImages(abs(IMAGES) / 9, LABELS)
    data.transform = rl.neg
    rl.fit(model := network(), data, epochs=1, progress=False)
    assert not hasattr(model, "preparation")
    for own in None, rl.Preparation(0.5):  # the user's own stays, but an earlier training's goes
        rl.fit(model, rl.data.LabelledImages(data.images, LABELS), epochs=1, progress=False)
        model.preparation = own or model.preparation
        rl.fit(model, data, epochs=1, progress=False)
        assert getattr(model, "preparation", None) == own


@pytest.mark.parametrize("name", ["SIGKILL", "SIGTERM"])
def test_a_killed_training_resumes_exactly(name, tmp_path):
    script = f"""
import pathlib, signal
from tests.training.test_fit import Counter, train
killer = Counter(15, lambda _: signal.raise_signal(signal.{name}))
train(pathlib.Path({str(tmp_path / "parts")!r}), killer)
"""
    assert run_python("-c", script).returncode == -getattr(signal, name)
    whole = train(tmp_path / "whole", Counter())
    assert train(tmp_path / "parts", Counter()) == whole
    assert train(tmp_path / "parts", Counter(), seed=1) == whole  # nothing is left to do


@pytest.mark.parametrize(
    ("at", "message"),
    [(8, "the loss became nan in epoch 2"), (12, "validation loss became nan in epoch 2")],
)
def test_nan_stops_the_run_and_spares_the_checkpoint(at, message, tmp_path):
    def poison(training):
        saved.append((tmp_path / "checkpoint.safetensors").read_bytes())
        training.model[1].weight.numpy()[0, 0] = math.nan

    saved = []
    with pytest.raises(FloatingPointError, match=f"{message}.*last good checkpoint"):
        train(tmp_path, Counter(at, poison))
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == saved[0]
    with pytest.raises(FloatingPointError, match=r"'1\.weight' stopped being finite"):
        train(tmp_path / "unvalidated", Counter(6, poison), validation=None)


def test_a_checkpoint_is_neither_overwritten_unasked_nor_resumed_on_other_data(tmp_path):
    assert len(train(tmp_path, Counter(8, lambda training: training.stop()))[1]) == 1
    with pytest.raises(FileExistsError, match="resume=True"):
        train(tmp_path, Counter(), resume=False)
    with pytest.raises(ValueError, match="had 90 samples in 6 batches, but now has 90 in 2"):
        rl.fit(network(), (IMAGES, LABELS), callbacks=[Counter()], out=tmp_path, resume=True)
    assert len(train(tmp_path, Counter(), epochs=6)[1]) == 6


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"lr": 0.1}, "lr=0.01, so it cannot resume with 0.1"),
        ({"lr": 0.01, "monitor": "accuracy"}, "monitor='loss'"),
        ({"lr": 0.01, "schedule": "constant"}, "schedule='cosine'"),
    ],
)
def test_a_checkpoint_does_not_resume_with_other_settings(changes, message, tmp_path):
    train(tmp_path, Counter(8, lambda training: training.stop()), lr=0.01)
    with pytest.raises(ValueError, match=message):
        train(tmp_path, Counter(), **changes)
    assert train(tmp_path, Counter(), epochs=None) == train(tmp_path / "whole", Counter(), lr=0.01)


def test_nor_with_other_options_of_the_optimizer(tmp_path):
    def run(decay):
        optimizer = rl.optim.SGD((model := network()).parameters(), 0.1, weight_decay=decay)
        rl.fit(model, (IMAGES, LABELS), optimizer=optimizer, epochs=1, out=tmp_path, resume=True)

    run(0.0)
    with pytest.raises(ValueError, match=r"weight_decay=0\.0, so it cannot resume with 0\.5"):
        run(0.5)


def scale_rate(factor):
    def act(training):
        training.optimizer.param_groups[0]["lr"] *= factor

    return act


@pytest.mark.parametrize("factor", [0, 0.1, 3])
def test_a_rate_that_a_callback_sets_scales_the_rest_of_the_cosine(factor, tmp_path):
    def scale_and_stop(training):
        scale_rate(factor)(training)
        training.stop()

    plain = [row["lr"] for row in train(tmp_path / "plain", Counter())[1]]
    scaled = train(tmp_path / "whole", Counter(8, scale_rate(factor)))
    assert [row["lr"] for row in scaled[1]] == pytest.approx(
        [plain[0], *(factor * rate for rate in plain[1:])]
    )
    train(tmp_path / "parts", Counter(8, scale_and_stop), lr=0.003)
    assert train(tmp_path / "parts", Counter(), lr=0.003) == scaled


def test_an_optimizer_starts_its_next_cosine_from_the_rate_that_it_shows():
    optimizer = rl.optim.SGD((model := network()).parameters(), 0.5)
    for rate in 0.5, 0.25:
        options = {"epochs": 1, "batch_size": 90, "optimizer": optimizer, "schedule": "cosine"}
        assert rl.fit(model, (IMAGES, LABELS), **options)["lr"] == [rate]
        optimizer.param_groups[0]["lr"] /= 2


@pytest.mark.parametrize(("rows", "epochs"), [(178, 100), (1800, 25), (12_000, 5)])
def test_small_data_gets_more_epochs(rows, epochs):
    x = rl.randn(rows, 2)
    model, data = nn.Sequential(nn.Linear(2, 32), nn.Linear(32, 2)), (x, (x[:, 0] > 0).long())
    assert len(rl.fit(model, data, progress=False)) == epochs
    assert rl.evaluate(model, data)["accuracy"] > 0.9


@pytest.mark.parametrize(
    ("field", "value", "wrap", "place"),
    [
        (0, math.nan, lambda data: {"data": data}, "sample 71 of the training"),
        (0, math.inf, lambda data: {"data": data, "validation": 0.3}, "sample 71 of the"),
        (1, math.nan, lambda data: {"data": list(data)}, "sample 71 of the training"),
        (0, math.nan, lambda data: {"data": Shuffled(DataLoader(data, 10))}, "batch 7 of the"),
        (
            0,
            -math.inf,
            lambda data: {"data": list(data)[:50], "validation": data},
            "sample 71 of the validation",
        ),
    ],
)
def test_a_sample_that_is_not_finite_is_named(field, value, wrap, place):
    fields = [IMAGES.copy(), np.zeros((90, 2), np.float32)]
    fields[field][71].flat[1] = value
    model = nn.Sequential(nn.Flatten(), nn.Linear(16, 2))
    with pytest.raises(FloatingPointError, match=place) as failure:
        rl.fit(model, **wrap(TensorDataset(*fields)))
    assert "learning rate" not in str(failure.value)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"epochs": 0}, "at least 1"),
        ({"patience": 2}, "needs validation"),
        ({"resume": True}, "needs the folder"),
        ({"schedule": "linear"}, "'cosine' or 'constant'"),
        ({"validation": 1.5}, "between 0 and 1"),
        ({"data": IMAGES}, "only one field"),
        ({"data": (IMAGES, LABELS[1:])}, r"one length, but got \[90, 89\]"),
        ({"data": (IMAGES[:0], LABELS[:0])}, "no batches"),
    ],
)
def test_wrong_arguments_are_named(options, message):
    with pytest.raises(ValueError, match=message):
        rl.fit(network(), **{"data": (IMAGES, LABELS)} | options)
