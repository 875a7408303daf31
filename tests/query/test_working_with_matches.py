import gc
import pickle
import random
import weakref
from collections import Counter
from math import log2

import polars as pl
import pytest

import tallygram as tg


@pytest.fixture(scope="module")
def chatter():
    rng = random.Random(5)
    texts = [
        "".join(rng.choice("abcdef") + rng.choice([" "] * 6 + [", ", "! "]) for _ in range(n)) for n in (300, 0, 7, 200)
    ]
    return tg.tokenize({"text": [text.upper() for text in texts], "side": list("xyxy")})


@pytest.mark.parametrize("span", [1, (0, 3), (2, 0)])
@pytest.mark.parametrize(
    ("query", "other", "syntax"), [("a", "b", "wildcard"), ("a", "a", "exact"), ('"A"', '"B"', "cql")]
)
def test_near_and_not_near_part_the_matches(chatter, query, other, syntax, span):
    left, right = span if isinstance(span, tuple) else (span, span)
    expected = [
        other.strip('"').lower() in words[max(at - left, 0) : at] + words[at + 1 : at + 1 + right]
        for words in chatter.to_lists("sentence")
        for at, word in enumerate(words)
        if word == "a"
    ]
    every, options = tg.kwic(chatter, query, syntax=syntax), {"syntax": syntax, "span": span}
    assert tg.kwic(chatter, query, near=other, **options).equals(every.filter(expected))
    assert tg.kwic(chatter, query, not_near=other, **options).equals(every.filter(~pl.Series(expected)))


def test_punctuation_can_be_near(letters):
    assert tg.kwic(letters, '[pos="NOUN"]', near='[word="!"]', span=1)["match"].to_list() == ["penny"]


def test_a_sample_follows_its_seed_and_keeps_the_order(chatter):
    every, sample = tg.kwic(chatter, "a").rows(), tg.kwic(chatter, "a", sample=9).rows()
    assert len(sample) == 9
    assert [row for row in every if row in sample] == sample == tg.kwic(chatter, "a", sample=9).rows()
    assert tg.kwic(chatter, "a", sample=9, seed=1).rows() != sample
    assert tg.kwic(chatter, "a", sample=10**6).rows() == every


@pytest.mark.parametrize("node", ["a", "a *", "a ... b", '[word="A|B"]+ ","', '[word="!"]'])
@pytest.mark.parametrize("window", [2, (0, 4)])
def test_each_count_of_a_collocate_opens_that_many_lines(chatter, node, window):
    table = tg.collocations(chatter, node=node, window=window, min_count=1)
    for word, *counts in table.select("ngram", "count", "left", "right").rows():
        found = [tg.Concordance(chatter, node, collocate=word, span=window, side=s) for s in (None, "left", "right")]
        assert list(map(len, found)) == counts
        assert found[1].page()["match"].str.starts_with(word.upper()).all()
    assert table.height or (node, window) == ('[word="!"]', (0, 4))


@pytest.mark.parametrize("options", [{"node": "a"}, {"node": '[word="A"] ","', "min_count": 1}, {"top": 3}])
def test_each_group_has_the_collocations_that_it_has_alone(chatter, options):
    table = tg.collocations(chatter, by="side", **options)
    for side in "xy":
        assert table.filter(side=side).drop("side").equals(tg.collocations(chatter, where={"side": side}, **options))
    assert tg.collocations(chatter, node="zzz", by="side").columns[:2] == ["side", "ngram"]


def test_hiding_function_words_changes_no_figure(letters):
    every = tg.collocations(letters, node="tea")
    assert tg.collocations(letters, node="tea", hide="en").equals(
        every.filter(~pl.col("ngram").is_in(["a", "of", "my", "the"]))
    )
    assert tg.sketch(letters, "aunt")["word"].sort().to_list() == ["make", "my"]
    assert tg.sketch(letters, "aunt", hide="en").equals(tg.sketch(letters, "aunt").filter(word="make"))


def test_matches_are_counted_by_layer_and_by_field(letters, cli, letters_file):
    assert tg.matches(letters, "*_ADJ tea").rows() == [
        ("strong tea", 3, 3, 3e6 / len(letters)),
        ("weak tea", 1, 1, 1e6 / len(letters)),
    ]
    for query in ("old ferr*", '"old" []'):
        assert tg.matches(letters, query, show="lemma+pos").row(0)[:2] == ("old_ADJ ferry_NOUN", 3)
    by_writer = tg.matches(letters, '[lemma="ferry"]', layer="lemma", by="writer")
    assert by_writer.select("writer", "match", "count").rows() == [("Ada", "ferry", 2), ("Ben", "ferry", 1)]
    assert tg.matches(letters, "zzz", by="year").columns == ["year", "match", "count", "documents", "per_million"]
    assert tg.matches([], "tea").is_empty()
    assert "strong tea" in cli("matches", "*_ADJ tea", letters_file)[1]


def test_matches_agree_with_the_ngrams_and_open_their_lines(chatter):
    table = tg.matches(chatter, "* *")
    assert table.select("match", "count").rows() == tg.ngrams(chatter, 2).select("ngram", "count").rows()
    for match, count in tg.matches(chatter, "a ... b", top=8).select("match", "count").rows():
        assert len(tg.Concordance(chatter, "a ... b", only=match)) == count


def test_a_sketch_follows_the_dependencies(letters, letters_file):
    pairs = Counter()
    for sentence in letters_file.read_text("utf-8").split("\n\n"):
        rows = {cells[0]: cells for line in sentence.splitlines() if (cells := line.split("\t"))[0].isdigit()}
        pairs.update((rows[row[6]][2], row[2]) for row in rows.values() if row[7] == "obj")
    verbs = {verb: count for (verb, noun), count in pairs.items() if noun == "tea"}
    objects = {verb: sum(count for (head, _), count in pairs.items() if head == verb) for verb in verbs}
    table = tg.sketch(letters, "tea")
    assert table.filter(relation="object of").select("word", "count", "score").rows() == [
        (verb, 2, pytest.approx(14 + log2(4 / (sum(verbs.values()) + objects[verb])))) for verb in ("make", "drink")
    ]
    assert table.filter(relation="… of ~").select("word", "count").rows() == [("cup", 2)]
    assert tg.sketch(letters, "tea_VERB").is_empty()
    assert tg.sketch(letters, "ferries", min_count=1)["word"].sort().to_list() == ["cross", "old"]


@pytest.mark.parametrize("column", [3, 4])
def test_a_sketch_from_tags_alone(letters_file, tmp_path, notices, column):
    rows = [line.split("\t") for line in letters_file.read_text("utf-8").splitlines()]
    (tmp_path / "a.txt").write_text(" ".join(f"{r[1]}_{r[column]}_{r[2]}" for r in rows if r[0].isdigit()))
    found = tg.sketch(tmp_path / "a.txt", "tea").select("relation", "word", "count").rows()
    assert {
        ("modifier", "strong", 3),
        ("object of", "make", 2),
        ("object of", "drink", 2),
        ("… of ~", "cup", 2),
    } == set(found)
    assert "guessed from tags" in notices()


def test_a_sketch_needs_tags():
    with pytest.raises(tg.InputError, match="tagged"):
        tg.sketch(["strong tea"], "tea")


@pytest.mark.parametrize("word", ["tea", "cup", "cross", "the"])
def test_each_count_of_a_sketch_opens_that_many_lines(letters, word):
    table = tg.sketch(letters, word, min_count=1)
    assert table.height
    for relation, other, count, _ in table.rows():
        assert tg.kwic(letters, word, relation=relation, collocate=other, sort="right").height == count


def test_a_notebook_shows_the_words_next_to_the_match():
    text = ["<b>considerably " * 9 + "stronger tea afterwards"]
    lines, found = tg.kwic(text, "tea", window=18), tg.Concordance(text, "tea", window=18)
    for shown in (lines._repr_html_(), lines.head(1)._repr_html_(), repr(lines), found._repr_html_()):
        assert "stronger" in shown
    assert "<b>" not in found._repr_html_()
    assert lines["left"][0].count("considerably") == 9
    assert pickle.loads(pickle.dumps(lines)).equals(pickle.loads(pickle.dumps(found)).page())


def test_what_queries_keep_goes_with_the_tokens(letters_file):
    tokens = tg.tokenize(letters_file)
    for query in ("tea", "*_ADJ", '[pos="ADJ"]', "茶"):
        tg.kwic(tokens, query)
    tg.sketch(tokens, "tea")
    watched = weakref.ref(tokens)
    del tokens
    gc.collect()
    assert watched() is None


def test_the_default_measure_suits_the_books(data):
    tokens = tg.tokenize(sorted(data.glob("books/books-*.tar.xz"))[0], keep_text=False)
    assert {"old", "young"} <= set(tg.collocations(tokens, node="woman", top=5)["ngram"])


def test_matches_too_long_to_list_are_refused():
    with pytest.raises(tg.LimitError, match="tokens in all"):
        tg.matches(["a " * 150_000], "[]{1000}")


@pytest.mark.parametrize("options", [{"by": "document"}, {"node": '[word="a"]'}, {"node": "a", "by": "document"}])
def test_collocations_say_when_they_cannot_keep_to_a_budget(notices, options):
    tg.collocations(["a b a b"], node="a", memory="1G")
    tg.collocations(["a b a b"], **options)
    assert "no effect" not in notices()
    tg.collocations(["a b a b"], memory="1G", **options)
    assert "memory= has no effect" in notices()


@pytest.mark.parametrize("sides", [(5, 5), (0, 3), (63, 0), (64, 70)])
def test_windows_in_a_long_text_agree_with_a_plain_count(monkeypatch, sides):
    monkeypatch.setattr("tallygram.stats.collocation.margins.FEW_MATCHES", 7)
    rng = random.Random(0)
    sentences = [rng.choices("abcdefgh", k=rng.choice([1, 3, 9, 90])) for _ in range(80)]
    expected = Counter(
        word
        for words in sentences
        for at, word in enumerate(words)
        if word != "a" and "a" in words[max(at - sides[1], 0) : at + sides[0] + 1]
    )
    found = tg.collocations(list(map(" ".join, sentences)), node="a", window=sides, min_count=1)
    assert dict(found.select("ngram", "count").rows()) == expected
