"""An error gives the op, the rule and the actual values, as the class PyTorch or NumPy would raise."""

import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
    (lambda: ones(3).double() * 2, TypeError, "mul: a float64 tensor (shape [3]) can only be held and converted"),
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


tensors = st.builds(
    lambda shape, dtype, learns: rl.ones(
        shape, dtype=dtype, requires_grad=learns and dtype == rl.float32
    ),
    st.lists(st.sampled_from([0, 1, 2, 2, 2, 3]), max_size=5),
    st.sampled_from([rl.float32] * 6 + [rl.int64, rl.uint8, rl.bool, rl.float64]),
    st.booleans(),
)
numbers = st.sampled_from([-(2**63), -7, -1, 0, 0, 1, 1, 2, 2, 3, 2**62, 0.5, np.nan, True])
arguments = st.one_of(tensors, tensors, numbers, numbers, st.lists(numbers, max_size=3), st.none())
FUNCTIONS = {
    f"{owner.__name__}.{name}": getattr(owner, name)
    for owner in (F, nn.init, rl.Tensor)
    for name in dir(owner)
    if callable(getattr(owner, name)) and (not name.startswith("_") or name.endswith("etitem__"))
}


@pytest.mark.parametrize("name", FUNCTIONS)
@settings(max_examples=25)
@given(first=tensors, others=st.lists(arguments, max_size=4))
def test_any_arguments_give_a_result_or_an_exception(name, first, others):
    for count in range(len(others) + 1):
        try:
            result = FUNCTIONS[name](first, *others[:count])
        except (RuntimeError, TypeError, ValueError, IndexError, OverflowError, MemoryError):
            continue
        if isinstance(result, rl.Tensor) and result.grad_fn and result.numel() < 1000:
            (gradient,) = rl.autograd.grad(result, result, rl.ones(result.shape))
            result.backward(gradient)
            assert first.grad is None or first.grad.shape == first.shape
