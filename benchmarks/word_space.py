"""From raw books to word vectors, and neighbour queries, beside gensim's skip-gram.

Both get 300 dimensions and keep words seen five times. Quality is the Spearman correlation of cosines with
people's ratings, over the pairs whose words are known. The defaults were chosen on the odd rows of each test
set alone, so the even rows are held out. The answers agree if ours is at least as good over the whole sets.
"""

import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison, Timed
from benchmarks.word_space_peer import kept_vectors, rated_pairs, skip_gram

HALVES = {"tuning half": slice(0, None, 2), "held-out half": slice(1, None, 2), "whole": slice(None)}
QUERIES = 500
Scores = dict[str, list[float]]


def scores(vectors: Any) -> Scores:
    from scipy.stats import spearmanr

    def correlation(pairs: list[tuple[str, str, float]]) -> float:
        known = [(vectors.similarity(a, b), rating) for a, b, rating in pairs if a in vectors and b in vectors]
        return float(spearmanr(known).statistic)

    return {half: [correlation(pairs[rows]) for pairs in rated_pairs().values()] for half, rows in HALVES.items()}


def describe(found: Scores) -> str:
    return ", ".join(f"{half} {a:.3f} / {b:.3f} (mean {(a + b) / 2:.3f})" for half, (a, b) in found.items())


def ours(folder: Path) -> Timed:
    started = time.perf_counter()
    space = tg.WordSpace.train(folder, dimensions=300)
    return Timed(time.perf_counter() - started, folder == inputs.books() and scores(space))


def with_gensim(folder: Path) -> Timed:
    started = time.perf_counter()
    vectors = skip_gram(folder)
    seconds = time.perf_counter() - started
    if folder != inputs.books():
        return Timed(seconds, None)
    kept_vectors(vectors)
    return Timed(seconds, scores(vectors))


def saved_space() -> Path:
    kept_vectors()
    return inputs.prepared("books.space", lambda path: tg.WordSpace.train(inputs.books()).save(path))


def queries(vectors: Any, ask: Callable[[str], Any]) -> Timed:
    """Both sides answer one query first, in which they prepare their vectors."""
    words = [word for word, _, _ in rated_pairs()["SimLex-999"] if word in vectors][:QUERIES]
    ask("house")
    started = time.perf_counter()
    sizes = [len(ask(word)) for word in words]
    return Timed(time.perf_counter() - started, sizes)


def our_queries(path: Path) -> Timed:
    space = tg.WordSpace.load(path)
    return queries(space, space.similar)


def gensim_queries(_: Path) -> Timed:
    from gensim.models import KeyedVectors

    vectors = KeyedVectors.load(str(kept_vectors()))
    return queries(vectors, vectors.most_similar)


COMPARISONS = [
    Comparison(
        "space: train on the books",
        inputs.books,
        ours,
        {"gensim skip-gram": with_gensim},
        lambda found, theirs: np.mean(found["whole"]) >= np.mean(theirs["whole"]),
        inputs.one_book,
        describe,
    ),
    Comparison(
        f"space: {QUERIES} neighbour queries", saved_space, our_queries, {"gensim most_similar": gensim_queries}
    ),
]
