"""Temporary storage that a job's tasks share, and the running of those tasks."""

from __future__ import annotations

import secrets
import shutil
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from tallygram._version import __version__
from tallygram.core.arrays import Array, byte_blocks, raw_bytes
from tallygram.core.errors import ClusterError, StorageError, first_line, require
from tallygram.core.options import Speller, spell, speller, spelling
from tallygram.core.progress import Collector, notice, reporting, tracked
from tallygram.core.running.budget import current
from tallygram.core.running.threads import ordered_map, refuse_if_forked, thread_map, threads

T = TypeVar("T")
R = TypeVar("R")

_TASKS_AHEAD = 256


def _file_system(path: str) -> tuple[Any, str]:
    try:
        return require("fsspec", "cluster").core.url_to_fs(path)  # type: ignore[no-any-return]
    except ValueError as error:
        raise OSError(first_line(error)) from error


@contextmanager
def _opened(path: str, mode: str) -> Iterator[Any]:
    with blaming(path.rpartition("/")[0]):
        system, name = _file_system(path) if "://" in path else (None, path)
        with system.open(name, mode) if system else Path(name).open(mode) as file:
            yield file


@contextmanager
def blaming(folder: str | Path | None) -> Iterator[None]:
    """Report a failure in the block as one of the scratch folder, so that it is not taken for one of the output."""
    try:
        yield
    except OSError as error:
        way_out = f"free space or give {spell('scratch')}"
        raise StorageError(f"Cannot keep temporary files in {folder}: {first_line(error)}; {way_out}.") from error


@contextmanager
def local_scratch() -> Iterator[Path]:
    """A temporary folder for a library that needs real paths. It is in the scratch folder, unless that is remote."""
    given = current().scratch
    parent = Path(given).expanduser() if given and "://" not in given else Path(tempfile.gettempdir())
    with blaming(parent):
        folder = tempfile.TemporaryDirectory(prefix="tallygram-", dir=parent, ignore_cleanup_errors=True)
    with folder:
        yield Path(folder.name)


@dataclass(frozen=True)
class Stored:
    """An array in the workspace: small enough to pass between processes, and read by rows."""

    path: str
    dtype: np.dtype[Any]
    shape: tuple[int, ...]

    def __len__(self) -> int:
        return self.shape[0]

    def read(self, start: int = 0, stop: int | None = None) -> Array:
        rows = np.empty(((len(self) if stop is None else stop) - start, *self.shape[1:]), self.dtype)
        if rows.size:
            with _opened(self.path, "rb") as file:
                file.seek(int(start) * rows.strides[0])
                if file.readinto(raw_bytes(rows)) != rows.nbytes:
                    raise OSError("a file was cut short")
        return rows

    def delete(self) -> None:
        """Free the space early. Only for the client, once no task can need the array again."""
        with suppress(OSError):
            if "://" in self.path:
                system, name = _file_system(self.path)
                system.rm(name)
            else:
                Path(self.path).unlink()


@dataclass(frozen=True)
class Workspace:
    """A folder that goes when the job ends. Tasks take it along, and return the `Stored` that they write."""

    folder: str

    def write(self, array: Array) -> Stored:
        return self.write_parts([array])

    def write_parts(self, parts: Iterable[Array]) -> Stored:
        """Store arrays of one type as one, joined by rows. No parts at all make an empty array of bytes."""
        # A new name each time makes a task safe to run twice, as happens when a worker dies.
        path = f"{self.folder}/{secrets.token_hex(12)}"
        part, rows = np.empty(0, np.uint8), 0
        with _opened(path, "wb") as file:
            for part in parts:
                for block in byte_blocks(part):
                    file.write(block)
                rows += len(part)
        return Stored(path, part.dtype, (rows, *part.shape[1:]))

    def map(self, task: str, work: Callable[[T], R], items: Sequence[T], *, large: bool = False) -> Iterator[R]:
        """Yield ``work(item)`` in order, from the executor or else from this process's threads.

        ``work`` and what it returns must be small, and fit to pickle. A ``large`` item needs the whole
        memory budget, so here they take turns, and each spreads over the threads itself.
        """
        executor = current().executor
        if executor is not None:
            run = partial(_run_task, __version__, speller.get(), work)
            results = _noticing(ordered_map(executor, run, items, _TASKS_AHEAD))
        else:
            results = map(work, items) if large else thread_map(partial(_on_one_thread, work), items)
        yield from tracked(task, results, len(items))


def _on_one_thread(work: Callable[[T], R], item: T) -> R:
    with threads(1):
        return work(item)


def _run_task(version: str, spells: Speller, work: Callable[[T], R], item: T) -> tuple[R, list[str]]:
    """Run in a worker. Its notices go back with the result, and name options as the client does."""
    refuse_if_forked()
    check_version(__version__, version)
    collector = Collector()
    with reporting(collector), spelling(spells):
        return _on_one_thread(work, item), collector.notices


def check_version(theirs: str | None, ours: str) -> None:
    if theirs != ours:
        found = f"Tallygram {theirs}" if theirs else "no Tallygram"
        raise ClusterError(f"A worker has {found} and this program has {ours}; install the same on every worker.")


def _noticing(results: Iterable[tuple[R, list[str]]]) -> Iterator[R]:
    """Pass on each notice from the workers once, however many tasks gave it."""
    said: set[str] = set()
    for result, notices in results:
        for message in set(notices) - said:
            notice(message)
        said.update(notices)
        yield result


def _can_see(marker: Stored) -> bool:
    with suppress(StorageError):
        return bool(marker.read().all())
    return False


@contextmanager
def workspace() -> Iterator[Workspace]:
    """A new workspace in the scratch folder, removed however the block ends."""
    parent = current().scratch or tempfile.gettempdir()
    name = f"tallygram-{secrets.token_hex(8)}"
    folder = f"{parent.rstrip('/')}/{name}" if "://" in parent else str(Path(parent, name).expanduser().absolute())
    with blaming(parent):
        if "://" in folder:
            system, path = _file_system(folder)
            system.makedirs(path)
            remove = partial(system.rm, path, recursive=True)
        else:
            Path(folder).mkdir(0o700)
            remove = partial(shutil.rmtree, folder)
    space = Workspace(folder)
    try:
        if current().executor and not all(space.map("Checking", _can_see, [space.write(np.ones(1, np.uint8))])):
            raise ClusterError(f"The workers cannot see {parent}; give as {spell('scratch')} a place that all share.")
        yield space
    finally:
        # A task that is still running may add a file just as the folder goes.
        for _ in range(5):
            with suppress(OSError):
                remove()
                break
