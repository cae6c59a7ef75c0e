# Generated from python/bindings by `make stubs`.
# mypy: disable-error-code="override, overload-overlap, overload-cannot-match, misc"
# mypy: disable-error-code="type-arg, no-untyped-def, assignment"
import builtins
import typing
import numpy as np
from rushlight import _core
import collections.abc
import rushlight._core
import rushlight._core.nn
import rushlight._core.optim
import typing
__all__: list = ['ADAM', 'BCEloss', 'BIAS', 'BN', 'CONV', 'DECONV', 'EXT', 'FC', 'GN', 'LEAKY_RELU', 'MSEloss', 'POOLING', 'RELU', 'SGD', 'SIGMOID', 'SOFTMAX', 'TANH', 'dcat', 'reshape', 'toshape']
class FC(rushlight._core.nn.Module):
    """
    Flatten each sample and multiply it by the weight. No bias. The result is (N, outs, 1, 1).
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'ins': 'ins', 'outs': 'outs', 'init': 'init'}
    init: typing.Any
    ins: typing.Any
    outs: typing.Any
    weight: typing.Any
    def __init__(self, ins: builtins.int, outs: builtins.int, init: str = 'he') -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class BIAS(rushlight._core.nn.Module):
    """
    Add one learned value to each channel.
    """
    _members: typing.ClassVar[list] = ['bias']
    _settings: typing.ClassVar[dict] = {'channels': 'channels', 'inplace': 'inplace'}
    bias: typing.Any
    channels: typing.Any
    inplace: typing.Any
    def __init__(self, channels: builtins.int, inplace: builtins.bool = False) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class CONV(rushlight._core.nn.Module):
    """
    Cross-correlation, padded with `padding_value`. No bias.
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'in_channels': 'in_channels', 'count': 'count', 'kernel': 'kernel', 'stride': 'stride', 'padding': 'padding', 'init': 'init', 'padding_value': 'padding_value'}
    count: typing.Any
    in_channels: typing.Any
    init: typing.Any
    kernel: typing.Any
    padding: typing.Any
    padding_value: typing.Any
    stride: typing.Any
    weight: typing.Any
    def __init__(self, in_channels: builtins.int, count: builtins.int, kernel: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int], stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, padding_value: builtins.float = 0.0, init: str = 'he') -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class DECONV(rushlight._core.nn.Module):
    """
    The transpose of CONV.
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'in_channels': 'in_channels', 'count': 'count', 'kernel': 'kernel', 'stride': 'stride', 'padding': 'padding', 'init': 'init'}
    count: typing.Any
    in_channels: typing.Any
    init: typing.Any
    kernel: typing.Any
    padding: typing.Any
    stride: typing.Any
    weight: typing.Any
    def __init__(self, in_channels: builtins.int, count: builtins.int, kernel: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int], stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, init: str = 'he') -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class BN(rushlight._core.nn.Module):
    """
    Batch norm. running = delta * running + (1 - delta) * batch, with the biased variance.
    """
    _members: typing.ClassVar[list] = ['scale', 'shift', 'running_mean', 'running_var']
    _settings: typing.ClassVar[dict] = {'channels': 'channels', 'delta': 'delta', 'eps': 'eps'}
    channels: typing.Any
    delta: typing.Any
    eps: typing.Any
    running_mean: typing.Any
    running_var: typing.Any
    scale: typing.Any
    shift: typing.Any
    def __init__(self, channels: builtins.int, delta: builtins.float = 0.9, eps: builtins.float = 0.0001) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
class GN(rushlight._core.nn.Module):
    """
    Group norm, with one scale and shift per group. The last group may be shorter.
    """
    _members: typing.ClassVar[list] = ['scale', 'shift']
    _settings: typing.ClassVar[dict] = {'channels': 'channels', 'group_size': 'group_size', 'eps': 'eps'}
    channels: typing.Any
    eps: typing.Any
    group_size: typing.Any
    scale: typing.Any
    shift: typing.Any
    def __init__(self, channels: builtins.int, group_size: builtins.int, eps: builtins.float = 0.0001) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
class POOLING(rushlight._core.nn.Module):
    """
    The 'max' or 'mean' of ceil(size / stride) windows, clipped at the far edges.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'kernel': 'kernel', 'kind': 'kind', 'stride': 'stride'}
    kernel: typing.Any
    stride: typing.Any
    def __init__(self, kernel: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int], kind: str = 'max', stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    @property
    def kind(self) -> typing.Any:
        ...
class EXT(rushlight._core.nn.Module):
    """
    Repeat each value into a block of size `fill`.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'fill': 'fill'}
    fill: typing.Any
    def __init__(self, fill: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int]) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class SOFTMAX(rushlight._core.nn.Module):
    """
    Softmax over the channels, at every position.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {}
    def __init__(self) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class RELU(rushlight._core.nn.Module):
    """
    max(x, 0)
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'inplace': 'inplace'}
    inplace: typing.Any
    def __init__(self, inplace: builtins.bool = False) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class SIGMOID(rushlight._core.nn.Module):
    """
    1 / (1 + exp(-x))
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'inplace': 'inplace'}
    inplace: typing.Any
    def __init__(self, inplace: builtins.bool = False) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class TANH(rushlight._core.nn.Module):
    """
    The hyperbolic tangent.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'inplace': 'inplace'}
    inplace: typing.Any
    def __init__(self, inplace: builtins.bool = False) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class LEAKY_RELU(rushlight._core.nn.Module):
    """
    x if x > 0, else alpha * x
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'inplace': 'inplace', 'alpha': 'alpha'}
    alpha: typing.Any
    inplace: typing.Any
    def __init__(self, inplace: builtins.bool = False, alpha: builtins.float = 0.01) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class SGD(rushlight._core.optim.SGD):
    """
    Plain gradient descent.
    """
    def __init__(self, parameters: typing.Any, lr: builtins.float) -> None:
        ...
    @property
    def lr(self) -> builtins.float:
        """
        The learning rate. It may change between steps.
        """
    @lr.setter
    def lr(self, arg1: builtins.float) -> None:
        ...
class ADAM(rushlight._core.optim.Adam):
    """
    Adam, with its bias corrections.
    """
    def __init__(self, parameters: typing.Any, lr: builtins.float, beta1: builtins.float = 0.9, beta2: builtins.float = 0.999, eps: builtins.float = 1e-08) -> None:
        ...
    @property
    def lr(self) -> builtins.float:
        """
        The learning rate. It may change between steps.
        """
    @lr.setter
    def lr(self, arg1: builtins.float) -> None:
        ...
def BCEloss(x: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
    """
    The mean cross-entropy of x clamped to [1e-7, 1 - 1e-7].
    """
def MSEloss(x: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
    """
    The mean of (x - target) ** 2. The target has as many values per sample, in any shape.
    """
def dcat(x: rushlight._core.Tensor | np.ndarray, y: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
    """
    Join the channels of two tensors.
    """
def reshape(x: rushlight._core.Tensor | np.ndarray, d: builtins.int, h: builtins.int, w: builtins.int, inplace: builtins.bool = False) -> rushlight._core.Tensor:
    """
    Each sample's values in the same order: a view if `inplace`, or else a copy.
    """
def toshape(x: rushlight._core.Tensor | np.ndarray, d: builtins.int, h: builtins.int, w: builtins.int) -> rushlight._core.Tensor:
    """
    y[c, i, j] = x[c % d0, i % h0, j % w0]: tile, crop or both.
    """
