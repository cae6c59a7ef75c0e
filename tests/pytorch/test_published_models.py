"""The examples' published models, against the `transformers` package."""

from itertools import islice

import pytest
from numpy.testing import assert_allclose

import rushlight as rl
from tests.helpers import run_python, stdout_of

pytestmark = pytest.mark.pytorch


def test_minilm_gives_the_same_embeddings():
    import torch
    from transformers import AutoModel

    from examples import embeddings

    tokens = embeddings.tokenize([*embeddings.SENTENCES, "", "Größe 字 " * 40])
    their_tokens = torch.from_numpy(tokens.numpy())
    is_real = their_tokens != 0
    with torch.no_grad():
        states = AutoModel.from_pretrained(embeddings.PUBLISHED)(their_tokens, is_real)[0]
    means = (states * is_real[..., None]).sum(1) / is_real.sum(1, keepdim=True)
    found = embeddings.load_model()(tokens)
    assert_allclose(found, torch.nn.functional.normalize(means), rtol=0, atol=1e-5)


def test_distilgpt2_gives_the_same_scores_and_the_same_text_with_its_cache():
    import torch
    from transformers import AutoModelForCausalLM

    from examples import distilgpt2
    from examples.gpt import generate

    model = distilgpt2.load_model()
    prompt = distilgpt2.load_tokenizer().encode("A rushlight is a kind of candle, made by").ids
    tokens = [*prompt, *islice(generate(model, model.frozen_step(), prompt, temperature=0), 30)]
    with rl.no_grad(), torch.no_grad():
        found = model(rl.tensor([tokens]))[0]
        theirs = AutoModelForCausalLM.from_pretrained(distilgpt2.PUBLISHED)
        expected = theirs(torch.tensor([tokens])).logits[0]
    assert_allclose(found, expected, rtol=1e-5)  # the scores lie around -100
    assert found[len(prompt) - 1 : -1].argmax(1).tolist() == tokens[len(prompt) :]


@pytest.mark.parametrize(
    ("example", "arguments", "expected"),
    [("embeddings", [], "0.622  A loaf"), ("distilgpt2", ["--temperature=0"], "lights went out")],
)
def test_the_example_runs(example, arguments, expected):
    assert expected in stdout_of(run_python("-m", f"examples.{example}", *arguments))
