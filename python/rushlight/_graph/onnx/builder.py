"""What the rules write ONNX with."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from rushlight import _core
from rushlight._graph.onnx.sizes import Sizes

Shape = tuple[int | None, ...]  # None for a size that follows a dynamic dimension
DType = np.dtype[Any]

_COMPARISONS = {"IsNaN", "Equal", "Less", "LessOrEqual", "Greater", "GreaterOrEqual"}
_POSITIONS = {"ArgMax", "ArgMin", "Shape", "Size"}


def numpy_dtype(dtype: _core.dtype) -> DType:
    return np.dtype(dtype.name)


class Builder:
    """Collects the nodes and the constants of an ONNX graph."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.initializers: list[onnx.TensorProto] = []
        self.sizes = Sizes(self)
        self._names: set[str] = set()

    def claim(self, name: str) -> str:
        """That name or, if it is taken, one like it."""
        while name in self._names:
            name = f"{name}_{len(self._names)}"
        self._names.add(name)
        return name

    def input(self, name: str, dtype: DType, shape: tuple[int | str, ...]) -> Wire:
        """`shape` has the names of its dynamic dimensions."""
        wire = Wire(self, self.claim(name), dtype)
        self.sizes.add_input(wire, shape)
        return wire

    def constant(self, values: Any, dtype: Any = None, name: str | None = None) -> Wire:
        array = np.asarray(values, dtype)
        name = self.claim(name or "constant")
        self.initializers.append(numpy_helper.from_array(array, name))
        return Wire(self, name, array.dtype, array.shape)

    def add(self, op: str, inputs: list[Wire], outputs: int = 1, **attributes: Any) -> list[str]:
        names = [self.claim(op) for _ in range(outputs)]
        self.nodes.append(helper.make_node(op, [wire.name for wire in inputs], names, **attributes))
        return names


@dataclass(frozen=True)
class Wire:
    """A value in the ONNX graph. `shape` is known only for the operands of a rule."""

    builder: Builder
    name: str
    dtype: DType
    shape: Shape = ()

    def __call__(self, op: str, *others: Any, **attributes: Any) -> Wire:
        """Apply an op. Operands that are no wires become constants: float32, or else int64."""
        operands = [self, *(self._wire(other) for other in others)]
        (name,) = self.builder.add(op, operands, **attributes)
        dtype = bool if op in _COMPARISONS else np.int64 if op in _POSITIONS else self.dtype
        return Wire(self.builder, name, np.dtype(dtype))

    def _wire(self, value: Any) -> Wire:
        if isinstance(value, Wire):
            return value
        is_real = np.asarray(value).dtype.kind == "f" and np.size(value) > 0
        return self.builder.constant(value, np.float32 if is_real else np.int64)

    def like(self, value: Any) -> Wire:
        """A wire as it is, or a number in this wire's dtype."""
        return value if isinstance(value, Wire) else self.builder.constant(value, self.dtype)

    @property
    def rank(self) -> int:
        return len(self.shape)

    def size(self, axis: int) -> Wire:
        """As a scalar."""
        return self("Shape")("Gather", axis)

    def astype(self, dtype: Any) -> Wire:
        if self.dtype == dtype:
            return self
        cast = self("Cast", to=helper.np_dtype_to_tensor_dtype(np.dtype(dtype)))
        return Wire(self.builder, cast.name, np.dtype(dtype), self.shape)

    def widened(self) -> Wire:
        """In a dtype that arithmetic ops take."""
        return self if self.dtype.kind == "f" else self.astype(np.int64)

    def choose(self, x: Any, y: Any) -> Wire:
        """x where this condition holds, and y elsewhere. One of the two is a wire."""
        model = x if isinstance(x, Wire) else y
        return Wire(self.builder, self("Where", model.like(x), model.like(y)).name, model.dtype)

    def equals(self, other: Any) -> Wire:
        return self("Equal", self.like(other))

    def is_nan(self) -> Wire:
        return self("IsNaN")

    def unwrapped(self) -> Wire:
        """As indices of which a negative one is an error. ONNX would count it from the end."""
        return (self < 0).choose(np.iinfo(np.int32).max, self)

    def zero_or_error(self, message: str) -> Wire:
        """An int64 zero, unless this condition holds. ONNX has no assertion, but checks indices."""
        name = self.builder.claim(message)
        return self.builder.constant([0])("Gather", self.astype(np.int64), name=name)

    def as_divisor(self) -> Wire:
        """Of integers, whose division by zero may end the process."""
        return self + self.equals(0).zero_or_error("integer division by zero")

    def __neg__(self) -> Wire:
        return self("Neg")

    def __abs__(self) -> Wire:
        return self("Abs")

    def __add__(self, other: Any) -> Wire:
        return self("Add", self.like(other))

    def __sub__(self, other: Any) -> Wire:
        return self("Sub", self.like(other))

    def __mul__(self, other: Any) -> Wire:
        return self("Mul", self.like(other))

    def __truediv__(self, other: Any) -> Wire:
        return self("Div", self.like(other))

    def __lt__(self, other: Any) -> Wire:
        return self("Less", self.like(other))

    def __gt__(self, other: Any) -> Wire:
        return self("Greater", self.like(other))


def positions_below(count: Wire) -> Wire:
    """0, 1, ... up to a scalar."""
    return count.like(0)("Range", count, 1)


@dataclass(frozen=True)
class Node:
    """A node of Rushlight's graph, with its operands already translated."""

    builder: Builder
    op: str
    operands: list[Wire | None]
    attributes: dict[str, Any]
    formulas: dict[str, list[Any]]
    shape: Shape
    dtype: DType

    @property
    def inputs(self) -> list[Wire]:
        """The operands that are present."""
        return [operand for operand in self.operands if operand is not None]

    def optional(self, place: int) -> Wire | None:
        return self.operands[place] if place < len(self.operands) else None

    def __getitem__(self, name: str) -> Any:
        """An attribute that ONNX needs as a constant."""
        if name in self.formulas:
            raise self.varies(name)
        return self.attributes[name]

    def wire(self, name: str, dtype: Any = np.int64) -> Wire:
        """An attribute that may follow the dynamic dimensions."""
        if name not in self.formulas:
            return self.builder.constant(self.attributes[name], dtype)
        first, *others = (self.builder.sizes.value_of(f).astype(dtype) for f in self.formulas[name])
        if not isinstance(self.attributes[name], list):
            return first
        return first("Unsqueeze", [0])("Concat", *(x("Unsqueeze", [0]) for x in others), axis=0)

    def fixed(self, sizes: Shape) -> list[int]:
        """Sizes that ONNX needs as constants."""
        if None in sizes:
            raise self.varies("the size of a kernel, or the number of channels")
        return [size for size in sizes if size is not None]

    def varies(self, what: str) -> NotImplementedError:
        return NotImplementedError(
            f"export_onnx: {what} of '{self.op}' follows a dynamic dimension, which ONNX cannot "
            "express; leave it out of dynamic_dims, or pass dynamic_batch=False"
        )


Rules = dict[str, Callable[[Node], Wire | tuple[Wire, ...]]]
