"""Modules that are lists or dicts of modules."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any, Self, SupportsIndex, overload

from rushlight._core import nn as _nn
from rushlight._core.nn import Module

Entries = list[tuple[str, Module]]


def _checked(module: object) -> Module:
    if not isinstance(module, Module):
        raise TypeError(f"a container holds modules, but got {type(module).__name__}")
    return module


class _ListOfModules:
    """A list's methods, over `_entries`."""

    _entries: Entries

    def _renumber(self, modules: Iterable[Module]) -> None:
        self._entries = [(str(index), _checked(module)) for index, module in enumerate(modules)]

    def _slice(self, entries: Entries) -> Any:
        raise NotImplementedError

    def __len__(self) -> int:
        return len(self._entries)

    def __iter__(self) -> Iterator[Module]:
        return (module for _, module in self._entries)

    @overload
    def __getitem__(self, index: SupportsIndex) -> Module: ...
    @overload
    def __getitem__(self, index: slice) -> Self: ...
    def __getitem__(self, index: SupportsIndex | slice) -> Any:
        if isinstance(index, slice):
            return self._slice(self._entries[index])
        return self._entries[index][1]

    def __setitem__(self, index: SupportsIndex, module: Module) -> None:
        setattr(self, self._entries[index][0], _checked(module))

    def __delitem__(self, index: SupportsIndex | slice) -> None:
        modules = list(self)
        del modules[index]
        self._renumber(modules)

    def __iadd__(self, modules: Iterable[Module]) -> Self:
        return self.extend(modules)

    def __add__(self, modules: Iterable[Module]) -> Self:
        return self[:].extend(modules)

    def append(self, module: Module) -> Self:
        """Add a module at the end."""
        names = dict(self._entries)
        number = len(names)
        while str(number) in names:
            number += 1
        setattr(self, str(number), _checked(module))
        return self

    def extend(self, modules: Iterable[Module]) -> Self:
        """Add modules at the end."""
        for module in list(modules):
            self.append(module)
        return self

    def insert(self, index: SupportsIndex, module: Module) -> Self:
        """Add a module before position `index`. All are then numbered anew."""
        modules = list(self)
        modules.insert(index, module)
        self._renumber(modules)
        return self

    def pop(self, index: SupportsIndex = -1) -> Module:
        """Remove a module, and return it."""
        module = self[index]
        del self[index]
        return module


class Sequential(_ListOfModules, _nn.Sequential):
    """Layers that run in order. Give them one by one, or as one dict by name.

    Nobody can see the values between the layers, so a norm and the ReLU after it run as one op.
    """

    def __init__(self, *layers: Module | Mapping[str, Module]) -> None:
        _nn.Sequential.__init__(self)
        if len(layers) == 1 and isinstance(layers[0], Mapping):
            self._entries = [(name, _checked(layer)) for name, layer in layers[0].items()]
        else:
            self._renumber(map(_checked, layers))

    def _slice(self, entries: Entries) -> Sequential:
        return Sequential(dict(entries))

    # The layers live in C++, which runs them.

    def __getattr__(self, name: str) -> Any:
        layers = {} if name.startswith("_") else dict(self._entries)
        if name not in layers:
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        return layers[name]

    def __setattr__(self, name: str, value: Any) -> None:
        if isinstance(value, Module) or (not name.startswith("_") and name in dict(self._entries)):
            vars(self).pop(name, None)
            self._entries = list((dict(self._entries) | {name: _checked(value)}).items())
        else:
            super().__setattr__(name, value)

    def __delattr__(self, name: str) -> None:
        layers = dict(self._entries)
        if layers.pop(name, None) is None:
            super().__delattr__(name)
        self._entries = list(layers.items())


class _ModulesAsAttributes(Module):
    @property
    def _entries(self) -> Entries:
        return [entry for entry in vars(self).items() if isinstance(entry[1], Module)]

    @_entries.setter
    def _entries(self, entries: Entries) -> None:
        for name, _ in self._entries:
            delattr(self, name)
        vars(self).update(entries)


class ModuleList(_ListOfModules, _ModulesAsAttributes):
    """A list of modules. A plain list works too, and gives the same names."""

    def __init__(self, modules: Iterable[Module] | None = None) -> None:
        Module.__init__(self)
        self._renumber(() if modules is None else modules)

    def _slice(self, entries: Entries) -> ModuleList:
        return ModuleList(module for _, module in entries)


class ModuleDict(_ModulesAsAttributes):
    """A dict of modules. A plain dict works too, and gives the same names."""

    def __init__(
        self, modules: Mapping[str, Module] | Iterable[tuple[str, Module]] | None = None
    ) -> None:
        super().__init__()
        self.update(() if modules is None else modules)

    def __getitem__(self, name: str) -> Module:
        module = vars(self).get(name)
        if not isinstance(module, Module):
            raise KeyError(name)
        return module

    def __setitem__(self, name: str, module: Module) -> None:
        if not name or "." in name or hasattr(type(self), name):
            raise KeyError(f"ModuleDict: {name!r} is empty, has a '.' or names a method")
        setattr(self, name, _checked(module))

    def __delitem__(self, name: str) -> None:
        self.pop(name)

    def __iter__(self) -> Iterator[str]:
        return iter(self.keys())

    def __len__(self) -> int:
        return len(self._entries)

    def keys(self) -> list[str]:
        """The names, in the order they were added."""
        return [name for name, _ in self._entries]

    def values(self) -> list[Module]:
        """The modules, in the order they were added."""
        return [module for _, module in self._entries]

    def items(self) -> Entries:
        """The names with their modules."""
        return self._entries

    def update(self, modules: Mapping[str, Module] | Iterable[tuple[str, Module]]) -> None:
        """Add or replace modules."""
        for name, module in dict(modules).items():
            self[name] = module

    def pop(self, name: str) -> Module:
        """Remove a module, and return it."""
        module = self[name]
        delattr(self, name)
        return module

    def clear(self) -> None:
        """Remove all modules."""
        self._entries = []
