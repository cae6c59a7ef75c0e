"""An LSTM that takes one sample at a time, beside ONNX Runtime: python -m benchmarks.streaming"""

import io
from collections.abc import Callable

import numpy as np

import rushlight as rl
from benchmarks.runtimes import onnx_session
from benchmarks.timing import side_by_side
from rushlight import nn

FEATURES, SAMPLES = 8, 200


def streams(units: int) -> list[Callable[[], object]]:
    """Both take NumPy arrays, and return an array for each sample."""
    samples = list(
        np.random.default_rng(0).normal(size=(SAMPLES, 1, 1, FEATURES)).astype("float32")
    )
    zeros = np.zeros((1, 1, units), np.float32)
    example = samples[0], (zeros, zeros)
    frozen = rl.freeze(nn.LSTM(FEATURES, units), example, state={1: 1}, dynamic_batch=False)
    file = io.BytesIO()
    rl.export_onnx(frozen, None, file)
    session = onnx_session(file.getvalue(), threads=1)  # its fastest at these sizes

    def ours() -> object:
        state = rl.tensor(zeros), rl.tensor(zeros)
        for sample in samples:
            output = frozen(sample, state).numpy()
        return output

    def theirs() -> object:
        h = c = zeros
        for sample in samples:
            output, h, c = session.run(None, {"input_0": sample, "input_1": h, "input_2": c})
        return output

    np.testing.assert_allclose(np.asarray(ours()), np.asarray(theirs()), atol=1e-5)
    return [ours, theirs]


def main() -> None:
    print("| Units | Rushlight, µs | ONNX Runtime, µs | Ratio |\n|--:|--:|--:|--:|")
    for units in 32, 128:
        ratio, *seconds = side_by_side(streams(units), turns=15)
        ours, theirs = (each / SAMPLES * 1e6 for each in seconds)
        print(f"| {units} | {ours:.1f} | {theirs:.1f} | {ratio:.1f}× |")


if __name__ == "__main__":
    main()
