"""A seeded sweep of attention against PyTorch's in float64."""

import numpy as np
import pytest

import rushlight as rl
from tests.helpers import relative_error

pytestmark = pytest.mark.pytorch


def draw_call(random):
    """The operands, each in a random order of memory, and the options."""

    def floats(*shape):
        order = random.permutation(len(shape))
        if random.random() < 0.8:
            order = [*order[order != len(shape) - 1], len(shape) - 1]
        return random.normal(size=np.take(shape, order)).transpose(np.argsort(order))

    def thinned(*shape):
        return [size if random.random() < 0.75 else 1 for size in shape]

    queries, keys = random.choice([1, 2, 7, 16, 33, 64, 65, 130], 2)
    features, width = random.choice([1, 3, 8, 20, 32, 65], 2)
    width = features if random.random() < 0.7 else width
    stack = list(random.integers(1, 4, random.choice([0, 1, 2, 2, 2, 3])))
    options, query_stack, key_stack = {}, stack, thinned(*stack)
    if stack and random.random() < 0.25:
        options["enable_gqa"] = True
        query_stack, key_stack = [*stack[:-1], stack[-1] * random.integers(1, 4)], stack
    if random.random() < 0.3:
        options["scale"] = random.uniform(0.05, 0.6)
    operands = [
        floats(*query_stack, queries, features),
        floats(*key_stack, keys, features),
        floats(*key_stack, keys, width),
    ]
    shape = thinned(*query_stack, queries, keys) if random.random() < 0.6 else [queries, keys]
    hidden = np.arange(shape[-1]) >= random.integers(shape[-1] + 1, size=(*shape[:-1], 1))
    match random.integers(5):
        case 0:
            options["is_causal"] = True
        case 1:
            operands.append(random.random(shape) < 0.5)
        case 2:
            operands.append(~hidden)
        case 3:
            operands.append(np.where(hidden, -np.inf, floats(*shape)))
    return operands, options


def run(library, dtype, arrays, options, learners):
    tensors = [
        library.from_numpy(array if array.dtype == bool else array.astype(dtype))
        for array in arrays
    ]
    learners = [x.requires_grad_() for x in tensors[:learners] if x.dtype != library.bool]
    result = library.nn.functional.scaled_dot_product_attention(*tensors, **options)
    upstream = np.random.default_rng(0).normal(size=tuple(result.shape)).astype(dtype)
    return result.detach(), *library.autograd.grad(result, learners, library.from_numpy(upstream))


@pytest.mark.parametrize("seed", range(200))
def test_values_gradients_and_strides(seed):
    import torch

    random = np.random.default_rng(seed)
    call = *draw_call(random), random.choice([3, 3, 4])
    expected = run(torch, np.float64, *call)
    for dtype, tolerance in (np.float32, 1e-5), (np.float64, 1e-12):
        found = run(rl, dtype, *call)
        for ours, theirs in zip(found, expected, strict=True):
            # With one key to see, the scores' gradients cancel to zero.
            assert relative_error(ours + 1, theirs + 1) < tolerance
        if dtype is np.float32:
            assert found[0].is_contiguous() == expected[0].is_contiguous()
            assert (
                found[0].transpose(-2, 0).is_contiguous()
                == expected[0].transpose(-2, 0).is_contiguous()
            )
