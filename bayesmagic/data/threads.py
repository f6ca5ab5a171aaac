"""Work on a few blocks or columns of a table at once, in threads: Arrow and numpy release the GIL."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

import pyarrow as pa

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")

_MANY_CELLS = 1 << 21  # from here, threads repay their start
_MOST_THREADS = 4  # each holds a block in memory


def threaded_map(function: Callable[[_Item], _Result], items: Iterable[_Item]) -> Iterator[_Result]:
    """As `map`. Unlike an executor's, it takes only one item ahead for each thread."""
    threads = min(pa.cpu_count(), _MOST_THREADS)
    if threads == 1:
        yield from map(function, items)
        return
    with ThreadPoolExecutor(threads) as pool:
        pending: deque[Future[_Result]] = deque()
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()


def threads_for(cells: int) -> int:
    """How many threads work on a table: several if it is large, and is no thread's block already."""
    if cells < _MANY_CELLS or threading.current_thread() is not threading.main_thread():
        return 1
    return int(min(pa.cpu_count(), _MOST_THREADS))


def map_over_table(
    function: Callable[[_Item], _Result], items: Iterable[_Item], cells: int
) -> Iterator[_Result]:
    """As `map`, over the columns of a table of this many cells."""
    return threaded_map(function, items) if threads_for(cells) > 1 else map(function, items)


class cached(Generic[_Result]):
    """As `cached_property`, whose one lock for all instances makes threads take turns before Python 3.12."""

    def __init__(self, function: Callable[[Any], _Result]) -> None:
        self.function = function

    def __get__(self, instance: object, owner: type | None = None) -> _Result:
        value = vars(instance)[self.function.__name__] = self.function(instance)
        return value
