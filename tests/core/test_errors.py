"""An error gives the op, the rule and the actual values, as the class PyTorch or NumPy would raise."""

import ast
import re
from random import Random
from types import ModuleType

import numpy as np
import pytest

import rushlight as rl
from rushlight import nn, ones
from rushlight.nn import functional as F


def labels(*values):
    return rl.tensor(values)


MISTAKES = [
    (lambda: nn.Linear(768, 10)(ones(32, 784)), RuntimeError,
     "linear: input has 784 features (shape [32, 784]) but the weight expects 768 (shape [10, 768])"),
    (lambda: nn.Linear(3, 2)(ones(1, 3).double()), RuntimeError, "linear: the input must be float32, but is float64"),
    (lambda: nn.Conv2d(3, 4, 3)(ones(1, 2, 5, 5)), RuntimeError, "conv2d: input has 2 channels (shape [1, 2, 5, 5]) but the weight expects 3"),
    (lambda: nn.Conv2d(1, 4, 3)(ones(1, 1, 5, 5).byte()), TypeError, "conv2d: the input must be float32, but is uint8"),
    (lambda: nn.Conv2d(3, 4, 7)(ones(1, 3, 5, 5)), RuntimeError, "conv2d: an input of shape [1, 3, 5, 5] is too small for kernel (7, 7)"),
    (lambda: nn.Conv2d(3, 4, 3)(ones(5, 5)), RuntimeError, "conv2d: the input must be (N, C, H, W) or (C, H, W), but has shape [5, 5]"),
    (lambda: nn.Conv2d(3, 4, 3, stride=0)(ones(1, 3, 5, 5)), RuntimeError, "conv2d: stride must be from 1"),
    (lambda: nn.Conv2d(3, 4, 3, groups=2), ValueError, "(3) and out_channels (4) must be positive multiples of groups (2)"),
    (lambda: nn.Conv2d(3, 4, 3, padding_mode="reflect"), NotImplementedError, "padding_mode can only be 'zeros'"),
    (lambda: nn.Upsample(scale_factor=2, mode="bilinear"), NotImplementedError, "mode can only be 'nearest'"),
    (lambda: nn.MaxPool2d(4)(ones(1, 1, 3, 3)), RuntimeError, "max_pool2d: an input of shape [1, 1, 3, 3] is too small"),
    (lambda: nn.BatchNorm2d(3)(ones(2, 4, 5, 5)), RuntimeError, "batch_norm: input has 4 channels (shape [2, 4, 5, 5]) but the layer expects 3"),
    (lambda: nn.BatchNorm2d(3)(ones(2, 3)), ValueError, "batch_norm: the input must be (N, C, H, W), but has shape [2, 3]"),
    (lambda: F.mse_loss(ones(3, 1), ones(3)), ValueError, "mse_loss: the input has shape [3, 1] but the target has shape [3]"),
    (lambda: F.mse_loss(ones(3), ones(3), reduction="avg"), ValueError, "'mean', 'sum' or 'none', but got 'avg'"),
    (lambda: F.binary_cross_entropy(ones(2) * 2, ones(2)), RuntimeError, "the input must lie in [0, 1], but ranges from 2 to 2"),
    (lambda: F.cross_entropy(ones(2, 3), labels(0, 3)), IndexError, "cross_entropy: label 3 is out of range: with 3 classes"),
    (lambda: F.cross_entropy(ones(2, 3), labels(-1, 0)), IndexError, "cross_entropy: label -1 is out of range"),
    (lambda: F.nll_loss(ones(99_999, 3), labels(*[0] * 99_998, 7)), IndexError, "nll_loss: label 7 is out of range"),
    (lambda: F.cross_entropy(ones(2, 3), ones(2)), RuntimeError, "cross_entropy: labels must be int64, but are float32"),
    (lambda: F.cross_entropy(ones(2, 3), labels([0], [1])), ValueError, "needs labels of shape [2], but they have shape [2, 1]"),
    (lambda: ones(2, 3) + ones(4), RuntimeError, "add: shapes [2, 3] and [4] do not broadcast"),
    (lambda: ones(3).add_(ones(2, 3)), RuntimeError, "add_: the result has shape [2, 3]"),
    (lambda: labels(1).div_(2), RuntimeError, "div_: the result is float32, which cannot be written in place to int64"),
    (lambda: ones(3).half() * 2, TypeError, "mul: a tensor of float16 (shape [3]) can only be held and converted"),
    (lambda: ones(2, 3) @ ones(2, 3), RuntimeError, "matmul: the columns of the left operand (shape [2, 3])"),
    (lambda: rl.cat([ones(2, 3), ones(2, 4)]), RuntimeError, "cat: shapes must be equal except in dim 0, but got [2, 3] and [2, 4]"),
    (lambda: ones(2, 3).view(4, -1), RuntimeError, "view: shape [4, -1] cannot hold the 6 elements of shape [2, 3]"),
    (lambda: ones(2, 3).sum(2), IndexError, "sum: dim 2 is out of range for 2 dimensions"),
    (lambda: ones(2, 3)[2], IndexError, "index 2 is out of range for dim 0 of shape [2, 3]"),
    (lambda: ones(2).item(), RuntimeError, "item: only a tensor with one element"),
    (lambda: ones(-1), RuntimeError, "cannot be negative, but got shape [-1]"),
    (lambda: ones(*[1] * 7), RuntimeError, "at most 6 dimensions, but got 7"),
    (lambda: ones(2**40, 2**40), RuntimeError, "more elements than 64 bits can count"),
    (lambda: ones(2**50), MemoryError, "cannot allocate 4503599627370496 bytes"),
    (lambda: rl.tensor(["a"]), TypeError, "a tensor holds real numbers or bools"),
    (lambda: rl.zeros(1, device="cuda"), RuntimeError, "there is no device 'cuda'"),
    (lambda: rl.set_num_threads(0), ValueError, "must be from 1 to 1024, but got 0"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("mistake", "kind", "message"), MISTAKES, ids=[row[2][:50] for row in MISTAKES]
)
def test_mistakes_are_explained(mistake, kind, message):
    with pytest.raises(kind, match=re.escape(message)):
        mistake()


def test_an_error_inside_a_model_names_the_layer():
    class Model(nn.Module):
        def __init__(self):
            super().__init__()
            self.features = nn.Sequential(nn.Linear(4, 5), nn.ReLU(), nn.Tanh(), nn.Linear(6, 2))

        def forward(self, x):
            return self.features(x)

    with pytest.raises(RuntimeError, match=r"weight expects 6 .* \(in layer features\.3\)$"):
        Model()(ones(1, 4))


@pytest.mark.parametrize("threads", [1, 3])
def test_an_error_from_inside_a_long_kernel_names_the_layer(threads):
    rl.set_num_threads(threads)
    model = nn.Sequential(nn.Embedding(5, 1))
    model.note = "an attribute, so that listing the layers takes Python"
    with pytest.raises(IndexError, match=r"embedding: index 7 .* \(in layer 0\)$"):
        model(rl.full((500_000,), 7))


def assign(owner, name, value):
    return lambda: setattr(owner, name, value)


X, IMAGES = ones(2, 3), ones(1, 1, 3, 3)
LAYER = nn.Conv2d(1, 1, 1)
WRONG_ARGUMENTS = [
    (lambda: F.conv2d(IMAGES, IMAGES, stride="1"), "conv2d: stride must be an int or two ints, but got str"),
    (lambda: F.conv2d(IMAGES, IMAGES, None, (1, 1, 1)), "conv2d: stride must be an int or two ints, but got tuple of length 3 (int)"),
    (lambda: F.conv2d(IMAGES, IMAGES, [1.0]), "conv2d: bias must be a tensor or None, but got list of length 1 (float)"),
    (lambda: F.conv2d(IMAGES, IMAGES, padding=0.5), "conv2d: padding must be an int, two ints, 'same' or 'valid', but got float"),
    (lambda: F.conv2d(IMAGES), "conv2d: weight (a tensor) is missing"),
    (lambda: F.relu(X, in_place=True), "relu: there is no argument 'in_place'; it takes input, inplace"),
    (lambda: F.relu(X, True, 1), "relu: takes at most 2 positional arguments (input, inplace), but got 3"),
    (lambda: F.relu(X, input=X), "relu: input is given twice"),
    (lambda: X.exp(1), "exp: takes no positional arguments, but got 1"),
    (lambda: X.sum(X), "sum: dim must be an int or a sequence of ints, or None, but got a tensor (float32, shape [2, 3])"),
    (lambda: X.sum(dtype=np.float32), "sum: dtype must be a dtype or None, but got the class float32"),
    (lambda: X.select(0, 2**70), "select: index must be an int, but got an int beyond 64 bits"),
    (lambda: X.max("0"), "max: other must be a tensor, or dim must be an int, but got str"),
    (lambda: X.max(0, keep=True), "max: there is no argument 'keep'; it takes dim, keepdim"),
    (lambda: X.view(3, 2.0), "view: sizes and dims must be ints, but got tuple of length 2 (float, int)"),
    (lambda: X.to(3), "to: each argument must be a dtype, a device or a tensor, but got int"),
    (lambda: rl.exp(np.array(["e"])), "exp: input must be a tensor, but got an array (<U1, shape [1])"),
    (lambda: rl.cat(X, X), "cat: dim must be an int, but got a tensor (float32, shape [2, 3])"),
    (lambda: rl.cat([X, None]), "cat: tensors must be a sequence of tensors, but got list of length 2 (None, Tensor)"),
    (lambda: rl.randint(3), "randint: size (an int or a sequence of ints) is missing"),
    (lambda: rl.zeros(2, device=0), "zeros: device must be a device or its name, or None, but got int"),
    (lambda: rl.full((2,), ones(1, requires_grad=True)), "full: fill_value must be a number, but got a tensor (float32, shape [1]) that requires grad"),
    (lambda: rl.save(1, None), "save: f must be a path or a binary file, but got None"),
    (lambda: rl.autograd.grad(X, 1), "grad: inputs must be a tensor or an iterable of tensors, but got int"),
    (lambda: nn.Linear(3, 2.0), "Linear: out_features must be an int, but got float"),
    (lambda: nn.Linear(3), "Linear: out_features (an int) is missing"),
    (lambda: LAYER([1.0]), "Conv2d.forward: input must be a tensor, but got list of length 1 (float)"),
    (lambda: nn.Sequential(LAYER)(None), "Conv2d.forward: input must be a tensor, but got None (in layer 0)"),
    (lambda: LAYER.train("no"), "Module.train: mode must be a bool, but got str"),
    (lambda: nn.Linear.forward(LAYER, X), "Linear.forward: self must be a Linear, but got Conv2d"),
    (lambda: rl.optim.Adam(LAYER), "Adam: params must be an iterable of tensors or dicts, but got Conv2d"),
    (lambda: rl.optim.Adam(LAYER.parameters(), betas=0.9), "Adam: betas must be two numbers, but got float"),
    (lambda: rl.optim.lr_scheduler.StepLR(LAYER, 1), "StepLR: optimizer must be an Optimizer, but got Conv2d"),
    (assign(X, "requires_grad", "yes"), "Tensor: requires_grad must be a bool, but got str"),
    (assign(X, "grad", 0), "Tensor: grad must be a tensor or None, but got int"),
    (assign(LAYER, "stride", 1.5), "Conv2d: stride must be an int or two ints, but got float"),
    (assign(LAYER, "groups", X), "Conv2d: groups must be an int, but got a tensor (float32, shape [2, 3])"),
    (assign(LAYER, "training", []), "Module: training must be a bool, but got list of length 0"),
]  # fmt: skip


@pytest.mark.parametrize(
    ("mistake", "message"), WRONG_ARGUMENTS, ids=[row[1][:50] for row in WRONG_ARGUMENTS]
)
def test_a_wrong_argument_gets_one_line(mistake, message):
    with pytest.raises(rl.DTypeError) as raised:
        mistake()
    assert str(raised.value) == message


def test_operators_leave_other_types_their_turn():
    class Other:
        def __radd__(self, _tensor):
            return "added"

    assert X + Other() == "added"
    assert (X == "text") is False


def test_every_type_of_parameter_can_be_put_in_words():
    """A new one needs an entry in python/bindings/argument_types.cpp."""
    annotations = set()
    scopes = [rl._core]
    for scope in scopes:
        for name, member in vars(scope).items():
            if isinstance(member, ModuleType | type):
                scopes.append(member)
            elif callable(member) and (name == "__init__" or not name.startswith("_")):
                for line in re.findall(
                    rf"^(?:\d+\. )?({name}\(.*\)) -> ", member.__doc__ or "", re.M
                ):
                    tree = ast.parse(f"def {line}: ...")
                    annotations |= {
                        ast.unparse(node.annotation)
                        for node in ast.walk(tree)
                        if isinstance(node, ast.arg) and node.annotation
                    }
    assert len(annotations) > 30
    for annotation in annotations:
        assert re.fullmatch(r"[\w ,']+", rl._core._in_words(annotation))


def any_tensor(random):
    shape = random.choices([0, 1, 2, 2, 2, 3], k=random.randint(0, 5))
    dtype = random.choice([rl.float32] * 6 + [rl.int64, rl.uint8, rl.bool, rl.float64])
    return ones(shape, dtype=dtype, requires_grad=dtype == rl.float32 and random.random() < 0.5)


def any_argument(random, first):
    numbers = [-(2**63), -7, -1, 0, 0, 1, 1, 2, 2, 3, 2**62, 0.5, np.nan, True]
    lists = random.choices(numbers, k=random.randint(0, 3))
    tensors = any_tensor(random), ones(first.shape), ones(first.shape, dtype=first.dtype)
    return random.choice([*tensors, *random.choices(numbers, k=3), lists, None])


FUNCTIONS = [
    (name, getattr(owner, name))
    for owner in (F, nn.init, rl.Tensor)
    for name in dir(owner)
    if callable(getattr(owner, name)) and (not name.startswith("_") or name.endswith("etitem__"))
]
OWN_ERRORS = rl.ShapeError, rl.DTypeError, rl.RangeError, rl.ArgumentError
PLAIN_ERRORS = RuntimeError, NotImplementedError, MemoryError, OverflowError


def succeeds(name, function, first, others):
    """Whether the call gives a result. Otherwise it must give a clear error."""
    try:
        result = function(first, *others)
    except (*OWN_ERRORS, *PLAIN_ERRORS) as error:
        assert type(error) in OWN_ERRORS + PLAIN_ERRORS
        assert "\n" not in str(error) and len(str(error)) < 300
        if re.search(r"must be an? .*, but got|is missing|positional argument", str(error)):
            assert str(error).startswith(name.removeprefix("new_") + ": ")
        assert "cannot take these" not in str(error)
        return False
    if isinstance(result, rl.Tensor) and result.grad_fn and result.numel() < 1000:
        (gradient,) = rl.autograd.grad(result, result, rl.ones(result.shape))
        result.backward(gradient)
        assert first.grad is None or first.grad.shape == first.shape
    return True


def test_any_arguments_give_a_result_or_an_exception():
    random, results = Random(0), []
    for name, function in FUNCTIONS:
        results.append(0)
        for _ in range(60):
            first = any_tensor(random)
            others = [any_argument(random, first) for _ in range(4)]
            for count in range(5):
                results[-1] += succeeds(name, function, first, others[:count])
    # Most calls have too few or too many arguments, and some functions take only rare ones.
    assert sum(results) > 20 * len(FUNCTIONS)
    assert np.count_nonzero(results) > 0.8 * len(FUNCTIONS)
