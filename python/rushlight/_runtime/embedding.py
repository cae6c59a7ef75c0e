"""Where the wheel keeps the C++ library."""

from pathlib import Path

from rushlight import _core


def cmake_dir() -> str:
    """The folder to give CMake as `rushlight_DIR`, so that `find_package(rushlight)` works."""
    return str(Path(_core.__file__).parent / "lib" / "cmake" / "rushlight")
