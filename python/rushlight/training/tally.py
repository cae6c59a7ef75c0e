"""Metrics over many batches, which do not depend on how the samples were batched."""

from __future__ import annotations

import operator
from typing import NamedTuple

from rushlight.distributed import World


class Tally(NamedTuple):
    """Sums over batches."""

    samples: float = 0
    loss: float = 0  # each batch's mean, times its divisor
    divisor: float = 0  # what those means divide by: 0 if every label was ignored
    labels: float = 0  # those that count for the accuracy
    correct: float = 0

    @property
    def mean_loss(self) -> float:
        return self.loss / self.divisor

    def plus(self, other: Tally) -> Tally:
        return Tally._make(map(operator.add, self, other))

    def over(self, world: World) -> Tally:
        """What all processes have tallied."""
        return Tally._make(world.total(self))

    def means(self) -> dict[str, float]:
        if not self.divisor:
            raise ValueError("the loss ignores every label of the data, so it has no mean")
        accuracy = {"accuracy": self.correct / self.labels} if self.labels else {}
        return {"loss": self.mean_loss} | accuracy
