"""OpenCL in fresh processes: missing parts, modest devices, the cache, and Oclgrind's checks."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import ROOT, output_of, run_python

pytestmark = pytest.mark.opencl

KERNELS = ROOT / "cpp/src/backend/opencl/kernels"
ONE_KERNEL = """
    x = rl.full((2,), 3, device="opencl")
    print(x.tolist(), rl.device_activity("opencl").compiled_programs)
"""


@pytest.mark.parametrize(
    ("variable", "advice"),
    [("RUSHLIGHT_OPENCL_LOADER", "ocl-icd-libopencl1"), ("OCL_ICD_VENDORS", "pocl-opencl-icd")],
    ids=["no loader", "no platform"],
)
def test_without_opencl_the_cpu_works_and_the_advice_is_clear(variable, advice, tmp_path):
    lacking = {variable: str(tmp_path)}
    assert output_of("print(rl.devices(), rl.ones(2).sum().item())", **lacking) == "['cpu'] 2.0"
    assert advice in run_python("-m", "rushlight", "info", **lacking).stdout
    refusal = run_python("-m", "rushlight", "train", "--device", "opencl", cwd=tmp_path, **lacking)
    assert refusal.returncode != 0
    assert advice in refusal.stderr
    assert "Traceback" not in refusal.stderr


def test_the_loader_is_opened_late_and_by_its_versioned_name():
    assert "OpenCL" not in output_of("rl.ones(2).sum(); print(open('/proc/self/maps').read())")
    log = run_python("-c", "import rushlight; rushlight.devices()", LD_DEBUG="files").stderr
    assert set(re.findall(r"file=(libOpenCL\S*)", log)) == {"libOpenCL.so.1"}


def test_a_second_device_is_its_own():
    script = """
        x = rl.arange(3.0, device="opencl:1").requires_grad_()
        (x.to("opencl:0") * 2).sum().backward()
        print(x.grad)
        try:
            x + x.to("opencl:0")
        except RuntimeError as error:
            print(error)
    """
    gradient, error = output_of(script, POCL_DEVICES="pthread pthread").splitlines()
    assert gradient == "tensor([2., 2., 2.], device='opencl:1')"
    assert "on opencl:1 (shape [3]) but another is on opencl:0" in error


def test_programs_are_cached_and_a_damaged_cache_is_mended(tmp_path):
    def run():
        return output_of(ONE_KERNEL, XDG_CACHE_HOME=str(tmp_path))

    assert [run(), run()] == ["[3, 3] 1", "[3, 3] 0"]
    (binary,) = (tmp_path / "rushlight/opencl").iterdir()
    binary.write_bytes(binary.read_bytes()[:-100])
    assert [run(), run()] == ["[3, 3] 1", "[3, 3] 0"]


def test_a_cache_that_cannot_be_written_does_no_harm(tmp_path):
    (tmp_path / "rushlight").touch()
    assert output_of(ONE_KERNEL, XDG_CACHE_HOME=str(tmp_path)) == "[3, 3] 1"


def test_running_out_of_device_memory_is_an_error_and_the_process_goes_on():
    script = """
        from rushlight import nn

        def fails(work):
            try:
                work()
            except MemoryError as error:
                return "opencl:0" in str(error)

        def fill():
            while True:
                held.append(rl.empty(2**24, device="opencl"))

        held, model = [], nn.Sequential(nn.Linear(2, 2), nn.Linear(4096, 4096))
        print(*(fails(lambda: rl.empty(size, device="opencl")) for size in (2**29, 2**40)))
        print(fails(fill), fails(lambda: model.to("opencl")), model[0].weight.device)
        held.clear()
        print(rl.ones(2**25, device="opencl").sum().item() == 2**25)
    """
    assert output_of(script, POCL_MEMORY_LIMIT="1").split() == ["True"] * 4 + ["cpu", "True"]


def test_a_process_may_end_with_work_in_the_queue(tmp_path):
    script = "x = rl.rand(300, 300, device='opencl'); [x.cos() for _ in range(50)]"
    assert output_of(script, POCL_CACHE_DIR=str(tmp_path), POCL_WORK_GROUP_SPECIALIZATION="1") == ""


def test_a_forked_child_is_refused_instead_of_hanging():
    script = """
        import os, warnings
        warnings.simplefilter("ignore")
        x = rl.ones(2, device="opencl")
        if os.fork() == 0:
            try:
                x.tolist()
            except RuntimeError as error:
                print(error, rl.ones(2).sum().item())
        else:
            os.wait()
    """
    assert re.fullmatch(r"opencl:0 cannot be used after a fork.* 2\.0", output_of(script))


def test_a_driver_may_allow_a_kernel_smaller_groups_than_the_device(tmp_path):
    source = tmp_path / "driver.cpp"
    source.write_text("""
        #include <cstddef>
        extern "C" int clGetKernelWorkGroupInfo(void*, void*, int, size_t, size_t* value, size_t*) {
          return *value = 24, 0;
        }
    """)
    subprocess.run(["c++", "-shared", "-fPIC", "-o", tmp_path / "driver.so", source], check=True)
    script = """
        x, y = rl.rand(40, 50), rl.rand(50, 3)
        found = (x.to("opencl").softmax(1) @ y.to("opencl")).exp()
        print(rl.allclose(found.cpu(), (x.softmax(1) @ y).exp()))
    """
    settings = {"LD_PRELOAD": str(tmp_path / "driver.so"), "XDG_CACHE_HOME": str(tmp_path)}
    assert output_of(script, RUSHLIGHT_OPENCL_SHAPES="gpu", **settings) == "True"
    programs = b"".join(map(Path.read_bytes, (tmp_path / "rushlight/opencl").iterdir()))
    assert b"#define TEAM 16\n" in programs
    assert b"#define GROUP_ROWS 4\n#define GROUP_COLUMNS 4\n" in programs


def test_the_kernels_use_no_float64_and_no_extension():
    for file in KERNELS.iterdir():
        code = re.sub(r"//.*", "", file.read_text())
        assert not re.search(r"\bdouble\d*\b|\bcl_\w+|\d\.\d+(?![\dfF]|e-?\d+f)", code), file.name


@pytest.mark.parametrize(
    ("shapes", "limits"),
    [
        ("gpu", ["--local-mem-size", "32768"]),
        ("gpu", ["--max-wgsize", "8"]),
        ("cpu", ["--local-mem-size", "32768"]),
    ],
    ids=["gpu", "small groups", "cpu"],
)
def test_every_kernel_runs_clean_under_oclgrind(shapes, limits, tmp_path):
    """Oclgrind has OpenCL C 1.2 only. Without the pool, a buffer ends with its tensor."""
    log = tmp_path / "log"
    command = [
        "oclgrind",
        "--data-races",
        "--uniform-writes",
        "--check-api",
        "--inst-counts",
        "--log",
        log,
    ]
    result = subprocess.run(
        [*command, *limits, sys.executable, "-m", "tests.opencl.sample"],
        cwd=ROOT,
        env=os.environ | {"RUSHLIGHT_OPENCL_SHAPES": shapes, "RUSHLIGHT_OPENCL_POOL": "0"},
        capture_output=True,
        text=True,
        check=False,
    )
    assert result.returncode == 0, result.stderr
    assert "Oclgrind" in result.stdout.splitlines()[-1]
    assert log.read_text()[:2000] == ""
    sources = "".join(map(Path.read_text, KERNELS.iterdir()))
    written = set(re.findall(r"(?m)^kernel .*?void (\w+)", sources))
    assert set(re.findall(r"for kernel '(\w+)'", result.stdout)) == written
