"""What a job may use: a memory budget, a place for temporary files, and perhaps a cluster."""

import re
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Executor
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, replace
from functools import cache, lru_cache, wraps
from pathlib import Path
from typing import Any, TypedDict, TypeVar, cast

from tallygram.core.errors import OptionError
from tallygram.core.files import PathLike
from tallygram.core.options import spell
from tallygram.core.progress import notice

F = TypeVar("F", bound=Callable[..., Any])

# Python, its libraries, compiled kernels, and the batches that the first threads read.
OVERHEAD_BYTES = 300 << 20
_FIRST_THREADS = 2
# A further thread's table of spellings, its buffers, and the results that it works ahead on.
_THREAD_BYTES = 32 << 20
LEAST_BYTES = 512 << 20
_DEFAULT_SHARE = 0.7
_CONTROL_GROUPS = Path("/sys/fs/cgroup")


class ResourceOptions(TypedDict, total=False):
    """The options of `resources`, which a job that can work past memory takes too."""

    memory: str | int | None
    executor: Executor | None
    scratch: PathLike | None


@dataclass(frozen=True)
class Resources:
    memory: int | None = None
    executor: Executor | None = None
    scratch: str | None = None


_resources: ContextVar[Resources] = ContextVar("resources", default=Resources())  # noqa: B039 (frozen)


def parse_size(size: str | int, *, thousand: int = 1024) -> int:
    """Bytes in a size such as ``"2G"`` or ``"1.5 GB"``. Units are powers of ``thousand``, but for ``MiB``."""
    match = re.fullmatch(r"(?i)\s*(\d{1,18}(?:\.\d+)?)\s*(?:([kmgt])(i?))?b?\s*", str(size))
    if not match:
        raise OptionError(f"{size!r} is not a size; give one such as 800M or 2G.")
    return int(float(match[1]) * (1024 if match[3] else thousand) ** " kmgt".index((match[2] or " ").lower()))


@contextmanager
def resources(
    *, memory: str | int | None = None, executor: Executor | None = None, scratch: PathLike | None = None
) -> Iterator[None]:
    """Set what the work inside the block may use. Results do not depend on it.

    Parameters
    ----------
    memory
        A budget such as ``"2G"``; with an executor, for each of its tasks. Past it, work goes to disk.
    executor
        Runs the shards in place of this process's threads, as Dask's ``client.get_executor()`` does.
    scratch
        A folder or fsspec URL for temporary files, which an executor's workers must reach too.
    """
    budget = None if memory is None else parse_size(memory)
    if budget is not None and budget < LEAST_BYTES:
        raise OptionError(f"A memory budget of {memory} is too small to work in; give {LEAST_BYTES >> 20}M or more.")
    given: dict[str, Any] = {"memory": budget, "executor": executor, "scratch": scratch and str(scratch)}
    token = _resources.set(replace(current(), **{name: value for name, value in given.items() if value is not None}))
    try:
        yield
    finally:
        _resources.reset(token)


def current() -> Resources:
    return _resources.get()


def scalable(function: F) -> F:
    """Let a function that takes ``**options`` take those of `resources` too."""

    @wraps(function)
    def with_resources(*arguments: Any, **options: Any) -> Any:
        with resources(**{name: options.pop(name, None) for name in ResourceOptions.__annotations__}):
            return function(*arguments, **options)

    return cast(F, with_resources)


def notice_unused_resources(given: Mapping[str, object], job: str) -> None:
    for name in (name for name, value in given.items() if value is not None):
        notice(f"{spell(name)} has no effect on {job}, which works in this computer's memory.")


def budget_bytes() -> int:
    return current().memory or _default_budget(int(time.monotonic()))


@lru_cache(1)
def _default_budget(second: int) -> int:
    """Asking the system is slow beside a short job, so the answer is cached under the current ``second``."""
    return max(int(_DEFAULT_SHARE * available_memory()), LEAST_BYTES)


@cache
def _first_default_budget() -> int:
    """The default budget, fixed for the process: the number of threads follows from it, and must not change."""
    return _default_budget(0)


def threads_within_budget(wanted: int) -> int:
    """Threads beyond the first two may take at most a third of what the budget has above `LEAST_BYTES`."""
    if wanted <= _FIRST_THREADS:
        return wanted
    spare = (current().memory or _first_default_budget()) - LEAST_BYTES
    return min(wanted, _FIRST_THREADS + spare // (3 * _THREAD_BYTES))


def overhead_bytes(threads: int) -> int:
    return OVERHEAD_BYTES + _THREAD_BYTES * max(threads - _FIRST_THREADS, 0)


def available_memory() -> int:
    """The bytes that are free on this machine, or in this container if it has fewer."""
    import psutil

    return min(psutil.virtual_memory().available, *_container_room(), 1 << 62)


def _container_room() -> Iterator[int]:
    folders = {_CONTROL_GROUPS, _CONTROL_GROUPS / "memory"}
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            if controllers in {"", "memory"}:
                own = Path(controllers, path.lstrip("/"))
                folders |= {_CONTROL_GROUPS / level for level in (own, *own.parents)}
    for folder in folders:
        # Versions 2 and 1 of Linux's control groups name these differently.
        # The page cache does not count as used, since the system frees it on demand.
        for limit, used in (("memory.max", "anon"), ("memory.limit_in_bytes", "total_rss")):
            with suppress(OSError, ValueError, KeyError):
                most = int((folder / limit).read_text())
                yield most - int(dict(map(str.split, (folder / "memory.stat").read_text().splitlines()))[used])
