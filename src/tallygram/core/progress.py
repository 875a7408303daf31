"""Notices and progress. The library reports; the command and the web app decide how it looks."""

import logging
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import TypeVar

T = TypeVar("T")

COMPILING = "Compiling for this machine; later runs skip this."


class Reporter:
    """Receives notices and progress. This one logs the notices and ignores the progress."""

    def notice(self, message: str) -> None:
        logging.getLogger("tallygram").warning("%s", message)

    def progress(self, task: str, done: int, total: int | None) -> None:
        """``done`` of ``total`` steps of ``task`` are finished; ``total`` may be unknown."""

    def finish(self, task: str) -> None:
        """``task`` has ended, well or badly."""


class Collector(Reporter):
    """Keeps the notices, to be passed on later or never."""

    def __init__(self) -> None:
        self.notices: list[str] = []

    def notice(self, message: str) -> None:
        self.notices.append(message)


_reporter: ContextVar[Reporter] = ContextVar("reporter", default=Reporter())  # noqa: B039 (stateless)


@contextmanager
def reporting(reporter: Reporter) -> Iterator[None]:
    """Send the notices and progress of the work inside the block to ``reporter``."""
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def notice(message: str) -> None:
    """Tell the user something that is no error."""
    _reporter.get().notice(message)


@contextmanager
def track(task: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Yield a function to call with each number of steps that ``task`` has advanced."""
    reporter = _reporter.get()
    done = 0

    def advance(steps: int) -> None:
        nonlocal done
        done += steps
        reporter.progress(task, done, total)

    try:
        advance(0)
        yield advance
    finally:
        reporter.finish(task)


def tracked(task: str, items: Iterable[T], total: int) -> Iterator[T]:
    """Pass on the items, counting each as one step of ``task``."""
    with track(task, total) as advance:
        for item in items:
            yield item
            advance(1)
