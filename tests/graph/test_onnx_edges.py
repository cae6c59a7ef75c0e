"""An exported model agrees with the frozen one where runtimes take liberties."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight.nn import functional as F
from tests.graph.frozen_table import FREEZABLE
from tests.helpers import onnx_outputs
from tests.ops.checks import draw


def check_export(frozen, inputs, folder, atol=1e-37):
    (exported,) = onnx_outputs(frozen, inputs, folder)
    assert_allclose(exported, frozen(*inputs).numpy(), rtol=1e-5, atol=atol, strict=True)


TAILS = {
    "log of sigmoid": lambda x: x.clamp(max=0).sigmoid().log(),
    "sigmoid": rl.sigmoid,
    "tanh": rl.tanh,
    "silu": F.silu,
    "elu": lambda x: F.elu(x, 1.5),
    "softplus": F.softplus,
    "gelu": lambda x: F.gelu(x, approximate="tanh"),
    "logits": lambda x: F.binary_cross_entropy_with_logits(x, rl.ones_like(x), reduction="none"),
    "softmax": lambda x: rl.stack([x, -x], 1).softmax(1),
}


@pytest.mark.parametrize("function", TAILS.values(), ids=TAILS)
def test_small_results_keep_their_digits(function, tmp_path):
    sizes = np.float32([0, 1e-30, 1e-10, 1e-6, 1e-3, 0.9, 5, 9, 12, 17.4, 30, 80, 1e4, np.inf])
    x = np.concatenate([sizes, -sizes])
    check_export(rl.freeze(function, x), [x], tmp_path)


def test_two_named_sizes_that_must_be_equal(tmp_path):
    frozen = rl.freeze(rl.add, (rl.ones(6), rl.ones(6)), dynamic_dims=[{0: "t"}, {0: "u"}])
    check_export(frozen, [rl.randn(4), rl.randn(4)], tmp_path)
    with pytest.raises(Exception, match="takes only sizes where"):
        onnx_outputs(frozen, [rl.ones(4), rl.ones(1)], tmp_path)


def test_every_op_takes_an_empty_batch(tmp_path):
    tried = 0
    for case in {case.name.split("-")[0]: case for case in FREEZABLE}.values():
        first, *weights = map(rl.from_numpy, draw(case)[0] or [np.array(0)])
        try:
            frozen = rl.freeze(lambda x, case=case, weights=weights: case.op(x, *weights), first)
            frozen(first[:0])
        except RuntimeError, TypeError:
            continue  # its first dimension is no batch, or cannot be empty
        check_export(frozen, [first[:0]], tmp_path, atol=1e-6)
        tried += 1
    assert tried > 100


@pytest.mark.parametrize(
    "function",
    [
        lambda x: x.mean(0),
        lambda x: (x @ x.T).reshape(1, len(x), len(x)),
        lambda x: F.layer_norm(x.view(len(x), 2, 3).transpose(0, 1), 3),
        lambda x: F.group_norm(x.view(len(x), 2, 3), 2),
    ],
)
def test_an_empty_batch_may_lie_in_any_dimension(function, tmp_path):
    check_export(rl.freeze(function, rl.rand(5, 6)), [rl.rand(0, 6)], tmp_path)


ORDERINGS = {
    "max": rl.max,
    "amax": lambda x: x.amax(1),
    "amin": lambda x: x.amin(0, keepdim=True),
    "argmax": lambda x: x.argmax(1),
    "argmin": rl.argmin,
    "min": lambda x: x.min(1).values,
    "topk": lambda x: x.topk(2).indices,
    "argsort": rl.argsort,
    "sign": rl.sign,
    "maximum": lambda x: rl.maximum(x, x.flip(1)),
    "uneven windows": lambda x: F.adaptive_avg_pool2d(x[None], (3, 3)),
}


@pytest.mark.parametrize("function", ORDERINGS.values(), ids=ORDERINGS)
def test_nan_goes_where_it_goes_in_the_frozen_model(function, tmp_path):
    nan, inf = np.nan, np.inf
    x = np.float32([[1, nan, 3, -1], [4, 2, 0, 5], [-2, 7, 1, 8], [inf, 6, nan, nan]])
    check_export(rl.freeze(function, x, dynamic_batch=False), [x], tmp_path)


TABLE = rl.arange(12.0).view(3, 4)
REFUSALS = {
    "floor_divide": (lambda i: 7 // i, 0, "division by zero"),
    "remainder": (lambda i: 7 % i, 0, "division by zero"),
    "past the end": (lambda i: TABLE[i], 3, "ind(ex|ices)"),
    "assignment": (lambda i: TABLE.scatter(0, i[:, None], 1.0), -1, "ind(ex|ices)"),
    "embedding": (lambda i: F.embedding(i, TABLE), -1, "ind(ex|ices)"),
    "gather": (lambda i: TABLE.gather(1, i[None]), -2, "range"),
    "label": (lambda i: F.nll_loss(TABLE[:2], i), -1, "range"),
}


@pytest.mark.parametrize(("function", "wrong", "message"), REFUSALS.values(), ids=REFUSALS)
def test_what_the_frozen_model_refuses_is_an_error_there_too(function, wrong, message, tmp_path):
    frozen = rl.freeze(function, rl.tensor([1, 2]), dynamic_batch=False)
    check_export(frozen, [np.array([2, 1])], tmp_path)
    with pytest.raises(Exception, match=f"ONNXRuntimeError.*{message}"):
        onnx_outputs(frozen, [np.array([1, wrong])], tmp_path)
