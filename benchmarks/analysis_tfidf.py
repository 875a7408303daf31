"""From raw text to TF-IDF, beside scikit-learn. A document is a paragraph of the books, read as it is needed.

With scikit-learn's rules the two matrices must be the same. With our own rules they differ, as we keep
one-letter words and end n-grams at punctuation; then only the number of rows must agree.
"""

import time
import timeit
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks import inputs
from benchmarks.harness import Comparison, Timed

# The order, the unit, and how many of the 239 books; scikit-learn needs minutes and many gigabytes for more.
JOBS = {"words": ((1, 1), "word", 239), "word 1-2-grams": ((1, 2), "word", 239), "characters 3-5": ((3, 5), "char", 60)}


def paragraphs(folder: Path, books: int | None = None) -> Iterator[str]:
    for file in sorted(folder.iterdir())[:books]:
        yield from file.read_text("utf-8").split("\n\n")


def ours(n: tuple[int, int], unit: str, rules: str):
    from tallygram.sklearn import NgramVectorizer

    return NgramVectorizer(n, unit=unit, rules=rules)


def theirs(n: tuple[int, int], unit: str):
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(ngram_range=n, analyzer=unit)


def digest(matrix) -> tuple:
    """The shape, the filled cells, and a sum that any misplaced weight would change."""
    mix = np.arange(matrix.shape[1], dtype=np.float64)
    return *matrix.shape, matrix.nnz, float((matrix @ np.cos(mix, out=mix)).sum())


def same_matrix(found: tuple, expected: tuple) -> bool:
    if len(expected) == 1:
        return found[:1] == expected
    return found[:3] == expected[:3] and bool(np.isclose(found[3], expected[3], rtol=1e-9))


def fit_transform(folder: Path, make, books: int) -> Timed:
    started = time.perf_counter()
    matrix = make().fit_transform(paragraphs(folder, books))
    return Timed(time.perf_counter() - started, digest(matrix))


def transform(folder: Path, make, books: int) -> Timed:
    """Fitted on three of the books, untimed; a quarter as many books as for `fit_transform`."""
    vectorizer = make().fit(file.read_text("utf-8") for file in sorted(folder.iterdir())[-3:])
    started = time.perf_counter()
    matrix = vectorizer.transform(paragraphs(folder, -(-books // 4)))
    return Timed(time.perf_counter() - started, digest(matrix))


def ten_short_texts(folder: Path, make, books: int) -> Timed:
    vectorizer = make().fit(paragraphs(folder, 1))
    texts = list(islice((text for text in paragraphs(inputs.books()) if 60 < len(text) < 140), 1000, 1010))
    seconds = min(timeit.repeat(lambda: vectorizer.transform(texts), number=20, repeat=10)) / 20
    return Timed(seconds, digest(vectorizer.transform(texts)))


def with_our_rules(folder: Path, work, **job) -> Timed:
    seconds, answer = work(folder, **job)
    return Timed(seconds, answer[:1])


def comparisons() -> Iterator[Comparison]:
    for step, work in (("fit", fit_transform), ("transform", transform), ("ten texts", ten_short_texts)):
        for name, (n, unit, books) in JOBS.items():
            peers = {
                "Tallygram, its own rules": partial(
                    with_our_rules, work=work, make=partial(ours, n, unit, "tallygram"), books=books
                ),
                "scikit-learn": partial(work, make=partial(theirs, n, unit), books=books),
            }
            job = partial(work, make=partial(ours, n, unit, "sklearn"), books=books)
            yield Comparison(f"tfidf {step}, {name}", inputs.books, job, peers, same_matrix, inputs.one_book)


COMPARISONS = list(comparisons())
