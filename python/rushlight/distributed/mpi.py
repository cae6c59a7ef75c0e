"""A World over MPI."""

import atexit
import os
import signal
import sys
import warnings
from collections.abc import Iterable, Sequence
from types import TracebackType
from typing import Any

import numpy as np

from rushlight._core import Tensor, cat, get_num_threads, set_num_threads, tensor, zeros_like
from rushlight.autograd.grad_mode import no_grad
from rushlight.distributed import launcher
from rushlight.distributed.base import World

_NOBODY = -1


class MpiWorld(World):
    def __init__(self) -> None:
        with launcher.watched_join():
            from mpi4py import MPI

            # So that the program's own messages cannot mix with ours.
            self._all = MPI.COMM_WORLD.Dup()
        self._mpi = MPI
        self.rank, self.size = self._all.Get_rank(), self._all.Get_size()
        if self.size == 1 and (started := launcher.started_processes()) > 1:
            raise RuntimeError(
                f"the launcher started {started} processes, but each is alone in its MPI job: the "
                f"launcher does not match mpi4py's library, {MPI.get_vendor()[0]}. Use that "
                "library's mpiexec or, with srun, its --mpi= option"
            )
        self._share_cores()
        self._earlier_hook, sys.excepthook = sys.excepthook, self._report_and_abort
        atexit.register(self._leave)

    def broadcast[T](self, value: T) -> T:
        self._check_in()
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
        self._check_in()
        self._all.Allreduce(self._mpi.IN_PLACE, flat.numpy())

        all_samples, *uses = flat[: len(counts)].tolist()
        means = flat[len(counts) :].to(counts.device).div_(all_samples)
        sizes = [parameter.numel() for parameter in learned]
        for parameter, used, mean in zip(learned, uses, means.split(sizes), strict=True):
            parameter.grad = mean.view_as(parameter).to(parameter.dtype) if used else None

    def abort(self, status: int = 1) -> None:
        if self.size > 1:
            launcher.pass_on_output()
            self._mpi.COMM_WORLD.Abort(status)

    def _combined(self, numbers: Any, operation: Any) -> list[Any]:
        self._check_in()
        self._all.Allreduce(self._mpi.IN_PLACE, numbers, operation)
        return list(numbers.tolist())

    def _roll_call(self, is_leaving: bool) -> int:
        """The rank of a process that is exiting. Without this, the others would wait for it."""
        leaver = np.array([self.rank if is_leaving else _NOBODY])
        self._all.Allreduce(self._mpi.IN_PLACE, leaver, self._mpi.MAX)
        return int(leaver[0])

    def _check_in(self) -> None:
        """Opens every exchange."""
        if (leaver := self._roll_call(is_leaving=False)) != _NOBODY:
            sys.stderr.write(f"Rank {leaver} of {self.size} exited while the others needed it.\n")
            self.abort()

    def _leave(self) -> None:
        if not self._mpi.Is_finalized():
            launcher.pass_on_output()
            self._roll_call(is_leaving=True)

    def _check_alike(self, description: object) -> None:
        if self.greatest([self.broadcast(description) != description]) != [0]:
            raise ValueError("the processes' tensors differ in number, shape or dtype")

    def _share_cores(self) -> None:
        host = self._all.Split_type(self._mpi.COMM_TYPE_SHARED)
        cores = launcher.cores_of(os.getpid())
        cores_of_all = host.allgather(cores)
        if os.environ.get("RUSHLIGHT_NUM_THREADS"):
            return
        rivals = sum(not cores.isdisjoint(other) for other in cores_of_all)
        set_num_threads(max(get_num_threads() // rivals, 1))
        used, allowed = set().union(*cores_of_all), launcher.cores_of(os.getppid())
        if used < allowed and host.Get_rank() == 0:
            warnings.warn(
                f"the launcher has bound this host's processes to {len(used)} of its "
                f"{len(allowed)} cores; to use all, start them with: mpiexec --bind-to none",
                stacklevel=1,
            )

    def _report_and_abort(
        self, kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        is_interrupt = issubclass(kind, KeyboardInterrupt)
        sys.stderr.write(
            f"Rank {self.rank} of {self.size} {'was interrupted' if is_interrupt else 'failed'}:\n"
        )
        self._earlier_hook(kind, error, trace)
        self.abort(128 + signal.SIGINT if is_interrupt else 1)
