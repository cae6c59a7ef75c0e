"""Checks a row of table.py on a device, against float64 NumPy and finite differences."""

import ctypes
import mmap
import zlib

import numpy as np
import pytest

import rushlight as rl
from tests.helpers import relative_error
from tests.ops.table import CASES

TOLERANCE = 1e-5
STEP = 1e-7
SECOND_STEP = 3e-5
DIRECTIONS = 2

every_device = pytest.mark.parametrize(
    "device", ["cpu", pytest.param("opencl", marks=pytest.mark.opencl)]
)
every_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
every_differentiable_case = pytest.mark.parametrize(
    "case", [c for c in CASES if any(i.differentiable for i in c.inputs)], ids=lambda c: c.name
)


def contiguous(array):
    return array.copy()


def transposed(array):
    return array.T.copy().T


def between_gaps(memory):
    return memory[..., *[slice(-2, 0, -2)] * memory.ndim]


def scattered(array):
    """Backwards, misaligned and with gaps. A read of the gaps would spread NaN."""
    memory = np.full(
        [2 * size + 1 for size in array.shape],
        np.nan if array.dtype.kind == "f" else 99,
        array.dtype,
    )
    view = between_gaps(memory)
    view[...] = array
    return view


def fenced(array):
    """Channels last, as kernels take it without a copy, and ending at an unreadable page."""
    size = -(-array.nbytes // mmap.PAGESIZE) * mmap.PAGESIZE
    memory = np.frombuffer(mmap.mmap(-1, size + mmap.PAGESIZE), np.uint8)
    fence = ctypes.c_void_p(memory.ctypes.data + size)
    assert ctypes.CDLL(None).mprotect(fence, ctypes.c_size_t(mmap.PAGESIZE), 0) == 0
    order = (0, 2, 3, 1) if array.ndim == 4 else range(array.ndim)
    view = (
        memory[size - array.nbytes : size]
        .view(array.dtype)
        .reshape([array.shape[axis] for axis in order])
    )
    view = view.transpose(np.argsort(order))
    view[...] = array
    return view


def draw(case):
    random = np.random.default_rng(zlib.crc32(case.name.encode()))
    return [operand.draw(random) for operand in case.inputs], random


def placed(array, layout, device):
    view = layout(np.asarray(array))
    if layout is scattered and device != "cpu":  # a move alone would close the gaps
        return between_gaps(rl.from_numpy(view.base).to(device))
    return rl.from_numpy(view).to(device)


def as_tensors(case, arrays, layout=contiguous, device="cpu"):
    tensors = [placed(array, layout, device) for array in arrays]
    return [
        rl.nn.Parameter(t) if operand.differentiable else t
        for t, operand in zip(tensors, case.inputs, strict=True)
    ]


def widened(arrays):
    return [array.astype(np.float64) if array.dtype.kind == "f" else array for array in arrays]


def gradients(case, tensors, upstream, uses=1):
    for tensor in tensors:
        tensor.grad = None
    rl.autograd.backward([case.op(*tensors) for _ in range(uses)], [upstream] * uses)
    return {
        i: tensor.grad.cpu().numpy() for i, tensor in enumerate(tensors) if tensor.requires_grad
    }


def check_values(case, device):
    arrays, _ = draw(case)
    expected = np.asarray(case.reference(*widened(arrays)))
    for layout in contiguous, transposed, scattered, fenced:
        tensors = as_tensors(case, arrays, layout, device)
        output = case.op(*tensors)
        assert output.device == rl.device(device) or not tensors
        result = output.cpu().numpy()
        if expected.dtype.kind == "f":
            assert result.dtype == np.float32
            assert relative_error(result, expected) < TOLERANCE, layout.__name__
        else:
            np.testing.assert_array_equal(result, expected, strict=True)
        for tensor, array in zip(tensors, arrays, strict=True):
            assert np.array_equal(tensor.cpu().numpy(), array), "an input was changed"


def check_gradients(case, device):
    arrays, random = draw(case)
    arrays64 = widened(arrays)
    upstream = np.asarray(random.normal(size=np.shape(case.reference(*arrays64))), np.float32)
    found = gradients(
        case, as_tensors(case, arrays, device=device), rl.tensor(upstream, device=device)
    )

    # Along a normal direction, the slopes differ by about the norm of the gradient's error.
    for index, gradient in found.items():
        for direction in random.normal(size=(DIRECTIONS, *gradient.shape)):
            ahead, behind = (
                case.reference(
                    *arrays64[:index], arrays64[index] + step * direction, *arrays64[index + 1 :]
                )
                for step in (STEP, -STEP)
            )
            slope = np.sum((ahead - behind) * upstream) / (2 * STEP)
            assert (
                abs(np.sum(gradient * direction) - slope)
                <= 3 * TOLERANCE * np.linalg.norm(gradient) + 1e-7
            )

    # A second use of the same inputs takes the kernels' path that adds to a gradient.
    for layout, uses in (contiguous, 2), (transposed, 2), (scattered, 1), (fenced, 1):
        tensors = as_tensors(case, arrays, layout, device)
        again = gradients(case, tensors, placed(upstream, layout, device), uses)
        for index, gradient in found.items():
            assert relative_error(again[index], uses * gradient) < TOLERANCE, layout.__name__


def second_differences(case, arrays, first, second):
    """Each output's second derivative along two directions, and its first along the first."""

    def at(along_first, along_second):
        moved = list(arrays)
        for index in first:
            moved[index] = arrays[index] + along_first * first[index] + along_second * second[index]
        return np.asarray(case.reference(*moved))

    def bend(step):
        return (at(step, step) - at(step, -step) - at(-step, step) + at(-step, -step)) / (
            4 * step**2
        )

    return bend(SECOND_STEP), bend(2 * SECOND_STEP), (at(STEP, 0) - at(-STEP, 0)) / (2 * STEP)


def check_second_derivatives(case, device):
    arrays, random = draw(case)
    learners = [index for index, operand in enumerate(case.inputs) if operand.differentiable]
    first, second = (
        {
            index: np.asarray(random.normal(size=arrays[index].shape), np.float32).astype(
                np.float64
            )
            for index in learners
        }
        for _ in range(2)
    )
    bends, coarse_bends, slopes = second_differences(case, widened(arrays), first, second)
    # Two steps disagree where they cross a kink. Those few outputs are left out.
    smooth = np.isclose(bends, coarse_bends, rtol=0.01, atol=0.01)
    assert np.sum(~smooth) <= 0.05 * smooth.size
    weights = np.asarray(smooth * random.normal(size=smooth.shape), np.float32)
    uncertainty = np.linalg.norm((bends - coarse_bends) * weights)

    for layout in contiguous, scattered:
        tensors = as_tensors(case, arrays, layout, device)
        inputs = [tensors[index] for index in learners]
        upstream = placed(weights, layout, device).requires_grad_()
        plain = gradients(case, tensors, upstream.detach())
        recorded = rl.autograd.grad(case.op(*tensors), inputs, upstream, create_graph=True)
        for index, gradient in zip(learners, recorded, strict=True):
            assert relative_error(gradient.detach().cpu(), plain[index]) < TOLERANCE
        slope = sum(
            (gradient * rl.tensor(first[index], dtype=rl.float32, device=device)).sum()
            for index, gradient in zip(learners, recorded, strict=True)
        )
        for create_graph in True, False:
            wanted = [upstream, *inputs]
            found = rl.autograd.grad(slope, wanted, create_graph=create_graph, allow_unused=True)
            by_upstream, *by_inputs = (
                np.zeros(tensor.shape) if gradient is None else gradient.detach().cpu().numpy()
                for tensor, gradient in zip(wanted, found, strict=True)
            )
            assert relative_error(by_upstream * smooth, slopes * smooth) < 3 * TOLERANCE
            bend = sum(
                np.sum(part * second[index])
                for index, part in zip(learners, by_inputs, strict=True)
            )
            size = np.linalg.norm([np.linalg.norm(part) for part in by_inputs])
            assert (
                abs(bend - np.sum(bends * weights)) <= 3 * TOLERANCE * size + 5 * uncertainty + 1e-5
            )


def bits_of(case, device):
    """Of the result and the gradients."""
    tensors = as_tensors(case, draw(case)[0], device=device)
    result = case.op(*tensors)
    found = gradients(case, tensors, result.detach()).values() if result.requires_grad else []
    return [array.tobytes() for array in (result.cpu().numpy(), *found)]
