"""From raw text to what rose and fell, and to each group's keywords, beside scikit-learn's counts and tests.

The peers' tests are simpler than ours, so only the leading words must agree.
"""

from pathlib import Path

import numpy as np

from benchmarks import inputs
from benchmarks.harness import Comparison

TOP = 20


def speeches() -> Path:
    return inputs.unpacked("labelled/state-of-the-union.csv.xz")


def counted(path: Path, n: int):
    import polars as pl
    from sklearn.feature_extraction.text import CountVectorizer

    table, vectorizer = pl.read_csv(path, try_parse_dates=True), CountVectorizer(ngram_range=(1, n), min_df=2)
    return table, vectorizer.fit_transform(table["text"]), vectorizer.get_feature_names_out()


def our_trends(path: Path) -> set[str]:
    import tallygram as tg

    return set(tg.trends(path, by="date").top_k(TOP, by="evidence")["ngram"])


def their_trends(path: Path) -> set[str]:
    from sklearn.feature_selection import f_regression
    from sklearn.preprocessing import normalize

    table, counts, words = counted(path, 1)
    scores, _ = f_regression(normalize(counts, "l1"), table["date"].rank().to_numpy())
    return set(words[np.argsort(-scores)[:TOP]])


def our_terms(path: Path) -> set[str]:
    import tallygram as tg

    return set(tg.keyness(path, (1, 4), by="date:century", top=TOP)["ngram"])


def their_terms(path: Path) -> set[str]:
    from sklearn.feature_selection import chi2

    table, counts, words = counted(path, 4)
    centuries, found = table["date"].dt.year().to_numpy() // 100, set()
    for century in np.unique(centuries):
        found |= set(words[np.argsort(-chi2(counts, centuries == century)[0])[: 10 * TOP]])
    return found


def mostly_shared(ours: set[str], theirs: set[str]) -> bool:
    return len(ours & theirs) >= len(ours) / 3


COMPARISONS = [
    Comparison("what rose and fell", speeches, our_trends, {"scikit-learn": their_trends}, mostly_shared),
    Comparison("key terms of each group", speeches, our_terms, {"scikit-learn": their_terms}, mostly_shared),
]
