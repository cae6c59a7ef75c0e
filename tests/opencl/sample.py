"""A script: small cases that launch every OpenCL kernel, each compared with the CPU."""

import rushlight as rl
from rushlight import nn, optim
from rushlight.nn import functional as F
from tests.helpers import relative_error


def stepped(kind, **options):
    def step(x):
        weight = nn.Parameter(x.detach().clone())
        weight.grad = x.detach() + 1
        kind([weight], 0.1, **options).step()
        return weight.detach()

    return step


def frozen_block(x, weight):
    weight = weight.detach()
    return rl.freeze(lambda x: (F.conv2d(x, weight, padding=1) + x).relu(), x)(x)


def recurrent(x):
    lstm = nn.LSTM(3, 5, bidirectional=True, proj_size=2, device=x.device)

    def forward(x, lengths):
        return lstm(nn.utils.rnn.pack_padded_sequence(x, lengths))[1][0]

    inputs = x, rl.tensor([3, 1], device=x.device)
    return forward(*inputs) + rl.freeze(forward, inputs, dynamic_batch=False)(*inputs)


def attention(query, key, value):
    """Over several tiles, of which the mask hides one."""
    mask = rl.arange(key.size(2), device=key.device) < 20
    return F.scaled_dot_product_attention(query, key, value, mask, 0.25, True, enable_gqa=True)


def labels(x, count, classes):
    return rl.randint(classes, (count,), device=x.device)


def with_bad_indices(x):
    """Only Oclgrind can tell that they are not followed."""
    bad = rl.tensor([1, 2**20, -9], device=x.device)
    for use in F.cross_entropy, lambda x, i: x[i], lambda x, i: F.embedding(i, x):
        try:
            use(x, bad).sum().backward()
            x.tolist()
        except IndexError:
            continue
        raise AssertionError("a bad index went unnoticed")
    x.grad = None
    return x * 1


# A function, and the shapes of its arguments.
SAMPLE = [
    (lambda x, y: (x * y + 1).tanh(), (5, 37), (37,)),
    (lambda x: x.T.double().long().bool().float() + x.T, (5, 7)),
    (lambda x: x + rl.arange(70, device=x.device) * rl.linspace(0, 1, 70, device=x.device), (70,)),
    (lambda x: F.dropout(x) + rl.randn_like(x), (70,)),
    (lambda x: x[labels(x, 20, 5)], (5, 9)),
    (with_bad_indices, (3, 4)),
    (lambda x: x.topk(5).values, (3, 70)),
    (lambda x: x.sum(0).mean() + x.amax(1), (70, 33)),
    (lambda x: x.sum(), (2100,)),
    (lambda x: F.cross_entropy(x, labels(x, 3, 40)), (3, 40)),
    (lambda x: x.softmax(1), (2, 3, 17)),
    (lambda x, y: F.binary_cross_entropy(x.sigmoid(), y.sigmoid()), (9,), (9,)),
    (rl.matmul, (17, 5), (5, 3)),
    (F.linear, (36, 20), (72, 20), (72,)),
    (F.linear, (3, 600), (5, 600)),
    (rl.matmul, (132, 20), (20, 132)),
    (lambda x, w, b: F.conv2d(x, w, b, padding=1), (2, 8, 6, 5), (12, 8, 3, 3), (12,)),
    (lambda x, w: F.conv2d(x, w, None, 2, 1, groups=2), (2, 6, 7, 6), (6, 3, 3, 2)),
    (lambda x, w: F.conv2d(x, w, padding=1, groups=5), (2, 5, 13, 12), (5, 1, 3, 3)),
    (lambda x, w: F.conv_transpose2d(x, w, None, 3, 1, dilation=2), (1, 3, 3, 4), (3, 2, 2, 2)),
    (frozen_block, (1, 4, 3, 3), (4, 4, 3, 3)),
    (lambda x: F.max_pool2d(x, 3, 2, 1), (2, 8, 5, 6)),
    (lambda x: F.interpolate(F.avg_pool2d(x, 2), scale_factor=2), (2, 3, 5, 6)),
    (lambda x, w, b: F.batch_norm(x, None, None, w, b, True), (9, 4, 8, 8), (4,), (4,)),
    (lambda x, w, b: F.group_norm(x, 2, w, b), (2, 6, 8, 9), (6,), (6,)),
    (lambda x, w: F.rms_norm(x, (40,), w), (3, 40), (40,)),
    (lambda x, w, b: F.layer_norm(x, (40,), w, b), (3, 40), (40,), (40,)),
    (recurrent, (3, 2, 3)),
    (attention, (1, 2, 34, 3), (1, 1, 35, 3), (1, 1, 35, 33)),
    (stepped(optim.SGD, momentum=0.9), (37,)),
    (stepped(optim.Adam, amsgrad=True), (48,)),
    (stepped(optim.RMSprop, momentum=0.9, centered=True), (37,)),
    (stepped(optim.Adadelta), (37,)),
]


def result_and_gradients(function, shapes, device):
    rl.manual_seed(0)
    inputs = [rl.randn(shape).to(device).requires_grad_() for shape in shapes]
    result = function(*inputs)
    if not result.requires_grad:
        return [result.cpu()]
    result.backward(rl.randn(result.shape).to(device))
    return [result.detach().cpu(), *(x.grad.cpu() for x in inputs)]


if __name__ == "__main__":
    for function, *shapes in SAMPLE:
        both = (result_and_gradients(function, shapes, device) for device in ("opencl", "cpu"))
        for found, expected in zip(*both, strict=True):
            assert relative_error(found, expected) < 1e-5, shapes
    print(rl.device("opencl").description)
