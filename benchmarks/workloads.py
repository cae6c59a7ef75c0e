"""The benchmark models, each written once for both Rushlight and PyTorch."""

import importlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from benchmarks import sequences

Batch = tuple[NDArray[Any], NDArray[Any]]

VISCOSITY = 0.01 / math.pi


class Layers:
    """Builds from `rushlight.nn` or `torch.nn`.

    With `smooth`, tanh replaces the ReLUs and mean pooling replaces max pooling. Rounding can then
    flip no unit, so two libraries stay together over many steps.
    """

    def __init__(self, nn: Any, smooth: bool = False) -> None:
        self.nn = nn
        self.smooth = smooth

    def relu(self) -> Any:
        return self.nn.Tanh() if self.smooth else self.nn.ReLU(inplace=True)

    def leaky_relu(self) -> Any:
        return self.nn.Tanh() if self.smooth else self.nn.LeakyReLU(inplace=True)

    def pool(self) -> Any:
        return self.nn.AvgPool2d(2) if self.smooth else self.nn.MaxPool2d(2)

    def conv_norm(self, inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> list[Any]:
        conv = self.nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, bias=False)
        return [conv, self.nn.BatchNorm2d(outputs)]

    def conv_norm_relu(self, inputs: int, outputs: int, stride: int = 1) -> list[Any]:
        return [*self.conv_norm(inputs, outputs, stride=stride), self.relu()]

    def head(self, channels: int) -> list[Any]:
        return [self.nn.AdaptiveAvgPool2d(1), self.nn.Flatten(), self.nn.Linear(channels, 10)]

    def residual(self, inputs: int, outputs: int, stride: int) -> Any:
        layers = self

        class Residual(self.nn.Module):  # type: ignore[misc, name-defined]
            def __init__(self) -> None:
                super().__init__()
                self.body = layers.nn.Sequential(
                    *layers.conv_norm_relu(inputs, outputs, stride),
                    *layers.conv_norm(outputs, outputs),
                )
                projection = layers.conv_norm(inputs, outputs, 1, stride) if stride > 1 else []
                self.shortcut = layers.nn.Sequential(*projection)
                self.activation = layers.relu()

            def forward(self, x: Any) -> Any:
                return self.activation(self.body(x) + self.shortcut(x))

        return Residual()

    def burgers_equation(self, solution: Any) -> Any:
        """u_t + u u_x - viscosity u_xx, at each row (t, x)."""
        grad = importlib.import_module(self.nn.__name__.replace(".nn", ".autograd")).grad

        class BurgersEquation(self.nn.Module):  # type: ignore[misc, name-defined]
            def __init__(self) -> None:
                super().__init__()
                self.solution = solution

            def forward(self, points: Any) -> Any:
                points = points.detach().requires_grad_()
                u = self.solution(points)
                u_t, u_x = grad(u.sum(), points, create_graph=True)[0].split(1, 1)
                u_xx = grad(u_x.sum(), points, create_graph=True)[0][:, 1:]
                return u_t + u * u_x - VISCOSITY * u_xx

        return BurgersEquation()


def digits_cnn(make: Layers) -> list[Any]:
    nn = make.nn
    return [
        *make.conv_norm(1, 8), make.leaky_relu(), make.pool(),
        *make.conv_norm(8, 16), make.leaky_relu(), make.pool(),
        nn.Flatten(), nn.Linear(784, 128), make.leaky_relu(), nn.Linear(128, 10), nn.Softmax(1),
    ]  # fmt: skip


def digits_mlp(make: Layers) -> list[Any]:
    nn = make.nn
    hidden = [nn.Linear(784, 512), nn.Sigmoid(), nn.Linear(512, 256), nn.Sigmoid()]
    return [*hidden, nn.Linear(256, 10), nn.Softmax(1)]


def tiny_mlp(make: Layers) -> list[Any]:
    nn = make.nn
    return [nn.Linear(16, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, 1)]


def autoencoder(make: Layers) -> list[Any]:
    nn = make.nn
    return [
        nn.Conv2d(1, 16, 4, 2, 1, bias=False), nn.GroupNorm(4, 16), make.leaky_relu(),
        nn.Conv2d(16, 32, 4, 2, 1, bias=False), nn.GroupNorm(8, 32), make.leaky_relu(),
        nn.ConvTranspose2d(32, 16, 4, 2, 1, bias=False), nn.GroupNorm(4, 16), make.relu(),
        nn.Upsample(scale_factor=2), nn.Conv2d(16, 1, 3, padding=1), nn.Sigmoid(),
    ]  # fmt: skip


def resnet8(make: Layers) -> list[Any]:
    blocks = [make.residual(16, 16, 1), make.residual(16, 32, 2), make.residual(32, 64, 2)]
    return [*make.conv_norm_relu(3, 16), *blocks, *make.head(64)]


def vgg6(make: Layers) -> list[Any]:
    block = make.conv_norm_relu
    return [
        *block(3, 64), *block(64, 64), make.pool(),
        *block(64, 128), *block(128, 128), make.pool(),
        *block(128, 256), *block(256, 256), *make.head(256),
    ]  # fmt: skip


def wide_mlp(make: Layers) -> list[Any]:
    nn = make.nn
    hidden = [nn.Linear(784, 1024), make.relu(), nn.Linear(1024, 1024), make.relu()]
    return [*hidden, nn.Linear(1024, 10)]


# Five more, which nothing is tuned to. They show whether the speed carries over.


def lenet(make: Layers) -> list[Any]:
    nn = make.nn
    return [
        nn.Conv2d(3, 6, 5), nn.Tanh(), nn.AvgPool2d(2),
        nn.Conv2d(6, 16, 5), nn.Tanh(), nn.AvgPool2d(2), nn.Flatten(),
        nn.Linear(400, 120), nn.Tanh(), nn.Linear(120, 84), nn.Tanh(), nn.Linear(84, 10),
    ]  # fmt: skip


def separable(make: Layers) -> list[Any]:
    nn = make.nn
    layers = make.conv_norm_relu(3, 24, stride=2)
    for inputs, outputs, stride in (24, 40, 1), (40, 72, 2), (72, 72, 1), (72, 120, 2):
        depthwise = nn.Conv2d(inputs, inputs, 3, stride, 1, groups=inputs, bias=False)
        layers += [
            depthwise,
            nn.BatchNorm2d(inputs),
            make.relu(),
            *make.conv_norm(inputs, outputs, 1),
            make.relu(),
        ]
    return [*layers, *make.head(120)]


def signals(make: Layers) -> list[Any]:
    nn = make.nn
    return [
        nn.Conv1d(5, 28, 7, padding=3), nn.GELU(), nn.MaxPool1d(2),
        nn.Conv1d(28, 44, 5, padding=2), nn.GELU(), nn.MaxPool1d(2),
        nn.Flatten(), nn.Linear(44 * 63, 6),
    ]  # fmt: skip


def tabular(make: Layers) -> list[Any]:
    nn = make.nn
    hidden = [(57, 200), (200, 200), (200, 90)]
    layers = [[nn.Linear(*sizes), nn.LayerNorm(sizes[1]), nn.SiLU()] for sizes in hidden]
    return [*(layer for block in layers for layer in block), nn.Linear(90, 7)]


def restorer(make: Layers) -> list[Any]:
    nn = make.nn
    return [
        *make.conv_norm_relu(2, 20), *make.conv_norm_relu(20, 36, stride=2),
        nn.Conv2d(36, 36, 3, padding=2, dilation=2), make.relu(), *make.conv_norm_relu(36, 36),
        nn.ConvTranspose2d(36, 20, 2, 2), make.relu(), nn.Conv2d(20, 2, 3, padding=1),
    ]  # fmt: skip


def burgers(make: Layers) -> list[Any]:
    """A physics-informed network. Its loss holds second derivatives."""
    nn = make.nn
    hidden = [layer for size in (2, 50, 50, 50) for layer in (nn.Linear(size, 50), nn.Tanh())]
    return [make.burgers_equation(nn.Sequential(*hidden, nn.Linear(50, 1)))]


@dataclass(frozen=True)
class Workload:
    layers: Callable[[Layers], list[Any]]
    batch_size: int
    input_shape: tuple[int, ...]
    output_shape: tuple[int, ...]
    loss: Literal["MSELoss", "CrossEntropyLoss"]
    tokens: int = 0  # how many different ones the inputs hold, if they are not reals
    is_series: bool = False  # with inputs of (time, features), and so without channels

    def build(self, nn: Any, smooth: bool = False) -> tuple[Any, Any]:
        """The model and its loss."""
        model, loss = nn.Sequential(*self.layers(Layers(nn, smooth))), getattr(nn, self.loss)()
        if self.loss == "MSELoss" or len(self.output_shape) == 1:
            return model, loss
        return model, lambda scores, labels: loss(scores.flatten(0, 1), labels.flatten())

    def batches(self, count: int) -> list[Batch]:
        """Random inputs and targets, the same on every call."""
        random = np.random.default_rng(0)

        def uniform(shape: tuple[int, ...]) -> NDArray[np.float32]:
            return random.random((self.batch_size, *shape), np.float32)

        def inputs() -> NDArray[Any]:
            if self.tokens:
                return random.integers(self.tokens, size=(self.batch_size, *self.input_shape))
            return uniform(self.input_shape)

        def target() -> NDArray[Any]:
            if self.loss == "MSELoss":
                return uniform(self.output_shape)
            *steps, classes = self.output_shape
            return random.integers(classes, size=(self.batch_size, *steps))

        return [(inputs(), target()) for _ in range(count)]


def _by_name(*workloads: Workload) -> dict[str, Workload]:
    return {workload.layers.__name__: workload for workload in workloads}


WORKLOADS = _by_name(
    Workload(digits_cnn, 60, (1, 28, 28), (10,), "MSELoss"),
    Workload(digits_mlp, 18, (784,), (10,), "MSELoss"),
    Workload(tiny_mlp, 32, (16,), (1,), "MSELoss"),
    Workload(autoencoder, 64, (1, 28, 28), (1, 28, 28), "MSELoss"),
    Workload(resnet8, 64, (3, 32, 32), (10,), "CrossEntropyLoss"),
    Workload(vgg6, 32, (3, 32, 32), (10,), "CrossEntropyLoss"),
    Workload(wide_mlp, 256, (784,), (10,), "CrossEntropyLoss"),
)
OTHERS = _by_name(
    Workload(lenet, 50, (3, 32, 32), (10,), "CrossEntropyLoss"),
    Workload(separable, 24, (3, 50, 50), (10,), "CrossEntropyLoss"),
    Workload(signals, 40, (5, 252), (6,), "CrossEntropyLoss"),
    Workload(tabular, 100, (57,), (7,), "CrossEntropyLoss"),
    Workload(restorer, 6, (2, 46, 46), (2, 46, 46), "MSELoss"),
)
SEQUENCES = _by_name(
    Workload(sequences.char_gpt, 12, (64,), (64, 65), "CrossEntropyLoss", tokens=65),
    Workload(sequences.small_vit, 32, (3, 32, 32), (10,), "CrossEntropyLoss"),
    Workload(sequences.text_encoder, 8, (128,), (2,), "CrossEntropyLoss", tokens=30522),
    Workload(sequences.word_lstm, 20, (35,), (35, 2000), "CrossEntropyLoss", tokens=2000),
    Workload(sequences.series_gru, 32, (96, 8), (1,), "MSELoss", is_series=True),
)
ALL_WORKLOADS = (
    WORKLOADS | OTHERS | _by_name(Workload(burgers, 2000, (2,), (1,), "MSELoss")) | SEQUENCES
)
