"""The hand-built tutorial's perceptron: sigmoids, softmax and squared error, for one epoch."""

import rushlight as rl
from examples.digits import parser_for, start
from rushlight import nn


def main() -> None:
    train, test, _ = start(parser_for(__doc__))
    model = nn.Sequential(
        nn.Flatten(),
        nn.Linear(784, 512), nn.Sigmoid(),
        nn.Linear(512, 256), nn.Sigmoid(),
        nn.Linear(256, 10), nn.Softmax(dim=1),
    )  # fmt: skip
    for parameter in model.parameters():
        nn.init.uniform_(parameter, -0.1, 0.1)

    optimizer = rl.optim.Adam(model.parameters(), lr=0.001)
    targets = train.one_hot()
    for rows in rl.randperm(len(targets)).split(18):
        optimizer.zero_grad()
        errors = model(train.images[rows]) - targets[rows]
        (errors.square().sum(dim=1) / 2).mean().backward()
        optimizer.step()
    print(f"test accuracy: {test.accuracy_of(model.eval()):.4f}")


if __name__ == "__main__":
    main()
