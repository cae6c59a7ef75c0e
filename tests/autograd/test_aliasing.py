"""What shares memory follows PyTorch's row-major results, in whichever order the kernels write."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F

SHAPE = (2, 3, 4, 5)
ROW_MAJOR = (60, 20, 5, 1)
CHANNELS_LAST = (60, 1, 15, 3)


@pytest.fixture(params=["cpu", pytest.param("opencl", marks=pytest.mark.opencl)])
def place(request):
    return request.param


def numbered(shape=SHAPE):
    return np.arange(np.prod(shape), dtype=np.float32).reshape(shape)


def convolved(x):
    """The same values, as the result of a convolution."""
    return F.conv2d(x, rl.eye(x.size(1), device=x.device)[:, :, None, None])


def result(place="cpu"):
    return convolved(rl.tensor(numbered(), device=place))


def values_of(tensor):
    """Through a copy, which leaves the tensor's own memory as it lies."""
    return tensor.detach().clone().cpu().numpy()


@pytest.mark.parametrize(
    "make",
    [
        convolved,
        lambda x: F.max_pool2d(x, 1),
        lambda x: F.batch_norm(x, None, None, training=True),
        lambda x: F.group_norm(x, 1),
        lambda x: convolved(x).relu() + 1 > 0,
        lambda x: convolved(x).clone().softmax(1),
        lambda x: rl.zeros_like(convolved(x)),
        lambda x: rl.cat(convolved(x).chunk(2, 1), 1),
        lambda x: copy.deepcopy(convolved(x)),
        lambda x: pickle.loads(pickle.dumps(convolved(x))),
    ],
)
def test_results_are_row_major(make):
    h = make(rl.tensor(numbered()))
    assert h.stride() == ROW_MAJOR and h.is_contiguous() and h.contiguous() is h
    assert h.numpy().flags.c_contiguous and np.from_dlpack(h).ctypes.data == h.data_ptr()


@pytest.mark.parametrize(
    "make",
    [
        convolved,
        lambda x: F.max_pool2d(x, 1),
        lambda x: x.relu() + 1,
        rl.clone,
        rl.ones_like,
        copy.deepcopy,
        lambda x: pickle.loads(pickle.dumps(x)),
    ],
)
def test_results_follow_an_input_that_the_user_permuted(make):
    h = make(rl.rand(2, 4, 5, 3).permute(0, 3, 1, 2))
    assert h.stride() == CHANNELS_LAST
    assert not np.shares_memory(h.flatten(1), h)
    with pytest.raises(RuntimeError, match=r"has no view of shape \[2, 60\]; use reshape"):
        h.view(2, -1)


@pytest.mark.parametrize(
    "copied",
    [
        lambda h: h.flatten(2).transpose(1, 2).contiguous(),
        lambda h: h.permute(0, 2, 3, 1).reshape(-1, 3),
        lambda h: h[:, :2].reshape(4, 20),
    ],
)
def test_a_write_to_a_copy_stays_there(copied, place):
    h = result(place)
    t = copied(h)
    t += 100
    assert_array_equal(values_of(h), numbered())
    assert_array_equal(values_of(t), copied(rl.tensor(numbered())) + 100)


@pytest.mark.parametrize(
    "view",
    [
        lambda h: h[0].reshape(-1),
        lambda h: h.reshape(2, -1)[:, 7:31],
        lambda h: h.reshape(2, 3, -1)[:, 1:, ::3],
        lambda h: h.reshape(6, 4, 5)[::-2],
        lambda h: h[1, ::-1, 1:, ::-2],
    ],
)
def test_a_write_to_a_view_reaches_every_alias(view, place):
    h, expected = result(place), numbered()
    earlier = h[:, 1].detach()
    view(h)[:] = view(expected)[:] = -1
    assert_array_equal(values_of(earlier), expected[:, 1])
    earlier *= 2
    expected[:, 1] *= 2
    assert_array_equal(values_of(view(h)), view(expected))
    assert_array_equal(values_of(h), expected)


def test_some_results_are_laid_out_alike_for_any_input():
    x = rl.ones(3, 2).T
    assert (2**x).stride() == rl.normal(x, 1.0).stride() == x.softmax(0).stride() == (3, 1)
    assert x.nonzero().T.view(-1).tolist() == [0, 0, 0, 1, 1, 1, 0, 1, 2, 0, 1, 2]


def test_a_single_value_has_views_and_copies_like_any_tensor():
    x = rl.tensor(2.0, requires_grad=True)
    whole = x[...]
    whole.register_hook(lambda g: g * 10)
    (x.flip(0) + x.softmax(0) + whole).backward()
    assert x.grad.item() == 11 and whole.data_ptr() == x.data_ptr()


def test_comparisons_and_gradients_have_views_too(place):
    mask = result(place) >= 0
    mask.view(-1)[:5] = False
    assert values_of(mask).ravel().tolist() == [False] * 5 + [True] * 115

    x = rl.tensor(numbered(), device=place, requires_grad=True)
    (returned,) = rl.autograd.grad(convolved(x).square().sum(), x)
    convolved(x).square().sum().backward()
    for g in returned, x.grad:
        g.view(2, -1).div_(rl.tensor([[2.0], [4.0]], device=place))
        assert_array_equal(values_of(g), numbered() / [[[[1]]], [[[2]]]])


def test_hooks_and_functions_get_row_major_gradients():
    class Checked(rl.autograd.Function):
        @staticmethod
        def forward(ctx, x):
            ctx.save_for_backward(x)
            return x * 2

        @staticmethod
        def backward(ctx, g):
            seen.extend([g.stride(), ctx.saved_tensors[0].stride()])
            return g * 2

    seen = []
    h = convolved(rl.tensor(numbered(), requires_grad=True))
    h.register_hook(lambda g: seen.append(g.stride()))
    h.retain_grad()
    y = Checked.apply(h)
    convolved(y).sum().backward()
    assert [*seen, y.stride(), h.grad.stride()] == [ROW_MAJOR] * 5


def test_numpy_shares_with_earlier_and_later_views():
    h = result()
    earlier = h[1, 2]
    array = h.numpy()
    array[1, 2] = 0
    h.view(-1)[0] = 7
    assert not earlier.any() and array[0, 0, 0, 0] == 7
    assert earlier.data_ptr() == array[1, 2].ctypes.data


def test_a_write_is_noticed_even_after_the_values_have_moved():
    h = convolved(rl.tensor(numbered(), requires_grad=True)).tanh()
    h.view(2, -1).mul_(2)
    with pytest.raises(RuntimeError, match="overwritten in place"):
        h.sum().backward()


def test_a_weight_is_masked_through_data_in_every_forward_pass():
    layer, mask = nn.Linear(2, 2, bias=False), rl.eye(2)
    layer.weight.data.fill_(3)
    x = y = rl.ones(1, 2, requires_grad=True)
    for _ in range(3):
        layer.weight.data.mul_(mask)
        y = layer(y)
    y.sum().backward()
    assert x.grad.tolist() == [[27, 27]]


@pytest.mark.parametrize("alias", [lambda h: h.data, lambda h: h.data.view(-1), rl.Tensor.numpy])
def test_a_gradient_uses_what_was_written_behind_autograds_back(alias):
    x = rl.ones(SHAPE, requires_grad=True)
    h = convolved(x).relu()
    alias(h)[:1] = 0
    h.sum().backward()
    assert x.grad.equal(h.detach()) and not h.all()


def test_data_counts_its_own_writes():
    weight, x = rl.ones(2, requires_grad=True), rl.ones(2)
    data = x.data
    loss = (weight * data).sum()
    x.mul_(2)
    loss.backward(retain_graph=True)
    data[:1].mul_(2)
    with pytest.raises(RuntimeError, match="overwritten in place"):
        loss.backward()


def test_reading_a_result_leaves_the_draws_of_dropout_alone():
    def dropped(h):
        rl.manual_seed(1)
        return F.dropout(h)

    assert dropped(result()).equal(dropped(rl.tensor(numbered())))


def test_a_frozen_model_aliases_as_the_module_does():
    def forward(x):
        h = convolved(x)
        tokens = h.flatten(2).transpose(1, 2).contiguous()
        tokens += 100
        h.view(x.size(0), -1)[:, 10:30] = 0
        h.data[:, 0].mul_(2)
        return h, tokens

    frozen = rl.freeze(forward, rl.rand(SHAPE))
    x = rl.rand(5, 3, 4, 5)
    expected = x.numpy().copy()
    expected.reshape(5, -1)[:, 10:30] = 0
    expected[:, 0] *= 2
    h, tokens = frozen(convolved(x))
    assert_allclose(h, expected)
    assert_allclose(tokens, x.flatten(2).transpose(1, 2) + 100)


def test_threads_read_and_write_parts_of_one_result():
    shape = 4, 8, 48, 48
    x = rl.tensor(numbered(shape))
    jobs = [
        lambda h: h[0].view(-1).clone(),
        lambda h: h[1].numpy(),
        lambda h: h[2].mul_(2),
        lambda h: h[3] + 1,
    ]
    expected = [job(x.clone()) for job in jobs]
    with ThreadPoolExecutor(len(jobs)) as pool:
        for _ in range(30):
            h = convolved(x)
            futures = [pool.submit(job, h) for job in reversed(jobs)]
            for found, wanted in zip([f.result() for f in futures], expected[::-1], strict=True):
                assert_array_equal(found, wanted)


def test_batches_are_contiguous_however_a_file_holds_its_pictures(tmp_path):
    pictures = np.zeros((20, 6, 6, 3), np.uint8)
    np.savez(tmp_path / "data.npz", x_train=pictures, y_train=np.arange(20) % 2)
    data = rl.data.open_dataset(tmp_path / "data.npz").train
    samples = [picture.transpose(2, 0, 1) for picture in pictures]
    assert next(iter(rl.data.DataLoader(data, 4)))[0].is_contiguous()
    assert next(iter(rl.data.DataLoader(samples, 4))).is_contiguous()


def test_a_convolution_of_single_values_is_row_major():
    x = rl.zeros(3, 4, 4, 4).permute(0, 3, 1, 2)[:, :1, :1, :1]
    assert F.conv2d(x, rl.zeros(4, 1, 3, 3), padding=2).stride() == (36, 9, 3, 1)
