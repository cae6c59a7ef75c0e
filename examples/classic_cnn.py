"""network.h's digits CNN, in its own layers and with its own recipe."""

from examples.digits import start
from rushlight import nn
from rushlight.classic import ADAM, BIAS, BN, CONV, FC, LEAKY_RELU, POOLING, SOFTMAX, MSEloss


def build() -> nn.Sequential:
    return nn.Sequential(
        CONV(1, 8, 3, padding=1), BN(8), LEAKY_RELU(inplace=True), POOLING(2),
        CONV(8, 16, 3, padding=1), BN(16), LEAKY_RELU(inplace=True), POOLING(2),
        FC(784, 128), BIAS(128, inplace=True), LEAKY_RELU(inplace=True),
        FC(128, 10, init="xavier"), BIAS(10, inplace=True), SOFTMAX(),
    )  # fmt: skip


def main() -> None:
    train, test, steps = start(__doc__, steps=5000)
    model = build()
    optimizer = ADAM(model.parameters(), lr=0.001)
    for _ in range(steps):
        batch = train.draw(60)
        optimizer.zero_grad()
        MSEloss(model(batch.images), batch.one_hot()).backward()
        optimizer.step()
    print(f"test accuracy: {test.accuracy_of(model):.4f}")


if __name__ == "__main__":
    main()
