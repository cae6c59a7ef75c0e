"""Every layer and loss, with seeded random shapes and arguments, beside PyTorch's."""

import inspect
import warnings

import numpy as np
import pytest

import rushlight as rl
from tests.helpers import relative_error
from tests.pytorch.beside import Draw

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.pytorch

ROUNDS = 25


# A recipe returns the constructor's keywords and the inputs.


def convolution(axes, transposed=False):
    def recipe(draw):
        groups = draw.choice([1, 1, 2, 5])
        options = {
            "in_channels": groups * draw.randint(1, 9),
            "out_channels": groups * draw.randint(1, 20),
            "groups": groups,
            "kernel_size": draw.pair(1, 5, axes),
            "stride": draw.pair(1, 3, axes),
            "padding": draw.pair(0, 3, axes),
            "dilation": draw.pair(1, 3, axes),
            "bias": draw.flag(),
        }
        if transposed:
            options["output_padding"] = draw.randrange(np.min(options["stride"]))
        elif draw.random() < 0.3:
            options |= {"stride": 1, "padding": draw.choice(["same", "valid"])}
        return options, [draw.images(options["in_channels"], axes)]

    return recipe


def pooling(axes, extra):
    def recipe(draw):
        kernel = draw.pair(1, 4, axes)
        options = {
            "kernel_size": kernel,
            "stride": draw.choice([None, draw.pair(1, 3, axes)]),
            "ceil_mode": draw.flag(),
        }
        options["padding"] = draw.randint(0, np.min(kernel) // 2)
        return options | extra(draw), [draw.images(draw.randint(1, 20), axes)]

    return recipe


def batch_norm(*axes):
    def recipe(draw):
        shape = draw.sizes(2 + draw.choice(axes), 4, 12)
        options = {
            "eps": draw.choice([1e-5, 1e-2]),
            "momentum": draw.choice([0.1, 0.7, None]),
            "affine": draw.flag(),
        }
        return options | {
            "num_features": shape[1],
            "track_running_stats": draw.flag(),
            "bias": draw.flag(),
        }, [draw.normal(*shape)]

    return recipe


def group_norm(draw):
    groups, size = draw.sizes(2, 1, 6)
    options = {
        "num_groups": groups,
        "num_channels": groups * size,
        "affine": draw.flag(),
        "bias": draw.flag(),
    }
    return options, [draw.normal(3, groups * size, *draw.sizes(draw.randint(1, 3), 4))]


def layer_norm(draw):
    shape = draw.sizes(draw.randint(1, 3), 4)
    options = {"normalized_shape": shape, "elementwise_affine": draw.flag(), "bias": draw.flag()}
    return options, [draw.normal(*draw.sizes(draw.randint(0, 2)), *shape)]


def rms_norm(draw):
    options, inputs = layer_norm(draw)
    del options["bias"]
    return options | {"eps": draw.choice([None, 0.1])}, inputs


def embedding_bag(draw):
    options = {"mode": draw.choice(["sum", "mean", "max"]), "padding_idx": draw.choice([None, -2])}
    indices = draw.numpy().integers(0, 7, draw.sizes(2))
    return options | {"num_embeddings": 7, "embedding_dim": draw.randint(1, 20)}, [indices]


def linear(draw):
    inputs, outputs = draw.sizes(2, 1, 150)
    return {"in_features": inputs, "out_features": outputs, "bias": draw.flag()}, [
        draw.normal(*draw.sizes(draw.randint(0, 3)), inputs)
    ]


def embedding(draw):
    options = {
        "num_embeddings": 7,
        "embedding_dim": draw.randint(1, 40),
        "padding_idx": draw.choice([None, 2, -1]),
    }
    return options, [draw.numpy().integers(7, size=draw.sizes(draw.randint(1, 3), 5))]


def upsample(draw):
    options = draw.choice(
        [
            {"size": draw.pair(3, 45)},
            {"scale_factor": draw.choice([2, 3, 0.6, 1.01, 1.7, 2.05, (2, 1.5)])},
        ]
    )
    return options, [draw.normal(2, *draw.sizes(3, 3, 15))]


def elementwise(**choices):
    return lambda draw: (
        {name: draw.choice(values) for name, values in choices.items()},
        [3 * draw.normal()],
    )


def distance(**choices):
    def recipe(draw):
        options, (x,) = elementwise(**choices)(draw)
        return options | draw.reduction(), [x, draw.normal(*x.shape)]

    return recipe


def binary(*weights):
    def recipe(draw):
        shape = draw.sizes(draw.randint(1, 3))
        options = {name: draw.unit(shape[-1]) * 3 for name in weights if draw.flag()}
        return options | draw.reduction(), [draw.unit(*shape), draw.unit(*shape)]

    return recipe


def classes(smoothing):
    def recipe(draw):
        shape = draw.sizes(draw.randint(2, 4), 4, 12)
        options = draw.reduction() | ({"weight": draw.unit(shape[1])} if draw.flag() else {})
        if smoothing:
            options["label_smoothing"] = draw.choice([0, 0.2])
            if draw.random() < 0.3:
                return options, [draw.normal(*shape), draw.unit(*shape)]
        labels = draw.numpy().integers(shape[1], size=shape[:1] + shape[2:])
        return options | {"ignore_index": draw.choice([-100, 1])}, [draw.normal(*shape), labels]

    return recipe


RECIPES = {
    "Linear": linear,
    "Conv1d": convolution(1),
    "Conv2d": convolution(2),
    "ConvTranspose2d": convolution(2, transposed=True),
    "Embedding": embedding,
    "EmbeddingBag": embedding_bag,
    "MaxPool1d": pooling(1, lambda draw: {"dilation": draw.randint(1, 3)}),
    "MaxPool2d": pooling(2, lambda draw: {"dilation": draw.pair(1, 3)}),
    "AvgPool2d": pooling(2, lambda draw: {"count_include_pad": draw.flag()}),
    "AdaptiveAvgPool2d": lambda draw: ({"output_size": draw.pair(1, 25)}, [draw.images(5)]),
    "Upsample": upsample,
    "BatchNorm1d": batch_norm(0, 1),
    "BatchNorm2d": batch_norm(2),
    "GroupNorm": group_norm,
    "LayerNorm": layer_norm,
    "RMSNorm": rms_norm,
    "Flatten": elementwise(start_dim=[0, -1]),
    "Unflatten": lambda draw: (
        {"dim": 1, "unflattened_size": (2, -1)},
        [draw.normal(3, 2 * draw.randint(1, 5), 4)],
    ),
    "Identity": elementwise(),
    # Between these two rates, the libraries draw different masks.
    "Dropout": elementwise(p=[0, 1]),
    "Dropout2d": lambda draw: ({"p": draw.choice([0, 1])}, [draw.normal(*draw.sizes(4))]),
    "ReLU": elementwise(inplace=[False, True]),
    "LeakyReLU": elementwise(negative_slope=[0.01, 0.3, 2], inplace=[False, True]),
    "ELU": elementwise(alpha=[1, 0.3], inplace=[False, True]),
    "GELU": elementwise(approximate=["none", "tanh"]),
    "GLU": lambda draw: (
        {"dim": draw.choice([1, -1])},
        [draw.normal(3, 4, 2 * draw.randint(1, 9))],
    ),
    "SiLU": elementwise(inplace=[False, True]),
    "Softplus": elementwise(beta=[1, 3], threshold=[20, 2]),
    "Sigmoid": elementwise(),
    "Tanh": elementwise(),
    "Softmax": elementwise(dim=[0, -1, None]),
    "LogSoftmax": elementwise(dim=[0, -1, None]),
    "MSELoss": distance(),
    "L1Loss": distance(),
    "SmoothL1Loss": distance(beta=[1, 0.3, 0]),
    "HuberLoss": distance(delta=[1, 2.5]),
    "BCELoss": binary("weight"),
    "BCEWithLogitsLoss": binary("weight", "pos_weight"),
    "NLLLoss": classes(smoothing=False),
    "CrossEntropyLoss": classes(smoothing=True),
}


def test_every_layer_has_a_recipe():
    layers = {
        name
        for name, kind in inspect.getmembers(rl.nn, inspect.isclass)
        if issubclass(kind, rl.nn.Module)
    }
    containers = {"Module", "Sequential", "ModuleList", "ModuleDict"}
    # These have theirs in test_transformer.py and test_recurrent.py.
    others = "Transformer", "Multihead", "RNN", "LSTM", "GRU"
    layers = {name for name in layers if not name.startswith(others)}
    assert layers - RECIPES.keys() == containers


def observe(library, layer, arrays):
    """Results and gradients in training, in training again, and in evaluation; then the state."""
    seen = []
    for training in True, True, False:
        layer.train(training).zero_grad()
        inputs = [library.tensor(array, requires_grad=array.dtype.kind == "f") for array in arrays]
        result = layer(*[tensor.clone() for tensor in inputs])
        result.backward(
            library.tensor(np.random.default_rng(0).normal(size=result.shape).astype(np.float32))
        )
        seen += [
            result,
            *(tensor.grad for tensor in (*inputs, *layer.parameters()) if tensor.requires_grad),
        ]
    return [tensor.detach().numpy() for tensor in (*seen, *layer.state_dict().values())]


@pytest.mark.parametrize("name", RECIPES)
def test_values_gradients_and_state(name):
    for seed in range(ROUNDS):
        draw = Draw(f"{name}{seed}")
        options, arrays = RECIPES[name](draw)
        ours, theirs = (
            getattr(library.nn, name)(
                **{
                    k: library.tensor(v) if isinstance(v, np.ndarray) else v
                    for k, v in options.items()
                }
            )
            for library in (rl, torch)
        )
        assert list(ours.state_dict()) == list(theirs.state_dict())
        for parameter in theirs.parameters():
            parameter.data = torch.tensor(draw.normal(*parameter.shape))
        ours.load_state_dict(
            {key: rl.from_dlpack(value) for key, value in theirs.state_dict().items()}
        )

        with warnings.catch_warnings(action="ignore"):  # PyTorch's advice on padding and on dims
            expected = observe(torch, theirs, arrays)
        for own, other in zip(observe(rl, ours, arrays), expected, strict=True):
            assert own.dtype == other.dtype
            assert relative_error(own, other) < 1e-5, (seed, options)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("Linear", (300, 2000)),
        ("Conv1d", (30, 2000, 5)),
        ("Conv2d", (30, 2000, 3)),
        ("ConvTranspose2d", (7, 2000, 3)),
        ("Embedding", (300, 200)),
        ("LSTMCell", (30, 500)),
        ("GRU", (30, 500)),
    ],
)
def test_initial_distributions(name, arguments):
    torch.manual_seed(0)
    ours, theirs = (getattr(library.nn, name)(*arguments).parameters() for library in (rl, torch))
    for own, other in zip(ours, theirs, strict=True):
        quantiles = [
            np.quantile(tensor.detach().numpy(), [0.05, 0.25, 0.75, 0.95])
            for tensor in (own, other)
        ]
        assert relative_error(*quantiles) < 0.1
