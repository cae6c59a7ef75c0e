"""`export_onnx`, which imports the optional `onnx` package only when it is called."""

import os
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any, BinaryIO

from rushlight._core import FrozenModel, _write_file, freeze


def export_onnx(
    model: Callable[..., Any], example: Any, path: str | os.PathLike[str] | BinaryIO, **options: Any
) -> None:
    """Write what `freeze` records, with its keywords, as ONNX. A `FrozenModel` needs no example."""
    if find_spec("onnx") is None:
        raise ImportError("export_onnx needs the onnx package: pip install onnx")
    from rushlight._graph.onnx import translate

    if not isinstance(model, FrozenModel):
        model = freeze(model, example, **options)
    elif options:
        raise TypeError(f"export_onnx: a frozen model already has its {', '.join(options)}")
    _write_file(path, translate(model).SerializeToString())
