"""Gradients of several outputs, or of chosen inputs."""

from rushlight._core.autograd import backward, grad

__all__ = ["backward", "grad"]
