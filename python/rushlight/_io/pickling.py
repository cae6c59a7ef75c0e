"""Pickling and copying of the C++ classes. Their special methods call these functions."""

import io
from typing import Any

from rushlight import _core
from rushlight._core import Parameter, Tensor
from rushlight._core.lr_scheduler import LRScheduler
from rushlight._core.nn import Module
from rushlight._core.optim import Optimizer
from rushlight.nn._reflection import settings_of

Reduced = tuple[Any, ...]


def _native_class(cls: type) -> Any:
    return next(base for base in cls.__mro__ if base.__module__.startswith("rushlight._core"))


def _construct(cls: type, *arguments: Any, **keywords: Any) -> Any:
    """An instance on which only the C++ constructor has run."""
    native = _native_class(cls)
    instance = native.__new__(cls)
    vars(instance)["_being_restored"] = True
    native.__init__(instance, *arguments, **keywords)
    del instance._being_restored
    return instance


# Tensors


def reduce_tensor(tensor: Tensor) -> Reduced:
    order = sorted(range(tensor.ndim), key=lambda dim: -abs(tensor.stride(dim)))
    facts = tensor.device, isinstance(tensor, Parameter), tensor.requires_grad
    values = (tensor.float() if tensor.dtype == _core.dtype.bfloat16 else tensor).cpu().numpy()
    if tensor.is_contiguous() or 0 in tensor.stride():
        return _rebuild_tensor, (values, *facts, None, tensor.dtype)
    places = [order.index(dim) for dim in range(tensor.ndim)]
    return _rebuild_tensor, (values.transpose(order), *facts, places, tensor.dtype)


def _rebuild_tensor(
    array: Any,
    device: _core.device,
    is_parameter: bool,
    requires_grad: bool,
    dims: list[int] | None = None,
    dtype: _core.dtype | None = None,
) -> Tensor:
    tensor = _core.tensor(array, dtype or getattr(_core.dtype, array.dtype.name), device)
    return _as_leaf(tensor.permute(dims) if dims else tensor, is_parameter, requires_grad)


def _as_leaf(values: Tensor, is_parameter: bool, requires_grad: bool) -> Tensor:
    if is_parameter:
        return Parameter(values, requires_grad)
    return values.detach().requires_grad_(requires_grad)


def copy_tensor(tensor: Tensor, _memo: object) -> Tensor:
    if not tensor.is_leaf:
        raise RuntimeError(
            f"deepcopy: only leaves can be copied, but this tensor comes from {tensor.grad_fn}; "
            "detach() it first"
        )
    copy = _as_leaf(tensor.detach().clone(), isinstance(tensor, Parameter), tensor.requires_grad)
    # As in PyTorch, a copied model starts without gradients.
    if tensor.grad is not None and not isinstance(tensor, Parameter):
        copy.grad = tensor.grad.clone()
    return copy


# Modules


def reduce_module(module: Module) -> Reduced:
    state = module.__getstate__()  # type: ignore[no-untyped-call]
    return _rebuild_module, (type(module), settings_of(module)), state


def _rebuild_module(cls: type[Module], settings: dict[str, Any]) -> Any:
    # The weights that a layer draws here are replaced at once, and must not use up random numbers.
    generator = _core.get_rng_state()
    module = _construct(cls, **settings)
    _core.set_rng_state(generator)
    return module


def module_state(module: Module) -> dict[str, Any]:
    native = {name: getattr(module, name) for name in ("training", *type(module)._members)}
    return native | vars(module)


def restore_attributes(instance: object, state: dict[str, Any]) -> None:
    for name, value in state.items():
        object.__setattr__(instance, name, value)


def reduce_frozen(model: _core.FrozenModel) -> Reduced:
    file = io.BytesIO()
    model.save(file)
    return _rebuild_frozen, (file.getvalue(), model.device)


def _rebuild_frozen(contents: bytes, device: _core.device) -> _core.FrozenModel:
    return _core.load_model(contents, device)


# Optimizers and schedules


def reduce_optimizer(optimizer: Optimizer) -> Reduced:
    groups = [{**group, "params": list(group["params"])} for group in optimizer.param_groups]
    state = optimizer.state_dict(), vars(optimizer)
    return _rebuild_optimizer, (type(optimizer), groups, dict(optimizer.defaults)), state


def _rebuild_optimizer(
    cls: type[Optimizer], groups: list[dict[str, Any]], defaults: dict[str, Any]
) -> Any:
    optimizer = _construct(
        cls, groups, defaults if _native_class(cls) is Optimizer else defaults["lr"]
    )
    optimizer.defaults.update(defaults)
    return optimizer


def restore_optimizer(optimizer: Optimizer, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
    optimizer.load_state_dict(state[0])
    restore_attributes(optimizer, state[1])


def reduce_schedule(schedule: LRScheduler) -> Reduced:
    state = LRScheduler.state_dict(schedule)
    native = {name: value for name, value in state.items() if name not in vars(schedule)}
    return _rebuild_schedule, (type(schedule), schedule.optimizer, native), vars(schedule)


def _rebuild_schedule(cls: type[LRScheduler], optimizer: Optimizer, state: dict[str, Any]) -> Any:
    return _construct(cls, optimizer, _resumed=state)
