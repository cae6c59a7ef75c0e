"""Frozen models that update some of their inputs in place."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from random import Random

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight import nn
from tests.helpers import onnx_outputs

CAPACITY = 12


class Decoder(nn.Module):
    """One step of attention over a cache, and a recurrent cell."""

    def __init__(self):
        super().__init__()
        self.project = nn.Linear(8, 24)
        self.cell = nn.Linear(16, 8)

    def forward(self, x, keys, values, position, h):
        query, key, value = self.project(x).unsqueeze(1).chunk(3, -1)
        keys[:, position] = key
        values[:, position] = value
        position += 1
        scores = (query @ keys.transpose(1, 2)).masked_fill(rl.arange(CAPACITY) >= position, -1e9)
        h.copy_(self.cell(rl.cat([(scores.softmax(-1) @ values).squeeze(1), h], 1)).tanh())
        return h * 2


def fresh_state(batch):
    caches = [rl.zeros(batch, CAPACITY, 8) for _ in range(2)]
    return [*caches, rl.zeros(1, dtype=rl.int64), rl.zeros(batch, 8)]


def stream(model, samples):
    state = fresh_state(samples.shape[1])
    with rl.no_grad():
        return [rl.stack([model(x, *state) for x in samples]), *state]


@pytest.fixture
def decoder():
    model = Decoder()
    return model, rl.freeze(model, (rl.zeros(2, 8), *fresh_state(2)), state=[1, 2, 3, 4])


@pytest.mark.parametrize("batch", [1, 2, 5])
def test_a_stream_follows_the_module(decoder, batch):
    model, frozen = decoder
    samples = rl.randn(CAPACITY, batch, 8)
    for copy in frozen, pickle.loads(pickle.dumps(frozen)):
        assert copy.state == [1, 2, 3, 4]
        assert copy.outputs == [((None, 8), rl.float32)]
        for result, expected in zip(stream(copy, samples), stream(model, samples), strict=True):
            assert_allclose(result.numpy(), expected.numpy(), atol=1e-5)


def test_threads_share_the_model_and_keep_their_own_state(decoder):
    streams = [rl.randn(CAPACITY, 3, 8) for _ in range(8)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda samples: stream(decoder[1], samples)[0], streams))
    for samples, result in zip(streams, results, strict=True):
        assert_array_equal(result.numpy(), stream(decoder[1], samples)[0].numpy())


def test_onnx_returns_the_next_state(decoder, tmp_path):
    x, state = rl.randn(3, 8), fresh_state(3)
    exported = onnx_outputs(decoder[1], [x, *state], tmp_path)
    for result, expected in zip(exported, [decoder[1](x, *state), *state], strict=True):
        assert_allclose(result, expected.numpy(), atol=1e-5)


def swap(x, a, b):
    earlier = a.clone()
    a.copy_(b)
    b.copy_(earlier)
    return x + a


def shift(x, a, b):
    a[:-1] = a[1:].clone()
    a[-1] = x[0]
    b.copy_(b.t().clone())
    return a


def read_the_old_value(x, a, b):
    earlier = a.clone()
    a[1] = x[2]
    b[0, 1:] += a[1, 1:]
    return earlier


def write_an_input_too(x, a, b):
    x[0] = a[1]
    a.copy_(x)
    b[rl.tensor([2, 0])] = x[:2]
    return b[1]


def hand_over(x, a, b):
    a[0] = x[0]
    b.copy_(a)
    a.copy_(x)
    return x * 1


@pytest.mark.parametrize("step", [swap, shift, read_the_old_value, write_an_input_too, hand_over])
def test_states_that_read_each_other(step):
    x, *state = (rl.randn(3, 3) for _ in range(3))
    expected_state = [tensor.clone() for tensor in state]
    given = x.clone()
    frozen = rl.freeze(step, (x, *state), state=[2, 1], dynamic_batch=False)
    for _ in range(3):
        results = [frozen(x, *state), *state, x]
        expected = [step(x.clone(), *expected_state), *expected_state, given]
        assert_array_equal(
            rl.stack([r.expand(3, 3) for r in results]),
            rl.stack([e.expand(3, 3) for e in expected]),
        )


def layer_by_layer(x, cache, position):
    for layer in cache:
        keys, values = layer
        keys[position] = x
        values[position] = x + keys[position - 1]


def flattened(x, cache, position):
    cache.view(4, 500, 100).transpose(0, 1)[position] = x


def in_parts(x, cache, position):
    cache[1, :, 3:5] = x
    cache[0][1][:, 7:9][position] = x[:2]


@pytest.mark.parametrize(
    "append",
    [
        lambda x, cache, position: cache.__setitem__((..., position, slice(None)), x),
        lambda x, cache, position: cache.__setitem__((1, slice(None), position), x),
        layer_by_layer,
        flattened,
        in_parts,
    ],
)
def test_a_write_to_a_cache_does_not_copy_it(append):
    def step(x, cache, position):
        append(x, cache, position)
        return cache[1, 1, position] * 2

    x, cache, position = rl.randn(100), rl.randn(2, 2, 500, 100), rl.tensor([7])
    frozen = rl.freeze(step, (x, cache, position), state=[1], dynamic_batch=False)
    expected = step(x, expected_cache := cache.clone(), position)
    rl.reset_peak_memory()
    before = rl.memory_stats().live_bytes
    result = frozen(x, cache, position)
    assert rl.memory_stats().peak_bytes - before < 20_000
    assert_array_equal(result, expected)
    assert_array_equal(cache, expected_cache)


def random_steps(seed):
    """A pass that writes through views of its state, and reads views and copies in between."""

    def step(x, state):
        random, views, results = Random(seed), [state], [x]
        for _ in range(14):
            view = random.choice(views)
            dim = random.randrange(view.ndim)
            match random.randrange(7):
                case 0 if view.ndim > 1:
                    views.append(view.select(dim, random.randrange(view.shape[dim])))
                case 1:
                    start = random.randrange(view.shape[dim])
                    views.append(
                        view.narrow(dim, start, random.randint(1, view.shape[dim] - start))
                    )
                case 2:
                    views.append(view.transpose(0, dim))
                case 3:
                    results.append(view.clone())
                case 4:
                    views.append(view.clone())
                case 5:
                    view[..., rl.tensor([-1])] = random.choice(results).flatten()[0] + 1
                case _:
                    view[:1] = view[-1:].clone() if random.random() < 0.5 else x * len(results)
        state[0, 0, 0] += 1
        return [*results, *(view * 1 for view in views if random.random() < 0.3)]

    return step


def test_writes_through_views_of_the_state_follow_the_pass():
    for seed in range(300):
        step, x, state = random_steps(seed), rl.randn(1), rl.randn(3, 2, 4)
        frozen = rl.freeze(step, (x, state), state=[1], dynamic_batch=False)
        expected = [*step(x, expected_state := state.clone()), expected_state]
        for result, value in zip([*frozen(x, state), state], expected, strict=True):
            assert_array_equal(result, value, f"seed {seed}")


def add_up(x, total):
    total += x
    return total * 1


def test_autograd_sees_the_write():
    total = rl.ones(2, 3)
    loss = (rl.ones(2, 3, requires_grad=True) * total).sum()
    rl.freeze(add_up, (total, total), state=[1])(rl.ones(2, 3), total)
    with pytest.raises(RuntimeError, match="overwritten in place"):
        loss.backward()


@pytest.mark.parametrize(
    ("state_for", "message"),
    [
        (lambda x: rl.zeros(3, 2).t(), "must be contiguous"),
        (lambda x: rl.zeros(2, 3, dtype=rl.float64), "must be contiguous float32"),
        (lambda x: np.zeros((2, 3)), "must be a Tensor"),
        (lambda x: x, "overlaps another input"),
    ],
)
def test_a_state_that_cannot_be_updated_is_refused(state_for, message):
    x = rl.ones(2, 3)
    frozen = rl.freeze(add_up, (x, x), state=[1])
    with pytest.raises((TypeError, ValueError, RuntimeError), match=message):
        frozen(x, state_for(x))


@pytest.mark.parametrize(
    ("state", "message"), [([0], "does not change it"), ([2], "inputs 0 to 1"), ([1, 1], "once")]
)
def test_freeze_checks_the_state(state, message):
    with pytest.raises((ValueError, NotImplementedError), match=message):
        rl.freeze(add_up, (rl.ones(2, 3), rl.ones(2, 3)), state=state)
