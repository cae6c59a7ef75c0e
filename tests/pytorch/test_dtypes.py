"""The dtypes of results, conversions, and float64's digits, beside PyTorch."""

import itertools
import operator

import numpy as np
import pytest

import rushlight as rl
from tests.helpers import relative_error

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.pytorch

ARITHMETIC = ["bool", "uint8", "int32", "int64", "float32", "float64"]
ALL = [*ARITHMETIC, "int8", "int16", "float16", "bfloat16"]


def operand(library, kind):
    """A number as it is, or a tensor for (dtype, rank)."""
    if not isinstance(kind, tuple):
        return kind
    return library.tensor([3, 1, 2] if kind[1] else 2).to(getattr(library, kind[0]))


def outcome(library, function, *kinds):
    try:
        result = function(library, *(operand(library, kind) for kind in kinds))
    except RuntimeError, TypeError:
        return None
    return str(result.dtype).split(".")[1], pytest.approx(result.double().tolist(), rel=1e-6)


def assert_alike(function, *kinds):
    ours, theirs = outcome(rl, function, *kinds), outcome(torch, function, *kinds)
    assert ours is not None or theirs is None, kinds
    if theirs is not None:
        assert (ours[0], ours[1].expected) == theirs, kinds


TENSORS = list(itertools.product(ARITHMETIC, [0, 1]))
OPERATORS = "add sub mul truediv floordiv mod pow and_ lt eq iadd imul itruediv".split()  # noqa: SIM905


@pytest.mark.parametrize("name", OPERATORS)
def test_operators_promote(name):
    def function(_library, x, y):
        return getattr(operator, name)(x, y)

    for x, y in itertools.product(TENSORS, [*TENSORS, True, 2, 0.5]):
        assert_alike(function, x, y)
        if name.startswith("i"):
            assert (outcome(rl, function, x, y) is None) == (outcome(torch, function, x, y) is None)
        elif not isinstance(y, tuple):
            assert_alike(function, y, x)


def test_where_promotes():
    def function(library, x, y):
        return library.where(library.tensor([True, False, True]), x, y)

    for x, y in itertools.product([*TENSORS, 2, 0.5], repeat=2):
        assert_alike(function, x, y)


def test_cat_and_comparisons_take_every_dtype():
    for x, y in itertools.product([(name, 1) for name in ALL], repeat=2):
        assert_alike(lambda library, a, b: library.cat([a, b]), x, y)
        assert_alike(lambda _library, a, b: a > b.flip([0]), x, y)


@pytest.mark.parametrize(
    "name", ["sum", "mean", "amax", "argmax", "std", "abs", "exp", "floor", "sigmoid", "argsort"]
)
def test_dtypes_of_functions(name):
    for dtype in ARITHMETIC:
        assert_alike(lambda _library, x: getattr(x, name)(), (dtype, 1))


@pytest.mark.parametrize("name", ["float16", "bfloat16"])
def test_narrow_floats_convert_bit_for_bit(name):
    every = torch.arange(-(2**15), 2**15).short().view(getattr(torch, name)).float().numpy()
    halfway = (every[:-1].view(np.int32) // 2 + every[1:].view(np.int32) // 2).view(np.float32)
    drawn = np.random.default_rng(0).integers(2**32, size=50_000, dtype=np.uint32).view(np.float32)
    values = np.concatenate([every, halfway, drawn])
    ours = rl.from_numpy(values).to(getattr(rl, name)).float().numpy()
    theirs = torch.from_numpy(values).to(getattr(torch, name)).float().numpy()
    np.testing.assert_array_equal(ours, theirs)


def layer_norm(library, x):
    if library is rl:
        return rl.nn.functional.layer_norm(x, (6,), eps=0.1)
    # Spelled out, since the third derivative of PyTorch's own differs from this formula's.
    return (x - x.mean(1, True)) / (x.var(1, correction=0, keepdim=True) + 0.1).sqrt()


FUNCTIONS = {
    "gelu": lambda lib, x: lib.nn.functional.gelu(x),
    "gelu_tanh": lambda lib, x: lib.nn.functional.gelu(x, approximate="tanh"),
    "elu": lambda lib, x: lib.nn.functional.elu(x, 0.7),
    "softplus": lambda lib, x: lib.nn.functional.softplus(x, 0.3),
    "numbers": lambda _lib, x: (0.1 * x + 0.7).clamp(-0.3, 0.71) ** 2.3 / 0.3 + 1.1**x,
    "where": lambda lib, x: lib.where(x > 0.1, x.sin(), 0.1) * x,
    "mixed": lambda lib, x: (x * lib.linspace(0, 5, 6)).tanh() / lib.arange(1, 7),
    "huber": lambda lib, x: lib.nn.functional.smooth_l1_loss(x, x.cos(), beta=0.7),
    "layer_norm": layer_norm,
    "logsumexp": lambda _lib, x: x.logsumexp(0) + (x.detach() * 1e40).logsumexp(0) / 1e40 * x,
    "sequences": lambda lib, x: (
        x.exp() * lib.linspace(0.1, 0.7, 6, dtype=x.dtype) + lib.arange(0, 0.55, 0.1, dtype=x.dtype)
    ),
}


@pytest.mark.parametrize("name", FUNCTIONS)
def test_three_derivatives_have_all_their_digits(name):
    def derivatives(library):
        x = library.from_numpy(np.random.default_rng(0).normal(size=(4, 6))).requires_grad_()
        found = [FUNCTIONS[name](library, x)]
        for _ in range(3):
            found += library.autograd.grad((found[-1] * x.cos()).sum(), x, create_graph=True)
        return [value.detach().numpy() for value in found]

    for ours, theirs in zip(derivatives(rl), derivatives(torch), strict=True):
        assert ours.dtype == np.float64
        assert relative_error(ours, theirs) < 1e-13


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("SGD", {"momentum": 0.9, "dampening": 0.3}),
        ("SGD", {"momentum": 0.9, "nesterov": True}),
        ("Adam", {"amsgrad": True}),
        ("AdamW", {}),
        ("RMSprop", {"momentum": 0.5, "centered": True}),
        ("Adadelta", {"maximize": True}),
    ],
)
def test_ten_steps_in_float64(name, options):
    def trained(library):
        nn, random = library.nn, np.random.default_rng(0)
        layers = (
            nn.Linear(5, 8, False),
            nn.BatchNorm1d(8),
            nn.Tanh(),
            nn.LayerNorm(8),
            nn.Linear(8, 3),
        )
        model = nn.Sequential(*layers).double()
        with library.no_grad():
            for parameter in model.parameters():
                parameter.copy_(library.from_numpy(random.normal(size=parameter.shape)))
        build = getattr(library.optim, name)
        optimizer = build(model.parameters(), lr=0.01, weight_decay=0.1, **options)
        for _ in range(10):
            optimizer.zero_grad()
            scores = model(library.from_numpy(random.normal(size=(16, 5))))
            labels = library.from_numpy(random.integers(3, size=16))
            nn.functional.cross_entropy(scores, labels, label_smoothing=0.1).backward()
            nn.utils.clip_grad_norm_(model.parameters(), 0.7)
            optimizer.step()
        return {key: value.numpy() for key, value in model.state_dict().items()}

    ours, theirs = trained(rl), trained(torch)
    for key, expected in theirs.items():
        assert ours[key].dtype == expected.dtype
        assert relative_error(ours[key], expected) < 1e-12, key
