"""network.h's digits CNN, in its own layers and with its own recipe.

It trains, saves and tests or, with --load, loads and tests.
"""

from pathlib import Path

import rushlight as rl
from examples.digits import Digits, parser_for, start
from rushlight import nn
from rushlight.classic import ADAM, BIAS, BN, CONV, FC, LEAKY_RELU, POOLING, SOFTMAX, MSEloss


def build() -> nn.Sequential:
    return nn.Sequential(
        CONV(1, 8, 3, padding=1), BN(8), LEAKY_RELU(inplace=True), POOLING(2),
        CONV(8, 16, 3, padding=1), BN(16), LEAKY_RELU(inplace=True), POOLING(2),
        FC(784, 128), BIAS(128, inplace=True), LEAKY_RELU(inplace=True),
        FC(128, 10, init="xavier"), BIAS(10, inplace=True), SOFTMAX(),
    )  # fmt: skip


def train_and_save(digits: Digits, steps: int, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    model = build()
    optimizer = ADAM(model.parameters(), lr=0.001)
    for _ in range(steps):
        batch = digits.draw(60)
        optimizer.zero_grad()
        MSEloss(model(batch.images), batch.one_hot()).backward()
        optimizer.step()
    model.save(path, example=digits.images[:1])
    print(f"saved {path}")


def main() -> None:
    parser = parser_for(__doc__, steps=5000)
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--save", metavar="MODEL", type=Path, default="runs/classic_cnn.safetensors")
    modes.add_argument(
        "--load", metavar="MODEL", type=Path, help="test this file, without training"
    )
    train, test, options = start(parser)
    if not options.load:
        train_and_save(train, options.steps, options.save)
    print(f"test accuracy: {test.accuracy_of(rl.load_model(options.load or options.save)):.4f}")


if __name__ == "__main__":
    main()
