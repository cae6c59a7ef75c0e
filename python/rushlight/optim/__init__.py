"""Optimizers, with the names and meanings of `torch.optim`."""

from rushlight._core.optim import SGD, Adadelta, Adam, AdamW, Optimizer, RMSprop
from rushlight.optim import lr_scheduler

__all__ = ["SGD", "Adadelta", "Adam", "AdamW", "Optimizer", "RMSprop", "lr_scheduler"]
