"""Continue a text with distilgpt2, the small GPT-2 that Hugging Face publishes.

It needs `pip install huggingface-hub tokenizers`, and downloads 353 MB the first time.
"""

import argparse
from itertools import islice, takewhile

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import rushlight as rl
from examples.gpt import GPT, Shape, generate

PUBLISHED = "distilbert/distilgpt2"
END_OF_TEXT = 50256
THEIR_NAMES = {
    "tokens": "wte", "positions": "wpe", "norm": "ln_f", "blocks": "h",
    "norm1": "ln_1", "split": "attn.c_attn", "join": "attn.c_proj",
    "norm2": "ln_2", "widen": "mlp.c_fc", "narrow": "mlp.c_proj",
}  # fmt: skip


def load_model() -> GPT:
    model = GPT(Shape(tokens=50257, context=1024, width=768, heads=12, blocks=6, gelu="tanh"))
    published = rl.load(hf_hub_download(PUBLISHED, "model.safetensors"))
    weights = {}
    for name in model.state_dict():
        parts = [THEIR_NAMES.get(part, part) for part in name.split(".")]
        weight = published[".".join(["transformer", *parts])]
        # GPT-2 keeps its blocks' matrices as (inputs, outputs).
        weights[name] = weight.t() if name.startswith("blocks") else weight
    model.load_state_dict(weights)
    return model


def load_tokenizer() -> Tokenizer:
    return Tokenizer.from_file(hf_hub_download(PUBLISHED, "tokenizer.json"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt", nargs="?", default="The old lighthouse keeper lit the lamp and")
    parser.add_argument("--tokens", type=int, default=50, help="how many to add at most")
    parser.add_argument("--temperature", type=float, default=0.8, help="0 takes the likeliest")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    rl.manual_seed(options.seed)

    model, tokenizer = load_model(), load_tokenizer()
    prompt = tokenizer.encode(options.prompt).ids or [END_OF_TEXT]
    endless = generate(model, model.frozen_step(), prompt, options.temperature)
    written = takewhile(lambda token: token != END_OF_TEXT, islice(endless, options.tokens))
    print(tokenizer.decode([*prompt, *written]))


if __name__ == "__main__":
    main()
