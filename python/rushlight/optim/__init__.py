"""Optimizers, with the names and meanings of `torch.optim`."""

from rushlight._core.optim import SGD, Adam, Optimizer
from rushlight.optim import lr_scheduler

__all__ = ["SGD", "Adam", "Optimizer", "lr_scheduler"]
