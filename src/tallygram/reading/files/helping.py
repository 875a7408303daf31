"""Sharing work between worker processes and this one, which would else be idle while they start."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")
_QUEUED_PER_WORKER, _MOST_HELPED = 3, 8


def helping_map(pool: Executor, work: Callable[[T], R], items: Iterable[T], workers: int) -> Iterator[R]:
    """The results in order. Where the next is not ready, this thread takes a later item itself."""
    left, queued = deque(items), _QUEUED_PER_WORKER * workers
    begun: deque[Future[R]] = deque()
    while left or begun:
        has_room = left and len(begun) < queued + _MOST_HELPED
        if has_room and sum(not future.done() for future in begun) < queued:
            begun.append(pool.submit(work, left.popleft()))
        elif has_room and not begun[0].done():
            begun.append(Future())
            begun[-1].set_result(work(left.popleft()))
        else:
            yield begun.popleft().result()
