"""Solve Burgers' equation with a physics-informed network, which learns from the equation alone.

    u_t + u u_x = viscosity u_xx,    u(0, x) = -sin(pi x),    u(t, -1) = u(t, 1) = 0

The wave steepens into a shock at x = 0. The loss holds derivatives of the network by t and x, so
training differentiates those once more, by the weights.
"""

import argparse
import math

import numpy as np
from numpy.typing import NDArray

import rushlight as rl
from rushlight import nn

VISCOSITY = 0.01 / math.pi
POINTS = 2000


class Solution(nn.Module):
    """u(t, x), in a form that meets the initial and boundary conditions whatever the weights."""

    def __init__(self) -> None:
        super().__init__()
        self.network = nn.Sequential(
            nn.Linear(2, 50), nn.Tanh(), nn.Linear(50, 50), nn.Tanh(),
            nn.Linear(50, 50), nn.Tanh(), nn.Linear(50, 50), nn.Tanh(), nn.Linear(50, 1),
        )  # fmt: skip

    def forward(self, t: rl.Tensor, x: rl.Tensor) -> rl.Tensor:
        change = self.network(rl.stack([t, 4 * x], 1)).squeeze(1)
        u: rl.Tensor = t * (1 - x * x) * change - rl.sin(math.pi * x)
        return u


def residual(solution: Solution, t: rl.Tensor, x: rl.Tensor) -> rl.Tensor:
    """How far the equation is from holding at each point."""
    u = solution(t.requires_grad_(), x.requires_grad_())
    # Each u depends on its own point alone, so the gradient of the sum holds every derivative.
    u_t, u_x = rl.autograd.grad(u.sum(), [t, x], create_graph=True)
    (u_xx,) = rl.autograd.grad(u_x.sum(), x, create_graph=True)
    error: rl.Tensor = u_t + u * u_x - VISCOSITY * u_xx
    return error


def exact(t: NDArray[np.float64], x: NDArray[np.float64]) -> NDArray[np.float64]:
    """By the Cole-Hopf transformation, with Gauss-Hermite quadrature."""
    nodes, weights = np.polynomial.hermite.hermgauss(100)
    phase = np.pi * (x[:, None] - np.sqrt(4 * VISCOSITY * t[:, None]) * nodes)
    shares = weights * np.exp(-np.cos(phase) / (2 * np.pi * VISCOSITY))
    return np.asarray(np.average(-np.sin(phase), axis=1, weights=shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=5000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rl.manual_seed(options.seed)

    solution = Solution()
    optimizer = rl.optim.Adam(solution.parameters(), lr=0.01)
    schedule = rl.optim.lr_scheduler.CosineAnnealingLR(optimizer, options.steps)
    for step in range(options.steps):
        loss = residual(solution, rl.rand(POINTS), 2 * rl.rand(POINTS) - 1).square().mean()
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
        if step % 500 == 0:
            print(f"step {step}: loss {loss.item():.5f}")

    t, x = (grid.ravel() for grid in np.meshgrid(np.linspace(0, 1, 100), np.linspace(-1, 1, 256)))
    with rl.no_grad():
        found = solution(rl.tensor(t).float(), rl.tensor(x).float()).numpy()
    expected = exact(t, x)
    print(f"relative error: {np.linalg.norm(found - expected) / np.linalg.norm(expected):.4f}")


if __name__ == "__main__":
    main()
