"""Failing at once in a forked process, where Polars would wait for ever on threads that it no longer has."""

import os
import re
import sys
from contextlib import suppress
from pathlib import Path

from tallygram.core.errors import ClusterError

_had_threads = _lost_threads = False


def refuse_if_forked() -> None:
    if _lost_threads:
        raise ClusterError(
            "This process was forked after Polars had started its threads, and would hang; make the pool with "
            "multiprocessing.get_context('spawn').Pool(), or ProcessPoolExecutor(mp_context=get_context('spawn'))."
        )


def _before_fork() -> None:
    global _had_threads
    _had_threads = "polars" in sys.modules
    if _had_threads:
        # Where threads have names, Polars that is merely imported can be told from Polars that has run.
        with suppress(OSError):
            names = [(task / "comm").read_text() for task in Path("/proc/self/task").iterdir()]
            _had_threads = any(re.match(r"polars-\d|async-executor|tokio", name) for name in names)


def _in_child() -> None:
    global _lost_threads
    _lost_threads |= _had_threads


if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_before_fork, after_in_child=_in_child)
