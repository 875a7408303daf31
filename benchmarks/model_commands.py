"""Warm `classify`, `similar` and `space` commands on one novel, beside a process that only imports NumPy and Polars.

The target is at most 2.2 times its time, which shows as "0.5x" or more.
"""

import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks import inputs
from benchmarks.harness import Comparison

NOVEL_BYTES = 350_000
COMMANDS = {
    "classify train": "halves -o halves.model",
    "classify predict": "halves.model novel.txt",
    "classify explain": "halves.model novel.txt",
    "classify eval": "halves --model halves.model",
    "similar": "house novel.txt",
    "space train": "novel.txt -o novel.space",
    "space map": "novel.txt",
    "space why": "house room novel.txt",
    "space export": "novel.space -o novel.vec",
}


def run(*arguments: str, folder: Path) -> None:
    subprocess.run([sys.executable, *arguments], cwd=folder, check=True, capture_output=True)


def command(name: str, folder: Path) -> None:
    run("-m", "tallygram", *name.split(), *COMMANDS[name].split(), folder=folder)


def imports(folder: Path) -> None:
    run("-c", "import numpy, polars", folder=folder)


def desk() -> Path:
    """A novel; its two halves, to be told apart by paragraph; and a model of each."""

    def write(folder: Path) -> None:
        book = min(inputs.books().iterdir(), key=lambda path: abs(path.stat().st_size - NOVEL_BYTES))
        text = book.read_text("utf-8")
        (folder / "halves").mkdir(parents=True)
        parts = {"novel": text, "halves/first": text[: len(text) // 2], "halves/second": text[len(text) // 2 :]}
        for name, part in parts.items():
            (folder / f"{name}.txt").write_text(part, "utf-8")
        command("classify train", folder)
        command("space train", folder)

    return inputs.prepared("model-commands", write)


COMPARISONS = [
    Comparison(f"command: {name}", desk, partial(command, name), {"import numpy, polars": imports}, warm_up=desk)
    for name in COMMANDS
]
