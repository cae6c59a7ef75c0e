"""A file that was damaged after it was written is refused. One that was only rewritten is not."""

import io
import json
import threading

import numpy as np
import pytest
import safetensors.numpy
import xxhash
from numpy.testing import assert_array_equal

import rushlight as rl
from rushlight import nn

KEY = "rushlight.xxh64"


def network():
    model = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2))
    model.optimizer = rl.optim.Adam(model.parameters())
    return model


@pytest.fixture
def trained():
    model = network()
    model(rl.rand(4, 2)).square().sum().backward()
    model.optimizer.step()
    model.save(file := io.BytesIO(), rl.ones(1, 2), classes=["cat", "dog"])
    return file.getvalue()


def header_end(file):
    return 8 + int.from_bytes(file[:8], "little")


def metadata_of(file):
    return json.loads(file[8 : header_end(file)])["__metadata__"]


def flipped(file, place):
    damaged = bytearray(file)
    damaged[place] ^= 1 << place % 8
    return damaged


@pytest.mark.parametrize("load", [rl.load, rl.load_model, lambda file: network().load(file)])
def test_a_flipped_bit_in_any_tensor_is_noticed(trained, load):
    for place in range(header_end(trained), len(trained)):
        with pytest.raises(rl.FormatError, match="does not match its checksum"):
            load(flipped(trained, place))


def test_a_flipped_bit_in_the_header_is_noticed_or_changes_nothing(trained):
    def contents(file):
        (model := network()).load(file)
        model.save(again := io.BytesIO())
        rl.load_model(file).save(again)
        return again.getvalue()

    expected = contents(trained)
    for place in range(header_end(trained)):
        try:
            result = contents(flipped(trained, place))
        except rl.FormatError:
            continue
        assert result == expected, place


def test_a_flipped_bit_far_into_a_saved_value_is_noticed(tmp_path):
    rl.save({"rows": rl.rand(300_000)}, path := tmp_path / "value")
    path.write_bytes(flipped(path.read_bytes(), 1_000_003))
    with pytest.raises(rl.FormatError, match="the tensor 'rows' does not match"):
        rl.load(path)


def test_the_checksums_are_those_of_the_xxhash_package():
    random = np.random.default_rng(0)
    shapes = [(), (3, 0), (2, 3, 4, 5, 1), (600_001,), *((length,) for length in range(100))]
    arrays = {str(shape): random.integers(0, 256, shape, np.uint8) for shape in shapes}
    rl.save(arrays, file := io.BytesIO())
    metadata = metadata_of(file.getvalue())
    assert json.loads(metadata[KEY]) == {
        "metadata": {"rushlight": xxhash.xxh64_hexdigest(metadata["rushlight"].encode())},
        "tensors": {
            name: "U8:" + xxhash.xxh64_hexdigest(np.int64(array.shape).tobytes() + array.tobytes())
            for name, array in arrays.items()
        },
    }


REWRITES = {
    "reordered": lambda tensors: tensors,
    "extended": lambda tensors: tensors | {"added": np.ones(3)},
    "stripped": lambda tensors: {k: v for k, v in tensors.items() if "optimizer" not in k},
    "widened": lambda tensors: tensors | {"0.weight": tensors["0.weight"].astype(np.float64)},
}


@pytest.mark.parametrize("rewrite", REWRITES.values(), ids=REWRITES)
def test_another_tool_may_rewrite_a_file_with_its_metadata(trained, rewrite):
    tensors = safetensors.numpy.load(trained)
    file = safetensors.numpy.save(rewrite(tensors), metadata_of(trained) | {"format": "pt"})
    assert_array_equal(rl.load(file)["0.weight"], tensors["0.weight"])


def test_weights_that_were_edited_on_purpose_load_without_the_checksums(trained):
    tensors = safetensors.numpy.load(trained) | {"0.bias": np.ones(2, np.float32)}
    metadata = metadata_of(trained)
    with pytest.raises(rl.FormatError, match=f"remove '{KEY}' from its metadata"):
        rl.load(safetensors.numpy.save(tensors, metadata))
    del metadata[KEY]
    assert rl.load(safetensors.numpy.save(tensors, metadata))["0.bias"].tolist() == [1, 1]


def test_a_file_loads_although_its_tensors_changed_during_the_save(tmp_path):
    values, done = np.zeros(2_000_000, np.float32), threading.Event()

    def keep_changing():
        while not done.is_set():
            np.add(values, 1, out=values)  # without the GIL

    (thread := threading.Thread(target=keep_changing)).start()
    try:
        for _ in range(3):
            rl.save(values, tmp_path / "values")
            assert rl.load(tmp_path / "values").shape == values.shape
    finally:
        done.set()
        thread.join()
