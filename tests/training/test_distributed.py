"""Data-parallel training, under a real mpiexec on this host."""

import json
import os
import shutil
import sys
import textwrap
from pathlib import Path

import pytest

import rushlight as rl
from rushlight.distributed import World
from tests.helpers import ROOT, relative_error, run, run_python, stdout_of

MPIEXEC = shutil.which("mpiexec", path=Path(sys.executable).parent) or "mpiexec"
SETUP = """
import os, random, signal, sys
import rushlight as rl
from rushlight import nn

world = rl.distributed.world()
rl.manual_seed(0)
x = rl.randn(103, 5)
y = (x[:, 0] * x[:, 1] > 0).long()
rl.manual_seed(world.rank)  # so the ranks start with other weights

def perceptron(*middle):
    return nn.Sequential(nn.Linear(5, 16), nn.Tanh(), *middle, nn.Linear(16, 2))

def say(*words):
    os.write(1, (" ".join(map(str, words)) + "\\n").encode())
"""


def mpiexec(ranks, *arguments, cwd):
    command = [MPIEXEC, "-n", ranks, sys.executable, *arguments]
    return run(*command, cwd=cwd, timeout=300, RUSHLIGHT_NUM_THREADS="")


def job(ranks, script, folder, *arguments):
    return mpiexec(ranks, "-c", SETUP + textwrap.dedent(script), *arguments, cwd=folder)


def lines_of(result):
    return sorted(stdout_of(result).splitlines())


def weights_in(path):
    return rl.cat([tensor.flatten().float() for tensor in rl.load(path).values()])


@pytest.mark.parametrize("size", [1, 2, 3, 8])
@pytest.mark.parametrize("count", [1, 2, 3, 7, 60])
def test_shares_cover_a_batch_and_none_is_a_lone_sample(size, count):
    shares = []
    for rank in range(size):
        world = World()
        world.rank, world.size = rank, size
        shares.append(world.share(list(range(count))))
    assert [row for share in shares for row in share] == list(range(count))
    assert all(len(share) != 1 for share in shares) or count == 1


@pytest.mark.parametrize("ranks", [2, 3])
def test_ranks_match_one_process_on_uneven_batches(ranks, tmp_path):
    script = """
        model = perceptron()
        history = rl.fit(
            model, (x, y), validation=(x[:31], y[:31]), epochs=3, batch_size=25, progress=False,
            distributed=True, out=f"run-{world.size}-{world.rank}",
        )
        model.save(f"weights-{world.size}-{world.rank}")
        metrics = [history[name] for name in ("loss", "accuracy", "val_loss")]
        rl.save(metrics, f"history-{world.size}-{world.rank}")
    """
    for count in 1, ranks:
        lines_of(job(count, script, tmp_path))
    assert (
        relative_error(
            weights_in(tmp_path / f"weights-{ranks}-0"), weights_in(tmp_path / "weights-1-0")
        )
        < 1e-5
    )
    assert len({path.read_bytes() for path in tmp_path.glob(f"weights-{ranks}-*")}) == 1
    for rank in range(ranks):
        histories = (
            rl.load(tmp_path / name) for name in (f"history-{ranks}-{rank}", "history-1-0")
        )
        assert relative_error(*histories) < 1e-5
    assert sorted(path.name for path in tmp_path.glob("run-*")) == ["run-1-0", f"run-{ranks}-0"]


def test_shares_of_sequences_count_by_their_real_steps(tmp_path):
    script = """
        lengths = [0, 0, 5, 1, 2, 5, 3, 0, 4, 4, 1]  # the first share is all padding
        data = [(y[:n] + 2 * (x[:n, 2] > 0), y[n : 2 * n]) for n in lengths]
        loader = rl.data.DataLoader(data, 4, collate_fn=rl.data.PadCollate())

        def train(distributed):
            rl.manual_seed(0)
            model = nn.Embedding(4, 5)
            history = rl.fit(
                model, loader, validation=loader, epochs=2, progress=False, distributed=distributed
            )
            metrics = [history[name] for name in ("loss", "accuracy", "val_loss")]
            return rl.cat([model.weight.flatten(), rl.tensor(metrics).flatten()])

        say(rl.allclose(train(True), train(False), atol=1e-6))
    """
    assert lines_of(job(2, script, tmp_path)) == ["True", "True"]


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        ("perceptron()", "None"),
        ("perceptron()", "nn.CrossEntropyLoss(rl.tensor([1.0, 5.0]))"),
        ("perceptron(nn.BatchNorm1d(16))", "None"),
        ("perceptron()", "LearnedLoss()"),
    ],
    ids=["ignored labels", "class weights", "batch norm on few samples", "a loss that learns"],
)
def test_awkward_batches_teach_what_they_teach_one_process(model, loss, tmp_path):
    script = f"""
        class LearnedLoss(nn.Module):
            def __init__(self):
                super().__init__()
                self.head = nn.Linear(2, 2)
            def forward(self, output, target):
                return nn.functional.cross_entropy(self.head(output), target)

        parts = nn.ModuleList([model := {model}])
        if isinstance(loss := {loss}, LearnedLoss):
            parts.append(loss)
        else:
            y[4:8] = y[9:12] = -100  # one whole share, and most of another
            y[16:24] = -100  # a whole batch
        loader = rl.data.DataLoader(rl.data.TensorDataset(x, y), 8)
        history = rl.fit(
            model, loader, validation=loader, epochs=2, loss=loss, progress=False, distributed=True,
            optimizer=rl.optim.SGD(parts.parameters(), lr=0.1),
        )
        losses = rl.tensor(history["loss"] + history["val_loss"])
        rl.save(dict(parts.state_dict(), losses=losses), f"{{world.size}}-{{world.rank}}")
    """
    lines_of(job(1, script, tmp_path))
    shared = job(2, script, tmp_path)
    lines_of(shared)
    assert shared.stderr.count("some processes stay idle") == ("BatchNorm" in model)
    for name in "2-0", "2-1":
        assert relative_error(weights_in(tmp_path / name), weights_in(tmp_path / "1-0")) < 1e-5


def test_a_loop_of_your_own(tmp_path):
    script = """
        model, unused = perceptron(), nn.Parameter(rl.ones(2))
        world.copy_from_first(model.state_dict().values())
        nn.functional.cross_entropy(model(x), y).backward()
        whole = [p.grad for p in model.parameters()]
        model.zero_grad()
        nn.functional.cross_entropy(model(world.share(x)), world.share(y)).backward()
        world.average_gradients([*model.parameters(), unused], len(world.share(x)))
        pairs = zip(model.parameters(), whole)
        say(all(rl.allclose(p.grad, g, atol=1e-7) for p, g in pairs), unused.grad)
    """
    assert lines_of(job(2, script, tmp_path)) == ["True None"] * 2


def test_each_rank_reads_only_its_share_and_draws_its_own_numbers(tmp_path):
    script = """
        draws = []
        class Samples:
            read = []
            def __len__(self):
                return 100
            def __getitem__(self, row):
                self.read.append(row)
                draws.append(rl.rand(1).item())
                return x[row], y[row]

        class Watch(rl.training.Callback):
            def after_batch(self, training):
                draws.append(rl.rand(1).item())

        rl.manual_seed(0)
        order = random.Random(world.rank).sample(range(100), 100)
        loader = rl.data.DataLoader(Samples(), 20, sampler=order)
        options = {"epochs": 1, "progress": False, "distributed": True}
        rl.fit(perceptron(), loader, callbacks=[Watch()], **options)
        shared = set(Samples.read) & set(world.broadcast(Samples.read))
        alike = set(draws) & set(world.broadcast(draws))
        later = rl.rand(1).item()
        say(world.rank, len(Samples.read), len(shared), len(alike), later == world.broadcast(later))
    """
    assert lines_of(job(2, script, tmp_path)) == ["0 50 50 55 True", "1 50 0 0 True"]


def test_ranks_on_one_host_share_its_cores(tmp_path):
    cores = int(lines_of(job(1, "say(rl.get_num_threads())", tmp_path))[0])
    assert lines_of(job(2, "say(rl.get_num_threads())", tmp_path)) == [str(max(cores // 2, 1))] * 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", "BAD TERMINATION"),
        ("1 / 0", "Rank 1 of 2 failed"),
        ("sys.exit('giving up')", "giving up"),
        ("os.kill(os.getpid(), signal.SIGINT)", "was interrupted"),
    ],
    ids=["killed", "raises", "exits", "interrupted"],
)
def test_a_failing_rank_ends_the_job_and_resuming_gives_the_same_bits(fault, message, tmp_path):
    script = f"""
        class Fault(rl.training.Callback):
            def after_batch(self, training):
                if sys.argv[2] == "fails" and world.rank == 1 and training.step == 7:
                    {fault}

        class Noisy(rl.data.TensorDataset):
            def __getitem__(self, row):
                return x[row] + rl.randn(5), y[row]

        model = perceptron(nn.BatchNorm1d(16), nn.Dropout(0.2))
        rl.fit(
            model, Noisy(x, y), epochs=3, batch_size=25, callbacks=[Fault()], out=sys.argv[1],
            resume=True, progress=False, distributed=True,
        )
        model.save(f"{{sys.argv[1]}}-{{world.rank}}.weights")
    """
    lines_of(job(2, script, tmp_path, "whole", "works"))
    failure = job(2, script, tmp_path, "broken", "fails")
    assert failure.returncode != 0
    assert message in failure.stdout + failure.stderr
    assert len((tmp_path / "broken/metrics.jsonl").read_text().splitlines()) == 1
    lines_of(job(2, script, tmp_path, "broken", "works"))
    assert len([path.read_bytes() for path in tmp_path.glob("*.weights")]) == 4
    assert len({path.read_bytes() for path in tmp_path.glob("*.weights")}) == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("perceptron(), (x[world.rank:], y[world.rank:])", "rank 0 has data of 103 samples"),
        ("perceptron(), (x, y[rl.randperm(103)])", "seed any random split"),
        ("perceptron(), rl.data.random_split(range(103), [99, 4])[0]", "seed any random split"),
        ("perceptron(), (x, y), validation=[(x, y), None][world.rank]", "this process of None"),
        ("nn.Linear(5, 2 + world.rank), (x, y)", "tensors differ"),
    ],
)
def test_ranks_that_disagree_are_refused(arguments, message, tmp_path):
    failure = job(2, f"rl.fit({arguments}, distributed=True)", tmp_path)
    assert failure.returncode != 0
    assert message in failure.stderr


@pytest.mark.parametrize("leaving", ["sys.exit(3)", "sys.exit()", "raise SystemExit('no data')"])
@pytest.mark.parametrize(
    "waiting", ["world.total([1])", "rl.fit(perceptron(), (x, y), distributed=True)"]
)
def test_a_rank_that_exits_early_ends_the_job(leaving, waiting, tmp_path):
    failure = job(2, f"if world.rank == 1: {leaving}\n{waiting}", tmp_path)
    assert failure.returncode != 0
    assert "Rank 1 of 2 exited" in failure.stderr


def test_a_rank_may_exit_once_nobody_needs_it(tmp_path):
    script = "total = world.total([1])\nif world.rank == 1: sys.exit()\nsay(*total)"
    assert lines_of(job(2, script, tmp_path)) == ["2.0"]


@pytest.mark.parametrize("fault", ["import nowhere", "sys.exit(2)", "sys.exit()"])
def test_a_rank_that_fails_before_it_joins_ends_the_job(fault, tmp_path):
    script = f"import os, sys\nif os.environ['PMI_RANK'] == '1': {fault}\n{SETUP}"
    failure = mpiexec(2, "-c", script, cwd=tmp_path)
    assert failure.returncode != 0
    assert "ended before it joined" in failure.stderr


def test_nobody_waits_for_ever_for_a_rank_that_cannot_be_seen_to_fail(tmp_path, monkeypatch):
    monkeypatch.setenv("RUSHLIGHT_JOIN_SECONDS", "1")
    script = f"import os, signal\nif os.environ['PMI_RANK'] == '1': signal.pause()\n{SETUP}"
    failure = mpiexec(2, "-c", script, cwd=tmp_path)
    assert failure.returncode != 0
    assert "have not joined in 1 s" in failure.stderr


@pytest.mark.parametrize("variable", ["OMPI_COMM_WORLD_SIZE", "SLURM_STEP_NUM_TASKS"])
def test_a_launcher_of_another_library_is_refused(variable, tmp_path):
    failure = run_python(
        "-m", "rushlight", "train", "--distributed", cwd=tmp_path, **{variable: "2"}
    )
    assert failure.returncode == 1
    assert "the launcher does not match" in failure.stderr
    assert not (tmp_path / "runs").exists()


def test_separate_trainings_under_a_launcher_must_be_asked_for(tmp_path):
    command = ["-m", "rushlight", "train", "--epochs", "1"]
    script = "import rushlight as rl; rl.fit(rl.nn.Linear(1, 1), (rl.ones(2, 1),) * 2{})"
    for arguments, advice in [
        (command, "--distributed"),
        (["-c", script.format("")], "distributed=True"),
    ]:
        failure = mpiexec(2, *arguments, cwd=tmp_path)
        assert failure.returncode != 0
        assert f"each would train a model of its own; pass {advice}" in failure.stderr
    lines_of(mpiexec(2, "-c", script.format(", distributed=False"), cwd=tmp_path))
    lines_of(mpiexec(2, *command, "--no-distributed", cwd=tmp_path))
    assert sorted(path.name for path in (tmp_path / "runs").iterdir()) == ["1", "2"]


@pytest.mark.skipif(len(os.sched_getaffinity(0)) < 2, reason="needs two cores")
def test_ranks_that_are_bound_to_few_cores_say_how_to_use_all(tmp_path):
    binding = "import os; os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])"
    assert mpiexec(2, "-c", binding + SETUP, cwd=tmp_path).stderr.count("--bind-to none") == 1
    assert job(2, "", tmp_path).stderr == ""


def test_a_summed_loss_is_refused(tmp_path):
    loss = "nn.CrossEntropyLoss(reduction='sum')"
    failure = job(2, f"rl.fit(perceptron(), (x, y), loss={loss}, distributed=True)", tmp_path)
    assert "needs a loss with reduction='mean'" in failure.stderr


def test_the_command_writes_once_refuses_once_and_resumes(tmp_path):
    def train(*options):
        return mpiexec(2, "-m", "rushlight", "train", "--distributed", *options, cwd=tmp_path)

    output = lines_of(train("--epochs", "1"))
    assert sum("Test accuracy" in line for line in output) == 1
    assert sum("processes: 2" in line for line in output) == 1
    refusal = train("--out", "runs/1")
    assert refusal.returncode != 0
    assert refusal.stderr.count("rushlight, rank 0: runs/1/") == 1
    assert "Traceback" not in refusal.stderr
    lines_of(train("--resume", "--epochs", "2"))
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["1"]
    assert len((tmp_path / "runs/1/metrics.jsonl").read_text().splitlines()) == 2


@pytest.mark.slow
def test_two_ranks_learn_mnist(tmp_path, mnist):
    lines_of(
        mpiexec(2, "-m", "rushlight", "train", mnist, "--distributed", "--out", tmp_path, cwd=ROOT)
    )
    (report,) = lines_of(mpiexec(1, "-m", "rushlight", "eval", tmp_path, "--json", cwd=ROOT))
    assert json.loads(report)["accuracy"] >= 0.985
