"""Run clang-tidy on the project's C++, with the kernels of one instruction set only."""

import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

# The flags are GCC's, and GCC 12's own std::stable_sort calls a function that it deprecates.
EXTRA_ARGUMENTS = [
    "--extra-arg=-Wno-unknown-warning-option",
    "--extra-arg=-Wno-deprecated-declarations",
]
ONLY_FOR_GCC = r" -f(vect-cost-model=\w+|unswitch-loops)"


def main(build: Path) -> int:
    """Check every file in the build's compilation database, and return an exit status."""
    # A kernel appears once per instruction set. The last, the widest, wins.
    commands = {
        entry["file"]: entry for entry in json.loads((build / "compile_commands.json").read_bytes())
    }
    for entry in commands.values():
        entry["command"] = re.sub(ONLY_FOR_GCC, "", entry["command"])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "compile_commands.json").write_text(json.dumps(list(commands.values())))

        def passes(file: str) -> bool:
            command = ["clang-tidy", "--quiet", "-p", folder, *EXTRA_ARGUMENTS, file]
            result = subprocess.run(command, capture_output=True, text=True, check=False)
            if result.returncode != 0:
                print(result.stdout, result.stderr, flush=True)
            return result.returncode == 0

        with ThreadPoolExecutor(os.cpu_count()) as pool:
            failures = list(pool.map(passes, commands)).count(False)
    print(f"clang-tidy: {failures} of {len(commands)} files have findings")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
