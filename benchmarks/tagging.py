"""Tagging raw text beside spaCy alone, which is given the same paragraphs, components and cores."""

import subprocess
import sys
from pathlib import Path

from benchmarks import inputs
from benchmarks.harness import Comparison, UnavailableError
from tallygram.reading.tagged.pipelines import installed_pipelines

PIPELINE = "en_core_web_sm"
BOOKS, CHARACTERS_PER_BOOK = 20, 100_000
PEER = f"""
import collections, os, sys, spacy
lines = open(sys.argv[1], encoding="utf-8").read().splitlines()
docs = spacy.load("{PIPELINE}", exclude=["ner"]).pipe(lines, n_process=len(os.sched_getaffinity(0)))
for tag, count in collections.Counter(token.pos_ for doc in docs for token in doc).items():
    print(tag, count)
"""


def paragraphs() -> Path:
    """The starts of some books, with a line for each paragraph."""

    def write(path: Path) -> None:
        starts = (book.read_text("utf-8")[:CHARACTERS_PER_BOOK] for book in sorted(inputs.books().iterdir())[:BOOKS])
        lines = (" ".join(paragraph.split()) for start in starts for paragraph in start.split("\n\n"))
        path.write_text("\n".join(filter(None, lines)), "utf-8")

    return inputs.prepared("paragraphs-to-tag.txt", write)


def printed_rows(*arguments: str | Path) -> list[list[str]]:
    """Both sides run as programs, since neither shares out work from inside the harness's pool as it usually does."""
    if PIPELINE not in installed_pipelines():
        raise UnavailableError(f"install spaCy's {PIPELINE}")
    printed = subprocess.run([sys.executable, *arguments], check=True, capture_output=True, text=True).stdout
    return [line.split() for line in printed.splitlines()]


def ours(path: Path) -> dict[str, int]:
    options = f"--tagger {PIPELINE} --layer pos --punctuation --line-breaks end --keep-markup --no-gutenberg".split()
    return {tag: int(count) for tag, count, *_ in printed_rows("-m", "tallygram", "ngrams", path, *options)[1:]}


def with_spacy(path: Path) -> dict[str, int]:
    return {tag: int(count) for tag, count in printed_rows("-c", PEER, path)}


def nearly_equal(ours: dict[str, int], theirs: dict[str, int]) -> bool:
    """We cut the longest paragraphs, which may change the tags beside a cut."""
    return sum(abs(ours.get(tag, 0) - count) for tag, count in theirs.items()) <= sum(theirs.values()) / 1000


COMPARISONS = [Comparison("tagging: raw text (target 0.91x)", paragraphs, ours, {"spaCy": with_spacy}, nearly_equal)]
