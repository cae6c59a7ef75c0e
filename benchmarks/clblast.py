"""Large matrix products on an OpenCL device, beside CLBlast's."""

import ctypes
import ctypes.util
from collections.abc import Callable

import numpy as np
import pyopencl

import rushlight as rl
from benchmarks.publish import markdown
from benchmarks.timing import side_by_side

SIZES = [
    (512, 512, 512),
    (1024, 1024, 1024),
    (2048, 2048, 2048),
    (256, 784, 1024),
    (1000, 1537, 777),
]
_ROW_MAJOR, _AS_IT_IS = 101, 111


def _clblast(left: rl.Tensor, right: rl.Tensor, place: rl.device) -> Callable[[], None]:
    sgemm = ctypes.CDLL(ctypes.util.find_library("clblast")).CLBlastSgemm
    devices = (one for platform in pyopencl.get_platforms() for one in platform.get_devices())
    context = pyopencl.Context([next(d for d in devices if place.description.startswith(d.name))])
    queue = pyopencl.CommandQueue(context)
    (rows, depth), columns = left.shape, right.size(1)
    arrays = [left.numpy(), right.numpy(), np.zeros((rows, columns), np.float32)]
    buffers = [
        pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=a) for a in arrays
    ]
    size, real, handle = ctypes.c_size_t, ctypes.c_float, ctypes.c_void_p

    def run() -> None:
        a, b, c = (
            (handle(buffer.int_ptr), size(0), size(array.shape[1]))
            for buffer, array in zip(buffers, arrays, strict=True)
        )
        status = sgemm(
            _ROW_MAJOR, _AS_IT_IS, _AS_IT_IS, size(rows), size(columns), size(depth),
            real(1), *a, *b, real(0), *c, ctypes.byref(handle(queue.int_ptr)), None,
        )  # fmt: skip
        if status != 0:
            raise RuntimeError(f"CLBlast reported error {status}")
        queue.finish()

    return run


def _row(rows: int, depth: int, columns: int, place: rl.device) -> list[str]:
    left, right = rl.randn(rows, depth), rl.randn(depth, columns)
    a, b = left.to(place), right.to(place)

    def ours() -> None:
        rl.matmul(a, b)
        rl.synchronize(place)

    timing = side_by_side([ours, _clblast(left, right, place)], turns=3)
    rates = (2 * rows * depth * columns / seconds / 1e9 for seconds in (timing.ours, timing.theirs))
    return [
        f"{rows}×{depth} by {depth}×{columns}",
        *(f"{r:.0f}" for r in rates),
        f"{timing.ratio:.2f}×",
    ]


def table(place: rl.device) -> str:
    head = ["Product, GFLOP/s", "Rushlight", "CLBlast", "Ratio"]
    return markdown([head, *(_row(*sizes, place) for sizes in SIZES)])
