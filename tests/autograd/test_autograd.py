import gc
import weakref

import numpy as np
import pytest
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight import nn
from rushlight.autograd import Function
from tests.helpers import output_of


def leaf(*values):
    return rl.tensor(values, dtype=rl.float32, requires_grad=True)


def test_gradients_add_up_across_passes_and_stay_separate():
    a, b = leaf(1, 2), leaf(3, 4)
    upstream = rl.tensor([1.0, 10.0])
    for _ in range(2):
        (a + b).backward(upstream)
    a.grad.mul_(2)
    assert (a.grad.tolist(), b.grad.tolist(), upstream.tolist()) == ([4, 40], [2, 20], [1, 10])


def test_backward_from_several_outputs():
    x = leaf(1, 2)
    hidden = x * 3
    rl.autograd.backward([hidden, hidden * hidden], [rl.tensor([1.0, 0]), rl.tensor([0.0, 1])])
    assert x.grad.tolist() == [3, 36]


def test_a_branch_that_never_reaches_the_loss_blocks_nothing():
    x = leaf(2)
    hidden = x * 3
    unused = hidden.exp()
    hidden.backward()
    assert x.grad.item() == 3 and unused.requires_grad


def test_grad_leaves_every_grad_alone():
    x, weight, other = leaf(2), leaf(5), leaf(1)
    hidden = x * weight
    assert [g.item() for g in rl.autograd.grad(hidden * hidden, [hidden, x])] == [20, 100]
    assert x.grad is None and weight.grad is None
    assert rl.autograd.grad(x * 2, [other], allow_unused=True) == (None,)
    with pytest.raises(RuntimeError, match="do not depend on input 0"):
        rl.autograd.grad(x * 2, other)


def test_retain_grad_and_retain_graph():
    x = leaf(3)
    hidden = x * x
    hidden.retain_grad()
    loss = hidden * hidden
    loss.backward(retain_graph=True)
    loss.backward()
    assert (hidden.grad.item(), x.grad.item()) == (36, 216)
    with pytest.raises(RuntimeError, match="retain_graph=True"):
        loss.backward()
    assert x.grad.item() == 216


def test_a_node_lets_go_of_its_memory_once_it_has_run():
    x = rl.rand(1000, 1000, requires_grad=True)
    before = rl.memory_stats().live_bytes
    loss = x.exp().tanh().sigmoid().sum()
    loss.backward()
    x.grad = None
    assert rl.memory_stats().live_bytes - before < x.numel() * 4


def test_no_grad_nests_decorates_and_restores():
    x = leaf(1)
    with pytest.raises(ZeroDivisionError), rl.no_grad():
        with rl.enable_grad():
            assert (x * 2).requires_grad
        assert not (x * 2).requires_grad
        raise ZeroDivisionError
    assert not rl.no_grad()(lambda: x * 2)().requires_grad
    assert (x * 2).requires_grad


def step_between_forward_and_backward(x):
    loss = (x * x).sum()
    loss.backward(retain_graph=True)
    rl.optim.SGD([x]).step()
    loss.backward()


@pytest.mark.parametrize(
    ("misuse", "kind", "message"),
    [
        (lambda x: x.add_(1), RuntimeError, "a leaf that requires grad"),
        (lambda x: x[0].zero_(), RuntimeError, "or a view of one"),
        (
            lambda x: x.exp().add_(1).sum().backward(),
            RuntimeError,
            "'exp' needs a tensor.*overwritten",
        ),
        (step_between_forward_and_backward, RuntimeError, "'mul' needs a tensor.*overwritten"),
        (
            lambda x: rl.no_grad()(rl.narrow)(x * 1, 0, 0, 1).mul_(2),
            RuntimeError,
            "made under no_grad",
        ),
        (lambda x: (x * 1).expand(2, 2).relu_(), RuntimeError, "elements share memory"),
        (lambda x: x.backward(), RuntimeError, r"shape \[2\] needs a gradient"),
        (lambda x: x.backward(rl.ones(3)), RuntimeError, r"gradient has shape \[3\]"),
        (lambda x: x.detach().sum().backward(), RuntimeError, "does not require grad"),
        (
            lambda x: x.long().requires_grad_(),
            RuntimeError,
            "only tensors of floats have gradients",
        ),
    ],
)
def test_misuse_is_a_clear_error(misuse, kind, message):
    with pytest.raises(kind, match=message):
        misuse(leaf(1, 2))


@pytest.mark.parametrize("step", ["y * 1", "y[:]", "Keeper.apply(y)"])
def test_a_long_chain_runs_backward_and_is_dropped_without_recursion(step):
    script = f"""
        import threading
        class Keeper(rl.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                ctx.x = x
                return x
            @staticmethod
            def backward(ctx, gradient):
                return gradient
        def chains():
            x = rl.ones(1, requires_grad=True)
            for runs_backward in True, False:
                y = x
                for _ in range({5000 if "Keeper" in step else 300_000}):
                    y = {step}
                if runs_backward:
                    y.backward()
                del y
            print(x.grad.item())
        threading.stack_size(2**18)
        threading.Thread(target=chains).start()
    """
    assert output_of(script) == "1.0"


class ScaledProduct(Function):
    @staticmethod
    def forward(ctx, x, factor, y):
        ctx.save_for_backward(x, y)
        ctx.factor = factor
        return factor * x.numpy() * y.numpy()

    @staticmethod
    def backward(ctx, gradient):
        x, y = ctx.saved_tensors
        scaled = gradient.numpy() * ctx.factor
        return scaled * y.numpy(), None, scaled * x.numpy() if ctx.needs_input_grad[2] else None


class Polar(Function):
    @staticmethod
    def forward(angle):
        return angle.cos(), angle.argmax(), angle.sin()[:1]

    @staticmethod
    def setup_context(ctx, arguments, result):
        ctx.save_for_backward(*arguments)

    @staticmethod
    def backward(ctx, of_cos, _, of_sin):
        (angle,) = ctx.saved_tensors
        return nn.functional.pad(of_sin, (0, 1)) * angle.cos() - of_cos * angle.sin()


class Reversal(Function):
    @staticmethod
    def forward(ctx, x):
        return x.view_as(x)

    @staticmethod
    def backward(ctx, gradient):
        return gradient.neg_()


def test_an_output_marked_as_constant_has_no_history():
    class WithSigns(Reversal):
        @staticmethod
        def forward(ctx, x):
            ctx.mark_non_differentiable(signs := x.sign())
            return x.clone(), signs

    outputs = WithSigns.apply(rl.ones(2, requires_grad=True))
    assert [output.requires_grad for output in outputs] == [True, False]


def test_a_function_in_numpy():
    x, y = leaf(1, 2), leaf(3, 4)
    ScaledProduct.apply(x, 10, y).sum().backward()
    assert (x.grad.tolist(), y.grad.tolist()) == ([30, 40], [10, 20])
    assert not ScaledProduct.apply(x.detach(), 1, y.detach()).requires_grad


def test_a_function_with_several_outputs():
    angle = leaf(0.3, 0.7)
    cos, index, sin = Polar.apply(angle)
    assert index.item() == 1 and not index.requires_grad
    (cos.sum() + 2 * sin.sum()).backward()
    assert_allclose(angle.grad, [2 * np.cos(0.3) - np.sin(0.3), -np.sin(0.7)], rtol=1e-6)


def test_a_function_may_return_its_argument_and_change_its_gradient():
    x = leaf(1, 2)
    (Reversal.apply(x).mul_(3) + x).sum().backward()
    assert (x.tolist(), x.grad.tolist()) == ([1, 2], [-2, -2])


def test_a_functions_mistakes_are_caught():
    hidden = leaf(1, 2) * 1
    result = ScaledProduct.apply(hidden, 1, hidden)
    hidden.add_(1)
    with pytest.raises(RuntimeError, match="'ScaledProduct' needs a tensor"):
        result.sum().backward()

    for backward, message in [
        (lambda ctx, g: (g, g), "returned 2 gradients for 1"),
        (lambda ctx, g: g[:1], r"shape \[2\] a float32 gradient of shape \[1\]"),
    ]:
        wrong = type("Wrong", (Reversal,), {"backward": staticmethod(backward)})
        with pytest.raises(RuntimeError, match=message):
            wrong.apply(leaf(1, 2)).sum().backward()
    with pytest.raises(RuntimeError, match="changed an argument"):
        type("Dirty", (Reversal,), {"forward": staticmethod(lambda ctx, x: x.neg_())}).apply(hidden)


def test_a_functions_context_dies_with_its_graph():
    contexts = []

    class Watched(Reversal):
        @staticmethod
        def forward(ctx, x):
            contexts.append(weakref.ref(ctx))
            ctx.result = x * 2
            ctx.save_for_backward(ctx.result)
            return ctx.result

    Watched.apply(leaf(1))
    gc.collect()
    assert contexts[0]() is None


def test_freezing_and_thawing_before_backward_loses_nothing():
    x = leaf(3)
    loss = x * x
    x.requires_grad_(False).requires_grad_(True)
    loss.backward()
    assert x.grad.item() == 6


def test_a_tensor_in_a_numbers_place_keeps_its_gradient_or_is_refused():
    x, limit = rl.tensor([0.0, 1, 2]), rl.tensor(0.5, requires_grad=True)
    (x.clamp(max=limit) + x.lerp(x + 10, limit)).sum().backward()
    assert limit.grad.item() == 32
    with pytest.raises(TypeError):
        x.add(x, alpha=limit)


def test_the_result_of_leaky_relu_may_change_in_place():
    x = leaf(-1, 1)
    nn.functional.leaky_relu(x, 0.25).add_(5).sum().backward()
    assert x.grad.tolist() == [0.25, 1]


def test_shapes_and_histories_change_in_place():
    x = leaf(1, 2)
    hidden = x * 3
    first = hidden[:1]
    assert hidden.unsqueeze_(0).shape == (1, 2)
    first.mul_(2)
    hidden.squeeze_().sum().backward()
    assert x.grad.tolist() == [6, 3] and not hidden.detach_().requires_grad


def test_no_grad_holds_inside_a_generator_only():
    @rl.no_grad()
    def modes():
        yield rl.is_grad_enabled()

    assert [(inside, rl.is_grad_enabled()) for inside in modes()] == [(False, True)]
