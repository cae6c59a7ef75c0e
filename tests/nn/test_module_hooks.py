"""Each case returns what its hooks saw. The same cases run on PyTorch."""

import copy
import gc
import weakref

import numpy as np
import pytest

import rushlight as rl
from rushlight import nn

ROWS = np.random.default_rng(0).normal(size=(4, 3)).astype(np.float32)


def block(lib):
    layers = lib.nn.Linear(3, 3), lib.nn.BatchNorm1d(3), lib.nn.ReLU(), lib.nn.Linear(3, 2)
    model = lib.nn.Sequential(*layers)
    with lib.no_grad():
        for number, parameter in enumerate(model.parameters()):
            parameter.copy_((lib.arange(parameter.numel()) + number).sin().view_as(parameter))
    return model


def values(nested):
    if isinstance(nested, list | tuple):
        return [number for part in nested for number in values(part)]
    return [-999] if nested is None else nested.detach().flatten().tolist()


def every_layer(lib):
    model, seen, x = block(lib), [], lib.tensor(ROWS, requires_grad=True)
    for part in model.modules():
        part.register_forward_pre_hook(lambda _, args: seen.append(args))
        part.register_forward_hook(lambda _, args, output: seen.append([args, output]))
        part.register_full_backward_hook(lambda _, *gradients: seen.append(gradients))
    model(x).square().sum().backward()
    return [seen, x.grad]


def replacing_in_order(lib):
    model, x = block(lib), lib.tensor(ROWS, requires_grad=True)
    model[0].register_forward_pre_hook(lambda _, args: args[0] * 2)
    model[1].register_forward_hook(lambda _, args, output: output + 1)
    model[1].register_forward_hook(lambda _, args, output: output * 3, prepend=True)
    model[2].register_full_backward_hook(lambda _, ins, outs: (ins[0].clamp(min=0),))
    output = model(x)
    output.sum().backward()
    return [output, x.grad, model[0].weight.grad]


def several_inputs_and_outputs(lib):
    class Mix(lib.nn.Module):
        def forward(self, a, count, b, scale=1):
            return a * b * scale, count, a + b

    mix, seen = Mix(), []
    mix.register_forward_pre_hook(lambda _, args, kwargs: (args, {"scale": 5}), with_kwargs=True)
    mix.register_forward_hook(
        lambda _, args, kwargs, output: seen.append(lib.tensor(kwargs["scale"])), with_kwargs=True
    )
    mix.register_full_backward_hook(lambda _, *gradients: seen.append(gradients))
    a, b = lib.tensor(ROWS, requires_grad=True), lib.tensor(-ROWS, requires_grad=True)
    first, _, last = mix(a, 7, b)
    (first * last).sum().backward()
    return [seen, a.grad, b.grad]


def an_input_without_a_gradient(lib):
    model, seen = block(lib), []
    model[0].register_full_backward_hook(lambda _, *gradients: seen.append(gradients))
    model(lib.tensor(ROWS)).square().sum().backward()
    return seen


def a_gradient_penalty(lib):
    model, x = block(lib), lib.tensor(ROWS, requires_grad=True)
    model[3].register_full_backward_hook(lambda _, ins, outs: (2 * ins[0],))
    (slope,) = lib.autograd.grad(model(x)[0, 0], x, create_graph=True)
    slope.square().sum().backward()
    return [slope, model[3].weight.grad]


@pytest.mark.pytorch
@pytest.mark.filterwarnings("ignore:Full backward hook is firing")
@pytest.mark.parametrize(
    "case",
    [
        every_layer,
        replacing_in_order,
        several_inputs_and_outputs,
        an_input_without_a_gradient,
        a_gradient_penalty,
    ],
)
def test_hooks_see_what_they_see_in_pytorch(case):
    import torch

    assert values(case(rl)) == pytest.approx(values(case(torch)), rel=1e-3, abs=1e-4)


def test_a_fusion_steps_aside_only_while_there_is_a_hook():
    def ops():
        with rl.profile() as profile:
            model(ROWS)
        return str(profile)

    model, seen = block(rl), []
    with model[1].register_forward_hook(lambda _, args, output: seen.append(output)):
        assert "relu" in ops()
    assert "relu" not in ops()
    (normalized,) = seen
    assert normalized.min() < 0


def test_backward_hooks_get_both_gradients_and_may_replace_the_inputs():
    layer, seen, x = nn.Tanh(), [], rl.zeros(2, requires_grad=True)
    layer.register_full_backward_hook(lambda _, ins, outs: (5 * ins[0],))
    layer.register_full_backward_hook(lambda _, *gradients: seen.append(gradients))
    (3 * layer(x)).sum().backward()
    assert (values(seen), x.grad.tolist()) == ([15, 15, 3, 3], [15, 15])


def test_a_hook_may_remove_itself_and_a_copy_keeps_its_own():
    layer = nn.Identity()
    handle = layer.register_forward_hook(lambda _, args, output: handle.remove() or output + 1)
    twin = copy.deepcopy(layer)
    assert [model(rl.zeros(())).item() for model in (layer, layer, twin)] == [1, 0, 1]


def test_always_call_outlasts_an_error():
    layer, seen = nn.Linear(2, 2), []
    layer.register_forward_hook(lambda *_: seen.append("plain"))
    layer.register_forward_hook(lambda *_: seen.append("always"), always_call=True)
    with pytest.raises(rl.ShapeError):
        layer(ROWS)
    assert seen == ["always"]


def test_a_frozen_model_includes_what_the_hooks_do():
    model = block(rl).eval()
    model[1].register_forward_hook(lambda _, args, output: -output)
    model[3].register_full_backward_hook(lambda *_: None)
    assert rl.allclose(rl.freeze(model, ROWS)(ROWS), model(ROWS), atol=1e-5)


def test_misuse_is_named():
    x, layer = rl.ones(2, requires_grad=True) * 1, nn.ReLU(inplace=True)
    layer.register_full_backward_hook(lambda *_: ())
    with pytest.raises(RuntimeError, match="cannot change its input in place"):
        layer(x)
    layer.inplace = False
    with pytest.raises(RuntimeError, match="returned 0 gradients for 1 inputs"):
        layer(x).sum().backward()


def test_a_handle_does_not_keep_its_module_alive():
    layer = nn.Linear(1, 1)
    handle, reference = layer.register_forward_hook(lambda *_, own=layer: None), weakref.ref(layer)
    del layer
    gc.collect()
    assert reference() is None
    handle.remove()
