"""The networks that the command trains."""

from __future__ import annotations

from rushlight import nn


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
