import random

import pytest

import tallygram as tg


def written(source, query, **options):
    return tg.kwic(source, query, **options)["match"].to_list()


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("(give|gave) up", ["Give up", "gave up"]),
        ("1848|gave up", ["gave up", "1848"]),
        ("gave it|it all", ["gave it", "it all"]),
        ("never|(give|gave) it", ["gave it", "give it"]),
        ("g(i|a)ve up", ["Give up", "gave up"]),
        ("(gave it|give) up", ["Give up", "gave it up"]),
        ("(never|) give up", ["Give up"]),
        ("(gave up|)", ["gave up"]),
        ("gave up | it all", ["gave up", "it all"]),
        ("give .. up", ["Give up", "give it all, Sam, up"]),
        ("give...up", ["Give up", "give it all, Sam, up"]),
        ("give …2 up", ["Give up"]),
        ("{give} it", ["gave it", "give it"]),
        ("(Sam)", ["Sam"]),
        ("sam...", ["Sam"]),
        (r"\d{4}", ["1848"]),
        (".*ave", ["gave", "gave"]),
        ('[word="Give"] []', ["Give up"]),
    ],
)
def test_plain_text(query, expected):
    assert (
        written(["Give up. We gave up in 1848, gave it up and give it all, Sam, up. They give. Up!"], query) == expected
    )


@pytest.mark.parametrize(
    ("query", "options", "expected"),
    [
        ("*_ADJ ferr*", {}, ["old ferry", "old ferries", "old ferry"]),
        ("_jj bread", {}, ["fresh bread"]),
        ("cross*_VBZ", {}, ["crosses"]),
        ("{give} ... up", {}, ["gave her seat up", "gives up", "given the old ferry up"]),
        ("{cross/VBD}|{give}_VBN", {}, ["crossed", "given"]),
        ("{make} ... tea_NOUN", {"stopwords": "en", "stem": True}, ["made strong tea", "makes strong tea"]),
        ("don't drink", {}, ["don't drink"]),
        ("make", {"layer": "lemma"}, ["made", "makes"]),
        ("ADJ NOUN NOUN", {"layer": "pos"}, ["new iron bridge"]),
        ("cost_VERB", {"layer": "lemma+pos"}, ["costs"]),
    ],
)
def test_tagged_text(letters_file, query, options, expected):
    assert written(letters_file, query, **options) == expected
    assert tg.trends(letters_file, query, **options)["count"].sum() == len(expected)


@pytest.mark.parametrize(
    ("query", "hint"),
    [("*_ADJ tea", "no tags"), ("gr[ae]y", "regex"), ("tea OR rum", "a|b"), ("!", "punctuation")],
)
def test_a_query_in_another_syntax_gets_a_hint(notices, query, hint):
    assert not written(["Grey tea!"], query)
    assert hint in notices()


def test_an_underscore_may_be_part_of_a_word(letters_file):
    assert written(letters_file, "iron_bridge", phrases=["iron bridge"]) == ["iron bridge"]
    assert written(letters_file, "iron bridge", phrases=["iron bridge"]) == ["iron bridge"]


def test_arabic_vowels_are_optional():
    assert written(["كَتَبَ ثم كتب"], "كتب") == ["كَتَبَ", "كتب"]


@pytest.mark.parametrize(
    "text", ["袭人道：宝玉叫袭人来，花袭人便来了", "東京都に住んでいます。京都は美しい", "ฉันชอบกินข้าวผัดที่ร้านนี้"]
)
def test_unspaced_text_is_found_however_it_was_cut(text):
    tokens, rng = tg.tokenize([text]), random.Random(0)
    for _ in range(30):
        start = rng.randrange(len(text) - 1)
        query = text[start : start + rng.randrange(1, 5)]
        # A Thai vowel sign goes with its consonant.
        if query.isalpha():
            places = [at for at in range(len(text)) if text.startswith(query, at)]
            assert tg.kwic(tokens, query).select("start", "match").rows() == [(at, query) for at in places]


def test_wildcards_among_characters():
    rows = {"doc_id": [1] * 7, "token": ["花袭人", "叫", "袭人道", "T恤", "，", "袭", "人"], "pos": ["X"] * 7}
    assert written(rows, "袭人*") == ["袭人", "袭人道", "袭人"]
    assert written(rows, "*袭人") == ["花袭人", "袭人", "袭人"]
    assert written(rows, "人?袭") == ["人叫袭"]
    assert written(rows, "叫 * t恤") == ["叫袭人道 T恤"]
    assert tg.matches(rows, "袭人*").select("match", "count").rows() == [("袭人", 2), ("袭人道", 1)]


def test_a_name_is_found_throughout_a_chinese_novel(data):
    tokens = tg.tokenize(data / "books/multilingual/zh.txt.xz")
    expected = tokens.corpus.texts[0].replace("\n", "").count("袭人")
    assert len(tg.Concordance(tokens, "袭人")) == len(tg.Concordance(tokens, "袭人*")) == expected >= 1129


def test_a_query_with_too_many_forms_is_refused():
    with pytest.raises(tg.LimitError, match="500 forms"):
        tg.kwic(["tea"], " ".join(["(a|b)" * 8] * 3))


@pytest.mark.parametrize(
    ("query", "expected"), [("喜欢｜讨厌", ["喜欢", "讨厌"]), ("我（喜欢｜讨厌）茶", ["我喜欢茶"]), ("喜＊", ["喜欢"])]
)
def test_the_marks_of_a_chinese_keyboard_are_operators(query, expected):
    assert written(["我喜欢茶。他讨厌茶。"], query) == expected


@pytest.mark.parametrize("query", ["C++", "50%", "costs $5"])
def test_a_sign_must_stand_in_the_text(notices, query):
    text = ["C costs 5, and C++ 50. It costs $5, or 50%."]
    assert len(written(text, query, punctuation=True)) == len(written(text, query)) == 1
    assert tg.trends(text, query)["count"].sum() == 1
    assert len(written(text, "“costs,”")) == 2
    assert not notices()
    assert len(written(text, "cost* $5")) == 2
    assert "passes over signs such as '$'" in notices()


@pytest.mark.parametrize(("query", "word"), [("cafe", "café"), ("well known", "well-known"), ("한국어", "한국어를")])
def test_a_query_that_finds_nothing_names_a_word_that_holds_it(notices, query, word):
    assert not written(["The well-known café. 한국어를 공부합니다."], query)
    assert f"the text has {word}" in notices()


def test_cql_with_an_operator_that_we_lack_is_not_taken_for_words():
    with pytest.raises(tg.OptionError, match="▶contains"):
        tg.kwic(["a"], '[word contains "a"]')
