"""Products, sliding windows, norms and the loss over classes."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from rushlight._graph.onnx.builder import Node, Rules, Shape, Wire, positions_below


def _linear(node: Node) -> Wire:
    x, weight, *bias = node.inputs
    if x.rank == 2:
        return x("Gemm", weight, *bias, transB=1)
    product = x("MatMul", weight("Transpose"))
    return product + bias[0] if bias else product


class _Images:
    """A node's input as a batch, even if it is a single image, and the sizes of its two ends."""

    def __init__(self, node: Node, axes: int) -> None:
        self.node = node
        self.axes = axes
        source = node.inputs[0]
        self.is_single = source.rank == axes + 1
        self.x = source("Unsqueeze", [0]) if self.is_single else source
        self.sizes = source.shape[-axes:]
        self.new_sizes = node.shape[-axes:]

    def __getitem__(self, name: str) -> list[int]:
        """An attribute that holds (height, width)."""
        return list(self.node[name][-self.axes :])

    def padded(self, before: list[int], after: list[int], value: float) -> Wire:
        return self.x("Pad", [0, 0, *before, 0, 0, *after], float(value))

    def reach(self, kernel: list[int]) -> list[int]:
        """How far a window reaches beyond its first tap."""
        return [(k - 1) * d for k, d in zip(kernel, self["dilation"], strict=True)]

    def new_size(self, axis: int) -> Wire:
        """From the attribute `size`, which has one value for each axis or one for all."""
        return self.node.wire("size")("Gather", axis % len(self.node.attributes["size"]))


def _whole_factors(sizes: Shape, multiples: Shape) -> list[int] | None:
    """If all are fixed, and each of the sizes divides its multiple."""
    pairs = list(zip(sizes, multiples, strict=True))
    factors = [large // small for small, large in pairs if small and large and large % small == 0]
    return factors if len(factors) == len(pairs) else None


def _on_images(rule: Callable[[_Images], Wire], axes: int | None, node: Node) -> Wire:
    images = _Images(node, axes or len(node.shape) - 2)
    result = rule(images)
    return result("Squeeze", [0]) if images.is_single else result


def _convolution(images: _Images) -> Wire:
    node = images.node
    _, weight, *bias = node.inputs
    kernel = node.fixed(weight.shape[2:])
    if node["padding"] == "same":
        before = [reach // 2 for reach in images.reach(kernel)]
        after = [reach - reach // 2 for reach in images.reach(kernel)]
    else:
        before = after = images["padding"]
    options = {
        "strides": images["stride"],
        "dilations": images["dilation"],
        "group": node["groups"],
    }
    if node.op == "conv_transpose2d":
        options["output_padding"] = images["output_padding"]
        return images.x("ConvTranspose", weight, *bias, pads=before + after, **options)
    if node["padding_value"] == 0:
        return images.x("Conv", weight, *bias, pads=before + after, **options)
    return images.padded(before, after, node["padding_value"])("Conv", weight, *bias, **options)


def _pooling_of_one_window(images: _Images) -> Wire:
    """As in `avg_pool2d(x, x.shape[2:])`, whose kernel ONNX cannot take."""
    node = images.node
    is_plain = not any(images["padding"]) and max(images["dilation"]) == 1
    if not is_plain or set(images.new_sizes) != {1}:
        raise node.varies("the kernel")
    ends = node.wire("kernel")("Slice", [-images.axes], [2])
    window = images.x("Slice", [0] * images.axes, ends, list(range(2, 2 + images.axes)))
    return window("GlobalAveragePool" if node.op == "avg_pool2d" else "GlobalMaxPool")


def _padding_after(rounding: str, before: int, stride: int, reach: int) -> int:
    """With which rounding down gives as many windows as `rounding` does, at any size."""
    return {"floor": before, "ceil": min(before + stride - 1, reach), "clipped": reach}[rounding]


def _pooling(images: _Images) -> Wire:
    """Uneven padding stands in for every kind of rounding, on which runtimes disagree."""
    node = images.node
    if "kernel" in node.formulas:
        return _pooling_of_one_window(images)
    kernel, before = images["kernel"], images["padding"]
    after = [
        _padding_after(node["rounding"], *sweep)
        for sweep in zip(before, images["stride"], images.reach(kernel), strict=True)
    ]
    options = {"kernel_shape": kernel, "strides": images["stride"]}
    if max(images["dilation"]) > 1:
        options["dilations"] = images["dilation"]
    if node.op != "avg_pool2d":
        if "dilations" in options:  # its padding may exceed the kernel, which ONNX forbids
            return images.padded(before, after, -math.inf)("MaxPool", **options)
        return images.x("MaxPool", pads=before + after, **options)

    counts = node["count_padding"]
    if not counts or all(end <= start for start, end in zip(before, after, strict=True)):
        return images.x("AveragePool", pads=before + after, count_include_pad=counts, **options)
    # The padding counts, but not what a window has beyond it.
    beyond = [max(end - start, 0) for start, end in zip(before, after, strict=True)]
    return images.padded(before, before, 0)("AveragePool", pads=[0, 0, *beyond], **options)


def _adaptive_pooling(images: _Images) -> Wire:
    x = images.x
    if images.new_sizes == (1, 1):
        return x("GlobalAveragePool")
    if kernel := _whole_factors(images.new_sizes, images.sizes):
        return x("AveragePool", kernel_shape=kernel, strides=kernel)
    for axis in 2, 3:
        size, new_size = x.size(axis), images.new_size(axis - 2)
        outputs = positions_below(new_size)("Unsqueeze", [1])
        starts = outputs * size / new_size
        counts = ((outputs + 1) * size + new_size - 1) / new_size - starts
        steps = positions_below(counts("ReduceMax", keepdims=0))
        windows = (steps < counts).choose(starts + steps, size)  # short ones fill up with a zero
        taken = x("Pad", [0, 1], 0.0, [axis])("Gather", windows, axis=axis)
        divisors = counts if axis == 2 else counts("Transpose")
        x = taken("ReduceSum", [axis + 1], keepdims=0) / divisors.astype(np.float32)
    return x


def _nearest(size: Wire, new_size: Wire, factor: float | None) -> Wire:
    """The position that each output takes, with the op's own rounding."""
    step = size.astype(np.float64) / new_size.astype(np.float64)
    is_exact = new_size("Mod", size).equals(0)
    if factor is not None and not factor.is_integer():
        is_exact = new_size.equals(size)("Or", new_size.equals(size * 2))
        step = is_exact.choose(step, 1 / factor)
    outputs = positions_below(new_size)
    scaled = (outputs.astype(np.float32) * step.astype(np.float32)).astype(np.int64)
    return is_exact.choose(outputs * size / new_size, scaled("Min", size - 1))


def _interpolation(images: _Images) -> Wire:
    x, given = images.x, images.node["scale_factor"]
    factors = [float(given[axis % len(given)]) for axis in range(images.axes)] if given else []
    blocks = factors or _whole_factors(images.sizes, images.new_sizes)
    if blocks and all(block % 1 == 0 for block in blocks):
        options = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return x("Resize", x.like([]), x.like([1, 1, *blocks]), **options)
    for axis in range(images.axes):
        size, factor = x.size(2 + axis), factors[axis] if factors else None
        new_size = (
            (size.astype(np.float64) * factor).astype(np.int64) if factor else images.new_size(axis)
        )
        x = x("Gather", _nearest(size, new_size, factor), axis=2 + axis)
    return x


def _finished(node: Node, normal: Wire, scale: Wire | None, shift: Wire | None) -> Wire:
    per_channel = [-1] + [1] * (len(node.shape) - 2)
    if scale is not None:
        normal *= scale("Reshape", per_channel)
    if shift is not None:
        normal += shift("Reshape", per_channel)
    if node["slope"] == 1:
        return normal
    return normal("Relu") if node["slope"] == 0 else normal("LeakyRelu", alpha=node["slope"])


def _batch_norm(node: Node) -> Wire:
    x = node.inputs[0]
    scale, shift, mean, variance = map(node.optional, range(1, 5))
    if mean is None:
        axes = [axis for axis in range(x.rank) if axis != 1]
        centred = x - x("ReduceMean", axes)
        deviation = ((centred * centred)("ReduceMean", axes) + node["eps"])("Sqrt")
        return _finished(node, centred / deviation, scale, shift)
    ones = np.ones(node.fixed(x.shape[1:2]))
    operands = scale or ones, shift or 0 * ones, mean, variance
    return _finished(node, x("BatchNormalization", *operands, epsilon=node["eps"]), None, None)


def _group_norm(node: Node) -> Wire:
    x = node.inputs[0]
    (channels,) = node.fixed(x.shape[1:2])
    group_size = min(node["group_size"], channels)
    groups, rest = divmod(channels, group_size)

    def normalised(part: Wire, count: int, size: int) -> Wire:
        # In an empty batch, a length of -1 could be any.
        if None in x.shape[2:]:
            length = x("Shape", start=2)("ReduceProd") * size
            shape = x("Shape", end=1)("Concat", [count], length, axis=0)
            rows = part("Reshape", shape, allowzero=1)
        else:
            rows = part("Reshape", [0, count, size * math.prod(node.fixed(x.shape[2:]))])
        normal = rows("InstanceNormalization", np.ones(count), np.zeros(count), epsilon=node["eps"])
        return normal("Reshape", part("Shape"), allowzero=1)

    if rest == 0:
        normal = normalised(x, groups, group_size)
    else:
        whole = normalised(x("Slice", [0], [channels - rest], [1]), groups, group_size)
        short = normalised(x("Slice", [channels - rest], [channels], [1]), 1, rest)
        normal = whole("Concat", short, axis=1)
    return _finished(node, normal, node.optional(1), node.optional(2))


def _rms_norm(node: Node) -> Wire:
    x, weight = node.inputs[0], node.optional(1)
    normal: Wire = x / ((x * x)("ReduceMean", [1]) + node["eps"])("Sqrt")
    return normal if weight is None else normal * weight


def _nll_loss(node: Node) -> Wire:
    scores, labels, *weights = node.inputs
    is_single = scores.rank == 1
    if is_single:
        scores, labels = scores("Unsqueeze", [0]), labels("Unsqueeze", [0])
    options = {name: node[name] for name in ("ignore_index", "reduction")}
    labels = labels.widened()
    labels = labels.equals(node["ignore_index"]).choose(labels, labels.unwrapped())
    losses = scores("NegativeLogLikelihoodLoss", labels, *weights, **options)
    return losses("Squeeze") if is_single else losses


RULES: Rules = {
    "linear": _linear,
    "matmul": lambda node: node.inputs[0]("MatMul", node.inputs[1]),
    "conv1d": partial(_on_images, _convolution, 1),
    "conv2d": partial(_on_images, _convolution, 2),
    "conv_transpose2d": partial(_on_images, _convolution, 2),
    "max_pool1d": partial(_on_images, _pooling, 1),
    "max_pool2d": partial(_on_images, _pooling, 2),
    "avg_pool2d": partial(_on_images, _pooling, 2),
    "adaptive_avg_pool2d": partial(_on_images, _adaptive_pooling, 2),
    "interpolate": partial(_on_images, _interpolation, None),
    "batch_norm": _batch_norm,
    "group_norm": _group_norm,
    "rms_norm": _rms_norm,
    "nll_loss": _nll_loss,
}
