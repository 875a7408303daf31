"""What every model that labels text shares."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest

import tallygram as tg

TEXTS = ["the other thing", "then they think", "with the brother", "een steen alleen", "geen been", "een zeven"]
KINDS = [tg.Classifier, tg.VoteModel, tg.CrossEntropyModel, tg.LanguageIdentifier]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("pair", [(10, 2), (True, False), (1.0, 1.5), ("007", "7")])
def test_labels_come_back_as_they_were_given(kind, pair, tmp_path):
    labels = [pair[0]] * 3 + [pair[1]] * 3
    trained = kind.train(TEXTS, label=labels)
    trained.save(tmp_path / "model")
    for model in trained, kind.load(tmp_path / "model"), pickle.loads(pickle.dumps(trained)):
        assert model.labels == sorted(pair)
        assert model.predict(TEXTS)["label"].equals(pl.Series(labels), check_dtypes=True)
        assert repr(model.guess(TEXTS[0]).label) == repr(pair[0])
        assert pair[0] not in model.predict(TEXTS, languages=[pair[1]])["label"].to_list()
        assert f"{kind.__name__} of 2 labels" in repr(model)
    result = tg.evaluate(trained, [*TEXTS[:3], ""], label=[pair[0]] * 4)
    assert result.guesses["guess"].to_list() == [pair[0]] * 3 + ["und" if pair[0] == "007" else None]
    assert (result.accuracy, result.confusion()["und"].item()) == (0.75, 1)


@pytest.mark.parametrize("kind", KINDS)
def test_nothing_to_judge_by_is_und_and_a_null_stays_null(kind):
    model = kind.train(TEXTS, label=list("EEEDDD"))
    assert model.predict(["", None]).drop("document", "row").rows() == [("und", 0), (None, None)]
    assert model.guess(" ") == ("und", 0)


@pytest.mark.parametrize(
    "labels",
    [
        np.array([1, 1, np.nan, 2, 2, 2]),
        pd.Series([1, 1, pd.NA, 2, 2, 2], dtype="Int64", index=range(9, 3, -1)),
        pd.Categorical([1, 1, None, 2, 2, 2]),
        pd.array([1, 1, pd.NA, 2, 2, 2]),
        [1, 1, pd.NA, 2, 2, 2],
        pl.Series([1, 1, None, 2, 2, 2], dtype=pl.UInt8),
        (1, np.int8(1), None, 2, 2, 2),
    ],
    ids=lambda labels: type(labels).__name__,
)
@pytest.mark.parametrize("column", [np.array, pd.Series, pl.Series])
def test_texts_and_labels_may_be_any_column(column, labels, notices):
    model = tg.Classifier.train(column(TEXTS), label=labels)
    assert "Left out for having no label: 3." in notices()
    assert (model.predict(column(TEXTS))["label"].to_numpy() == [1, 1, 1, 2, 2, 2]).all()


def test_texts_and_labels_may_be_any_arrow_stream():
    class Arrow:
        def __init__(self, values):
            self.__arrow_c_stream__ = pl.Series(values).__arrow_c_stream__

    model = tg.Classifier.train(Arrow(TEXTS), label=Arrow([1, 1, None, 2, 2, 2]))
    assert model.predict(Arrow(TEXTS))["label"].to_list() == [1, 1, 1, 2, 2, 2]


@pytest.mark.parametrize(
    ("labels", "message"),
    [
        ([1, 2], "2 labels for 6 documents"),
        (np.eye(6), "a list or column"),
        ([[1]] * 6, "single label"),
        ([None] * 6, "all empty"),
    ],
)
def test_labels_that_do_not_fit_are_refused(labels, message):
    with pytest.raises(tg.TallygramError, match=message):
        tg.Classifier.train(TEXTS, label=labels)


@pytest.mark.parametrize("kind", KINDS)
def test_a_bare_word_is_text_even_if_a_file_has_that_name(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "brother").write_text("een steen alleen")
    model = kind.train(TEXTS, label=list("EEEDDD"))
    assert [model.predict(source)["label"].item() for source in ("brother", "./brother")] == ["E", "D"]


@pytest.mark.parametrize("method", ["linear", "style", "bayes"])
def test_merged_phrases_and_a_source_s_settings_reach_the_model(method, tmp_path):
    table = {"text": ["the new york", "the new york too", "york is new", "the york is the new"], "label": list("aabb")}
    tokens = tg.tokenize(table, phrases=["new york"], stopwords=["the"])
    tokens.save(tmp_path / "a.index")
    for source in tokens, tmp_path / "a.index", tg.read(tmp_path / "a.index"):
        model = tg.Classifier.train(source, method=method, n=1)
        assert model.settings == tokens.settings
        features = model.explain(["The New York"], None).filter(pl.col("count") > 0)["feature"].to_list()
        assert features == tokens.to_lists()[0]


def test_the_vectoriser_takes_any_column_too():
    from tallygram.sklearn import NgramVectorizer

    class Arrow:
        __arrow_c_stream__ = pl.Series(["tea rum", None]).__arrow_c_stream__

    for column in pd.array(["tea rum", pd.NA]), np.array(["tea rum", ""]), Arrow():
        assert NgramVectorizer(scheme=None).fit_transform(column).toarray().tolist() == [[1, 1], [0, 0]]
