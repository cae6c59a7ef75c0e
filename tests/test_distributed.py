"""Data-parallel training, under a real mpiexec on this host."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import rushlight as rl
from rushlight.distributed import World
from tests.helpers import ROOT, relative_error

MPIEXEC = shutil.which("mpiexec", path=Path(sys.executable).parent) or "mpiexec"
SETUP = """
import os, signal, sys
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
    environment = {
        name: value for name, value in os.environ.items() if name != "RUSHLIGHT_NUM_THREADS"
    }
    command = [MPIEXEC, "-n", ranks, sys.executable, *arguments]
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=environment,
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )


def job(ranks, script, folder, *arguments):
    return mpiexec(ranks, "-c", SETUP + textwrap.dedent(script), *arguments, cwd=folder)


def lines_of(result):
    assert result.returncode == 0, result.stdout + result.stderr
    return sorted(result.stdout.splitlines())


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


def test_each_rank_reads_only_its_share_and_draws_its_own_dropout(tmp_path):
    script = """
        class Samples:
            read = []
            def __len__(self):
                return 100
            def __getitem__(self, row):
                self.read.append(row)
                return x[row], y[row]

        draws = []
        class Watch(rl.training.Callback):
            def after_batch(self, training):
                draws.append(rl.rand(1).item())

        rl.manual_seed(0)
        options = {"epochs": 1, "batch_size": 20, "progress": False, "distributed": True}
        rl.fit(perceptron(), Samples(), callbacks=[Watch()], **options)
        shared = set(Samples.read) & set(world.broadcast(Samples.read))
        alike = set(draws) & set(world.broadcast(draws))
        say(world.rank, len(Samples.read), len(shared), len(alike))
    """
    assert lines_of(job(2, script, tmp_path)) == ["0 50 50 5", "1 50 0 0"]


def test_ranks_on_one_host_share_its_cores(tmp_path):
    cores = int(lines_of(job(1, "say(rl.get_num_threads())", tmp_path))[0])
    assert lines_of(job(2, "say(rl.get_num_threads())", tmp_path)) == [str(max(cores // 2, 1))] * 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("os.kill(os.getpid(), signal.SIGKILL)", "BAD TERMINATION"),
        ("1 / 0", "Rank 1 of 2 failed"),
        ("os.kill(os.getpid(), signal.SIGINT)", "KeyboardInterrupt"),
    ],
    ids=["killed", "raises", "interrupted"],
)
def test_a_failing_rank_ends_the_job_and_resuming_gives_the_same_bits(fault, message, tmp_path):
    script = f"""
        class Fault(rl.training.Callback):
            def after_batch(self, training):
                if sys.argv[2] == "fails" and world.rank == 1 and training.step == 7:
                    {fault}

        model = perceptron(nn.BatchNorm1d(16), nn.Dropout(0.2))
        rl.fit(
            model, (x, y), epochs=3, batch_size=25, callbacks=[Fault()], out=sys.argv[1],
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
    ("call", "message"),
    [
        (
            "rl.fit(perceptron(), (x[world.rank:], y[world.rank:]), distributed=True)",
            "rank 0 has [103",
        ),
        ("rl.fit(nn.Linear(5, 2 + world.rank), (x, y), distributed=True)", "tensors differ"),
    ],
)
def test_ranks_that_disagree_are_refused(call, message, tmp_path):
    failure = job(2, call, tmp_path)
    assert failure.returncode != 0
    assert message in failure.stderr


def test_the_command_writes_once_refuses_once_and_resumes(tmp_path):
    def train(*options):
        return mpiexec(2, "-m", "rushlight", "train", "--distributed", *options, cwd=tmp_path)

    output = lines_of(train("--epochs", "1"))
    assert sum("Test accuracy" in line for line in output) == 1
    assert sum("processes: 2" in line for line in output) == 1
    refusal = train("--out", "runs/1")
    assert refusal.returncode != 0
    assert refusal.stderr.count("exists; choose another --out") == 1
    assert "Traceback" not in refusal.stderr
    lines_of(train("--resume", "--epochs", "2"))
    assert [path.name for path in (tmp_path / "runs").iterdir()] == ["1"]
    assert len((tmp_path / "runs/1/metrics.jsonl").read_text().splitlines()) == 2


@pytest.mark.slow
def test_two_ranks_reach_98_9_percent_on_mnist(tmp_path, mnist):
    lines_of(
        mpiexec(2, "-m", "rushlight", "train", mnist, "--distributed", "--out", tmp_path, cwd=ROOT)
    )
    (report,) = lines_of(mpiexec(1, "-m", "rushlight", "eval", tmp_path, "--json", cwd=ROOT))
    assert json.loads(report)["accuracy"] >= 0.989
