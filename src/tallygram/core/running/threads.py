"""Running chunks of work on several cores, in order and with bounded look-ahead."""

import os
import re
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import ContextVar, copy_context
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from tallygram.core.errors import ClusterError, check_at_least
from tallygram.core.running.budget import budget_bytes, overhead_bytes, threads_within_budget

T = TypeVar("T")
R = TypeVar("R")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
# A forked child has none of its parent's threads, so Polars would wait for them for ever. These record whether Polars
# had threads at the last fork, and whether this process is such a child.
_had_threads = _lost_threads = False


def thread_count() -> int:
    """What `threads` set, or the cores that this process may run on; but no more than the budget has room for."""
    refuse_if_forked()  # Here, since nearly every job starts by asking for this count.
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return threads_within_budget(_threads.get() or cores or 1)


def working_memory() -> int:
    """How many bytes a job's own arrays may take. Ask once, at the start: the default follows what is free."""
    return budget_bytes() - overhead_bytes(thread_count())


@contextmanager
def threads(count: int | None) -> Iterator[None]:
    """Use ``count`` threads for the work inside the block. Results do not depend on it."""
    check_at_least("threads", count, 1)
    token = _threads.set(count)
    try:
        yield
    finally:
        _threads.reset(token)


def ordered_map(executor: Executor, work: Callable[[T], R], items: Iterable[T], ahead: int) -> Iterator[R]:
    """Like ``executor.map``, but never more than ``ahead`` items past the consumer."""
    pending: deque[Future[R]] = deque()
    try:
        for item in items:
            pending.append(executor.submit(work, item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def thread_map(work: Callable[[T], R], items: Iterable[T]) -> Iterator[R]:
    """Yield ``work(item)`` for each item, in order, working ahead on `thread_count` threads.

    Each call has its own pool, so calls can nest and a forked child inherits no dead threads.
    """
    rest = iter(items)
    first = list(islice(rest, 2))
    count = thread_count()
    if count == 1 or len(first) < 2:
        yield from map(work, chain(first, rest))
        return
    context = copy_context()
    queue = chain(iter(first), rest)
    del first  # Or the first two items, which may be large, would stay in memory to the end.
    pool = ThreadPoolExecutor(count, thread_name_prefix="tallygram")
    try:
        yield from ordered_map(pool, lambda item: context.copy().run(work, item), queue, 2 * count)
    finally:
        # Not waiting lets Ctrl-C through while a kernel is still compiling.
        pool.shutdown(wait=False, cancel_futures=True)


def thread_each(work: Callable[[T], object], items: Iterable[T]) -> None:
    """Run ``work`` on every item for its effect."""
    deque(thread_map(work, items), maxlen=0)


def slices(length: int, size: int) -> list[slice]:
    """Cut ``range(length)`` into consecutive slices of at most ``size``."""
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def refuse_if_forked() -> None:
    if _lost_threads:
        raise ClusterError(
            "This process was forked after Polars had started its threads, and would hang; make the pool with "
            "multiprocessing.get_context('spawn').Pool(), or ProcessPoolExecutor(mp_context=get_context('spawn'))."
        )


def _before_fork() -> None:
    global _had_threads
    _had_threads = "polars" in sys.modules
    if _had_threads:
        # Where threads have names, Polars that is merely imported can be told from Polars that has run.
        with suppress(OSError):
            names = [(task / "comm").read_text() for task in Path("/proc/self/task").iterdir()]
            _had_threads = any(re.match(r"polars-\d|async-executor|tokio", name) for name in names)


def _in_child() -> None:
    global _lost_threads
    _lost_threads |= _had_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
