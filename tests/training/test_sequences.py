"""Training on sequences of unequal lengths, with the padding left out."""

import copy
import functools
import math

import numpy as np
import pytest

import rushlight as rl
from rushlight import nn
from rushlight.data import DataLoader, PadCollate
from rushlight.nn import functional as F
from rushlight.nn.utils.rnn import PackedSequence, pack_sequence, pad_packed_sequence, pad_sequence
from rushlight.report import score, write_report
from rushlight.training import probabilities

CLASSES = 5  # as many as the longest sequences have steps
RANDOM = np.random.default_rng(0)
TOKENS = [rl.tensor(RANDOM.integers(1, 9, length)) for length in [5, 2, 3, 5, 1, 4] * 4]
TAGGED = [(tokens, tokens % 4 + 1) for tokens in TOKENS]
LABELLED = [(tokens, int(tokens[0]) // 5) for tokens in TOKENS]
MEASURED = [(tokens, tokens.float().sqrt()) for tokens in TOKENS]


class Tagger(nn.Module):
    def __init__(self, outputs=CLASSES, classes_first=False, dropout=0.0):
        super().__init__()
        rl.manual_seed(0)
        self.table, self.dropout = nn.Embedding(9, outputs), nn.Dropout(dropout)
        self.classes_first = classes_first
        self.table.weight.data[1::2, 2:3] += 9  # so that some answers are right

    def forward(self, tokens):
        if isinstance(tokens, PackedSequence):
            return tokens._replace(data=self.table(tokens.data))
        scores = self.dropout(self.table(tokens))
        return scores.transpose(1, 2) if self.classes_first else scores


class Classifier(Tagger):
    def forward(self, tokens, extra=None):
        if isinstance(tokens, PackedSequence):
            tokens, extra = pad_packed_sequence(tokens, batch_first=True)
        padding = extra if extra.dtype == rl.bool else rl.arange(tokens.size(1)) >= extra[:, None]
        return self.table(tokens).masked_fill(padding[..., None], 0).sum(1)


def padded_with(value):
    def collate(samples):
        tokens, targets = zip(*samples, strict=True)
        return pad_sequence(tokens, True), pad_sequence(targets, True, value)

    return collate


def packed(samples):
    return [pack_sequence(list(part), enforce_sorted=False) for part in zip(*samples, strict=True)]


def fit(model, data, **options):
    return rl.fit(model, data, **{"epochs": 1, "progress": False} | options)


def metrics_without_padding(model, data, loss=F.cross_entropy):
    outputs = model.table(rl.cat([tokens for tokens, _ in data])).detach()
    targets = rl.cat([target for _, target in data])
    if targets.is_floating_point():
        return {"loss": loss(outputs.squeeze(1), targets).item()}
    accuracy = (outputs.argmax(1) == targets).float().mean().item()
    return {"loss": loss(outputs, targets).item(), "accuracy": accuracy}


def assert_ignores_padding(model, data, expected, batch_size, collate_fn, loss=None):
    options = {"batch_size": batch_size, "collate_fn": collate_fn}
    (epoch,) = fit(model, data, validation=data, lr=0, loss=loss, **options)
    for prefix in "", "val_":
        assert {name: epoch[prefix + name] for name in expected} == pytest.approx(expected)
    assert rl.evaluate(model, data, **options) == pytest.approx(expected | {"samples": len(data)})


def test_what_the_collate_function_gives():
    samples = [([7, 8], "a", [1, 0]), ([], "b", []), ([9], "c", [True])]
    tokens, lengths, mask, names, labels = PadCollate(3, lengths=True, padding_mask=True)(samples)
    assert tokens.tolist() == [[7, 8], [3, 3], [9, 3]] and tokens.dtype == rl.int64
    assert (lengths.tolist(), names) == ([2, 0, 1], ["a", "b", "c"])
    assert mask.tolist() == [[False, False], [True, True], [False, True]]
    assert labels.tolist() == [[1, 0], [-100, -100], [1, -100]]

    series, forecasts = PadCollate()([(np.ones((n, 2)), [1, 2.5, 3]) for n in (1, 4)])
    assert (series.shape, series.dtype, forecasts.shape) == ((2, 4, 2), rl.float32, (2, 3))
    assert PadCollate()([([1], [0.5]), ([1, 2], [1, 2])])[1].isnan().sum() == 1
    assert PadCollate()([[1, 2], [3]])[0].tolist() == [[1, 2], [3, 0]]


@pytest.mark.parametrize("batch_size", [1, 2, 24])
@pytest.mark.parametrize("classes_first", [False, True])
@pytest.mark.parametrize(
    ("collate_fn", "loss"),
    [
        (PadCollate(), None),
        (PadCollate(), nn.CrossEntropyLoss(ignore_index=0)),
        (PadCollate(ignore_index=0), None),
        (padded_with(-100), nn.CrossEntropyLoss()),
        (padded_with(0), functools.partial(F.cross_entropy, ignore_index=0)),
    ],
)
def test_a_label_for_each_step(collate_fn, loss, classes_first, batch_size):
    model = Tagger(classes_first=classes_first)
    expected = metrics_without_padding(model, TAGGED)
    assert_ignores_padding(model, TAGGED, expected, batch_size, collate_fn, loss)
    assert model.task.class_dim == (1 if classes_first else -1)


def by_hand(scores, labels):
    real = labels >= 0
    return -scores[real].log_softmax(1).gather(1, labels[real][:, None]).mean()


def masked_terms(scores, labels):
    terms = F.cross_entropy(scores.transpose(1, 2), labels.clamp(min=0), reduction="none")
    return (terms * (labels > 0)).sum() / (labels > 0).sum()


@pytest.mark.parametrize("batch_size", [1, 7])
@pytest.mark.parametrize(
    ("collate_fn", "loss"),
    [
        (PadCollate(), masked_terms),
        (padded_with(0), masked_terms),
        (PadCollate(packed=True), None),
        (packed, None),
        (packed, lambda scores, labels: F.cross_entropy(scores.data, labels.data)),
        (PadCollate(), lambda scores, labels: F.cross_entropy(scores.transpose(1, 2), labels)),
        (PadCollate(), lambda scores, y: F.cross_entropy(scores[y >= 0], y[y >= 0])),
        (PadCollate(), by_hand),
    ],
)
def test_packed_batches_and_losses_of_your_own(collate_fn, loss, batch_size):
    model = Tagger()
    expected = metrics_without_padding(model, TAGGED)
    assert_ignores_padding(model, TAGGED, expected, batch_size, collate_fn, loss)
    assert model.task.class_dim == -1


def masked_error(output, target):
    return F.mse_loss(output[~target.isnan()][:, 0], target[~target.isnan()])


def error_by_hand(output, target):
    return (output[..., 0] - target)[~target.isnan()].square().mean()


def weighted_error(output, target):
    real = target > 0
    return (F.l1_loss(output[..., 0], target, reduction="none") * real).sum() / real.sum()


def summed_error(output, target):
    real = target > 0
    return F.mse_loss(output[..., 0] * real, target, reduction="sum") / real.sum()


@pytest.mark.parametrize("batch_size", [1, 7])
@pytest.mark.parametrize(
    ("collate_fn", "loss", "reference"),
    [
        (PadCollate(), None, F.mse_loss),
        (packed, nn.MSELoss(), F.mse_loss),
        (padded_with(math.nan), masked_error, F.mse_loss),
        (PadCollate(), error_by_hand, F.mse_loss),
        (PadCollate(), lambda output, target: masked_error(output, target) * 1, F.mse_loss),
        (padded_with(-1), weighted_error, F.l1_loss),
        (padded_with(0), summed_error, F.mse_loss),
    ],
)
def test_a_real_target_for_each_step(collate_fn, loss, reference, batch_size):
    model = Tagger(1)
    data = [(x, y[:, None]) for x, y in MEASURED] if collate_fn is packed else MEASURED
    expected = metrics_without_padding(model, MEASURED, reference)
    assert_ignores_padding(model, data, expected, batch_size, collate_fn, loss)


def masked_yes_or_no(scores, labels):
    real = labels >= 0
    terms = F.binary_cross_entropy_with_logits(
        scores[..., 0], labels.float().masked_fill(~real, 0), reduction="none"
    )
    return (terms * real).sum() / real.sum()


def test_terms_that_a_loss_weighs_by_zero_are_no_padding():
    def hardest(scores, labels):
        terms = F.cross_entropy(scores.transpose(1, 2), labels.clamp(min=0), reduction="none")
        return terms[labels >= 0].topk(10).values.mean()

    model = Tagger()
    found = rl.evaluate(model, TAGGED, loss=hardest, collate_fn=PadCollate())["accuracy"]
    assert found == pytest.approx(metrics_without_padding(model, TAGGED)["accuracy"])


@pytest.mark.parametrize("batch_size", [2, 3])
def test_predict_refuses_to_join_states_whose_batch_comes_second(batch_size):
    with pytest.raises(ValueError, match="batch as its first dimension"):
        rl.predict(nn.GRU(2, 3, 2, batch_first=True), rl.randn(6, 5, 2), batch_size=batch_size)
    square = rl.randn(6, batch_size, 2)
    assert rl.equal(rl.predict(nn.Identity(), square, batch_size=batch_size), square)


@pytest.mark.parametrize("batch_size", [1, 7])
@pytest.mark.parametrize("loss", [nn.BCEWithLogitsLoss(), masked_yes_or_no])
def test_a_yes_or_no_for_each_step(loss, batch_size):
    model, data = Tagger(1), [(tokens, tokens > 4) for tokens in TOKENS]
    scores, labels = model.table(rl.cat(TOKENS))[:, 0], rl.cat(TOKENS) > 4
    expected = {
        "loss": F.binary_cross_entropy_with_logits(scores, labels.float()).item(),
        "accuracy": ((scores > 0) == labels).float().mean().item(),
    }
    assert_ignores_padding(model, data, expected, batch_size, PadCollate(), loss)


@pytest.mark.parametrize(("outputs", "data"), [(CLASSES, TAGGED), (1, MEASURED)])
def test_a_step_follows_the_gradient_of_the_real_steps(outputs, data):
    model, twin = Tagger(outputs), Tagger(outputs)
    fit(model, data, collate_fn=PadCollate(), optimizer=rl.optim.SGD(model.parameters(), 1))
    scores, targets = twin.table(rl.cat(TOKENS)), rl.cat([target for _, target in data])
    (
        F.mse_loss(scores[:, 0], targets) if outputs == 1 else F.cross_entropy(scores, targets)
    ).backward()
    assert rl.allclose(model.table.weight, twin.table.weight - twin.table.weight.grad, atol=1e-6)


@pytest.mark.parametrize("form", ["lengths", "padding_mask", "packed"])
def test_a_label_for_each_sequence(form):
    model, collate_fn = Classifier(2), PadCollate(**{form: True})
    labels = [label for _, label in LABELLED]
    history = fit(model, (TOKENS, labels), collate_fn=collate_fn, validation=0.25, epochs=3)
    assert history["loss"][-1] < history["loss"][0]
    expected = rl.stack([model.table(tokens).sum(0) for tokens in TOKENS])
    lists = [tokens.tolist() for tokens in TOKENS]
    for data in LABELLED, TOKENS, (TOKENS,), lists:
        given = rl.predict(model, data, collate_fn=collate_fn, batch_size=5)
        assert rl.allclose(given, expected, atol=1e-6)
    loader = DataLoader(TOKENS, 5, collate_fn=collate_fn)
    assert rl.allclose(rl.predict(model, loader), expected, atol=1e-6)
    assert rl.evaluate(model, DataLoader(LABELLED, 5, collate_fn=collate_fn))["loss"] == (
        pytest.approx(F.cross_entropy(expected, rl.tensor(labels)).item())
    )


@pytest.mark.parametrize("collate_fn", [PadCollate(), PadCollate(packed=True), padded_with(-100)])
def test_predictions_are_padded_to_the_longest(collate_fn):
    model = Tagger(7)
    outputs = rl.predict(model, TAGGED, collate_fn=collate_fn, batch_size=1)
    assert rl.equal(outputs, pad_sequence([model.table(tokens) for tokens in TOKENS], True))
    with pytest.raises(ValueError, match="batch as its first dimension"):
        rl.predict(lambda x: x.T, TOKENS, collate_fn=PadCollate(), batch_size=5)


def test_as_many_steps_as_classes_is_never_guessed():
    data = [sample for sample in TAGGED if len(sample[0]) == CLASSES]
    with pytest.raises(ValueError, match="as many classes as steps; pass class_dim=-1"):
        fit(Tagger(), data)
    for class_dim in 1, -1:
        model = Tagger(classes_first=class_dim == 1)
        expected = metrics_without_padding(model, data)["loss"]
        assert fit(model, data, class_dim=class_dim, lr=0)[0]["loss"] == pytest.approx(expected)
        frozen = rl.freeze(model, data[0][0][None])
        assert rl.evaluate(frozen, data)["loss"] == pytest.approx(expected)
        scores = rl.predict(frozen, data)
        assert rl.equal(probabilities(scores, frozen), scores.softmax(class_dim))
    with pytest.raises(ValueError, match=r"class_dim=1 does not fit scores of shape \[8, 5, 7\]"):
        rl.evaluate(Tagger(7), data, class_dim=1)


@pytest.mark.parametrize(
    ("outputs", "data", "empty"),
    [
        (CLASSES, TAGGED, (TOKENS[0], rl.full((5,), -100))),
        (CLASSES, TAGGED, (TOKENS[0][:0], TOKENS[0][:0])),
        (1, MEASURED, (TOKENS[0][:0], rl.zeros(0))),
    ],
)
def test_a_batch_of_padding_takes_no_step(outputs, data, empty):
    def run(samples):
        model, loader = Tagger(outputs), DataLoader(samples, 2, collate_fn=PadCollate())
        history = fit(model, loader, schedule="constant", epochs=2)
        return model.table.weight.tolist(), history["loss"], model.task

    assert run([empty] * 2 + data) == run(data)


def test_a_resumed_training_has_the_same_bits(tmp_path):
    class Stop(rl.training.Callback):
        def after_batch(self, training):
            if training.step == 4:
                training.stop()

    def run(**options):
        model = Tagger(dropout=0.3)
        settings = {"collate_fn": PadCollate(), "batch_size": 6, "validation": 0.25, "patience": 2}
        history = fit(model, TAGGED, epochs=3, **settings, **options)
        return model.table.weight.tolist(), history["loss"], history["val_accuracy"]

    run(out=tmp_path, callbacks=[Stop()])
    assert run(out=tmp_path, resume=True) == run()


@pytest.mark.parametrize(
    "data",
    [
        TAGGED,
        [(tokens.numpy(), 0) for tokens in TOKENS],
        [(tokens.tolist(), 0) for tokens in TOKENS],
        ([tokens.tolist() for tokens in TOKENS], [0] * len(TOKENS)),
    ],
)
def test_unequal_lengths_ask_for_a_collate_function(data):
    for function in fit, rl.evaluate, rl.predict:
        with pytest.raises(ValueError, match=r"pass collate_fn=rl.data.PadCollate\(\)"):
            function(Tagger(), data)


def test_mistakes_are_named():
    with pytest.raises(TypeError, match="with parentheses"):
        fit(Tagger(), TAGGED, collate_fn=PadCollate)
    with pytest.raises(ValueError, match="give the collate_fn to the loader"):
        fit(Tagger(), DataLoader(TAGGED), collate_fn=PadCollate())
    with pytest.raises(ValueError, match=r"padded to shape \[24, 5\].*gives shape \[24, 2\]"):
        fit(Classifier(2), TAGGED, collate_fn=PadCollate(lengths=True))
    with pytest.raises(ValueError, match="must leave the padding out"):
        fit(Tagger(1), MEASURED, collate_fn=PadCollate(), loss=lambda x, y: (x[..., 0] - y).mean())
    spoiled = copy.deepcopy(MEASURED)
    spoiled[20][1][0] = math.nan
    with pytest.raises(FloatingPointError, match="sample 20 of the training data"):
        fit(Tagger(1), spoiled, collate_fn=PadCollate(), batch_size=4)


@pytest.mark.parametrize(
    ("model", "data", "collate_fn", "counted"),
    [
        (Tagger, TAGGED, padded_with(0), "of 80 test steps"),
        (Classifier, LABELLED, PadCollate(lengths=True), "of 24 test sequences"),
    ],
)
def test_the_report(model, data, collate_fn, counted, tmp_path):
    model, loss = model(), nn.CrossEntropyLoss(ignore_index=0 if data is TAGGED else -100)
    history = fit(model, data, collate_fn=collate_fn, loss=loss, lr=0.5, epochs=3)
    scoring = score(model, data, collate_fn=collate_fn)
    assert scoring.accuracy == rl.evaluate(model, data, collate_fn=collate_fn)["accuracy"]
    write_report(tmp_path / "report.html", scoring, history)
    assert counted in (tmp_path / "report.html").read_text()
