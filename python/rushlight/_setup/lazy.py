"""The parts of the package that are imported on first use, so that `import rushlight` is quick."""

import importlib
import sys
from collections.abc import Callable, Iterable

_MODULES = ["data", "distributed", "models", "report", "training"]
_OF_TRAINING = ["evaluate", "fit", "predict"]


def lazy_names(package: str) -> tuple[Callable[[str], object], Callable[[], list[str]]]:
    """The package's `__getattr__` and `__dir__`."""

    def find(name: str) -> object:
        if name in _OF_TRAINING:
            return getattr(find("training"), name)
        if name not in _MODULES:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        return importlib.import_module(f"{package}.{name}")

    return find, lambda: sorted({*vars(sys.modules[package]), *_MODULES, *_OF_TRAINING})


def exported_names(present: Iterable[str]) -> list[str]:
    """The package's `__all__`, from the names that it has without these parts."""
    public = {name for name in present if not name.startswith("_") and name != "TYPE_CHECKING"}
    return sorted({*public, "data", "distributed", *_OF_TRAINING})
