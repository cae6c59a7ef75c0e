"""Losses, accuracies and probabilities follow from what a model was trained for."""

import copy
import functools
import io
import math
import pickle

import numpy as np
import pytest
from safetensors.numpy import load

import rushlight as rl
from rushlight import nn
from rushlight.data import DataLoader, LabelledImages, TensorDataset
from rushlight.nn import functional as F
from rushlight.report import score, write_report
from rushlight.training import Task, probabilities

RANDOM = np.random.default_rng(0)
ROWS = RANDOM.normal(size=(50, 4)).astype(np.float32)
LABELS = (ROWS[:, 0] > 0.5).astype(np.int64)
WEIGHTS = rl.tensor([1.0, 7.0])


def same(x):
    return x


def trained(model, targets, loss=None, **options):
    rl.fit(model, (ROWS, targets), loss=loss, progress=False, **{"epochs": 2} | options)
    return model


def saved(model, *example):
    file = io.BytesIO()
    model.save(file, *example)
    return file.getvalue()


def sigmoid(scores):
    return 1 / (1 + np.exp(-np.asarray(scores, np.float64)))


@pytest.mark.parametrize("batch_size", [1, 2, 3, 4, 8])
@pytest.mark.parametrize(
    "loss",
    [
        nn.CrossEntropyLoss(WEIGHTS),
        functools.partial(F.cross_entropy, weight=WEIGHTS),
        lambda x, y: F.cross_entropy(x, y, WEIGHTS, reduction="sum") / WEIGHTS[y].sum(),
        lambda scores, labels: F.nll_loss(scores.log_softmax(1), labels, WEIGHTS) + 0,
    ],
)
def test_class_weights_give_one_loss_at_any_batch_size(loss, batch_size):
    data = rl.tensor([[2.0, 0.0]] * 8), rl.tensor([0] * 7 + [1])
    measured = rl.evaluate(same, data, loss=loss, batch_size=batch_size)
    assert measured == pytest.approx({"loss": 1.126928, "accuracy": 7 / 8, "samples": 8})


def test_a_summed_loss_is_reported_for_each_sample_but_one_divided_afterwards_is_a_mean():
    def divided(output, target):
        loss = F.mse_loss(output, target, reduction="sum")
        loss /= len(target)
        return loss

    for loss in nn.MSELoss(reduction="sum"), divided:
        measured = rl.evaluate(same, (ROWS, 0 * ROWS), loss=loss, batch_size=7)
        assert measured["loss"] == pytest.approx((ROWS**2).sum(1).mean())


def test_batches_of_unequal_lengths_weigh_each_element_alike():
    batches = [(rl.ones(2, 1), rl.zeros(2, 1)), (3 * rl.ones(2, 3), rl.zeros(2, 3))]
    loader = DataLoader(batches, collate_fn=lambda batch: batch[0])
    assert rl.evaluate(same, loader)["loss"] == pytest.approx((2 + 6 * 9) / 8)


def test_the_validation_loss_of_fit_is_the_weighted_mean():
    model, loss = nn.Linear(4, 2), nn.CrossEntropyLoss(WEIGHTS, label_smoothing=0.1)
    history = rl.fit(
        model, (ROWS, LABELS), validation=(ROWS, LABELS), loss=loss, lr=0, epochs=1, batch_size=3
    )
    whole = loss(model(ROWS), rl.tensor(LABELS)).item()
    assert (history[0]["loss"], history[0]["val_loss"]) == pytest.approx((whole, whole))


@pytest.mark.parametrize("batch_size", [1, 2, 4])
@pytest.mark.parametrize(
    ("ignored", "loss"),
    [
        (255, nn.CrossEntropyLoss(ignore_index=255)),
        (-100, None),
        (9, lambda x, y: F.cross_entropy(x, y, ignore_index=9, reduction="none")[y != 9].mean()),
        (2, lambda scores, labels: F.cross_entropy(scores, labels, ignore_index=2)),
    ],
)
def test_ignored_labels_count_for_nothing(ignored, loss, batch_size):
    scores, labels = 2 * rl.eye(3)[[0, 1, 2, 0]], rl.tensor([0, 1, ignored, ignored])
    measured = rl.evaluate(same, (scores, labels), loss=loss, batch_size=batch_size)
    assert measured["accuracy"] == 1
    assert measured["loss"] == pytest.approx(math.log(1 + 2 / math.e**2))
    with pytest.raises(ValueError, match="ignores every label"):
        rl.evaluate(same, (scores[2:], labels[2:]), loss=loss)


def test_pixels_and_sequences_are_judged_as_the_loss_arranges_them():
    labels = rl.tensor([[0, 1, 255], [2, 255, 255], [255, 255, 255]])
    steps = F.one_hot(rl.tensor([[0, 2, 1], [2, 0, 0], [1, 1, 1]]), 3).float()  # (N, T, C)
    loss = nn.CrossEntropyLoss(ignore_index=255)
    for outputs, function in [
        (steps.transpose(1, 2), loss),
        (steps, lambda scores, y: loss(scores.flatten(0, 1), y.flatten())),
    ]:
        measured = rl.evaluate(same, (outputs, labels), loss=function, batch_size=1, class_dim=1)
        assert measured["accuracy"] == 2 / 3
        assert measured["loss"] == pytest.approx(loss(steps.transpose(1, 2), labels).item())


def test_a_batch_of_ignored_labels_takes_no_step():
    def run(rows, labels):
        rl.manual_seed(0)
        model = nn.Linear(4, 2)
        history = rl.fit(
            model,
            DataLoader(TensorDataset(rows, labels), 10),
            loss=nn.CrossEntropyLoss(ignore_index=255),
            schedule="constant",
            epochs=3,
            progress=False,
        )
        return model.weight.tolist(), history["loss"], history["accuracy"]

    assert run(ROWS, np.r_[[255] * 10, LABELS[10:]]) == run(ROWS[10:], LABELS[10:])


@pytest.mark.parametrize(
    ("layers", "loss", "targets"),
    [
        ([], nn.BCEWithLogitsLoss(), LABELS[:, None].astype(np.float32)),
        ([], nn.BCEWithLogitsLoss(), LABELS),
        ([nn.Flatten(0)], F.binary_cross_entropy_with_logits, LABELS.astype(bool)),
        ([nn.Sigmoid()], nn.BCELoss(), LABELS.astype(np.float32)),
        (
            [nn.Sigmoid()],
            lambda x, y: F.binary_cross_entropy(x[:, 0] * (1 - 1e-7), y.float()),
            LABELS,
        ),
        ([], lambda x, y: F.binary_cross_entropy(x.sigmoid()[:, 0], y.float()), LABELS),
    ],
)
def test_one_score_a_sample(layers, loss, targets):
    model = trained(nn.Sequential(nn.Linear(4, 1), *layers), targets, loss, epochs=50, lr=0.1)
    chances = sigmoid(model[0](ROWS).detach()).ravel()
    expected = {
        "loss": -np.log(np.where(LABELS, chances, 1 - chances)).mean(),
        "accuracy": np.mean((chances > 0.5) == LABELS),
        "samples": 50,
    }
    assert expected["accuracy"] > 0.8
    for runner in model, rl.load_model(saved(model, ROWS)), copy.deepcopy(model):
        assert runner.task.kind == "binary"
        for labels in targets, LABELS:
            assert rl.evaluate(runner, (ROWS, labels), batch_size=7) == pytest.approx(expected)
        given = probabilities(rl.predict(runner, ROWS), runner)
        assert np.allclose(given.flatten(), chances, atol=1e-6)


def test_several_labels_a_sample():
    targets, loss = (ROWS[:, :3] > 0), nn.BCEWithLogitsLoss(pos_weight=rl.tensor([1.0, 2, 3]))
    model = trained(nn.Linear(4, 3), targets, loss)
    frozen, scores = rl.load_model(saved(model, ROWS)), model(ROWS).detach()
    assert frozen.task == model.task
    assert frozen.task.kind == "multilabel"
    assert rl.evaluate(frozen, (ROWS, targets), batch_size=7) == pytest.approx(
        {
            "loss": loss(scores, rl.tensor(targets).float()).item(),
            "accuracy": np.mean((scores.numpy() > 0) == targets),
            "samples": 50,
        }
    )
    assert np.allclose(probabilities(scores, frozen), sigmoid(scores))


@pytest.mark.parametrize(
    ("loss", "targets"),
    [
        (nn.CrossEntropyLoss(WEIGHTS, ignore_index=9, label_smoothing=0.1), np.r_[9, LABELS[1:]]),
        (nn.HuberLoss(delta=0.3), ROWS[:, :2]),
        (nn.L1Loss(reduction="sum"), ROWS[:, :2]),
    ],
)
def test_the_loss_travels_with_the_model(loss, targets):
    model, data = trained(nn.Linear(4, 2), targets, loss), (ROWS, targets)
    reloaded = nn.Linear(4, 2)
    reloaded.load(saved(model))
    file = saved(model, ROWS)
    copies = [reloaded, rl.load_model(file), pickle.loads(pickle.dumps(rl.freeze(model, ROWS)))]
    for runner in model, *copies:
        assert rl.evaluate(runner, data) == pytest.approx(rl.evaluate(model, data, loss=loss))
    assert set(load(file)) == {"weight", "bias"}


def test_a_loss_of_your_own_stays_with_the_module_and_does_not_stop_pickling():
    model = trained(nn.Linear(4, 4), ROWS, lambda output, target: (output - target).pow(4).mean())
    errors = model(ROWS).detach().numpy() - ROWS
    assert rl.evaluate(model, (ROWS, ROWS))["loss"] == pytest.approx((errors**4).mean())
    assert pickle.loads(pickle.dumps(model)).task == Task("regression")


def test_a_new_head_outgrows_the_task():
    model = trained(nn.Sequential(nn.Linear(4, 1)), LABELS, nn.BCEWithLogitsLoss())
    model[0] = nn.Linear(4, 3)
    scores = model(ROWS).detach()
    assert rl.allclose(probabilities(scores, model), scores.softmax(1))
    assert rl.evaluate(model, (ROWS, LABELS)) == rl.evaluate(same, (scores, LABELS))
    trained(model, LABELS)[0] = nn.Linear(4, 1)
    data = ROWS, ROWS[:, :1]
    assert rl.evaluate(model, data) == rl.evaluate(model, data, loss=F.mse_loss)


@pytest.mark.parametrize(("layers", "prepare"), [([nn.Sigmoid()], same), ([], rl.sigmoid)])
def test_unknown_labels_may_be_masked_but_not_learned(layers, prepare):
    def masked(output, target):
        return F.binary_cross_entropy(prepare(output[target >= 0]), target[target >= 0])

    targets = np.where(ROWS[:, 2:] > 1, -1, ROWS[:, :2] > 0).astype(np.float32)
    model = trained(nn.Sequential(nn.Linear(4, 2), *layers), targets, masked)
    frozen = rl.load_model(saved(model, ROWS))
    assert np.allclose(probabilities(frozen(ROWS), frozen), sigmoid(model[0](ROWS).detach()))
    with pytest.raises(ValueError, match="some are negative"):
        trained(nn.Linear(4, 2), targets, nn.BCEWithLogitsLoss())


@pytest.mark.parametrize("length", [5, 7])
@pytest.mark.parametrize(
    "loss",
    [
        lambda scores, tokens: F.cross_entropy(scores.transpose(1, 2), tokens),
        lambda scores, tokens: F.cross_entropy(scores.reshape(-1, 5), tokens.flatten()),
    ],
)
def test_classes_along_the_last_dimension(loss, length):
    tokens, model = rl.randint(5, (40, length)), nn.Embedding(5, 5)
    rl.fit(model, (tokens, tokens), loss=loss, lr=0.3, progress=False)
    expected = {"loss": loss(model(tokens), tokens).item(), "accuracy": 1, "samples": 40}
    for runner in model, rl.load_model(saved(model, tokens)):
        assert rl.evaluate(runner, (tokens, tokens)) == pytest.approx(expected)
        assert rl.allclose(probabilities(runner(tokens), runner), model(tokens).softmax(-1))


def test_a_file_asks_for_a_loss_that_it_cannot_stand_in_for():
    class TwoHeads(nn.Linear):
        def forward(self, x):
            return super().forward(x).split(1, 1)

    bce = F.binary_cross_entropy_with_logits
    for model, targets, loss, kind in [
        (nn.Linear(4, 2), LABELS + 1, lambda x, y: F.cross_entropy(x, y - 1), "classes"),
        (
            TwoHeads(4, 2),
            np.float32(LABELS[:, None]),
            lambda x, y: bce(x[0], y) + bce(x[1], y),
            "binary",
        ),
    ]:
        frozen = rl.load_model(saved(trained(model, targets, loss), ROWS))
        assert frozen.task.kind == kind
        assert "accuracy" in rl.evaluate(frozen, (ROWS, targets), loss=loss)
        with pytest.raises(ValueError, match="pass it as `loss`"):
            rl.evaluate(frozen, (ROWS, targets))


def test_one_hot_targets_have_an_accuracy_and_each_pixel_its_probabilities():
    data = rl.eye(3), rl.eye(3)[[0, 1, 1]]
    assert rl.evaluate(same, data, loss=nn.CrossEntropyLoss())["accuracy"] == 2 / 3
    scores = rl.randn(2, 3, 4, 4)
    assert rl.equal(probabilities(scores), scores.softmax(1))
    assert rl.equal(probabilities(scores[:, :1]), scores[:, :1].sigmoid())


def test_a_model_may_have_its_own_use_for_the_name():
    model = nn.Linear(4, 1)
    model.task = "mine"
    trained(model, LABELS, nn.BCEWithLogitsLoss())
    assert (model.task, Task.of(model).kind) == ("mine", "binary")
    assert rl.freeze(model, ROWS).task.kind == "binary"


def test_what_cannot_be_told_is_refused():
    with pytest.raises(ValueError, match=r"one score for each target.*BCEWithLogitsLoss"):
        rl.evaluate(nn.Linear(4, 1), (ROWS, 0 * LABELS))
    with pytest.raises(ValueError, match="may be probabilities already"):
        probabilities(rl.rand(100, 1))
    with pytest.raises(ValueError, match="real targets"):
        probabilities(rl.randn(5, 1), trained(nn.Linear(4, 1), ROWS[:, 0]))
    with pytest.raises(ValueError, match="loss must be one of"):
        Task("binary", "__import__")


def test_probabilities_without_a_task():
    assert np.allclose(probabilities(rl.tensor([[2.0], [0.3]])), sigmoid([[2], [0.3]]))
    assert np.allclose(probabilities(rl.tensor([[0.0, math.log(3)]])), [[0.25, 0.75]])
    frozen = rl.freeze(nn.Sequential(nn.Linear(4, 2), nn.Sigmoid()), ROWS)
    assert rl.equal(probabilities(frozen(ROWS), frozen), frozen(ROWS))


@pytest.mark.parametrize(
    ("scores", "loss"),
    [
        ([[math.nan, math.nan], [1, 0]], None),
        ([[math.nan, 0], [1, 0]], None),
        ([[1, math.nan], [1, 0]], lambda *_: 0.0),
        ([[math.nan], [-1]], nn.BCEWithLogitsLoss()),
    ],
)
def test_nan_is_never_right(scores, loss, tmp_path):
    scores, labels = rl.tensor(scores), rl.tensor([0, 0])
    assert rl.evaluate(same, (scores, labels), loss=loss)["accuracy"] == 0.5
    scoring = score(lambda _: scores, LabelledImages(np.zeros((2, 1, 2, 2)), labels, "ab"))
    assert scoring.accuracy == 0.5
    write_report(tmp_path / "report.html", scoring)
    assert "nothing" in (tmp_path / "report.html").read_text()
