"""The parts of the attention layers. The compiled base classes run them.

Each part is an ordinary attribute, so it can be replaced, hooked, copied and pickled.
"""

import copy
from collections.abc import Callable
from typing import Any

from rushlight import _core
from rushlight._core import Tensor, functional, nn as _nn
from rushlight._core.nn import Dropout, LayerNorm, Linear, Module
from rushlight.nn.containers import ModuleList

Activation = str | Callable[[Tensor], Tensor]
Device = _core.device | str | None
DType = _core.dtype | None

_ACTIVATIONS: dict[str, Callable[[Tensor], Tensor]] = {
    "relu": functional.relu,
    "gelu": functional.gelu,
}


class MultiheadAttention(_nn.MultiheadAttention):
    """Attention with several heads: output, weights = attention(query, key, value).

    A sequence is (L, N, E), or (N, L, E) with `batch_first`, or (L, E). True in a bool mask hides a
    key, and a floating mask is added to the scores.
    """

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        options = dropout, bias, add_bias_kv, add_zero_attn, kdim, vdim, batch_first
        super().__init__(embed_dim, num_heads, *options, device, dtype)
        self.head_dim = embed_dim // num_heads
        self._qkv_same_embed_dim = self.in_proj_weight is not None
        self.out_proj = Linear(embed_dim, embed_dim, bias, device, dtype)
        self._reset_parameters()


class TransformerEncoderLayer(_nn.TransformerEncoderLayer):
    """Self-attention and a feed-forward network, each with a residual sum and a norm."""

    self_attn: MultiheadAttention
    linear1: Linear
    linear2: Linear

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = functional.relu,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        super().__init__()
        shared = {"bias": bias, "device": device, "dtype": dtype}
        sizes = d_model, nhead, dim_feedforward
        _add_parts(self, ["self_attn"], sizes, dropout, layer_norm_eps, batch_first, shared)
        self.activation, self.norm_first = _function_for(activation), norm_first


class TransformerDecoderLayer(_nn.TransformerDecoderLayer):
    """As an encoder's layer, with attention over the encoder's result between the two blocks."""

    self_attn: MultiheadAttention
    multihead_attn: MultiheadAttention
    linear1: Linear
    linear2: Linear

    def __init__(
        self,
        d_model: int,
        nhead: int,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = functional.relu,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        super().__init__()
        shared = {"bias": bias, "device": device, "dtype": dtype}
        sizes = d_model, nhead, dim_feedforward
        _add_parts(
            self,
            ["self_attn", "multihead_attn"],
            sizes,
            dropout,
            layer_norm_eps,
            batch_first,
            shared,
        )
        self.activation, self.norm_first = _function_for(activation), norm_first


class TransformerEncoder(_nn.TransformerEncoder):
    """Copies of a layer that run in order, and then `norm`.

    `enable_nested_tensor` and `mask_check` choose among PyTorch's paths. Here there is only one.
    """

    def __init__(
        self,
        encoder_layer: Module,
        num_layers: int,
        norm: Module | None = None,
        enable_nested_tensor: bool = True,
        mask_check: bool = True,
    ) -> None:
        super().__init__()
        self.layers = _copies(encoder_layer, num_layers)
        self.num_layers, self.norm = num_layers, norm
        self.enable_nested_tensor, self.mask_check = enable_nested_tensor, mask_check


class TransformerDecoder(_nn.TransformerDecoder):
    """Copies of a layer that run in order, and then `norm`."""

    def __init__(self, decoder_layer: Module, num_layers: int, norm: Module | None = None) -> None:
        super().__init__()
        self.layers = _copies(decoder_layer, num_layers)
        self.num_layers, self.norm = num_layers, norm


class Transformer(_nn.Transformer):
    """An encoder of `src`, and a decoder of `tgt` that attends to the encoder's result."""

    def __init__(
        self,
        d_model: int = 512,
        nhead: int = 8,
        num_encoder_layers: int = 6,
        num_decoder_layers: int = 6,
        dim_feedforward: int = 2048,
        dropout: float = 0.1,
        activation: Activation = functional.relu,
        custom_encoder: Module | None = None,
        custom_decoder: Module | None = None,
        layer_norm_eps: float = 1e-5,
        batch_first: bool = False,
        norm_first: bool = False,
        bias: bool = True,
        device: Device = None,
        dtype: DType = None,
    ) -> None:
        super().__init__()
        sizes = d_model, nhead, dim_feedforward
        options = dropout, activation, layer_norm_eps, batch_first, norm_first, bias, device, dtype
        arguments = sizes + options

        def norm() -> LayerNorm:
            return LayerNorm(d_model, layer_norm_eps, bias=bias, device=device, dtype=dtype)

        encoder, decoder = custom_encoder, custom_decoder
        if encoder is None:
            encoder = TransformerEncoder(
                TransformerEncoderLayer(*arguments), num_encoder_layers, norm()
            )
        if decoder is None:
            decoder = TransformerDecoder(
                TransformerDecoderLayer(*arguments), num_decoder_layers, norm()
            )
        self.encoder, self.decoder = encoder, decoder
        self.d_model, self.nhead, self.batch_first = d_model, nhead, batch_first
        self._reset_parameters()


def _add_parts(
    layer: Module,
    attentions: list[str],
    sizes: tuple[int, int, int],
    dropout: float,
    eps: float,
    batch_first: bool,
    shared: dict[str, Any],
) -> None:
    """In the order of PyTorch's `state_dict`."""
    width, heads, hidden = sizes
    for name in attentions:
        attention = MultiheadAttention(width, heads, dropout, batch_first=batch_first, **shared)
        layer.add_module(name, attention)
    layer.add_module("linear1", Linear(width, hidden, **shared))
    layer.add_module("dropout", Dropout(dropout))
    layer.add_module("linear2", Linear(hidden, width, **shared))
    blocks = range(1, len(attentions) + 2)
    for block in blocks:
        layer.add_module(f"norm{block}", LayerNorm(width, eps, **shared))
    for block in blocks:
        layer.add_module(f"dropout{block}", Dropout(dropout))


def _function_for(activation: Activation) -> Callable[[Tensor], Tensor]:
    function = _ACTIVATIONS.get(activation) if isinstance(activation, str) else activation
    if not callable(function) or isinstance(function, type):
        raise _core.ArgumentError(
            f"Transformer: activation must be 'relu', 'gelu', a function or a module, "
            f"but got {activation!r}"
        )
    return function


def _copies(layer: Module, count: int) -> ModuleList:
    return ModuleList(copy.deepcopy(layer) for _ in range(count))
