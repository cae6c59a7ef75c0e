"""Losses that hold gradients, and third derivatives, beside PyTorch's."""

import numpy as np
import pytest

import rushlight as rl
from benchmarks.workloads import ALL_WORKLOADS
from tests.helpers import relative_error
from tests.ops.checks import every_device

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.pytorch


def twins(build):
    torch.manual_seed(0)
    ours, theirs = build(rl.nn), build(torch.nn)
    ours.load_state_dict({name: value.numpy() for name, value in theirs.state_dict().items()})
    return ours, theirs


def assert_same_gradients(ours, theirs):
    for (name, own), other in zip(ours.named_parameters(), theirs.parameters(), strict=True):
        assert relative_error(own.grad.cpu(), other.grad.numpy()) < 1e-4, name


def critic(nn):
    return nn.Sequential(
        nn.Conv2d(3, 16, 3, padding=1, bias=False), nn.BatchNorm2d(16), nn.LeakyReLU(0.2),
        nn.MaxPool2d(2),
        nn.Conv2d(16, 24, 3, padding=1), nn.GroupNorm(4, 24), nn.ReLU(inplace=True),
        nn.AvgPool2d(2),
        nn.Conv2d(24, 8, 4, 2, 1), nn.SiLU(), nn.Flatten(),
        nn.LayerNorm(32), nn.Linear(32, 16), nn.Tanh(), nn.Linear(16, 1),
    )  # fmt: skip


@every_device
def test_a_gradient_penalty(device):
    images = np.random.default_rng(0).normal(size=(6, 3, 16, 16)).astype(np.float32)

    def penalty(library, model, place):
        x = library.tensor(images, device=place, requires_grad=True)
        scores = model.to(place)(x)
        (slopes,) = library.autograd.grad(scores.sum(), x, create_graph=True)
        loss = (slopes.flatten(1).norm(dim=1) - 1).square().mean()
        (10 * loss + scores.mean()).backward()
        return loss.item()

    ours, theirs = twins(critic)
    assert penalty(rl, ours, device) == pytest.approx(penalty(torch, theirs, "cpu"), rel=1e-4)
    assert_same_gradients(ours, theirs)


def test_the_benchmark_s_physics_informed_step():
    workload = ALL_WORKLOADS["burgers"]
    ours, theirs = twins(lambda nn: workload.build(nn)[0])
    for library, model in (rl, ours), (torch, theirs):
        points, targets = map(library.tensor, workload.batches(1)[0])
        library.nn.functional.mse_loss(model(points), targets).backward()
    assert_same_gradients(ours, theirs)


def written_through_views(F, x):
    y = x * x
    view = y[:, 1:3]
    view.mul_(x[:, :2]).sin_()
    y[0] += x[1].exp()
    return y.sum(1, keepdim=True) * view


FUNCTIONS = {
    "activations": lambda F, x: F.gelu(x) + F.silu(x) * F.softplus(x) + F.elu(x).tanh(),
    "gelu_tanh": lambda F, x: F.gelu(x, approximate="tanh") * x.sigmoid(),
    "powers": lambda F, x: (x.abs() + 1) ** x / (x * x + 1).sqrt() + (x * x + 2).log().rsqrt(),
    "softmax": lambda F, x: F.softmax(x, 1) * F.log_softmax(x, 2) + x.logsumexp(0),
    "statistics": lambda F, x: x.var(1) * x.std((0, 1)) * x.amax(1) * x.norm(dim=1),
    "products": lambda F, x: F.linear(x @ x, x[0, 0], x[1, 1, 1]),
    "convolutions": lambda F, x: F.conv_transpose2d(F.conv2d(x, x[..., :2, :3], padding=1), x),
    "pools": lambda F, x: F.max_pool2d(x**3, 3, 2, 1) * F.avg_pool2d(x.sin(), 3, 2, 1),
    "group_norm": lambda F, x: F.group_norm(x, 2, x[0, :, 0, 0], x[1, :, 0, 0]).sin(),
    "indexing": lambda F, x: F.pad(x[[1, 1, 0]].exp(), (1, 2, 2, 0), "reflect") ** 2,
    "cross_entropy": lambda F, x: F.cross_entropy(x, x.argmin(1)) ** 2,
    "views": written_through_views,
}


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=FUNCTIONS)
def test_third_derivatives(function):
    start, *directions = np.random.default_rng(0).normal(size=(4, 2, 4, 5, 5)).astype(np.float32)

    def third(library, dtype):
        x = library.tensor(start, dtype=dtype, requires_grad=True)
        y = function(library.nn.functional, x).square().sum()
        for direction in directions:
            (gradient,) = library.autograd.grad(y, x, create_graph=True)
            y = (gradient * library.tensor(direction)).sum()
        return gradient.detach().numpy()

    assert relative_error(third(rl, rl.float32), third(torch, torch.float64)) < 1e-4
