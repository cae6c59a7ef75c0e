"""A module's hooks. The C++ Module calls these functions."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from rushlight._core import Tensor
from rushlight._core.autograd import is_grad_enabled
from rushlight._core.nn import Module
from rushlight.autograd import Function, FunctionContext, RemovableHandle

# A module has this attribute only while it has hooks, so that its layers fuse at other times.
_ATTRIBUTE = "_call_with_hooks"
Gradients = tuple[Tensor | None, ...]


class _Hook(NamedTuple):
    function: Callable[..., Any]
    with_kwargs: bool
    always_call: bool


class Hooks:
    """Calls a module with its hooks. Those of each kind have a number, and are in calling order."""

    def __init__(self) -> None:
        self.kinds: dict[str, dict[int, _Hook]] = {"pre": {}, "forward": {}, "backward": {}}
        self.added = 0

    def __call__(self, module: Module, /, *args: Any, **kwargs: Any) -> Any:
        # Copies, since a hook may remove itself.
        before, after, backward = (list(hooks.values()) for hooks in self.kinds.values())
        output = None
        try:
            for hook in before:
                args, kwargs = _before_forward(hook, module, args, kwargs)
            watch = _Watch(module, backward) if backward and is_grad_enabled() else None
            args = watch.enter(args) if watch else args
            output = module.forward(*args, **kwargs)
            while after:
                output = _after_forward(after.pop(0), module, args, kwargs, output)
        except Exception:
            for hook in after:
                if hook.always_call:
                    _after_forward(hook, module, args, kwargs, output)
            raise
        return watch.leave(args, output) if watch else output


def register(
    module: Module,
    kind: str,
    function: Callable[..., Any],
    prepend: bool,
    with_kwargs: bool = False,
    always_call: bool = False,
) -> RemovableHandle:
    hooks: Hooks = vars(module).setdefault(_ATTRIBUTE, Hooks())
    hooks.added = number = hooks.added + 1
    new, others = {number: _Hook(function, with_kwargs, always_call)}, hooks.kinds[kind]
    hooks.kinds[kind] = new | others if prepend else others | new
    owner = weakref.ref(module)

    def remove() -> None:
        if (held := owner()) is not None:
            own: Hooks = vars(held)[_ATTRIBUTE]
            del own.kinds[kind][number]
            if not any(own.kinds.values()):
                del vars(held)[_ATTRIBUTE]

    return RemovableHandle(remove)


def _before_forward(
    hook: _Hook, module: Module, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> tuple[tuple[Any, ...], dict[str, Any]]:
    result = (
        hook.function(module, args, kwargs) if hook.with_kwargs else hook.function(module, args)
    )
    if result is None:
        return args, kwargs
    if not hook.with_kwargs:
        return result if isinstance(result, tuple) else (result,), kwargs
    if not isinstance(result, tuple) or len(result) != 2:
        raise RuntimeError("a forward pre-hook with_kwargs must return None or (args, kwargs)")
    return result


def _after_forward(
    hook: _Hook, module: Module, args: tuple[Any, ...], kwargs: dict[str, Any], output: Any
) -> Any:
    result = hook.function(module, args, *[kwargs][: hook.with_kwargs], output)
    return output if result is None else result


class _Tap(Function):
    """Passes tensors on as they are, and their gradients through a function."""

    @staticmethod
    def forward(context: FunctionContext, tap: Callable[..., Any], *tensors: Tensor) -> Any:
        vars(context)["tap"] = tap
        return tensors

    @staticmethod
    def backward(context: FunctionContext, *gradients: Tensor) -> Any:
        return None, *vars(context)["tap"](gradients)


def _tapped(values: Sequence[Any], tap: Callable[[Gradients], Gradients]) -> tuple[Any, ...]:
    """`tap` gets a gradient for each value, which is None for those that have none."""
    count = len(values)
    places = [
        n for n, value in enumerate(values) if isinstance(value, Tensor) and value.requires_grad
    ]

    def tap_places(gradients: Gradients) -> list[Tensor | None]:
        given = dict(zip(places, gradients, strict=True))
        results = tap(tuple(map(given.get, range(count))))
        return [results[place] for place in places]

    tensors = _Tap.apply(tap_places, *(values[place] for place in places)) if places else ()
    replaced = dict(zip(places, tensors, strict=True))
    return tuple(replaced.get(place, value) for place, value in enumerate(values))


class _Watch:
    """The backward hooks of one call. They run once the gradients of its inputs are complete."""

    def __init__(self, module: Module, hooks: list[_Hook]) -> None:
        self._module, self._hooks = module, hooks
        self._of_outputs: Gradients | None = None

    def enter(self, args: tuple[Any, ...]) -> tuple[Any, ...]:
        args = _tapped(args, self._call_hooks)
        self._inputs, self._versions = len(args), self._versions_of(args)
        return args

    def leave(self, args: tuple[Any, ...], output: Any) -> Any:
        if self._versions_of(args) != self._versions:
            raise RuntimeError(
                f"{type(self._module).__name__} has a backward hook, so it cannot change its input "
                "in place"
            )
        if not isinstance(output, tuple):
            return _tapped([output], self._note_outputs)[0]
        parts = _tapped(output, self._note_outputs)
        return type(output)(*parts) if hasattr(output, "_fields") else parts

    @staticmethod
    def _versions_of(args: tuple[Any, ...]) -> list[int]:
        return [arg._version for arg in args if isinstance(arg, Tensor) and arg.requires_grad]

    def _note_outputs(self, gradients: Gradients) -> Gradients:
        self._of_outputs = gradients
        if not self._versions:  # no input wants a gradient, so nothing else will call them
            self._call_hooks((None,) * self._inputs)
        return gradients

    def _call_hooks(self, of_inputs: Gradients) -> Gradients:
        of_outputs, self._of_outputs = self._of_outputs, None
        if of_outputs is None:  # a pass through the gradients themselves
            return of_inputs
        for hook in self._hooks:
            result = hook.function(self._module, of_inputs, of_outputs)
            if result is not None and len(result) != len(of_inputs):
                raise RuntimeError(
                    f"a backward hook returned {len(result)} gradients for {len(of_inputs)} inputs"
                )
            of_inputs = of_inputs if result is None else tuple(result)
        return of_inputs
