"""Which layers `fit` puts in training mode, and the statistics that its batch norms end with."""

import itertools
from collections.abc import Iterable, Iterator
from typing import Any

from rushlight import classic, nn
from rushlight._core import Tensor, get_rng_state, set_rng_state
from rushlight.data import DataLoader
from rushlight.training.batches import device_of, evaluating, split_batch

BatchNorm = nn.BatchNorm1d | nn.BatchNorm2d | classic.BN
_MEASURED_BATCHES = 20  # about as many as the default momentum remembers


def start_training(
    model: nn.Module, trained: Iterable[Tensor], earlier: list[nn.Module]
) -> list[nn.Module]:
    """Put the model in training mode but for the parts that the user meant, and return those.

    `earlier` are those of the last epoch, which a callback's `model.train()` must not wake.
    """
    learning = {id(parameter) for parameter in trained if parameter.requires_grad}
    spared = [part for part in model.modules() if not part.training]
    frozen = _frozen_parts(model, learning)
    if not _is_training(model, learning):  # as after an earlier `fit`, which tells nothing
        spared = [part for part in spared if id(part) in frozen]
    spared += [part for part in earlier if part.training and id(part) in frozen]
    model.train()
    for part in spared:
        part.training = False
    return spared


def _frozen_parts(model: nn.Module, learning: set[int]) -> set[int]:
    """The ids of all that lies in a block with parameters, of which none learns."""
    return {
        id(part)
        for block in model.modules()
        if (own := set(map(id, block.parameters()))) and own.isdisjoint(learning)
        for part in block.modules()
    }


def _is_training(model: nn.Module, learning: set[int]) -> bool:
    """Whether the model and all layers that learn, batch norms apart, are in training mode."""
    return model.training and all(
        part.training
        for part in model.modules()
        if not isinstance(part, BatchNorm)
        and not learning.isdisjoint(map(id, part.parameters(recurse=False)))
    )


def measure_statistics(model: nn.Module, loader: Any, seed: int) -> None:
    """Give the batch norms that train the statistics of the present weights.

    Running statistics trail the weights by tens of steps, which on a small data set is all of its
    training. These are plain means over some batches, with dropout off as it is in use.
    """
    norms = [
        part
        for part in model.modules()
        if isinstance(part, BatchNorm) and part.training and _follows_data(part)
    ]
    if not norms:
        return
    settings = [(norm, _setting_of(norm)) for norm in norms]
    counters = [(n, n.clone()) for norm in norms for n in norm.buffers() if not n.ndim]
    generator, place, samples = get_rng_state(), device_of(model), 0
    with evaluating(model):
        try:
            for batch in _some_batches(loader, seed):
                inputs, target, *_ = split_batch(batch, place)
                samples += len(target)
                for norm in norms:
                    norm.training = True
                    _set_momentum(norm, len(target) / samples)
                model(*inputs)
        finally:
            for norm, (name, value) in settings:
                setattr(norm, name, value)
            for counter, count in counters:
                counter.copy_(count)
            set_rng_state(generator)


def _follows_data(norm: BatchNorm) -> bool:
    if isinstance(norm, classic.BN):
        return bool(norm.delta != 1)
    return bool(norm.track_running_stats and norm.momentum != 0)


def _setting_of(norm: BatchNorm) -> tuple[str, float | None]:
    return ("delta", norm.delta) if isinstance(norm, classic.BN) else ("momentum", norm.momentum)


def _set_momentum(norm: BatchNorm, momentum: float) -> None:
    if isinstance(norm, classic.BN):
        norm.delta = 1 - momentum
    else:
        norm.momentum = momentum


def _some_batches(loader: Any, seed: int) -> Iterator[Any]:
    """From all over the data, where the others need not be read for that."""
    if not isinstance(loader, DataLoader):
        return itertools.islice(loader, _MEASURED_BATCHES)
    count = loader.count_batches(join_single=True)
    chosen = {count * n // _MEASURED_BATCHES for n in range(_MEASURED_BATCHES)}
    numbers = itertools.count()
    batches = loader.batches(
        seed, join_single=True, share=lambda rows: rows if next(numbers) in chosen else rows[:0]
    )
    return (batch for batch in batches if batch is not None)
