import numpy as np
import pytest
from numpy.testing import assert_array_equal
from safetensors.numpy import load_file

import rushlight as rl
from rushlight import nn
from tests.helpers import output_of


def test_the_safetensors_package_reads_every_dtype_and_layout(tmp_path):
    grid = np.arange(15).reshape(3, 5)
    arrays = {
        name: grid.astype(name).T
        for name in ["bool", "uint8", "int32", "int64", "float32", "float64"]
    }
    arrays |= {'odd "name" é': np.array(1.5, np.float32), "empty": np.ones((0, 2), np.float32)}
    module = nn.Module()
    for name, array in arrays.items():
        module.register_buffer(name, rl.from_numpy(array))
    module.save(tmp_path / "model.safetensors")

    loaded = load_file(tmp_path / "model.safetensors")
    assert loaded.keys() == arrays.keys()
    for name, array in arrays.items():
        assert_array_equal(loaded[name], array, strict=True)


def test_a_save_that_fails_half_way_leaves_the_earlier_file(tmp_path):
    path = tmp_path / "model.safetensors"
    nn.Linear(2, 2).save(path)
    earlier = path.read_bytes()
    message = output_of(f"""
        import resource
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))
        try:
            rl.nn.Linear(100, 100).save({str(path)!r})
        except OSError as error:
            print(error)
    """)
    assert message == f"cannot write {path}: File too large"
    assert path.read_bytes() == earlier
    assert list(tmp_path.iterdir()) == [path]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(OSError, match=r"nowhere/model: No such file"):
        nn.Linear(2, 2).save(tmp_path / "nowhere" / "model")
