"""Train a small GPT on the characters of a text file, and let it write some more.

The sizes and the schedule are those of the recipe for CPUs in Andrej Karpathy's nanoGPT.
"""

import argparse
import math
from itertools import islice
from pathlib import Path

import numpy as np

import rushlight as rl
from examples.gpt import GPT, Shape, generate
from rushlight import nn
from rushlight.nn import functional as F

CONTEXT, BATCH = 64, 12
RATE, LAST_RATE, WARM_UP = 1e-3, 1e-4, 100


def new_model(tokens: int) -> GPT:
    model = GPT(Shape(tokens, CONTEXT, width=128, heads=4, blocks=4, bias=False))
    for name, weight in model.named_parameters():
        if weight.ndim == 2:
            # Those that add to the residual stream start smaller, since eight of them do.
            is_added = name.endswith(("join.weight", "narrow.weight"))
            nn.init.normal_(weight, std=0.02 / math.sqrt(8 if is_added else 1))
    return model


def loss_at(model: GPT, text: rl.Tensor, starts: rl.Tensor) -> rl.Tensor:
    """Of predicting each next character, in the windows that begin at `starts`."""
    windows = text[starts[:, None] + rl.arange(CONTEXT + 1)]
    return F.cross_entropy(model(windows[:, :-1]).flatten(0, 1), windows[:, 1:].flatten())


def rate_at(step: int, steps: int) -> float:
    if step < WARM_UP:
        return RATE * (step + 1) / WARM_UP
    progress = (step - WARM_UP) / (steps - WARM_UP)
    return LAST_RATE + (RATE - LAST_RATE) * (1 + math.cos(math.pi * progress)) / 2


def train(model: GPT, text: rl.Tensor, steps: int) -> None:
    parameters = list(model.parameters())
    groups = [
        {"params": [p for p in parameters if p.ndim == 2], "weight_decay": 0.1},
        {"params": [p for p in parameters if p.ndim == 1], "weight_decay": 0.0},
    ]
    optimizer = rl.optim.AdamW(groups, betas=(0.9, 0.99))
    for step in range(steps):
        for group in optimizer.param_groups:
            group["lr"] = rate_at(step, steps)
        loss = loss_at(model, text, rl.randint(len(text) - CONTEXT, (BATCH,)))
        optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(parameters, 1.0)
        optimizer.step()
        if step % 200 == 0:
            print(f"step {step}: loss {loss.item():.3f}")


def mean_loss(model: GPT, text: rl.Tensor) -> float:
    starts = rl.arange(0, len(text) - CONTEXT, CONTEXT)
    with rl.no_grad():
        total = sum(loss_at(model, text, part).item() * len(part) for part in starts.split(64))
    return total / len(starts)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="in UTF-8; its last tenth is for validation")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--length", type=int, default=500, help="of what it writes")
    parser.add_argument("--temperature", type=float, default=0.8)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rl.manual_seed(options.seed)

    try:
        characters = options.text.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        parser.error(f"cannot read {options.text} as UTF-8 text: {error}")
    if len(characters) < (least := 10 * (CONTEXT + 1)):
        parser.error(f"the text needs at least {least} characters")
    alphabet, numbers = np.unique([ord(c) for c in characters], return_inverse=True)
    training, validation = rl.tensor(numbers).split(len(numbers) * 9 // 10)

    model = new_model(len(alphabet))
    train(model, training, options.steps)

    written = generate(model, model.frozen_step(), [int(training[-1])], options.temperature)
    print("".join(chr(alphabet[token]) for token in islice(written, max(options.length, 0))))
    print(f"validation loss: {mean_loss(model, validation):.4f}")


if __name__ == "__main__":
    main()
