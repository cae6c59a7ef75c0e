"""The settings that a resumed training must share with the checkpoint that overrides them."""

from typing import Any

from rushlight.optim import Optimizer


def recipe_of(optimizer: Optimizer, schedule: object, monitor: str) -> dict[str, Any]:
    is_named = isinstance(schedule, str)
    options = _options_of(optimizer)
    if not is_named and len(optimizer.state) > 0:  # the scheduler has been changing them
        options = {"lr": options.get("lr")}
    return options | {"monitor": monitor} | ({"schedule": schedule} if is_named else {})


def _options_of(optimizer: Optimizer) -> dict[str, Any]:
    """Each one's value, or its value in each group. A scheduled rate stands for its first one."""
    options: dict[str, list[Any]] = {}
    for group in map(dict, optimizer.param_groups):
        if "initial_lr" in group:
            group["lr"] = group.pop("initial_lr")
        for name, value in group.items():
            if name != "params" and isinstance(value, int | float | tuple):
                options.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in options.items()}


def check_same_recipe(
    given: dict[str, Any], first: dict[str, Any], loaded: Optimizer, has_callbacks: bool
) -> None:
    """An option may also have the value to which the training's own callbacks had changed it."""
    changed = _options_of(loaded)
    if not first:  # version 0.1.0 kept only the optimizer itself
        knows_rate = "initial_lr" in loaded.param_groups[0] or not has_callbacks
        first = {"lr": changed.get("lr")} if knows_rate else {}
    for name in sorted(given.keys() & first.keys()):
        if given[name] not in (first[name], changed.get(name)):
            raise ValueError(
                f"fit: the checkpoint's training has {name}={first[name]!r}, so it cannot resume "
                f"with {given[name]!r}; train the model further with another `out`"
            )
