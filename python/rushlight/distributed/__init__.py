"""Data-parallel training: each process holds the model, and learns from its share of each batch."""

import sys
import warnings
from functools import cache
from importlib.util import find_spec

from rushlight.distributed.base import World
from rushlight.distributed.launcher import started_processes

__all__ = ["World", "world"]


@cache
def world() -> World:
    """Join the processes that `mpiexec` started.

    Those on one host share out its cores. If one fails or exits early, the job ends.
    """
    if find_spec("mpi4py") is None:
        raise ImportError("distributed training needs MPI: pip install mpi4py mpich")
    from rushlight.distributed.mpi import MpiWorld

    return MpiWorld()


def job_for(distributed: bool | None, together: str, apart: str) -> World:
    """Under a launcher, the user must have chosen. The words say how, for each choice."""
    if distributed is None and (started := started_processes()) > 1:
        problem = (
            f"the launcher started {started} processes, and each would train a model of its own; "
            f"pass {together} to share one training, or {apart} if that is meant"
        )
        if "mpi4py.MPI" not in sys.modules:
            raise RuntimeError(problem)
        warnings.warn(problem, stacklevel=3)  # a program that uses MPI may well mean it
    return world() if distributed else World()
