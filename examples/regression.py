"""Regression on a NumPy table. A row describes a digit's top half; the target is the ink below."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

import rushlight as rl
from examples.digits import Digits, parser_for, start
from rushlight import nn


def table_of(digits: Digits) -> tuple[NDArray[Any], NDArray[Any]]:
    """The ink in each row and each column of the top half, and the total ink in the bottom half."""
    top, bottom = np.split(digits.images.numpy()[:, 0], 2, axis=1)
    return np.hstack([top.sum(1), top.sum(2)]), bottom.sum((1, 2))[:, np.newaxis]


def main() -> None:
    train, test, options = start(parser_for(__doc__, steps=5000))
    features, ink = table_of(train)
    centre, spread = features.mean(0), features.std(0) + 1
    inputs, targets = (features - centre) / spread, (ink - ink.mean()) / ink.std()

    model = nn.Sequential(
        nn.Linear(inputs.shape[1], 64), nn.GELU(), nn.Linear(64, 64), nn.GELU(), nn.Linear(64, 1)
    )
    optimizer = rl.optim.AdamW(model.parameters(), lr=0.005)
    schedule = rl.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.steps)
    for _ in range(options.steps):
        rows = rl.randint(len(inputs), (128,)).numpy()
        optimizer.zero_grad()
        nn.functional.huber_loss(
            model(inputs[rows]), targets[rows]
        ).backward()  # arrays go straight in
        optimizer.step()
        schedule.step()

    test_features, test_ink = table_of(test)
    predicted = model((test_features - centre) / spread).numpy() * ink.std() + ink.mean()
    explained = 1 - np.mean((predicted - test_ink) ** 2) / test_ink.var()
    print(f"share of the variance explained: {explained:.4f}")


if __name__ == "__main__":
    main()
