"""Regenerate the list of the kernels that each command calls, which its first run compiles on several cores."""

import json
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from tallygram.analyses.declaration import analyses
from tallygram.cli.help_pages import Group
from tallygram.cli.main import build, run
from tallygram.core.compiling.ahead import LIST
from tallygram.core.compiling.kernel_cache import Kernel

SAMPLE = Path(__file__).resolve().parents[1] / "examples/sample"
# In an order that makes each file before it is read.
OTHERS = [
    "report books -o page.html",
    "serve",
    "index books -o index",
    "filter books --docs paragraph --language en --dedupe -o kept.jsonl",
    "lang detect books",
    "lm train books -o lm",
    "lm score lm books",
    "lm predict lm 'the w'",
    "classify train books --docs paragraph --label source -o classifier",
    "classify predict classifier books",
    "similar water books",
    "space train books -o space",
]
ARGUMENTS = {"kwic": "water", "matches": "'the *'", "trends": "-w water --by source", "dispersion": "-w water"}
ARGUMENTS |= {"keyness": "--by source --target bread", "overlap": "-n 3 --against books", "search": "water"}


def encoded(kind):
    if isinstance(kind, type):
        return f"{kind.__module__}:{kind.__qualname__}"
    if isinstance(kind[0], np.dtype):
        return {"type": kind[0].name, "axes": kind[1], "flags": kind[2]}
    return list(map(encoded, kind))


def record(arguments: list[str]) -> None:
    """Run a command in this process, and write the kernels that it asks for to a file."""
    asked, machine_code = [], Kernel.machine_code

    def noting(kernel, kinds):
        code = machine_code(kernel, kinds)
        entry = f"{kernel.__module__}:{kernel.__qualname__}", list(map(encoded, kinds)), len(code) >> 10
        asked.append(json.dumps(entry, separators=",:"))
        return code

    Kernel.machine_code = noting
    if run([*arguments, "--threads", "1", "--quiet"]):
        sys.exit(1)
    Path("asked").write_text("\n".join(dict.fromkeys(asked)))


def main() -> None:
    lines = [f"{name} {ARGUMENTS.get(name, '')} books" for name in analyses() if name != "sketch"]
    kernels, commands = {}, {}
    with tempfile.TemporaryDirectory() as folder:
        shutil.copytree(SAMPLE, Path(folder, "books"))
        for line in OTHERS + lines:
            words = shlex.split(line)
            if line != "serve":  # It shows what the report does.
                subprocess.run([sys.executable, __file__, *words], cwd=folder, check=True, stdout=subprocess.DEVNULL)
            name = " ".join(words[: 2 if isinstance(build(words).commands[words[0]], Group) else 1])
            asked = Path(folder, "asked").read_text().splitlines()
            commands[name] = [kernels.setdefault(kernel, len(kernels)) for kernel in asked]
    LIST.write_text("\n".join([*kernels, json.dumps(commands, separators=",:")]) + "\n")


if __name__ == "__main__":
    record(sys.argv[1:]) if sys.argv[1:] else main()
