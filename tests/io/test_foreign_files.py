"""Files that others wrote, that were damaged, or that ask for too much."""

import gzip
import io
import json
import struct
import time

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from safetensors.numpy import save

import rushlight as rl
from rushlight import nn


def file_of(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(dtype="F32", shape=(1,), offsets=(0, 4)):
    return {"dtype": dtype, "shape": shape, "data_offsets": offsets}


def with_record(**record):
    return file_of(
        {"__metadata__": {"rushlight": json.dumps({"version": 1} | record)}, "w": entry()}, bytes(4)
    )


def node(op, *inputs, **attributes):
    return {"op": op, "inputs": inputs, "attributes": attributes}


def with_graph(*nodes, shape=(1, 1, 1, 1), **changes):
    nodes = [node("input", dtype="float32", shape=shape), *nodes]
    return with_record(
        graph={"batch": 1, "nodes": nodes, "outputs": [len(nodes) - 1], "result": 0} | changes
    )


def with_formula(formula, conditions=(), examples=((3,), (4,)), size="n"):
    """A graph whose second value has that many elements."""
    nodes = [
        node("input", dtype="float32", shape=[3]) | {"formulas": {"shape": [size]}},
        huge(1) | {"formulas": {"shape": [formula]}},
    ]
    sizes = {"dims": [{"name": "n", "checked": []}], "conditions": conditions, "examples": examples}
    return with_record(
        version=2, graph={"sizes": sizes, "nodes": nodes, "outputs": [1], "result": 0}
    )


def nested(depth):
    return ["+", nested(depth - 1), 1] if depth else "n"


def huge(size):
    return node("full", shape=[size], value=1, dtype="float32")


WINDOW = {"stride": [1, 1], "padding": [0, 0], "dilation": [1, 1], "groups": 1}


@pytest.mark.parametrize("dtype", "bool u1 i1 u2 i2 u4 i4 u8 i8 f2 f4 f8".split())  # noqa: SIM905
def test_every_dtype_of_the_safetensors_package_loads(dtype):
    values = (
        np.array([[0, 1, -1], [100, -128, 2**31 - 1]])
        .astype(dtype if dtype[0] != "f" else "i2")
        .astype(dtype)
    )
    values = values // 2 if dtype == "u8" else values
    assert_array_equal(rl.load(save({"values": values}))["values"], values)


def test_every_16_bit_float_is_read_exactly_from_unaligned_data():
    bits = np.arange(2**16, dtype=np.uint16)
    size = bits.nbytes
    header = {
        "odd": entry("U8", [3], [0, 3]),
        "half": entry("F16", [2**16], [3, 3 + size]),
        "brain": entry("BF16", [2**16], [3 + size, 3 + 2 * size]),
    }
    loaded = rl.load(file_of(header, b"abc" + 2 * bits.tobytes()))
    assert_array_equal(loaded["half"], bits.view(np.float16).astype(np.float32))
    assert_array_equal(loaded["brain"].numpy().view(np.uint32), bits.astype(np.uint32) << 16)


def test_weights_of_other_precisions_load_into_a_model():
    model = nn.Linear(1, 1)
    model.load(save({"weight": np.array([[0.1]]), "bias": np.array([0.5], np.float16)}))
    assert (model.weight.dtype, model.weight.item(), model.bias.item()) == (
        rl.float32,
        np.float32(0.1),
        0.5,
    )


def zipped():
    np.savez(stream := io.BytesIO(), weight=np.ones(3))
    return stream.getvalue()


REFUSED = {
    "empty": (b"", "it has only 0 bytes"),
    "text": (b"hello, world, at length", "it is not a safetensors file$"),
    "zip": (zipped(), "a zip archive, as torch.save"),
    "gzip": (gzip.compress(with_record()), "compressed with gzip"),
    "pointer": (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS pointer"),
    "page": (b"<!DOCTYPE html><title>404</title>", "a web page"),
    "short header": (with_record()[:20], "it is truncated: it has 20 bytes"),
    "short data": (with_record()[:-1], "truncated: its tensors take 4 bytes, but 3 follow"),
    "long data": (with_record() + b"\n", "it is too long"),
    "long header": (struct.pack("<Q", 2**63) + b"{}", "the limit is 100000000"),
    "broken JSON": (file_of(b'{"w": {'), "JSON breaks off"),
    "deep JSON": (file_of(b'{"w":' + b"[" * 10**6), "nested more than 200 deep"),
    "many values": (file_of(b'{"w":[' + b"0," * 10**7 + b"0]}"), "the limit is 4000000"),
    "same name": (file_of(b'{"w":1,"w":2}'), "'w' is used twice"),
    "terabytes": (file_of({"w": entry(shape=[2**40], offsets=[0, 2**42])}), "it is truncated"),
    "overflow": (file_of({"w": entry(shape=[2**62, 4], offsets=[0, 0])}), "'w': .* 64 bits"),
    "negative": (file_of({"w": entry(shape=[-1, -1])}, bytes(4)), "does not take 4 bytes"),
    "rank": (file_of({"w": entry(shape=[1] * 7)}, bytes(4)), "'w': a tensor has at most 6"),
    "dtype": (file_of({"w": entry("F8_E4M3")}, bytes(4)), "'w': the dtype 'F8_E4M3'"),
    "overlap": (file_of({"a": entry(), "b": entry()}, bytes(4)), "overlap"),
    "version": (with_record(version=3), "format version 3.*upgrade Rushlight"),
    "reused tensor": (with_record(graph=[{"$tensor": "w"}] * 2), "referred to twice"),
    "absent tensor": (with_record(graph={"$tensor": "v"}), "no tensor 'v'"),
    "unknown op": (with_graph(node("system", 0)), "no op 'system'"),
    "cycle": (with_graph(node("relu", 1)), "node 1 of the graph is out of order"),
    "no operand": (with_graph(node("add", 0, -1)), "an operand is missing"),
    "no attribute": (
        with_graph(node("softmax", 0)),
        r"'dim' is missing \(in node 1 of the graph\)",
    ),
    "no output": (with_graph(outputs=[5]), "not one of its nodes"),
    "many nodes": (with_graph(*[node("relu", 0)] * 100_000), "the limit is 100000"),
    "huge input": (with_graph(shape=[2**20, 2**20]), "exceeds the limit of 2147483648"),
    "huge tensor": (with_graph(huge(2**62)), "exceeds the limit of 2147483648"),
    "huge product": (with_formula(["*", "n", 2**62]), "overflows"),
    "lowest integer": (with_formula(["//", -(2**63), ["-", "n", 4]]), "overflows"),
    "huge real": (with_formula(["floor", ["**", "n", 99]]), "overflows"),
    "division by zero": (with_formula(["%", 1, ["-", "n", 3]]), "divides by zero"),
    "deep formula": (with_formula(nested(70)), "nested 64 deep"),
    "real size": (with_formula(["/", "n", 1]), "do not match"),
    "unknown operator": (with_formula(["exec", "n"]), "no operator 'exec'"),
    "missing operand": (with_formula(["+", "n"]), "wrong operands"),
    "unknown dimension": (with_formula("m"), "'m', which is no dynamic dimension"),
    "unbound dimension": (with_formula("n", size=3), "inputs do not have exactly"),
    "computed input": (with_formula("n", size=["*", "n", 1]), "neither fixed nor one dimension"),
    "unmet condition": (with_formula("n", [["<", "n", 3]]), "does not take its first example"),
    "no example": (with_formula("n", examples=[]), "from 1 to 16 examples"),
    "huge in all": (
        with_graph(*[huge(2**31)] * 3, outputs=[1, 2, 3]),
        "bytes to run, and the limit",
    ),
    "huge padding": (
        with_graph(
            node("conv2d", 0, 0, **WINDOW | {"padding": [2**20] * 2, "stride": [2**21] * 2})
        ),
        "a padded image",
    ),
    "huge stride": (
        with_graph(node("conv_transpose2d", 0, 0, **WINDOW | {"stride": [999, 1]})),
        "stride exceeds the limit",
    ),
}


@pytest.mark.parametrize(("contents", "message"), REFUSED.values(), ids=REFUSED)
def test_a_bad_file_is_refused_at_once(contents, message, tmp_path):
    (tmp_path / "bad").write_bytes(contents)
    rl.reset_peak_memory()
    start = time.process_time()
    with pytest.raises(rl.FormatError, match=f"^cannot load {tmp_path}/bad: .*{message}"):
        rl.load_model(tmp_path / "bad")
    assert time.process_time() - start < 5
    assert rl.memory_stats().peak_bytes - rl.memory_stats().live_bytes < 2**20


def test_a_formula_is_checked_at_every_size():
    model = rl.load_model(with_formula(["//", 12, ["-", "n", 1]]))
    assert model(rl.ones(5)).shape == (3,)
    with pytest.raises(rl.ShapeError, match=r"does not take n = 1: .*divides by zero"):
        model(rl.ones(1))


def test_a_small_file_within_the_limits_takes_little_memory_to_load():
    rl.reset_peak_memory()
    model = rl.load_model(
        with_graph(*[huge(2**21)] * 100, huge(2**30), node("cat", *range(1, 102), dim=0))
    )
    assert model.outputs == [((100 * 2**21 + 2**30,), rl.float32)]
    assert rl.memory_stats().peak_bytes - rl.memory_stats().live_bytes < 2**20
    live = rl.memory_stats().live_bytes
    del model
    assert live - rl.memory_stats().live_bytes < 20 * 2**20


@pytest.mark.parametrize(
    "value", [{"$code": "exit()"}, {"$bytes": 1}, {"$array:int8": []}, {"$dict": [[[], 1]]}]
)
def test_a_value_of_an_unknown_form_is_refused(value):
    with pytest.raises(rl.FormatError, match="damaged"):
        rl.load(with_record(value=value))
