"""Remembering results within a memory budget, and computing each only once however many ask."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from typing import Any, TypeVar

T = TypeVar("T")


class Memo:
    """The least recently used results go first. The latest stays, whatever its size."""

    def __init__(self, budget: int) -> None:
        self._budget, self._used = budget, 0
        self._kept: OrderedDict[Hashable, tuple[Any, int]] = OrderedDict()
        self._running: dict[Hashable, Future[Any]] = {}
        self._lock = threading.RLock()

    def peek(self, key: Hashable) -> Any:
        """The result if it is ready, else ``None``. Never waits for work."""
        with self._lock:
            if key not in self._kept:
                return None
            self._kept.move_to_end(key)
            return self._kept[key][0]

    def get(self, key: Hashable, compute: Callable[[], T], size: Callable[[T], int] = lambda _: 1) -> T:
        """A failure reaches all who were waiting, and is not remembered."""
        own: Future[T] = Future()
        with self._lock:
            result: T = self.peek(key)
            if result is not None:
                return result
            running: Future[T] = self._running.setdefault(key, own)
        if running is own:
            try:
                result = compute()
                self._keep(key, result, size(result))
                own.set_result(result)
            except BaseException as error:
                own.set_exception(error)
            finally:
                del self._running[key]
        return running.result()

    def clear(self) -> None:
        with self._lock:
            self._kept.clear()
            self._used = 0

    def _keep(self, key: Hashable, result: object, size: int) -> None:
        with self._lock:
            self._kept[key] = result, size
            self._used += size
            while self._used > self._budget and len(self._kept) > 1:
                self._used -= self._kept.popitem(last=False)[1][1]
