"""Layers and losses, with the names and meanings of `torch.nn`."""

from rushlight._core import (Parameter)
from rushlight._core.nn import (AdaptiveAvgPool2d, AvgPool2d, BCELoss, BCEWithLogitsLoss, BatchNorm1d, BatchNorm2d, Conv1d, Conv2d, ConvTranspose2d, CrossEntropyLoss, Dropout, Dropout2d, ELU, Embedding, Flatten, GELU, GroupNorm, HuberLoss, Identity, L1Loss, LayerNorm, LeakyReLU, Linear, LogSoftmax, MSELoss, MaxPool1d, MaxPool2d, Module, NLLLoss, ReLU, SiLU, Sigmoid, SmoothL1Loss, Softmax, Softplus, Tanh, Unflatten, Upsample)
from rushlight.nn import (functional, init, utils)
from rushlight.nn.containers import (ModuleDict, ModuleList, Sequential)

__all__ = ['AdaptiveAvgPool2d', 'AvgPool2d', 'BCELoss', 'BCEWithLogitsLoss', 'BatchNorm1d', 'BatchNorm2d', 'Conv1d', 'Conv2d', 'ConvTranspose2d', 'CrossEntropyLoss', 'Dropout', 'Dropout2d', 'ELU', 'Embedding', 'Flatten', 'GELU', 'GroupNorm', 'HuberLoss', 'Identity', 'L1Loss', 'LayerNorm', 'LeakyReLU', 'Linear', 'LogSoftmax', 'MSELoss', 'MaxPool1d', 'MaxPool2d', 'Module', 'ModuleDict', 'ModuleList', 'NLLLoss', 'Parameter', 'ReLU', 'Sequential', 'SiLU', 'Sigmoid', 'SmoothL1Loss', 'Softmax', 'Softplus', 'Tanh', 'Unflatten', 'Upsample', 'functional', 'init', 'utils']
