from collections import Counter
from fnmatch import fnmatchcase

import plain
import polars as pl
import pytest

import tallygram as tg


def matches(text, query, **options):
    return tg.kwic([text], query, **options)["match"].to_list()


def test_lines_show_the_source():
    table = tg.kwic({"text": ["", "It rained. Tea, (hot) please!"], "left": [1, 2]}, "tea")
    assert table.select("start", "end", "left", "match", "right", "row", "left_").rows() == [
        (11, 14, "It rained. ", "Tea", ", (hot) please!", 1, 2)
    ]


@pytest.mark.parametrize(
    ("text", "query", "options", "expected"),
    [
        ("We’ll go, we'll stay", "WE'LL", {}, ["We’ll", "we'll"]),
        ("caf\u00e9 cafe\u0301", "cafe\u0301", {}, ["caf\u00e9", "cafe\u0301"]),
        ("Dogs bark. Cats sleep, bark, cats", "bark cats", {}, []),
        ("Ask Dr. Vale, or dr vale", "Dr. Vale", {}, ["Dr. Vale", "dr vale"]),
        ("bread & butter", "bread & butter", {}, ["bread & butter"]),
        ("free freedom fret a.b", "fre?*", {}, ["free", "freedom", "fret"]),
        ("in 1789 and in May", r"IN \d{4}", {"syntax": "regex"}, ["in 1789"]),
        ("colour colors color", "colou?r", {"syntax": "regex"}, ["colour", "color"]),
        ("why? so", "?", {"syntax": "exact", "punctuation": True}, ["?"]),
        ("Tea tea", "Tea", {"keep_case": True}, ["Tea"]),
        ("runs running ran", "running", {"stem": True}, ["runs", "running"]),
        ("L’eau et une eau", "l'eau", {"language": "fr"}, ["L’eau"]),
        ("我们喜欢学习中文，你呢？", "喜欢学习", {}, ["喜欢学习"]),
        ("The cat sat", "?at s", {"unit": "char"}, ["cat s"]),
        ("a_b a b", "a b", {"pretokenized": True}, ["a b"]),
        ("bread or butter", "bread and butter", {"stopwords": "en"}, []),
    ],
)
def test_queries_follow_the_rules_of_the_text(text, query, options, expected):
    assert matches(text, query, **options) == expected


def test_no_match_gives_an_empty_table_and_says_why(notices):
    assert tg.kwic(["the tea"], "the", syntax="exact", stopwords="en").schema == tg.kwic(["the tea"], "tea").schema
    assert "stop word" in notices()
    assert tg.kwic([], "tea").is_empty()


def test_context_can_stop_at_the_sentence():
    table = tg.kwic(['It rained. "Some tea!" "No," he said.'], "tea", within_sentence=True)
    assert table.select("left", "right").row(0) == ('"Some ', '!"')


@pytest.mark.parametrize("options", [{}, {"punctuation": True}, {"unit": "char", "pad": 1}])
def test_every_line_is_a_piece_of_its_document(tiny_chunks, options):
    texts = plain.random_texts(3, 4)
    tokens = tg.tokenize(texts, **options)
    table = tg.kwic(tokens, ".*", syntax="regex", window=2)
    assert table.height == len(tokens)
    for row, start, end, left, match, right in table.select("row", "start", "end", "left", "match", "right").rows():
        text = texts[row].translate(dict.fromkeys(range(9, 14), " "))
        assert (text[start:end], text[start - len(left) : end + len(right)]) == (match, left + match + right)


@pytest.mark.parametrize("query", ["tea", "tea tea", "* milk", "*e* w1? *"])
def test_matches_are_the_ngrams_that_we_count(tiny_chunks, prose, query):
    counts = sum(plain.ngrams_by_document(prose, len(query.split())), Counter())
    fitting = [gram for gram in counts if all(map(fnmatchcase, gram.split(), query.split()))]
    assert Counter(tg.kwic(prose, query)["match"].str.to_lowercase()) == {gram: counts[gram] for gram in fitting}


@pytest.mark.parametrize("within_sentence", [False, True])
@pytest.mark.parametrize("sort", ["left", "right", "match"])
def test_pages_follow_a_plain_sort(tiny_chunks, prose, sort, within_sentence):
    keys = []
    for words in prose.to_lists("sentence" if within_sentence else "document"):
        for at in (at for at, word in enumerate(words) if word.startswith("tea")):
            keys.append({"left": words[:at][::-1][:12], "right": words[at + 1 :][:12], "match": words[at:][:13]}[sort])
    options = {"window": 12, "within_sentence": within_sentence}
    expected = tg.kwic(prose, "tea*", **options)[sorted(range(len(keys)), key=keys.__getitem__)]
    found = tg.Concordance(prose, "tea*", sort=sort, **options)
    assert len(found) == expected.height
    assert pl.concat(found.parts()).equals(expected)
    assert pl.concat(found.page(offset, 60) for offset in range(0, len(found) + 60, 60)).equals(expected)


def test_liberty_has_quantedas_contexts(data, quanteda):
    table = tg.kwic(tg.read(data / "inaugural/inaugural.csv"), "liberty", punctuation=True)
    theirs = quanteda("kwic_liberty")
    assert table.select("document", "match").rows() == theirs.select("doc_id", "keyword").rows()
    # quanteda makes two tokens of "--" and three of "...", so there our windows reach further.
    for left, right, before, after in zip(table["left"], table["right"], theirs["pre"], theirs["post"], strict=True):
        assert "".join(left.split()).endswith(before.replace(" ", ""))
        assert "".join(right.split()).startswith(after.replace(" ", ""))


def test_trends_count_queries_by_a_field():
    table = {"year": [1990, 1980, 1990, 1970, None], "text": ["hot tea", "Tea, hot tea", "teas", "", "tea"]}
    assert tg.trends(table, ["tea*", "hot tea"], by="year")[:, :5].rows()[:6] == [
        (1970, "tea*", 0, 0, None),
        (1980, "tea*", 2, 3, 2e6 / 3),
        (1990, "tea*", 2, 3, 2e6 / 3),
        (None, "tea*", 1, 1, 1e6),
        (1970, "hot tea", 0, 0, None),
        (1980, "hot tea", 1, 3, 1e6 / 3),
    ]
