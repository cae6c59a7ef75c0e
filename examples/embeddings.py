"""Rank sentences by their likeness to the first, with the published all-MiniLM-L6-v2.

It needs `pip install huggingface-hub tokenizers`, and downloads 91 MB the first time.
"""

import argparse

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import rushlight as rl
from rushlight import nn
from rushlight.nn import functional as F

PUBLISHED = "sentence-transformers/all-MiniLM-L6-v2"
WIDTH, LONGEST, EPSILON = 384, 256, 1e-12
THEIR_NAMES = {
    "self_attn.out_proj": "attention.output.dense",
    "norm1": "attention.output.LayerNorm",
    "linear1": "intermediate.dense",
    "linear2": "output.dense",
    "norm2": "output.LayerNorm",
}
SENTENCES = [
    "How do I keep bread from going stale?",
    "The train to the coast leaves at noon.",
    "A loaf stays fresh for longer in a cloth bag.",
    "Yeast makes the dough rise.",
]


class MiniLM(nn.Module):
    """A BERT of six layers. A sentence's embedding is the mean over its tokens, at length 1."""

    def __init__(self) -> None:
        super().__init__()
        self.tokens = nn.Embedding(30522, WIDTH)
        self.positions = nn.Parameter(rl.zeros(512, WIDTH))
        self.norm = nn.LayerNorm(WIDTH, EPSILON)
        layer = nn.TransformerEncoderLayer(
            WIDTH, 12, 4 * WIDTH, activation="gelu", layer_norm_eps=EPSILON, batch_first=True
        )
        self.encoder = nn.TransformerEncoder(layer, 6)

    def forward(self, tokens: rl.Tensor) -> rl.Tensor:
        """Of (batch, time) tokens, in which 0 is padding."""
        is_padding = tokens == 0
        x = self.norm(self.tokens(tokens) + self.positions[: tokens.shape[1]])
        x = self.encoder(x, src_key_padding_mask=is_padding)
        return F.normalize(x.masked_fill(is_padding[..., None], 0).sum(1))


def load_model() -> rl.FrozenModel:
    published = rl.load(hf_hub_download(PUBLISHED, "model.safetensors"))
    positions = published["embeddings.position_embeddings.weight"]
    weights = {
        "tokens.weight": published["embeddings.word_embeddings.weight"],
        # BERT also marks a token as one of the first sentence or the second. All are of the first.
        "positions": positions + published["embeddings.token_type_embeddings.weight"][0],
    }
    for kind in "weight", "bias":
        weights[f"norm.{kind}"] = published[f"embeddings.LayerNorm.{kind}"]
        for number in range(6):
            ours, theirs = f"encoder.layers.{number}", f"encoder.layer.{number}"
            for name, their_name in THEIR_NAMES.items():
                weights[f"{ours}.{name}.{kind}"] = published[f"{theirs}.{their_name}.{kind}"]
            parts = [f"{theirs}.attention.self.{part}.{kind}" for part in ("query", "key", "value")]
            weights[f"{ours}.self_attn.in_proj_{kind}"] = rl.cat([published[p] for p in parts])
    model = MiniLM()
    model.load_state_dict(weights)
    return rl.freeze(model, rl.ones(2, 16, dtype=rl.int64), dynamic_dims={0: "batch", 1: "time"})


def tokenize(sentences: list[str]) -> rl.Tensor:
    tokenizer = Tokenizer.from_file(hf_hub_download(PUBLISHED, "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(LONGEST)
    return rl.tensor([sentence.ids for sentence in tokenizer.encode_batch(sentences)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", nargs="*", default=SENTENCES)
    sentences = parser.parse_args().sentences

    embeddings = load_model()(tokenize(sentences))
    likenesses = (embeddings @ embeddings[0]).tolist()
    for likeness, sentence in sorted(zip(likenesses, sentences, strict=True), reverse=True):
        print(f"{likeness:6.3f}  {sentence}")


if __name__ == "__main__":
    main()
