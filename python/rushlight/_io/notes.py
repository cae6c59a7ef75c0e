"""What training knows of a model beside its weights. The model's file keeps it."""

import dataclasses
from typing import Any, ClassVar, Self

from rushlight._core import FormatError, FrozenModel


@dataclasses.dataclass(frozen=True)
class Note:
    """A module holds one as an attribute, and a file holds its fields that compare."""

    KEY: ClassVar[str]

    @classmethod
    def of(cls, model: object) -> Self | None:
        """The one that a module or a frozen model has."""
        if isinstance(model, FrozenModel):
            return cls.from_dict(model._notes[cls.KEY]) if cls.KEY in model._notes else None
        return next((note for note in _held_by(model) if isinstance(note, cls)), None)

    def attach_to(self, model: object) -> None:
        """Replace the module's own."""
        present = getattr(model, self.KEY, None)
        # The model may have its own use for the name.
        is_free = isinstance(present, Note) or not hasattr(model, self.KEY)
        setattr(model, self.KEY if is_free else f"_noted_{self.KEY}", self)

    def as_dict(self) -> dict[str, Any]:
        """In plain values."""
        return {name: getattr(self, name) for name in self._saved_fields()}

    @classmethod
    def from_dict(cls, fields: Any) -> Self:
        """The inverse of `as_dict`. It passes over keys that it does not know."""
        try:
            return cls(**{name: fields[name] for name in cls._saved_fields() if name in fields})
        except (TypeError, ValueError) as error:
            raise FormatError(f"the file's '{cls.KEY}' is damaged: {error}") from error

    @classmethod
    def _saved_fields(cls) -> list[str]:
        return [field.name for field in dataclasses.fields(cls) if field.compare]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.from_dict, (self.as_dict(),)


def _held_by(model: object) -> list[Note]:
    owner = getattr(model, "__self__", model)  # of a method
    return [value for value in getattr(owner, "__dict__", {}).values() if isinstance(value, Note)]


def notes_of(model: object) -> dict[str, Any]:
    """For its file."""
    return {note.KEY: note.as_dict() for note in _held_by(model)}
