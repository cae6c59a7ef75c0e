import collections
import threading

import numpy as np
import pytest
from hypothesis import given, strategies as st
from numpy.testing import assert_array_equal

import rushlight as rl
from rushlight.data import DataLoader, LabelledImages, Subset, TensorDataset, random_split
from tests.data.picture_files import stripes, write_tree


def rows_of(batches):
    return [(batch[0] if isinstance(batch, list) else batch).tolist() for batch in batches]


@given(st.integers(0, 20), st.integers(1, 7), st.booleans(), st.booleans(), st.sampled_from([0, 2]))
def test_every_path_gives_the_same_batches(count, batch_size, shuffle, drop_last, workers):
    def loader(data):
        return DataLoader(
            data, batch_size, shuffle, num_workers=workers, drop_last=drop_last, seed=1
        )

    batches = rows_of(loader(TensorDataset(np.arange(count))))
    assert batches == rows_of(loader(range(count)))
    assert len(batches) == len(loader(range(count)))
    assert {len(batch) for batch in batches[: None if drop_last else -1]} <= {batch_size}
    rows = [row for batch in batches for row in batch]
    assert len(set(rows)) == len(rows) == count - count % batch_size * drop_last
    assert shuffle or rows == sorted(rows)
    assert rows_of(loader(range(count)).batches(1, start=1)) == batches[1:]


def test_each_epoch_has_its_own_order_which_a_seed_repeats():
    def two_epochs(**options):
        loader = DataLoader(range(30), 30, shuffle=True, **options)
        return rows_of(loader), rows_of(loader)

    first, seeded = two_epochs(), two_epochs(seed=3)
    assert first[0] != first[1] != two_epochs()[1]
    assert seeded[0] != seeded[1]
    rl.manual_seed(0)
    assert (two_epochs(), two_epochs(seed=3)) == (first, seeded)


def test_samplers_and_collate_functions():
    assert rows_of(DataLoader(range(9), 2, sampler=[8, 1, 1])) == [[8, 1], [1]]
    assert list(DataLoader("abc", batch_sampler=[[2], [0, 1]], collate_fn="".join)) == ["c", "ab"]
    for wrong in {"batch_size": 0}, {"num_workers": -1}, {"shuffle": True, "sampler": [0]}:
        with pytest.raises(ValueError, match="DataLoader: "):
            DataLoader(range(3), **wrong)


def test_samples_are_stacked_field_by_field():
    Pair = collections.namedtuple("Pair", "flag pixels")
    sample = {"pair": Pair(True, np.zeros(2, np.uint8)), "rest": (rl.ones(3), 0.5, 7, "name")}
    (batch,) = DataLoader([sample] * 2, 2)
    fields = [*batch["pair"], *batch["rest"][:3]]
    assert [field.shape for field in fields] == [(2,), (2, 2), (2, 3), (2,), (2,)]
    assert [field.dtype for field in fields] == [
        rl.bool,
        rl.uint8,
        rl.float32,
        rl.float32,
        rl.int64,
    ]
    assert batch["rest"][3] == ["name", "name"]
    with pytest.raises(ValueError, match=r"one shape, but got \[\(1,\), \(2,\)\]"):
        list(DataLoader([np.ones(1), np.ones(2)], 2))


def test_arrays_are_gathered_at_once_unless_a_subclass_changes_the_samples(tmp_path):
    class Counted(LabelledImages):
        def pixels(self, rows):
            gathers.append(len(rows))
            return super().pixels(rows)

    class Negated(TensorDataset):
        def __getitem__(self, index):
            return -super().__getitem__(index)[0]

    gathers = []
    pictures = Counted(np.full((9, 1, 2, 2), 51, np.uint8), np.arange(9))
    ((images, labels),) = DataLoader(Subset(Subset(pictures, [8, 6, 4]), [2, 0]), 5)
    assert (gathers, labels.tolist(), images.max(), pictures.images.dtype) == (
        [2],
        [4, 8],
        np.float32(0.2),
        np.uint8,
    )
    assert rows_of(DataLoader(Subset(Negated(np.arange(4)), [3, 1]), 2)) == [[-3, -1]]
    folder = rl.data.ImageFolder(
        write_tree(tmp_path, *stripes("ab", 1)), lambda x: x.max(), lambda y: y + 5
    )
    assert [field.tolist() for field in next(iter(DataLoader(folder, 2)))] == [[1, 1], [5, 6]]


def test_workers_stay_a_few_batches_ahead_and_end_with_the_loop():
    class Watched:
        def __len__(self):
            return 1000

        def __getitem__(self, index):
            fetched.append(index)
            return index

    fetched = []
    for _ in DataLoader(Watched(), 5, num_workers=2):
        break
    for thread in threading.enumerate():
        if thread.name.startswith("rushlight-loader"):
            thread.join()
    assert 5 <= len(fetched) <= 25


def test_crop_and_flip_move_each_picture_on_its_own():
    images = np.zeros((400, 2, 5, 7), np.float32)
    images[:, :, 2, 1] = [1, 2]
    data = TensorDataset(images.copy(), np.arange(400))
    ((moved, labels),) = DataLoader(data, 400, crop=1, flip=True)
    assert_array_equal(moved[:, 1], 2 * moved[:, 0])
    places = {tuple(np.argwhere(picture[0]).ravel()) for picture in moved.numpy()}
    assert places == {(row, column) for row in (1, 2, 3) for column in (0, 1, 2, 4, 5, 6)}
    assert labels.tolist() == list(range(400))
    assert_array_equal(data.tensors[0], images)


def test_random_split():
    parts = random_split(range(11), [0.5, 0.25, 0.25])
    assert list(map(len, parts)) == [6, 3, 2]
    assert sorted(sample for part in parts for sample in part) == list(range(11))
    assert list(random_split(range(11), [4, 7], seed=1)[0]) == list(
        random_split(range(11), [4, 7], seed=1)[0]
    )
    with pytest.raises(ValueError, match="must add up to 11"):
        random_split(range(11), [4, 6])
