"""What a module's Python attributes mean. The C++ Module calls these functions."""

import textwrap
from collections import UserDict, UserList, deque
from collections.abc import Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any, NamedTuple

from rushlight._core import Parameter, Tensor
from rushlight._core.lr_scheduler import LRScheduler
from rushlight._core.nn import Module
from rushlight._core.optim import Optimizer
from rushlight._io.attachments import Attachment, HasState

_CONTAINERS = list, tuple, dict, deque, UserList, UserDict
_BUFFERS = "_buffer_is_persistent"


class Member(NamedTuple):
    name: str
    value: Module | Tensor
    persistent: bool
    in_plain_container: bool


def members_of(module: Module) -> list[Member]:
    """The parameters, buffers and modules among the attributes."""
    buffers: dict[str, bool] = vars(module).get(_BUFFERS, {})
    members: list[Member] = []
    for name, value in vars(module).items():
        if isinstance(value, Module | Parameter) or (name in buffers and isinstance(value, Tensor)):
            members.append(Member(name, value, buffers.get(name, True), False))
        else:
            found = _nested(name, value, (Module, Parameter), visited=set())
            members += (Member(path, member, True, True) for path, member in found)
    return members


def attachments_of(module: Module) -> list[tuple[str, Attachment]]:
    """The optimizers and schedules among the attributes: whatever has a state, but is no module."""
    found: dict[int, tuple[str, HasState]] = {}
    holders: list[tuple[str, object]] = [("", module)]
    for prefix, holder in holders:
        for name, value in vars(holder).items():
            if name == "_optimizer" and isinstance(holder, LRScheduler):
                continue
            for path, owner in _nested(prefix + name, value, (HasState,), visited=set()):
                if not isinstance(owner, Module | type) and id(owner) not in found:
                    found[id(owner)] = path, owner
                    # These save only their plain attributes, so one that they wrap stands alone.
                    if isinstance(owner, Optimizer | LRScheduler):
                        holders.append((f"{path}.", owner))
    attachments = [(path, Attachment(owner)) for path, owner in found.values()]
    if hasattr(module, "get_extra_state"):
        saver, loader = module.get_extra_state, getattr(module, "set_extra_state", None)
        extra = SimpleNamespace(state_dict=saver, load_state_dict=loader)
        attachments.append(("_extra_state", Attachment(extra)))
    return attachments


def _nested(
    path: str, value: object, wanted: tuple[type, ...], visited: set[int]
) -> Iterator[tuple[str, Any]]:
    if isinstance(value, wanted):
        yield path, value
    elif isinstance(value, _CONTAINERS) and id(value) not in visited:
        visited.add(id(value))  # a container may hold itself
        for key, item in value.items() if isinstance(value, dict | UserDict) else enumerate(value):
            if not isinstance(item, int | float | str):  # histories of these can be long
                yield from _nested(f"{path}.{key}", item, wanted, visited)


def register_buffer(module: Module, name: str, tensor: Tensor | None, persistent: bool) -> None:
    """Make `tensor` an attribute that counts as a buffer."""
    if not name or "." in name:
        raise KeyError(f"register_buffer: a name cannot be empty or contain '.', but got {name!r}")
    setattr(module, name, tensor)
    vars(module).setdefault(_BUFFERS, {})[name] = persistent


def is_buffer(module: Module, name: str) -> bool:
    """Whether `register_buffer` was given that name."""
    return name in vars(module).get(_BUFFERS, ())


def apply(module: Module, function: Callable[[Module], object]) -> None:
    """Call `function` once on each module, children first."""
    seen: set[int] = set()

    def visit(current: Module) -> None:
        seen.add(id(current))
        for child in current.children():
            if id(child) not in seen:
                visit(child)
        function(current)

    visit(module)


def settings_of(module: Module) -> dict[str, Any]:
    """The arguments that would build the C++ layer at the base of this module."""
    # A source of "?weight" stands for whether the layer has a weight.
    sources: Mapping[str, str] = type(module)._settings
    return {
        name: getattr(module, source[1:]) is not None
        if source.startswith("?")
        else getattr(module, source)
        for name, source in sources.items()
    }


def describe_settings(module: Module) -> str:
    """The default of `extra_repr`."""
    return ", ".join(f"{name}={value!r}" for name, value in settings_of(module).items())


def describe(module: Module) -> str:
    """The module and all below it, one to a line."""
    return _describe(module, ancestors=())


def _describe(module: Module, ancestors: tuple[Module, ...]) -> str:
    ancestors += (module,)
    settings = module.extra_repr()
    children = [
        f"({name}): {_describe(child, ancestors)}"
        for name, child in module.named_children()
        if child not in ancestors
    ]
    if not children:
        return f"{type(module).__name__}({settings})"
    body = "\n".join([settings, *children] if settings else children)
    return f"{type(module).__name__}(\n{textwrap.indent(body, '  ')}\n)"
