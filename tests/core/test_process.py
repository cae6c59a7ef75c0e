"""Threads, signals, forks and memory: Rushlight as one part of a process."""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import rushlight as rl
from rushlight import nn
from rushlight.models import digits_cnn
from tests.helpers import output_of, run_python

TRAINING = """
from rushlight.models import digits_cnn
model = digits_cnn()
optimizer = rl.optim.Adam(model.parameters())
images, labels = rl.rand(60, 1, 28, 28), rl.zeros(60).long()
def step():
    optimizer.zero_grad()
    loss = rl.nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
    return loss.item()
"""


@pytest.fixture
def step():
    names = {"rl": rl}
    exec(TRAINING, names)
    return names["step"]


def test_one_seed_gives_the_same_weights_on_any_number_of_threads():
    def weights(threads):
        rl.set_num_threads(threads)
        rl.manual_seed(7)
        names = {"rl": rl}
        exec(TRAINING + "for _ in range(20): step()", names)
        return [value.numpy().tobytes() for value in names["model"].state_dict().values()]

    assert weights(1) == weights(2) == weights(5)


def test_a_steady_step_asks_the_system_for_no_memory(step):
    rl.set_num_threads(1)  # so that no worker can first need its scratch memory later on
    for _ in range(3):
        step()
    before = rl.memory_stats()
    for _ in range(20):
        step()
    after = rl.memory_stats()
    assert (after.system_allocations, after.live_bytes) == (
        before.system_allocations,
        before.live_bytes,
    )


def test_the_pool_stays_bounded_as_sizes_change():
    script = """
        for size in range(1, 200):
            rl.empty(size * 50_000)
        stats = rl.memory_stats()
        print(stats.cached_bytes <= 2 * stats.peak_bytes + 2**24)
        for _ in range(200_000):
            rl.empty(1)
        print(rl.memory_stats().cached_bytes < 2**20)
    """
    assert output_of(script).split() == ["True", "True"]


@pytest.mark.parametrize(("count", "megabytes"), [(1, 5000), (8, 200), (2000, 1)])
def test_much_freed_memory_goes_back_at_once(count, megabytes):
    script = f"""
        tensors = [rl.empty({megabytes} * 2**18) for _ in range({count})]
        del tensors
        print(rl.memory_stats().cached_bytes <= 2**28)
    """
    assert output_of(script) == "True"


@pytest.mark.parametrize("forks", [False, True])
def test_large_blocks_stay_for_a_loop_and_go_back_after_it(forks):
    script = f"""
        import os, time
        def loop():
            for _ in range(50):
                rl.empty(2**28), rl.empty(2**27)
        loop()
        print(rl.memory_stats().system_allocations < 20, flush=True)
        if {forks} and os.fork() != 0:
            os._exit(os.waitstatus_to_exitcode(os.wait()[1]))
        loop()
        deadline = time.monotonic() + 120
        while rl.memory_stats().cached_bytes > 2**28 and time.monotonic() < deadline:
            time.sleep(0.05)
        print(rl.memory_stats().cached_bytes <= 2**28)
    """
    assert output_of(script).split() == ["True", "True"]


def test_the_gil_is_released_during_long_work():
    matrix = rl.rand(1000, 1000)
    state = {"computing": False, "seen": False}

    def compute():
        for _ in range(200):
            state["computing"] = True
            matrix @ matrix
            state["computing"] = False
            if state["seen"]:
                return

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1000)  # so that only a release lets this thread run
    try:
        worker = threading.Thread(target=compute)
        worker.start()
        state["seen"] = state["computing"]
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert state["seen"]


def test_many_threads_evaluate_one_model_while_another_trains(step):
    model = digits_cnn().eval()
    batches = [rl.rand(size, 1, 28, 28) for size in range(50, 58)]
    predict = rl.no_grad()(lambda batch: model(batch).tolist())
    expected = list(map(predict, batches))
    with ThreadPoolExecutor(9) as pool:
        losses = pool.submit(lambda: [step() for _ in range(20)])
        assert list(pool.map(predict, batches * 10)) == expected * 10
    assert losses.result()[-1] < losses.result()[0]


def test_ctrl_c_stops_within_a_batch_and_leaves_the_model_usable():
    script = """
import os, signal, threading
steps, steps_when_sent = 0, []
def interrupt():
    os.kill(os.getpid(), signal.SIGINT)
    steps_when_sent.append(steps)
timer = threading.Timer(0.1, interrupt)
try:
    timer.start()
    while True:
        step()
        steps += 1
except KeyboardInterrupt:
    timer.join()
    print(steps - steps_when_sent[0] <= 1, 0 <= step() < 100)
"""
    assert output_of(TRAINING + script) == "True True"


@pytest.mark.parametrize("work", ["step()", "rl.nn.Sequential(Busy())(images)"])
def test_exit_while_a_daemon_thread_computes(work):
    script = f"""
import threading, time
class Busy(rl.nn.Module):
    def forward(self, x):
        sum(range(100_000))
        return x
def forever():
    while True:
        {work}
threading.Thread(target=forever, daemon=True).start()
time.sleep(0.05)
print("done")
"""
    for _ in range(3):
        assert output_of(TRAINING + script) == "done"


def test_a_forked_child_gets_the_same_answer():
    script = """
        import os
        rl.set_num_threads(3)
        matrix = rl.rand(500, 500)
        expected = (matrix @ matrix).tolist()
        if os.fork() == 0:
            os._exit(0 if (matrix @ matrix).tolist() == expected else 1)
        print(os.wait()[1], (matrix @ matrix).tolist() == expected)
    """
    assert output_of(script) == "0 True"


@pytest.mark.skipif(sys.platform != "linux", reason="affinity is Linux's")
def test_the_default_thread_count_follows_affinity():
    script = """
        import os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        print(rl.get_num_threads())
    """
    assert output_of(script, RUSHLIGHT_NUM_THREADS="") == "1"
    assert output_of(script, RUSHLIGHT_NUM_THREADS="3") == "3"


@pytest.mark.parametrize("setting", [{"RUSHLIGHT_NUM_THREADS": "many"}, {"RUSHLIGHT_ISA": "mmx"}])
def test_senseless_environment_settings_are_refused(setting):
    ((name, value),) = setting.items()
    error = run_python("-c", "import rushlight; rushlight.ones(1)", **setting).stderr.splitlines()[
        -1
    ]
    assert name in error and value in error


def test_idle_workers_sleep():
    rl.set_num_threads(4)
    rl.rand(500, 500) @ rl.rand(500, 500)
    time.sleep(0.3)  # also for NumPy's own workers to settle
    started = time.process_time()
    time.sleep(0.2)
    assert time.process_time() - started < 0.05


def test_the_callers_floating_point_mode_is_untouched():
    def keeps_subnormals():
        return np.finfo(np.float32).tiny / np.float32(2) > 0

    assert keeps_subnormals()
    rl.rand(500, 500).exp()
    assert keeps_subnormals()
    with pytest.raises(IndexError):
        nn.functional.nll_loss(rl.ones(1, 2), rl.tensor([5]))
    assert keeps_subnormals()


@pytest.mark.slow
def test_memory_stays_flat_over_100_000_steps_of_changing_sizes():
    script = r"""
        import random, re
        from pathlib import Path
        from rushlight import nn

        model = nn.Sequential(
            nn.Conv2d(3, 16, 3, padding=1), nn.BatchNorm2d(16), nn.ReLU(), nn.MaxPool2d(2),
            nn.Conv2d(16, 16, 3, padding=1), nn.AdaptiveAvgPool2d(1), nn.Flatten(),
        )
        optimizer, sizes = rl.optim.Adam(model.parameters()), random.Random(0)
        for step in range(1, 100_001):
            batch, height, width = sizes.randint(2, 16), sizes.randint(4, 32), sizes.randint(4, 32)
            optimizer.zero_grad()
            scores = model(rl.rand(batch, 3, height, width))
            nn.functional.cross_entropy(scores, rl.randint(16, (batch,))).backward()
            optimizer.step()
            if step % 10_000 == 0:
                print(re.search(r"VmRSS:\s*(\d+) kB", Path("/proc/self/status").read_text())[1])
    """
    first, *later = map(int, output_of(script).split())
    assert max(later) < first + 2048


@pytest.mark.unsanitized
def test_the_library_works_after_the_system_refuses_memory():
    script = r"""
        import re, resource
        from pathlib import Path
        from rushlight import nn

        model, x = nn.Sequential(nn.Conv2d(3, 64, 3), nn.ReLU()), rl.rand(2, 3, 64, 64)
        expected = model(x).tolist()
        mapped = re.search(r"VmSize:\s*(\d+) kB", Path("/proc/self/status").read_text())[1]
        resource.setrlimit(resource.RLIMIT_AS, (int(mapped) * 1024 + 2**28, resource.RLIM_INFINITY))
        # The forward pass fails, and then the backward pass.
        for batch in 400, 130:
            try:
                model(rl.rand(batch, 3, 64, 64)).sum().backward()
            except MemoryError as error:
                print(str(error).split()[:2] == ["cannot", "allocate"])
        print(model(x).tolist() == expected)
    """
    assert output_of(script).split() == ["True"] * 3
