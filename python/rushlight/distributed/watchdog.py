"""A program that kills its parent if that waits in vain for the other processes of its job.

A launcher ends a job when a process is killed, but not always when one exits before it has joined.
This runs until its standard input is closed, and imports only the standard library.
"""

import contextlib
import os
import select
import signal
import sys
import time
from pathlib import Path
from typing import NamedTuple

_DEFAULT_SECONDS = 600
_SECONDS_BETWEEN_LOOKS = 0.5
# Of MPICH and of Open MPI.
_LOCAL_SIZES = "MPI_LOCALNRANKS", "OMPI_COMM_WORLD_LOCAL_SIZE"
_LAUNCHERS = b"hydra_pmi_proxy", b"prte", b"orte", b"mpiexec", b"mpirun"


class _Process(NamedTuple):
    name: bytes
    is_alive: bool
    parent: int


def _processes() -> dict[int, _Process]:
    """By their ids. There are none on a system without /proc."""
    found = {}
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):  # it has just ended
            name, _, rest = path.read_bytes().partition(b"(")[2].rpartition(b")")
            state, parent = rest.split()[:2]
            found[int(path.parent.name)] = _Process(name, state != b"Z", int(parent))
    return found


def _has_lost_a_neighbour() -> bool:
    """Whether the launcher's process on this host has fewer children than it started."""
    started = next((int(os.environ[name]) for name in _LOCAL_SIZES if name in os.environ), 0)
    processes, ancestor = _processes(), os.getppid()
    while ancestor in processes and not processes[ancestor].name.startswith(_LAUNCHERS):
        ancestor = processes[ancestor].parent
    alive = sum(one.parent == ancestor and one.is_alive for one in processes.values())
    return ancestor in processes and alive < started


def _wait_for_trouble() -> str | None:
    """None once the parent has joined."""
    seconds = float(os.environ.get("RUSHLIGHT_JOIN_SECONDS") or _DEFAULT_SECONDS)
    deadline = time.monotonic() + seconds

    def has_joined() -> bool:
        return bool(select.select([sys.stdin], [], [], _SECONDS_BETWEEN_LOOKS)[0])

    while not has_joined():
        if _has_lost_a_neighbour():
            return None if has_joined() else "Another process of the job ended before it joined."
        if time.monotonic() > deadline:
            return (
                f"The other processes have not joined in {seconds:g} s, so one has probably "
                "failed. RUSHLIGHT_JOIN_SECONDS sets that time."
            )
    return None


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    if trouble := _wait_for_trouble():
        print(trouble, file=sys.stderr, flush=True)
        os.kill(os.getppid(), signal.SIGKILL)
