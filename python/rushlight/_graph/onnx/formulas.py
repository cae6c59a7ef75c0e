"""The element-wise ops. cpp/src/backend/formulas.h defines them."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np
import onnx

from rushlight._core import FrozenModel
from rushlight._graph.onnx.builder import Node, Rules, Wire


def _at_least(x: Wire, low: float) -> Wire:
    return x("Max", x.like(low))


def _log1p(x: Wire) -> Wire:
    # Dividing by what was really added to 1 makes up for the rounding of that sum.
    total = x + 1
    added = total - 1
    return added.equals(x).choose(total("Log"), added.equals(0).choose(x, total("Log") * x / added))


def _softplus(x: Wire) -> Wire:
    return _at_least(x, 0) + _log1p((-abs(x))("Exp"))


def _sigmoid(x: Wire) -> Wire:
    # A runtime's own Sigmoid may be accurate only to 1e-7 of 1, and so be 0 from about -17 on.
    return ((-x)("Exp") + 1)("Reciprocal")


def _elu(x: Wire, p: Wire) -> Wire:
    # Unlike exp(x) - 1, this form keeps its digits near 0.
    tangent = (x * 0.5)("Tanh")
    return (x > 0).choose(x, p * tangent * -2 / (tangent - 1))


def _sign(x: Wire) -> Wire:
    return x.is_nan().choose(0, x("Sign")) if x.dtype.kind == "f" else x("Sign")


def _divisor(y: Wire, x: Wire) -> Wire:
    """A zero is no error if there is nothing to divide."""
    return x("Size").equals(0).choose(1, y).as_divisor()


def _remainder(x: Wire, y: Wire) -> Wire:
    if x.dtype.kind != "f":
        return x("Mod", _divisor(y, x))
    rest = x("Mod", y, fmod=1)
    return (rest("Sign") * y("Sign") < 0).choose(rest + y, rest)


def _floor_divide(x: Wire, y: Wire) -> Wire:
    whole = x - _remainder(x, y)
    if x.dtype.kind != "f":
        return whole / _divisor(y, x)
    return y.equals(0).choose(x / y, (whole / y)("Round"))


def _huber(x: Wire, y: Wire, p: Wire, q: Wire) -> Wire:
    error = abs(x - y)
    return q * (error < p).choose(error * error * 0.5, p * (error - p * 0.5))


def _binary_cross_entropy(x: Wire, y: Wire) -> Wire:
    return (y - 1) * _at_least(_log1p(-x), -100) - y * _at_least(x("Log"), -100)


def _same(op: str) -> Callable[..., Wire]:
    return lambda x, *others: x(op, *others)


def _rounding(op: str) -> Callable[..., Wire]:
    return lambda x: x(op) if x.dtype.kind == "f" else x


# A formula that ONNX has under the same name needs a rule only where the two differ.
_NAMED_ALIKE = [
    name
    for name, (*_, is_formula) in FrozenModel._ops().items()
    if is_formula and onnx.defs.has(name.title())
]

# Each takes the operands, and then the constants p and q if the formula has them.
_FORMULAS: dict[str, Callable[..., Wire]] = {
    **{name: _same(name.title()) for name in _NAMED_ALIKE},
    **{name: _rounding(name.title()) for name in ["floor", "ceil", "round"]},
    "maximum": _same("Max"),
    "minimum": _same("Min"),
    "bitwise_and": _same("BitwiseAnd"),
    "bitwise_or": _same("BitwiseOr"),
    "bitwise_xor": _same("BitwiseXor"),
    "eq": _same("Equal"),
    "ne": lambda x, y: x.equals(y)("Not"),
    "lt": _same("Less"),
    "le": _same("LessOrEqual"),
    "gt": _same("Greater"),
    "ge": _same("GreaterOrEqual"),
    "square": lambda x: x * x,
    "cube": lambda x: x * x * x,
    "rsqrt": lambda x: x("Sqrt")("Reciprocal"),
    "log1p": _log1p,
    "sign": _sign,
    "sigmoid": _sigmoid,
    "elu": _elu,
    "relu": lambda x: x("Relu") if x.dtype.kind == "f" else _at_least(x, 0),
    "clamp": _same("Clip"),
    "silu": lambda x: x * _sigmoid(x),
    "softplus": lambda x, p, q: (p * x > q).choose(x, _softplus(p * x) / p),
    "gelu": lambda x: x * ((x / math.sqrt(2))("Erf") + 1) * 0.5,
    "gelu_tanh": lambda x, p, q: x * _sigmoid(x * (p + q * x * x)),
    "floor_divide": _floor_divide,
    "remainder": _remainder,
    "weighted_sum": lambda x, y, p, q: p * x + q * y,
    "squared_error": lambda x, y: (x - y) * (x - y),
    "absolute_error": lambda x, y: abs(x - y),
    "huber": _huber,
    "logit_cross_entropy": lambda x, y: _at_least(x, 0) - x * y + _softplus(-abs(x)),
    "binary_cross_entropy": _binary_cross_entropy,
}


def _translate(formula: Callable[..., Wire], node: Node) -> Wire:
    is_real = node.dtype.kind == "f" or any(x.dtype.kind == "f" for x in node.inputs)
    operands = [x.astype(np.float32 if is_real else np.int64) for x in node.inputs]
    constants = [node.wire(name, np.float32) for name in "pq" if name in node.attributes]
    return formula(*operands, *constants)


def _leaky_relu(node: Node) -> Wire:
    return node.inputs[0].astype(np.float32)("LeakyRelu", alpha=node["p"])


def _where(node: Node) -> Wire:
    x, y, condition = node.inputs
    return condition.choose(x.astype(node.dtype).widened(), y.astype(node.dtype).widened())


RULES: Rules = {
    **{name: partial(_translate, formula) for name, formula in _FORMULAS.items()},
    "leaky_relu": _leaky_relu,
    "where": _where,
}
