import math
import random

import pytest

import tallygram as tg


def plain_bm25(texts, query):
    documents = [text.split() for text in texts]
    usual, scores = sum(map(len, documents)) / len(documents), {}
    for word in set(query.split()):
        holders = [row for row, words in enumerate(documents) if word in words]
        idf = math.log(1 + (len(documents) - len(holders) + 0.5) / (len(holders) + 0.5))
        for row in holders:
            count, length = documents[row].count(word), len(documents[row])
            scores[row] = scores.get(row, 0) + idf * 2.2 * count / (count + 1.2 * (0.25 + 0.75 * length / usual))
    return scores


@pytest.mark.parametrize("seed", range(5))
def test_scores_are_bm25_and_snippets_quote_the_text(seed):
    rng, words = random.Random(seed), [f"wörd{number}" for number in range(60)]
    texts = [" ".join(rng.choices(words, k=rng.randrange(60))) for _ in range(50)]
    query = " ".join(rng.choices(words, k=3))
    table = tg.search(texts, query)
    assert dict(table.select("row", "score").rows()) == pytest.approx(plain_bm25(texts, query))
    assert table["score"].is_sorted(descending=True)
    assert tg.search(texts, query, top=3).equals(table.head(3))
    for row, snippet, start, end in table.select("row", "snippet", "start", "end").rows():
        assert texts[row][start:end] == snippet
        assert set(snippet.split()) & set(query.split())


def test_the_snippet_is_where_the_words_meet():
    text = "Tea. " + "Nothing here. " * 40 + "Milk goes\nin tea. " + "Nothing here. " * 40 + "Milk."
    assert "Milk goes in tea" in tg.search([text], "tea milk")["snippet"].item()


@pytest.mark.parametrize(
    ("query", "text", "options"),
    [
        ("ЧАЙ?", "Он пил чай.", {}),
        ("北京", "我住在北京大学附近。", {}),
        ("ภาษา", "ฉันเรียนภาษาไทย", {}),
        ("किताब", "यह किताब है।", {}),
        ("كتاب", "هذا كِتَاب جديد", {}),
        ("(C++)", "I write C++ daily.", {}),
        ("sail*", "They were sailing.", {}),
        ("sailed", "They were sailing.", {"stem": True, "language": "en"}),
        ("tea", "Tea, tea.", {"min_word_count": 2}),
    ],
)
def test_a_query_is_read_as_the_text_is(query, text, options):
    assert tg.search(["Something else.", text], query, **options)["row"].to_list() == [1]


@pytest.mark.parametrize(("texts", "query"), [(["Tea."], "rum"), (["Tea."], "?!"), (["Tea."], "*"), ([""], "tea")])
def test_nothing_is_given_when_nothing_matches(texts, query, notices):
    assert tg.search(texts, query).columns[:4] == ["document", "row", "score", "snippet"]
    assert tg.search(texts, query).is_empty()
    assert "Nothing matches" in notices()


def test_the_command_names_a_word_that_no_document_has(tmp_path, cli):
    (path := tmp_path / "lines.txt").write_text("Rum.\nTea and milk.\n")
    status, table, said = cli("search", "tea cofee", path, "--docs", "line", "--plot", tmp_path / "best.svg")
    assert (status, len(table.splitlines())) == (0, 2)
    assert "No document has cofee" in said
