"""Whole commands beside whole scripts, from start to exit, on the books. The tables they write are compared."""

import csv
import sys
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import commands, inputs
from benchmarks.harness import Comparison, Timed

Rows = list[dict[str, str]]
PROJECT = str(Path(__file__).parents[1])


def with_polars(folder: Path) -> Iterable[tuple]:
    from benchmarks.counting import with_polars

    return [("ngram", "count"), *with_polars(folder, 3, "word", 100).items()]


def with_scikit_learn(folder: Path) -> Iterable[tuple]:
    from sklearn.feature_extraction.text import TfidfVectorizer

    files, vectorizer = sorted(folder.iterdir()), TfidfVectorizer(input="filename", token_pattern=r"\w+(?:['-]\w+)*")
    matrix, terms = vectorizer.fit_transform(files), vectorizer.get_feature_names_out()
    yield "document", "ngram"
    for file, row in zip(files, matrix, strict=True):
        yield from ((file.name, term) for term in terms[row.indices[row.data.argsort()[-10:]]])


def with_rensa(folder: Path) -> Iterable[tuple]:
    from benchmarks.copies import WORD, with_rensa

    # A paragraph too short for a shingle, such as a heading, is a copy only of the same words.
    long, short = [], defaultdict(list)
    for file in folder.iterdir():
        for text in file.read_text("utf-8").split("\n\n"):
            if len(text) > 60 or len(words := WORD.findall(text.lower())) > 2:
                long.append((file.name, text))
            elif words:
                short[tuple(words)].append(file.name)
    names = [long[row][0] for row in {row for pair in with_rensa([text for _, text in long]) for row in pair}]
    names += [name for copies in short.values() if len(copies) > 1 for name in copies]
    return zip(["document", *names])


def same_counts(ours: Rows, theirs: Rows) -> bool:
    """The peer has no sentence rules, so nine in ten of the n-grams must have its count within 3%."""
    counts = {row["ngram"]: int(row["count"]) for row in theirs}
    return sum(abs(counts.get(row["ngram"], 0) / int(row["count"]) - 1) <= 0.03 for row in ours) >= 0.9 * len(ours)


def same_rows(key: Callable[[dict[str, str]], object], ours: Rows, theirs: Rows) -> bool:
    """Words and paragraphs are cut a little differently, so nine in ten rows must be on both sides."""
    shared = Counter(map(key, ours)) & Counter(map(key, theirs))
    return shared.total() >= 0.9 * max(len(ours), len(theirs))


def written(run: Callable[[Path, Path], commands.Run], folder: Path) -> Timed:
    with TemporaryDirectory() as scratch:
        table = Path(scratch, "table.csv")
        done = run(folder, table)
        if done.error:
            raise RuntimeError(done.error)
        with table.open(encoding="utf-8-sig", newline="") as file:
            return Timed(done.seconds, list(csv.DictReader(file)))


def beside(line: str, peer: str, script: Callable, agree: Callable[[Rows, Rows], bool]) -> Comparison:
    def ours(folder: Path, table: Path) -> commands.Run:
        return commands.tallygram(f"{line} {folder} -o {table}")

    def theirs(folder: Path, table: Path) -> commands.Run:
        start = f"import runpy, sys; sys.path.append({PROJECT!r}); runpy.run_module({__name__!r}, run_name='__main__')"
        return commands.python("-c", start, script.__name__, folder, table)

    peers, rows = {peer: partial(written, theirs)}, lambda table: f"{len(table):,} rows"
    return Comparison(
        f"whole command: {line}", inputs.books, partial(written, ours), peers, agree, inputs.one_book, rows
    )


COMPARISONS = [
    beside("ngrams -n 3 --top 100", "Polars", with_polars, same_counts),
    beside(
        "tfidf --scheme sklearn --top 10",
        "scikit-learn",
        with_scikit_learn,
        partial(same_rows, lambda row: (row["document"], row["ngram"])),
    ),
    beside(
        "duplicates --docs paragraph --groups",
        "rensa",
        with_rensa,
        partial(same_rows, lambda row: row["document"].partition(":")[0]),
    ),
]

if __name__ == "__main__":
    job, source, output = sys.argv[1:]
    with Path(output).open("w", encoding="utf-8", newline="") as rows:
        csv.writer(rows).writerows(globals()[job](Path(source)))
