"""Stop lists, the matcher behind them, and merged phrases."""

import fnmatch
import random

import plain
import pytest

import tallygram as tg
from tallygram.core.old_formats import FIRST_RULES
from tallygram.reading.lists import read_word_list
from tallygram.tokens.lists import phrase_search
from tallygram.tokens.lists.word_lists import WordList
from tallygram.tokens.rules.settings import TokenSettings


def words(text, settings=None, **options):
    return " ".join(tg.tokenize([text], settings, **options).to_lists()[0])


@pytest.mark.parametrize(
    ("written", "entries"),
    [
        ("the\nis\nnew york\n", ["the", "is", "new york"]),
        ("new  york \r\nlos angeles\r\nsalt lake city", ["new york", "los angeles", "salt lake city"]),
        ("the, new york; happi*\tof", ["the", "new york", "happi*", "of"]),
        ("the and of\n", ["the", "and", "of"]),
        ('a an the of in\nto on at by\n"new york"', [*"a an the of in to on at by".split(), "new york"]),
        ("'tis\n'em\n,\n;\n\"\n'don't', 'i'", ["'tis", "'em", ",", ";", '"', "don't", "i"]),
        ('"the" "and"', ["the", "and"]),
    ],
)
def test_lists_are_read_as_people_save_them(tmp_path, written, entries):
    (tmp_path / "list.txt").write_text(written, newline="")
    assert read_word_list(tmp_path / "list.txt") == entries


@pytest.mark.parametrize(
    ("text", "listed", "options", "expected"),
    [
        ("The new bridge in New York. York", ["the", "new york"], {}, "new bridge in york"),
        ("new, York is new. York", ["new york"], {"gaps": False}, "new york is new york"),
        ("Happiness happy unhappier", ["happi*"], {}, "happy unhappier"),
        ("singing kings of the sea", ["*ing", "king* of"], {}, "the sea"),
        ("tea * milk ? c", ["*", "?", "c++"], {"punctuation": True}, "tea milk c"),
        ("St. Louis and/or Mr. Vale or", ["St. Louis", "and/or", "mr."], {}, "vale or"),
        ("l'eau et eau", ["l'eau"], {"language": "fr"}, "et eau"),
        ("我们喜欢学习，我们", ["我们喜欢"], {}, "学习 我们"),
        ("ذهب إلى الى فِي ان أن علي", "ar", {}, "ذهب علي"),
        ("שָׁלוֹם עולם", ["שלום"], {}, "עולם"),
        ("الى", "ar", {"loose_vowels": False}, "الى"),
        ("The tea", "eng", {}, "tea"),
        ("Der Tee", "de-AT", {}, "tee"),
    ],
)
def test_stop_lists(text, listed, options, expected):
    assert words(text, stopwords=listed, **options) == expected


def test_stop_words_of_the_first_release_stay_literal():
    settings = TokenSettings(stopwords=("happi*", "new york", "إلى"), **FIRST_RULES)
    assert words("happiness new york الى", settings) == "happiness new york الى"


def test_a_list_matches_stems_and_merged_phrases():
    listed = WordList(["Running", "happi*", "new york"], TokenSettings(stem=True).merging(("new york",)))
    assert [word in listed for word in ("run", "happi", "new_york", "new")] == [True, True, True, False]


@pytest.mark.parametrize("seed", range(4))
def test_matches_are_those_of_a_plain_search(seed, monkeypatch):
    monkeypatch.setattr(phrase_search, "SLICE_TOKENS", 17)
    rng, types = random.Random(seed), ["a", "ab", "abc", "b", "bc"]
    entries = [" ".join(rng.choices([*types, "a*", "*c", "a*c"], k=rng.randint(1, 3))) for _ in range(30)]
    tokens = tg.tokenize(["".join(rng.choice(types) + rng.choice([" "] * 8 + [", ", "! "]) for _ in range(300))])
    expected, start = [], 0
    for run in plain.runs(tokens)[0]:
        for at in range(len(run)):
            for entry, patterns in enumerate(map(str.split, entries)):
                if at + len(patterns) <= len(run) and all(map(fnmatch.fnmatch, run[at:], patterns)):
                    expected.append((start + at, len(patterns), entry))
        start += len(run)
    listed, vocabulary = WordList(entries, tokens.settings), tokens.vocabulary.strings
    found = list(zip(*listed.phrase_matches(tokens.stream, vocabulary), strict=True))
    for word, entry in zip(*listed.word_matches(vocabulary), strict=True):
        found += [(at, 1, entry) for at, token in enumerate(tokens.ids) if token == word]
    assert sorted(found) == sorted(expected)


TEXTS = ["We love New York City.", "New York is big.", "York is old."]


def test_merged_phrases_are_a_setting_that_new_text_follows(tmp_path):
    tg.merge_phrases(tg.merge_phrases(TEXTS, "New York"), ["new_york city"]).save(tmp_path / "merged.index")
    saved = tg.tokenize(tmp_path / "merged.index")
    assert words("New York City, new york", saved.settings) == "new_york_city new_york"
    assert tg.tokenize(saved, keep_case=True).to_lists()[0] == ["We", "love", "New_York_City"]


def test_a_phrase_with_capitals_keeps_to_them_where_case_is_kept():
    assert words("White House, white house", phrases=["White House"], keep_case=True) == "White_House white house"


def test_models_keep_merged_phrases():
    merged = tg.merge_phrases(TEXTS, ["new york"])
    model = tg.LanguageModel.train(merged, order=2)
    assert "new_york" in model.distribution("")[:, 0]
    assert model.perplexity(["new york is big."]) == model.perplexity(["New York is big."]) < 5
    classifier = tg.Classifier.train(merged, label="document")
    assert "new_york" in classifier.telling_features(top=None)["feature"]
