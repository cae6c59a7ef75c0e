"""Batches of a data set."""

import itertools
from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any

import numpy as np

from rushlight._core import randint
from rushlight.data.augment import augmented
from rushlight.data.collate import default_collate
from rushlight.data.datasets import Rows, is_batched, source_of
from rushlight.data.errors import UnreadablePictures
from rushlight.data.image_files import ImageFiles
from rushlight.data.prefetch import ahead
from rushlight.distributed import World


def fresh_seed() -> int:
    """Drawn from Rushlight's generator, so that `manual_seed` governs it."""
    return int(randint(1 << 62, ()))


class DataLoader:
    """Batches of anything with `__len__` and `__getitem__`, as in `torch.utils.data`.

    Workers are threads. By default there are some only while picture files need decoding. `seed`
    fixes the order and the augmentation of each epoch; without it, `manual_seed` does. `crop`
    shifts each picture at random by up to that many pixels, and `flip` mirrors half of them.
    """

    def __init__(
        self,
        dataset: Any,
        batch_size: int = 1,
        shuffle: bool | None = None,
        sampler: Collection[int] | None = None,
        batch_sampler: Collection[Sequence[int]] | None = None,
        num_workers: int | None = None,
        collate_fn: Callable[[list[Any]], Any] | None = None,
        pin_memory: bool = False,
        drop_last: bool = False,
        *,
        prefetch_factor: int | None = None,
        persistent_workers: bool = False,
        seed: int | None = None,
        crop: int = 0,
        flip: bool = False,
    ) -> None:
        if not (hasattr(dataset, "__len__") and hasattr(dataset, "__getitem__")):
            raise TypeError(
                "DataLoader: a data set needs __len__ and __getitem__, but got "
                f"{type(dataset).__name__}"
            )
        for name, value, least in [
            ("batch_size", batch_size, 1),
            ("num_workers", num_workers or 0, 0),
            ("prefetch_factor", 2 if prefetch_factor is None else prefetch_factor, 1),
            ("seed", seed or 0, 0),
            ("crop", crop, 0),
        ]:
            if not isinstance(value, int | np.integer) or value < least:
                raise ValueError(
                    f"DataLoader: {name} must be a whole number from {least}, but is {value}"
                )
        if bool(shuffle) + (sampler is not None) + (batch_sampler is not None) > 1 or (
            batch_sampler is not None and (batch_size != 1 or drop_last)
        ):
            raise ValueError(
                "DataLoader: a sampler decides the order, and a batch_sampler the batches too"
            )
        # pin_memory and persistent_workers only permit savings that threads do not need.
        self.dataset = dataset
        self.batch_size = batch_size
        self.shuffle = bool(shuffle)
        self.sampler = sampler
        self.batch_sampler = batch_sampler
        self.num_workers = num_workers
        self.collate_fn = collate_fn
        self.drop_last = drop_last
        self.prefetch_factor = prefetch_factor or 2
        self.seed = seed
        self.crop = crop
        self.flip = flip
        self._epochs = itertools.count()

    def __len__(self) -> int:
        return self.count_batches()

    def __iter__(self) -> Iterator[Any]:
        if self.seed is not None:
            return self.batches(self.seed, next(self._epochs))
        return self.batches(fresh_seed() if self.shuffle or self.crop or self.flip else 0)

    def count_batches(self, join_single: bool = False) -> int:
        """How many `batches` gives."""
        if self.batch_sampler is not None:
            return len(self.batch_sampler)
        whole, rest = divmod(
            len(self.dataset if self.sampler is None else self.sampler), self.batch_size
        )
        is_joined = join_single and rest == 1 and whole > 0
        return whole + (rest > 0 and not self.drop_last and not is_joined)

    def batches(
        self,
        seed: int,
        epoch: int = 0,
        start: int = 0,
        join_single: bool = False,
        world: World | None = None,
        share: Callable[[Rows], Rows] | None = None,
    ) -> Iterator[Any]:
        """One epoch from batch `start`. With `join_single`, a lone last sample joins a batch.

        In a `world`, rank 0's sampler decides. Only the `share` of each batch's rows is read, and
        an empty one is None.
        """
        world = world or World()
        # A sampler is asked now, so that its random numbers come before those of any step.
        row_lists = itertools.islice(self._row_lists(seed, epoch, join_single, world), start, None)
        shares = map(share, row_lists) if share else row_lists
        read = (
            self.dataset.batch
            if is_batched(self.dataset) and self.collate_fn is None
            else self._collated
        )

        def fetch(rows: Rows) -> Any:
            return read(rows) if len(rows) > 0 else None

        workers = self._count_workers()
        fetched = (
            ahead(fetch, shares, workers, workers * self.prefetch_factor)
            if workers
            else map(fetch, shares)
        )
        if isinstance(source := source_of(self.dataset), ImageFiles):
            fetched = _naming_all_unreadable(fetched, source)
        if not self.crop and not self.flip:
            return fetched
        return (
            None if batch is None else self._augmented(batch, [seed, epoch, number, world.rank])
            for number, batch in enumerate(fetched, start + 1)
        )

    def _row_lists(self, seed: int, epoch: int, join_single: bool, world: World) -> Iterator[Rows]:
        if self.batch_sampler is not None:
            return iter(
                world.broadcast([np.asarray(rows, np.int64) for rows in self.batch_sampler])
            )
        order: Rows = (
            np.arange(len(self.dataset))
            if self.sampler is None
            else world.broadcast(np.fromiter(self.sampler, np.int64))
        )
        if self.shuffle:
            np.random.default_rng([seed, epoch]).shuffle(order)
        starts = range(0, self.count_batches(join_single) * self.batch_size, self.batch_size)
        last = None if self.drop_last or not starts else starts[-1]
        return (
            order[first : None if first == last else first + self.batch_size] for first in starts
        )

    def _collated(self, rows: Rows) -> Any:
        return (self.collate_fn or default_collate)([self.dataset[row] for row in rows.tolist()])

    def _count_workers(self) -> int:
        if self.num_workers is not None:
            return self.num_workers
        source = source_of(self.dataset)
        # The user's own code stays on this thread, where its random numbers come in a fixed order.
        is_ours = is_batched(self.dataset) and self.collate_fn is None
        return source.count_decoders() if is_ours and isinstance(source, ImageFiles) else 0

    def _augmented(self, batch: Any, key: list[int]) -> Any:
        images, *rest = batch if isinstance(batch, list | tuple) else [batch]
        images = augmented(images, self.crop, self.flip, np.random.default_rng(key))
        return [images, *rest] if isinstance(batch, list | tuple) else images


def _naming_all_unreadable(batches: Iterator[Any], files: ImageFiles) -> Iterator[Any]:
    """After one bad file the others are read too, so that they need not be found one a run."""
    try:
        yield from batches
    except UnreadablePictures as error:
        raise UnreadablePictures(files.read_all() or error.causes) from None
