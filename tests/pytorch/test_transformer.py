"""The attention layers, with seeded random options, sizes and masks, beside PyTorch's."""

import copy
import inspect

import numpy as np
import pytest

import rushlight as rl
from tests.helpers import relative_error
from tests.pytorch.beside import Draw, assert_agrees

torch = pytest.importorskip("torch")
pytestmark = [pytest.mark.pytorch, pytest.mark.filterwarnings("ignore::UserWarning")]


class Problem:
    """Draws the sizes of one call, and then its tensors."""

    def __init__(self, draw):
        self.draw, self.batch_first = draw, draw.flag()
        self.heads, self.batch = draw.randint(1, 3), draw.sizes(draw.choice([0, 1, 1, 1]), 1, 3)
        self.width = self.heads * draw.randint(4, 9)
        self.source, self.target = draw.sizes(2, 1, draw.choice([7, 7, 40]))
        self.masks, self.hints = {}, {}

    def sequence(self, length, width=None):
        shape = (*self.batch, length) if self.batch_first else (length, *self.batch)
        return self.draw.normal(*shape, width or self.width)

    def mask(self, *shape):
        """Every query sees the first key."""
        hidden = self.draw.numpy().random(shape) < 0.3
        hidden[..., 0] = False
        return hidden if self.draw.flag() else np.where(hidden, -np.inf, self.draw.normal(*shape))

    def add_masks(self, name, padding, hint, queries, keys):
        kind = self.draw.choice(["none", "shared", "each", "causal"])
        if kind == "causal":
            hidden = ~np.tri(queries, keys, dtype=bool)
            self.masks[name] = hidden if self.draw.flag() else np.where(hidden, -np.inf, 0)
            self.hints |= {hint: True} if self.draw.flag() else {}
        elif kind != "none":
            stack = [self.heads * int(np.prod(self.batch))] if kind == "each" else []
            self.masks[name] = self.mask(*stack, queries, keys)
        if self.draw.flag():
            self.masks[padding] = self.mask(*self.batch, keys)

    def add_decoder_masks(self):
        for role, keys in ("tgt", self.target), ("memory", self.source):
            names = f"{role}_mask", f"{role}_key_padding_mask", f"{role}_is_causal"
            self.add_masks(*names, self.target, keys)

    def layer_options(self):
        return {
            "d_model": self.width,
            "nhead": self.heads,
            "dim_feedforward": self.draw.randint(1, 20),
            "dropout": 0,
            "activation": self.draw.choice(["relu", "gelu", lambda x: x.tanh()]),
            "layer_norm_eps": self.draw.choice([1e-5, 0.1]),
            "batch_first": self.batch_first,
            "norm_first": self.draw.flag(),
            "bias": self.draw.flag(),
        }


# A recipe returns a function that makes the layer from `nn`, the inputs, and their order in a call.


def attention(p):
    options = {name: p.draw.random() < 0.3 for name in ("add_bias_kv", "add_zero_attn")}
    options |= {"bias": p.draw.flag(), "batch_first": p.batch_first}
    order = p.draw.choice([(0, 0, 0), (0, 1, 1), (0, 0, 1), (0, 1, 2), (0, 1, 2)])
    if order == (0, 1, 2):
        options |= {name: p.draw.choice([None, 3, p.width]) for name in ("kdim", "vdim")}
    p.source = p.target if order[1] == 0 else p.source
    p.add_masks("attn_mask", "key_padding_mask", "is_causal", p.target, p.source)
    p.hints |= {name: p.draw.flag() for name in ("need_weights", "average_attn_weights")}
    inputs = [
        p.sequence(p.target),
        *(p.sequence(p.source, options.get(n)) for n in ("kdim", "vdim")),
    ]
    return lambda nn: nn.MultiheadAttention(p.width, p.heads, **options), inputs, order


def encoder(p):
    options, count, has_norm = p.layer_options(), p.draw.randint(0, 2), p.draw.flag()
    name = "mask" if count else "src_mask"
    p.add_masks(name, "src_key_padding_mask", "is_causal", p.source, p.source)

    def make(nn):
        layer = nn.TransformerEncoderLayer(**options)
        norm = nn.RMSNorm(p.width, 1e-3) if has_norm else None
        return nn.TransformerEncoder(layer, count, norm) if count else layer

    return make, [p.sequence(p.source)], [0]


def decoder(p):
    options, count, has_norm = p.layer_options(), p.draw.randint(0, 2), p.draw.flag()
    p.add_decoder_masks()

    def make(nn):
        layer = nn.TransformerDecoderLayer(**options)
        norm = nn.LayerNorm(p.width) if has_norm else None
        return nn.TransformerDecoder(layer, count, norm) if count else layer

    return make, [p.sequence(p.target), p.sequence(p.source)], [0, 1]


def transformer(p):
    options = p.layer_options() | {"num_encoder_layers": 1, "num_decoder_layers": 2}
    p.add_masks("src_mask", "src_key_padding_mask", "src_is_causal", p.source, p.source)
    p.add_decoder_masks()
    return (
        lambda nn: nn.Transformer(**options),
        [p.sequence(p.source), p.sequence(p.target)],
        [0, 1],
    )


def check(recipe, seed):
    problem = Problem(Draw(f"{recipe.__name__}{seed}"))
    make, inputs, order = recipe(problem)
    layers = {library: make(library.nn) for library in (rl, torch)}
    ours, theirs = (layer.state_dict() for layer in layers.values())
    assert [(key, t.shape) for key, t in ours.items()] == [(k, t.shape) for k, t in theirs.items()]
    state = {key: problem.draw.normal(*t.shape) / 3 for key, t in theirs.items()}

    def run(library, *tensors):
        dtype = tensors[0].dtype
        layer = copy.deepcopy(layers[library]).to(dtype)
        layer.load_state_dict({key: library.tensor(array) for key, array in state.items()})
        masks = {
            name: library.tensor(mask, dtype=library.bool if mask.dtype == bool else dtype)
            for name, mask in problem.masks.items()
        }
        results = layer(*(tensors[i] for i in order), **masks, **problem.hints)
        results = results if isinstance(results, tuple) else (results,)
        loss = sum(result.sin().sum() for result in results if result is not None)
        slopes = library.autograd.grad(loss, list(layer.parameters()), retain_graph=True)
        return *results, library.cat([slope.flatten() for slope in slopes])

    assert_agrees(run, inputs, seed)


@pytest.mark.parametrize(
    ("recipe", "rounds"), [(attention, 100), (encoder, 25), (decoder, 20), (transformer, 10)]
)
def test_values_gradients_and_keys(recipe, rounds):
    for seed in range(rounds):
        check(recipe, seed)


def test_second_derivatives():
    theirs = torch.nn.TransformerDecoderLayer(6, 2, 5, dropout=0, activation="gelu")
    ours = rl.nn.TransformerDecoderLayer(6, 2, 5, dropout=0, activation="gelu")
    ours.load_state_dict({key: value.numpy() for key, value in theirs.state_dict().items()})

    def slope(library, x, memory):
        layer = copy.deepcopy(ours if library is rl else theirs).to(x.dtype)
        mask = library.nn.Transformer.generate_square_subsequent_mask(4, dtype=x.dtype)
        with torch.nn.attention.sdpa_kernel(torch.nn.attention.SDPBackend.MATH):
            total = layer(x, memory, mask, tgt_is_causal=True).sin().sum()
        return library.autograd.grad(total, x, create_graph=True)

    assert_agrees(slope, [Draw(0).normal(4, 3, 6), Draw(1).normal(5, 3, 6)], "slope")


@pytest.mark.parametrize(
    "make",
    [
        lambda nn: nn.MultiheadAttention(3000, 2, kdim=5, vdim=7, add_bias_kv=True),
        lambda nn: nn.TransformerEncoderLayer(128, 2, 3000),
        lambda nn: nn.Transformer(128, 2, 2, 1, 200),
    ],
)
def test_initial_distributions(make):
    torch.manual_seed(0)
    for own, other in zip(make(rl.nn).parameters(), make(torch.nn).parameters(), strict=True):
        sizes = [tensor.detach().abs().mean().item() for tensor in (own, other)]
        assert relative_error(*sizes) < 5 / own.numel() ** 0.5


@pytest.mark.parametrize(
    "name", [name for name in dir(rl.nn) if "Transformer" in name] + ["MultiheadAttention"]
)
def test_the_constructors_take_pytorchs_arguments(name):
    ours, theirs = (inspect.signature(getattr(lib.nn, name)).parameters for lib in (rl, torch))
    assert list(ours) == list(theirs)
    assert [key for key in ours if ours[key].default != theirs[key].default] in ([], ["activation"])
