"""Tensor.register_hook. Each scenario gives what it does in PyTorch."""

import gc
import weakref

import pytest

import rushlight as rl


def leaf(library=rl):
    return library.tensor([1.0, 2.0], requires_grad=True)


def hooks_see_the_whole_gradient_in_order(library):
    x, seen = leaf(library), []
    y = x * 3
    y.register_hook(lambda gradient: gradient + 1)
    y.register_hook(seen.append)
    y.register_hook(lambda gradient: gradient * 10)
    (y + y).sum().backward()
    return seen[0].tolist(), x.grad.tolist()


def a_leaf_s_hook_comes_before_the_sum(library):
    x = leaf(library)
    x.register_hook(lambda gradient: gradient * 2)
    x.requires_grad_(False).requires_grad_()
    for _ in range(2):
        x.sum().backward()
    return x.grad.tolist()


def retain_grad_comes_after_every_hook(library):
    y = leaf(library) * 3
    y.retain_grad()
    y.register_hook(lambda gradient: gradient * 2)
    y.sum().backward()
    return y.grad.tolist()


def a_hook_stays_with_the_value_before_a_write(library):
    y, seen = leaf(library) * 3, []
    y.register_hook(lambda gradient: seen.append(("before", gradient.tolist())))
    y.mul_(5)
    y.register_hook(lambda gradient: seen.append(("after", gradient.tolist())))
    y.sum().backward()
    return seen


def grad_runs_the_hooks_on_its_way(library):
    x, other, seen = leaf(library), leaf(library), []
    x.register_hook(lambda gradient: gradient * 2)
    other.register_hook(seen.append)
    return library.autograd.grad((x * other).sum(), x)[0].tolist(), seen


def create_graph_records_a_hook(library):
    x, modes = leaf(library), []
    y = x * x
    handle = y.register_hook(lambda gradient: gradient * x)
    y.register_hook(lambda gradient: modes.append(library.is_grad_enabled()))
    (slope,) = library.autograd.grad((y * y).sum(), x, create_graph=True)
    handle.remove()
    slope.sum().backward()
    return slope.tolist(), x.grad.tolist(), modes


def a_handle_removes_its_own_hook(library):
    x = leaf(library)
    first = x.register_hook(lambda gradient: gradient * 2)
    with x.register_hook(lambda gradient: gradient * 10):
        x.sum().backward()
    x.sum().backward()
    first.remove()
    first.remove()
    x.sum().backward()
    return x.grad.tolist()


SCENARIOS = {
    hooks_see_the_whole_gradient_in_order: ([3, 3], [90, 90]),
    a_leaf_s_hook_comes_before_the_sum: [4, 4],
    retain_grad_comes_after_every_hook: [2, 2],
    a_hook_stays_with_the_value_before_a_write: [("after", [1, 1]), ("before", [5, 5])],
    grad_runs_the_hooks_on_its_way: ([2, 4], []),
    create_graph_records_a_hook: ([4, 64], [16, 128], [True, False]),
    a_handle_removes_its_own_hook: [23, 23],
}


@pytest.mark.parametrize("library", ["rushlight", pytest.param("torch", marks=pytest.mark.pytorch)])
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda scenario: scenario.__name__)
def test_scenario(scenario, library):
    assert scenario(pytest.importorskip(library)) == SCENARIOS[scenario]


def test_a_hook_may_keep_or_change_its_gradient():
    x, other, kept, upstream = leaf(), leaf(), [], rl.ones(2)
    y = x.square()
    y.register_hook(lambda gradient: kept.append(gradient.mul_(2)))
    (y + other).backward(upstream)
    assert kept[0].tolist() == [2, 2] and x.grad.tolist() == [4, 8]
    assert other.grad.tolist() == upstream.tolist() == [1, 1]


def test_a_hook_may_remove_itself():
    x = leaf()
    handle = x.register_hook(lambda gradient: handle.remove() or gradient * 5)
    for _ in range(2):
        x.sum().backward()
    assert x.grad.tolist() == [6, 6]


@pytest.mark.parametrize(
    ("hook", "kind", "message"),
    [
        (rl.sum, RuntimeError, r"shape \[2\] on cpu, but returned float32 of shape \[\]"),
        (rl.Tensor.long, RuntimeError, "but returned int64"),
        (str, TypeError, "a hook's result"),
        (lambda gradient: 1 / 0, ZeroDivisionError, "division"),
    ],
)
def test_a_failing_hook_changes_no_grad(hook, kind, message):
    x, other = leaf(), leaf()
    x.register_hook(hook)
    with pytest.raises(kind, match=message):
        (x * other).sum().backward()
    assert x.grad is None and other.grad is None and rl.is_grad_enabled()


def test_a_tensor_without_a_gradient_takes_no_hook():
    with pytest.raises(RuntimeError, match="does not require grad"):
        rl.ones(2).register_hook(print)


@pytest.mark.parametrize("make", [leaf, lambda: leaf() * 2, lambda: rl.nn.Parameter(leaf())])
def test_a_hook_that_refers_to_its_tensor_lives_as_long_as_its_graph(make):
    def hooked():
        x = make()
        x.register_hook(lambda gradient: seen.append(x.tolist()))
        return weakref.ref(x), x.sum()

    seen = []
    alive, total = hooked()
    gc.collect()
    total.backward()
    del total
    gc.collect()
    assert len(seen) == 1 and alive() is None


def test_a_model_whose_method_hooks_its_own_weight_is_freed():
    class Clipped(rl.nn.Module):
        def __init__(self):
            super().__init__()
            self.layer = rl.nn.Linear(1, 1)
            self.layer.weight.register_hook(self.clip)

        def clip(self, gradient):
            return gradient.clamp(-1, 1)

    model = Clipped()
    alive, weight = weakref.ref(model), model.layer.weight
    del model
    gc.collect()
    (5 * weight).sum().backward()
    assert weight.grad.item() == 1
    del weight
    gc.collect()
    assert alive() is None


def test_a_handle_calls_a_remover_once():
    calls = []
    with rl.autograd.RemovableHandle(lambda: calls.append(1)) as handle:
        assert calls == []
    handle.remove()
    assert calls == [1]
