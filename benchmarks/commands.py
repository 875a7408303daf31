"""Running whole commands, as users meet them, for their time and their peak of memory."""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from benchmarks import inputs


class Run(NamedTuple):
    seconds: float
    processor_seconds: float
    peak_megabytes: float
    error: str


def python(*arguments: object, **environment: str) -> Run:
    """Run in the scratch folder, where the inputs are, with the output thrown away."""
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, *map(str, arguments)],
            stdout=subprocess.DEVNULL,
            stderr=errors,
            cwd=inputs.SCRATCH,
            env=os.environ | environment,
        )
        _, status, usage = os.wait4(process.pid, 0)
        seconds, process.returncode = time.perf_counter() - started, status
        errors.seek(0)
        error = errors.read().decode().strip().splitlines()[-1] if status else ""
    return Run(seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, error)


def tallygram(line: str, **environment: str) -> Run:
    return python("-m", "tallygram", *shlex.split(line), **environment)


def made_apart(function: str) -> Path:
    """One of the inputs, made in another process: a child's peak starts from its parent's."""
    code = f"import benchmarks.budget as here; from benchmarks import inputs; print({function})"
    return Path(subprocess.check_output([sys.executable, "-c", code], text=True).strip())
