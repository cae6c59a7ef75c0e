"""The lists of parameter groups and parameters that an optimizer shows."""

from collections.abc import Iterable
from typing import Any, NoReturn


class FixedList(list[Any]):
    """A copy of a list that lives in C++. Changing it would change nothing, so that is an error."""

    def _refuse(self, *_arguments: object, **_keywords: object) -> NoReturn:
        raise TypeError(
            "this list cannot be changed: use add_param_group(), or assign to group['params']"
        )

    append = extend = insert = remove = pop = clear = sort = reverse = _refuse
    __setitem__ = __delitem__ = _refuse

    def __iadd__(self, items: Iterable[Any]) -> list[Any]:  # type: ignore[override, misc]
        return [*self, *items]

    def __reduce__(self) -> tuple[Any, ...]:
        return list, (list(self),)
