"""Small models for sequences of any length and pictures of any size, written from plain ops."""

import math

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F

SEQUENCES = {0: "batch", 1: "time"}
PICTURES = {0: "batch", 2: "height", 3: "width"}


class Block(nn.Module):
    def __init__(self, width, heads, longest):
        super().__init__()
        self.heads = heads
        self.norms = nn.ModuleList([nn.LayerNorm(width), nn.LayerNorm(width)])
        self.qkv, self.out = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.mlp = nn.Sequential(
            nn.Linear(width, 2 * width), nn.GELU(), nn.Linear(2 * width, width)
        )
        self.register_buffer("future", rl.arange(longest)[:, None] < rl.arange(longest))

    def forward(self, x):
        B, T, C = x.shape
        parts = self.qkv(self.norms[0](x)).split(C, dim=2)
        q, k, v = (part.view(B, T, self.heads, C // self.heads).transpose(1, 2) for part in parts)
        scores = q @ k.transpose(-2, -1) / math.sqrt(k.size(-1))
        weights = scores.masked_fill(self.future[:T, :T], -math.inf).softmax(-1)
        x = x + self.out((weights @ v).transpose(1, 2).contiguous().view(B, T, C))
        return x + self.mlp(self.norms[1](x).view(B * T, C)).view(B, T, -1)


class Transformer(nn.Module):
    def __init__(self, tokens=11, width=8, longest=40):
        super().__init__()
        self.tokens, self.positions = nn.Embedding(tokens, width), nn.Embedding(longest, width)
        self.blocks = nn.Sequential(Block(width, 2, longest), Block(width, 2, longest))
        self.head = nn.Linear(width, tokens)

    def forward(self, tokens):
        x = self.tokens(tokens) + self.positions(rl.arange(tokens.size(1)))
        return self.head(self.blocks(x))


def convolution(inputs, outputs):
    return nn.Sequential(
        nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU()
    )


class UNet(nn.Module):
    """`join` brings the enlarged pictures to the size of the skipped ones."""

    def __init__(self, join):
        super().__init__()
        self.join = join
        self.downs = nn.ModuleList([convolution(3, 8), convolution(8, 32)])
        self.middle = convolution(32, 32)
        self.ups = nn.ModuleList(nn.ConvTranspose2d(32, size, 2, 2) for size in (32, 8))
        self.mixes = nn.ModuleList([convolution(64, 32), nn.Conv2d(16, 2, 3, padding=1)])

    def forward(self, x):
        skips = []
        for down in self.downs:
            skips.append(down(x))
            x = F.max_pool2d(skips[-1], 2)
        x = self.middle(x)
        b, c, h, w = x.shape
        x = (x.view(b, c, h * w) * (h * w) ** -0.5).softmax(-1).view(b, c, h, w) + x
        for up, mix, skip in zip(self.ups, self.mixes, reversed(skips), strict=True):
            x = mix(rl.cat([self.join(up(x), skip), skip], 1))
        return x


def interpolated(x, skip):
    return F.interpolate(x, size=skip.shape[2:])


def padded(x, skip):
    down, across = skip.size(2) - x.size(2), skip.size(3) - x.size(3)
    return F.pad(x, [across // 2, across - across // 2, down // 2, down - down // 2])
