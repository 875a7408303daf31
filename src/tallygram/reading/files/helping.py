"""Sharing work between worker processes and this one, which would else be idle while they start."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from queue import SimpleQueue
from typing import TypeVar

from tallygram.core.workers import Worker

T = TypeVar("T")
R = TypeVar("R")
_QUEUED_PER_WORKER, _MOST_HELPED = 3, 8


def helping_map(work: Callable[[T], R], items: Iterable[T], workers: int) -> Generator[R, None, None]:
    """The results in order. Where the next is not ready, this thread takes a later item itself."""
    left, queued = deque(items), _QUEUED_PER_WORKER * workers
    begun: deque[Future[R]] = deque()
    idle: SimpleQueue[Worker] = SimpleQueue()

    def in_worker(item: T) -> R:
        worker = idle.get()
        try:
            return worker.call(work, item)
        finally:
            idle.put(worker)

    # The workers are closed first, which frees the threads that wait for them.
    with ThreadPoolExecutor(workers) as pool, ExitStack() as started:
        for _ in range(workers):
            idle.put(started.enter_context(closing(Worker())))
        while left or begun:
            has_room = left and len(begun) < queued + _MOST_HELPED
            if has_room and sum(not future.done() for future in begun) < queued:
                begun.append(pool.submit(in_worker, left.popleft()))
            elif has_room and not begun[0].done():
                begun.append(Future())
                begun[-1].set_result(work(left.popleft()))
            else:
                yield begun.popleft().result()
