"""From the same weights, the seven benchmark models compute what PyTorch computes."""

import pytest

import rushlight as rl
from benchmarks.workloads import WORKLOADS
from tests.helpers import relative_error

torch = pytest.importorskip("torch")
pytestmark = [
    pytest.mark.pytorch,
    pytest.mark.parametrize("workload", WORKLOADS.values(), ids=WORKLOADS),
]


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


def test_loss(workload):
    ours, theirs = twins(workload, smooth=False)
    (batch,) = workload.batches(1)
    assert ours.loss(batch) == pytest.approx(theirs.loss(batch), rel=1e-5)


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
