"""Run the op table on the first OpenCL device, and race the installed peers there."""

import argparse
import ctypes.util
import subprocess
import sys
from functools import partial
from importlib import import_module
from importlib.util import find_spec

import rushlight as rl
from benchmarks import contenders
from benchmarks.contenders import OURS, Contender
from benchmarks.publish import DOCS, table, write_tables
from benchmarks.race import race
from benchmarks.workloads import WORKLOADS

_OURS = Contender(partial(contenders.rushlight, device="opencl"), ["rushlight"])
_CUDA = Contender(contenders.pytorch_on_cuda, ["torch"])
_TINYGRAD = Contender(contenders.tinygrad, ["tinygrad"], {"DEV": "CL"})


def _has_cuda() -> bool:
    return find_spec("torch") is not None and import_module("torch").cuda.is_available()


def _race(name: str, peer: Contender, workloads: list[str]) -> str:
    entrants = {OURS: _OURS, name: peer}
    return table({w: race(w, ["training"], entrants, rounds=3) for w in workloads}, "training")


def main() -> None:
    """Print a table for each peer, or what it lacks."""
    parser = argparse.ArgumentParser(prog="python -m benchmarks.opencl", description=__doc__)
    parser.add_argument("--no-tests", action="store_true", help="skip the op table")
    parser.add_argument("--publish", action="store_true", help="write the tables into docs/")
    options = parser.parse_args()

    device = rl.device("opencl")
    print(f"{device}: {device.description}", flush=True)
    if not options.no_tests:
        tests = ["-m", "pytest", "-q", "-m", "opencl", "tests/opencl/test_ops.py"]
        subprocess.run([sys.executable, *tests], cwd=DOCS.parent, check=True)

    tables = {}
    if _has_cuda():
        tables["cuda"] = _race("PyTorch on CUDA", _CUDA, list(WORKLOADS))
    else:
        print("No race with PyTorch: it needs its CUDA build, and a GPU")
    if find_spec("tinygrad"):
        tables["tinygrad"] = _race("tinygrad", _TINYGRAD, ["digits_cnn", "digits_mlp"])
    else:
        print("No race with tinygrad: it is not installed")
    if find_spec("pyopencl") and ctypes.util.find_library("clblast"):
        from benchmarks import clblast

        tables["clblast"] = clblast.table(device)
    else:
        print("No race with CLBlast: it needs that library, and pyopencl")
    print(*tables.values(), sep="\n\n")
    if options.publish:
        write_tables(tables)


if __name__ == "__main__":
    main()
