"""Which dtypes an exported op may have. The rules compute in float32 or in int64."""

from collections.abc import Iterable

from rushlight._core import dtype

_EXACT_IN_FLOAT64 = {
    *("input", "constant", "result", "full", "arange", "linspace", "convert"),
    *("reshape", "permute", "expand", "narrow", "select", "cat", "pad", "overwrite"),
    *("index", "index_put", "index_select", "gather", "scatter"),
}


def check_dtypes(op: str, dtypes: Iterable[dtype]) -> None:
    """Refuse an op whose operands or result the rules would get wrong."""
    allowed = {dtype.float32}
    if op not in ("linear", "matmul"):
        allowed |= {dtype.bool, dtype.uint8, dtype.int32, dtype.int64}
    if op in _EXACT_IN_FLOAT64:
        allowed.add(dtype.float64)
    for found in dtypes:
        if found not in allowed:
            raise NotImplementedError(
                f"export_onnx: cannot export '{op}' in {found.name}; "
                "convert the model and its example with .float()"
            )
