"""Metrics over many batches, which do not depend on how the samples were batched."""

from typing import Any, NamedTuple

from rushlight._core import Tensor, stack
from rushlight.distributed import World

_NAMES = ("samples", "loss", "divisor", "labels", "correct")
_MOST_UNREAD = 256  # batches

# A count stays on its device until it is needed, since a read would make the host wait.
Count = float | Tensor


def count_of(values: Tensor) -> Count:
    total = values.sum()
    return total.item() if total.device.type == "cpu" else total


class Score(NamedTuple):
    """Of one batch."""

    samples: float = 0
    loss: float | None = None  # a mean, or None if every label is ignored
    divisor: Count = 0  # what it is the mean of
    labels: Count = 0  # those that count for the accuracy
    correct: Count = 0


class Tally:
    """Sums over batches. The loss is each batch's mean times its divisor."""

    def __init__(self, sums: dict[str, float] | None = None) -> None:
        self._sums = dict.fromkeys(_NAMES, 0.0) | (sums or {})
        self._unread: list[Score] = []

    def add(self, score: Score) -> None:
        self._unread.append(score)
        if len(self._unread) >= _MOST_UNREAD:
            self.sums()

    def sums(self) -> dict[str, float]:
        if self._unread:
            columns = map(_read, zip(*self._unread, strict=True))
            for samples, loss, divisor, labels, correct in zip(*columns, strict=True):
                terms = samples, (loss or 0) * divisor, divisor, labels, correct
                for name, term in zip(_NAMES, terms, strict=True):
                    self._sums[name] += term
            self._unread.clear()
        return dict(self._sums)

    def over(self, world: World) -> Tally:
        """What all processes have tallied."""
        return Tally(dict(zip(_NAMES, world.total(list(self.sums().values())), strict=True)))

    def as_score(self) -> Score:
        """As if all were one batch."""
        samples, loss, divisor, labels, correct = self.sums().values()
        return Score(samples, loss / divisor if divisor else None, divisor, labels, correct)

    def means(self) -> dict[str, float]:
        whole, sums = self.as_score(), self._sums
        if whole.loss is None:
            raise ValueError("the loss ignores every label of the data, so it has no mean")
        accuracy = {"accuracy": sums["correct"] / sums["labels"]} if sums["labels"] else {}
        return {"loss": whole.loss} | accuracy


def _read(values: tuple[Any, ...]) -> list[Any]:
    """With numbers for the tensors, in one transfer."""
    tensors = [value.double() for value in values if isinstance(value, Tensor)]
    numbers = iter(stack(tensors).tolist() if tensors else ())
    return [next(numbers) if isinstance(value, Tensor) else value for value in values]
