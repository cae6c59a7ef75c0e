"""What the processes of a job can do together, as one process alone does it."""

import atexit
import contextlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rushlight._core import Tensor


class World:
    """The processes of a job, of which this one is `rank`. A plain World is one process alone.

    All must call those methods that exchange something, and in the same order.
    """

    rank = 0
    size = 1

    def share(self, batch: Any, least: int = 2) -> Any:
        """This process's rows of a tensor, array or list: none, rather than fewer than `least`."""
        takers = max(min(self.size, len(batch) // least), 1)
        first, last = (min(n, takers) * len(batch) // takers for n in (self.rank, self.rank + 1))
        return batch[first:last]

    def broadcast[T](self, value: T) -> T:
        """Rank 0's value, which may be anything that can be pickled."""
        return value

    def total(self, numbers: Sequence[float]) -> list[float]:
        """The sum of each number over the processes."""
        return list(numbers)

    def greatest(self, numbers: Sequence[int]) -> list[int]:
        """The maximum of each number over the processes."""
        return list(numbers)

    def copy_from_first(self, tensors: Iterable[Tensor]) -> None:
        """Overwrite the tensors, such as `model.state_dict().values()`, with rank 0's."""

    def average_gradients(self, parameters: Iterable[Tensor], samples: float) -> None:
        """Turn the gradients of each process's mean loss into those of the whole batch's."""

    def abort(self, status: int = 1) -> None:
        """End the other processes too, which would otherwise wait for this one for ever."""

    @contextlib.contextmanager
    def together(self) -> Iterator[None]:
        """`sys.exit` in this block ends the job, even if the others wait in your own MPI calls."""
        try:
            yield
        except SystemExit:
            atexit.register(self.abort)
            raise
