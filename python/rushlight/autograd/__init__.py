"""Gradients of several outputs or of chosen inputs, and ops of your own."""

from rushlight._core import RemovableHandle
from rushlight._core.autograd import backward, grad
from rushlight.autograd.function import Function, FunctionContext

__all__ = ["Function", "FunctionContext", "RemovableHandle", "backward", "grad"]
