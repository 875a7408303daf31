"""The default classifier from raw text to guesses, beside scikit-learn's LinearSVC over word and character TF-IDF.

The sets are Banking77 (Casanueva et al. 2020), and TweetEval's emotion and irony (Barbieri et al. 2020), each
tested on its own test part. The answers agree if our accuracy is at most half a point lower, and 90% of our
guesses at a confidence of 0.9 are right. The Federalist's disputed papers are taken to be Madison's. There the peer
is the one that suits authorship: logistic regression on the z-scores of the 150 commonest words, with the classes
weighted to balance, as ours are.
"""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import polars as pl

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison, Timed, timed

SETS = "banking77", "emotion", "irony"
PEER = "scikit-learn LinearSVC"
Split = tuple[pl.DataFrame, pl.DataFrame]


class Marks(NamedTuple):
    right: int
    tested: int
    confident: int = 0
    confident_and_right: int = 0

    def __str__(self) -> str:
        text = f"{self.right:,} of {self.tested:,} right ({self.right / self.tested:.1%})"
        if self.confident:
            text += f"; {self.confident_and_right / self.confident:.1%} of the {self.confident:,} at 0.9 (target 90%)"
        return text

    def match(self, theirs: "Marks") -> bool:
        return self.right >= theirs.right - 0.005 * self.tested and self.confident_and_right >= 0.9 * self.confident


def labelled(name: str, step: int = 1) -> Split:
    train, test = (pl.read_csv(inputs.unpacked(f"labelled/{name}-{part}.csv.xz")) for part in ("train", "test"))
    return tuple(table.select("text", label=pl.nth(1)).gather_every(step) for table in (train, test))


def federalist() -> Split:
    papers = pl.read_csv(inputs.unpacked("labelled/federalist.csv.xz")).select("text", label="author")
    disputed = papers.filter(label="HAMILTON OR MADISON").with_columns(label=pl.lit("MADISON"))
    return papers.filter(pl.col("label").is_in(["HAMILTON", "MADISON", "JAY"])), disputed


def ours(split: Split, method: str) -> Marks:
    train, test = split
    guesses = tg.Classifier.train(train, method=method).predict(test)
    is_right, is_confident = guesses["label"] == test["label"], guesses["confidence"] >= 0.9
    return Marks(is_right.sum(), test.height, is_confident.sum(), (is_right & is_confident).sum())


def pipeline(train: pl.DataFrame) -> Any:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.pipeline import make_pipeline, make_union
    from sklearn.svm import LinearSVC

    words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
    pieces = TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 5), sublinear_tf=True)
    return make_pipeline(make_union(words, pieces), LinearSVC()).fit(train["text"].to_list(), train["label"].to_numpy())


def with_scikit_learn(split: Split) -> Marks:
    train, test = split
    return Marks((pipeline(train).predict(test["text"].to_list()) == test["label"].to_numpy()).sum(), test.height)


def with_common_words(split: Split) -> Marks:
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import FunctionTransformer, StandardScaler

    train, test = split
    model = make_pipeline(
        TfidfVectorizer(max_features=150, use_idf=False, norm="l1", token_pattern=r"\w+"),
        FunctionTransformer(lambda rates: rates.toarray()),
        StandardScaler(),
        LogisticRegression(class_weight="balanced"),
    ).fit(train["text"].to_list(), train["label"].to_numpy())
    return Marks((model.predict(test["text"].to_list()) == test["label"].to_numpy()).sum(), test.height)


def one_at_a_time(split: Split, guesser: Callable[[pl.DataFrame], Callable[[str], Any]]) -> Timed:
    train, test = split
    guess, rows = guesser(train), test.rows()
    guess("My card")
    return timed(lambda: Marks(sum(guess(text) == label for text, label in rows), len(rows)))


def our_guesser(train: pl.DataFrame) -> Callable[[str], Any]:
    model = tg.Classifier.train(train)
    return lambda text: model.guess(text).label


def their_guesser(train: pl.DataFrame) -> Callable[[str], Any]:
    model = pipeline(train)
    return lambda text: model.predict([text])[0]


def comparison(name: str, source: Callable[[], Split], method: str, peers: Any = None) -> Comparison:
    job, small = partial(ours, method=method), partial(labelled, "irony", 20)
    return Comparison(f"classify: {name}", source, job, peers or {PEER: with_scikit_learn}, Marks.match, small, str)


COMPARISONS = [
    *(comparison(f"{name}, linear (target 3x)", partial(labelled, name), "linear") for name in SETS),
    *(comparison(f"{name}, no options (target 1x)", partial(labelled, name), "auto") for name in SETS),
    comparison("Federalist, no options", federalist, "auto", {"scikit-learn, balanced classes": with_common_words}),
    Comparison(
        "classify: banking77, 3,080 calls of one text (target 10x)",
        partial(labelled, "banking77"),
        partial(one_at_a_time, guesser=our_guesser),
        {PEER: partial(one_at_a_time, guesser=their_guesser)},
        Marks.match,
        describe=str,
    ),
]
