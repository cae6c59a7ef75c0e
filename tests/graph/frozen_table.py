"""The op table as frozen models. Run as a script, it writes them to a folder for the fuzzer."""

import sys
from pathlib import Path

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


def write_corpus(folder):
    folder.mkdir(parents=True, exist_ok=True)
    for number, case in enumerate(FREEZABLE):
        frozen_and_inputs(case, number % 2 == 1)[0].save(folder / f"op-{number}")
        if len(case.inputs) == 1 and number % 2 == 0:
            try:
                rl.freeze(case.op, draw(case)[0]).save(folder / f"batched-{number}")
            except (ValueError, RuntimeError):
                continue  # its first dimension is no batch
    for name in "digits_cnn", "tiny_mlp", "autoencoder", "resnet8":
        model, _ = WORKLOADS[name].build(rl.nn)
        model.save(folder / name, rl.zeros(1, *WORKLOADS[name].input_shape))
    for path in list(folder.iterdir()):
        if path.stat().st_size > 500_000:
            path.unlink()


if __name__ == "__main__":
    write_corpus(Path(sys.argv[1]))
