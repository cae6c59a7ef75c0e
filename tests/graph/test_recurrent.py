"""Recurrent layers in frozen models: any length, lengths as an input, and streams."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight import nn
from rushlight.nn.utils import rnn
from tests.helpers import onnx_runner
from tests.ops.checks import every_device

SIZES = {0: "batch", 1: "time"}


class Tagger(nn.Module):
    def __init__(self, kind=nn.LSTM, **options):
        super().__init__()
        self.embedding = nn.Embedding(10, 5)
        self.layer = kind(5, 18, 2, batch_first=True, dropout=0.5, **options)

    def forward(self, words, lengths=None):
        x = self.embedding(words)
        if lengths is not None:
            x = rnn.pack_padded_sequence(x, lengths.cpu(), batch_first=True, enforce_sorted=False)
        output, state = self.layer(x)
        if lengths is not None:
            output, _ = rnn.pad_packed_sequence(output, True, -1.0, total_length=words.size(1))
        return output, state[-1]


@pytest.mark.parametrize("has_lengths", [False, True])
@pytest.mark.parametrize(
    ("kind", "options"),
    [(nn.RNN, {}), (nn.GRU, {"bidirectional": True}), (nn.LSTM, {"proj_size": 3})],
)
def test_any_batch_and_length(kind, options, has_lengths, tmp_path):
    def inputs(batch, time):
        return [rl.randint(10, (batch, time)), rl.randint(time, (batch,)) + 1][: 1 + has_lengths]

    model = Tagger(kind, **options).eval()
    dims = [SIZES, {0: "batch"}][: 1 + has_lengths]
    frozen = pickle.loads(pickle.dumps(rl.freeze(model, inputs(2, 4), dynamic_dims=dims)))
    assert frozen.requirements == []
    exported = onnx_runner(frozen, tmp_path)
    for given in inputs(1, 1), inputs(7, 30):
        for expected, *results in zip(model(*given), frozen(*given), exported(given), strict=True):
            for result in results:
                assert_allclose(result, expected.detach(), atol=1e-5)
    empty = inputs(0, 3)
    assert [r.shape for r in frozen(*empty)] == [r.shape for r in exported(empty)]


def test_onnx_has_its_own_nodes(tmp_path):
    import onnx

    rl.export_onnx(Tagger(), rl.zeros(2, 4, dtype=rl.int64), tmp_path / "model.onnx")
    assert [node.op_type for node in onnx.load(tmp_path / "model.onnx").graph.node].count(
        "LSTM"
    ) == 2


@pytest.mark.parametrize("length", [0, 5])
def test_lengths_are_checked_at_every_call(length, tmp_path):
    words, model = rl.zeros(2, 4, dtype=rl.int64), Tagger().eval()
    frozen = rl.freeze(lambda *inputs: model(*inputs)[1], (words, rl.tensor([4, 2])))
    with pytest.raises(IndexError, match="pack_padded_sequence"):
        frozen(words, rl.tensor([4, length]))
    with pytest.raises(Exception, match="length"):
        onnx_runner(frozen, tmp_path)([words, rl.tensor([4, length])])


@pytest.mark.parametrize(
    ("finish", "message"),
    [
        (lambda packed: rnn.pad_packed_sequence(packed)[0], "Give it a total_length"),
        (lambda packed: packed.data.mean(0), "reads the fields of a PackedSequence"),
        (lambda packed: packed, "reads the fields of a PackedSequence"),
    ],
)
def test_shapes_that_follow_the_lengths_are_refused(finish, message):
    def forward(x, lengths):
        return finish(rnn.pack_padded_sequence(x, lengths, batch_first=True))

    with pytest.raises(NotImplementedError, match=message):
        rl.freeze(forward, (rl.ones(2, 3, 4), rl.tensor([3, 1])))


def test_packing_and_padding_make_copies():
    def forward(x, lengths):
        x, lengths = x + 1, lengths + 0
        packed = rnn.pack_padded_sequence(x, lengths, batch_first=True)
        x *= 2
        lengths -= 1
        rnn.pad_packed_sequence(packed, True, total_length=3)[1].zero_()
        return rnn.pad_packed_sequence(packed, True, total_length=3)

    inputs = rl.randn(2, 3, 4), rl.tensor([3, 2])
    assert all(map(rl.equal, rl.freeze(forward, inputs)(*inputs), forward(*inputs), strict=True))


def test_a_packed_example_is_refused():
    with pytest.raises(NotImplementedError, match="Pass in the padded input and its lengths"):
        rl.freeze(nn.GRU(3, 4), [rnn.pack_sequence([rl.ones(2, 3)])], dynamic_batch=False)


def fresh_state(batch, device="cpu"):
    return rl.zeros(2, batch, 20, device=device), rl.zeros(2, batch, 20, device=device)


def streamed(frozen, series, chunk=1):
    state = fresh_state(series.size(1), series.device)
    return rl.cat([frozen(part, state) for part in series.split(chunk)])


@pytest.fixture
def stream():
    lstm = nn.LSTM(3, 20, 2)
    dims = [{0: "time", 1: "batch"}, {1: "batch"}]
    example = rl.zeros(1, 1, 3), fresh_state(1)
    return lstm, rl.freeze(lstm, example, state={1: 1}, dynamic_dims=dims)


@every_device
def test_a_stream_follows_the_whole_sequence(stream, device):
    (lstm, frozen), series = stream, rl.randn(12, 2, 3)
    for chunk in 1, 5:
        result = streamed(frozen.to(device), series.to(device), chunk)
        assert_allclose(result.cpu(), lstm(series)[0].detach(), atol=1e-6)


def test_threads_share_a_model_and_each_stream_has_its_state(stream):
    streams = [rl.randn(30, 1 + number % 2, 3) for number in range(8)]
    with ThreadPoolExecutor(4) as pool:
        results = list(pool.map(lambda series: streamed(stream[1], series), streams))
    for series, result in zip(streams, results, strict=True):
        assert result.equal(streamed(stream[1], series))
