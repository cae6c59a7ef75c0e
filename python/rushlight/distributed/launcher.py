"""What can be known, without MPI, of the program that started this process."""

import array
import contextlib
import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path

# Of Open MPI, of MPICH and Intel MPI, and of srun. An mpiexec under Slurm inherits the last.
_SIZE_VARIABLES = ("OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS")
_SECONDS_TO_PASS_ON = 2


def started_processes() -> int:
    """1 without a launcher."""
    sizes = (os.environ.get(name, "") for name in _SIZE_VARIABLES)
    return next((int(size) for size in sizes if size.isdecimal()), 1)


def cores_of(process: int) -> set[int]:
    """Those that it may run on. Systems that do not tell bind no processes either."""
    return os.sched_getaffinity(process) if hasattr(os, "sched_getaffinity") else {0}


def pass_on_output() -> None:
    """Wait until the launcher has read what was printed. It drops the rest when a job is ended."""
    import fcntl
    import termios

    deadline, unread = time.monotonic() + _SECONDS_TO_PASS_ON, array.array("i", [0])
    for stream in sys.stdout, sys.stderr:
        with contextlib.suppress(OSError):  # it is no pipe, or is closed
            stream.flush()
            while time.monotonic() < deadline:
                fcntl.ioctl(stream, termios.FIONREAD, unread)
                if unread[0] == 0:
                    break
                time.sleep(0.01)


@contextlib.contextmanager
def watched_join() -> Iterator[None]:
    """Ends this process, and with it the job, if the block waits for one that will never come."""
    if started_processes() == 1:
        yield
        return
    import subprocess

    # A process, since MPI holds the interpreter's lock while it waits.
    command = [sys.executable, "-I", "-S", str(Path(__file__).with_name("watchdog.py"))]
    with subprocess.Popen(command, stdin=subprocess.PIPE):
        yield
