"""The fixed cost of tokenising, and the memory that characters take."""

import re
from collections import Counter
from pathlib import Path

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison

SENTENCE = "The quick brown fox didn't jump over the lazy dog. It sat."
CALLS = 10_000
WORD = re.compile(r"\w+(?:['\u2019-]\w+)*")


def short_texts(text: str) -> int:
    return sum(len(tg.tokenize([text])) for _ in range(CALLS))


def novel() -> Path:
    return min(inputs.books().iterdir())


def with_counter(path: Path) -> int:
    return Counter(WORD.findall(path.read_text("utf-8").lower()))["the"]


def large_file() -> Path:
    def write(path: Path) -> None:
        books = b"".join(map(Path.read_bytes, sorted(inputs.books().iterdir())))
        path.write_bytes((books * 3)[:300_000_000].rpartition(b"\n")[0])

    return inputs.prepared("300-megabytes.txt", write)


COMPARISONS = [
    Comparison(f"tokenise one short text, {CALLS:,} times", lambda: SENTENCE, short_texts, warm_up=lambda: SENTENCE),
    Comparison(
        "count one novel's words, as a call",
        novel,
        lambda path: tg.ngrams(path).filter(ngram="the")["count"].item(),
        {"A regular expression and Counter": with_counter},
        lambda ours, theirs: abs(ours - theirs) < 0.03 * theirs,
        novel,
    ),
    Comparison(
        "300 MB, character 3-grams",
        large_file,
        lambda path: tg.ngrams(path, 3, unit="char", top=10).rows(),
        warm_up=inputs.one_book,
    ),
]
