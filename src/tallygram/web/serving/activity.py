"""Running slow work off the event loop, with its progress and notices within the pages' reach."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import copy_context
from typing import TypeVar

import anyio.to_thread

from tallygram.core.progress import COMPILING, Reporter, reporting
from tallygram.web.serving.messages import for_page

T = TypeVar("T")
Tasks = dict[object, tuple[str, float | None]]
_progress: Tasks = {}


class _Listener(Reporter):
    def __init__(self) -> None:
        self.notices: list[str] = []

    def notice(self, message: str) -> None:
        message = for_page(message)
        # Notices are shown again whenever their result is, by which time the one about compiling would be false.
        if message not in self.notices and message != COMPILING:
            self.notices.append(message)

    def progress(self, task: str, done: int, total: int | None) -> None:
        _progress[self, task] = task, min(done / total, 1) if total else None

    def finish(self, task: str) -> None:
        _progress.pop((self, task), None)


@contextmanager
def listening() -> Iterator[list[str]]:
    """Yield the list that the notices of the work inside the block go to."""
    listener = _Listener()
    with reporting(listener):
        yield listener.notices


def latest_progress() -> tuple[str | None, float | None]:
    """The task that began last of those still running, and the share of it that is done, if known."""
    return [(None, None), *list(_progress.values())][-1]


class Lane:
    """Threads for one kind of work, so that it never queues behind another kind."""

    def __init__(self, width: int) -> None:
        # The context holds what --threads and --memory set.
        self._limiter, self._context = anyio.CapacityLimiter(width), copy_context()

    async def run(self, work: Callable[[], T]) -> T:
        def prepared() -> T:
            with listening():
                return work()

        # Abandoning the thread lets Ctrl-C stop the server at once.
        return await anyio.to_thread.run_sync(
            self._context.copy().run, prepared, limiter=self._limiter, abandon_on_cancel=True
        )
