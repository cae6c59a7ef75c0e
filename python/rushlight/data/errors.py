"""What the readers raise."""

from collections.abc import Mapping


class DataError(ValueError):
    """A data file or folder that cannot be used. The message names it and the cause."""


class UnreadablePictures(DataError):
    """Picture files that cannot be read. `causes` has a message for each path."""

    def __init__(self, causes: Mapping[str, str]) -> None:
        self.causes = dict(causes)
        super().__init__(self.causes)

    @property
    def paths(self) -> list[str]:
        """The files."""
        return list(self.causes)

    def __str__(self) -> str:
        heading = [f"{len(self.causes):,} pictures cannot be read:"] if len(self.causes) > 1 else []
        return "\n  ".join([*heading, *self.causes.values()])
