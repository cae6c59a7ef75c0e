"""How `fit` divides its batches among processes, so that they learn what one process would."""

import itertools
import warnings
import zlib
from collections.abc import Callable
from functools import partial
from typing import Any

from rushlight import nn
from rushlight.data import DataLoader, Subset, TensorDataset
from rushlight.data.datasets import ImageDataset, Rows
from rushlight.distributed import World
from rushlight.training.norms import BatchNorm

# The statistics of fewer samples are so noisy that accuracy falls by many points.
_LEAST_FOR_BATCH_NORM = 8


def check_alike(world: World, epochs: int, **loaders: Any) -> None:
    """Rows mean the same everywhere only if every process has the same data, in the same order."""
    if not all(isinstance(loader, DataLoader | None) for loader in loaders.values()):
        raise TypeError("fit: distributed training needs data sets, or Rushlight's DataLoader")
    own = {name: loader and _describe(loader) for name, loader in loaders.items()}
    own["epochs"] = epochs
    for name, first in world.broadcast(own).items():
        if first != own[name]:
            raise ValueError(
                f"fit: rank 0 has {name} of {first}, but this process of {own[name]}. Give all the "
                "same, and seed any random split"
            )


def _describe(loader: DataLoader) -> str:
    return (
        f"{len(loader.dataset)} samples in {len(loader)} batches (#{_checksum(loader.dataset):x})"
    )


def _checksum(dataset: Any) -> int:
    """Of what can be known of the samples without reading any."""
    if isinstance(dataset, Subset):
        return zlib.crc32(dataset.indices.tobytes(), _checksum(dataset.dataset))
    if isinstance(dataset, TensorDataset):
        return zlib.crc32(dataset.tensors[-1].detach().cpu().numpy().tobytes())
    return zlib.crc32(dataset.labels.tobytes()) if isinstance(dataset, ImageDataset) else 0


def by_rows(world: World, model: nn.Module, loader: DataLoader) -> Callable[[Rows], Rows]:
    """Gives this process its part of every batch."""
    if not any(isinstance(part, BatchNorm) for part in model.modules()):
        return world.share
    wanted = _LEAST_FOR_BATCH_NORM * world.size
    if world.rank == 0 and loader.batch_sampler is None and loader.batch_size < wanted:
        warnings.warn(
            f"some processes stay idle: with batch norm, {world.size} need batches of {wanted}",
            stacklevel=2,
        )
    return partial(world.share, least=_LEAST_FOR_BATCH_NORM)


def by_turns(world: World) -> Callable[[Rows], Rows]:
    """Gives each whole batch to the next process."""
    turns = itertools.cycle(range(world.size))
    return lambda rows: rows if next(turns) == world.rank else rows[:0]
