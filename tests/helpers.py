import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import rushlight as rl

ROOT = Path(__file__).parents[1]


def relative_error(result, reference):
    result, reference = np.asarray(result, np.float64), np.asarray(reference, np.float64)
    assert result.shape == reference.shape
    return np.linalg.norm(result - reference) / max(np.linalg.norm(reference), 1e-30)


def run(*command, cwd=ROOT, timeout=None, **environment):
    return subprocess.run(
        list(map(str, command)),
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=timeout,
        check=False,
    )


def stdout_of(result):
    """Of a process that must have exited cleanly."""
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def run_python(*arguments, **options):
    return run(sys.executable, *arguments, timeout=600, **options)


def output_of(script, **environment):
    """What a script prints in a fresh interpreter, which must exit cleanly."""
    code = "import rushlight as rl\n" + textwrap.dedent(script)
    return stdout_of(run_python("-c", code, **environment)).strip()


def everything(data):
    return [field.numpy() for field in data.batch(np.arange(len(data)))]


def correct_in(output):
    """How many test images the command says were right."""
    return int(re.search(r"Test accuracy: [\d.]+% \(([\d,]+) of", output)[1].replace(",", ""))


def onnx_runner(frozen, folder):
    """From inputs to what ONNX Runtime computes with the exported model, which must be valid."""
    import onnx
    import onnxruntime

    rl.export_onnx(frozen, None, folder / "model.onnx")
    onnx.checker.check_model(folder / "model.onnx", full_check=True)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(folder / "model.onnx", options)
    names = [port.name for port in session.get_inputs()]
    return lambda inputs: session.run(None, dict(zip(names, map(np.array, inputs), strict=True)))


def onnx_outputs(frozen, inputs, folder):
    return onnx_runner(frozen, folder)(inputs)
