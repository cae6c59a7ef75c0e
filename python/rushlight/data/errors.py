"""What the readers raise."""


class DataError(ValueError):
    """A data file or folder that cannot be used. The message names it and the cause."""
