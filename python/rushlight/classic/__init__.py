"""The vocabulary of network.h, on the same kernels as `rushlight.nn`. Tensors are (N, d, h, w)."""

from rushlight._core.classic import *
from rushlight.classic._files import (
    getfiles as getfiles,
    readimg as readimg,
    savebmp as savebmp,
    savejpg as savejpg,
    savepng as savepng,
)
