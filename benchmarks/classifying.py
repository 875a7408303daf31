"""Naive Bayes from raw labelled text to guesses, beside scikit-learn's CountVectorizer and MultinomialNB.

The job is telling blog posts, news and tweets apart: 176,606 texts, 22 MB, of which every fifth is the test set.
Curly apostrophes, which give away the source and which only we fold, are straightened for both sides.
The tokenisers still differ a little, so the answers agree if our accuracy is no more than a point lower.
"""

from functools import partial
from pathlib import Path

import polars as pl

import tallygram as tg
from benchmarks import inputs
from benchmarks.harness import Comparison

WORD = r"\w+(?:['-]\w+)*"


def posts(step: int = 1) -> Path:
    def write(path: Path) -> None:
        tables = []
        for name in ("blogs", "news", "twitter"):
            text = inputs.unpacked(f"studies/swiftkey/{name}.txt.xz").read_bytes().decode()
            lines = text.replace("’", "'").strip().split("\n")
            tables.append(pl.DataFrame({"text": lines[::step], "label": name}))
        pl.concat(tables).write_parquet(path)

    return inputs.prepared(f"posts-{step}.parquet", write)


def split(path: Path) -> tuple[pl.DataFrame, pl.DataFrame]:
    table, is_test = pl.read_parquet(path), pl.row_index() % 5 == 0
    return table.filter(~is_test), table.filter(is_test)


def ours(path: Path, n: int) -> float:
    train, test = split(path)
    return (tg.Classifier.train(train, method="bayes", n=(1, n)).predict(test)["label"] == test["label"]).mean()


def pipeline(n: int):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB
    from sklearn.pipeline import make_pipeline

    return make_pipeline(CountVectorizer(token_pattern=WORD, ngram_range=(1, n)), MultinomialNB())


def with_scikit_learn(path: Path, n: int) -> float:
    train, test = split(path)
    model = pipeline(n).fit(train["text"].to_list(), train["label"].to_numpy())
    return model.score(test["text"].to_list(), test["label"].to_numpy())


def scikit_learn_folds(path: Path) -> float:
    from joblib import parallel_config
    from sklearn.model_selection import StratifiedKFold, cross_val_score

    table, folds = pl.read_parquet(path), StratifiedKFold(5, shuffle=True, random_state=0)
    # The default backend's idle workers would keep this process from ending.
    with parallel_config("multiprocessing", n_jobs=-1):
        return cross_val_score(pipeline(1), table["text"].to_list(), table["label"].to_numpy(), cv=folds).mean()


def comparison(name: str, job, peer, source=posts) -> Comparison:
    return Comparison(
        f"classify: naive Bayes, {name}",
        source,
        job,
        {"scikit-learn": peer},
        lambda found, theirs: found >= theirs - 0.01,
        partial(posts, 1000),
        lambda accuracy: f"accuracy {accuracy:.4f}",
    )


COMPARISONS = [
    comparison("words", partial(ours, n=1), partial(with_scikit_learn, n=1)),
    comparison("words and pairs", partial(ours, n=2), partial(with_scikit_learn, n=2)),
    comparison("words, 1,768 texts", partial(ours, n=1), partial(with_scikit_learn, n=1), partial(posts, 100)),
    comparison(
        "5 folds", lambda path: tg.cross_validate(tg.Classifier, path, method="bayes").accuracy, scikit_learn_folds
    ),
]
