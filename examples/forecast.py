"""An LSTM forecasts the next value of a series. It is saved for embed/stream.cpp to stream."""

import argparse
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import rushlight as rl
from rushlight import Tensor, nn

UNITS, WINDOW, BATCH = 32, 64, 32
State = tuple[Tensor, Tensor]


class Forecaster(nn.Module):
    """From (time, batch, 1), the value that follows each one, in the series' own units."""

    def __init__(self, mean: float, spread: float) -> None:
        super().__init__()
        self.mean, self.spread = mean, spread
        self.lstm = nn.LSTM(1, UNITS)
        self.head = nn.Linear(UNITS, 1)

    def forward(self, values: Tensor, state: State | None = None) -> tuple[Tensor, State]:
        memory, last = self.lstm((values - self.mean) / self.spread, state)
        return values + self.head(memory) * self.spread, last


def temperatures(hours: int = 5000) -> NDArray[np.float32]:
    """A daily and a weekly cycle, with noise."""
    angle = 2 * np.pi * np.arange(hours) / 24
    noise = np.random.default_rng(0).normal(0, 0.2, hours)
    return np.array(15 + 6 * np.sin(angle) + 3 * np.sin(angle / 7) + noise, np.float32)


def read_series(path: Path) -> NDArray[np.float32]:
    lines = path.read_text(encoding="utf-8-sig", errors="replace").rstrip().splitlines()
    series = np.empty(len(lines), np.float32)
    for row, line in enumerate(lines):
        try:
            series[row] = float(line)
        except ValueError:
            raise SystemExit(
                f"{path}, line {row + 1}: expected one number such as 1234.5, but found {line!r}"
            ) from None
    return series


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "series", nargs="?", type=Path, help="a text file with a number on each line"
    )
    parser.add_argument("--steps", type=int, default=1000)
    parser.add_argument("--save", default="forecast.safetensors")
    options = parser.parse_args()
    series = rl.tensor(read_series(options.series) if options.series else temperatures())[:, None]
    if len(series) < 2 * WINDOW or not series.isfinite().all():
        raise SystemExit(f"the series needs at least {2 * WINDOW} values, all finite")
    known = len(series) * 4 // 5  # the rest is for the test

    rl.manual_seed(0)
    model = Forecaster(series[:known].mean().item(), series[:known].std().item() or 1)
    optimizer = rl.optim.Adam(model.parameters(), lr=0.01)
    schedule = rl.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.steps)
    for _ in range(options.steps):
        windows = series[rl.arange(WINDOW + 1).unsqueeze(1) + rl.randint(known - WINDOW, (BATCH,))]
        forecasts, _ = model(windows[:-1])
        optimizer.zero_grad()
        ((forecasts - windows[1:]) / model.spread).square().mean().backward()
        optimizer.step()
        schedule.step()

    # Item 1 of the result becomes argument 1 of the next call.
    state = rl.zeros(1, 1, UNITS), rl.zeros(1, 1, UNITS)
    model.save(options.save, (rl.zeros(1, 1, 1), state), state={1: 1}, batch_dims=(1, 1))
    stream = rl.load_model(options.save)
    forecasts = rl.cat([stream(value.view(1, 1, 1), state)[0] for value in series[:-1]])

    naive = (series[:-1] - series[1:])[known:].abs().mean().item()
    error = (forecasts - series[1:])[known:].abs().mean().item()
    print(f"mean error of repeating the last value: {naive:.4f}")
    print(f"mean error of the LSTM: {error:.4f}")


if __name__ == "__main__":
    main()
