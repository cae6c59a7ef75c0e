"""Finding out why a training met NaN or an infinity."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from rushlight._core import Tensor, isfinite
from rushlight.data import DataLoader, ImageFiles
from rushlight.data.datasets import is_batched, rows_in_source, source_of
from rushlight.nn import Module
from rushlight.training.batches import fields_of


class Diverged(FloatingPointError):
    """A loss or a weight is not finite."""

    def __init__(self, problem: str, checkpoint: Path | None = None) -> None:
        super().__init__(problem)
        self.checkpoint = checkpoint

    def __str__(self) -> str:
        kept = f". The last good checkpoint is {self.checkpoint}" if self.checkpoint else ""
        return super().__str__() + kept


def spoiled_weights(model: Module) -> set[str]:
    """The names of those that hold NaN or an infinity."""
    return {name for name, tensor in model.state_dict().items() if _is_spoiled(tensor)}


def _is_spoiled(value: object) -> bool:
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        return any(map(_is_spoiled, value))
    return (
        isinstance(value, Tensor)
        and value.is_floating_point()
        and not math.isfinite(value.float().sum())
        and not isfinite(value.float()).all()
    )


def spoiled_sample(loader: Any, role: str) -> str | None:
    """Names the first sample that holds NaN or an infinity.

    The batch that showed the harm is often not the one that did it, so this reads all the data.
    """
    if isinstance(loader, DataLoader):
        place = _search_data_set(loader)
    else:
        places = (
            f"batch {number}"
            for number, batch in enumerate(loader)
            if _is_spoiled(fields_of(batch, None))
        )
        place = next(places, None)
    return place and f"{place} of the {role} data (counting from 0) holds NaN or an infinity"


def _search_data_set(loader: DataLoader) -> str | None:
    dataset = loader.dataset
    if is_batched(dataset) and isinstance(source_of(dataset), ImageFiles):
        return None

    def spoiled(rows: range, size: int) -> Iterator[range]:
        groups = [rows[start : start + size] for start in range(0, len(rows), size)]
        batches = DataLoader(dataset, batch_sampler=groups, collate_fn=loader.collate_fn)
        pairs = zip(groups, batches, strict=True)
        return (group for group, batch in pairs if _is_spoiled(fields_of(batch, None)))

    # A batch may be padded with NaN, which a sample alone is not.
    suspects = spoiled(range(len(dataset)), loader.batch_size)
    if (rows := next((one for group in suspects for one in spoiled(group, 1)), None)) is None:
        return None
    return f"sample {rows_in_source(dataset)[1][rows[0]]}"  # the user knows the rows of the whole
