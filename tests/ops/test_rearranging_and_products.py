"""What the op table cannot show of triangles, einsum, shifts, repeats and bags."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F
from tests.helpers import onnx_runner

QUERY, TABLE = rl.linspace(-1, 1, 8).view(1, 2, 4), rl.linspace(-1, 1, 36).view(9, 4).sin()

# Of (batch, time, 4).
FORWARDS = {
    "tril": lambda x: (x @ x.transpose(1, 2)).tril(-1),
    "causal_mask": lambda x: x[:, :, :1] + rl.triu(rl.full((x.size(1), x.size(1)), -9.0), 1),
    "bool_mask": lambda x: rl.ones(len(x), x.size(1), dtype=rl.bool).tril() * x[:, :, 0],
    "roll": lambda x: x.roll((7, -x.size(1) // 2), (0, 1)),
    "repeat_interleave": lambda x: x.repeat_interleave(2, 1),
    "outer": lambda x: rl.outer(rl.arange(x.size(1)), QUERY.flatten()) * x.sum(),
    "einsum": lambda x: rl.einsum("bqd,bkd->bqk", QUERY, x),
    "einsum_of_three": lambda x: rl.einsum("bqd,bkd,bke->bqe", x, x, x),
    "baddbmm": lambda x: rl.baddbmm(x[:, :, :1], x, x.transpose(1, 2), alpha=x.size(1) ** -0.5),
    "addmm": lambda x: rl.addmm(TABLE[:, 0], x.view(-1, 4), TABLE.T),
    "glu_and_rms_norm": lambda x: F.glu(F.rms_norm(x, [4])),
    "embedding_bag": lambda x: F.embedding_bag(x.argmax(2), TABLE, padding_idx=0),
    "runs": lambda x: F.embedding_bag(x.argmax(2).flatten(), TABLE, rl.arange(len(x)), mode="max"),
}


@pytest.mark.parametrize("name", FORWARDS)
def test_frozen_sizes_stay_free(name, tmp_path):
    frozen = rl.freeze(FORWARDS[name], rl.randn(2, 5, 4), dynamic_dims={0: "batch", 1: "time"})
    assert not frozen.requirements
    run_exported = onnx_runner(frozen, tmp_path)
    for shape in (1, 1, 4), (1, 6, 4), (3, 1, 4), (11, 37, 4):
        x = rl.randn(shape)
        for result in frozen(x), run_exported([x])[0]:
            assert_allclose(result, FORWARDS[name](x), rtol=1e-4, atol=1e-4)


def test_a_triangle_hides_infinities_and_nans():
    assert rl.tensor([[1, rl.nan], [rl.inf, -rl.inf]]).tril(-1).tolist() == [[0, 0], [rl.inf, 0]]
    assert rl.ones(2, 2).tril(2**63 - 1).all() and rl.ones(2, 2).triu(-(2**63)).all()


def test_einsum_takes_the_small_intermediate():
    a, b = rl.ones(2000, 2), rl.ones(2, 2000)
    rl.reset_peak_memory()
    before = rl.memory_stats().live_bytes
    assert rl.einsum("ij,jk,kl->il", a, b, a).equal(rl.full((2000, 2), 4000.0))
    assert rl.memory_stats().peak_bytes - before < 2000 * 2000


@pytest.mark.parametrize("repeats", [[1, 1, 1], [3, 1, 1], [3, -1, 2]])
def test_a_frozen_model_refuses_wrong_repeats(repeats):
    frozen = rl.freeze(
        lambda r: rl.repeat_interleave(r, output_size=4), rl.tensor([1, 2, 1]), dynamic_batch=False
    )
    assert frozen(rl.tensor([0, 1, 3])).tolist() == [1, 2, 2, 2]
    with pytest.raises(rl.RangeError):
        frozen(rl.tensor(repeats))


def test_a_bad_index_for_a_whole_row_changes_nothing():
    x = rl.zeros(2, 20)
    with pytest.raises(rl.RangeError):
        x.scatter_add_(0, rl.tensor([[0], [1], [2]]).expand(3, 20), rl.ones(3, 20))
    assert not x.any()


@pytest.mark.parametrize("kind", [nn.Embedding, nn.EmbeddingBag])
def test_pretrained_embeddings_are_shared_and_never_reset(kind):
    class Zeroed(kind):
        def reset_parameters(self):
            nn.init.zeros_(self.weight)

    table = TABLE.clone()
    layer = Zeroed.from_pretrained(table, padding_idx=0)
    assert type(layer) is Zeroed and np.shares_memory(layer.weight.numpy(), table.numpy())
    assert table.equal(TABLE) and not Zeroed(9, 4).weight.any()


V, M, N = rl.ones(3), rl.ones(2, 3), rl.tensor([0, 1, 2])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (V.tril, r"tril: needs at least two dimensions, but got shape \[3\]"),
        (lambda: M.outer(V), r"outer: needs two vectors.*\[2, 3\]"),
        (lambda: V.addmm(M, M), r"addmm: the factors must be.*\[2, 3\] and \[2, 3\]"),
        (lambda: V.addmm(M, M.T, beta=0), r"addmm: .*\[3\]"),
        (lambda: V.clone().addmm_(M.T, M), r"addmm_: the result has shape \[3, 3\]"),
        (lambda: V.baddbmm(M.T[None], M.expand(2, 2, 3)), r"baddbmm: the factors must be"),
        (lambda: rl.einsum("ij,jk", M, M), r"subscript j has size 2 in operand 1.*size 3 before"),
        (lambda: rl.einsum("ii", M[:1]), r"subscript i has size 3 in operand 0"),
        (lambda: rl.einsum("i", M), r"operand 0 has shape \[2, 3\], which does not fit"),
        (lambda: rl.einsum("i,i", V), r"subscripts for 2 operands, but got 1"),
        (lambda: rl.einsum("i->ii", V), r"subscript i must be in an operand, and once"),
        (lambda: rl.einsum("i.->i", M), r"subscripts are letters"),
        (lambda: rl.einsum("i", 3), r"each operand must be a tensor"),
        (lambda: M.roll((1, 1), 0), r"roll: needs one shift for each dim"),
        (lambda: V.repeat_interleave(N - 1), r"repeats cannot be negative, but got -1"),
        (lambda: V.repeat_interleave(N, output_size=4), r"output_size is 4.*add up to 3"),
        (
            lambda: M.repeat_interleave(N, 0),
            r"the repeats \(shape \[3\]\).*dim 0 of shape \[2, 3\]",
        ),
        (lambda: V.repeat_interleave(1.5), r"the repeats must be int64"),
        (lambda: F.glu(M), r"glu: dim 1 of shape \[2, 3\] must be even"),
        (lambda: F.rms_norm(M, [2]), r"rms_norm: the input's shape must end in \[2\]"),
        (lambda: F.embedding_bag(N, TABLE), r"shape \[3\] and no offsets"),
        (lambda: F.embedding_bag(N, TABLE, N + 1), r"must rise from 0.*offset 0 is 1"),
        (lambda: F.embedding_bag(N, TABLE, N * 2), r"length, 3, but offset 2 is 4"),
        (lambda: F.embedding_bag(N + 7, TABLE, N), r"embedding_bag: .*9"),
        (lambda: F.embedding_bag(N, TABLE, N, per_sample_weights=V), r"need mode 'sum'"),
        (lambda: nn.EmbeddingBag(3, 2, mode="min"), r"mode must be 'sum', 'mean' or 'max'"),
        (lambda: nn.EmbeddingBag(3, 2, sparse=True), r"sparse"),
        (lambda: nn.Embedding(3, 2, None, 1.0), r"max_norm"),
        (lambda: nn.Embedding.from_pretrained(V), r"must be a matrix, but have shape \[3\]"),
        (lambda: nn.Embedding.from_pretrained(3), r"embeddings must be a tensor"),
        (lambda: rl.finfo(rl.int32), r"finfo: needs a dtype of floats"),
    ],
)
def test_errors(call, message):
    with pytest.raises(RuntimeError, match=message):
        call()
