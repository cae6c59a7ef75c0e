"""Sizes that carry their formulas, while `freeze` follows a forward pass.

Arithmetic on one extends its formula. A comparison gives a plain bool, and is noted as a condition.
Anything else gets the plain number, and that is noted too, since the graph can then be trusted only
at sizes at which it was checked.
"""

import builtins
import contextlib
import functools
import math
import operator
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from rushlight._core import Size, Tensor
from rushlight._core.nn import Module

# As in docs/file-format.md, but a variable is its number as text.
Formula = int | float | str | list[Any]

_MOST_TERMS = 48  # a longer formula, as from a loop, gives way to the plain number


@dataclass
class _Notes:
    """Of one run of a pass. Sizes that outlive it act as plain numbers."""

    conditions: list[Formula] = field(default_factory=list)
    plain: list[Formula] = field(default_factory=list)
    is_open: bool = True


_this_thread = threading.local()


class _Number:
    """No subclass of int or float, whose values Python would use without asking."""

    __slots__ = ("_formula", "_notes", "_terms", "_value")

    def __init__(self, value: Any, formula: Formula, notes: _Notes, terms: int = 1) -> None:
        self._value, self._formula, self._notes, self._terms = value, formula, notes, terms

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        return type(self._value)  # for isinstance()

    def __bool__(self) -> bool:
        return bool(_compare("!=", self, 0))

    def __pos__(self) -> Any:
        return self

    def __neg__(self) -> Any:
        return _combine("*", -1, self)

    def __abs__(self) -> Any:
        return -self if _compare("<", self, 0) else self

    def __floor__(self) -> Any:
        return _derived(math.floor(self._value), "floor", self)

    def __ceil__(self) -> Any:
        return _derived(math.ceil(self._value), "ceil", self)

    def __divmod__(self, other: Any) -> Any:
        return _combine("//", self, other), _combine("%", self, other)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(_plain(self), dtype)

    def __reduce_ex__(self, protocol: object) -> Any:
        return type(self._value), (_plain(self),)

    def __getattr__(self, name: str) -> Any:
        getattr(self._value, name)  # asking for what a number lacks reveals nothing
        return getattr(_plain(self), name)


class _Integer(_Number):
    __slots__ = ()

    def __index__(self) -> int:
        return operator.index(_plain(self))


def _is_live(value: object) -> bool:
    return isinstance(value, _Number) and value._notes.is_open


def _value_of(value: Any) -> Any:
    return value._value if isinstance(value, _Number) else value


def _formula_of(value: Any) -> Any:
    return value._formula if _is_live(value) else _value_of(value) + 0  # a bool becomes an int


def _plain(value: Any) -> Any:
    if _is_live(value):
        value._notes.plain.append(value._formula)
    return _value_of(value)


def _fits_a_formula(value: Any) -> bool:
    number = _value_of(value)
    return isinstance(number, int | float) and abs(number) < 2**62


def _derived(value: Any, symbol: str, *operands: Any) -> Any:
    """`value`, which that operator made of the operands, with its formula if it can have one."""
    live = [operand for operand in operands if _is_live(operand)]
    terms = sum(operand._terms for operand in live) + 2
    if not live or terms > _MOST_TERMS or not all(map(_fits_a_formula, [value, *operands])):
        for operand in live:
            _plain(operand)
        return value
    kind = _Integer if isinstance(value, int) else _Number
    return kind(value, [symbol, *map(_formula_of, operands)], live[0]._notes, terms)


_ARITHMETIC = {"+": "add", "-": "sub", "*": "mul", "/": "truediv"}
_ARITHMETIC |= {"//": "floordiv", "%": "mod", "**": "pow"}
# Each comparison's function, and the one that holds for the swapped operands if it fails.
_COMPARISONS = {"<": ("lt", "<="), "<=": ("le", "<"), "==": ("eq", "!="), "!=": ("ne", "==")}


def _combine(symbol: str, a: Any, b: Any) -> Any:
    if not (isinstance(a, int | float) and isinstance(b, int | float)):
        return NotImplemented
    apply = getattr(operator, _ARITHMETIC[symbol])
    value = apply(_value_of(a), _value_of(b))
    if symbol == "**" and isinstance(value, int):
        if _is_live(b) or b > _MOST_TERMS:
            return apply(_plain(a), _plain(b))
        return functools.reduce(operator.mul, [a] * int(b), 1)
    if symbol in ("//", "%") and isinstance(value, float):
        return apply(_plain(a), _plain(b))
    return _derived(value, symbol, a, b)


def _compare(symbol: str, a: Any, b: Any) -> Any:
    if not (isinstance(a, int | float) and isinstance(b, int | float)):
        return NotImplemented
    name, opposite = _COMPARISONS[symbol]
    holds = getattr(operator, name)(_value_of(a), _value_of(b))
    fact = _derived(1, symbol, a, b) if holds else _derived(1, opposite, b, a)
    if _is_live(fact):
        fact._notes.conditions.append(fact._formula)
    return holds


def _define_operators() -> None:
    def define(name: str, method: Callable[..., Any]) -> None:
        setattr(_Number, f"__{name}__", method)

    for symbol, name in _ARITHMETIC.items():
        define(name, lambda a, b, symbol=symbol: _combine(symbol, a, b))
        define(f"r{name}", lambda b, a, symbol=symbol: _combine(symbol, a, b))
    for symbol, (name, _) in _COMPARISONS.items():
        define(name, lambda a, b, symbol=symbol: _compare(symbol, a, b))
    define("gt", lambda a, b: _compare("<", b, a))
    define("ge", lambda a, b: _compare("<=", b, a))

    bitwise = [
        side + name for name in ("and", "or", "xor", "lshift", "rshift") for side in ("", "r")
    ]
    for name in *bitwise, "invert", "rdivmod", "int", "float", "trunc", "round":
        define(name, _on_plain_numbers(name))
    for name in "hash", "repr", "str", "format":
        define(name, _on_plain_numbers(name))


def _on_plain_numbers(name: str) -> Callable[..., Any]:
    return lambda self, *others: getattr(_plain(self), f"__{name}__")(*map(_plain, others))


_define_operators()


class _Shape(Size):
    __slots__ = ()

    def numel(self) -> Any:
        return math.prod(self)


def followed_size(value: int, variable: int) -> Any:
    return _Integer(value, str(variable), _this_thread.notes)


followed_shape = _Shape


def plain_arguments(arguments: tuple[Any, ...]) -> tuple[tuple[Any, ...], list[Formula]]:
    """For a call of the compiled module: the arguments without formulas, and those formulas."""
    formulas: list[Formula] = []

    def plain(value: Any) -> Any:
        if isinstance(value, _Number):
            if _is_live(value):
                formulas.append(value._formula)
            return value._value
        if isinstance(value, slice):
            return slice(plain(value.start), plain(value.stop), plain(value.step))
        if type(value) in (tuple, list, Size, _Shape):
            return (Size if type(value) is _Shape else type(value))(map(plain, value))
        return value

    # A module hands its arguments on to Python, where they need their formulas.
    is_for_module = bool(arguments) and isinstance(arguments[0], Module)
    return arguments if is_for_module else plain(arguments), formulas


_builtin_len = builtins.len
_len_lock = threading.Lock()
_len_users = 0


def _followed_len(value: Any, /) -> int:
    is_tensor = isinstance(value, Tensor) and value.ndim > 0
    return value.size(0) if is_tensor else _builtin_len(value)


@contextlib.contextmanager
def _following_len() -> Iterator[None]:
    """Python makes a plain int of what `__len__` returns, so `len` itself has to stand aside."""
    global _len_users  # noqa: PLW0603
    with _len_lock:
        _len_users += 1
        builtins.len = _followed_len
    try:
        yield
    finally:
        with _len_lock:
            _len_users -= 1
            if _len_users == 0:
                builtins.len = _builtin_len


def call_following_sizes(
    model: Callable[..., Any], *arguments: Any
) -> tuple[Any, list[Formula], list[Formula]]:
    """The result, the conditions that held, and the formulas that became plain numbers."""
    notes = _this_thread.notes = _Notes()
    try:
        with _following_len():
            return model(*arguments), notes.conditions, notes.plain
    finally:
        notes.is_open = False
