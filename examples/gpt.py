"""A GPT in the layout of GPT-2, and decoding with a cache. char_gpt.py and distilgpt2.py use it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F


@dataclass(frozen=True)
class Shape:
    tokens: int
    context: int
    width: int
    heads: int
    blocks: int
    bias: bool = True
    gelu: str = "none"  # or "tanh"


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, bias = shape.width, shape.bias
        self.heads = shape.heads
        self.norm1 = nn.LayerNorm(width, bias=bias)
        self.split = nn.Linear(width, 3 * width, bias)
        self.join = nn.Linear(width, width, bias)
        self.norm2 = nn.LayerNorm(width, bias=bias)
        self.widen = nn.Linear(width, 4 * width, bias)
        self.gelu = nn.GELU(shape.gelu)
        self.narrow = nn.Linear(4 * width, width, bias)

    def forward(self, x: rl.Tensor, places: rl.Tensor, cache: rl.Tensor | None) -> rl.Tensor:
        parts = self.split(self.norm1(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        if cache is None:
            heads = F.scaled_dot_product_attention(parts[0], parts[1], parts[2], is_causal=True)
        else:
            cache[:, :, :, places] = parts[1:]
            is_past = rl.arange(cache.shape[3]) <= places[:, None]
            heads = F.scaled_dot_product_attention(parts[0], cache[0], cache[1], is_past)
        x = x + self.join(heads.transpose(1, 2).flatten(2))
        result: rl.Tensor = x + self.narrow(self.gelu(self.widen(self.norm2(x))))
        return result


class GPT(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        self.shape = shape
        self.tokens = nn.Embedding(shape.tokens, shape.width)
        self.positions = nn.Embedding(shape.context, shape.width)
        self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.blocks))
        self.norm = nn.LayerNorm(shape.width, bias=shape.bias)

    def forward(self, tokens: rl.Tensor) -> rl.Tensor:
        """From (batch, time) tokens to the scores of what follows each."""
        x = self._features(tokens, rl.arange(tokens.shape[1]), [None] * len(self.blocks))
        return F.linear(x, self.tokens.weight)

    def step(self, tokens: rl.Tensor, position: rl.Tensor, *caches: rl.Tensor) -> rl.Tensor:
        """Add tokens to those that the state holds, and score what follows the last."""
        x = self._features(tokens, position + rl.arange(tokens.shape[1]), list(caches))
        position += tokens.shape[1]
        return F.linear(x[:, -1], self.tokens.weight)

    def new_state(self) -> list[rl.Tensor]:
        """For one text: a position, and each block's keys and values."""
        shape = self.shape
        cache = (2, 1, shape.heads, shape.context, shape.width // shape.heads)
        return [rl.tensor(0), *(rl.zeros(cache) for _ in self.blocks)]

    def frozen_step(self) -> rl.FrozenModel:
        state = self.new_state()
        return rl.freeze(
            self.step,
            (rl.zeros(1, 4, dtype=rl.int64), *state),
            dynamic_dims=[{1: "time"}, *[None] * len(state)],
            state=range(1, 1 + len(state)),
        )

    def _features(
        self, tokens: rl.Tensor, places: rl.Tensor, caches: list[rl.Tensor | None]
    ) -> rl.Tensor:
        x = self.tokens(tokens) + self.positions(places)
        for block, cache in zip(self.blocks, caches, strict=True):
            x = block(x, places, cache)
        features: rl.Tensor = self.norm(x)
        return features


def choose(scores: rl.Tensor, temperature: float) -> int:
    """A token, drawn by its score. At a temperature of 0 it is the best one."""
    if temperature == 0:
        return int(scores.argmax())
    return int(rl.multinomial((scores / temperature).softmax(-1), 1))


def generate(
    model: GPT, step: Callable[..., rl.Tensor], prompt: list[int], temperature: float
) -> Iterator[int]:
    """The tokens that follow the prompt, without end. `step` is the model's, frozen or not."""
    context = model.shape.context
    position, *caches = model.new_state()
    tokens = list(prompt)
    unseen = tokens[-context:]
    while True:
        if int(position) + len(unseen) > context:  # start again from the latest half
            position.zero_()
            unseen = tokens[-(context // 2) :]
        tokens.append(choose(step(rl.tensor([unseen]), position, *caches), temperature))
        unseen = tokens[-1:]
        yield tokens[-1]
