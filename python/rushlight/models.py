"""Ready-made networks."""

from collections import OrderedDict
from itertools import pairwise

from rushlight import nn
from rushlight._core import Tensor


def cnn(channels: int, height: int, width: int, classes: int) -> nn.Sequential:
    """Stages of convolution and pooling until the picture is small, then two linear layers.

    Small grey pictures start from 8 channels and others from 32. Stages double them, up to 128.
    """
    layers: list[nn.Module] = []
    outputs = 8 if channels == 1 and max(height, width) <= 32 else 32
    while len(layers) < 8 or max(height, width) > 8:
        pool = min(height, 2), min(width, 2)
        layers += [
            nn.Conv2d(channels, outputs, 3, padding=1, bias=False),
            nn.BatchNorm2d(outputs),
            nn.LeakyReLU(inplace=True),
            nn.MaxPool2d(pool),
        ]
        channels, outputs = outputs, min(2 * outputs, 128)
        height, width = height // pool[0], width // pool[1]
    hidden = nn.Linear(channels * height * width, 128), nn.LeakyReLU(inplace=True)
    return _with_he_weights(*layers, nn.Flatten(), *hidden, nn.Linear(128, classes))


def digits_cnn() -> nn.Sequential:
    """That network for MNIST: two stages, and 103,042 weights."""
    return cnn(1, 28, 28, 10)


def mlp(channels: int, height: int, width: int, classes: int) -> nn.Sequential:
    """Two hidden layers, of 512 and 256, each with a batch norm."""
    layers: list[nn.Module] = [nn.Flatten()]
    for inputs, outputs in pairwise([channels * height * width, 512, 256]):
        layers += [
            nn.Linear(inputs, outputs, bias=False),
            nn.BatchNorm1d(outputs),
            nn.ReLU(inplace=True),
        ]
    return _with_he_weights(*layers, nn.Linear(256, classes))


def resnet(channels: int, height: int, width: int, classes: int) -> nn.Sequential:
    """Residual blocks that halve the picture until it is small, then a mean and a linear layer."""
    side = max(height, width)
    stride = 1 if side <= 48 else 2
    layers = [
        nn.Conv2d(channels, 16, 3, stride, 1, bias=False),
        nn.BatchNorm2d(16),
        nn.ReLU(inplace=True),
        ResidualBlock(16, 16),
    ]
    inputs, side = 16, side // stride
    while inputs < 64 or side > 8:
        layers.append(ResidualBlock(inputs, outputs := min(2 * inputs, 256), stride=2))
        inputs, side = outputs, side // 2
    return nn.Sequential(*layers, nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(inputs, classes))


CLASSIFIERS = {"cnn": cnn, "mlp": mlp, "resnet": resnet}
"""Each takes a picture's channels, height and width, and the classes, and gives their scores."""


def _with_he_weights(*layers: nn.Module) -> nn.Sequential:
    for layer in layers:
        if isinstance(layer, nn.Conv2d | nn.Linear):
            # No ReLU follows the last layer, so it needs no gain.
            nn.init.kaiming_normal_(
                layer.weight, nonlinearity="linear" if layer is layers[-1] else "relu"
            )
            if layer.bias is not None:
                nn.init.zeros_(layer.bias)
    return nn.Sequential(*layers)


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
