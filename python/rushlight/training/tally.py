"""Metrics over many batches, which do not depend on how the samples were batched."""

from __future__ import annotations

import math
from typing import Any

from rushlight._core import Tensor
from rushlight.distributed import World
from rushlight.training.verdict import Verdict

_NAMES = ("samples", "loss", "divisor", "labels", "correct")


class Tally:
    """Sums the loss, what its mean divides by and, where targets are labels, the right answers."""

    def __init__(self, sums: dict[str, float] | None = None) -> None:
        # The counts stay tensors, on their device, until someone asks for them.
        self._sums: dict[str, Any] = dict.fromkeys(_NAMES, 0) | (sums or {})

    @classmethod
    def of(cls, verdict: Verdict) -> Tally:
        divisor = verdict.divisor
        # A mean of nothing is NaN, but it only counts for nothing.
        loss = verdict.mean * divisor if divisor else 0
        tally = cls({"samples": verdict.samples, "loss": loss, "divisor": divisor})
        if (answers := verdict.answers()) is not None:
            tally._sums |= {"labels": answers[0].sum(), "correct": answers[1].sum()}
        return tally

    @property
    def sums(self) -> dict[str, float]:
        return {name: int(n) if isinstance(n, Tensor) else n for name, n in self._sums.items()}

    @property
    def is_empty(self) -> bool:
        """Whether every label was ignored."""
        return bool(self._sums["divisor"] == 0)

    @property
    def loss(self) -> float:
        return math.nan if self.is_empty else float(self._sums["loss"] / self._sums["divisor"])

    def add(self, other: Tally) -> None:
        for name in _NAMES:
            self._sums[name] = self._sums[name] + other._sums[name]

    def over(self, world: World) -> Tally:
        """What all processes have tallied."""
        if world.size == 1:
            return self
        totals = world.total(list(self.sums.values()))
        return Tally(
            {
                name: total if name in ("loss", "divisor") else round(total)
                for name, total in zip(_NAMES, totals, strict=True)
            }
        )

    def means(self) -> dict[str, float]:
        if self.is_empty:
            raise ValueError("the loss ignores every label of the data, so it has no mean")
        sums = self.sums
        accuracy = {"accuracy": sums["correct"] / sums["labels"]} if sums["labels"] else {}
        return {"loss": self.loss} | accuracy
