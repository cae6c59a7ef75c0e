"""What the op table cannot say about attention."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight.nn.functional import scaled_dot_product_attention as attend
from tests.helpers import onnx_runner, output_of, relative_error
from tests.ops.checks import TOLERANCE, every_device
from tests.ops.table_attention import attention


def learners(*shapes, device="cpu"):
    return [rl.randn(shape).to(device).requires_grad_() for shape in shapes]


@every_device
@pytest.mark.parametrize("hidden", [False, -np.inf])
@pytest.mark.parametrize("queries", [1, 3])
def test_a_row_that_sees_no_key_is_zero_in_both_passes(device, hidden, queries):
    operands = learners((2, queries, 4), (2, 70, 4), (2, 70, 4), device=device)
    mask = rl.full((2, 1, 70), hidden)
    mask[1] = hidden is False
    mask = mask.to(device)
    with rl.no_grad():
        assert not attend(*operands, mask)[0].any()
    result = attend(*operands, mask)
    for tensor in result, *rl.autograd.grad(result.square().sum() + result.sum(), operands):
        assert not tensor[0].any()
        assert tensor[1].any()


@every_device
def test_a_row_hidden_by_the_least_float_takes_the_mean(device):
    query, key, value = learners((3, 4), (100, 4), (100, 2), device=device)
    mask = rl.full((3, 100), float(np.finfo(np.float32).min)).to(device)
    result = attend(query, key, value, mask)
    result.sum().backward()
    assert_allclose(result.detach().cpu()[0], value.detach().cpu().mean(0), atol=1e-6)
    assert_allclose(value.grad.cpu(), 0.03, rtol=1e-6)


@every_device
def test_scores_far_beyond_exps_range_pick_the_best_key(device):
    query, key, value = rl.randn(9, 4) * 1e4, rl.randn(200, 4) * 1e4, rl.randn(200, 3)
    result = attend(*(x.to(device) for x in (query, key, value)))
    assert_array_equal(result.cpu(), value[(query @ key.T).argmax(1)])


@every_device
@pytest.mark.parametrize("queries", [1, 5])
def test_a_nan_reaches_the_rows_that_see_it(device, queries):
    query, key, value = rl.randn(2, queries, 4), rl.randn(2, 90, 4), rl.randn(2, 90, 4)
    key[0, 3, 1] = np.nan
    result = attend(*(x.to(device) for x in (query, key, value))).cpu()
    assert result[0].isnan().all()
    assert result[1].isfinite().all()


@pytest.mark.parametrize("empty", ["batch", "queries", "keys", "features", "value_features"])
def test_any_size_may_be_zero(empty):
    sizes = {"batch": 2, "queries": 3, "keys": 4, "features": 5, "value_features": 6, empty: 0}
    batch, queries, keys, features, width = sizes.values()
    operands = learners((batch, queries, features), (batch, keys, features), (batch, keys, width))
    result = attend(*operands, scale=1.0)
    expected = attention(*(x.detach().double().numpy() for x in operands), scale=1.0)
    assert_allclose(result.detach(), expected, atol=1e-6)
    for gradient, operand in zip(rl.autograd.grad(result.sum(), operands), operands, strict=True):
        assert gradient.shape == operand.shape
        assert gradient.isfinite().all()


def kept_by_dropout(p, heads=8, size=200, device="cpu"):
    blank = rl.zeros(heads, size, 1, device=device)
    return attend(blank, blank, rl.eye(size).to(device), dropout_p=p).cpu().numpy() * size


@pytest.mark.parametrize("p", [0.1, 0.5, 0.97])
def test_dropout_keeps_weights_independently_and_scales_them_up(p):
    factors = kept_by_dropout(p)
    kept = factors != 0
    assert_allclose(factors[kept], 1 / (1 - p), rtol=1e-5)
    noise = (kept - (1 - p)) / np.sqrt(p * (1 - p))
    neighbours = [noise * np.roll(noise, 1, axis) for axis in (0, 1, 2, (1, 2))]
    squares = neighbours[1] * np.roll(neighbours[1], 1, 2)
    for terms in noise, *neighbours, squares:
        assert abs(terms.mean()) < 6 / np.sqrt(terms.size)
    for axis in 1, 2:
        assert 0.8 < noise.sum(axis).var() / 200 < 1.2
    assert not np.array_equal(kept_by_dropout(p), factors)


def test_dropout_of_one_keeps_nothing():
    assert not kept_by_dropout(1).any()


@every_device
@pytest.mark.parametrize("create_graph", [False, True])
def test_the_gradients_under_dropout_are_those_of_the_weights_that_it_kept(device, create_graph):
    rl.manual_seed(3)
    factors = rl.tensor(kept_by_dropout(0.3, heads=2, size=75))
    operands = learners(*[(2, 75, 6)] * 3)
    query, key, value = operands
    expected = ((query @ key.transpose(1, 2) / 6**0.5).softmax(-1) * factors) @ value
    rl.manual_seed(3)
    result = attend(*(x.to(device) for x in operands), dropout_p=0.3).cpu()
    assert relative_error(result.detach(), expected.detach()) < TOLERANCE
    found = rl.autograd.grad(result.square().sum(), operands, create_graph=create_graph)
    for ours, plain in zip(found, rl.autograd.grad(expected.square().sum(), operands), strict=True):
        assert relative_error(ours.detach(), plain) < TOLERANCE


def test_dropout_cannot_be_frozen():
    with pytest.raises(NotImplementedError, match="random numbers"):
        rl.freeze(lambda x: attend(x, x, x, dropout_p=0.1), rl.zeros(2, 3, 4))


def test_heads_that_are_views_of_a_projection_join_again_without_a_copy():
    query, key, value = rl.randn(2, 5, 3, 4, 8).permute(2, 0, 3, 1, 4)
    assert attend(query, key, value).transpose(1, 2).is_contiguous()


@pytest.mark.unsanitized
def test_8192_positions_take_under_100_megabytes_in_all():
    output = output_of(r"""
        import pathlib, re
        operands = [rl.randn(1, 2, 8192, 32, requires_grad=True) for _ in range(3)]
        rl.nn.functional.scaled_dot_product_attention(*operands).sum().backward()
        print(re.search(r"VmHWM:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())[1])
    """)
    assert int(output) * 1024 < 100e6


def decode(x, keys, values, position):
    places = position + rl.arange(x.shape[2])
    keys[:, :, places], values[:, :, places] = x, 2 * x
    position += x.shape[2]
    return attend(x, keys, values, rl.arange(keys.shape[2]) <= places[:, None])


def test_a_frozen_cache_gives_what_attention_over_the_whole_past_does(tmp_path):
    def new_state():
        return rl.zeros(2, 3, 150, 8), rl.zeros(2, 3, 150, 8), rl.tensor(0)

    x = rl.randn(2, 3, 100, 8)
    dims = [{2: "time"}, None, None, None]
    frozen = rl.freeze(decode, (x[:, :, :4], *new_state()), state=[1, 2, 3], dynamic_dims=dims)
    run_exported = onnx_runner(frozen, tmp_path)
    state, exported_state = new_state(), new_state()
    expected = attend(x, x, 2 * x, is_causal=True)
    for start, stop in (0, 70), (70, 71), (71, 72), (72, 100):
        part = x[:, :, start:stop]
        exported, *exported_state = run_exported([part, *exported_state])
        for result in frozen(part, *state), exported:
            assert relative_error(result, expected[:, :, start:stop]) < TOLERANCE


ones = rl.ones
MISTAKES = {
    r"equally many features, but the query has shape \[3, 4\], the key \[5, 6\]": lambda: attend(
        ones(3, 4), ones(5, 6), ones(5, 4)
    ),
    r"equally many positions.* the value \[6, 4\]": lambda: attend(
        ones(3, 4), ones(5, 4), ones(6, 4)
    ),
    r"\(\.\.\., positions, features\)": lambda: attend(ones(4), ones(5, 4), ones(5, 4)),
    "must broadcast .*enable_gqa": lambda: attend(ones(4, 3, 2), ones(2, 3, 2), ones(2, 3, 2)),
    "must divide": lambda: attend(ones(4, 3, 2), ones(3, 3, 2), ones(3, 3, 2), enable_gqa=True),
    r"attn_mask of shape \[2, 5\] .* \[2, 3, 5\]": lambda: attend(
        ones(2, 3, 4), ones(2, 5, 4), ones(2, 5, 4), ones(2, 5)
    ),
    "attn_mask must be bool .* but is int64": lambda: attend(*[ones(3, 3)] * 3, ones(3, 3).long()),
    "the key must be float32": lambda: attend(ones(3, 3), ones(3, 3).double(), ones(3, 3)),
    r"dropout_p must lie in \[0, 1\]": lambda: attend(*[ones(3, 3)] * 3, dropout_p=1.5),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message):
    with pytest.raises(
        (RuntimeError, ValueError), match=f"^scaled_dot_product_attention: .*{message}"
    ):
        MISTAKES[message]()
