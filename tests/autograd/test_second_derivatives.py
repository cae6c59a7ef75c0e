"""create_graph: what its gradients are, and what they keep alive. The op table checks each op's."""

import gc
import weakref

import numpy as np
import pytest

import rushlight as rl
from rushlight import nn
from rushlight.autograd import Function, grad
from rushlight.nn import functional as F


def leaf(*values):
    return rl.tensor(values, dtype=rl.float32).requires_grad_()


def derivatives(y, x, count):
    """The first few, of an element-wise function."""
    found = []
    for _ in range(count):
        (y,) = grad(y.sum(), x, create_graph=True)
        found.append(y.detach().numpy())
    return np.array(found)


def test_derivatives_go_on_to_any_order():
    x = leaf(0.5, 2)
    sin, cos = np.sin([0.5, 2]), np.cos([0.5, 2])
    np.testing.assert_allclose(derivatives(x.sin(), x, 5), [cos, -sin, -cos, sin, cos], rtol=1e-6)
    assert derivatives(x**4, x, 5)[:, 1].tolist() == [32, 48, 48, 24, 0]


def test_a_piecewise_linear_function_has_a_second_derivative_of_zero():
    x = leaf(-1, 2)
    assert derivatives(x.relu(), x, 2).tolist() == [[0, 1], [0, 0]]


@pytest.mark.parametrize("function", [rl.tanh, rl.sigmoid, F.silu, F.gelu, F.softplus, F.elu])
def test_second_derivatives_vanish_far_out(function):
    x = leaf(-200, 200)
    np.testing.assert_allclose(derivatives(function(x), x, 2)[1], 0, atol=1e-30)


def test_only_create_graph_gives_a_history_and_retains_the_graph():
    x = leaf(3)
    y = x.exp()
    with rl.no_grad():
        assert grad(y, x, create_graph=True)[0].requires_grad
        assert not rl.is_grad_enabled()
    assert not grad(y, x)[0].requires_grad

    y = x.exp()
    grad(y, x, create_graph=True, retain_graph=False)
    with pytest.raises(RuntimeError, match="freed the values"):
        y.backward()


def test_a_gradient_is_a_tensor_of_its_own():
    x, upstream = leaf(1, 2), leaf(3, 4)
    (gradient,) = grad(x + 1, x, upstream, create_graph=True)
    assert not gradient.is_leaf
    gradient.mul_(2).sum().backward()
    assert upstream.tolist() == [3, 4] and upstream.grad.tolist() == [2, 2]


def test_backward_adds_to_a_grad_out_of_place():
    x = leaf(2)
    (x**3).backward(create_graph=True)
    first = x.grad
    (x**2).backward(create_graph=True)
    assert (first.item(), x.grad.item()) == (12, 16)
    assert grad(x.grad, x)[0].item() == 14


def test_zero_grad_drops_the_history():
    x = nn.Parameter(rl.tensor([2.0]))
    optimizer = rl.optim.SGD([x], lr=0.1)
    for _ in range(2):
        optimizer.zero_grad(set_to_none=False)
        (x**3).backward(create_graph=True)
    assert grad(x.grad, x)[0].item() == 12


def test_a_value_that_was_overwritten_is_an_error():
    x, upstream = leaf(1, 2), rl.ones(2)
    (gradient,) = grad(x.sin(), x, upstream, create_graph=True)
    upstream.zero_()
    with pytest.raises(RuntimeError, match="overwritten in place"):
        gradient.sum().backward()


def test_a_grad_with_a_history_makes_no_cycle():
    values = np.ones(3, np.float32)
    alive = weakref.ref(values)
    x = rl.from_numpy(values).requires_grad_()
    y = (x * x).tanh()
    y.retain_grad()
    (y * y).sum().backward(create_graph=True)
    assert x.grad.requires_grad and y.grad.requires_grad
    gc.disable()
    try:
        del values, x, y
        assert alive() is None
    finally:
        gc.enable()


class Cube(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(x)
        return x.numpy() ** 3

    @staticmethod
    def backward(ctx, gradient):
        return 3 * ctx.saved_tensors[0] ** 2 * gradient


class Exp(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(y := x.exp())
        return y

    @staticmethod
    def backward(ctx, gradient):
        return gradient * ctx.saved_tensors[0]


class SinAndCos(Function):
    @staticmethod
    def forward(ctx, x):
        ctx.save_for_backward(sin := x.sin(), cos := x.cos())
        return sin, cos

    @staticmethod
    def backward(ctx, of_sin, of_cos):
        sin, cos = ctx.saved_tensors
        return of_sin * cos - of_cos * sin


@pytest.mark.parametrize(
    ("own", "built_in"),
    [
        (Cube.apply, lambda x: x**3),
        (Exp.apply, rl.exp),
        (lambda x: rl.mul(*SinAndCos.apply(x)), lambda x: x.sin() * x.cos()),
    ],
)
def test_a_function_s_saved_arguments_and_outputs_have_their_history(own, built_in):
    x = leaf(0.3, -1)
    np.testing.assert_allclose(
        derivatives(own(2 * x), x, 3), derivatives(built_in(2 * x), x, 3), rtol=1e-5
    )


def test_a_function_s_gradient_from_numpy_is_refused():
    class Opaque(Cube):
        @staticmethod
        def backward(ctx, gradient):
            return 3 * ctx.saved_tensors[0].detach().numpy() ** 2 * gradient.detach().numpy()

    x = leaf(2)
    assert grad(Opaque.apply(x), x)[0].item() == 12
    with pytest.raises(NotImplementedError, match=r"Opaque\.backward returned a NumPy array"):
        grad(Opaque.apply(x), x, create_graph=True)


def test_a_forward_pass_that_takes_gradients_cannot_be_frozen():
    @rl.enable_grad()
    def slope(x):
        x = x.detach().requires_grad_()
        return grad(x.tanh().sum(), x, create_graph=True)[0]

    with pytest.raises(Exception, match=r"calls backward\(\) or grad\(\)"):
        rl.freeze(slope, rl.rand(3, 2))
