"""Padding and packing. tests/pytorch/test_recurrent.py compares them with PyTorch's."""

import pickle

import pytest

import rushlight as rl
from rushlight.nn.utils.rnn import (
    PackedSequence,
    pack_padded_sequence,
    pack_sequence,
    pad_packed_sequence,
    pad_sequence,
    unpack_sequence,
    unpad_sequence,
)

WORDS = [[1, 2], [3, 4, 5], [6]]


def words():
    return [rl.tensor(word) for word in WORDS]


def test_padding_on_either_side():
    assert pad_sequence(words()).tolist() == [[1, 3, 6], [2, 4, 0], [0, 5, 0]]
    left = pad_sequence(words(), True, -1, "left")
    assert left.dtype == rl.int64 and left.tolist() == [[-1, 1, 2], [3, 4, 5], [-1, -1, 6]]
    assert [word.tolist() for word in unpad_sequence(pad_sequence(words()), [2, 3, 1])] == WORDS
    assert pad_sequence([rl.ones(0, 2), rl.ones(1, 2)]).tolist() == [[[0, 0], [1, 1]]]


def test_packing_sorts_and_unpacking_restores():
    packed = pickle.loads(pickle.dumps(pack_sequence(words(), enforce_sorted=False)))
    assert [field.tolist() for field in packed] == [
        [3, 1, 6, 4, 2, 5],
        [3, 2, 1],
        [1, 0, 2],
        [1, 0, 2],
    ]
    assert [word.tolist() for word in unpack_sequence(packed)] == WORDS
    padded, lengths = pad_packed_sequence(packed.float(), True, 0.5, total_length=4)
    assert padded[2].tolist() == [6, 0.5, 0.5, 0.5] and lengths.tolist() == [2, 3, 1]


def test_padding_gets_no_gradient():
    x = rl.ones(3, 2, requires_grad=True)
    pad_packed_sequence(pack_padded_sequence(x, [3, 1]))[0].sum().backward()
    assert x.grad.tolist() == [[1, 1], [1, 0], [1, 0]]


def packed(batch_sizes, *indices):
    return PackedSequence(rl.ones(3), rl.tensor(batch_sizes), *map(rl.tensor, indices))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pad_sequence([]), "at least one sequence"),
        (lambda: pad_sequence([rl.ones(2, 3), rl.ones(2, 4)]), r"sequence 1 has shape \[2, 4\]"),
        (lambda: pad_sequence(words(), padding_side="both"), "'right' or 'left'"),
        (lambda: pack_sequence(words()), "3 follows 2; pass enforce_sorted=False"),
        (lambda: pack_padded_sequence(rl.ones(3, 2), [3, 0]), "sequence 1 has length 0"),
        (
            lambda: pack_padded_sequence(rl.ones(3, 2), [4, 1]),
            "3 steps, but sequence 0 has length 4",
        ),
        (lambda: pack_padded_sequence(rl.ones(3, 2), [3, 2, 1]), r"lengths have shape \[3\]"),
        (lambda: pad_packed_sequence(packed([2, 1]), total_length=1), "longest sequence has 2"),
        (lambda: pad_packed_sequence(packed([1, 2])), "must not rise"),
        (lambda: pad_packed_sequence(packed([2, 2])), "must add up"),
        (lambda: pad_packed_sequence(packed([2, 1], [1, 1])), "each of the 2 sequences once"),
        (lambda: pad_packed_sequence(rl.ones(3, 2)), "expected a PackedSequence"),
    ],
)
def test_errors_name_what_is_wrong(call, message):
    with pytest.raises((RuntimeError, TypeError, ValueError), match=message):
        call()
