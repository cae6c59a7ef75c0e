"""What a row of the op table is. table.py holds the rows."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F
from tests.ops import reference as ref

# Around every vector width: 4, 8 and 16 lanes.
LENGTHS = [1, 3, 4, 5, 7, 8, 9, 15, 16, 17, 31, 33, 65]


@dataclass(frozen=True)
class Input:
    shape: tuple
    draw: Callable
    differentiable: bool = True


def normal(*shape, mean=0):
    return Input(shape, lambda random: random.normal(mean, 1, shape).astype(np.float32))


def between(low, high, *shape):
    return Input(shape, lambda random: random.uniform(low, high, shape).astype(np.float32))


def positive(*shape):
    return between(0.5, 2, *shape)


def integers(low, high, *shape, dtype=np.int64):
    return Input(shape, lambda random: random.integers(low, high, shape).astype(dtype), False)


def fixed(operand):
    return replace(operand, differentiable=False)


@dataclass(frozen=True)
class Case:
    name: str
    op: Callable
    reference: Callable
    inputs: list


CASES = []


def case(name, op, reference, *inputs, **options):
    """An input is an Input, or the shape of a normal one. Options go to both functions."""
    inputs = [item if isinstance(item, Input) else normal(*item) for item in inputs]
    details = ["x".join(map(str, item.shape)) for item in inputs] + [
        f"{k}={v}" for k, v in options.items()
    ]
    label = "-".join([name, *details]).replace(" ", "")
    CASES.append(
        Case(label, lambda *xs: op(*xs, **options), lambda *xs: reference(*xs, **options), inputs)
    )


def same(name, function, *inputs):
    """For expressions that read the same on tensors and arrays."""
    case(name, function, function, *inputs)


def functional(name, *inputs, **options):
    case(name, getattr(F, name), getattr(ref, name), *inputs, **options)


def with_parameters(layer, *names, then=()):
    """The layer as a function of its input and of the named parameters."""

    def run(x, *parameters):
        for name, parameter in zip(names, parameters, strict=True):
            setattr(
                layer,
                name,
                parameter if type(parameter) is nn.Parameter else nn.Parameter(parameter),
            )
        return nn.Sequential(layer, *then).to(x.device, x.dtype)(x)

    return run


def in_sequence(norm, *others):
    """A norm and the layers after it, which a Sequential may fuse."""
    return with_parameters(norm, "weight", "bias", then=others)


def seeded(function):
    def run(*arguments):
        rl.manual_seed(1)
        return function(*arguments)

    return run


def assigned(x, values, key):
    result = x * 1
    result[key] = values
    return result
