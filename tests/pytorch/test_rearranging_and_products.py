"""Triangles, einsum, shifts, repeats and bags, with seeded random arguments, beside PyTorch's."""

import numpy as np
import pytest

import rushlight as rl
from tests.pytorch.beside import Draw, assert_agrees

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.pytorch

ROUNDS = 60

# A recipe returns a function of the library and the inputs, and then the inputs.


def triangle(draw):
    name, diagonal = draw.choice(["tril", "triu", "tril_", "triu_"]), draw.randint(-7, 7)
    x = draw.normal(*draw.sizes(draw.randint(2, 4), 0, 6))
    x = draw.choice([x, x, x > 0, (9 * x).astype(np.int64)])
    return lambda _, x: getattr(x.clone(), name)(diagonal=diagonal), [x]


def outer(draw):
    return lambda lib, a, b: lib.outer(a, vec2=b), [draw.normal(n) for n in draw.sizes(2, 0, 9)]


def sum_with_product(draw):
    name = draw.choice(["addmm", "baddbmm"])
    *stack, n, m, p = draw.sizes(3 if name == "addmm" else 4, 0, 9)
    options = {key: draw.choice([0, 1, 1, -0.5, 2]) for key in ("beta", "alpha") if draw.flag()}
    shape = draw.choice([(*stack, n, p), (p,), (p,), (n, 1), (1,), ()])
    x = draw.numpy().normal(size=shape) * (np.nan if options.get("beta") == 0 else 1)
    name += "_" if len(shape) == len(stack) + 2 and shape[-1] == p and draw.flag() else ""
    arrays = [np.asarray(x), draw.normal(*stack, n, m), draw.normal(*stack, m, p)]
    return lambda _, x, a, b: getattr(x.clone(), name)(a, b, **options), arrays


def einsum(draw):
    sizes = dict(zip("abZij", draw.sizes(5, 1, 4), strict=True))
    unnamed = draw.sizes(draw.choice([0, 0, 1, 2]), 1, 3)
    letters = list(sizes)[len(unnamed) :]
    parts, arrays = [], []
    for _ in range(draw.randint(1, 4)):
        own = {letter: 1 if draw.random() < 0.1 else size for letter, size in sizes.items()}
        labels = draw.choices(letters, k=draw.randint(0, 3))
        shape = [own[letter] for letter in labels]
        if unnamed and draw.flag():
            place = draw.randint(0, len(labels))
            labels.insert(place, "...")
            shape[place:place] = [draw.choice([n, n, 1]) for n in unnamed[draw.randint(0, 1) :]]
        parts.append(labels)
        arrays.append(np.asarray(draw.numpy().normal(size=shape)))
    equation = ", ".join(map("".join, parts))
    if draw.random() < 0.7:
        used = sorted({label for part in parts for label in part})
        equation += " -> " + "".join(draw.sample(used, draw.randint(0, len(used))))
    is_listed = draw.flag()
    return lambda lib, *xs: lib.einsum(equation, *[xs] if is_listed else xs), arrays


def einsum_by_sublists(draw):
    output = draw.choice([[], [[..., 30, 0]], [[0]]])
    arrays = [draw.normal(2, 3, 4), draw.normal(4, 5)]
    return lambda lib, a, b: lib.einsum(a, [..., 0, 1], b, [1, 30], *output), arrays


def roll(draw):
    x = draw.normal(*draw.sizes(3, 0, 6))
    dims = draw.choice([None, -1, 1, (0, 2), (1, 1)])
    shifts = draw.sizes(2, -9, 9) if isinstance(dims, tuple) else draw.randint(-9, 9)
    return lambda lib, x: lib.roll(x, shifts, *[dims][: dims is not None]), [x]


def repeat_interleave(draw):
    x, dim = draw.normal(), draw.choice([None, 0, -1])
    size = x.size if dim is None else x.shape[dim]
    repeats = np.array(draw.numpy().integers(0, 4, draw.choice([(), (1,), (size,), (size,)])))
    options = {"output_size": int(np.broadcast_to(repeats, size).sum())} if draw.flag() else {}
    if repeats.ndim == 0 and draw.flag():
        return lambda _, x: x.repeat_interleave(int(repeats), dim, **options), [x]
    if repeats.shape == (size,) and draw.random() < 0.3:
        dtype = draw.choice([np.int32, np.int64])
        return lambda lib, r: lib.repeat_interleave(r, **options), [repeats.astype(dtype)]
    return lambda lib, x, r: lib.repeat_interleave(x, r, dim=dim, **options), [x, repeats]


def embedding_bag(draw):
    rows, count = draw.randint(2, 9), draw.randint(1, 30)
    options = {"mode": draw.choice(["sum", "mean", "max"])}
    options["padding_idx"] = draw.choice([None, 0, -1])
    dtype = draw.choice([np.int32, np.int64])
    indices = draw.numpy().integers(0, rows, count if draw.flag() else draw.sizes(2, 1, 4), dtype)
    arrays = {"input": indices, "weight": draw.normal(rows, draw.randint(1, 20))}
    if indices.ndim == 1:
        options["include_last_offset"] = has_last = draw.flag()
        starts = [0, *sorted(draw.sizes(draw.randint(0, 6), 0, count)), *[count][:has_last]]
        arrays["offsets"] = np.array(starts, dtype)
    if options["mode"] == "sum" and draw.flag():
        arrays["per_sample_weights"] = draw.normal(*indices.shape)

    def pool(lib, *tensors):
        return lib.nn.functional.embedding_bag(**dict(zip(arrays, tensors, strict=True)), **options)

    return pool, list(arrays.values())


RECIPES = [triangle, outer, sum_with_product, einsum, einsum_by_sublists, roll]
RECIPES += [repeat_interleave, embedding_bag]


@pytest.mark.parametrize("recipe", RECIPES, ids=lambda recipe: recipe.__name__)
def test_values_and_gradients(recipe):
    for seed in range(ROUNDS * (4 if recipe is einsum else 1)):
        function, arrays = recipe(Draw(f"{recipe.__name__}{seed}"))
        assert_agrees(function, arrays, seed)


@pytest.mark.parametrize("equation", ["bhqd,bhkd->bhqk", "bqhd,bkhd->bhqk", "abcd,abed->aceb"])
def test_einsum_gives_pytorchs_strides(equation):
    x = np.zeros((2, 3, 4, 5), np.float32)
    ours, theirs = (lib.einsum(equation, lib.tensor(x), lib.tensor(x)) for lib in (rl, torch))
    assert ours.stride() == theirs.stride()


@pytest.mark.parametrize("name", sorted(set(rl.dtype.__members__) - {"bool"}))
def test_the_ranges_of_dtypes(name):
    kind = "finfo" if "float" in name else "iinfo"
    ours, theirs = (getattr(lib, kind)(getattr(lib, name)) for lib in (rl, torch))
    assert vars(ours) == {key: getattr(theirs, key) for key in dir(theirs) if key[0] != "_"}


@pytest.mark.parametrize("name", ["Embedding", "EmbeddingBag"])
@pytest.mark.parametrize("options", [{}, {"freeze": False, "padding_idx": -1}])
def test_from_pretrained(name, options):
    table, indices = Draw(0).normal(5, 3), np.array([[4, 1], [0, 2]])
    ours, theirs = (
        getattr(lib.nn, name).from_pretrained(lib.tensor(table), **options) for lib in (rl, torch)
    )
    assert ours.weight.requires_grad == theirs.weight.requires_grad
    assert ours.padding_idx == theirs.padding_idx
    assert np.allclose(ours(indices), theirs(torch.tensor(indices)).detach())
