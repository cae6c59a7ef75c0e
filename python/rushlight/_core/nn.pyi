# Generated from python/bindings by `make stubs`.
# mypy: disable-error-code="override, overload-overlap, overload-cannot-match, misc"
# mypy: disable-error-code="type-arg, no-untyped-def, assignment"
import builtins
import typing
import numpy as np
from rushlight import _core
import collections.abc
import rushlight._core
import typing
__all__: list = ['AdaptiveAvgPool2d', 'AvgPool2d', 'BCELoss', 'BCEWithLogitsLoss', 'BatchNorm1d', 'BatchNorm2d', 'Conv1d', 'Conv2d', 'ConvTranspose2d', 'CrossEntropyLoss', 'Dropout', 'Dropout2d', 'ELU', 'Embedding', 'EmbeddingBag', 'Flatten', 'GELU', 'GLU', 'GroupNorm', 'HuberLoss', 'Identity', 'L1Loss', 'LayerNorm', 'LeakyReLU', 'Linear', 'LogSoftmax', 'MSELoss', 'MaxPool1d', 'MaxPool2d', 'Module', 'NLLLoss', 'RMSNorm', 'ReLU', 'SiLU', 'Sigmoid', 'SmoothL1Loss', 'Softmax', 'Softplus', 'Tanh', 'Unflatten', 'Upsample']
class Module:
    """
    A layer or a model. Subclasses define `forward`, and keep layers and parameters as attributes, alone or in lists and dicts.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {}
    @staticmethod
    def __getstate__(*args, **kwargs):
        """
        (self: object, *args) -> object
        """
    @staticmethod
    def __reduce__(*args, **kwargs):
        """
        (self: object, *args) -> object
        """
    @staticmethod
    def __setstate__(*args, **kwargs):
        """
        (self: object, *args) -> object
        """
    def __call__(self, *args, **kwargs) -> typing.Any:
        ...
    def __init__(self) -> None:
        ...
    def __repr__(self) -> str:
        ...
    def __setattr__(self, arg0: str, arg1: typing.Any) -> None:
        ...
    def _call_as_child(self, *args) -> typing.Any:
        """
        Call this module as a C++ module that holds it does.
        """
    def _load_members(self, state: dict, strict: builtins.bool) -> SkippedKeys:
        ...
    def _members_state(self) -> dict[str, rushlight._core.Tensor]:
        ...
    def _overrides(self, name: str) -> builtins.bool:
        ...
    def add_module(self, name: str, value: typing.Any) -> None:
        """
        Set the attribute of that name.
        """
    def apply(self, fn: collections.abc.Callable) -> typing.Any:
        """
        Call `fn` on every module, children before their parents.
        """
    def bfloat16(self) -> typing.Any:
        """
        `to(rushlight.bfloat16)`
        """
    def buffers(self, recurse: builtins.bool = True) -> collections.abc.Iterator[rushlight._core.Tensor]:
        """
        Every buffer, once each.
        """
    def children(self) -> collections.abc.Iterator[Module]:
        """
        The modules directly below this one.
        """
    def cpu(self) -> typing.Any:
        """
        `to('cpu')`
        """
    def double(self) -> typing.Any:
        """
        `to(rushlight.float64)`
        """
    def eval(self) -> typing.Any:
        """
        `train(False)`
        """
    def extra_repr(self) -> str:
        """
        The text between the parentheses when the module is printed.
        """
    def float(self) -> typing.Any:
        """
        `to(rushlight.float32)`
        """
    def forward(self, *args, **kwargs) -> typing.Any:
        """
        Compute the module's result. Call the module itself rather than this.
        """
    def half(self) -> typing.Any:
        """
        `to(rushlight.float16)`
        """
    def load(self, path: typing.Any, strict: builtins.bool = True) -> SkippedKeys:
        """
        Read what `save` wrote, or plain safetensors. If it fails, nothing has changed.
        """
    def load_state_dict(self, state_dict: typing.Any, strict: builtins.bool = True) -> SkippedKeys:
        """
        Copy values in. If it fails, nothing has changed.
        """
    def modules(self) -> collections.abc.Iterator[Module]:
        """
        This module and all below it.
        """
    def named_buffers(self, prefix: str = '', recurse: builtins.bool = True) -> collections.abc.Iterator[tuple[str, rushlight._core.Tensor]]:
        """
        Every buffer, with its path.
        """
    def named_children(self) -> collections.abc.Iterator[tuple[str, Module]]:
        """
        The modules directly below this one, with their names.
        """
    def named_modules(self, *, prefix: str = '') -> collections.abc.Iterator[tuple[str, Module]]:
        """
        This module and all below it, with their paths.
        """
    def named_parameters(self, prefix: str = '', recurse: builtins.bool = True) -> collections.abc.Iterator[tuple[str, rushlight._core.Tensor]]:
        """
        Every parameter, with its path.
        """
    def parameters(self, recurse: builtins.bool = True) -> collections.abc.Iterator[rushlight._core.Tensor]:
        """
        Every parameter, once each.
        """
    def register_buffer(self, name: str, tensor: rushlight._core.Tensor | np.ndarray | None, persistent: builtins.bool = True) -> None:
        """
        Add a tensor that is saved with the model but not trained.
        """
    def register_forward_hook(self, hook: collections.abc.Callable, *, prepend: builtins.bool = False, with_kwargs: builtins.bool = False, always_call: builtins.bool = False) -> rushlight._core.RemovableHandle:
        """
        Call hook(module, args, output) after each `forward`. It may return another output.
        """
    def register_forward_pre_hook(self, hook: collections.abc.Callable, *, prepend: builtins.bool = False, with_kwargs: builtins.bool = False) -> rushlight._core.RemovableHandle:
        """
        Call hook(module, args) before each `forward`. It may return other arguments.
        """
    def register_full_backward_hook(self, hook: collections.abc.Callable, prepend: builtins.bool = False) -> rushlight._core.RemovableHandle:
        """
        Call hook(module, grad_input, grad_output) in each backward pass. It may return another `grad_input`.
        """
    def register_module(self, name: str, value: typing.Any) -> None:
        """
        Set the attribute of that name.
        """
    def register_parameter(self, name: str, value: typing.Any) -> None:
        """
        Set the attribute of that name.
        """
    def requires_grad_(self, requires_grad: builtins.bool = True) -> Module:
        """
        Freeze all parameters, or thaw them.
        """
    def save(self, path: typing.Any, example: typing.Any = None, *, classes: collections.abc.Iterable[typing.Any] | None = None, preparation: rushlight._core.Preparation | None = None, dynamic_batch: builtins.bool = True, batch_dims: collections.abc.Sequence[builtins.int | None] | None = None, dynamic_dims: collections.abc.Mapping[builtins.int, str] | collections.abc.Sequence[collections.abc.Mapping[builtins.int, str] | None] | None = None, check_sizes: collections.abc.Mapping[str, collections.abc.Sequence[builtins.int]] | None = None, state: collections.abc.Sequence[builtins.int] | collections.abc.Mapping[builtins.int, builtins.int] | None = None) -> None:
        """
        Write the weights, and the state of any optimizer or schedule among the attributes. With an example input, add the graph that `load_model` runs.
        """
    def state_dict(self, destination: dict | None = None, prefix: str = '', keep_vars: builtins.bool = False) -> dict[str, rushlight._core.Tensor]:
        """
        Parameters and buffers by path. They share the model's memory.
        """
    def to(self, *args, **kwargs) -> typing.Any:
        """
        Move the parameters and buffers to a device, or convert those of floats to a dtype.
        """
    def train(self, mode: builtins.bool = True) -> Module:
        """
        Set `training` here and in every module below.
        """
    def zero_grad(self, set_to_none: builtins.bool = True) -> None:
        """
        Drop the gradients of all parameters.
        """
    @property
    def training(self) -> builtins.bool:
        """
        Whether layers such as batch norm act as in training.
        """
    @training.setter
    def training(self, arg0: builtins.bool) -> None:
        ...
class SkippedKeys:
    """
    The names that a load passed over.
    """
    def __iter__(self) -> collections.abc.Iterator:
        ...
    def __repr__(self) -> str:
        ...
    @property
    def missing_keys(self) -> list[str]:
        """
        In the model, but not given.
        """
    @missing_keys.setter
    def missing_keys(self, arg0: collections.abc.Sequence[str]) -> None:
        ...
    @property
    def unexpected_keys(self) -> list[str]:
        """
        Given, but not in the model.
        """
    @unexpected_keys.setter
    def unexpected_keys(self, arg0: collections.abc.Sequence[str]) -> None:
        ...
class Sequential(Module):
    """
    Layers that run in order.
    """
    _members: typing.ClassVar[list] = ['_entries']
    _settings: typing.ClassVar[dict] = {}
    def __init__(self) -> None:
        ...
    def forward(self, input: typing.Any) -> typing.Any:
        """
        Run the layers. Call the module itself rather than this.
        """
    @property
    def _entries(self) -> list[tuple[str, Module]]:
        ...
    @_entries.setter
    def _entries(self, arg1: collections.abc.Sequence[tuple[str, typing.Any]]) -> None:
        ...
class Linear(Module):
    """
    x @ weight.T + bias, over the last dimension.
    """
    _members: typing.ClassVar[list] = ['weight', 'bias']
    _settings: typing.ClassVar[dict] = {'in_features': 'in_features', 'out_features': 'out_features', 'bias': '?bias'}
    bias: typing.Any
    in_features: typing.Any
    out_features: typing.Any
    weight: typing.Any
    def __init__(self, in_features: builtins.int, out_features: builtins.int, bias: builtins.bool = True, device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
class Conv1d(Module):
    """
    Cross-correlation of (N, C, L) with learned kernels.
    """
    _members: typing.ClassVar[list] = ['weight', 'bias']
    _settings: typing.ClassVar[dict] = {'in_channels': 'in_channels', 'out_channels': 'out_channels', 'kernel_size': 'kernel_size', 'stride': 'stride', 'padding': 'padding', 'dilation': 'dilation', 'groups': 'groups', 'bias': '?bias'}
    bias: typing.Any
    dilation: typing.Any
    groups: typing.Any
    in_channels: typing.Any
    kernel_size: typing.Any
    out_channels: typing.Any
    padding: typing.Any
    stride: typing.Any
    weight: typing.Any
    def __init__(self, in_channels: builtins.int, out_channels: builtins.int, kernel_size: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int], stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, padding: str | builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, groups: builtins.int = 1, bias: builtins.bool = True, padding_mode: str = 'zeros', device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
class Conv2d(Module):
    """
    Cross-correlation of (N, C, H, W) with learned kernels.
    """
    _members: typing.ClassVar[list] = ['weight', 'bias']
    _settings: typing.ClassVar[dict] = {'in_channels': 'in_channels', 'out_channels': 'out_channels', 'kernel_size': 'kernel_size', 'stride': 'stride', 'padding': 'padding', 'dilation': 'dilation', 'groups': 'groups', 'bias': '?bias'}
    bias: typing.Any
    dilation: typing.Any
    groups: typing.Any
    in_channels: typing.Any
    kernel_size: typing.Any
    out_channels: typing.Any
    padding: typing.Any
    stride: typing.Any
    weight: typing.Any
    def __init__(self, in_channels: builtins.int, out_channels: builtins.int, kernel_size: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int], stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, padding: str | builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, groups: builtins.int = 1, bias: builtins.bool = True, padding_mode: str = 'zeros', device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
class ConvTranspose2d(Module):
    """
    The transpose of Conv2d. With a stride it enlarges the image.
    """
    _members: typing.ClassVar[list] = ['weight', 'bias']
    _settings: typing.ClassVar[dict] = {'in_channels': 'in_channels', 'out_channels': 'out_channels', 'kernel_size': 'kernel_size', 'stride': 'stride', 'padding': 'padding', 'dilation': 'dilation', 'groups': 'groups', 'bias': '?bias', 'output_padding': 'output_padding'}
    bias: typing.Any
    dilation: typing.Any
    groups: typing.Any
    in_channels: typing.Any
    kernel_size: typing.Any
    out_channels: typing.Any
    output_padding: typing.Any
    padding: typing.Any
    stride: typing.Any
    weight: typing.Any
    def __init__(self, in_channels: builtins.int, out_channels: builtins.int, kernel_size: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int], stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, padding: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, output_padding: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, groups: builtins.int = 1, bias: builtins.bool = True, dilation: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, padding_mode: str = 'zeros', device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
class BatchNorm1d(Module):
    """
    Normalise each channel of (N, C) or (N, C, L) over the batch.
    """
    _members: typing.ClassVar[list] = ['weight', 'bias', 'running_mean', 'running_var', 'num_batches_tracked']
    _settings: typing.ClassVar[dict] = {'num_features': 'num_features', 'eps': 'eps', 'affine': 'affine', 'bias': '?bias', 'momentum': 'momentum', 'track_running_stats': 'track_running_stats'}
    bias: typing.Any
    eps: typing.Any
    momentum: typing.Any
    num_batches_tracked: typing.Any
    num_features: typing.Any
    running_mean: typing.Any
    running_var: typing.Any
    track_running_stats: typing.Any
    weight: typing.Any
    def __init__(self, num_features: builtins.int, eps: builtins.float = 1e-05, momentum: builtins.float | None = 0.1, affine: builtins.bool = True, track_running_stats: builtins.bool = True, *, bias: builtins.bool = True, device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
    def reset_running_stats(self) -> None:
        """
        Forget the statistics gathered so far.
        """
    @property
    def affine(self) -> typing.Any:
        ...
class BatchNorm2d(Module):
    """
    Normalise each channel of (N, C, H, W) over the batch.
    """
    _members: typing.ClassVar[list] = ['weight', 'bias', 'running_mean', 'running_var', 'num_batches_tracked']
    _settings: typing.ClassVar[dict] = {'num_features': 'num_features', 'eps': 'eps', 'affine': 'affine', 'bias': '?bias', 'momentum': 'momentum', 'track_running_stats': 'track_running_stats'}
    bias: typing.Any
    eps: typing.Any
    momentum: typing.Any
    num_batches_tracked: typing.Any
    num_features: typing.Any
    running_mean: typing.Any
    running_var: typing.Any
    track_running_stats: typing.Any
    weight: typing.Any
    def __init__(self, num_features: builtins.int, eps: builtins.float = 1e-05, momentum: builtins.float | None = 0.1, affine: builtins.bool = True, track_running_stats: builtins.bool = True, *, bias: builtins.bool = True, device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
    def reset_running_stats(self) -> None:
        """
        Forget the statistics gathered so far.
        """
    @property
    def affine(self) -> typing.Any:
        ...
class GroupNorm(Module):
    """
    Normalise each sample's groups of channels.
    """
    _members: typing.ClassVar[list] = ['weight', 'bias']
    _settings: typing.ClassVar[dict] = {'num_groups': 'num_groups', 'num_channels': 'num_channels', 'eps': 'eps', 'affine': 'affine', 'bias': '?bias'}
    bias: typing.Any
    eps: typing.Any
    num_channels: typing.Any
    num_groups: typing.Any
    weight: typing.Any
    def __init__(self, num_groups: builtins.int, num_channels: builtins.int, eps: builtins.float = 1e-05, affine: builtins.bool = True, *, bias: builtins.bool = True, device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
    @property
    def affine(self) -> typing.Any:
        ...
class LayerNorm(Module):
    """
    Normalise over the last dimensions.
    """
    _members: typing.ClassVar[list] = ['weight', 'bias']
    _settings: typing.ClassVar[dict] = {'normalized_shape': 'normalized_shape', 'eps': 'eps', 'elementwise_affine': 'elementwise_affine', 'bias': '?bias'}
    bias: typing.Any
    eps: typing.Any
    normalized_shape: typing.Any
    weight: typing.Any
    def __init__(self, normalized_shape: builtins.int | collections.abc.Sequence[builtins.int], eps: builtins.float = 1e-05, elementwise_affine: builtins.bool = True, bias: builtins.bool = True, device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
    @property
    def elementwise_affine(self) -> typing.Any:
        ...
class RMSNorm(Module):
    """
    Divide by the root mean square over the last dimensions.
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'normalized_shape': 'normalized_shape', 'eps': 'eps', 'elementwise_affine': 'elementwise_affine'}
    eps: typing.Any
    normalized_shape: typing.Any
    weight: typing.Any
    def __init__(self, normalized_shape: builtins.int | collections.abc.Sequence[builtins.int], eps: builtins.float | None = None, elementwise_affine: builtins.bool = True, device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
    @property
    def elementwise_affine(self) -> typing.Any:
        ...
class Embedding(Module):
    """
    A table with one learned row for each index.
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'num_embeddings': 'num_embeddings', 'embedding_dim': 'embedding_dim', 'padding_idx': 'padding_idx'}
    embedding_dim: typing.Any
    num_embeddings: typing.Any
    padding_idx: typing.Any
    weight: typing.Any
    @classmethod
    def from_pretrained(cls: type, embeddings: rushlight._core.Tensor | np.ndarray, freeze: builtins.bool = True, padding_idx: builtins.int | None = None, max_norm: builtins.float | None = None, norm_type: builtins.float = 2.0, scale_grad_by_freq: builtins.bool = False, sparse: builtins.bool = False) -> typing.Any:
        """
        A layer whose weight shares the memory of `embeddings`.
        """
    def __init__(self, num_embeddings: builtins.int, embedding_dim: builtins.int, padding_idx: builtins.int | None = None, max_norm: builtins.float | None = None, norm_type: builtins.float = 2.0, scale_grad_by_freq: builtins.bool = False, sparse: builtins.bool = False, _weight: rushlight._core.Tensor | np.ndarray | None = None, _freeze: builtins.bool = False, device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
class EmbeddingBag(Module):
    """
    The sum, mean or maximum of the rows for each bag of indices.
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'num_embeddings': 'num_embeddings', 'embedding_dim': 'embedding_dim', 'mode': 'mode', 'include_last_offset': 'include_last_offset', 'padding_idx': 'padding_idx'}
    embedding_dim: typing.Any
    include_last_offset: typing.Any
    mode: typing.Any
    num_embeddings: typing.Any
    padding_idx: typing.Any
    weight: typing.Any
    @classmethod
    def from_pretrained(cls: type, embeddings: rushlight._core.Tensor | np.ndarray, freeze: builtins.bool = True, max_norm: builtins.float | None = None, norm_type: builtins.float = 2.0, scale_grad_by_freq: builtins.bool = False, mode: str = 'mean', sparse: builtins.bool = False, include_last_offset: builtins.bool = False, padding_idx: builtins.int | None = None) -> typing.Any:
        """
        A layer whose weight shares the memory of `embeddings`.
        """
    def __init__(self, num_embeddings: builtins.int, embedding_dim: builtins.int, max_norm: builtins.float | None = None, norm_type: builtins.float = 2.0, scale_grad_by_freq: builtins.bool = False, mode: str = 'mean', sparse: builtins.bool = False, _weight: rushlight._core.Tensor | np.ndarray | None = None, include_last_offset: builtins.bool = False, padding_idx: builtins.int | None = None, device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray, offsets: rushlight._core.Tensor | np.ndarray | None = None, per_sample_weights: rushlight._core.Tensor | np.ndarray | None = None) -> rushlight._core.Tensor:
        """
        Compute one row for each bag. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
class MaxPool1d(Module):
    """
    The maximum of each window of (N, C, L).
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'kernel_size': 'kernel_size', 'stride': 'stride', 'padding': 'padding', 'ceil_mode': 'ceil_mode', 'dilation': 'dilation'}
    dilation: typing.Any
    kernel_size: typing.Any
    padding: typing.Any
    stride: typing.Any
    def __init__(self, kernel_size: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int], stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, return_indices: builtins.bool = False, ceil_mode: builtins.bool = False) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    @property
    def ceil_mode(self) -> typing.Any:
        ...
class MaxPool2d(Module):
    """
    The maximum of each window of (N, C, H, W).
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'kernel_size': 'kernel_size', 'stride': 'stride', 'padding': 'padding', 'ceil_mode': 'ceil_mode', 'dilation': 'dilation'}
    dilation: typing.Any
    kernel_size: typing.Any
    padding: typing.Any
    stride: typing.Any
    def __init__(self, kernel_size: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int], stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, dilation: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 1, return_indices: builtins.bool = False, ceil_mode: builtins.bool = False) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    @property
    def ceil_mode(self) -> typing.Any:
        ...
class AvgPool2d(Module):
    """
    The mean of each window.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'kernel_size': 'kernel_size', 'stride': 'stride', 'padding': 'padding', 'ceil_mode': 'ceil_mode', 'count_include_pad': 'count_include_pad'}
    count_include_pad: typing.Any
    kernel_size: typing.Any
    padding: typing.Any
    stride: typing.Any
    def __init__(self, kernel_size: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int], stride: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] | None = None, padding: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int] = 0, ceil_mode: builtins.bool = False, count_include_pad: builtins.bool = True, divisor_override: builtins.int | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    @property
    def ceil_mode(self) -> typing.Any:
        ...
class AdaptiveAvgPool2d(Module):
    """
    Means over as many windows as give `output_size`.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'output_size': 'output_size'}
    output_size: typing.Any
    def __init__(self, output_size: builtins.int | tuple[builtins.int, builtins.int] | collections.abc.Sequence[builtins.int]) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class Upsample(Module):
    """
    Resize by nearest neighbour.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'size': 'size', 'scale_factor': 'scale_factor'}
    def __init__(self, size: builtins.int | collections.abc.Sequence[builtins.int] | None = None, scale_factor: builtins.float | collections.abc.Sequence[builtins.float] | None = None, mode: str = 'nearest', align_corners: builtins.bool | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
    @property
    def scale_factor(self) -> typing.Any:
        ...
    @property
    def size(self) -> typing.Any:
        ...
class Flatten(Module):
    """
    Merge a run of dimensions: by default, all but the batch.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'start_dim': 'start_dim', 'end_dim': 'end_dim'}
    end_dim: typing.Any
    start_dim: typing.Any
    def __init__(self, start_dim: builtins.int = 1, end_dim: builtins.int = -1) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class Unflatten(Module):
    """
    Split one dimension into several.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'dim': 'dim', 'unflattened_size': 'unflattened_size'}
    dim: typing.Any
    unflattened_size: typing.Any
    def __init__(self, dim: builtins.int, unflattened_size: builtins.int | collections.abc.Sequence[builtins.int]) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class Identity(Module):
    """
    Return the input. Takes any arguments, so it can replace any layer.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {}
    def __init__(self, *args, **kwargs) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class ReLU(Module):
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
class LeakyReLU(Module):
    """
    x if x > 0, else negative_slope * x
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'negative_slope': 'negative_slope', 'inplace': 'inplace'}
    inplace: typing.Any
    negative_slope: typing.Any
    def __init__(self, negative_slope: builtins.float = 0.01, inplace: builtins.bool = False) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class ELU(Module):
    """
    x if x > 0, else alpha * (exp(x) - 1)
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'alpha': 'alpha', 'inplace': 'inplace'}
    alpha: typing.Any
    inplace: typing.Any
    def __init__(self, alpha: builtins.float = 1.0, inplace: builtins.bool = False) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class GELU(Module):
    """
    x * Phi(x), with Phi the normal distribution, or its 'tanh' approximation.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'approximate': 'approximate'}
    approximate: typing.Any
    def __init__(self, approximate: str = 'none') -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class GLU(Module):
    """
    a * sigmoid(b), of the two halves along `dim`.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'dim': 'dim'}
    dim: typing.Any
    def __init__(self, dim: builtins.int = -1) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class SiLU(Module):
    """
    x * sigmoid(x)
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
class Softplus(Module):
    """
    log(1 + exp(beta * x)) / beta
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'beta': 'beta', 'threshold': 'threshold'}
    beta: typing.Any
    threshold: typing.Any
    def __init__(self, beta: builtins.float = 1.0, threshold: builtins.float = 20.0) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class Sigmoid(Module):
    """
    1 / (1 + exp(-x))
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {}
    def __init__(self) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class Tanh(Module):
    """
    The hyperbolic tangent.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {}
    def __init__(self) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class Softmax(Module):
    """
    exp(x) / sum(exp(x)) along `dim`.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'dim': 'dim'}
    dim: typing.Any
    def __init__(self, dim: builtins.int | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class LogSoftmax(Module):
    """
    x - log(sum(exp(x))) along `dim`.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'dim': 'dim'}
    dim: typing.Any
    def __init__(self, dim: builtins.int | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class Dropout(Module):
    """
    In training, zero each element with probability p and scale up the others.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'p': 'p', 'inplace': 'inplace'}
    inplace: typing.Any
    p: typing.Any
    def __init__(self, p: builtins.float = 0.5, inplace: builtins.bool = False) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class Dropout2d(Module):
    """
    As Dropout, for whole channels.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {'p': 'p', 'inplace': 'inplace'}
    inplace: typing.Any
    p: typing.Any
    def __init__(self, p: builtins.float = 0.5, inplace: builtins.bool = False) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the layer's result. Call the layer itself rather than this.
        """
class RNNBase(Module):
    """
    What RNN, LSTM and GRU have in common.
    """
    _members: typing.ClassVar[list] = ['_weights']
    _settings: typing.ClassVar[dict] = {'mode': 'mode', 'input_size': 'input_size', 'hidden_size': 'hidden_size', 'num_layers': 'num_layers', 'bias': 'bias', 'batch_first': 'batch_first', 'dropout': 'dropout', 'bidirectional': 'bidirectional', 'proj_size': 'proj_size'}
    _weights: dict
    batch_first: typing.Any
    dropout: typing.Any
    def __init__(self, mode: str, input_size: builtins.int, hidden_size: builtins.int, num_layers: builtins.int = 1, bias: builtins.bool = True, batch_first: builtins.bool = False, dropout: builtins.float = 0.0, bidirectional: builtins.bool = False, proj_size: builtins.int = 0, device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def _forward_packed(self, input: collections.abc.Sequence[rushlight._core.Tensor | np.ndarray | None], hx: typing.Any) -> tuple[list[rushlight._core.Tensor | None], typing.Any]:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray, hx: typing.Any = None) -> tuple[rushlight._core.Tensor, typing.Any]:
        """
        Compute the output and the last state.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
    @property
    def bias(self) -> typing.Any:
        ...
    @property
    def bidirectional(self) -> typing.Any:
        ...
    @property
    def hidden_size(self) -> typing.Any:
        ...
    @property
    def input_size(self) -> typing.Any:
        ...
    @property
    def mode(self) -> typing.Any:
        ...
    @property
    def num_layers(self) -> typing.Any:
        ...
    @property
    def proj_size(self) -> typing.Any:
        ...
class RNNCellBase(Module):
    """
    What the three cells have in common.
    """
    _members: typing.ClassVar[list] = ['weight_ih', 'weight_hh', 'bias_ih', 'bias_hh']
    _settings: typing.ClassVar[dict] = {'mode': 'mode', 'input_size': 'input_size', 'hidden_size': 'hidden_size', 'bias': 'bias'}
    bias_hh: typing.Any
    bias_ih: typing.Any
    weight_hh: typing.Any
    weight_ih: typing.Any
    def __init__(self, mode: str, input_size: builtins.int, hidden_size: builtins.int, bias: builtins.bool = True, device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray, hx: typing.Any = None) -> typing.Any:
        """
        Compute the next state. Call the layer itself rather than this.
        """
    def reset_parameters(self) -> None:
        """
        Draw the initial values again.
        """
    @property
    def bias(self) -> typing.Any:
        ...
    @property
    def hidden_size(self) -> typing.Any:
        ...
    @property
    def input_size(self) -> typing.Any:
        ...
    @property
    def mode(self) -> typing.Any:
        ...
class MultiheadAttention(Module):
    """
    Attention with several heads, but for its `out_proj`.
    """
    _members: typing.ClassVar[list] = ['in_proj_weight', 'q_proj_weight', 'k_proj_weight', 'v_proj_weight', 'in_proj_bias', 'bias_k', 'bias_v']
    _settings: typing.ClassVar[dict] = {'embed_dim': 'embed_dim', 'num_heads': 'num_heads', 'dropout': 'dropout', 'bias': '?in_proj_bias', 'add_bias_kv': '?bias_k', 'add_zero_attn': 'add_zero_attn', 'kdim': 'kdim', 'vdim': 'vdim', 'batch_first': 'batch_first'}
    add_zero_attn: typing.Any
    batch_first: typing.Any
    bias_k: typing.Any
    bias_v: typing.Any
    dropout: typing.Any
    embed_dim: typing.Any
    in_proj_bias: typing.Any
    in_proj_weight: typing.Any
    k_proj_weight: typing.Any
    kdim: typing.Any
    num_heads: typing.Any
    q_proj_weight: typing.Any
    v_proj_weight: typing.Any
    vdim: typing.Any
    def __init__(self, embed_dim: builtins.int, num_heads: builtins.int, dropout: builtins.float, bias: builtins.bool, add_bias_kv: builtins.bool, add_zero_attn: builtins.bool, kdim: builtins.int | None, vdim: builtins.int | None, batch_first: builtins.bool, device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> None:
        ...
    def _reset_parameters(self) -> None:
        ...
    def forward(self, query: rushlight._core.Tensor | np.ndarray, key: rushlight._core.Tensor | np.ndarray, value: rushlight._core.Tensor | np.ndarray, key_padding_mask: rushlight._core.Tensor | np.ndarray | None = None, need_weights: builtins.bool = True, attn_mask: rushlight._core.Tensor | np.ndarray | None = None, average_attn_weights: builtins.bool = True, is_causal: builtins.bool = False) -> tuple[rushlight._core.Tensor, rushlight._core.Tensor | None]:
        """
        Compute (output, weights). Call the layer itself rather than this.
        """
class TransformerEncoderLayer(Module):
    """
    A Transformer's layer, but for its parts.
    """
    _members: typing.ClassVar[list] = ['norm_first']
    _settings: typing.ClassVar[dict] = {}
    norm_first: bool
    def __init__(self) -> None:
        ...
    def _ff_block(self, x: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        ...
    def _sa_block(self, x: rushlight._core.Tensor | np.ndarray, attn_mask: rushlight._core.Tensor | np.ndarray | None, key_padding_mask: rushlight._core.Tensor | np.ndarray | None, is_causal: builtins.bool = False) -> rushlight._core.Tensor:
        ...
    def forward(self, src: rushlight._core.Tensor | np.ndarray, src_mask: rushlight._core.Tensor | np.ndarray | None = None, src_key_padding_mask: rushlight._core.Tensor | np.ndarray | None = None, is_causal: builtins.bool | None = False) -> rushlight._core.Tensor:
        """
        Compute the result. Call the layer itself rather than this.
        """
class TransformerDecoderLayer(Module):
    """
    A Transformer's layer, but for its parts.
    """
    _members: typing.ClassVar[list] = ['norm_first']
    _settings: typing.ClassVar[dict] = {}
    norm_first: bool
    def __init__(self) -> None:
        ...
    def _ff_block(self, x: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        ...
    def _mha_block(self, x: rushlight._core.Tensor | np.ndarray, mem: rushlight._core.Tensor | np.ndarray, attn_mask: rushlight._core.Tensor | np.ndarray | None, key_padding_mask: rushlight._core.Tensor | np.ndarray | None, is_causal: builtins.bool = False) -> rushlight._core.Tensor:
        ...
    def _sa_block(self, x: rushlight._core.Tensor | np.ndarray, attn_mask: rushlight._core.Tensor | np.ndarray | None, key_padding_mask: rushlight._core.Tensor | np.ndarray | None, is_causal: builtins.bool = False) -> rushlight._core.Tensor:
        ...
    def forward(self, tgt: rushlight._core.Tensor | np.ndarray, memory: rushlight._core.Tensor | np.ndarray, tgt_mask: rushlight._core.Tensor | np.ndarray | None = None, memory_mask: rushlight._core.Tensor | np.ndarray | None = None, tgt_key_padding_mask: rushlight._core.Tensor | np.ndarray | None = None, memory_key_padding_mask: rushlight._core.Tensor | np.ndarray | None = None, tgt_is_causal: builtins.bool | None = False, memory_is_causal: builtins.bool | None = False) -> rushlight._core.Tensor:
        """
        Compute the result. Call the layer itself rather than this.
        """
class TransformerEncoder(Module):
    """
    What runs the parts that a subclass holds.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {}
    def __init__(self) -> None:
        ...
    def forward(self, src: rushlight._core.Tensor | np.ndarray, mask: rushlight._core.Tensor | np.ndarray | None = None, src_key_padding_mask: rushlight._core.Tensor | np.ndarray | None = None, is_causal: builtins.bool | None = None) -> rushlight._core.Tensor:
        """
        Compute the result. Call the layer itself rather than this.
        """
class TransformerDecoder(Module):
    """
    What runs the parts that a subclass holds.
    """
    _members: typing.ClassVar[list] = list()
    _settings: typing.ClassVar[dict] = {}
    def __init__(self) -> None:
        ...
    def forward(self, tgt: rushlight._core.Tensor | np.ndarray, memory: rushlight._core.Tensor | np.ndarray, tgt_mask: rushlight._core.Tensor | np.ndarray | None = None, memory_mask: rushlight._core.Tensor | np.ndarray | None = None, tgt_key_padding_mask: rushlight._core.Tensor | np.ndarray | None = None, memory_key_padding_mask: rushlight._core.Tensor | np.ndarray | None = None, tgt_is_causal: builtins.bool | None = None, memory_is_causal: builtins.bool | None = False) -> rushlight._core.Tensor:
        """
        Compute the result. Call the layer itself rather than this.
        """
class Transformer(Module):
    """
    What runs the parts that a subclass holds.
    """
    _members: typing.ClassVar[list] = ['d_model', 'batch_first']
    _settings: typing.ClassVar[dict] = {}
    batch_first: bool
    @staticmethod
    def generate_square_subsequent_mask(sz: builtins.int, device: rushlight._core.device | str | None = None, dtype: rushlight._core.dtype | None = None) -> rushlight._core.Tensor:
        """
        The causal mask: -inf where a query would see a later key, and zeros elsewhere.
        """
    def __init__(self) -> None:
        ...
    def _reset_parameters(self) -> None:
        ...
    def forward(self, src: rushlight._core.Tensor | np.ndarray, tgt: rushlight._core.Tensor | np.ndarray, src_mask: rushlight._core.Tensor | np.ndarray | None = None, tgt_mask: rushlight._core.Tensor | np.ndarray | None = None, memory_mask: rushlight._core.Tensor | np.ndarray | None = None, src_key_padding_mask: rushlight._core.Tensor | np.ndarray | None = None, tgt_key_padding_mask: rushlight._core.Tensor | np.ndarray | None = None, memory_key_padding_mask: rushlight._core.Tensor | np.ndarray | None = None, src_is_causal: builtins.bool | None = None, tgt_is_causal: builtins.bool | None = None, memory_is_causal: builtins.bool | None = False) -> rushlight._core.Tensor:
        """
        Compute the result. Call the layer itself rather than this.
        """
    @property
    def d_model(self) -> builtins.int:
        ...
    @d_model.setter
    def d_model(self, arg0: builtins.int) -> None:
        ...
class MSELoss(Module):
    """
    The squared error. The shapes must be equal.
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'reduction': 'reduction'}
    reduction: typing.Any
    weight: typing.Any
    def __init__(self, *, reduction: str = 'mean') -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the loss. Call the module itself rather than this.
        """
class L1Loss(Module):
    """
    The absolute error.
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'reduction': 'reduction'}
    reduction: typing.Any
    weight: typing.Any
    def __init__(self, *, reduction: str = 'mean') -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the loss. Call the module itself rather than this.
        """
class SmoothL1Loss(Module):
    """
    The absolute error, rounded off to a parabola below `beta`.
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'reduction': 'reduction', 'beta': 'beta'}
    beta: typing.Any
    reduction: typing.Any
    weight: typing.Any
    def __init__(self, *, reduction: str = 'mean', beta: builtins.float = 1.0) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the loss. Call the module itself rather than this.
        """
class HuberLoss(Module):
    """
    Half the squared error, continued as a straight line above `delta`.
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'reduction': 'reduction', 'delta': 'delta'}
    delta: typing.Any
    reduction: typing.Any
    weight: typing.Any
    def __init__(self, reduction: str = 'mean', delta: builtins.float = 1.0) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the loss. Call the module itself rather than this.
        """
class BCEWithLogitsLoss(Module):
    """
    BCELoss of sigmoid(input), without overflow.
    """
    _members: typing.ClassVar[list] = ['weight', 'pos_weight']
    _settings: typing.ClassVar[dict] = {'reduction': 'reduction'}
    pos_weight: typing.Any
    reduction: typing.Any
    weight: typing.Any
    def __init__(self, weight: rushlight._core.Tensor | np.ndarray | None = None, *, reduction: str = 'mean', pos_weight: rushlight._core.Tensor | np.ndarray | None = None) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the loss. Call the module itself rather than this.
        """
class BCELoss(Module):
    """
    The cross-entropy of probabilities, element by element.
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'reduction': 'reduction'}
    reduction: typing.Any
    weight: typing.Any
    def __init__(self, weight: rushlight._core.Tensor | np.ndarray | None = None, *, reduction: str = 'mean') -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the loss. Call the module itself rather than this.
        """
class NLLLoss(Module):
    """
    The negative log-probability of each label.
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'reduction': 'reduction', 'ignore_index': 'ignore_index'}
    ignore_index: typing.Any
    reduction: typing.Any
    weight: typing.Any
    def __init__(self, weight: rushlight._core.Tensor | np.ndarray | None = None, *, ignore_index: builtins.int = -100, reduction: str = 'mean') -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the loss. Call the module itself rather than this.
        """
class CrossEntropyLoss(Module):
    """
    The cross-entropy of scores (N, C, ...) against labels or probabilities.
    """
    _members: typing.ClassVar[list] = ['weight']
    _settings: typing.ClassVar[dict] = {'reduction': 'reduction', 'ignore_index': 'ignore_index', 'label_smoothing': 'label_smoothing'}
    ignore_index: typing.Any
    label_smoothing: typing.Any
    reduction: typing.Any
    weight: typing.Any
    def __init__(self, weight: rushlight._core.Tensor | np.ndarray | None = None, *, ignore_index: builtins.int = -100, reduction: str = 'mean', label_smoothing: builtins.float = 0.0) -> None:
        ...
    def forward(self, input: rushlight._core.Tensor | np.ndarray, target: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
        """
        Compute the loss. Call the module itself rather than this.
        """
def _call_logged(loss: typing.Any, *args) -> tuple:
    """
    Its result, and (name, input, target, options, result, whether it returned that) of each built-in loss that it called.
    """
