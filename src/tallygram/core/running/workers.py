"""Worker processes, which import nothing from the current folder and end when their parent does.

The pools of multiprocessing and loky promise neither. The current folder is often a corpus, and may hold anybody's
``tokenize.py``.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from queue import SimpleQueue
from typing import IO, Any, TypeVar, cast

T = TypeVar("T")
R = TypeVar("R")

_PROGRAM = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
_QUEUED_PER_WORKER = 3
# How many finished items may wait, beyond those queued, for an earlier one that is slow.
_MOST_WAITING = 8


class Worker:
    """Another Python, which calls the functions that it is sent, one at a time."""

    def __init__(self) -> None:
        line = [sys.executable, "-P", "-c", _PROGRAM, *_import_path()]
        self.process = subprocess.Popen(line, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL)
        self._calls, self._results = cast(IO[bytes], self.process.stdin), cast(IO[bytes], self.process.stdout)

    def send(self, function: Callable[..., object], *arguments: object) -> None:
        pickle.dump((function, arguments), self._calls)
        self._calls.flush()

    def call(self, function: Callable[..., R], *arguments: object) -> R:
        """Raises `ChildProcessError` if the worker has died, as it does of any exception."""
        try:
            self.send(function, *arguments)
            return cast(R, pickle.load(self._results))
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            raise ChildProcessError from error

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self._results.close()
        with suppress(OSError):  # Part of a call may be unsent.
            self._calls.close()


def _import_path() -> list[str]:
    """A worker's ``sys.path``: this process's without the current folder, unless Tallygram is imported from there."""
    here, home = os.path.realpath(os.curdir), str(Path(__file__).resolve().parents[3])
    folders = [folder for folder in map(os.path.realpath, sys.path) if folder != here]
    return folders if home in folders else [home, *folders]


def serve() -> None:
    """A worker's main loop: unpickle a call from standard input, and pickle its result to standard output."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # What a library prints must not get among the results.
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)
    calls: SimpleQueue[Any] = SimpleQueue()
    threading.Thread(target=_receive, args=[calls], daemon=True).start()
    while True:
        function, arguments = calls.get()
        pickle.dump(function(*arguments), results)
        results.flush()


def _receive(calls: SimpleQueue[Any]) -> None:
    """However the parent ends, the pipe closes, and that ends the worker even in the middle of a call."""
    try:
        with os.fdopen(os.dup(0), "rb") as pipe:
            while True:
                calls.put(pickle.load(pipe))
    finally:
        os._exit(1)


def helping_map(work: Callable[[T], R], items: Iterable[T], workers: int) -> Generator[R, None, None]:
    """Map over worker processes, in order. While the next result is not ready, this thread does a later item."""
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
            has_room = left and len(begun) < queued + _MOST_WAITING
            if has_room and sum(not future.done() for future in begun) < queued:
                begun.append(pool.submit(in_worker, left.popleft()))
            elif has_room and not begun[0].done():
                begun.append(Future())
                begun[-1].set_result(work(left.popleft()))
            else:
                yield begun.popleft().result()
