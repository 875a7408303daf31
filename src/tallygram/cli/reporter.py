"""Notices and progress on standard error."""

import re
import sys
import threading
import time
from typing import Self

from tallygram.core.progress import Reporter

_PATIENCE_SECONDS = 0.7
_REDRAW_SECONDS = 0.1
# A log gets a line this often, where a terminal gets a bar.
_LOG_SECONDS = 10.0
_BAR_WIDTH = 24


def printable(text: str) -> str:
    """Spell out control characters, so that no text can steer the terminal."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", lambda match: repr(match[0])[1:-1], text)


class TerminalReporter(Reporter):
    """Shows progress only once the work has proved to be long."""

    def __init__(self, *, quiet: bool) -> None:
        self._quiet, self._terminal = quiet, sys.stderr.isatty()
        self._next_time = time.monotonic() + (_PATIENCE_SECONDS if self._terminal else _LOG_SECONDS / 2)
        self._lock = threading.Lock()
        self._drawn = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._write("")

    def _write(self, text: str, *, bar: bool = False) -> None:
        with self._lock:
            if not self._quiet and (text or self._drawn):
                sys.stderr.write("\r\x1b[K" * self._drawn + text)
                sys.stderr.flush()
                self._drawn = bar

    def notice(self, message: str) -> None:
        self._write(printable(message) + "\n")

    def progress(self, task: str, done: int, total: int | None) -> None:
        if (now := time.monotonic()) < self._next_time or not (done or self._terminal):
            return
        self._next_time = now + (_REDRAW_SECONDS if self._terminal else _LOG_SECONDS)
        share = min(done / total, 1) if total else 0
        amount = f"{share:.0%}" if total else f"{done:,}"
        if self._terminal:
            bar = ("#" * round(share * _BAR_WIDTH)).ljust(_BAR_WIDTH, "-") + " " if total else ""
            self._write(f"{task} {bar}{amount}", bar=True)
        else:
            self._write(f"{task}: {amount}\n")

    def finish(self, task: str) -> None:
        self._write("")
