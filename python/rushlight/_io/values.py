"""The Python types that a file holds as a label and plainer contents."""

import os
from collections import deque, namedtuple
from collections.abc import Callable, Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from rushlight._core import FormatError, from_numpy
from rushlight._core.nn import Module


@lru_cache
def _named_tuple(*names: str) -> Any:
    return namedtuple("Fields", names, rename=True)


_DECODERS: dict[str, Callable[[Any], object]] = {
    "tuple": tuple,
    "named": lambda fields: _named_tuple(*fields)(*fields.values()),
    "set": set,
    "deque": lambda parts: deque(*parts),
    "integer": lambda digits: int(digits, 16),
    "bytes": lambda values: values.numpy().tobytes(),
    "path": lambda parts: Path(*parts),
    "string": lambda values: values.numpy().tobytes().decode(errors="surrogatepass"),
}
# How each NumPy dtype is stored. Those that tensors lack are widened, or wrap around and back.
_STORED_DTYPES = {
    **{name: name for name in ["bool", "uint8", "int32", "int64", "float32", "float64"]},
    **dict.fromkeys(["int8", "int16", "uint16"], "int32"),
    **dict.fromkeys(["uint32", "uint64"], "int64"),
    "float16": "float32",
}


def encode(value: object, path: Iterable[object]) -> tuple[str, object]:
    """The label and the contents of what C++ does not know. `path` leads to it, for errors."""
    match value:
        case tuple() if hasattr(value, "_asdict"):
            return "named", value._asdict()
        case deque():
            return "deque", [list(value), value.maxlen]
        case tuple():
            return "tuple", list(value)
        case set():
            return "set", list(value)
        case Mapping():
            return "", dict(value)
        case int():  # beyond 64 bits
            return "integer", hex(value)
        case bytes():
            return "bytes", from_numpy(np.frombuffer(value, np.uint8))
        case str():  # not UTF-8, as a file's name may be
            return "string", encode(value.encode(errors="surrogatepass"), path)[1]
        case os.PathLike():
            return "path", [os.fspath(value)]
        case np.generic() if value.dtype.name in _STORED_DTYPES:
            return "", value.item()
        case np.ndarray() if value.dtype.name in _STORED_DTYPES:
            stored = np.require(value, _STORED_DTYPES[value.dtype.name], "A")
            return f"array:{value.dtype.name}", from_numpy(stored)
    place = "".join(f"[{key!r}]" for key in path) or "the value"
    kind = f"an array of {value.dtype}" if isinstance(value, np.ndarray) else type(value).__name__
    advice = "; save its state_dict()" if hasattr(value, "state_dict") else ""
    advice += ", or call its save()" if isinstance(value, Module) else ""
    raise TypeError(
        f"{place} is {kind}, but only tensors and plain values can be saved or frozen{advice}"
    )


def decode(label: str, contents: Any) -> object:
    """The inverse of `encode`."""
    try:
        if (dtype := label.removeprefix("array:")) in _STORED_DTYPES:
            return contents.numpy().astype(dtype, copy=False)
        return _DECODERS[label](contents)
    except (AttributeError, KeyError, TypeError, ValueError) as error:
        raise FormatError(f"the file holds a damaged or unknown value, '{label}'") from error


def class_names(model: object, given: Iterable[object] | None) -> list[str]:
    """The names that were given, or else the model's attribute `classes`, if it holds strings."""
    if isinstance(given, str):
        raise TypeError(f"classes must be a list of names, but got the one string {given!r}")
    if given is None:
        known = getattr(model, "classes", None)
        is_list = isinstance(known, list | tuple) and all(isinstance(name, str) for name in known)
        given = known if is_list and known else []
    return [str(name).encode(errors="replace").decode() for name in given]
