"""Attention, written out: ONNX has no such op before opset 23."""

import math

import numpy as np

from rushlight._graph.onnx.builder import Node, Rules, Wire, positions_below


def _with_heads_of(query: Wire, x: Wire) -> Wire:
    """Repeats each head for those of the query that share it."""
    heads = query.size(-3)
    return x("Gather", positions_below(heads) / (heads / x.size(-3)), axis=x.rank - 3)


def _scale(node: Node) -> Wire:
    query = node.inputs[0]
    if "scale" in node.attributes:
        return node.wire("scale", np.float32)
    if (features := query.shape[-1]) is not None:
        return query.like(1 / math.sqrt(max(features, 1)))
    return query.size(-1).astype(np.float32)("Sqrt")("Reciprocal")


def _attention(node: Node) -> Wire:
    query, key, value = node.inputs[:3]
    swap_last = [*range(key.rank - 2), key.rank - 1, key.rank - 2]
    if node["enable_gqa"]:
        key, value = _with_heads_of(query, key), _with_heads_of(query, value)
    scores = query("MatMul", key("Transpose", perm=swap_last)) * _scale(node)

    mask = bias = node.optional(3)
    if mask is not None and mask.dtype == bool:
        bias = mask.choose(query.like(0), -math.inf)
    if node["is_causal"]:
        is_future = positions_below(key.size(-2)) > positions_below(query.size(-2))(
            "Unsqueeze", [1]
        )
        bias = is_future.choose(-math.inf, query.like(0) if bias is None else bias)
    weights = (scores if bias is None else scores + bias)("Softmax", axis=-1)
    result = weights("MatMul", value)
    if mask is None or bias is None:
        return result
    # The softmax of a row that sees no key is NaN.
    sees_none = bias("Expand", bias.builder.constant([1]))("ReduceMax", [-1]).equals(-math.inf)
    return sees_none.choose(0, result)


RULES: Rules = {"scaled_dot_product_attention": _attention}
