import random
from pathlib import Path

import polars as pl
import pytest

import tallygram as tg
from tallygram.stats.hiding import likely_function_words
from tallygram.tokens.rules.languages import stop_list

SAMPLE = Path(__file__).parents[2] / "examples" / "sample"


@pytest.mark.parametrize(
    ("analysis", "options"),
    [
        (tg.ngrams, {"n": (1, 3)}),
        (tg.ngrams, {"n": 2, "keep_case": True, "gaps": False}),
        (tg.collocations, {}),
        (tg.collocations, {"node": "the", "window": 1}),
        (tg.keyness, {"by": "source", "target": "soup.txt"}),
        (tg.dispersion, {}),
    ],
)
def test_hiding_function_words_leaves_out_rows_and_changes_no_figure(analysis, options):
    if "target" in options:
        options = options | {"target": tg.read(SAMPLE).meta["source"][0]}
    whole, listed = analysis(SAMPLE, **options), set(stop_list("en"))
    expected = whole.filter(pl.Series([listed.isdisjoint(ngram.lower().split()) for ngram in whole["ngram"]]))
    assert 3 < expected.height < whole.height
    assert analysis(SAMPLE, hide="en", **options).equals(expected)
    assert analysis(SAMPLE, hide="en", top=3, **options).equals(expected.head(3))


def test_stems_of_function_words_are_hidden_too():
    assert tg.ngrams(["Because very many teas"], stem=True, hide="en")["ngram"].to_list() == ["mani", "tea"]


def test_tfidf_of_only_some_documents_judges_rarity_among_all():
    table = {"side": ["x", "x", "y"], "text": ["tea rum rum", "tea gin", "tea milk"]}
    assert tg.tfidf(table, only={"side": "y"}).equals(tg.tfidf(table).filter(document="3"))
    part = tg.tfidf(table, by="side", only={"document": "1"}, scheme="quanteda")
    assert part.select("side", "ngram", "count").rows() == [("x", "rum", 2), ("x", "tea", 1)]
    assert part["score"].to_list() == pytest.approx([2 * 0.30103, 0])


def test_given_tokens_are_hidden_too():
    rows = {"doc_id": [1] * 3, "token": ["do", "n't", "stir"], "pos": ["AUX", "PART", "VERB"]}
    assert tg.ngrams(rows, hide="en")["ngram"].to_list() == ["stir"]
    assert tg.ngrams(["the tea"], pretokenized=True, hide="en")["ngram"].to_list() == ["tea"]


@pytest.mark.parametrize("code", ["en-GB", "eng", "EN"])
def test_any_code_of_a_language_names_its_function_words(code):
    assert tg.ngrams(["the tea"], hide=code)["ngram"].to_list() == ["tea"]


@pytest.mark.parametrize("options", [{}, {"stem": True}, {"keep_case": True}, {"stem": True, "keep_case": True}])
@pytest.mark.parametrize("reference", [["Because The rum, VERY rum"], {"Because": 1, "The": 1, "VERY": 1, "rum": 2}])
def test_function_words_that_only_the_reference_has_are_hidden(reference, options):
    assert tg.keyness(["tea"], reference=reference, hide="en", **options)["ngram"].to_list() == ["tea", "rum"]


def test_a_pair_from_the_reference_is_hidden_for_either_word():
    table = tg.keyness(["hot tea"], 2, reference=["Because dark rum Does"], hide="en", keep_case=True)
    assert table["ngram"].to_list() == ["hot tea", "dark rum"]


def drawn(common, content, **options):
    """Random text in which the common words, the content words and 900 rare ones each take a third."""
    rng = random.Random(0)
    kinds = common, content, [f"rareword{number}" for number in range(900)]
    return tg.tokenize([" ".join(rng.choice(rng.choice(kinds)) for _ in range(6000))], pretokenized=True, **options)


def function_words_of(tokens):
    return set(tokens.vocabulary.series.filter(likely_function_words(tokens)))


@pytest.mark.parametrize("common", ["ja on ei että hän", "a se na že v", "na ya wa kwa za", "yang dan di itu ini"])
def test_a_language_with_no_list_has_function_words_though_another_list_holds_some(common):
    tokens = drawn(common.split(), [f"content{number}" for number in range(30)])
    assert function_words_of(tokens) == set(common.split())


def test_short_common_words_are_content_once_stop_words_are_removed_and_in_chinese():
    assert not function_words_of(drawn(["the", "of"], ["oil", "tax", "law"], stopwords="en"))
    assert function_words_of(drawn(["的", "了"], ["师父", "行者", "妖精"])) == {"的", "了"}
