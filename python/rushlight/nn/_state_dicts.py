"""A module's `state_dict` and `load_state_dict`, where it or one below it overrides them.

The C++ Module calls these functions. It knows only the members: parameters and buffers.
"""

import copy
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from typing import Any

from rushlight._core.nn import Module, SkippedKeys

State = Mapping[str, Any]

# A layer may keep a reference to the model that holds it, which must not be asked again.
_ancestors: ContextVar[frozenset[int]] = ContextVar("ancestors", default=frozenset())


def has_overrides(module: Module) -> bool:
    """Whether the module's state may be more than its members."""
    return any(map(_overrides, module.modules()))


def state_dict(module: Module, destination: dict[str, Any], prefix: str) -> dict[str, Any]:
    """The members, with each part that has an override as that part gives it."""
    state: dict[str, Any] = module._members_state()
    with _visiting(module):
        for path, part in _parts_below(module).items():
            state = _replaced(state, path, part.state_dict())
    destination.update({prefix + key: value for key, value in state.items()})
    return destination


def load_state_dict(module: Module, state: State, strict: bool) -> SkippedKeys:
    """The inverse of `state_dict`."""
    with _visiting(module):
        parts = _parts_below(module, lambda prefix, part: _suits(part, _under(prefix, state)))
        return _load(module, parts, state, strict)


def load_saved(module: Module, state: State, strict: bool) -> SkippedKeys:
    """Load a file's state, through the module's own override too."""
    if _overrides(module) and _suits(module, state):
        return _load(module, {"": module}, state, strict)
    return load_state_dict(module, state, strict)


def _overrides(module: Module) -> bool:
    return module._overrides("state_dict") or module._overrides("load_state_dict")


def _suits(module: Module, state: State) -> bool:
    """Not if the override adds entries and the state has only members, as an earlier model's."""
    members = module._members_state().keys()
    return module.state_dict().keys() <= members or not state.keys() <= members


def _parts_below(
    module: Module, wanted: Callable[[str, Module], bool] = lambda prefix, part: True
) -> dict[str, Module]:
    """The outermost modules that have an override, by the prefix of their keys."""
    parts: dict[str, Module] = {}
    for path, part in module.named_modules():
        prefix = f"{path}."
        is_below = id(part) not in _ancestors.get() and not prefix.startswith(tuple(parts))
        if is_below and _overrides(part) and wanted(prefix, part):
            parts[prefix] = part
    return parts


def _under(prefix: str, state: State) -> dict[str, Any]:
    return {key.removeprefix(prefix): state[key] for key in state if key.startswith(prefix)}


def _replaced(state: State, prefix: str, part: State) -> dict[str, Any]:
    """The state with `part` in the place of the entries under that prefix."""
    place = next((i for i, key in enumerate(state) if key.startswith(prefix)), len(state))
    entries = [(key, value) for key, value in state.items() if not key.startswith(prefix)]
    entries[place:place] = [(prefix + key, value) for key, value in part.items()]
    return dict(entries)


def _load(module: Module, parts: dict[str, Module], state: State, strict: bool) -> SkippedKeys:
    if not parts:
        return module._load_members(dict(state), strict)
    prefixes = tuple(parts)
    # The parts' members stand in for themselves here, so that none counts as missing.
    members = {key: state[key] for key in state if not key.startswith(prefixes)} | {
        key: tensor for key, tensor in module._members_state().items() if key.startswith(prefixes)
    }
    with _undone_on_failure(module, parts.values()):
        skipped = module._load_members(members, strict)
        for prefix, part in parts.items():
            # An override need not take `strict`, and need not return anything.
            result = part.load_state_dict(
                _under(prefix, state), **{} if strict else {"strict": False}
            )
            if isinstance(result, SkippedKeys):
                skipped.missing_keys += [prefix + key for key in result.missing_keys]
                skipped.unexpected_keys += [prefix + key for key in result.unexpected_keys]
    return skipped


@contextmanager
def _undone_on_failure(module: Module, parts: Iterable[Module]) -> Iterator[None]:
    members = copy.deepcopy(module._members_state())
    states = [(part, copy.deepcopy(part.state_dict())) for part in parts]
    try:
        yield
    except BaseException:
        for part, state in states:
            with suppress(Exception):  # the first error is the one to report
                part.load_state_dict(state)
        module._load_members(members, strict=False)
        raise


@contextmanager
def _visiting(module: Module) -> Iterator[None]:
    token = _ancestors.set(_ancestors.get() | {id(module)})
    try:
        yield
    finally:
        _ancestors.reset(token)
