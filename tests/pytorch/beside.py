"""Seeded random arguments, and a comparison with PyTorch in float64."""

import random

import numpy as np

import rushlight as rl


class Draw(random.Random):
    def flag(self):
        return self.random() < 0.5

    def sizes(self, count, low=2, high=9):
        return tuple(self.randint(low, high) for _ in range(count))

    def pair(self, low, high, axes=2):
        return self.randint(low, high) if self.flag() else self.sizes(axes, low, high)

    def numpy(self):
        return np.random.default_rng(self.getrandbits(32))

    def normal(self, *shape):
        return self.numpy().normal(size=shape or self.sizes(self.randint(1, 4))).astype(np.float32)

    def unit(self, *shape):
        return self.numpy().uniform(0.02, 0.98, shape).astype(np.float32)

    def images(self, channels, axes=2):
        return self.normal(
            *self.sizes(self.choice([0, 1, 1]), 1, 4), channels, *self.sizes(axes, 13, 20)
        )

    def reduction(self):
        return {"reduction": self.choice(["mean", "sum", "none"])}


def observed(library, function, arrays, dtype):
    """The results, and the gradients of the floating inputs."""
    inputs = [
        library.tensor(array, dtype=getattr(library, dtype), requires_grad=True)
        if array.dtype.kind == "f"
        else library.tensor(array, dtype=getattr(library, array.dtype.name))
        for array in arrays
    ]
    results = function(library, *inputs)
    results = [r for r in (results if isinstance(results, tuple) else [results]) if r is not None]
    for result in results:
        if result.requires_grad:
            weights = np.random.default_rng(0).normal(size=result.shape)
            result.backward(library.tensor(weights, dtype=result.dtype), retain_graph=True)
    gradients = [x.grad for x in inputs if x.grad is not None]
    return [tensor.detach().numpy() for tensor in (*results, *gradients)]


def assert_agrees(function, arrays, label):
    """function(library, *tensors), in float32 and in float64."""
    import torch

    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # on a busy machine, its threads wait long for each other
    try:
        expected = observed(torch, function, arrays, "float64")
    finally:
        torch.set_num_threads(threads)
    for dtype, tolerance in ("float32", 1e-5), ("float64", 1e-12):
        for own, other in zip(observed(rl, function, arrays, dtype), expected, strict=True):
            assert own.shape == other.shape, label
            assert own.dtype == (dtype if other.dtype.kind == "f" else other.dtype), label
            # Terms of about 1 may cancel, and the error of their sum is still theirs.
            error = np.linalg.norm(own.astype(float) - other)
            assert error <= tolerance * max(np.linalg.norm(other), 1), label
