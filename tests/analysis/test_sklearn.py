import pickle

import numpy as np
import pandas as pd
import plain
import pytest
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import tallygram as tg
from tallygram.sklearn import NgramVectorizer

AWKWARD = [
    "",
    "a",
    " x  y\n",
    "É é1 _ __ Ж ЖУК 𐐀𐐀 ² ½x",
    "\u212a\u212a ȺȺ ΑΣ'Α ΑΣ İİ",
    "x" * 62 + " é a " + "b " * 70 + "é",
]


def assert_same(ours, theirs):
    assert (type(ours), ours.shape, ours.dtype, ours.nnz) == (type(theirs), theirs.shape, theirs.dtype, theirs.nnz)
    assert np.allclose(ours.toarray(), theirs.toarray(), rtol=1e-13 if ours.dtype == np.float64 else 1e-6, atol=0)


@pytest.mark.parametrize(
    ("options", "their_options"),
    [
        ({}, {}),
        ({"n": (1, 2)}, {"ngram_range": (1, 2)}),
        ({"n": (3, 5), "unit": "char"}, {"ngram_range": (3, 5), "analyzer": "char"}),
        ({"unit": "char", "keep_case": True}, {"analyzer": "char", "lowercase": False}),
        (
            {"n": 2, "keep_case": True, "stopwords": ["cat", "sat"]},
            {"ngram_range": (2, 2), "lowercase": False, "stop_words": ["cat", "sat"]},
        ),
        ({"stopwords": "english", "dtype": np.float32}, {"stop_words": "english", "dtype": np.float32}),
        (
            {"min_documents": 2, "max_documents": 0.4, "scheme": "sklearn-sublinear"},
            {"min_df": 2, "max_df": 0.4, "sublinear_tf": True},
        ),
    ],
)
def test_its_rules_give_scikit_learns_matrix(tiny_chunks, options, their_options):
    texts, others = plain.random_texts(1) + AWKWARD, AWKWARD + plain.random_texts(2)
    ours, theirs = NgramVectorizer(rules="sklearn", **options), TfidfVectorizer(**their_options)
    assert_same(ours.fit_transform(texts), theirs.fit_transform(texts))
    assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()
    assert np.allclose(ours.idf_, theirs.idf_)
    for batch in [others, *([text] for text in AWKWARD)]:
        assert_same(ours.transform(batch), theirs.transform(batch))


@pytest.mark.parametrize("unit", ["word", "char"])
def test_every_character_is_cut_and_lowered_as_in_scikit_learn(unit):
    codes = [*range(0x3400), *range(0xA000, 0xAC00), *range(0xF900, 0x10500), *range(0x1E900, 0x1E960)]
    regular = [chr(code) for code in codes if len(chr(code).lower().encode()) == len(chr(code).encode())]
    for characters in (map(chr, codes), (character for character in regular if character != "Σ")):
        text = [" ".join(f"{character}x{character} {character}" for character in characters)]
        ours, theirs = NgramVectorizer(unit=unit, rules="sklearn", scheme=None), CountVectorizer(analyzer=unit)
        assert (ours.fit_transform(text) != theirs.fit_transform(text)).nnz == 0
        assert ours.get_feature_names_out().tolist() == theirs.get_feature_names_out().tolist()


@pytest.mark.parametrize("scheme", ["textbook", "bm25", "sklearn"])
def test_our_rules_give_the_librarys_weights_in_any_batch(prose, scheme):
    texts = prose.corpus.texts.to_list()
    vectorizer = NgramVectorizer((1, 2), scheme=scheme, min_count=2, stopwords=["and"], token_options={"stem": True})
    matrix = tg.document_term_matrix(texts, (1, 2), min_count=2, stopwords=["and"], stem=True)
    expected = tg.weigh(matrix, scheme).tfidf.toarray()
    assert np.array_equal(vectorizer.fit_transform(iter(texts)).toarray(), expected)
    assert np.array_equal(pickle.loads(pickle.dumps(vectorizer)).transform(texts[1:5]).toarray(), expected[1:5])


def test_it_works_in_a_pipeline_and_a_grid_search():
    texts, labels = ["good tea", "good milk", "bad tea", "bad milk"] * 3, [1, 1, 0, 0] * 3
    grid = {"ngramvectorizer__n": [1, (1, 2)], "ngramvectorizer__unit": ["word", "char"]}
    search = GridSearchCV(make_pipeline(NgramVectorizer(), LogisticRegression()), grid, cv=3, error_score="raise")
    assert search.fit(np.array(texts), labels).predict(["so good", "so bad"]).tolist() == [1, 0]
    columns = make_column_transformer((NgramVectorizer(), "text"))
    assert columns.fit_transform(pd.DataFrame({"text": [*texts, None]})).shape == (13, 4)
    with pytest.raises(NotFittedError):
        clone(search.best_estimator_[0]).transform(texts)


@pytest.mark.parametrize(
    ("options", "texts", "cause"),
    [
        ({}, "one text", "give a list"),
        ({}, pd.DataFrame({"text": ["tea"]}), "one column"),
        ({}, ["", "!"], "No n-gram"),
        ({"scheme": "best"}, ["tea"], "textbook"),
        ({"token_options": {"min_word_count": 2}}, ["tea"], "its batch"),
        ({"rules": "sklearn", "token_options": {"stem": True}}, ["tea"], "take only"),
    ],
)
def test_bad_input_names_its_cause(options, texts, cause):
    with pytest.raises(ValueError, match=cause):
        NgramVectorizer(**options).fit(texts)
