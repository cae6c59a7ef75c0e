"""A module's own `state_dict` and `load_state_dict` count, wherever it lies in a model."""

import io

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import rushlight as rl
from rushlight import nn


class Noted(nn.Linear):
    def __init__(self, note=None):
        super().__init__(2, 2)
        self.note = note

    def state_dict(self, destination=None, prefix="", keep_vars=False):
        return super().state_dict(destination, prefix, keep_vars) | {f"{prefix}note": self.note}

    def load_state_dict(self, state, strict=True):
        self.note = state.pop("note")
        return super().load_state_dict(state, strict)


class Doubled(nn.Linear):
    """Saves its weight under the same name with other values, and its bias under another name."""

    def __init__(self):
        super().__init__(2, 2)

    def state_dict(self):
        return {"weight": self.weight.detach() * 2, "offset": self.bias.detach()}

    def load_state_dict(self, state):
        super().load_state_dict({"weight": state["weight"] / 2, "bias": state["offset"]})


def noted_on_the_instance(note=None):
    layer = nn.Linear(2, 2)
    layer.note = note
    layer.state_dict = lambda: nn.Linear.state_dict(layer) | {"note": layer.note}

    def load_state_dict(state):
        layer.note = state.pop("note")
        nn.Linear.load_state_dict(layer, state)

    layer.load_state_dict = load_state_dict
    return layer


def saved(model, *example):
    model.save(file := io.BytesIO(), *example)
    return file.getvalue()


PLACES = {
    "alone": lambda layer: layer,
    "child": nn.Sequential,
    "grandchild": lambda layer: nn.Sequential(nn.BatchNorm1d(2), nn.Sequential(layer)),
}


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
@pytest.mark.parametrize("make", [Noted, noted_on_the_instance])
@pytest.mark.parametrize("note", [7, rl.arange(3.0), {"names": ("a", "b"), "at": np.ones(2)}])
@pytest.mark.parametrize("example", [[], [rl.ones(1, 2)]], ids=["weights", "graph"])
def test_an_added_entry_is_kept(place, make, note, example):
    first, second = make(note), make()
    assert list(place(second).load(saved(place(first), *example))) == [[], []]
    assert repr(second.note) == repr(note)
    assert second.weight.equal(first.weight)


def test_a_parents_state_dict_asks_its_children():
    first, second = (nn.Sequential(Noted(note), nn.Linear(2, 2)) for note in (5, None))
    assert list(first.state_dict()) == ["0.weight", "0.bias", "0.note", "1.weight", "1.bias"]
    assert list(first[0].state_dict({"a": 1}, "b.")) == ["a", "b.weight", "b.bias", "b.note"]
    assert rl.load(saved(first)).keys() == first.state_dict().keys()
    second.load_state_dict(first.state_dict())
    assert second[0].note == 5 and second[1].bias.equal(first[1].bias)


def test_overrides_within_overrides_and_a_reference_to_the_parent():
    first, second = Noted("outer"), Noted()
    for model, note in (first, "inner"), (second, None):
        model.inner = Noted(note)
        model.inner.owner = model
    second.load(saved(first))
    assert (second.note, second.inner.note) == ("outer", "inner")


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
def test_changed_and_renamed_entries_leave_the_graph_right(place):
    first, second, x = place(Doubled()).eval(), place(Doubled()).eval(), rl.rand(3, 2)
    file = saved(first, x)
    second.load(file)
    assert_array_equal(second(x), first(x))
    assert rl.allclose(rl.load_model(file)(x), first(x), atol=1e-6)


@pytest.mark.parametrize("place", PLACES.values(), ids=PLACES)
@pytest.mark.parametrize("make", [Noted, Doubled])
def test_a_file_of_only_parameters_and_buffers_loads_as_such(place, make):
    plain, layer = nn.Linear(2, 2), make()
    place(layer).load(saved(place(plain)))
    assert layer.weight.equal(plain.weight) and layer.bias.equal(plain.bias)


def test_an_entry_that_nothing_takes_is_unexpected():
    file = saved(Noted(1))
    with pytest.raises(RuntimeError, match="Unexpected: 'note'"):
        nn.Linear(2, 2).load(file)
    assert list(nn.Linear(2, 2).load(file, strict=False)) == [[], ["note"]]
    assert list(nn.Linear(2, 2).load_state_dict(Noted(1).state_dict(), False)) == [[], ["note"]]


def test_a_lenient_load_reports_what_a_part_skipped():
    state = {"0.note": 1, "0.weight": rl.ones(2, 2), "0.other": 2}
    assert list(nn.Sequential(Noted()).load_state_dict(state, False)) == [["0.bias"], ["0.other"]]


def test_a_failure_in_an_override_changes_nothing():
    first, second = (nn.Sequential(nn.Linear(2, 2), Noted(n), Noted(n)) for n in (1, 2))
    first[2].bias = nn.Parameter(rl.ones(5))
    for model, rate in (first, 1), (second, 2):
        model.optimizer = rl.optim.SGD(model.parameters(), lr=rate)
    before = saved(second)
    with pytest.raises(rl.ShapeError, match="'bias' has shape"):
        second.load(saved(first))
    assert saved(second) == before
