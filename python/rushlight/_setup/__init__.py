"""What the package does as it is imported."""

from rushlight._setup import callbacks, pickled_names
from rushlight._setup.lazy import exported_names as exported_names, lazy_names as lazy_names


def connect() -> None:
    """Make the package's parts known to the compiled module and to `pickle`."""
    callbacks.register()
    pickled_names.register()
