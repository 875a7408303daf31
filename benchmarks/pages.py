"""From raw files to the whole report, beside scikit-learn's TF-IDF alone.

The jobs differ, so all that must agree is the number of documents.
"""

import re
import tempfile
from itertools import pairwise
from pathlib import Path

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison

DOCUMENTS = 100_000


def cut_up(folder: Path, name: str, documents: int) -> Path:
    """The same text as one table, in rows of about equally many paragraphs."""

    def write(path: Path) -> None:
        import polars as pl

        parts = [part for file in sorted(folder.iterdir()) for part in file.read_text("utf-8").split("\n\n")]
        bounds = [len(parts) * number // documents for number in range(documents + 1)]
        pl.DataFrame({"text": ["\n\n".join(parts[start:end]) for start, end in pairwise(bounds)]}).write_parquet(path)

    return inputs.prepared(name, write)


def ours(path: Path) -> tuple[int, int]:
    with tempfile.TemporaryDirectory() as folder:
        tg.write_report(path, report := Path(folder, "report.html"))
        documents = re.search(r"<dt>documents?</dt><dd><bdi>([\d,]+)", report.read_text("utf-8"))[1]
        return int(documents.replace(",", "")), report.stat().st_size


def with_sklearn(path: Path) -> tuple[int, None]:
    import polars as pl
    from sklearn.feature_extraction.text import TfidfVectorizer

    if path.is_dir():
        return TfidfVectorizer(input="filename").fit_transform(sorted(path.iterdir())).shape[0], None
    return TfidfVectorizer().fit_transform(pl.read_parquet(path)["text"].to_list()).shape[0], None


COMPARISONS = [
    Comparison(
        name,
        given,
        ours,
        {"scikit-learn, TF-IDF alone": with_sklearn},
        agree=lambda ours, theirs: ours[0] == theirs[0],
        warm_up=small,
        describe=lambda answer: f"{answer[0]:,} documents" + (f", {answer[1] / 1e6:.2f} MB" if answer[1] else ""),
    )
    for name, given, small in (
        ("report, books", inputs.books, inputs.one_book),
        (
            "report, 100,000 documents",
            lambda: cut_up(inputs.books(), "books-in-rows.parquet", DOCUMENTS),
            lambda: cut_up(inputs.one_book(), "one-book-in-rows.parquet", 600),
        ),
    )
]
