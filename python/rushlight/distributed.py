"""Data-parallel training: each process holds the model, and learns from its share of each batch."""

from __future__ import annotations

import atexit
import contextlib
import os
import signal
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from importlib.util import find_spec
from types import TracebackType
from typing import Any, TypeVar

import numpy as np

from rushlight._core import Tensor, cat, get_num_threads, set_num_threads, tensor, zeros_like
from rushlight._grad_mode import no_grad

__all__ = ["World", "world"]

T = TypeVar("T")


class World:
    """The processes of a job, of which this one is `rank`. A plain World is one process alone.

    All must call those methods that exchange something, and in the same order.
    """

    rank = 0
    size = 1

    def share(self, batch: Any, least: int = 2) -> Any:
        """This process's rows of a tensor, array or list: none, rather than fewer than `least`."""
        takers = max(min(self.size, len(batch) // least), 1)
        first, last = (min(n, takers) * len(batch) // takers for n in (self.rank, self.rank + 1))
        return batch[first:last]

    def broadcast(self, value: T) -> T:
        """Rank 0's value, which may be anything that can be pickled."""
        return value

    def total(self, numbers: Sequence[float]) -> list[float]:
        """The sum of each number over the processes."""
        return list(numbers)

    def greatest(self, numbers: Sequence[int]) -> list[int]:
        """The maximum of each number over the processes."""
        return list(numbers)

    def copy_from_first(self, tensors: Iterable[Tensor]) -> None:
        """Overwrite the tensors, such as `model.state_dict().values()`, with rank 0's."""

    def average_gradients(self, parameters: Iterable[Tensor], samples: float) -> None:
        """Turn the gradients of each process's mean loss into those of the whole batch's."""

    def abort(self, status: int = 1) -> None:
        """End the other processes too, which would otherwise wait for this one for ever."""

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """If a process leaves this block by `sys.exit`, the job ends when that process does."""
        try:
            yield
        except SystemExit:
            atexit.register(self.abort)
            raise


class _MpiWorld(World):
    def __init__(self) -> None:
        from mpi4py import MPI

        self._mpi = MPI
        self._all = MPI.COMM_WORLD.Dup()  # so that the program's own messages cannot mix with ours
        self.rank, self.size = self._all.Get_rank(), self._all.Get_size()
        self._share_cores()
        self._earlier_hook, sys.excepthook = sys.excepthook, self._report_and_abort

    def broadcast(self, value: T) -> T:
        received: T = self._all.bcast(value)
        return received

    def total(self, numbers: Sequence[float]) -> list[float]:
        return self._combined(np.array(numbers, np.float64), self._mpi.SUM)

    def greatest(self, numbers: Sequence[int]) -> list[int]:
        return self._combined(np.array(numbers, np.int64), self._mpi.MAX)

    def copy_from_first(self, tensors: Iterable[Tensor]) -> None:
        tensors = list(tensors)
        self._check_alike([(tuple(t.shape), str(t.dtype)) for t in tensors])
        with no_grad():
            for own in tensors:
                values = own.cpu().contiguous().clone()
                self._all.Bcast([values.numpy(), self._mpi.BYTE])
                own.copy_(values)

    def average_gradients(self, parameters: Iterable[Tensor], samples: float) -> None:
        learned = [parameter for parameter in parameters if parameter.requires_grad]
        if not learned:
            return
        # A parameter that no process used keeps having no gradient.
        own = [parameter.grad if samples > 0 else None for parameter in learned]
        counts = tensor([1.0, *(float(g is not None) for g in own)], device=learned[0].device)
        parts = [zeros_like(p) if g is None else g for p, g in zip(learned, own, strict=True)]
        flat = (cat([counts, *(part.flatten() for part in parts)]).detach() * samples).cpu()
        self._all.Allreduce(self._mpi.IN_PLACE, flat.numpy())

        all_samples, *uses = flat[: len(counts)].tolist()
        means = flat[len(counts) :].to(counts.device).div_(all_samples)
        sizes = [parameter.numel() for parameter in learned]
        for parameter, used, mean in zip(learned, uses, means.split(sizes), strict=True):
            parameter.grad = mean.view_as(parameter) if used else None

    def abort(self, status: int = 1) -> None:
        sys.stdout.flush()
        sys.stderr.flush()
        if self.size > 1:
            self._mpi.COMM_WORLD.Abort(status)

    def _combined(self, numbers: Any, operation: Any) -> list[Any]:
        self._all.Allreduce(self._mpi.IN_PLACE, numbers, operation)
        return list(numbers.tolist())

    def _check_alike(self, description: object) -> None:
        if self.greatest([self.broadcast(description) != description]) != [0]:
            raise ValueError("the processes' tensors differ in number, shape or dtype")

    def _share_cores(self) -> None:
        host = self._all.Split_type(self._mpi.COMM_TYPE_SHARED)
        cores = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else {0}
        rivals = sum(not cores.isdisjoint(other) for other in host.allgather(cores))
        if not os.environ.get("RUSHLIGHT_NUM_THREADS"):
            set_num_threads(max(get_num_threads() // rivals, 1))

    def _report_and_abort(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        is_interrupt = issubclass(kind, KeyboardInterrupt)
        sys.stderr.write(
            f"Rank {self.rank} of {self.size} {'was interrupted' if is_interrupt else 'failed'}:\n"
        )
        self._earlier_hook(kind, error, trace)
        self.abort(128 + signal.SIGINT if is_interrupt else 1)


@cache
def world() -> World:
    """Join the processes that `mpiexec` started.

    Those on one host share out its cores, and an exception that nobody catches ends them all.
    """
    if find_spec("mpi4py") is None:
        raise ImportError("distributed training needs MPI: pip install mpi4py mpich")
    return _MpiWorld()
