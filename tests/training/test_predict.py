import threading
from collections import namedtuple
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rushlight as rl
from rushlight import nn

ROWS = np.random.default_rng(0).normal(size=(5, 2)).astype(np.float32)
Pair = namedtuple("Pair", "first second")


@pytest.mark.parametrize(
    "rows",
    [
        [[1.0, 2.0], [3.0, 4.0]],
        [(1.0, 2.0), (3.0, 4.0), (5.0, 6.0)],
        [[[1.0, 2.0], [3.0, 4.0]]] * 3,
    ],
)
def test_a_list_of_rows_gives_an_output_for_each(rows):
    model = nn.Linear(2, 3)
    assert rl.allclose(rl.predict(model, rows, batch_size=2), model(rl.tensor(rows)))


def test_a_list_of_samples_loses_only_its_targets():
    assert rl.predict(rl.neg, [(row, 0) for row in ROWS]).tolist() == (-ROWS).tolist()


def test_outputs_keep_their_form():
    def model(x):
        return x, {"pair": Pair(-x, None), "sums": [x.sum(1, keepdim=True).squeeze()]}

    first, rest = rl.predict(model, ROWS, batch_size=2)
    assert first.tolist() == ROWS.tolist()
    assert (rest["pair"].first.tolist(), rest["pair"].second) == ((-ROWS).tolist(), None)
    assert rest["sums"][0].tolist() == ROWS.sum(1).tolist()


class Gate(nn.Module):
    """Holds each thread's first call until it is let through."""

    def __init__(self):
        super().__init__()
        self.arrivals, self.doors = threading.Semaphore(0), {}

    def forward(self, x):
        door = self.doors.setdefault(threading.get_ident(), threading.Event())
        self.arrivals.release()
        assert door.wait(60)
        return x


@pytest.mark.parametrize(
    "first",
    [
        lambda model: rl.predict(model, ROWS),
        lambda model: rl.evaluate(model, (ROWS, ROWS)),
        lambda model: rl.freeze(model, ROWS),
        lambda model: rl.predict(nn.Sequential(*model), ROWS),
    ],
    ids=["predict", "evaluate", "freeze", "another model with the same layers"],
)
def test_a_thread_that_finishes_first_leaves_the_other_in_evaluation_mode(first):
    model = nn.Sequential(gate := Gate(), norm := nn.BatchNorm1d(2), nn.Dropout())
    with ThreadPoolExecutor(2) as pool:
        jobs = []
        for job in first, lambda model: rl.predict(model, ROWS):
            jobs.append(pool.submit(job, model))
            assert gate.arrivals.acquire(timeout=60)
        for door, job in zip(gate.doors.values(), jobs, strict=True):
            door.set()
            result = job.result()
    assert np.allclose(result, ROWS, atol=1e-4)
    assert all(part.training for part in model.modules())
    assert norm.running_mean.tolist() == [0, 0]


def test_a_module_that_changes_itself_for_evaluation_is_changed_back():
    class Merging(nn.Linear):
        def train(self, mode=True):
            self.is_merged = not mode
            return super().train(mode)

    rl.predict(model := Merging(2, 2), ROWS)
    assert (model.training, model.is_merged) == (True, False)
