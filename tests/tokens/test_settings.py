"""Settling option values, storing settings, and opening those of an earlier release."""

import json
import pickle
import re
from dataclasses import fields
from pathlib import Path

import numpy as np
import pytest

import tallygram as tg
from tallygram.tokens.rules.settings import TokenSettings

FIRST_RELEASE = {
    "unit": "word", "language": None, "keep_case": False, "punctuation": False, "stopwords": [], "stem": False,
    "gaps": True, "pattern": None, "pretokenized": False, "letters_only": False, "split_clitics": False,
    "numbers": True, "min_word_count": 1, "sentence_pattern": None, "pad": 0, "within_words": False, "spaces": True,
}  # fmt: skip


def words(text, settings=None, **options):
    return " ".join(tg.tokenize([text], settings, **options).to_lists()[0])


@pytest.mark.parametrize(
    ("language", "today", "before"),
    [("tr", "ıt", "ıt"), ("tur", "ıt", "it"), ("TR_cy", "ıt", "ıt"), ("kk", "it", "ıt"), ("kk-Latn", "ıt", "ıt")],
)
def test_case_rules_follow_the_code_but_saved_files_keep_theirs(language, today, before):
    assert words("IT", language=language) == today
    assert words("IT", TokenSettings.from_json(FIRST_RELEASE | {"language": language})) == before


def test_any_spelling_of_a_code_chooses_elision_and_stems():
    assert words("l'eau", language="fra") == "l' eau"
    assert words("Häuser", language="ger", stem=True) == words("Häuser", stem="de-CH") == "haus"


def test_every_later_setting_has_a_value_for_files_that_lack_it():
    old = TokenSettings.from_json(FIRST_RELEASE)
    assert set(old.to_json()) == {field.name for field in fields(TokenSettings)}
    assert words("#tea U.S. a@b.org", old) == "tea u s a b org"
    assert TokenSettings.from_json(json.loads(json.dumps(old.to_json()))) == old


@pytest.mark.parametrize(
    "options",
    [
        {"stem": "en"}, {"stem": 1, "keep_case": np.True_}, {"min_word_count": np.int64(2)}, {"gaps": None},
        {"pattern": re.compile(r"\w+")}, {"stopwords": np.array(["a"])}, {"stopwords": (word for word in "ab")},
        {"language": np.str_("EN")}, {"stopwords": False}, {"phrases": {"a b"}},
    ],
)  # fmt: skip
def test_what_is_accepted_can_be_saved(options, tmp_path):
    tokens = tg.tokenize(["a b teas teas"], **options)
    tokens.save(tmp_path / "saved.index")
    assert (
        tg.tokenize(tmp_path / "saved.index").settings == tokens.settings == pickle.loads(pickle.dumps(tokens.settings))
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"stem": "yes"}, "takes True or the code"),
        ({"stem": "de", "language": "fr"}, "disagree"),
        ({"keep_case": "false"}, "True or False"),
        ({"min_word_count": 2.5}, "whole number"),
        ({"stopwords": ["a", 3]}, "takes text, not 3"),
        ({"stopwords": True}, "list of words"),
        ({"stopwords": ["\ud83d"]}, "broken character"),
        ({"language": ["en"]}, "takes text"),
        ({"pattern": re.compile("a", re.IGNORECASE)}, "takes text"),
        ({"links": False}, "choose from omit, count, split"),
    ],
)
def test_ill_typed_values_are_refused_when_given(options, message):
    with pytest.raises(tg.TallygramError, match=message):
        tg.tokenize(["tea"], **options)


def test_stems_of_another_version_are_not_mixed_with_ours(tmp_path, monkeypatch):
    with monkeypatch.context() as patched:
        patched.setattr("tallygram.tokens.rules.stemming.installed_version", lambda: "2.2")
        tg.tokenize(["running dogs"], stem=True).save(index := tmp_path / "stems.index")
        sent_to_a_worker = pickle.dumps(tg.tokenize(index).settings)
    assert tg.ngrams(index)["ngram"].to_list() == ["dog", "run"]
    with pytest.raises(tg.TallygramError, match=r"PyStemmer 2\.2"):
        tg.kwic(index, "dogs")
    with pytest.raises(tg.TallygramError, match=r"PyStemmer 2\.2"):
        words("dogs", pickle.loads(sent_to_a_worker))
    assert len(tg.kwic(tg.tokenize(index, stem=True), "dogs")) == 1


def test_stems_of_the_first_release_have_no_version_to_check():
    assert words("running", TokenSettings.from_json(FIRST_RELEASE | {"stem": True})) == "run"


def test_older_files_and_given_tokens_take_text_as_it_is_written():
    fixtures, marked = Path(__file__).parents[1] / "fixtures", ["tea &amp; <b>milk</b>"]
    assert tg.tokenize(marked).to_lists() == [["tea", "milk"]]
    assert tg.tokenize(marked, pretokenized=True).to_lists() == [marked[0].split()]
    old = tg.tokenize(fixtures / "format-1.index").settings.changed(stopwords=(), stem=False)
    assert tg.tokenize(marked, old).to_lists() == [["tea", "amp", "b", "milk", "b"]]
    model = tg.LanguageModel.load(fixtures / "format-1.lm")
    assert model.score(marked).equals(model.score(marked, keep_markup=True))
    classifier = tg.Classifier.load(fixtures / "format-1.classifier")
    assert classifier.scores(marked).equals(classifier.scores(marked, keep_markup=True))


def test_one_text_is_cleaned_like_many():
    model = tg.Classifier.train(["amp amp tea", "milk"], label=["x", "y"], smoothing=1)
    assert model.predict(["&amp; &amp; milk"]).equals(model.predict(["&amp; &amp; milk"] * 2).head(1))
