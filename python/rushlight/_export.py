"""`export_onnx`, which imports the optional `onnx` package only when it is called."""

from __future__ import annotations

import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

from rushlight._core import FrozenModel, _write_atomically, freeze


def export_onnx(
    model: Callable[..., Any],
    example: Any,
    path: str | os.PathLike[str],
    *,
    dynamic_batch: bool = True,
) -> None:
    """Write what `freeze` records as an ONNX file. A `FrozenModel` needs no example."""
    if find_spec("onnx") is None:
        raise ImportError("export_onnx needs the onnx package: pip install 'rushlight[onnx]'")
    from rushlight._onnx import translate

    if not isinstance(model, FrozenModel):
        model = freeze(model, example, dynamic_batch=dynamic_batch)
    _write_atomically(path, translate(model).SerializeToString())
