"""Gradient clipping, and parameters as one vector."""

from rushlight._core.utils import *
