"""What a module's Python attributes mean. The C++ Module calls these functions."""

from __future__ import annotations

import textwrap
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from rushlight._core import Parameter, Tensor
from rushlight._core.nn import Module

_BUFFERS = "_buffer_is_persistent"

Member = tuple[str, "Module | Tensor", bool]


def members_of(module: Module) -> list[Member]:
    """The name, value and persistence of each parameter, buffer and module among the attributes."""
    attributes = vars(module)
    buffers: dict[str, bool] = attributes.get(_BUFFERS, {})
    direct: dict[str, Module | Tensor] = {
        name: value
        for name, value in attributes.items()
        if isinstance(value, Module | Parameter) or (name in buffers and isinstance(value, Tensor))
    }
    # A list that only repeats attributes, such as one kept for looping over them, adds no names.
    known = {id(value) for value in direct.values()}
    members: list[Member] = []
    for name, value in attributes.items():
        if name in direct:
            members.append((name, value, buffers.get(name, True)))
        else:
            members += [(path, item, True) for path, item in _nested(name, value, known)]
    return members


def _nested(path: str, value: object, known: set[int]) -> Iterator[tuple[str, Module | Parameter]]:
    if not isinstance(value, Module | Parameter | list | tuple | dict) or id(value) in known:
        return
    if isinstance(value, Module | Parameter):
        yield path, value
        return
    known.add(id(value))  # a container may hold itself
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        yield from _nested(f"{path}.{key}", item, known)


def register_buffer(module: Module, name: str, tensor: Tensor | None, persistent: bool) -> None:
    """Make `tensor` an attribute that counts as a buffer."""
    if not name or "." in name:
        raise KeyError(f"register_buffer: a name cannot be empty or contain '.', but got {name!r}")
    setattr(module, name, tensor)
    vars(module).setdefault(_BUFFERS, {})[name] = persistent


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
