"""Optimizers, with the names and meanings of `torch.optim`."""

from rushlight._core.optim import (Adadelta, Adam, AdamW, Optimizer, RMSprop, SGD)
from rushlight.optim import (lr_scheduler)

__all__ = ['Adadelta', 'Adam', 'AdamW', 'Optimizer', 'RMSprop', 'SGD', 'lr_scheduler']
