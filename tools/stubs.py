"""Write the type stubs of the compiled module or, with --check, see that they still match it."""

import re
import subprocess
import sys
import tempfile
from pathlib import Path

STUBS = Path(__file__).parents[1] / "python" / "rushlight" / "_core"
HEADER = """\
# Generated from python/bindings by `make stubs`.
# mypy: disable-error-code="override, overload-overlap, overload-cannot-match, misc"
# mypy: disable-error-code="type-arg, no-untyped-def, assignment"
import builtins
import typing
import numpy as np
from rushlight import _core
"""
# Applied to each signature. Tensor's own methods hide names such as `int` and `numpy` in its class.
REWRITES = {
    r"typing\.SupportsInt( \| typing\.SupportsIndex)?": "int",
    r"typing\.SupportsFloat( \| typing\.SupportsIndex)?": "float",
    r"numpy\.dtype\[typing\.Any\]": "dtype",  # the generator takes ours for NumPy's
    r"numpy\.(?=\w)": "np.",
    r"(?<![\w.'])(int|float|bool)\b(?!\()": r"builtins.\1",
    r"(?:(?<=: )|(?<=-> )|(?<=\| ))(dtype|device)\b": r"_core.\1",
}


def generate() -> dict[str, str]:
    """The text of each stub file, by name."""
    with tempfile.TemporaryDirectory() as folder:
        command = ["pybind11-stubgen", "rushlight._core", "--exit-code", "-o", folder]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return {path.name: _tidied(path.read_text()) for path in Path(folder).rglob("*.pyi")}


def _tidied(text: str) -> str:
    lines = []
    for line in text.replace("  # type: ignore[assignment]", "").splitlines():  # the header does
        if not line.startswith(("from __future__", "import numpy")):
            lines.append(_rewritten(line) if line.lstrip().startswith("def ") else line)
    return HEADER + "\n".join(lines) + "\n"


def _rewritten(signature: str) -> str:
    for pattern, replacement in REWRITES.items():
        signature = re.sub(pattern, replacement, signature)
    return signature


def main(check: bool) -> int:
    """Return an exit status."""
    stubs = generate()
    if check:
        if stubs != {path.name: path.read_text() for path in STUBS.glob("*.pyi")}:
            print("The stubs do not match the compiled module: run `make stubs`.")
            return 1
        return 0
    for path in STUBS.glob("*.pyi"):
        path.unlink()
    for name, text in stubs.items():
        (STUBS / name).write_text(text)
    return 0


if __name__ == "__main__":
    sys.exit(main(check="--check" in sys.argv))
