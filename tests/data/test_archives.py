"""NumPy archives, as `open_dataset` reads them."""

import zipfile

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight.data import (
    DataError,
    open_dataset,
)
from tests.data.picture_files import stripes
from tests.helpers import everything

IMAGES, _ = stripes("ab", 5)
LABELS = np.array([0, 1] * 5)
ARCHIVES = {
    "keras": {"x_train": IMAGES, "y_train": LABELS[:, None], "x_test": IMAGES, "y_test": LABELS},
    "planar": {
        "train_images": IMAGES.transpose(0, 3, 1, 2),
        "train_labels": LABELS,
        "val_images": IMAGES.transpose(0, 3, 1, 2),
        "val_labels": LABELS,
    },
    "wide": {
        "trainX": IMAGES.astype(float),
        "trainY": LABELS * 1.0,
        "testX": IMAGES.astype(int),
        "testY": np.eye(2)[LABELS],
    },
    "scaled": {
        "X_train": IMAGES / np.float32(255),
        "Y_train": LABELS,
        "X_test": IMAGES / np.float32(255),
        "Y_test": LABELS,
        "note": 1,
    },
}


@pytest.mark.parametrize("arrays", ARCHIVES.values(), ids=ARCHIVES)
def test_archives_in_their_usual_forms(arrays, tmp_path):
    np.savez_compressed(tmp_path / "a.npz", **arrays)
    for split in open_dataset(tmp_path / "a.npz"):
        images, labels = everything(split)
        assert_array_equal(images, IMAGES.transpose(0, 3, 1, 2) / np.float32(255))
        assert_array_equal(labels, LABELS, strict=True)


def test_an_archive_of_features_with_names_for_labels(tmp_path):
    np.savez(tmp_path / "a.npz", np.arange(-20.0, 20).reshape(10, 4), ["b10", "b9"] * 5)
    train, test = open_dataset(tmp_path / "a.npz")
    assert (train.classes, train.shape, train.preparation, len(test)) == (
        ["b9", "b10"],
        (1, 1, 4),
        None,
        2,
    )


def archive_of(folder, x, y=None):
    y = np.arange(len(x)) % 2 if y is None else y
    np.savez(folder / "a.npz", x_train=x, y_train=y, x_test=x[:4], y_test=y[:4])
    return folder / "a.npz"


@pytest.mark.parametrize("dtype", [np.int64, np.uint8, np.float64])
@pytest.mark.parametrize("top", [1, 100, 255])
def test_rows_of_features_are_taken_as_they_are(top, dtype, tmp_path):
    rows = np.linspace(0, top, 40).round().reshape(10, 4).astype(dtype)
    path = archive_of(tmp_path, rows)
    train = open_dataset(path, resize="crop").train
    assert (train.preparation, train.sample_shape, train.shape) == (None, (4,), (1, 1, 4))
    assert_array_equal(everything(train)[0][:, 0, 0], rows.astype(np.float32), strict=True)
    # A model that has a preparation learned from rows that were scaled like pixels.
    scale = 1 if top == 1 and dtype != np.uint8 else 255
    for options in {"preparation": rl.Preparation()}, {"legacy": True}:
        assert_allclose(everything(open_dataset(path, **options).train)[0][:, 0, 0], rows / scale)


@pytest.mark.parametrize("shape", [(10, 5, 6), (10, 2, 5, 6)])
@pytest.mark.parametrize(
    ("dtype", "top", "scale"),
    [(int, 16, 1), (float, 100, 1), (int, 4095, 1), (int, 250, 255), (np.uint8, 16, 255)],
)
def test_whole_numbers_are_pixels_if_their_type_or_range_says_so(
    dtype, top, scale, shape, tmp_path
):
    values = np.linspace(0, top, np.prod(shape)).round().reshape(shape).astype(dtype)
    train, test = open_dataset(archive_of(tmp_path, values))
    assert (train.preparation is None) == (test.preparation is None) == (scale == 1)
    assert_allclose(everything(train)[0].ravel(), values.ravel() / scale, rtol=1e-6)


def test_arrays_that_are_not_used_are_named(tmp_path):
    np.savez(tmp_path / "a.npz", x_train=IMAGES, y_train=LABELS, x_test=IMAGES)
    assert open_dataset(tmp_path / "a.npz").notes == ("Passed over 1 array: x_test.",)


RANDOM = np.random.default_rng(0)
MEASUREMENTS = {
    "scores": RANDOM.integers(25, 347, 442).astype(float),
    "ages": RANDOM.integers(18, 80, 500),
    "many ages": RANDOM.normal(45, 10, 20_000).round().clip(0),
    "prices": 500 * RANDOM.integers(10, 150, 300),
    "high prices": RANDOM.integers(10**5, 10**6, 300),
    "counts": RANDOM.geometric(0.05, 1000) - 1,
    "ranks": np.arange(200),
    "a few": np.arange(12) ** 2,
    "reals": RANDOM.random(50),
    "pairs": RANDOM.random((50, 2)),
}
CLASSES = {
    "1,000 of five": np.arange(5000) % 1000,
    "letters": RANDOM.integers(1, 27, 300),
    "black and white": 255 * RANDOM.integers(2, size=20),
    "some of 1,000": RANDOM.choice(1000, 100, replace=False).repeat(4),
    "character codes": RANDOM.choice(np.r_[48:58, 65:91, 97:123], 3000),
    "a long tail": np.arange(500).repeat(200 // np.arange(1, 501) + 1),
    "ages as names": MEASUREMENTS["ages"].astype(str),
}


@pytest.mark.parametrize("shape", [(3,), (5, 5)])
@pytest.mark.parametrize("targets", MEASUREMENTS.values(), ids=MEASUREMENTS)
def test_measurements_are_not_taken_for_classes(targets, shape, tmp_path):
    np.savez(tmp_path / "a.npz", x=np.zeros((len(targets), *shape), np.uint8), y=targets)
    with pytest.raises(DataError, match=r"measurements.*regression with rl\.fit"):
        open_dataset(tmp_path / "a.npz")


@pytest.mark.parametrize("labels", CLASSES.values(), ids=CLASSES)
def test_many_classes_are_not_taken_for_measurements(labels, tmp_path):
    data = open_dataset(archive_of(tmp_path, np.zeros((len(labels), 5, 5), np.uint8), labels))
    assert_array_equal(np.array(data.classes)[data.train.labels], labels.astype(str))


def test_a_model_that_took_measurements_for_classes_still_gets_its_data(tmp_path):
    path = archive_of(tmp_path, np.zeros((442, 3)), MEASUREMENTS["scores"])
    for options in {"legacy": True}, {"classes": list(map(str, range(347)))}:
        assert_array_equal(open_dataset(path, **options).train.labels, MEASUREMENTS["scores"])


@pytest.mark.parametrize(
    ("arrays", "message"),
    [
        ({"pictures": IMAGES}, r"has the arrays \['pictures'\], but needs"),
        ({"x": IMAGES, "y": LABELS[1:]}, r"\['x'\] has 10 images, but .*\['y'\] has 9 labels"),
        ({"x": IMAGES, "images": IMAGES, "y": LABELS}, "not the only array"),
        ({"x": IMAGES[:, :3], "y": LABELS}, "cannot tell the channels"),
        ({"x": IMAGES, "y": LABELS - 1}, "number 0 is -1"),
        ({"x": IMAGES, "y": np.array([{}] * 10)}, "Object arrays cannot be loaded"),
        ({"x": IMAGES * np.nan, "y": LABELS}, "NaN"),
        ({"x": IMAGES * 1e300, "y": LABELS}, "too large for float32"),
    ],
)
def test_an_unclear_archive_is_explained(arrays, message, tmp_path):
    np.savez(tmp_path / "a.npz", **arrays)
    with pytest.raises(DataError, match=message):
        open_dataset(tmp_path / "a.npz")


def test_an_archive_that_claims_terabytes_is_refused(tmp_path):
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive, archive.open("x.npy", "w") as file:
        np.lib.format.write_array_header_1_0(
            file, {"descr": "u1", "fortran_order": False, "shape": (2**45,)}
        )
    with pytest.raises(DataError, match=r"a\.npz: cannot be read"):
        open_dataset(tmp_path / "a.npz")
