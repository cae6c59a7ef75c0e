"""The Python classes that C++ functions return."""

from collections.abc import Iterable
from typing import Any, NamedTuple, NoReturn

from rushlight._core import Tensor


class ValuesAndIndices(NamedTuple):
    """What `max`, `min`, `topk` and `sort` chose along a dimension, and where they found it."""

    values: Tensor
    indices: Tensor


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
