"""Working ahead on threads."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from rushlight.data.datasets import Rows


def ahead(
    fetch: Callable[[Rows], Any], row_lists: Iterable[Rows], workers: int, depth: int
) -> Iterator[Any]:
    """map(fetch, row_lists), computed on threads, and never more than `depth` ahead."""
    from concurrent.futures import Future, ThreadPoolExecutor

    pool = ThreadPoolExecutor(workers, "rushlight-loader")
    pending: deque[Future[Any]] = deque()
    try:
        for rows in row_lists:
            pending.append(pool.submit(fetch, rows))
            if len(pending) > depth:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
