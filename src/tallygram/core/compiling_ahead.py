"""Using the other cores on a command's first run: helper processes compile the kernels that it will need last.

`scripts/first_kernels.py` lists those. An entry that is out of date costs only time, as the cache is keyed on the code.
"""

import json
import pkgutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from tallygram.core.budget import current
from tallygram.core.threads import thread_count

LIST = Path(__file__).with_name("first_kernels.jsonl")
_MOST_HELPERS = 4
# A helper takes about as long to start as this many kernels take to compile.
_KERNELS_A_HELPER = 5
_waiting: list[str] = []
_helpers: list["subprocess.Popen[bytes]"] = []


@contextmanager
def helping(words: list[str]) -> Iterator[None]:
    """While the command of these words runs, the first kernel that is not in the cache starts the helpers."""
    _waiting[:] = [" ".join(words[:2])]
    try:
        yield
    finally:
        _waiting.clear()
        while _helpers:
            _helpers[-1].terminate()
            _helpers.pop().wait()


def start_helpers() -> None:
    with suppress(IndexError, OSError):
        command = _waiting.pop()
        # A memory budget has no room for more processes.
        spare_cores = 0 if current().memory else thread_count() - 1
        count = min(spare_cores, _MOST_HELPERS, len(_listed(command)) // _KERNELS_A_HELPER)
        for number in range(count):
            line = [sys.executable, "-P", "-m", __name__, command, str(number), str(count)]
            _helpers.append(
                subprocess.Popen(line, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
            )


def _listed(command: str) -> list[tuple[str, Any]]:
    """The kernels that a command calls, in that order, each with the kinds of its arguments."""
    *kernels, commands = map(json.loads, LIST.read_text("utf-8").splitlines())
    return [kernels[place] for place in commands.get(command) or commands.get(command.split(" ")[0], ())]


def _decoded(kind: Any) -> Any:
    """A class is written as its name, an array as a mapping and a tuple as a list."""
    import numpy as np

    if isinstance(kind, dict):
        return np.dtype(kind["type"]), kind["axes"], kind["flags"]
    return pkgutil.resolve_name(kind) if isinstance(kind, str) else tuple(map(_decoded, kind))


if __name__ == "__main__":
    for name, kinds in _listed(sys.argv[1])[::-1][int(sys.argv[2]) :: int(sys.argv[3])]:
        with suppress(Exception):
            pkgutil.resolve_name(name).machine_code(_decoded(kinds))
