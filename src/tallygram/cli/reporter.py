"""Notices and progress on standard error."""

import re
import sys
import threading
import time
from typing import TYPE_CHECKING, Self

from tallygram.core.progress import Reporter

if TYPE_CHECKING:
    from rich.progress import Progress

_PATIENCE_SECONDS = 0.7
_REDRAW_SECONDS = 0.1
_LOG_SECONDS = 10.0


def printable(text: str) -> str:
    """Spell out control characters, so that no text can steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


class TerminalReporter(Reporter):
    """Shows progress only once the work has proved to be long: a bar on a terminal, and else a line now and then."""

    def __init__(self, *, quiet: bool) -> None:
        self._quiet, self._terminal = quiet, sys.stderr.isatty()
        self._next_time = time.monotonic() + (_PATIENCE_SECONDS if self._terminal else _LOG_SECONDS / 2)
        self._lock = threading.Lock()
        self._said: set[str] = set()
        self._bar: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.finish("")

    def notice(self, message: str) -> None:
        if not self._quiet and message not in self._said:
            self._said.add(message)
            self.finish("")
            print(printable(message), file=sys.stderr, flush=True)

    def progress(self, task: str, done: int, total: int | None) -> None:
        if self._quiet or (now := time.monotonic()) < self._next_time or not (done or self._terminal):
            return
        self._next_time = now + (_REDRAW_SECONDS if self._terminal else _LOG_SECONDS)
        if not self._terminal:
            return self.notice(f"{task}: {min(done / total, 1):.0%}" if total else f"{task}: {done:,}")
        with self._lock:
            self._bar = self._bar or _started_bar()
            self._bar.update(self._bar.task_ids[0], description=task, completed=done, total=total, refresh=True)

    def finish(self, task: str) -> None:
        with self._lock:
            if self._bar is not None:
                self._bar.stop()
                self._bar = None


def _started_bar() -> "Progress":
    from rich.console import Console
    from rich.progress import Progress

    bar = Progress(console=Console(stderr=True), auto_refresh=False, transient=True, redirect_stdout=False)
    bar.add_task("")
    bar.start()
    return bar
