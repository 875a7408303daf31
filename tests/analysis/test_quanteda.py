"""quanteda's recorded answers on sample texts, so that it is checked against without the reference data too."""

from pathlib import Path

import polars as pl
import pytest

import tallygram as tg

HERE = Path(__file__).parent
TEXTS = [HERE.parents[1] / "examples/sample" / f"{name}.txt" for name in ("bread", "soup", "weather")]


def recorded(name):
    return pl.read_csv(HERE / "quanteda" / f"{name}.csv")


def test_ngrams_and_their_documents():
    ours = tg.ngrams(TEXTS, (1, 3), min_count=4, document_frequency=True)
    assert sorted(ours.select("ngram", "count", "documents").rows()) == sorted(recorded("ngrams").rows())


def test_tfidf():
    ours = {(document, ngram): score for document, ngram, score, *_ in tg.tfidf(TEXTS, scheme="quanteda").rows()}
    theirs = recorded("tfidf")
    assert [ours[row[:2]] for row in theirs.rows()] == pytest.approx(theirs["score"].to_list())


def test_concordance():
    def without_spaces(table):
        return table.with_columns(pl.all().str.replace_all(r"[\s\pP]", "")).rows()

    ours = tg.kwic(TEXTS, "water", window=3, punctuation=True).select("document", "left", "match", "right")
    assert without_spaces(ours) == without_spaces(recorded("kwic"))
