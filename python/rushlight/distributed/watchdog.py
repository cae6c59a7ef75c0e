"""A program that kills its parent if that waits in vain for the other processes of its job.

MPICH's launcher ends a job when a process is killed, but not when one exits before it has joined.
This runs until its standard input is closed, and imports only the standard library.
"""

from __future__ import annotations

import contextlib
import os
import select
import signal
import socket
import struct
import sys
import time
from pathlib import Path

_DEFAULT_SECONDS = 600
_SECONDS_BETWEEN_LOOKS = 0.5


def _local_launcher() -> int | None:
    """MPICH's process on this host, which is the parent of the host's ranks."""
    if not ({"PMI_FD", "MPI_LOCALNRANKS"} <= os.environ.keys() and hasattr(socket, "SO_PEERCRED")):
        return None
    with socket.socket(fileno=int(os.environ["PMI_FD"])) as channel:
        peer = channel.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, struct.calcsize("3i"))
    return int(struct.unpack("3i", peer)[0]) or None  # 0 from within a container


def _count_live_children(parent: int) -> int:
    count = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with contextlib.suppress(OSError):  # it has just ended
            state, own_parent = path.read_bytes().rpartition(b")")[2].split()[:2]
            count += int(own_parent) == parent and state != b"Z"
    return count


def _wait_for_trouble() -> str | None:
    """None once the parent has joined."""
    seconds = float(os.environ.get("RUSHLIGHT_JOIN_SECONDS") or _DEFAULT_SECONDS)
    deadline, launcher = time.monotonic() + seconds, _local_launcher()

    def has_joined() -> bool:
        return bool(select.select([sys.stdin], [], [], _SECONDS_BETWEEN_LOOKS)[0])

    while not has_joined():
        if launcher and _count_live_children(launcher) < int(os.environ["MPI_LOCALNRANKS"]):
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
