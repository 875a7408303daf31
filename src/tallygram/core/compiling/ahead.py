"""Using the other cores on a command's first run: helper processes compile the kernels that it will need.

`scripts/first_kernels.py` lists those. An entry that is out of date costs only time, as the cache is keyed on the code.
A process claims a kernel by making a file of its name, so that none is compiled twice.
"""

import json
import pkgutil
import sys
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from tallygram.core.running.budget import current
from tallygram.core.running.threads import thread_count
from tallygram.core.running.workers import Worker

LIST = Path(__file__).with_name("first_kernels.jsonl")
_MOST_HELPERS = 3
# Set while compiling a kernel that nothing waits for yet. If another process has claimed that one, it is skipped.
_is_spare_work = ContextVar("is_spare_work", default=False)


class _Team:
    """One process's view of the work: the folder of claims, the kernels left, and the helpers that it started."""

    def __init__(self, command: str, claims: Path | None = None) -> None:
        self.command, self.claims = command, claims
        self.helpers: list[Worker] = []
        self.to_do: list[Any] = []
        self.cleanup = ExitStack()
        # Never released: the one thread that acquires it starts the helpers.
        self.unstarted = threading.Lock()

    def start(self) -> None:
        self.to_do = _listed(self.command)
        # A memory budget has no room for more processes.
        count = 0 if current().memory else min(thread_count() - 1, _MOST_HELPERS, len(self.to_do) - 1)
        with suppress(OSError):
            for _ in range(count):
                self.claims = self.claims or Path(self.cleanup.enter_context(tempfile.TemporaryDirectory()))
                self.helpers.append(helper := self.cleanup.enter_context(closing(Worker())))
                helper.send(help_with, self.command, self.claims)
                helper.send(sys.exit)

    def compile_next(self) -> None:
        """A failure is ignored: if the command does need this kernel, it will meet the failure itself."""
        token = _is_spare_work.set(True)
        with suppress(Exception):
            name, signature, _ = self.to_do.pop(0)
            pkgutil.resolve_name(name).machine_code(_decoded(signature))
        _is_spare_work.reset(token)


# Holds this process's team, or nothing when Tallygram is used as a library.
_teams: list[_Team] = []


@contextmanager
def helping(words: list[str]) -> Iterator[None]:
    """While the command of these words runs, the first kernel that is not in the cache starts the helpers."""
    _teams.append(_Team(" ".join(words[:2])))
    with _teams[0].cleanup:
        yield


def help_with(command: str, claims: Path) -> None:
    """A helper's one task. It takes the largest kernels first, which the command would wait for longest."""
    _teams.append(team := _Team(command, claims))
    team.unstarted.acquire()
    team.to_do = sorted(_listed(team.command), key=lambda kernel: -kernel[2])
    while team.to_do:
        team.compile_next()


@contextmanager
def claiming(name: str) -> Iterator[None]:
    """Claim a kernel for the block. If a helper has it, compile others until that is done."""
    if _teams and _teams[0].unstarted.acquire(blocking=False):
        _teams[0].start()
    if not _teams or _teams[0].claims is None:
        yield
        return
    team, claim = _teams[0], _teams[0].claims / name
    while True:
        try:
            claim.touch(exist_ok=False)
            break
        except OSError as error:
            if _is_spare_work.get():
                raise
            # A helper that has died will never give up its claim.
            if not isinstance(error, FileExistsError) or any(helper.process.poll() for helper in team.helpers):
                break
        if team.to_do:
            team.compile_next()
        else:
            time.sleep(0.01)
    try:
        yield
    finally:
        claim.unlink(missing_ok=True)


def _listed(command: str) -> list[Any]:
    """The kernels that a command calls, in that order, each with its signature and its size."""
    *kernels, commands = map(json.loads, LIST.read_text("utf-8").splitlines())
    return [kernels[place] for place in commands.get(command) or commands.get(command.split(" ")[0], ())]


def _decoded(kind: Any) -> Any:
    """Read a signature (see `signatures.py`) from JSON, where a class is a name, and an array's kind a mapping."""
    import numpy as np

    if isinstance(kind, dict):
        return np.dtype(kind["type"]), kind["axes"], kind["flags"]
    return pkgutil.resolve_name(kind) if isinstance(kind, str) else tuple(map(_decoded, kind))
