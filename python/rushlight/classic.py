"""The vocabulary of network.h, on the same kernels as `rushlight.nn`. Tensors are (N, d, h, w)."""

from rushlight._core.classic import (ADAM, BCEloss, BIAS, BN, CONV, DECONV, EXT, FC, GN, LEAKY_RELU, MSEloss, POOLING, RELU, SGD, SIGMOID, SOFTMAX, TANH, dcat, reshape, toshape)

__all__ = ['ADAM', 'BCEloss', 'BIAS', 'BN', 'CONV', 'DECONV', 'EXT', 'FC', 'GN', 'LEAKY_RELU', 'MSEloss', 'POOLING', 'RELU', 'SGD', 'SIGMOID', 'SOFTMAX', 'TANH', 'dcat', 'reshape', 'toshape']
