"""The ops that make, move, select and reduce values."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial, reduce

import numpy as np

from rushlight._graph.onnx.builder import Node, Rules, Wire


def _transposed(x: Wire, order: Sequence[int]) -> Wire:
    return x if list(order) == sorted(order) else x("Transpose", perm=list(map(int, order)))


def _arange(node: Node) -> Wire:
    dtype = np.float64 if node.dtype.kind == "f" else np.int64
    return node.wire("start", dtype)("Range", node.wire("end", dtype), node.wire("step", dtype))


def _linspace(node: Node) -> Wire:
    start, end, steps = (node.wire(name, np.float64) for name in ("start", "end", "steps"))
    counted = steps.like(0)("Range", steps, steps.like(1))
    return start + (end - start) * counted / (steps - 1)("Max", steps.like(1))


def _reshape(node: Node) -> Wire:
    if node.shape.count(None) > 1 or 0 in node.shape:
        shape = node.wire("shape") if None in node.shape else node.shape
        return node.inputs[0]("Reshape", shape, allowzero=1)
    return node.inputs[0]("Reshape", [-1 if size is None else size for size in node.shape])


def _expand(node: Node) -> Wire:
    # To ONNX, a size of 1 says what -1 says here: keep it.
    return node.inputs[0]("Expand", abs(node.wire("shape")) if None in node.shape else node.shape)


def _span(node: Node) -> tuple[Wire, Wire, Wire]:
    start, step = node.wire("start"), node.wire("step")
    return start, start + node.wire("length") * step, step


def _narrow(node: Node) -> Wire:
    start, end, step = _span(node)
    if node["step"] < 0:  # a negative end would count from the back
        end = (end < 0).choose(np.iinfo(np.int64).min, end)
    start, end, step = (bound("Unsqueeze", [0]) for bound in (start, end, step))
    return node.inputs[0]("Slice", start, end, [node["dim"]], step)


def _cat(node: Node) -> Wire:
    first, *others = (part.astype(node.dtype) for part in node.inputs)
    return first("Concat", *others, axis=node["dim"])


def _wrapped(x: Wire, widths: Wire, node: Node) -> Wire:
    """Pads the positions along each axis, since ONNX Runtime cannot wrap an empty batch."""
    sizes, rank = x("Shape"), x.rank
    for axis in range(rank):
        if node["before"][axis] or node["after"][axis]:
            positions = sizes.like(0)("Range", sizes("Gather", axis), 1)
            sources = positions("Pad", widths("Gather", [axis, rank + axis]), mode="wrap")
            x = x("Gather", sources, axis=axis)
    return x


def _pad(node: Node) -> Wire:
    x = node.inputs[0].widened()
    widths = node.wire("before")("Concat", node.wire("after"), axis=0)
    mode = node.attributes.get("mode", "constant")
    if mode == "circular":
        return _wrapped(x, widths, node)
    value = node.wire("value", np.float64).astype(node.dtype).astype(x.dtype)
    return x("Pad", widths, value, mode="edge" if mode == "replicate" else mode)


class _Subscript:
    """Indices of some axes. ONNX indexes the first axes, and puts the indices' own axes first."""

    def __init__(self, x: Wire, dims: list[int], indices: list[Wire], in_place: bool) -> None:
        self.x = x
        self.order = [*dims, *(axis for axis in range(x.rank) if axis not in dims)]
        own = max(index.rank for index in indices)
        place = dims[0] if in_place else 0
        rest = list(range(own, own + x.rank - len(dims)))
        self.result_order = [*rest[:place], *range(own), *rest[place:]]
        common = reduce(Wire.__add__, indices)("Shape")
        first, *others = (index("Expand", common)("Unsqueeze", [-1]) for index in indices)
        self.coordinates = first("Concat", *others, axis=-1)

    def read(self) -> Wire:
        taken = _transposed(self.x, self.order)("GatherND", self.coordinates)
        return _transposed(taken, self.result_order)

    def written(self, values: Wire) -> Wire:
        updates = _transposed(values, np.argsort(self.result_order).tolist())
        result = _transposed(self.x, self.order)("ScatterND", self.coordinates, updates)
        return _transposed(result, np.argsort(self.order).tolist())


def _index(node: Node) -> Wire:
    x, *indices = node.inputs
    return _Subscript(x, node["dims"], indices, node["in_place_of_dims"]).read()


def _index_put(node: Node) -> Wire:
    x, values, *indices = node.inputs
    return _Subscript(x, node["dims"], indices, node["in_place_of_dims"]).written(values)


def _overwrite(node: Node) -> Wire:
    x, values = node.inputs
    start, end, step = _span(node)
    positions = replace(start("Range", end, step), shape=(None,))
    return _Subscript(x, [node["dim"]], [positions], True).written(values)


def _scatter(node: Node) -> Wire:
    x, values, indices = node.inputs
    reduction = "add" if node["accumulate"] else "none"
    return x.widened()(
        "ScatterElements",
        indices.unwrapped(),
        values.widened(),
        axis=node["dim"],
        reduction=reduction,
    )


def _along_dim(op: str, node: Node) -> Wire:
    x, *indices = node.inputs
    return x(op, *map(Wire.unwrapped, indices), axis=node["dim"])


def _reduce(op: str, node: Node, x: Wire | None = None) -> Wire:
    x = x or node.inputs[0].widened()
    return x(op, node["dims"], keepdims=int(node["keepdim"])) if node["dims"] else x


def _mean(node: Node) -> Wire:
    x = node.inputs[0]
    if all(x.shape[dim] for dim in node["dims"]):
        return _reduce("ReduceMean", node)
    # ONNX leaves the mean of nothing open. It is NaN.
    count = x("Shape")("Gather", node["dims"])("ReduceProd", keepdims=0)
    return _reduce("ReduceSum", node) / count.astype(x.dtype)


def _nan_marks(node: Node) -> Wire:
    """ONNX leaves open what an ordering makes of NaN, so rules look for it themselves."""
    return node.inputs[0].is_nan().astype(np.float32)


def _extreme(op: str, node: Node) -> Wire:
    extreme = _reduce(op, node)
    if node.dtype.kind != "f":
        return extreme
    return (_reduce("ReduceMax", node, _nan_marks(node)) > 0).choose(np.nan, extreme)


def _locate(op: str, node: Node) -> Wire:
    def located(op: str, x: Wire) -> Wire:
        if len(node["dims"]) == 1:
            return x(op, axis=node["dims"][0], keepdims=int(node["keepdim"]))
        return x("Reshape", [-1])(op)("Reshape", node.shape)

    place = located(op, node.inputs[0].widened())
    if node.inputs[0].dtype.kind != "f":
        return place
    marks = _nan_marks(node)
    return (_reduce("ReduceMax", node, marks) > 0).choose(located("ArgMax", marks), place)


def _argtopk(node: Node) -> Wire:
    keys = node.inputs[0].widened()
    if keys.dtype == np.float32:  # NaN comes after infinity, for which float64 has room
        wide = keys.astype(np.float64)
        keys = keys.is_nan().choose(np.inf, wide("Min", wide.like(1e300)))
    operands = [keys, node.wire("k")("Unsqueeze", [0])]
    _, indices = node.builder.add(
        "TopK", operands, outputs=2, axis=node["dim"], largest=int(node["largest"])
    )
    return Wire(node.builder, indices, np.dtype(np.int64))


def _topk(node: Node) -> tuple[Wire, Wire]:
    indices = _argtopk(node)
    return node.inputs[0]("GatherElements", indices, axis=node["dim"]), indices


def _full(node: Node) -> Wire:
    value = node.wire("value", type(node.attributes["value"])).astype(node.dtype)
    return value("Expand", node.wire("shape")) if node.shape else value


RULES: Rules = {
    "full": _full,
    "arange": _arange,
    "linspace": _linspace,
    "reshape": _reshape,
    "permute": lambda node: _transposed(node.inputs[0], node["dims"]),
    "expand": _expand,
    "narrow": _narrow,
    "select": lambda node: node.inputs[0]("Gather", node.wire("index"), axis=node["dim"]),
    "convert": lambda node: node.inputs[0],  # every result is cast to its node's dtype
    "cat": _cat,
    "pad": _pad,
    "overwrite": _overwrite,
    "index": _index,
    "index_put": _index_put,
    "index_select": partial(_along_dim, "Gather"),
    "gather": partial(_along_dim, "GatherElements"),
    "scatter": _scatter,
    "sum": partial(_reduce, "ReduceSum"),
    "mean": _mean,
    "amax": partial(_extreme, "ReduceMax"),
    "amin": partial(_extreme, "ReduceMin"),
    "argmax": partial(_locate, "ArgMax"),
    "argmin": partial(_locate, "ArgMin"),
    "cumsum": lambda node: node.inputs[0].widened()("CumSum", node["dim"]),
    "topk": _topk,
    "argtopk": _argtopk,
    "softmax": partial(_along_dim, "Softmax"),
    "log_softmax": partial(_along_dim, "LogSoftmax"),
}
