"""A pickle names the modules of its classes and functions, so 0.1.0's must stay importable."""

import sys

from rushlight._io import pickling
from rushlight._ops import results
from rushlight._runtime import profile
from rushlight.autograd import grad_mode
from rushlight.classic import _files


def register() -> None:
    sys.modules.update(
        {
            "rushlight._classic_files": _files,
            "rushlight._grad_mode": grad_mode,
            "rushlight._pickling": pickling,
            "rushlight._profile": profile,
            "rushlight._results": results,
        }
    )
