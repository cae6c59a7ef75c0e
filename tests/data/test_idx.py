import gzip
import struct

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from rushlight.data import (
    DIGITS_SAMPLE,
    DataError,
    open_dataset,
    read_idx,
    read_idx_folder,
    write_idx,
)
from tests.data.idx_files import TYPE_CODES, idx_bytes, write_set

IMAGES = np.arange(60, dtype=np.uint8).reshape(3, 4, 5)
LABELS = [2, 0, 1]


@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("dtype", TYPE_CODES)
def test_every_element_type(tmp_path, dtype, pack):
    array = (
        (np.arange(-12, 12) * 9.25)
        .astype(np.int64 if "int" in dtype else dtype)
        .astype(dtype)
        .reshape(2, 3, 4)
    )
    (tmp_path / "named.gz").write_bytes(pack(idx_bytes(array)))
    assert_array_equal(read_idx(tmp_path / "named.gz"), array, strict=True)


@pytest.mark.parametrize("place", [".", "raw", "MNIST/raw"])
@pytest.mark.parametrize("rename", [str, str.upper])
@pytest.mark.parametrize("name", ["-idx{rank}-ubyte", ".idx{rank}-ubyte", "-idx{rank}-ubyte.gz"])
def test_the_usual_names_and_places(tmp_path, place, rename, name):
    write_set(tmp_path / place, IMAGES, LABELS, "{split}-{part}" + name, rename)
    (tmp_path / place / "._train-images-idx3-ubyte").write_bytes(b"left by macOS")
    for split in read_idx_folder(tmp_path):
        assert_array_equal(split.images, IMAGES[:, None], strict=True)
        assert split.labels.tolist() == LABELS


def test_gzipped_and_unpacked_files_side_by_side(tmp_path):
    write_set(tmp_path, IMAGES, LABELS)
    write_set(tmp_path, IMAGES, LABELS, "{split}-{part}-idx{rank}-ubyte.gz")
    assert len(read_idx_folder(tmp_path)[0]) == 3


def test_emnist_comes_out_upright(tmp_path):
    name = "emnist-letters-{split}-{part}-idx{rank}-ubyte.gz"
    write_set(tmp_path, IMAGES.swapaxes(1, 2), LABELS, name, lambda n: n.replace("t10k", "test"))
    assert_array_equal(read_idx_folder(tmp_path)[1].images[:, 0], IMAGES)


def test_several_sets_in_one_folder_are_not_mixed(tmp_path):
    for name in "digits", "letters":
        write_set(tmp_path, IMAGES, LABELS, f"emnist-{name}-{{split}}-{{part}}-idx{{rank}}-ubyte")
    with pytest.raises(
        DataError, match=r"several data sets \(emnist-digits-\*, emnist-letters-\*\)"
    ):
        read_idx_folder(tmp_path)


HUGE = struct.pack(">2xBB3I", 8, 3, 2**20, 2**10, 2**10) + b"abc"


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (idx_bytes(IMAGES)[:-1], "promises 60 bytes.*has 59"),
        (idx_bytes(IMAGES) + b"x", "promises 60 bytes.*has 61"),
        (HUGE, "promises 1099511627776 bytes.*has 3"),
        (gzip.compress(HUGE), "promises 1099511627776 bytes.*has 3"),
        (gzip.compress(idx_bytes(IMAGES))[:-9], "damaged or cut short"),
        (idx_bytes(IMAGES)[:9], "header needs 16 bytes.*has 9"),
        (b"<html>", "not an IDX file"),
        (b"", "not an IDX file"),
        (idx_bytes(IMAGES[:2]), "has 2 images.*has 3 labels"),
        (idx_bytes(IMAGES[0]), r"must have shape \[count, height, width\], but have \[4, 5\]"),
        (idx_bytes(IMAGES * np.float32("nan")), "NaN"),
    ],
    ids=range(11),
)
def test_a_bad_file_is_named_with_the_cause(tmp_path, contents, message):
    write_set(tmp_path, IMAGES, LABELS)
    (tmp_path / "train-images-idx3-ubyte").write_bytes(contents)
    with pytest.raises(DataError, match=f"train-images-idx3-ubyte.*{message}"):
        read_idx_folder(tmp_path)


@pytest.mark.parametrize("label", [-1, 0.5, np.nan, 1e9])
def test_labels_must_be_class_numbers(tmp_path, label):
    write_set(tmp_path, IMAGES, LABELS)
    (tmp_path / "t10k-labels-idx1-ubyte").write_bytes(
        idx_bytes(np.array([0, label, 1], np.float64))
    )
    with pytest.raises(DataError, match="whole numbers from 0 to 99999, but number 1 is"):
        read_idx_folder(tmp_path)


def test_a_missing_file_is_named(tmp_path):
    (write_set(tmp_path, IMAGES, LABELS) / "t10k-labels-idx1-ubyte").unlink()
    with pytest.raises(DataError, match="no test labels, such as t10k-labels-idx1-ubyte"):
        read_idx_folder(tmp_path)


def test_a_broken_link_is_named(tmp_path):
    (link := write_set(tmp_path, IMAGES, LABELS) / "t10k-labels-idx1-ubyte").unlink()
    link.symlink_to("unmounted")
    with pytest.raises(DataError, match=f"{link}: is a broken link to unmounted"):
        read_idx_folder(tmp_path)


def test_measurements_are_not_taken_for_classes(tmp_path):
    ages = np.random.default_rng(0).integers(18, 90, 100)
    with pytest.raises(DataError, match="labels-idx1-ubyte: the targets look like measurements"):
        open_dataset(write_set(tmp_path, np.zeros((100, 2, 2), np.uint8), ages))


def test_the_sample_is_mnists_first_digits():
    train, test = read_idx_folder(DIGITS_SAMPLE)
    assert (train.images.shape, test.images.shape) == ((10_000, 1, 28, 28), (2000, 1, 28, 28))
    assert (train.labels[:5].tolist(), test.labels[:5].tolist()) == (
        [5, 0, 4, 1, 9],
        [7, 2, 1, 0, 4],
    )
    assert "LeCun" in (DIGITS_SAMPLE / "NOTICE").read_text()


@pytest.mark.parametrize("name", ["plain", "packed.GZ"])
@pytest.mark.parametrize("dtype", [*TYPE_CODES, "bool", "uint16", "int64", "float16", ">f4"])
def test_what_is_written_is_read_back(tmp_path, dtype, name):
    array = np.arange(6).reshape(3, 2).T.astype(dtype)
    write_idx(tmp_path / name, array)
    assert_array_equal(read_idx(tmp_path / name), array, strict=dtype in TYPE_CODES)
    if dtype in TYPE_CODES and name == "plain":
        assert (tmp_path / name).read_bytes() == idx_bytes(array)


def test_values_that_idx_cannot_hold_are_not_written(tmp_path):
    with pytest.raises(ValueError, match="no type that holds these values of int64"):
        write_idx(tmp_path / "file", [2**31])
