"""The functions behind the layers, with the names and meanings of `torch.nn.functional`."""

from rushlight._core.functional import *
