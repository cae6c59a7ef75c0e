"""Models, optimizers, files and the loop on the first OpenCL device, beside the CPU."""

import copy
import io
import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rushlight as rl
from benchmarks.workloads import WORKLOADS
from rushlight import classic, nn, optim
from rushlight.models import digits_cnn
from rushlight.nn import functional as F
from tests.helpers import relative_error, run_python

pytestmark = pytest.mark.opencl


def assert_close(on_device, on_cpu, tolerance=1e-5):
    assert on_device.device.type == "opencl"
    assert relative_error(on_device.cpu(), on_cpu) < tolerance


def activity_of(work):
    before = rl.device_activity("opencl")
    work()
    after = rl.device_activity("opencl")
    names = "uploaded_bytes", "downloaded_bytes", "waits"
    return [getattr(after, name) - getattr(before, name) for name in names]


def perceptron():
    return nn.Sequential(nn.Linear(16, 32), nn.BatchNorm1d(32), nn.Tanh(), nn.Linear(32, 16))


def learn(model, optimizer, x, y, loss_of=F.mse_loss):
    optimizer.zero_grad()
    loss = loss_of(model(x), y)
    loss.backward()
    optimizer.step()
    return loss


@pytest.mark.parametrize("name", ["digits_cnn", "tiny_mlp", "autoencoder", "resnet8"])
def test_a_workload_learns_and_freezes_as_on_the_cpu(name):
    workload = WORKLOADS[name]
    expected, loss_of = workload.build(nn, smooth=True)
    model = copy.deepcopy(expected).to("opencl")
    for twin, device in (expected, "cpu"), (model, "opencl"):
        optimizer = optim.SGD(twin.parameters(), 0.05, momentum=0.9)
        for batch in workload.batches(3):
            learn(twin, optimizer, *(rl.tensor(a, device=device) for a in batch), loss_of)
    vectors = (nn.utils.parameters_to_vector(twin.parameters()) for twin in (model, expected))
    assert_close(*vectors)

    x = rl.tensor(workload.batches(1)[0][0][:5])
    frozen = rl.freeze(model, x[:2])
    assert frozen.device == rl.device("opencl")
    assert_close(frozen(x.to("opencl")), expected.eval()(x))


@pytest.mark.parametrize(
    ("kind", "options"),
    [
        (optim.SGD, {}),
        (optim.SGD, {"momentum": 0.9, "dampening": 0.3, "weight_decay": 0.1}),
        (optim.SGD, {"momentum": 0.9, "nesterov": True, "maximize": True}),
        (optim.Adam, {"amsgrad": True, "weight_decay": 0.1}),
        (optim.AdamW, {}),
        (optim.RMSprop, {}),
        (optim.RMSprop, {"momentum": 0.5, "centered": True}),
        (optim.Adadelta, {}),
    ],
)
def test_an_optimizer_steps_both_devices_alike(kind, options):
    starts = [rl.randn(size) for size in (1, 17, 1024)]
    pairs = [[nn.Parameter(x.to(place, copy=True)) for place in ("opencl", "cpu")] for x in starts]
    optimizer = kind([weight for pair in pairs for weight in pair], 0.1, **options)
    for _ in range(5):
        for there, here in pairs:
            here.grad = rl.randn_like(here)
            there.grad = here.grad.to("opencl")
        optimizer.step()
    for pair in pairs:
        assert_close(*pair)


def test_a_step_moves_only_the_batch_in_and_the_loss_out():
    model = digits_cnn().to("opencl")
    optimizer = optim.Adam(model.parameters())
    x, y = rl.rand(60, 1, 28, 28), rl.randint(10, (60,))

    def step():
        learn(model, optimizer, x.to("opencl"), y.to("opencl"), F.cross_entropy).item()

    step()
    step()  # the first that begins with the optimizer's state
    taken = rl.memory_stats("opencl").system_allocations
    assert activity_of(step) == [x.numpy().nbytes + y.numpy().nbytes, 4, 1]
    assert rl.memory_stats("opencl").system_allocations == taken


def test_fit_moves_no_more_than_that():
    model, data = digits_cnn().to("opencl"), (rl.rand(300, 1, 28, 28), rl.randint(10, (300,)))
    seen = []

    class Watch:
        def after_batch(self, _training):
            activity = rl.device_activity("opencl")
            seen.append([activity.uploaded_bytes, activity.downloaded_bytes, activity.waits])

    rl.fit(model, data, epochs=1, batch_size=60, callbacks=[Watch()], progress=False)
    assert np.diff(seen, axis=0).tolist() == [[60 * (784 * 4 + 8), 4, 1]] * 4


def test_weighted_and_ignored_labels_give_the_cpus_metrics():
    scores, labels = rl.randn(600, 3), rl.randint(4, (600,))

    def measured(device):
        loss = nn.CrossEntropyLoss(rl.tensor([1.0, 2, 7]), ignore_index=3).to(device)
        return rl.evaluate(rl.neg, (scores.to(device), labels.to(device)), loss=loss, batch_size=2)

    assert measured("opencl") == pytest.approx(measured("cpu"))


def test_checks_dropout_and_clipping_do_not_wait():
    model = nn.Sequential(nn.Embedding(9, 16), nn.Dropout(), nn.Linear(16, 16), nn.Sigmoid()).to(
        "opencl"
    )
    rows, target = rl.randint(9, (32,), device="opencl"), rl.rand(32, 16, device="opencl")

    def step():
        F.binary_cross_entropy(model(rows), target).backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)

    assert activity_of(step) == [0, 0, 0]


def test_to_keeps_identities_ties_gradients_and_the_optimizer():
    expected = perceptron()
    expected.extras = [nn.Linear(16, 32, bias=False)]
    expected.extras[0].weight = expected[0].weight
    model = copy.deepcopy(expected)
    optimizers = [optim.Adam(twin.parameters(), 0.01, eps=1e-3) for twin in (model, expected)]
    parameters, x = list(model.parameters()), rl.randn(32, 16)
    for place in "cpu", "opencl", "cpu", "opencl":
        assert model.to(place) is model
        tensors = [
            *model.state_dict().values(),
            *(p.grad for p in parameters if p.grad is not None),
        ]
        assert {tensor.device.type for tensor in tensors} == {place}
        learn(model, optimizers[0], x.to(place), x.to(place))
        learn(expected, optimizers[1], x, x)
    assert all(a is b for a, b in zip(parameters, model.parameters(), strict=True))
    assert model.extras[0].weight is model[0].weight
    assert_close(model[0].weight, expected[0].weight)


def test_layers_take_a_device_and_draw_the_same_weights():
    def layers(**options):
        rl.manual_seed(3)
        return nn.Sequential(nn.Conv2d(3, 4, 3, **options), nn.BatchNorm2d(4, **options))

    expected = layers().state_dict()
    for name, tensor in layers(device="opencl").state_dict().items():
        assert tensor.device.type == "opencl"
        assert tensor.tolist() == expected[name].tolist()


def test_a_classic_network_runs_there():
    expected = nn.Sequential(classic.BN(3), classic.RELU(), classic.SOFTMAX())
    model, x = copy.deepcopy(expected).to("opencl"), rl.randn(4, 3, 5, 5)
    assert_close(model(x.to("opencl")), expected(x))


def test_files_do_not_know_the_device():
    model = perceptron().to("opencl")
    model.optimizer = optim.Adam(model.parameters())
    x = rl.randn(32, 16, device="opencl")
    learn(model, model.optimizer, x, x)
    model.save(there := io.BytesIO(), x)
    twin = copy.deepcopy(model)
    assert twin[0].weight.device == x.device
    twin.cpu().save(here := io.BytesIO(), x.cpu())
    assert there.getvalue() == here.getvalue()

    fresh = perceptron().to("opencl")
    fresh.optimizer = optim.Adam(fresh.parameters())
    fresh.load(io.BytesIO(here.getvalue()))
    losses = [[learn(m, m.optimizer, x, x).item() for _ in range(2)] for m in (model, fresh)]
    assert losses[0] == losses[1]

    frozen = rl.load_model(io.BytesIO(there.getvalue()))
    expected = frozen(x.cpu())
    assert frozen.to("opencl") is frozen
    for moved in (
        frozen,
        pickle.loads(pickle.dumps(frozen)),
        rl.load_model(io.BytesIO(here.getvalue()), "opencl"),
    ):
        assert_close(moved(x), expected)
    with pytest.raises(RuntimeError, match="model is on opencl:0, but got a tensor on cpu"):
        frozen(x.cpu())


def test_load_puts_tensors_where_it_is_told():
    rl.save({"x": rl.ones(2, device="opencl"), "bytes": b"ab"}, file := io.BytesIO())
    assert rl.load(io.BytesIO(file.getvalue()))["x"].device.type == "cpu"
    moved = rl.load(io.BytesIO(file.getvalue()), map_location="opencl")
    assert (moved["x"].device.type, moved["bytes"]) == ("opencl", b"ab")


def test_many_threads_share_the_device():
    model = perceptron().eval()
    inputs = [rl.randn(32, 16) for _ in range(8)]
    expected = [model(x).detach() for x in inputs]
    model.to("opencl")
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda x: model(x.to("opencl")).detach().cpu(), inputs * 20)
        for result, wanted in zip(results, expected * 20, strict=True):
            assert relative_error(result, wanted) < 1e-5


def test_the_command_learns_mnist_in_one_epoch(tmp_path, mnist):
    def command(*arguments):
        result = run_python("-m", "rushlight", *arguments)
        assert result.returncode == 0, result.stderr
        return result.stdout

    options = "--device", "opencl", "--epochs", 1, "--out", tmp_path
    assert "opencl:0: " in command("train", mnist, *options)
    for device in "opencl", "cpu":
        accuracy = json.loads(command("eval", tmp_path, "--json", "--device", device))["accuracy"]
        assert accuracy >= 0.97
