"""The table of op cases. test_ops.py checks each one's values, gradients and determinism."""

import math
import operator
from functools import partial

import numpy as np

import rushlight as rl
from rushlight import classic, nn
from rushlight.nn import functional as F
from tests.ops import reference as ref, table_attention, table_recurrence  # noqa: F401 (they add rows)
from tests.ops.case import (
    CASES,
    LENGTHS,
    assigned,
    between,
    case,
    fixed,
    functional,
    in_sequence,
    integers,
    normal,
    positive,
    same,
    seeded,
    with_parameters,
)

__all__ = ["CASES"]

# Element by element

for name, reference, domain in [
    ("neg", np.negative, normal),
    ("abs", np.abs, normal),
    ("sign", np.sign, normal),
    ("floor", np.floor, normal),
    ("ceil", np.ceil, normal),
    ("round", np.round, normal),
    ("square", np.square, normal),
    ("reciprocal", np.reciprocal, positive),
    ("sqrt", np.sqrt, positive),
    ("rsqrt", lambda x: x**-0.5, positive),
    ("exp", np.exp, normal),
    ("log", np.log, positive),
    ("log1p", np.log1p, positive),
    ("sin", np.sin, normal),
    ("cos", np.cos, normal),
    ("tanh", np.tanh, normal),
    ("erf", np.vectorize(math.erf), normal),
    ("sigmoid", ref.sigmoid, normal),
    ("relu", lambda x: np.maximum(x, 0), normal),
]:
    for shape in (37,), (3, 5, 7):
        case(name, getattr(rl, name), reference, domain(*shape))
    case(name + "_", lambda x, name=name: getattr(x.clone(), name + "_")(), reference, domain(37))

for length in LENGTHS:
    case("sigmoid", rl.sigmoid, ref.sigmoid, (length,))
    same("mul", operator.mul, (3, length), (length,))
    same("div", operator.truediv, (3, length), positive(3, 1))
for slope in 0.2, 0, -0.5:
    case(
        f"leaky_relu{slope}",
        lambda x, s=slope: F.leaky_relu(x, s),
        lambda x, s=slope: ref.leaky_relu(x, s),
        (37,),
    )
case("clamp", lambda x: x.clamp(-0.5, 0.7), lambda x: x.clip(-0.5, 0.7), (37,))
case("clamp", lambda x: x.clamp(min=2), lambda x: x.clip(min=2), integers(0, 5, 37))
case("lerp", lambda x, y: x.lerp(y, 0.3), lambda x, y: x + 0.3 * (y - x), (37,), (37,))
same("numbers", lambda x: 2 - 3 / (x * 0.5 + 4), (37,))

for shapes in [
    [(5, 37), (5, 37)],
    [(5, 37), ()],
    [(5, 1), (1, 37)],
    [(2, 3, 5, 7), (3, 1, 1)],
    [(2, 1, 3, 1, 2, 5), (4, 1, 2, 1, 1)],
    [(300, 300), (300,)],
    [(0, 3), (3,)],
]:
    for function in operator.add, operator.sub, operator.mul, operator.truediv:
        same(function.__name__, function, shapes[0], positive(*shapes[1]))
    case("maximum", rl.maximum, np.maximum, *shapes)
    case("minimum", rl.minimum, np.minimum, *shapes)
for function in operator.iadd, operator.isub, operator.imul, operator.itruediv:
    same(function.__name__, lambda x, y, f=function: f(x * 1, y), (5, 37), positive(37))
for function in operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge:
    same(function.__name__, function, integers(0, 3, 5, 37, dtype=np.float32), integers(0, 3, 37))
    same(
        function.__name__ + "_int",
        function,
        integers(2**60, 2**60 + 3, 37),
        integers(2**60, 2**60 + 3, 37),
    )
same(
    "int_arithmetic",
    lambda a, b: a * b - abs(a) + 1,
    integers(-(2**30), 2**30, 5, 37),
    integers(0, 2**30, 37),
)
same("byte_arithmetic", operator.add, *[integers(0, 256, 5, 37, dtype=np.uint8)] * 2)
same("bytes_to_floats", lambda x: x / 256, integers(0, 256, 5, 37, dtype=np.uint8))

for name, options in [
    ("gelu", {}),
    ("gelu", {"approximate": "tanh"}),
    ("silu", {}),
    ("elu", {"alpha": 0.7}),
    ("softplus", {"beta": 2}),
]:
    functional(name, (5, 37), **options)
for exponent in 2, 3, 0.5, -0.5, -1, 1.7, 0:
    same(f"pow{exponent}", lambda x, p=exponent: x**p, positive(37))
same("pow", operator.pow, positive(5, 37), (37,))
same("pow_of_negatives", lambda x: x**5, (37,))
same("pow_of_number", lambda x: 2**x, (37,))
same("pow_int", operator.pow, integers(-9, 9, 37), integers(0, 9, 37))
for function in operator.mod, operator.floordiv:
    same(function.__name__, function, between(-9, 9, 5, 37), between(-2, -1, 37))
    same(function.__name__ + "_int", function, integers(-99, 99, 5, 37), integers(1, 9, 37))
for dtype in bool, np.uint8, np.int64:
    same(
        f"bits_{dtype.__name__}",
        lambda a, b: (a & b) | (~a ^ b),
        *[integers(0, 4, 5, 37, dtype=dtype)] * 2,
    )
case("where", rl.where, np.where, integers(0, 2, 5, 37, dtype=bool), (5, 37), (37,))
case(
    "where",
    rl.where,
    np.where,
    integers(0, 2, 5, 1, dtype=bool),
    integers(0, 2**60, 37),
    integers(0, 9),
)
case("dropout", seeded(F.dropout), lambda x: x * (seeded(rl.rand)(37).numpy() >= 0.5) * 2, (37,))

# Views and copies

case("repeat", lambda x: x.repeat(2, 3, 1, 2), lambda x: np.tile(x, (2, 3, 1, 2)), (2, 3, 5))
case("flip", lambda x: x.flip([0, 2]), lambda x: x[::-1, :, ::-1], (2, 3, 5))
for diagonal in -2, 0, 1:
    case(
        f"tril{diagonal}",
        partial(rl.tril, diagonal=diagonal),
        partial(np.tril, k=diagonal),
        (2, 5, 7),
    )
case("triu_", lambda x: x.clone().triu_(1), partial(np.triu, k=1), (19, 4))
case("tril_of_bools", rl.tril, np.tril, integers(0, 2, 5, 37, dtype=bool))
case("roll", lambda x: x.roll((2, -9), (0, 2)), lambda x: np.roll(x, (2, -9), (0, 2)), (3, 4, 5))
case("roll_flat", lambda x: x.roll(1), lambda x: np.roll(x, 1), (3, 5))
case("repeat_interleave", lambda x: x.repeat_interleave(3, 1), lambda x: x.repeat(3, 1), (2, 4, 5))
case(
    "repeat_each",
    lambda x, order: x.repeat_interleave(order.argsort(), 0, output_size=6),
    lambda x, order: x.repeat(order.argsort(kind="stable"), 0),
    (4, 5),
    integers(0, 9, 4),
)
case("split", lambda x: x.split(3, 1)[1] * x.chunk(2, 1)[1], lambda x: x[:, 3:6] * x[:, 4:], (2, 7))
case(
    "crop",
    lambda x: F.pad(x, (-1, 2), value=3),
    lambda x: np.pad(x[:, 1:], [(0, 0), (0, 2)], constant_values=3),
    (2, 5),
)
for mode, numpys in [
    ("constant",) * 2,
    ("reflect",) * 2,
    ("replicate", "edge"),
    ("circular", "wrap"),
]:
    case(
        f"pad_{mode}",
        partial(F.pad, pad=(1, 2, 3, 0), mode=mode),
        partial(np.pad, pad_width=[(0, 0), (0, 0), (3, 0), (1, 2)], mode=numpys),
        (2, 3, 4, 5),
    )

same("reshape", lambda x: x.reshape(6, -1), (2, 3, 4, 5))
same("slices", lambda x: x[1:, ::2, None, ..., -1], (3, 5, 4, 5))
same("reversed", lambda x: x[::-1, 4:0:-2], (3, 5))
case(
    "permute",
    lambda x: x.permute(2, 0, 1).contiguous(),
    lambda x: x.transpose(2, 0, 1),
    (17, 5, 33),
)
case("expand", lambda x: x.expand(2, -1, 5), lambda x: np.broadcast_to(x, (2, 3, 5)), (3, 1))
for length in *LENGTHS, 300:
    case("transpose", lambda x: x.T.contiguous(), np.transpose, (length, 70))
for dim in range(3):
    shapes = [tuple(size if axis == dim else 4 for axis in range(3)) for size in (3, 0, 17)]
    case(
        f"cat{dim}",
        lambda *xs, d=dim: rl.cat(xs, d),
        lambda *xs, d=dim: np.concatenate(xs, d),
        *shapes,
    )
    case(
        f"stack{dim}",
        lambda *xs, d=dim: rl.stack(xs, d),
        lambda *xs, d=dim: np.stack(xs, d),
        (3, 5),
        (3, 5),
    )

# Indexing by tensors

for length in *LENGTHS, 300:
    same("rows", lambda x, i: x[i], (7, length), integers(-7, 7, 4, 50))
same("columns", lambda x, i: x[:, i], (70, 90), integers(0, 90, 400))
same("pairs", lambda x, i, j: x[:, i, j], (3, 4, 5, 2), integers(0, 4, 6, 1), integers(0, 5, 7))
same("pairs_apart", lambda x, i, j: x[i, :, j], (3, 4, 5, 2), integers(0, 3, 6), integers(0, 5, 6))
same("mask", lambda x, m: x[m], (3, 4, 5, 2), integers(0, 2, 3, 4, 5, dtype=bool))
same("bytes", lambda x, i: x[i], integers(0, 256, 9, 37, dtype=np.uint8), integers(0, 9, 5))
same("assign_rows", partial(assigned, key=([3, 0], slice(1, None))), (5, 38), (2, 37))
same("assign_broadcast", partial(assigned, key=(..., [3, 0, -1])), (5, 7), (5, 1))
same("assign_slice", partial(assigned, key=(slice(None, None, -2), 3)), (5, 7), (3,))
same("assign_mask", lambda x, m: assigned(x, 2.5, m), (5, 37), integers(0, 2, 5, 37, dtype=bool))
for dim in 0, 1:
    case(
        f"gather{dim}",
        lambda x, i, d=dim: x.gather(d, i),
        partial(np.take_along_axis, axis=dim),
        (200, 200),
        integers(0, 200, 200, 200),
    )
case(
    "scatter_add",
    lambda x, i, v: x.scatter_add(1, i, v),
    lambda x, i, v: x + np.einsum("rk,rkc->rc", v, np.eye(9)[i]),
    (5, 9),
    integers(0, 9, 5, 20),
    (5, 20),
)
case("embedding", F.embedding, lambda i, w: w[i], integers(0, 9, 30, 20), (9, 200))
for mode, pool in ("sum", np.sum), ("mean", np.mean), ("max", np.max):
    case(
        f"embedding_bag_{mode}",
        partial(F.embedding_bag, mode=mode),
        lambda i, w, pool=pool: pool(w[i], 1),
        integers(0, 4, 5, 3),
        (9, 20),
    )
    case(
        f"embedding_bag_{mode}_of_runs",
        lambda i, w, starts, mode=mode: F.embedding_bag(
            i, w, starts.cumsum(0) - starts[0], mode=mode, padding_idx=1
        ),
        lambda i, w, starts, pool=pool: ref.pooled_runs(i, w, starts.cumsum() - starts[0], pool, 1),
        integers(0, 4, 23),
        (9, 20),
        integers(0, 3, 6),
    )
case(
    "one_hot",
    lambda i: F.one_hot(i, 9),
    lambda i: np.eye(9, dtype=np.int64)[i],
    integers(0, 9, 3, 5),
)
case("nonzero", rl.nonzero, np.argwhere, integers(0, 2, 3, 4, 5))

# Reductions

for shape, k, dim in ((5, 1000), 7, 1), ((300, 4), 300, 0), ((2, 9, 3), 1, 1):
    case(
        f"topk{k}",
        lambda x, k=k, d=dim: x.topk(k, d).values,
        lambda x, k=k, d=dim: -np.sort(-x, d).take(range(k), d),
        shape,
    )
case("argsort", lambda x: x.argsort(), lambda x: x.argsort(kind="stable"), integers(-5, 5, 3, 100))
case("max", lambda x: x.max(1).values, lambda x: x.max(1), (5, 37, 3))
case("min", lambda x: x.min(0, keepdim=True)[0], lambda x: x.min(0, keepdims=True), (5, 37))
case("std", lambda x: x.std(1), lambda x: x.std(1, ddof=1), (5, 37))
for dim, shape in (0, (37,)), (-1, (5, 37)), (1, (3, 1, 4)), (1, (2, 5, 300)):
    same(f"cumsum{dim}", lambda x, dim=dim: x.cumsum(dim), shape)
same("cumsum_of_integers", lambda x: x.cumsum(0), integers(-5, 5, 37, 3))
same("cumsum_of_bools", lambda x: (x > 0).cumsum(1), integers(-5, 5, 3, 37))
case("logsumexp", lambda x: x.logsumexp(1), lambda x: np.log(np.exp(x).sum(1)), (5, 37))
for order in 1, 2, 3, np.inf:
    case(
        f"norm{order}",
        lambda x, p=order: x.norm(p, 1),
        lambda x, p=order: np.linalg.norm(x, p, 1),
        (5, 37),
    )
same("any_all", lambda x: x.any(0) ^ x.all(1), integers(0, 2, 3, 3, 37))

for shape, dims in [
    *[((5, length), 1) for length in LENGTHS],
    *[((70, length), 0) for length in LENGTHS],
    ((3, 4, 5, 6), None),
    ((3, 4, 5, 6), (0, 2)),
    ((3, 4, 5, 6), (0, 2, 3)),
    ((3, 1, 5, 1), (1, 3)),
    ((100_003,), 0),
    ((2, 9001, 3), 1),
    ((300, 1100), 0),
]:
    for name, reference in ("sum", np.sum), ("mean", np.mean), ("amax", np.max), ("amin", np.min):
        case(
            name,
            getattr(rl, name),
            lambda x, dim, f=reference: f(x, dim),
            normal(*shape, mean=1),
            dim=dims,
        )
    if not isinstance(dims, tuple):
        for name in "argmax", "argmin":
            case(
                name,
                getattr(rl, name),
                lambda x, dim, n=name: getattr(x, n)(dim),
                fixed(normal(*shape)),
                dim=dims,
            )
case(
    "var",
    lambda x: x.var((0, 2), keepdim=True),
    lambda x: x.var((0, 2), ddof=1, keepdims=True),
    normal(5, 3, 7, mean=9),
)
same("sum_of_nothing", lambda x: x.sum(0), (0, 3))
same("sum_int", lambda x: x.sum(0), integers(0, 2**50, 300, 5))
same("count", lambda x: (x > 0).sum(), fixed(normal(5000)))
same("argmax_ties", lambda x: x.argmax(1), integers(0, 3, 9, 40))

# Products

for rows, depth, columns in [
    *[(7, 19, length) for length in LENGTHS],
    *[(length, 200 + length, 9) for length in LENGTHS],
    (1, 1, 1),
    (18, 784, 130),
    (130, 1100, 200),
    (400, 70, 300),
    (0, 5, 3),
    (3, 0, 5),
]:
    functional("linear", (rows, depth), (columns, depth), (columns,))
    same("matmul", operator.matmul, (rows, depth), (depth, columns))
functional("linear", (2, 3, 5), (4, 5))
for shapes in (
    [(5,), (5,)],
    [(5,), (2, 5, 3)],
    [(2, 3, 5), (5,)],
    [(2, 3, 5), (5, 4)],
    [(2, 1, 3, 70), (4, 70, 19)],
):
    same("matmul", operator.matmul, *shapes)

# Convolution


def convolutions(image, outputs, kernel, groups=1, output_padding=0, **options):
    inputs, kernel = image[1], ref.pair(kernel)
    options["groups"] = groups
    functional("conv2d", image, (outputs, inputs // groups, *kernel), (outputs,), **options)
    if options.get("padding") != "same":
        weight = (inputs, outputs // groups, *kernel)
        functional(
            "conv_transpose2d", image, weight, (outputs,), output_padding=output_padding, **options
        )


for length in LENGTHS:
    convolutions((2, 3, 6, 11), length, 3, padding=1)
    convolutions((2, length, 5, 7), 2, 4, stride=2, padding=1)
    convolutions((2, length, 5, 6), length, 3, groups=length, padding=1)
convolutions((3, 5, 9, 8), 20, 1)
convolutions((3, 5, 9, 8), 20, 1, stride=2, output_padding=1)
convolutions((2, 3, 17, 19), 4, 7, stride=2, padding=3)
convolutions((2, 4, 11, 13), 6, (2, 5), stride=(3, 2), padding=(0, 2), output_padding=(2, 0))
convolutions((2, 4, 11, 13), 3, 3, dilation=(2, 3), padding=2)
convolutions((2, 4, 13, 13), 16, 3, stride=2, dilation=2, padding=1)
convolutions((2, 4, 13, 13), 1, 2, stride=4, dilation=3)
convolutions((2, 3, 9, 9), 5, 2, padding=4, stride=2)
convolutions((2, 3, 7, 8), 5, (4, 2), padding="same", dilation=(1, 3))
convolutions((2, 6, 7, 8), 9, 3, groups=3, padding=1)
convolutions((2, 4, 7, 8), 8, 3, groups=4, stride=2)
convolutions((2, 32, 9, 9), 32, 5, groups=32, stride=2)
convolutions((2, 40, 4, 4), 140, 3, groups=2)
convolutions((40, 1, 28, 28), 8, 3, padding=1)
convolutions((1, 8, 61, 67), 16, 3, stride=2, padding=1)
convolutions((23, 70, 4, 4), 130, 3, padding=1)
# With so few outputs, the weight's gradient takes its vectors along the inputs.
convolutions((9, 85, 25, 25), 2, 3, stride=2, padding=1)
convolutions((2, 30, 9, 8), 3, (2, 3), dilation=2)
convolutions((3, 16, 40, 41), 1, 1)
# By Winograd's method: ragged tiles and channels, each padding, many blocks, and wide panels.
convolutions((3, 32, 12, 12), 32, 3, padding=1)
convolutions((2, 37, 13, 18), 21, 3)
convolutions((2, 24, 14, 11), 70, 3, padding=(3, 2))
convolutions((5, 16, 31, 30), 16, 3, padding="same")
convolutions((4, 80, 8, 8), 136, 3, padding=1)
convolutions((0, 3, 5, 5), 4, 3)

case(
    "conv1d",
    partial(F.conv1d, stride=2, padding=2, dilation=3),
    lambda x, w, b: ref.conv2d(x[:, :, None], w[:, :, None], b, (1, 2), (0, 2), (1, 3))[:, :, 0],
    (2, 3, 40),
    (5, 3, 4),
    (5,),
)

# Pooling and upsampling

case(
    "max_pool1d",
    lambda x: F.max_pool1d(x, 3, 2, 1),
    lambda x: ref.max_pool2d(x[:, :, None], (1, 3), (1, 2), (0, 1))[:, :, 0],
    (2, 5, 20),
)

for length in LENGTHS:
    functional("max_pool2d", (2, length, 6, 7), kernel_size=2)
    functional("avg_pool2d", (2, length, 6, 7), kernel_size=2)
    functional("interpolate", (2, length, 3, 2), scale_factor=2)
for options in [
    {"kernel_size": 3},
    {"kernel_size": 3, "stride": 2, "padding": 1},
    {"kernel_size": (2, 3), "stride": 1},
    {"kernel_size": 2, "stride": 3},
    {"kernel_size": 3, "stride": 2, "padding": 1, "ceil_mode": True},
    {"kernel_size": 2, "padding": 1, "ceil_mode": True},
]:
    functional("max_pool2d", (2, 5, 10, 9), **options)
    functional("avg_pool2d", (2, 5, 10, 9), **options)
    functional("avg_pool2d", (5, 10, 9), **options, count_include_pad=False)
functional("max_pool2d", (2, 5, 10, 9), kernel_size=3, stride=1, padding=1, dilation=2)
functional("max_pool2d", (30, 8, 28, 28), kernel_size=2)
for size in 1, (3, 4), (13, 2):
    functional("adaptive_avg_pool2d", (2, 19, 10, 9), output_size=size)
functional("interpolate", (2, 3, 5, 4), scale_factor=1.5)
functional("interpolate", (2, 3, 8, 4), size=(3, 7))
functional("interpolate", (2, 3, 5), scale_factor=3)

# Norms


for shape in [
    *[(5, length, 3, 3) for length in LENGTHS],
    (9, 20),
    (3, 6, 7),
    (40, 8, 28, 28),
    (2, 12, 70, 70),
    (70, 300),
]:
    channels = shape[1]
    inputs = normal(*shape, mean=3), (channels,), (channels,)
    case(
        "batch_norm",
        lambda x, w, b: F.batch_norm(x, None, None, w, b, True),
        ref.batch_norm,
        *inputs,
    )
    case(
        "batch_norm_eval",
        lambda x, w, b, mean, var: F.batch_norm(x, mean, var, w, b),
        lambda x, w, b, mean, var: ref.affine(
            x, w / np.sqrt(var + 1e-5), b - mean * w / np.sqrt(var + 1e-5)
        ),
        *inputs,
        fixed(normal(channels)),
        fixed(positive(channels)),
    )
    for groups in {1, channels // 4 if channels % 4 == 0 else channels}:
        case(
            f"group_norm{groups}",
            lambda x, w, b, g=groups: F.group_norm(x, g, w, b),
            lambda x, w, b, g=groups: ref.group_norm(x, g, w, b),
            *inputs,
        )
for channels in 3, 8, 16, 20:
    inputs = (9, channels, 7, 10), (channels,), (channels,)
    case(
        "fused_batch_norm_leaky_relu",
        in_sequence(nn.BatchNorm2d(channels), nn.LeakyReLU(0.1)),
        lambda *xs: ref.leaky_relu(ref.batch_norm(*xs), 0.1),
        *inputs,
    )
    case(
        "fused_group_norm_relu",
        in_sequence(nn.GroupNorm(1, channels), nn.ReLU()),
        lambda x, w, b: np.maximum(ref.group_norm(x, 1, w, b), 0),
        *inputs,
    )

for shape in *[(5, length) for length in LENGTHS[1:]], (3, 100, 70), (2, 5000):
    case(
        "layer_norm",
        lambda x, w, b: F.layer_norm(x, w.shape, w, b),
        lambda x, w, b: ref.standardize(x, -1) * w + b,
        normal(*shape, mean=3),
        shape[-1:],
        shape[-1:],
    )

for shape in (5, 3), (3, 5, 37), (200, 64), (2, 5000):
    case(
        "rms_norm",
        lambda x, w: F.rms_norm(x, w.shape, w, 1e-3),
        lambda x, w: x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-3) * w,
        normal(*shape, mean=1),
        shape[-1:],
    )
case("glu", F.glu, lambda x: x[:, :17] * ref.sigmoid(x[:, 17:]), (5, 34))

# Sums of products

case("outer", rl.outer, np.outer, (5,), (37,))
case("addmm", rl.addmm, lambda x, a, b: x + a @ b, (37,), (5, 9), (9, 37))
case(
    "baddbmm",
    partial(rl.baddbmm, beta=0.5, alpha=-2),
    lambda x, a, b: 0.5 * x - 2 * a @ b,
    (5, 7),
    (3, 5, 9),
    (3, 9, 7),
)
for name, equation, *shapes in [
    ("scores", "bqhd,bkhd->bhqk", (2, 5, 3, 8), (2, 7, 3, 8)),
    ("broadcast", "...ij,...kj", (1, 5, 4), (3, 7, 4)),
    ("bilinear", "bi,oij,bj->bo", (5, 3), (7, 3, 4), (5, 4)),
    ("diagonal", "iji,k->ki", (5, 3, 5), (4,)),
]:
    case(f"einsum_{name}", partial(rl.einsum, equation), partial(np.einsum, equation), *shapes)

# Softmax and losses

for shape, dim in [
    *[((5, length), 1) for length in LENGTHS[1:]],
    ((2, 5, 3, 4), 1),
    ((6, 5), 0),
    ((3, 7, 5, 9), 1),
    ((2, 1, 4, 5), 1),
    ((3, 5000), -1),
]:
    functional("softmax", shape, dim=dim)
    functional("log_softmax", shape, dim=dim)
for reduction in "mean", "sum", "none":
    functional("mse_loss", (5, 37), (5, 37), reduction=reduction)
    functional("binary_cross_entropy", *[between(0.01, 0.99, 5, 37)] * 2, reduction=reduction)
    functional("nll_loss", (9, 5), integers(0, 5, 9), reduction=reduction)
    functional("cross_entropy", (700, 10), integers(0, 10, 700), reduction=reduction)
    for smoothing in 0, 0.1:
        inputs = (3, 5, 4, 6), integers(0, 5, 3, 4, 6), fixed(positive(5))
        functional(
            "cross_entropy", *inputs, ignore_index=2, reduction=reduction, label_smoothing=smoothing
        )
case(
    "cross_entropy_of_probabilities",
    F.cross_entropy,
    lambda x, target: -(ref.log_softmax(x, 1) * target).sum(1).mean(),
    (9, 5),
    between(0, 1, 9, 5),
)

for reduction in "mean", "none":
    functional("l1_loss", (5, 37), (5, 37), reduction=reduction)
    functional("huber_loss", (5, 37), (5, 37), reduction=reduction, delta=0.7)
    functional("smooth_l1_loss", (5, 37), (5, 37), reduction=reduction, beta=0.7)
case(
    "bce_with_logits",
    F.binary_cross_entropy_with_logits,
    lambda x, y: ref.binary_cross_entropy(ref.sigmoid(x), y),
    (5, 37),
    between(0, 1, 5, 37),
)

# The classic presets

for value in 0, 1.5:
    case(
        f"CONV{value}",
        with_parameters(classic.CONV(3, 5, (3, 2), 2, (2, 1), value), "weight"),
        lambda x, w, v=value: ref.conv2d(x, w, stride=2, padding=(2, 1), padding_value=v),
        (2, 3, 9, 8),
        (5, 3, 3, 2),
    )
case(
    "DECONV",
    with_parameters(classic.DECONV(3, 5, (3, 4), (2, 3), 1), "weight"),
    lambda x, w: ref.conv_transpose2d(x, w, stride=(2, 3), padding=1),
    (2, 3, 4, 5),
    (3, 5, 3, 4),
)
case(
    "FC",
    with_parameters(classic.FC(24, 5), "weight"),
    lambda x, w: (x.reshape(3, 24) @ w.T)[..., None, None],
    (3, 2, 3, 4),
    (5, 24),
)
case(
    "BIAS",
    with_parameters(classic.BIAS(5), "bias"),
    lambda x, b: x + ref.per_channel(b, 4),
    (2, 5, 3, 4),
    (5,),
)
for kernel, stride in (2, 2), (3, 1), (2, 3), (9, 2):
    for kind, reduce in ("max", ref.window_max), ("mean", ref.window_mean):
        case(
            f"POOLING-{kind}-{kernel}-{stride}",
            classic.POOLING(kernel, kind, stride),
            partial(ref.clipped_pool, kernel=kernel, stride=stride, reduce=reduce),
            (2, 3, 7, 5),
        )
for fill in (2, 3), (41, 47):
    case(
        f"EXT{fill}",
        classic.EXT(fill),
        lambda x, f=fill: x.repeat(f[0], 2).repeat(f[1], 3),
        (2, 3, 4, 5),
    )
case(
    "BN",
    with_parameters(classic.BN(5), "scale", "shift"),
    lambda x, w, b: ref.affine(ref.standardize(x, (0, 2, 3), 1e-4), w, b),
    (4, 5, 3, 2),
    (5,),
    (5,),
)
for channels, size in (6, 3), (7, 3), (37, 16), (2, 5):
    groups = (-(-channels // size),)
    case(
        f"GN{size}",
        with_parameters(classic.GN(channels, size), "scale", "shift"),
        partial(ref.ragged_group_norm, size=size),
        (3, channels, 3, 2),
        groups,
        groups,
    )
case("SOFTMAX", classic.SOFTMAX(), lambda x: ref.softmax(x, 1), (2, 5, 3, 4))
for shape in (7, 5, 9), (1, 2, 3), (5, 1, 4):
    case(
        f"toshape{shape}",
        lambda x, s=shape: classic.toshape(x, *s),
        partial(ref.toshape, shape=shape),
        (2, 3, 2, 4),
    )
case(
    "classic_reshape",
    lambda x: classic.reshape(x, 4, 1, 6),
    lambda x: x.reshape(2, 4, 1, 6),
    (2, 3, 2, 4),
)
case("dcat", classic.dcat, lambda x, y: np.concatenate([x, y], 1), (2, 3, 2, 4), (2, 5, 2, 4))
case(
    "MSEloss", classic.MSEloss, lambda x, y: ref.mse_loss(x.reshape(3, 8), y), (3, 2, 1, 4), (3, 8)
)
case("BCEloss", classic.BCEloss, ref.binary_cross_entropy, *[between(0.01, 0.99, 3, 2, 1, 4)] * 2)
