"""What is held out: a share of each class, with copies on one side."""

import shutil

import numpy as np
import pytest
from hypothesis import given, strategies as st

from rushlight.data import LabelledImages, Subset, TensorDataset, open_dataset
from rushlight.data.datasets import hold_out
from tests.data.picture_files import save, stripes, write_tree

ROWS = np.arange(200.0)[:, None]
IS_RARE = np.arange(200) % 20 == 7


class Custom:
    def __init__(self, **attributes):
        vars(self).update(attributes)

    def __len__(self):
        return 200


def held_of(dataset, fraction=0.1, **options):
    return hold_out(dataset, fraction, **options)[1].indices


IMBALANCED = {
    "integers": TensorDataset(ROWS, IS_RARE.astype(int)),
    "bools": TensorDataset(ROWS, IS_RARE),
    "a column of floats": TensorDataset(ROWS, ROWS, IS_RARE[:, None].astype(float)),
    "signs": TensorDataset(ROWS, 2 * IS_RARE - 1),
    "sparse": TensorDataset(ROWS, IS_RARE * 10**15),
    "one-hot": TensorDataset(ROWS, np.eye(2)[IS_RARE.astype(int)]),
    "subsets": Subset(
        Subset(TensorDataset(ROWS[::-1].copy(), IS_RARE[::-1].copy()), range(200)),
        range(199, -1, -1),
    ),
    "targets": Custom(targets=IS_RARE.astype(int).tolist()),
    "names": Custom(labels=np.where(IS_RARE, "ill", "well").astype(object)),
    "labels that name the classes": Custom(labels=["well", "ill"], targets=IS_RARE),
    "another library's subset": Custom(dataset=Custom(targets=IS_RARE), indices=list(range(200))),
    "pictures": LabelledImages(ROWS[:, None, None], -IS_RARE.astype(int)),
}


@pytest.mark.parametrize("dataset", IMBALANCED.values(), ids=IMBALANCED)
def test_each_class_gives_its_share(dataset):
    for seed in range(10):
        order = np.random.default_rng(seed).permutation(200)
        assert np.bincount(IS_RARE[held_of(dataset, order=order)]).tolist() == [19, 1]


def test_a_class_gives_its_share_among_many_single_samples():
    labels = np.where(IS_RARE, -1, np.arange(200) ** 2)
    for seed in range(10):
        held = held_of(
            TensorDataset(ROWS, labels), order=np.random.default_rng(seed).permutation(200)
        )
        assert np.bincount(IS_RARE[held]).tolist() == [19, 1]


UNLABELLED = {
    "reals": TensorDataset(ROWS, ROWS / 7),
    "all different": TensorDataset(ROWS, np.arange(200)),
    "pairs": TensorDataset(ROWS, np.arange(200) // 2),
    "ages": TensorDataset(ROWS, np.random.default_rng(0).integers(18, 80, 200)),
    "masks": TensorDataset(ROWS, np.ones((200, 2, 2), int)),
    "no targets": TensorDataset(np.arange(200)),
    "boxes": Custom(targets=[[0] * (row % 3) for row in range(200)]),
    "a method": Custom(labels=print),
}


@pytest.mark.parametrize("dataset", UNLABELLED.values(), ids=UNLABELLED)
def test_without_classes_the_fraction_is_of_all_samples(dataset):
    assert held_of(dataset).tolist() == held_of(range(200)).tolist()
    assert len(held_of(dataset)) == 20


@pytest.mark.parametrize("cache_bytes", [0, 10**6])
@pytest.mark.parametrize(
    ("copy", "same_label"), [("{} (1).png", True), ("{}.bmp", True), ("more/x{}.png", False)]
)
def test_copies_of_a_picture_stay_on_one_side(copy, same_label, cache_bytes, tmp_path):
    images, labels = stripes("ab", 50)
    write_tree(tmp_path, images, labels)
    for number, image in enumerate(images):
        save(tmp_path / labels[number - (not same_label)] / copy.format(number), image)
    data = open_dataset(tmp_path, cache_bytes=cache_bytes)
    parts = [*hold_out(data.train, 0.1), data.test]
    seen = [{image.numpy().tobytes() for image, _ in part} for part in parts]
    assert list(map(len, seen)) == [72, 8, 20]
    assert [np.bincount(part.labels).tolist() for part in parts] == [[72, 72], [8, 8], [20, 20]]
    assert data.notes == ()


def test_repeated_rows_of_an_archive_stay_on_one_side(tmp_path):
    np.savez(tmp_path / "a.npz", x=np.tile(ROWS, (3, 2)), y=np.tile(IS_RARE, 3))
    train, test = open_dataset(tmp_path / "a.npz")
    assert not set(train.indices % 200) & set(test.indices % 200)
    assert np.bincount(test.labels).tolist() == [114, 6]


@given(
    st.lists(st.tuples(st.integers(0, 12), st.integers(0, 3)), min_size=1, max_size=40),
    st.sampled_from([0.1, 0.2, 0.5, 0.9]),
)
def test_copies_stay_together_and_every_class_stays_in_the_rest(samples, fraction):
    values, labels = np.array(samples).T
    rest, held = (part.indices for part in hold_out(TensorDataset(values, labels), fraction))
    assert sorted([*rest, *held]) == list(range(len(samples)))
    assert all(np.sum(values == value) >= 10 for value in set(values[rest]) & set(values[held]))
    if np.mean(np.bincount(labels)[labels] >= 3) >= 0.5:  # or the small classes count as one
        assert set(labels[rest]) == set(labels)


@pytest.mark.parametrize(
    ("values", "labels", "counts", "divided"),
    [
        (np.arange(1000) % 20, np.arange(1000) % 2, [50, 50], 0),
        (np.arange(900) % 6, np.arange(900) % 2, [150, 150], 0),
        (np.arange(1000) % 20, np.arange(1000) < 40, [96, 4], 0),
        (np.arange(1000).clip(0, 200), np.arange(1000) % 2, [10, 10], 0),
        (np.arange(1000) % 4, np.arange(1000) % 2, [50, 50], 4),
        (np.arange(1000).clip(0, 900), np.arange(1000) >= 900, [90, 10], 1),
        (np.arange(22).clip(0, 20), np.arange(22) >= 20, [2, 0], 0),
    ],
    ids=[
        "20 rows",
        "6 rows",
        "noisy",
        "mostly blank",
        "truth table",
        "constant class",
        "one twice",
    ],
)
def test_tables_whose_rows_repeat(values, labels, counts, divided):
    rest, held = (part.indices for part in hold_out(TensorDataset(values, labels), 0.1))
    assert np.bincount(labels[held], minlength=2).tolist() == counts
    assert len(set(values[rest]) & set(values[held])) == divided


def test_copies_across_the_users_splits_are_counted(tmp_path):
    for seed, split in enumerate(["train", "val", "test"]):
        write_tree(tmp_path / split, *stripes("ab", 5, seed))
    for source, copy in (
        ("train/a/0", "test/a/x"),
        ("train/a/2", "test/b/x"),
        ("train/a/4", "val/a/x"),
    ):
        shutil.copy(tmp_path / f"{source}.png", tmp_path / f"{copy}.png")
    assert open_dataset(tmp_path, check=True).notes == (
        "The training data has copies of 1 of the 11 validation samples, which flatters the "
        "validation score.",
        "The training data has copies of 2 of the 12 test samples, which flatters the test score.",
    )
    np.savez(tmp_path / "a.npz", x_train=ROWS, y_train=IS_RARE, x_test=ROWS + 170, y_test=IS_RARE)
    assert "copies of 30 of the 200 test" in open_dataset(tmp_path / "a.npz", check=True).notes[0]


# The rows that version 0.1.0 held out. Its runs resume and are evaluated on the same ones.
@pytest.mark.parametrize("legacy", [False, True])
def test_data_without_copies_is_split_as_in_the_first_release(legacy, tmp_path):
    images, labels = stripes("ab", 10)
    np.savez(tmp_path / "a.npz", x=images, y=labels)
    for source, test, validation in [
        (tmp_path / "a.npz", [4, 6, 13, 19], [2, 3]),
        (write_tree(tmp_path / "files", images, labels), [1, 3, 10, 17], [2, 11]),
    ]:
        data = open_dataset(source, legacy=legacy)
        assert data.test.indices.tolist() == test
        assert held_of(data.train, legacy=legacy).tolist() == validation


def test_legacy_splits_any_data_as_the_first_release_did(tmp_path):
    images, labels = stripes("ab", 10)
    write_tree(tmp_path, images[np.arange(20) % 10], labels)
    for name in "a/1.jpg_large", "c/1":
        save(tmp_path / name, images[0], format="PNG")
    data = open_dataset(tmp_path, legacy=True)
    assert (data.classes, data.test.indices.tolist()) == (["a", "b"], [1, 3, 10, 17])
    assert held_of(IMBALANCED["integers"], 0.02, legacy=True).tolist() == [6, 90, 105, 168]
