"""Optimizers, with the names and meanings of `torch.optim`."""

from rushlight._core.optim import *
from rushlight.optim import lr_scheduler as lr_scheduler
