"""From the same weights, the benchmark models and their contenders compute what PyTorch does."""

from dataclasses import replace
from importlib.util import find_spec

import pytest

import rushlight as rl
from benchmarks.contenders import CONTENDERS
from benchmarks.workloads import SEQUENCES, WORKLOADS, Workload
from tests.helpers import relative_error

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.pytorch

SHORT = {name: replace(workload, batch_size=2) for name, workload in SEQUENCES.items()}
# text_encoder has the layers of two others, and only takes longer.
LIGHT = {name: workload for name, workload in SHORT.items() if name != "text_encoder"}


def for_each(workloads):
    return pytest.mark.parametrize("workload", workloads.values(), ids=workloads)


class Trainee:
    def __init__(self, library, workload, smooth):
        self.library = library
        self.model, self.criterion = workload.build(library.nn, smooth)
        self.optimizer = library.optim.SGD(self.model.parameters(), lr=0.01, momentum=0.9)

    def loss(self, batch):
        inputs, targets = map(self.library.tensor, batch)
        self.optimizer.zero_grad()
        loss = self.criterion(self.model(inputs), targets)
        loss.backward()
        return loss.item()


def twins(workload, smooth):
    torch.manual_seed(0)
    ours, theirs = Trainee(rl, workload, smooth), Trainee(torch, workload, smooth)
    ours.model.load_state_dict(
        {name: value.numpy() for name, value in theirs.model.state_dict().items()}
    )
    return ours, theirs


@for_each(WORKLOADS | SHORT)
def test_loss(workload):
    ours, theirs = twins(workload, smooth=False)
    (batch,) = workload.batches(1)
    assert ours.loss(batch) == pytest.approx(theirs.loss(batch), rel=1e-5)


@for_each(WORKLOADS | LIGHT)
def test_gradients_and_ten_steps(workload):
    ours, theirs = twins(workload, smooth=True)
    for step, batch in enumerate(workload.batches(10)):
        assert ours.loss(batch) == pytest.approx(theirs.loss(batch), rel=1e-4)
        if step == 0:
            for (name, own), other in zip(
                ours.model.named_parameters(), theirs.model.parameters(), strict=True
            ):
                assert relative_error(own.grad, other.grad.numpy()) < 1e-4, name
        ours.optimizer.step()
        theirs.optimizer.step()

    state = theirs.model.state_dict()
    assert list(ours.model.state_dict()) == list(state)
    for name, value in ours.model.state_dict().items():
        assert relative_error(value, state[name].numpy()) < 1e-4, name


@pytest.fixture
def _same_weights(monkeypatch):
    """For every contender. PyTorch's also change its settings."""
    build = Workload.build

    def build_alike(workload, nn):
        rl.manual_seed(0)
        weights = build(workload, rl.nn)[0].state_dict()
        model, loss = build(workload, nn)
        as_own = torch.tensor if nn is torch.nn else rl.tensor
        model.load_state_dict({name: as_own(value.numpy()) for name, value in weights.items()})
        return model, loss

    monkeypatch.setattr(Workload, "build", build_alike)
    yield
    torch.set_flush_denormal(False)
    torch.set_grad_enabled(True)


@pytest.mark.usefixtures("_same_weights")
@pytest.mark.parametrize(
    ("name", "package"),
    [
        ("PyTorch tuned", "torch"),
        ("JAX", "jax"),
        ("ONNX Runtime", "onnxruntime"),
        ("OpenVINO", "openvino"),
    ],
)
@for_each(LIGHT)
def test_the_contenders_agree(workload, name, package):
    if find_spec(package) is None:
        pytest.skip(f"only `make benchmark` installs {package}")
    ours, peer = CONTENDERS["Rushlight"], CONTENDERS[name]
    expected = ours.prepare(workload, "batch")()
    for prepare in peer.prepare, *peer.alternatives:
        assert relative_error(prepare(workload, "batch")(), expected) < 1e-5
    if "training" in peer.tasks:
        own, other = (each.prepare(workload, "training") for each in (ours, peer))
        assert [other(), other()] == pytest.approx([own(), own()], rel=1e-4)
