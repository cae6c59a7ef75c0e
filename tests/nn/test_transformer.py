"""What people do to the attention layers: replace and hook parts, subclass, copy and freeze."""

import copy
import gc
import pickle
import weakref

import pytest
from numpy.testing import assert_allclose

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F
from tests.helpers import onnx_runner
from tests.ops.checks import every_device

causal_mask = nn.Transformer.generate_square_subsequent_mask


def encoder_layer(kind=nn.TransformerEncoderLayer, **options):
    return kind(8, 2, 12, dropout=0, batch_first=True, **options)


def small_transformer(**options):
    return nn.Transformer(8, 2, 2, 1, 12, **options)


def test_a_subclass_overrides_each_block():
    class Layer(nn.TransformerDecoderLayer):
        def _sa_block(self, x, attn_mask, key_padding_mask, is_causal=False):
            return 0 * super()._sa_block(x, attn_mask, key_padding_mask, is_causal)

        def _mha_block(self, x, mem, *masks):
            return mem.mean() + 0 * super()._mha_block(x, mem, *masks)

        def _ff_block(self, x):
            return 2 + 0 * super()._ff_block(x)

    decoder, x = nn.TransformerDecoder(encoder_layer(Layer, norm_first=True), 2), rl.randn(2, 3, 8)
    assert decoder(x, rl.ones(2, 5, 8), causal_mask(3)).allclose(x + 6)


def test_a_replaced_part_is_called_as_in_pytorch():
    class Mine(nn.Module):
        def __init__(self):
            super().__init__()
            self.gain = nn.Parameter(rl.ones(()))

        def forward(self, query, key, value, **keywords):
            assert query is key is value
            self.keywords = keywords
            return self.gain * query, None

    layer = encoder_layer()
    layer.self_attn, layer.norm2, layer.activation = Mine(), nn.Identity(), nn.Linear(12, 12)
    layer(
        rl.randn(1, 2, 8), src_key_padding_mask=rl.tensor([[False, True]])
    ).square().sum().backward()
    keywords = layer.self_attn.keywords
    assert keywords.pop("key_padding_mask").tolist() == [[0, -rl.inf]]
    assert keywords == {"attn_mask": None, "need_weights": False, "is_causal": False}
    names = [name for name, p in layer.named_parameters() if p.grad is not None]
    assert names == list(layer.state_dict()) and names[0] == "self_attn.gain"
    assert names[-1] == "activation.bias"


def test_hooks_can_ask_for_the_attention_maps():
    encoder, maps = nn.TransformerEncoder(encoder_layer(), 2).eval(), []
    x = rl.randn(3, 5, 8)
    expected = encoder(x)
    attention = encoder.layers[-1].self_attn
    attention.register_forward_pre_hook(
        lambda _, args, kwargs: (args, kwargs | {"need_weights": True}), with_kwargs=True
    )
    attention.register_forward_hook(lambda _, args, result: maps.append(result[1]))
    attention.out_proj.register_forward_hook(lambda _, args, result: maps.append(result))
    assert encoder(x).allclose(expected, atol=1e-5)
    assert [tensor.shape for tensor in maps] == [(3, 5, 8), (3, 5, 5)]


def test_a_stack_runs_any_layers_and_tells_them_of_a_causal_mask():
    class Counter(nn.Module):
        def forward(self, src, src_mask=None, src_key_padding_mask=None, is_causal=False):
            return src + (10 if is_causal else 1)

    encoder, x = nn.TransformerEncoder(Counter(), 3, norm=nn.ReLU()), rl.full((4, 1), -1.0)
    assert encoder.layers[0] is not encoder.layers[1]
    masks = None, causal_mask(4), causal_mask(4, dtype=rl.bool), causal_mask(4).T, causal_mask(5)
    assert [encoder(x, mask)[0].item() for mask in masks] == [2, 29, 29, 2, 2]
    encoder.layers = [encoder.layers[0]] * 5
    assert encoder(x)[0].item() == 4


def test_a_custom_encoder_passes_anything_to_a_custom_decoder():
    class Encoder(nn.Module):
        def forward(self, src, mask, src_key_padding_mask, is_causal):
            return src, 3

    class Decoder(nn.Module):
        def forward(self, tgt, memory, **masks):
            return tgt + memory[0] * memory[1]

    model, x = small_transformer(custom_encoder=Encoder(), custom_decoder=Decoder()), rl.ones(2, 8)
    assert model(x, x).equal(4 * x)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda m: pickle.loads(pickle.dumps(m))])
def test_a_copy_is_equal_and_separate(duplicate):
    model = small_transformer(activation=F.gelu, norm_first=True, batch_first=True, bias=False)
    model.decoder.layers[0].multihead_attn = nn.MultiheadAttention(
        8, 4, 0.5, add_bias_kv=True, add_zero_attn=True, batch_first=True
    )
    model.eval()
    twin, src, tgt = duplicate(model), rl.randn(2, 5, 8), rl.randn(2, 3, 8)
    assert repr(twin) == repr(model) and list(twin.state_dict()) == list(model.state_dict())
    assert twin(src, tgt).equal(model(src, tgt))
    assert not {p.data_ptr() for p in twin.parameters()} & {
        p.data_ptr() for p in model.parameters()
    }


def test_a_model_whose_part_refers_back_to_it_is_collected():
    model = small_transformer()
    model.encoder.layers[0].linear1.owner = model
    model(rl.randn(2, 8), rl.randn(3, 8))
    reference = weakref.ref(model)
    del model
    gc.collect()
    assert reference() is None


@pytest.mark.parametrize("need_weights", [True, False])
def test_dropout_acts_only_in_training(need_weights):
    attention, x = nn.MultiheadAttention(8, 2, dropout=1), rl.randn(5, 8)
    assert not attention(x, x, x, need_weights=need_weights)[0].any()
    assert attention.eval()(x, x, x, need_weights=need_weights)[0].all()


@pytest.mark.parametrize("need_weights", [True, False])
def test_a_query_that_sees_no_key_gives_zeros(need_weights):
    attention, x = nn.MultiheadAttention(8, 2), rl.randn(3, 2, 8, requires_grad=True)
    padding = rl.tensor([[False, False, True], [True, True, True]])
    output, _ = attention(x, x, x, padding, need_weights)
    output.sum().backward()
    assert output[:, 0].all() and not output[:, 1].any() and x.grad.isfinite().all()


class Translator(nn.Module):
    """Makes its masks from the values and the sizes of its inputs, which are (time, batch, 8)."""

    def __init__(self):
        super().__init__()
        self.model = small_transformer(dropout=0)
        self.pool = nn.MultiheadAttention(8, 2, add_bias_kv=True, add_zero_attn=True)

    def forward(self, src, tgt):
        padding = (src[..., 0] > 1).T
        mask = causal_mask(tgt.size(0), tgt.device)
        x = self.model(src, tgt, None, mask, None, padding, memory_key_padding_mask=padding)
        x = self.model.encoder(x, mask, is_causal=True)
        return self.pool(x, src, src, padding)


def test_frozen_lengths_and_batches_stay_free(tmp_path):
    model, dims = Translator(), [{0: "source", 1: "batch"}, {0: "target", 1: "batch"}]
    frozen = rl.freeze(model, [rl.randn(5, 2, 8), rl.randn(4, 2, 8)], dynamic_dims=dims)
    assert not frozen.requirements
    run_exported = onnx_runner(frozen, tmp_path)
    for source, target, batch in (1, 1, 1), (7, 1, 3), (33, 70, 5):
        inputs = rl.randn(source, batch, 8), rl.randn(target, batch, 8)
        for results in frozen(*inputs), run_exported(inputs):
            for result, expected in zip(results, model(*inputs), strict=True):
                assert_allclose(result, expected, atol=2e-5)


@every_device
def test_gradients_on_each_device(device):
    model, inputs = Translator(), (rl.randn(7, 3, 8), rl.randn(4, 3, 8))
    twin = copy.deepcopy(model).to(device)
    model.double()(*(x.double() for x in inputs))[0].sin().sum().backward()
    twin(*(x.to(device) for x in inputs))[0].sin().sum().backward()
    for own, other in zip(twin.parameters(), model.parameters(), strict=True):
        assert_allclose(own.grad.cpu(), other.grad, rtol=1e-3, atol=1e-4)


X = rl.zeros(5, 3, 8)


def attend(query=X, key=X, value=X, **keywords):
    return nn.MultiheadAttention(8, 2)(query, key, value, **keywords)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: nn.MultiheadAttention(8, 3), r"embed_dim \(8\) must be .* of num_heads \(3\)"),
        (
            lambda: attend(X[0]),
            r"all be \(L, N, E\) or all \(L, E\), but the query has shape \[3, 8",
        ),
        (lambda: attend(key=X[..., :4]), r"8, 8 and 8 features.*the key \[5, 3, 4\]"),
        (lambda: attend(value=X[:2]), r"one value for each key.*the value \[2, 3, 8\]"),
        (lambda: attend(X[:, :1]), r"batch_first=False the batch is dim 1"),
        (lambda: attend(attn_mask=X[0]), r"attn_mask must have shape \[5, 5\] or \[6, 5, 5\]"),
        (lambda: attend(key_padding_mask=X[..., 0]), r"key_padding_mask must have shape \[3, 5\]"),
        (lambda: attend(attn_mask=rl.eye(5).long()), r"attn_mask must be bool or floating"),
        (lambda: attend(is_causal=True), r"is_causal is a hint about attn_mask"),
        (lambda: encoder_layer(activation="swish"), r"activation must be .*'swish'"),
        (lambda: encoder_layer(activation=nn.GELU), r"activation must be"),
        (lambda: small_transformer()(X, X[:, :2]), r"one batch size.*\[5, 3, 8\] and \[5, 2, 8\]"),
        (lambda: small_transformer()(X, X, tgt_mask=X[0]), r"in layer decoder.layers.0.self_attn"),
        (lambda: encoder_layer()(X, mask=X), r"there is no argument 'mask'"),
    ],
)
def test_errors(call, message):
    with pytest.raises(RuntimeError, match=message):
        call()
