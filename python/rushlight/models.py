"""Ready-made networks."""

from __future__ import annotations

from collections import OrderedDict
from itertools import pairwise

from rushlight import nn
from rushlight._core import Tensor


def digits_cnn(
    channels: int = 1, height: int = 28, width: int = 28, classes: int = 10
) -> nn.Sequential:
    """Two convolutions and two linear layers, with He's initial weights. It returns scores."""
    if min(height, width) < 4:
        raise ValueError(f"digits_cnn: images must be at least 4x4, but are {height}x{width}")

    def stage(inputs: int, outputs: int) -> list[nn.Module]:
        return [
            nn.Conv2d(inputs, outputs, 3, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.LeakyReLU(inplace=True),
            nn.MaxPool2d(2),
        ]

    model = nn.Sequential(
        *stage(channels, 8),
        *stage(8, 16),
        nn.Flatten(),
        nn.Linear(16 * (height // 4) * (width // 4), 128),
        nn.LeakyReLU(inplace=True),
        nn.Linear(128, classes),
    )
    for layer in model:
        if isinstance(layer, nn.Conv2d | nn.Linear):
            # No ReLU follows the last layer, so it needs no gain.
            nonlinearity = "linear" if layer is model[-1] else "relu"
            nn.init.kaiming_normal_(layer.weight, nonlinearity=nonlinearity)
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
    return model


class ResidualBlock(nn.Module):
    """Two 3x3 convolutions, added to their input or, if they change its shape, to a projection."""

    def __init__(self, inputs: int, outputs: int, stride: int = 1) -> None:
        super().__init__()
        self.conv1 = nn.Conv2d(inputs, outputs, 3, stride, padding=1, bias=False)
        self.bn1 = nn.BatchNorm2d(outputs)
        self.conv2 = nn.Conv2d(outputs, outputs, 3, padding=1, bias=False)
        self.bn2 = nn.BatchNorm2d(outputs)
        self.downsample = nn.Sequential()
        if stride != 1 or inputs != outputs:
            self.downsample.append(nn.Conv2d(inputs, outputs, 1, stride, bias=False))
            self.downsample.append(nn.BatchNorm2d(outputs))

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.bn2(self.conv2(self.bn1(self.conv1(x)).relu_()))
        return y.add_(self.downsample(x)).relu_()


def resnet18(classes: int = 1000) -> nn.Sequential:
    """He, Zhang, Ren and Sun's network, under the names of timm's and torchvision's weights."""
    layers: dict[str, nn.Module] = {
        "conv1": nn.Conv2d(3, 64, 7, stride=2, padding=3, bias=False),
        "bn1": nn.BatchNorm2d(64),
        "relu": nn.ReLU(inplace=True),
        "maxpool": nn.MaxPool2d(3, stride=2, padding=1),
    }
    for number, (inputs, outputs) in enumerate(pairwise([64, 64, 128, 256, 512]), 1):
        layers[f"layer{number}"] = nn.Sequential(
            ResidualBlock(inputs, outputs, outputs // inputs), ResidualBlock(outputs, outputs)
        )
    layers |= {
        "avgpool": nn.AdaptiveAvgPool2d(1),
        "flatten": nn.Flatten(),
        "fc": nn.Linear(512, classes),
    }
    return nn.Sequential(OrderedDict(layers))
