"""Greedy decoding with distilgpt2 and a cache of keys and values, beside ONNX Runtime.

Run it with `python -m benchmarks.generation`. It downloads the published weights.
"""

import io
import statistics
import time
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

import rushlight as rl
from benchmarks.runtimes import onnx_session
from examples.distilgpt2 import load_model
from examples.gpt import GPT, Block, generate
from rushlight.nn import functional as F

PROMPT_LENGTHS, NEW_TOKENS, TURNS = (8, 900), 64, 5

Writer = Callable[[list[int]], Iterator[int]]


def rushlight(model: GPT) -> Writer:
    step = model.frozen_step()
    return lambda prompt: generate(model, step, prompt, temperature=0)


def _step_with_growing_cache(model: GPT, tokens: rl.Tensor, *past: rl.Tensor) -> list[rl.Tensor]:
    """The form that ONNX models of GPT-2 have: the keys and values so far go in and come out."""
    earlier = past[0].shape[2]
    places = earlier + rl.arange(tokens.shape[1])
    future = rl.where(rl.arange(earlier + tokens.shape[1]) > places[:, None], -1e30, 0.0)
    x = model.tokens(tokens) + model.positions(places)
    present: list[rl.Tensor] = []
    for block, keys, values in zip(model.blocks, past[::2], past[1::2], strict=True):
        assert isinstance(block, Block)
        parts = block.split(block.norm1(x)).chunk(3, 2)
        query, key, value = (p.unflatten(2, (block.heads, -1)).transpose(1, 2) for p in parts)
        present += rl.cat([keys, key], 2), rl.cat([values, value], 2)
        scores = query @ present[-2].transpose(2, 3) * query.shape[3] ** -0.5 + future
        x = x + block.join((scores.softmax(3) @ present[-1]).transpose(1, 2).flatten(2))
        x = x + block.narrow(block.gelu(block.widen(block.norm2(x))))
    return [F.linear(model.norm(x[:, -1]), model.tokens.weight), *present]


def onnx_runtime(model: GPT) -> Writer:
    shape = model.shape
    past = [
        rl.zeros(1, shape.heads, 7, shape.width // shape.heads) for _ in range(2 * shape.blocks)
    ]
    rl.export_onnx(
        lambda *inputs: _step_with_growing_cache(model, *inputs),
        (rl.zeros(1, 5, dtype=rl.int64), *past),
        file := io.BytesIO(),
        dynamic_dims=[{1: "time"}, *[{2: "past"}] * len(past)],
    )
    session = onnx_session(file.getvalue())
    names = [port.name for port in session.get_inputs()]

    def write(tokens: list[int]) -> Iterator[int]:
        cache = [tensor[:, :, :0].numpy() for tensor in past]
        while True:
            inputs = dict(zip(names, [np.array([tokens]), *cache], strict=True))
            scores, *cache = session.run(None, inputs)
            tokens = [int(scores.argmax())]
            yield tokens[0]

    return write


def timed(write: Writer, prompt: list[int]) -> tuple[list[int], float, float]:
    """The tokens, and the milliseconds to the first and for each further one."""
    time.sleep(0.2)  # for the other library's threads to stop spinning
    start, tokens = time.perf_counter(), write(prompt)
    first = next(tokens)
    middle = time.perf_counter()
    others = list(islice(tokens, NEW_TOKENS))
    end = time.perf_counter()
    return [first, *others], 1e3 * (middle - start), 1e3 * (end - middle) / NEW_TOKENS


def main() -> None:
    model = load_model()
    writers = {"Rushlight": rushlight(model), "ONNX Runtime": onnx_runtime(model)}
    for length in PROMPT_LENGTHS:
        prompt = np.random.default_rng(0).integers(1000, 20_000, length).tolist()
        turns = [[timed(write, prompt) for write in writers.values()] for _ in range(TURNS)]
        if any(ours[0] != theirs[0] for ours, theirs in turns):
            raise RuntimeError("the two wrote different tokens")
        for name, runs in zip(writers, zip(*turns, strict=True), strict=True):
            first, each = (statistics.median(run[part] for run in runs) for part in (1, 2))
            print(f"{name}, after {length} tokens: {first:.1f} ms, then {each:.2f} ms a token")


if __name__ == "__main__":
    main()
