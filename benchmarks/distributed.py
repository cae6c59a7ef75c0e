"""Under mpiexec: how well resnet8 scales over one-thread ranks, and what a reduction costs."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import rushlight as rl
from benchmarks.publish import markdown
from benchmarks.workloads import WORKLOADS
from rushlight.distributed import World, world

_ROUNDS, _CALLS, _TURN_SECONDS = 9, 30, 0.8


def _seconds(job: World, work: Callable[[], object], is_working: bool = True) -> float:
    """The mean of some calls. A rank that is not working sleeps, and leaves its core idle."""
    job.total([0])
    start = time.perf_counter()
    for _ in range(_CALLS if is_working else 0):
        work()
    elapsed = time.perf_counter() - start
    time.sleep(max(_TURN_SECONDS - elapsed, 0))
    return elapsed / _CALLS


def _scaling(job: World) -> str:
    workload = WORKLOADS["resnet8"]
    model, loss_of = workload.build(rl.nn)
    parameters = list(model.parameters())
    optimizer = rl.optim.Adam(parameters)
    x, y = map(rl.tensor, workload.batches(1)[0])

    def step(among: World) -> None:
        optimizer.zero_grad()
        loss = loss_of(model(x), y)
        loss.backward()
        among.average_gradients(parameters, len(x))
        optimizer.step()
        among.total([loss.item()])

    turns = [  # a title, how many ranks work, and with whom each exchanges gradients
        ("One", 1, World()),
        (f"{job.size}, together", job.size, job),
        (f"{job.size} that exchange nothing", job.size, World()),
    ]
    rounds = [
        [_seconds(job, partial(step, among), job.rank < ranks) for _, ranks, among in turns]
        for _ in range(_ROUNDS)
    ]
    medians = job.broadcast([statistics.median(times) for times in zip(*rounds, strict=True)])
    rows = [["Ranks, with 64 samples each", "Step, ms", "Samples a second", "Ratio"]]
    for (title, ranks, _), seconds in zip(turns, medians, strict=True):
        rate, ratio = ranks * len(x) / seconds, ranks * medians[0] / seconds
        rows.append([title, f"{1e3 * seconds:.1f}", f"{rate:,.0f}", f"{ratio:.2f}×"])
    return markdown(rows)


def _reduction(job: World, count: int) -> list[str]:
    parameters = [rl.nn.Parameter(rl.zeros(count // 20)) for _ in range(20)]
    for parameter in parameters:
        parameter.grad = rl.randn_like(parameter)
    reduce = partial(job.average_gradients, parameters, 1)
    seconds = statistics.median(_seconds(job, reduce) for _ in range(3))
    return [f"{count:,}", f"{1e3 * seconds:.3g}", f"{1e9 * seconds / count:.2g}"]


def main() -> None:
    """Rank 0 prints both tables."""
    job = world()
    rl.set_num_threads(1)
    scaling = _scaling(job)
    reductions = [_reduction(job, 10**power) for power in range(4, 8)]
    if job.rank == 0:
        head = ["Weights, in 20 tensors", "Reduction, ms", "Per weight, ns"]
        print(scaling, markdown([head, *reductions]), sep="\n\n")


if __name__ == "__main__":
    main()
