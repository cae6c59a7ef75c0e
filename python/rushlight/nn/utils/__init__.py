"""Gradient clipping, parameters as one vector, and sequences of unequal lengths."""

from rushlight._core.utils import *
from rushlight.nn.utils import rnn as rnn
