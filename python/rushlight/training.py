"""Training and testing a classifier."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from rushlight import nn, optim
from rushlight._grad_mode import no_grad
from rushlight.data import LabelledImages


@dataclass(frozen=True)
class Recipe:
    """Cross-entropy and Adam, with a rate that falls to zero along a cosine."""

    epochs: int = 5
    batch_size: int = 60
    learning_rate: float = 0.003
    seed: int = 0


def train_classifier(model: nn.Module, data: LabelledImages, recipe: Recipe) -> None:
    """Train `model`, with a progress bar and a line for each epoch."""
    starts = range(0, len(data), recipe.batch_size)
    steps = recipe.epochs * len(starts)
    optimizer = optim.Adam(model.parameters(), lr=recipe.learning_rate)
    schedule = optim.lr_scheduler.CosineAnnealingLR(optimizer, T_max=steps)
    shuffler = np.random.default_rng(recipe.seed)

    model.train()
    # With disable=None the bar shows on terminals only.
    with tqdm(total=steps, desc="training", unit="batch", leave=False, disable=None) as progress:
        for epoch in range(1, recipe.epochs + 1):
            order = shuffler.permutation(len(data))
            total_loss = 0.0
            for start in starts:
                images, labels = data.batch(order[start : start + recipe.batch_size])
                optimizer.zero_grad()
                loss = nn.functional.cross_entropy(model(images), labels)
                total_loss += loss.item() * len(labels)
                if not math.isfinite(total_loss):
                    raise FloatingPointError(
                        f"the loss became {loss.item()} in epoch {epoch}; try a lower learning rate"
                    )
                loss.backward()
                optimizer.step()
                schedule.step()
                progress.update()
            progress.write(f"epoch {epoch}/{recipe.epochs}: loss {total_loss / len(data):.4f}")


@no_grad()
def count_correct(model: nn.Module, data: LabelledImages, batch_size: int = 250) -> int:
    """How many images `model` gives their own label. Leaves the model in evaluation mode."""
    model.eval()
    batches = (
        data.batch(slice(start, start + batch_size)) for start in range(0, len(data), batch_size)
    )
    return sum(int((model(images).argmax(1) == labels).sum()) for images, labels in batches)
