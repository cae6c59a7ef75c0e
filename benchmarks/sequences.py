"""The five sequence models, each written once for both Rushlight and PyTorch."""

# mypy: disable-error-code="misc, name-defined"
# The base class of these layers is known only at run time.

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from benchmarks.workloads import Layers


def _block(nn: Any, width: int, heads: int, hidden: int, is_causal: bool) -> Any:
    class Attention(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.heads, self.is_causal = heads, is_causal
            self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)

        def forward(self, x: Any) -> Any:
            batch, steps, _ = x.shape
            q, k, v = (
                part.view(batch, steps, heads, width // heads).transpose(1, 2)
                for part in self.qkv(x).split(width, 2)
            )
            mixed = nn.functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal)
            return self.out(mixed.transpose(1, 2).reshape(batch, steps, width))

    class Block(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.attend = nn.Sequential(nn.LayerNorm(width), Attention())
            self.feed = nn.Sequential(
                nn.LayerNorm(width), nn.Linear(width, hidden), nn.GELU(), nn.Linear(hidden, width)
            )

        def forward(self, x: Any) -> Any:
            x = x + self.attend(x)
            return x + self.feed(x)

    return Block()


def _transformer(
    nn: Any, steps: int, blocks: int, width: int, heads: int, hidden: int, is_causal: bool = False
) -> list[Any]:
    """Learned positions, pre-norm blocks and a last norm."""

    class Positions(nn.Embedding):
        def forward(self, x: Any) -> Any:
            return x + self.weight

    body = [_block(nn, width, heads, hidden, is_causal) for _ in range(blocks)]
    return [Positions(steps, width), *body, nn.LayerNorm(width)]


def _patches(nn: Any, side: int, width: int) -> Any:
    class Patches(nn.Conv2d):
        def forward(self, images: Any) -> Any:
            return super().forward(images).flatten(2).transpose(1, 2)

    return Patches(3, width, side, side)


def _mean(nn: Any) -> Any:
    class Mean(nn.Module):
        def forward(self, x: Any) -> Any:
            return x.mean(1)

    return Mean()


def _recurrent(nn: Any, layer: Any, only_last: bool = False) -> Any:
    class Recurrent(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.layer, self.only_last = layer, only_last

        def forward(self, x: Any) -> Any:
            outputs, _ = self.layer(x)
            return outputs[:, -1] if only_last else outputs

    return Recurrent()


def char_gpt(make: Layers) -> list[Any]:
    nn = make.nn
    body = _transformer(nn, steps=64, blocks=4, width=128, heads=4, hidden=512, is_causal=True)
    return [nn.Embedding(65, 128), *body, nn.Linear(128, 65)]


def small_vit(make: Layers) -> list[Any]:
    nn = make.nn
    body = _transformer(nn, steps=64, blocks=4, width=96, heads=3, hidden=192)
    return [_patches(nn, 4, 96), *body, _mean(nn), nn.Linear(96, 10)]


def text_encoder(make: Layers) -> list[Any]:
    """Of MiniLM's shape."""
    nn = make.nn
    body = _transformer(nn, steps=128, blocks=6, width=384, heads=12, hidden=1536)
    return [nn.Embedding(30522, 384), *body, _mean(nn), nn.Linear(384, 2)]


def word_lstm(make: Layers) -> list[Any]:
    nn = make.nn
    lstm = nn.LSTM(200, 200, num_layers=2, batch_first=True)
    return [nn.Embedding(2000, 200), _recurrent(nn, lstm), nn.Linear(200, 2000)]


def series_gru(make: Layers) -> list[Any]:
    nn = make.nn
    return [_recurrent(nn, nn.GRU(8, 64, batch_first=True), only_last=True), nn.Linear(64, 1)]
