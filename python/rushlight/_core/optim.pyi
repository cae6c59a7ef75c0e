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
__all__: list = ['Adadelta', 'Adam', 'AdamW', 'Optimizer', 'RMSprop', 'SGD']
class Record:
    """
    A dict whose entries C++ reads: a parameter group, or a parameter's state.
    """
    _MutableMapping__marker: typing.ClassVar[object]
    def __contains__(self, key):
        ...
    def __delitem__(self, arg0: str) -> None:
        ...
    def __eq__(self, other):
        ...
    def __getitem__(self, arg0: str) -> typing.Any:
        ...
    def __iter__(self) -> collections.abc.Iterator:
        ...
    def __len__(self) -> builtins.int:
        ...
    def __reduce__(self) -> tuple[type, tuple[dict]]:
        ...
    def __repr__(self) -> str:
        ...
    def __setitem__(self, arg0: str, arg1: typing.Any) -> None:
        ...
    def clear(self):
        """
        D.clear() -> None.  Remove all items from D.
        """
    def get(self, key, default = None):
        """
        D.get(k[,d]) -> D[k] if k in D, else d.  d defaults to None.
        """
    def items(self):
        """
        D.items() -> a set-like object providing a view on D's items
        """
    def keys(self):
        """
        D.keys() -> a set-like object providing a view on D's keys
        """
    def pop(self, key, default = ...):
        """
        D.pop(k[,d]) -> v, remove specified key and return the corresponding
        value.  If key is not found, d is returned if given, otherwise
        KeyError is raised.
        """
    def popitem(self):
        """
        D.popitem() -> (k, v), remove and return some (key, value) pair
        as a 2-tuple; but raise KeyError if D is empty.
        """
    def setdefault(self, key, default = None):
        """
        D.setdefault(k[,d]) -> D.get(k,d), also set D[k]=d if k not in D
        """
    def update(self, other = tuple(), **kwds):
        """
        D.update([E, ]**F) -> None.  Update D from mapping/iterable E and F.
        If E present and has a .keys() method, does:
            for k in E.keys(): D[k] = E[k]
        If E present and lacks .keys() method, does:
            for (k, v) in E: D[k] = v
        In either case, this is followed by:
            for k, v in F.items(): D[k] = v
        """
    def values(self):
        """
        D.values() -> an object providing a view on D's values
        """
class States:
    """
    What an optimizer remembers, by parameter.
    """
    def __contains__(self, arg0: rushlight._core.Tensor | np.ndarray) -> builtins.bool:
        ...
    def __getitem__(self, arg0: rushlight._core.Tensor | np.ndarray) -> Record:
        ...
    def __iter__(self) -> collections.abc.Iterator:
        ...
    def __len__(self) -> builtins.int:
        ...
    def __repr__(self) -> str:
        ...
    def __setitem__(self, arg0: rushlight._core.Tensor | np.ndarray, arg1: typing.Any) -> None:
        ...
    def clear(self) -> None:
        ...
    def get(self, parameter: rushlight._core.Tensor | np.ndarray, default: typing.Any = None) -> typing.Any:
        ...
    def items(self) -> typing.Any:
        ...
    def keys(self) -> typing.Any:
        ...
    def values(self) -> typing.Any:
        ...
class Optimizer:
    """
    The base of optimizers. A subclass defines `step`, over `param_groups` and `state`.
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
    def __init__(self, params: typing.Any, defaults: dict) -> None:
        ...
    def add_param_group(self, param_group: typing.Any) -> None:
        """
        Add a dict of 'params' and of the options that differ from `defaults`.
        """
    def load_state_dict(self, state_dict: dict) -> None:
        """
        Resume from a `state_dict()`, copying its tensors.
        """
    def state_dict(self) -> dict:
        """
        The options and the state, with parameters known by their number.
        """
    def step(self, closure: typing.Any = None) -> typing.Any:
        """
        Update every parameter that has a gradient. Returns what `closure` returns.
        """
    def zero_grad(self, set_to_none: builtins.bool = True) -> None:
        """
        Drop the gradients of all parameters.
        """
    @property
    def _kind(self) -> str:
        ...
    @property
    def defaults(self) -> Record:
        """
        The options of groups that do not set their own.
        """
    @property
    def param_groups(self) -> list[Record]:
        """
        One mapping per group. A change to its options counts from the next step.
        """
    @property
    def state(self) -> States:
        """
        For each parameter, a mapping of what the optimizer remembers.
        """
class SGD(Optimizer):
    """
    Gradient descent, with optional momentum.
    """
    def __init__(self, params: typing.Any, lr: builtins.float = 0.001, momentum: builtins.float = 0.0, dampening: builtins.float = 0.0, weight_decay: builtins.float = 0.0, nesterov: builtins.bool = False, *, maximize: builtins.bool = False, foreach: builtins.bool | None = None, fused: builtins.bool | None = None) -> None:
        ...
class Adam(Optimizer):
    """
    Steps along the mean gradient, scaled by the root of its mean square.
    """
    def __init__(self, params: typing.Any, lr: builtins.float = 0.001, betas: tuple[builtins.float, builtins.float] = (0.9, 0.999), eps: builtins.float = 1e-08, weight_decay: builtins.float = 0.0, amsgrad: builtins.bool = False, *, maximize: builtins.bool = False, foreach: builtins.bool | None = None, fused: builtins.bool | None = None, decoupled_weight_decay: builtins.bool = False) -> None:
        ...
class AdamW(Adam):
    """
    Adam, with a decay that shrinks the weights directly.
    """
    def __init__(self, params: typing.Any, lr: builtins.float = 0.001, betas: tuple[builtins.float, builtins.float] = (0.9, 0.999), eps: builtins.float = 1e-08, weight_decay: builtins.float = 0.01, amsgrad: builtins.bool = False, *, maximize: builtins.bool = False, foreach: builtins.bool | None = None, fused: builtins.bool | None = None, decoupled_weight_decay: builtins.bool = True) -> None:
        ...
class RMSprop(Optimizer):
    """
    Steps along the gradient, scaled by the root of its mean square.
    """
    def __init__(self, params: typing.Any, lr: builtins.float = 0.01, alpha: builtins.float = 0.99, eps: builtins.float = 1e-08, weight_decay: builtins.float = 0.0, momentum: builtins.float = 0.0, centered: builtins.bool = False, *, foreach: builtins.bool | None = None, maximize: builtins.bool = False) -> None:
        ...
class Adadelta(Optimizer):
    """
    Scales the gradient by the ratio of recent steps to recent gradients.
    """
    def __init__(self, params: typing.Any, lr: builtins.float = 1.0, rho: builtins.float = 0.9, eps: builtins.float = 1e-06, weight_decay: builtins.float = 0.0, foreach: builtins.bool | None = None, *, maximize: builtins.bool = False) -> None:
        ...
