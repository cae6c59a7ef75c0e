"""Layers and losses, with the names and meanings of `torch.nn`."""

from rushlight._core import Parameter as Parameter
from rushlight._core.nn import *
from rushlight.nn import functional as functional, init as init, utils as utils
from rushlight.nn.containers import (
    ModuleDict as ModuleDict,
    ModuleList as ModuleList,
    Sequential as Sequential,
)
