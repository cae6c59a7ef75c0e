"""Weights pass between Rushlight and PyTorch through safetensors."""

import pytest

import rushlight as rl
from benchmarks.workloads import WORKLOADS
from rushlight.models import resnet18
from tests.helpers import relative_error

pytestmark = pytest.mark.pytorch


@pytest.mark.parametrize("dtype", ["float32", "float16", "bfloat16", "float64"])
def test_weights_go_there_and_back(dtype, tmp_path):
    import torch
    from safetensors.torch import load_file, save_file

    theirs, ours = (WORKLOADS["resnet8"].build(nn)[0] for nn in (torch.nn, rl.nn))
    x = torch.randn(4, 3, 32, 32)
    theirs(x)
    save_file(theirs.to(getattr(torch, dtype)).state_dict(), tmp_path / "theirs")
    ours.load(tmp_path / "theirs")
    expected = theirs.float().eval()(x).detach()
    assert relative_error(ours.eval()(x.numpy()).detach(), expected) < 1e-5

    ours.save(tmp_path / "ours", x.numpy())
    fresh = WORKLOADS["resnet8"].build(torch.nn)[0]
    fresh.load_state_dict(load_file(tmp_path / "ours"))
    assert torch.equal(fresh.eval()(x), expected)


def test_a_file_of_torch_save_is_named_for_what_it_is(tmp_path):
    import torch

    torch.save({"weight": torch.ones(2)}, tmp_path / "model.pt")
    with pytest.raises(ValueError, match=r"as torch\.save .* safetensors package instead"):
        rl.load(tmp_path / "model.pt")


def test_resnet18_gives_pytorchs_logits_with_the_published_weights():
    import torch
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file
    from torch.nn import functional as F

    path = hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors")
    weights = load_file(path)

    def conv_norm(x, conv, norm, stride=1):
        kernel = weights[f"{conv}.weight"]
        parts = (
            weights[f"{norm}.{part}"] for part in ("running_mean", "running_var", "weight", "bias")
        )
        return F.batch_norm(F.conv2d(x, kernel, None, stride, kernel.size(-1) // 2), *parts)

    images = torch.randn(3, 3, 224, 224, generator=torch.Generator().manual_seed(0))
    x = F.max_pool2d(conv_norm(images, "conv1", "bn1", 2).relu(), 3, 2, 1)
    for at in (f"layer{stage}.{block}." for stage in range(1, 5) for block in range(2)):
        stride = 2 if at + "downsample.0.weight" in weights else 1
        y = conv_norm(
            conv_norm(x, at + "conv1", at + "bn1", stride).relu(), at + "conv2", at + "bn2"
        )
        x = (
            y + (x if stride == 1 else conv_norm(x, at + "downsample.0", at + "downsample.1", 2))
        ).relu()
    expected = F.linear(x.mean((2, 3)), weights["fc.weight"], weights["fc.bias"])

    model = resnet18().eval()
    assert list(model.load(path)) == [[], []]
    for forward in model, rl.freeze(model, images[:1].numpy()):
        error = relative_error(forward(images.numpy()).detach(), expected)
        print(error)
        assert error < 1e-4
