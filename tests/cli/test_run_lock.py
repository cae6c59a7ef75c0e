"""The lock that keeps a second training out of a run's folder."""

import errno
import fcntl
import os
import subprocess
import sys

import pytest

from rushlight.cli import runs

HOLDER = """
import pathlib, sys
from rushlight.cli import runs
with runs.claimed(pathlib.Path(sys.argv[1])):
    print(flush=True)
    input()
"""


def test_a_folder_is_free_again_once_its_training_is_killed(tmp_path):
    command = [sys.executable, "-c", HOLDER, tmp_path]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        assert holder.stdout.readline()
        with pytest.raises(FileExistsError, match="another training"), runs.claimed(tmp_path):
            pass
        holder.kill()
    for _ in range(2):
        with runs.claimed(tmp_path):
            runs.check_unused(tmp_path)


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_keeps_nobody_out(code, tmp_path, monkeypatch):
    def refuse(*_arguments):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", refuse)
    with runs.claimed(tmp_path), runs.claimed(tmp_path):
        (tmp_path / "written").touch()
    assert (tmp_path / "written").exists()
