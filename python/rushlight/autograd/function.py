"""Ops of your own."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np

from rushlight._core import Tensor, as_tensor, device, dtype, zeros
from rushlight._core.autograd import (
    announce_function,
    attach_history,
    is_grad_enabled,
)
from rushlight.autograd.grad_mode import no_grad


class FunctionContext:
    """Carries values from a Function's `forward` to its `backward`. Any attribute may be set."""

    def __init__(self, needs_input_grad: tuple[bool, ...]) -> None:
        self.needs_input_grad = needs_input_grad
        self.saved_tensors: tuple[Tensor | None, ...] = ()
        self._constants: tuple[Tensor, ...] = ()

    def save_for_backward(self, *tensors: Tensor | None) -> None:
        """Keep tensors as `saved_tensors`. Changing one in place before `backward` is an error."""
        self.saved_tensors = tensors

    def mark_non_differentiable(self, *outputs: Tensor) -> None:
        """Give these outputs no history."""
        self._constants = outputs


class Function:
    """An op of your own. Define two static methods, and call `apply` with the arguments.

    `forward(ctx, *arguments)` returns a tensor or a tuple of them. `backward(ctx, *gradients)` gets
    one gradient for each, and returns a gradient or None for each argument. Both may return NumPy
    arrays. If there is a `setup_context(ctx, arguments, result)`, `forward` takes no `ctx`.

    Under `create_graph`, the ops of `backward` are recorded. Saved arguments and outputs then have
    their history; any other value from `forward` is a constant.
    """

    forward: ClassVar[Callable[..., Any]]
    backward: ClassVar[Callable[..., Any]]
    setup_context: ClassVar[Callable[..., None] | None] = None

    @classmethod
    def apply(cls, *arguments: Any) -> Any:
        """Run `forward`, and record `backward` as its gradient."""
        announce_function(cls.__name__)
        needs = tuple(
            is_grad_enabled() and isinstance(a, Tensor) and a.requires_grad for a in arguments
        )
        learners = [argument for argument, needed in zip(arguments, needs, strict=True) if needed]
        versions = [tensor._version for tensor in learners]
        context = FunctionContext(needs)
        with no_grad():
            if cls.setup_context is None:
                result = cls.forward(context, *arguments)
            else:
                result = cls.forward(*arguments)
                cls.setup_context(context, arguments, result)
        if versions != [tensor._version for tensor in learners]:
            raise RuntimeError(
                f"{cls.__name__}.forward changed an argument that requires grad in place"
            )

        home = next((value.device for value in arguments if isinstance(value, Tensor)), None)
        outputs = [
            _from_numpy(value, _dtypes_of(arguments), home)
            for value in (result if isinstance(result, tuple) else [result])
        ]
        if learners:
            _Call(cls, context, arguments, outputs).attach(arguments, learners, outputs)
        return tuple(outputs) if isinstance(result, tuple) else outputs[0]


def _dtypes_of(arguments: Sequence[Any]) -> set[dtype]:
    return {value.dtype for value in arguments if isinstance(value, Tensor)}


def _from_numpy(value: Any, given: set[dtype], place: device | None = None) -> Any:
    if not isinstance(value, np.ndarray | np.generic):
        return value
    # As for any op, an array stays float64 only beside such a tensor.
    wanted = dtype.float64 if value.dtype == np.float64 and dtype.float64 in given else None
    return as_tensor(value.copy(), wanted, place)  # the function may reuse its array


class _Call:
    """One use of a Function."""

    def __init__(
        self,
        function: type[Function],
        context: FunctionContext,
        arguments: Sequence[Any],
        outputs: Sequence[Any],
    ) -> None:
        self.function = function
        self.context = context
        self.dtypes = _dtypes_of(arguments)
        self.zeros = [
            partial(zeros, output.shape, dtype=output.dtype, device=output.device)
            if isinstance(output, Tensor)
            else None
            for output in outputs
        ]
        self.differentiable = [
            index
            for index, output in enumerate(outputs)
            if isinstance(output, Tensor)
            and output.is_floating_point()
            and not any(output is constant for constant in context._constants)
        ]

    def attach(self, arguments: Sequence[Any], learners: list[Tensor], outputs: list[Any]) -> None:
        """Replace the differentiable outputs by tensors with a history."""
        if not self.differentiable:
            return
        results = [outputs[index] for index in self.differentiable]
        saved, self.context.saved_tensors = self.context.saved_tensors, ()  # the node keeps them
        places = {id(result): place for place, result in enumerate(results)}
        for argument in arguments:
            places.pop(id(argument), None)
        saved_results = [places.get(id(tensor)) for tensor in saved]
        results = attach_history(
            self.function.__name__, self.backward, learners, results, saved, saved_results
        )
        for index, result in zip(self.differentiable, results, strict=True):
            outputs[index] = result

    def backward(self, received: list[Tensor | None], saved: list[Tensor | None]) -> list[Any]:
        creates_graph = is_grad_enabled()
        given = dict(zip(self.differentiable, received, strict=True))
        upstream = [
            make() if make is not None and given.get(index) is None else given.get(index)
            for index, make in enumerate(self.zeros)
        ]
        self.context.saved_tensors = tuple(saved)
        try:
            result = self.function.backward(self.context, *upstream)
        finally:
            self.context.saved_tensors = ()

        needs = self.context.needs_input_grad
        gradients = result if isinstance(result, tuple | list) else (result,)
        if len(gradients) < len(needs) or any(
            extra is not None for extra in gradients[len(needs) :]
        ):
            raise RuntimeError(
                f"{self.function.__name__}.backward returned {len(gradients)} gradients "
                f"for {len(needs)} arguments"
            )
        wanted = [gradient for gradient, needed in zip(gradients, needs, strict=False) if needed]
        if creates_graph and any(isinstance(value, np.ndarray | np.generic) for value in wanted):
            raise NotImplementedError(
                f"{self.function.__name__}.backward returned a NumPy array, which has no history: "
                "create_graph=True needs gradients that are computed from tensors"
            )
        return [_from_numpy(gradient, self.dtypes) for gradient in wanted]
