"""Initial weights. Each function fills its tensor in place, and returns it."""

from rushlight._core.init import *
