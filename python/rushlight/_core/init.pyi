# Generated from python/bindings by `make stubs`.
# mypy: disable-error-code="override, overload-overlap, overload-cannot-match, misc"
# mypy: disable-error-code="type-arg, no-untyped-def, assignment"
import builtins
import typing
import numpy as np
from rushlight import _core
import rushlight._core
import typing
__all__: list = ['calculate_gain', 'constant_', 'kaiming_normal_', 'kaiming_uniform_', 'normal_', 'ones_', 'uniform_', 'xavier_normal_', 'xavier_uniform_', 'zeros_']
def calculate_gain(nonlinearity: str, param: builtins.float | None = None) -> builtins.float:
    """
    The factor that keeps the variance through a nonlinearity.
    """
def constant_(tensor: rushlight._core.Tensor | np.ndarray, val: builtins.float) -> rushlight._core.Tensor:
    """
    Fill with one value.
    """
def kaiming_normal_(tensor: rushlight._core.Tensor | np.ndarray, a: builtins.float = 0.0, mode: str = 'fan_in', nonlinearity: str = 'leaky_relu') -> rushlight._core.Tensor:
    """
    Normal, with He's variance: gain ** 2 / fan.
    """
def kaiming_uniform_(tensor: rushlight._core.Tensor | np.ndarray, a: builtins.float = 0.0, mode: str = 'fan_in', nonlinearity: str = 'leaky_relu') -> rushlight._core.Tensor:
    """
    Uniform, with He's variance: gain ** 2 / fan.
    """
def normal_(tensor: rushlight._core.Tensor | np.ndarray, mean: builtins.float = 0.0, std: builtins.float = 1.0) -> rushlight._core.Tensor:
    """
    Fill with normal draws.
    """
def ones_(tensor: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
    """
    Fill with 1.
    """
def uniform_(tensor: rushlight._core.Tensor | np.ndarray, a: builtins.float = 0.0, b: builtins.float = 1.0) -> rushlight._core.Tensor:
    """
    Fill with uniform draws from [a, b).
    """
def xavier_normal_(tensor: rushlight._core.Tensor | np.ndarray, gain: builtins.float = 1.0) -> rushlight._core.Tensor:
    """
    Normal, with variance 2 * gain ** 2 / (fan_in + fan_out).
    """
def xavier_uniform_(tensor: rushlight._core.Tensor | np.ndarray, gain: builtins.float = 1.0) -> rushlight._core.Tensor:
    """
    Uniform, with variance 2 * gain ** 2 / (fan_in + fan_out).
    """
def zeros_(tensor: rushlight._core.Tensor | np.ndarray) -> rushlight._core.Tensor:
    """
    Fill with 0.
    """
