"""What a query names is found, though the options leave it out of the counts."""

import polars as pl
import pytest

import tallygram as tg

TEXT = ["She gave up tea in 1848. He gave up rum in 1848. They gave the cat up."]


def counts(table):
    return dict(table[:, :2].rows())


@pytest.fixture
def tagged():
    words = "old/ADJ men/NOUN drink/VERB light/ADJ tea/NOUN by/ADP the/DET light/NOUN of/ADP light/ADJ lamps/NOUN"
    tokens, tags = zip(*(word.split("/") for word in words.split()), strict=True)
    return {"doc_id": [1] * len(tags), "token": list(tokens), "pos": list(tags)}


@pytest.mark.parametrize(
    ("node", "syntax"), [("tea", "wildcard"), ("{tea}", "wildcard"), ("te.", "regex"), ('"tea"', "cql")]
)
@pytest.mark.parametrize("measure", ["salience", "logdice", "log-likelihood"])
def test_tags_choose_collocates_and_change_no_figure(letters_file, node, syntax, measure):
    options = {"node": node, "syntax": syntax, "measure": measure, "min_count": 1, "window": 2}
    adjectives = tg.ngrams(letters_file, tags="ADJ")["ngram"].to_list()
    expected = tg.collocations(letters_file, **options).filter(pl.col("ngram").is_in(adjectives))
    assert "strong" in expected["ngram"]
    assert tg.collocations(letters_file, tags="ADJ", **options).equals(expected)


def test_only_the_uses_with_the_tag_count_and_each_opens_a_line(tagged):
    assert counts(tg.collocations(tagged, node="tea", tags="ADJ", window=3, min_count=1)) == {"light": 1}
    assert tg.kwic(tagged, "tea", tags="ADJ", span=3, collocate="light")["match"].to_list() == ["light tea"]
    assert tg.kwic(tagged, "light", tags="ADJ", near="tea", span=3).height == 1


@pytest.mark.parametrize(
    ("query", "expected"),
    [("tea", {"tea": 1}), ("light", {"light": 2}), ("* *", {}), ("* tea", {"light tea": 1}), ("the *", {})],
)
def test_tags_limit_wildcards_and_a_lone_word(tagged, query, expected):
    assert counts(tg.matches(tagged, query, tags="ADJ")) == expected


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ("gave up", {"stopwords": ["up"]}, {"gave up": 2}),
        ("she|cat", {"stopwords": "en"}, {"cat": 1, "she": 1}),
        ("* up", {"stopwords": ["up", "cat"]}, {"gave up": 2}),
        ("{give} *", {"stopwords": ["give", "gave", "up"]}, {"gave the": 1}),
        ("in 1848", {"numbers": False}, {"in 1848": 2}),
        ("up rum", {"min_word_count": 2}, {"up rum": 1}),
        ("gave tea", {"stopwords": ["up"], "gaps": False}, {"gave tea": 1}),
    ],
)
def test_a_removed_word_is_found(query, options, expected):
    assert counts(tg.matches(TEXT, query, **options)) == expected
    assert tg.kwic(TEXT, query, **options).height == sum(expected.values())
    assert tg.trends(TEXT, query, **options)["count"].sum() == sum(expected.values())


def test_a_stop_word_can_be_the_node():
    table = tg.collocations(TEXT, node="she|he", stopwords=["she", "he", "up"], window=2, min_count=1)
    assert counts(table) == {"gave": 2, "tea": 1, "rum": 1}


def test_stop_words_leave_a_sketchs_collocates_but_not_its_word(letters_file):
    assert tg.sketch(letters_file, "aunt", stopwords=["aunt", "my"])["word"].to_list() == ["make"]
