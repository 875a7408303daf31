"""Whole commands beside whole scripts, from start to exit, on the books."""

from collections.abc import Callable
from pathlib import Path

from benchmarks import commands, inputs
from benchmarks.budget import SCIKIT_LEARN
from benchmarks.harness import Comparison

POLARS = (
    "import pathlib, sys; from benchmarks.counting import with_polars as job;"
    "job(pathlib.Path(sys.argv[1]), 3, 'word', 100)"
)
RENSA = (
    "import pathlib, sys; from benchmarks.copies import with_rensa as job; files = pathlib.Path(sys.argv[1]).iterdir();"
    "job([part for file in files for part in file.read_text('utf-8').split('\\n\\n') if len(part.split()) > 2])"
)
PROJECT = str(Path(__file__).parents[1])


def beside(line: str, peer: str, script: str) -> Comparison:
    def checked(run: Callable[[Path], commands.Run]) -> Callable[[Path], str]:
        return lambda folder: run(folder).error

    ours = checked(lambda folder: commands.tallygram(f"{line} {folder} -o out.csv"))
    theirs = checked(
        lambda folder: commands.python("-c", f"import sys; sys.path.append({PROJECT!r}); {script}", folder)
    )
    return Comparison(f"whole command: {line}", inputs.books, ours, {peer: theirs}, warm_up=inputs.one_book)


COMPARISONS = [
    beside("ngrams -n 3 --top 100", "Polars", POLARS),
    beside("tfidf --top 10", "scikit-learn", SCIKIT_LEARN),
    beside("duplicates --docs paragraph --groups", "rensa", RENSA),
]
