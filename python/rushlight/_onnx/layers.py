"""Products, sliding windows, norms and the loss over classes."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial

import numpy as np

import rushlight as rl
from rushlight._onnx.builder import Node, Rules, Wire
from rushlight.nn import functional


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
        self.sizes = node.fixed(source.shape[-axes:])
        self.new_sizes = node.fixed(node.shape[-axes:])

    def __getitem__(self, name: str) -> list[int]:
        """An attribute that holds (height, width)."""
        return list(self.node[name][-self.axes :])

    def padded(self, before: list[int], after: list[int], value: float) -> Wire:
        return self.x("Pad", [0, 0, *before, 0, 0, *after], float(value))

    def padding_after(self, kernel: list[int], before: list[int]) -> list[int]:
        """As much as the last window reaches beyond the input."""
        sweeps = self.sizes, self.new_sizes, kernel, self["stride"], self["dilation"], before
        return [
            max((outputs - 1) * stride + (taps - 1) * dilation + 1 - inputs - padding, 0)
            for inputs, outputs, taps, stride, dilation, padding in zip(*sweeps, strict=True)
        ]


def _on_images(rule: Callable[[_Images], Wire], axes: int | None, node: Node) -> Wire:
    images = _Images(node, axes or len(node.shape) - 2)
    result = rule(images)
    return result("Squeeze", [0]) if images.is_single else result


def _convolution(images: _Images) -> Wire:
    node = images.node
    _, weight, *bias = node.inputs
    kernel = node.fixed(weight.shape[2:])
    if node["padding"] == "same":
        before = [(k - 1) * d // 2 for k, d in zip(kernel, images["dilation"], strict=True)]
        after = images.padding_after(kernel, before)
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


def _pooling(images: _Images) -> Wire:
    """Uneven padding stands in for every kind of rounding, on which runtimes disagree."""
    node = images.node
    kernel, before = images["kernel"], images["padding"]
    after = images.padding_after(kernel, before)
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
    if images.new_sizes == [1, 1]:
        return images.x("GlobalAveragePool")
    pairs = list(zip(images.sizes, images.new_sizes, strict=True))
    if all(size % new_size == 0 for size, new_size in pairs):
        kernel = [size // new_size for size, new_size in pairs]
        return images.x("AveragePool", kernel_shape=kernel, strides=kernel)
    x = images.x
    for axis, (size, new_size) in enumerate(pairs, start=2):
        # The op itself shows each window's members. Short windows fill up with an appended zero.
        members = (
            functional.adaptive_avg_pool2d(rl.eye(size)[None], (new_size, size)).numpy()[0] > 0
        )
        counts = members.sum(1, keepdims=True)
        steps = np.arange(counts.max())
        windows = np.where(steps < counts, members.argmax(1, keepdims=True) + steps, size)
        taken = x("Pad", [0, 1], 0.0, [axis])("Gather", windows, axis=axis)
        x = taken("ReduceSum", [axis + 1], keepdims=0) / (counts if axis == 2 else counts.T)
    return x


def _interpolation(images: _Images) -> Wire:
    x = images.x
    sources = []
    for axis, size in enumerate(images.sizes):
        given = {
            name: values[axis % len(values)]
            for name in ("size", "scale_factor")
            if (values := images.node[name])
        }
        positions = rl.arange(size, dtype=rl.float32).view(1, 1, -1)
        sources.append(functional.interpolate(positions, **given).long().numpy().ravel())
    factors = [new // size for size, new in zip(images.sizes, images.new_sizes, strict=True)]
    blocks = (np.arange(size).repeat(n) for size, n in zip(images.sizes, factors, strict=True))
    if all(map(np.array_equal, sources, blocks)):
        no_region = x.like([])
        options = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return x("Resize", no_region, x.like([1, 1, *factors]), **options)
    for axis, indices in enumerate(sources):
        x = x("Gather", indices, axis=2 + axis)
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
        length = -1 if None in x.shape[2:] else size * math.prod(node.fixed(x.shape[2:]))
        rows = part("Reshape", [0, count, length])
        normal = rows("InstanceNormalization", np.ones(count), np.zeros(count), epsilon=node["eps"])
        return normal("Reshape", part("Shape"), allowzero=1)

    if rest == 0:
        normal = normalised(x, groups, group_size)
    else:
        whole = normalised(x("Slice", [0], [channels - rest], [1]), groups, group_size)
        short = normalised(x("Slice", [channels - rest], [channels], [1]), 1, rest)
        normal = whole("Concat", short, axis=1)
    return _finished(node, normal, node.optional(1), node.optional(2))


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
    "nll_loss": _nll_loss,
}
