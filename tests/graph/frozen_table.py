"""The op table as frozen models. Run as a script, it writes them to a folder for the fuzzer."""

import re
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np

import rushlight as rl
from benchmarks.workloads import WORKLOADS
from tests.ops.checks import draw
from tests.ops.table import CASES

# They draw random numbers, update statistics, or look at values to find a shape.
REFUSED = [
    c
    for c in CASES
    if c.name.split("-")[0] in {"dropout", "mask", "nonzero", "BN", "fused_batch_norm_leaky_relu"}
]
FREEZABLE = [case for case in CASES if case not in REFUSED]


def frozen_and_inputs(case, constant_operands=False):
    """With `constant_operands`, all inputs but the first are weights, to be folded and packed."""
    inputs = [rl.from_numpy(array) for array in draw(case)[0]]
    given, weights = (inputs[:1], inputs[1:]) if constant_operands else (inputs, [])
    return rl.freeze(lambda *xs: case.op(*xs, *weights), given, dynamic_batch=False), given


def is_layer(case):
    """Whether its channels are fixed, and its other operands are weights."""
    return re.search("conv|norm|^GN", case.name.split("-")[0], re.IGNORECASE) is not None


def resized(arrays, sizes):
    """Tensors that repeat the arrays' values, with sizes[n] in place of every size n."""
    for array in arrays:
        positions = [np.arange(sizes.get(size, size)) % max(size, 1) for size in array.shape]
        yield rl.from_numpy(np.array(array[np.ix_(*positions)]))


class AnySize:
    """A case, frozen with a name for each size of its inputs that the op lets grow."""

    def __init__(self, case):
        arrays = draw(case)[0]
        self.arrays, weights = (arrays[:1], arrays[1:]) if is_layer(case) else (arrays, [])
        self.op = lambda *xs: case.op(*xs, *map(rl.from_numpy, weights))
        sizes = {size for array in self.arrays for size in array.shape if size > 1}
        self.free = []
        for size in sorted(sizes - {*arrays[0].shape[1:2]} if is_layer(case) else sizes)[:6]:
            if self.result_at({n: 2 * n for n in [*self.free, size]}) is not None:
                self.free.append(size)
        self.frozen = rl.freeze(
            self.op,
            self.arrays,
            dynamic_dims=[self.names_in(array.shape) for array in self.arrays],
            check_sizes={f"n{n}": [n + 1, 2 * n] for n in self.free},
        )

    def names_in(self, shape):
        return {axis: f"n{n}" for axis, n in enumerate(shape) if n in self.free}

    def result_at(self, sizes):
        """None if the op does not take such inputs."""
        try:
            return self.op(*resized(self.arrays, sizes)).detach().numpy()
        except RuntimeError, ValueError, IndexError:
            return None


def some_of_each_op(most=3):
    # `toshape` crops a larger input and pads a smaller one, so one of its own size cannot vary.
    families = defaultdict(list)
    for case in FREEZABLE:
        if not case.name.startswith("toshape"):
            families[case.name.split("-")[0]].append(case)
    return [
        case
        for name, cases in families.items()
        for case in (cases if re.search("pool|interp", name) else cases[:: -(-len(cases) // most)])
    ]


def write_corpus(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for number, case in enumerate(FREEZABLE):
        frozen_and_inputs(case, number % 2 == 1)[0].save(folder / f"op-{number}")
    for number, case in enumerate(some_of_each_op()):
        AnySize(case).frozen.save(folder / f"dynamic-{number}")
    for name in "digits_cnn", "tiny_mlp", "autoencoder", "resnet8":
        model, _ = WORKLOADS[name].build(rl.nn)
        model.save(folder / name, rl.zeros(1, *WORKLOADS[name].input_shape))
    for path in list(folder.iterdir()):
        if path.stat().st_size > 500_000:
            path.unlink()


if __name__ == "__main__":
    write_corpus(Path(sys.argv[1]))
