"""Learning-rate schedules, with the names and meanings of `torch.optim.lr_scheduler`."""

from rushlight._core.lr_scheduler import *
