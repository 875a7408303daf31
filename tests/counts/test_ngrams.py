import math
from collections import Counter

import numpy as np
import plain
import polars as pl
import pytest

import tallygram as tg
from tallygram.counts.ngrams.sorting import map_blocks


@pytest.mark.parametrize("n", [1, 2, 3, 5, 12])
@pytest.mark.parametrize("options", [{}, {"unit": "char"}, {"punctuation": True}])
@pytest.mark.parametrize("threads", [1, 3])
def test_counts_equal_a_plain_counter(n, options, threads, tiny_chunks):
    tokens = tg.tokenize(plain.random_texts(n) * 2, **options)
    documents = plain.ngrams_by_document(tokens, n)
    expected = sum(documents, Counter())
    ranked = sorted(expected.items(), key=lambda item: (-item[1], item[0]))
    with tg.threads(threads):
        assert list(plain.counts(tg.ngrams(tokens, n)).items()) == ranked
        assert list(plain.counts(tg.ngrams(tokens, n, top=7)).items()) == ranked[:7]
        rarest = tg.ngrams(tokens, n, top=9, sort="rarest", min_count=3)
        spread = tg.ngrams(tokens, n, document_frequency=True, min_count=3, sort="ngram")
    frequent = sorted(item for item in expected.items() if item[1] >= 3)
    assert list(plain.counts(rarest).items()) == sorted(frequent, key=lambda item: item[1])[:9]
    assert spread.select("ngram", "documents").rows() == [(g, sum(g in d for d in documents)) for g, _ in frequent]


@pytest.mark.parametrize("types", [1, 2, 3_000_000])
def test_any_vocabulary_size_is_exact(types):
    rng = np.random.default_rng(types)
    ids = rng.choice(rng.integers(types, size=3), 5000).astype(np.uint32)
    blocks = map_blocks(ids, np.zeros(5000, np.uint8), np.bincount(ids, minlength=types), 7, lambda block: block)
    found = [
        (tuple(ids[b.positions[at] :][:7]), size)
        for b in blocks
        for at, size in zip(b.runs, np.diff(b.runs), strict=False)
    ]
    assert found == sorted(Counter(tuple(ids[at : at + 7]) for at in range(4994)).items())


@pytest.mark.parametrize("text", ["pear fig", "fig pear"])
def test_ties_go_by_code_point(text):
    assert tg.ngrams([text], top=1)["ngram"].item() == "fig"


def test_probability_is_a_share_of_all_ngrams_of_its_order():
    table = tg.ngrams(["a b a b"], (1, 2), top=3, log_probability=True)
    assert table.rows() == [
        ("a", 1, 2, 0.5, -1),
        ("a b", 2, 2, 2 / 3, pytest.approx(math.log2(2 / 3))),
        ("b", 1, 2, 0.5, -1),
    ]


def test_each_group_gets_a_column():
    frame = pl.DataFrame({"text": ["a b", "a", "a c"], "kind": ["count", None, "x"]})
    table = tg.ngrams(frame, by="kind").drop("probability")
    assert table.columns == ["ngram", "count", "count_", "x", "(none)"]
    assert table.rows() == [("a", 3, 1, 1, 1), ("b", 1, 1, 0, 0), ("c", 1, 0, 1, 0)]


@pytest.mark.parametrize("source", [[], [""], ["..."]])
@pytest.mark.parametrize("options", [{}, {"unit": "char", "pad": 1}, {"by": "source"}, {"pattern": "x", "stem": True}])
def test_empty_input_gets_an_empty_table(source, options):
    table = tg.ngrams(source, (1, 2), **options)
    assert table.is_empty()
    assert table.columns[:4] == ["ngram", "n", "count", "probability"]


def test_an_empty_corpus_can_be_grouped_by_anything():
    assert tg.ngrams([], by="year").is_empty()
    assert tg.summary([], by="year").is_empty()


def test_a_planted_phrase_is_found_among_rare_ngrams():
    words = np.char.add("w", np.random.default_rng(0).integers(50_000, size=500_000).astype(str)).tolist()
    words[::5000] = ["red tin cup"] * 100
    assert plain.counts(tg.ngrams([" ".join(words)], 3, min_count=50)) == {"red tin cup": 100}


def test_a_threshold_that_nothing_reaches_gets_a_notice(notices):
    assert tg.ngrams(["a b"], 2, min_count=5).is_empty()
    assert "5 or more" in notices()


def test_study_000_trigrams_and_union(data):
    options = {"unit": "char", "punctuation": True, "pad": 2}
    assert list(plain.counts(tg.ngrams(data / "studies/udhr/english.txt", 3, top=10, **options)).items()) == [
        ("the", 149), (" th", 142), (" an", 129), ("he ", 121), ("nd ", 113),
        ("and", 111), ("ion", 102), (" of", 93), ("of ", 89), ("tio", 88),
    ]  # fmt: skip
    files = [path for path in (data / "studies/udhr").iterdir() if path.stem != "mystery"]
    lines = [f"__{line.strip().lower()}__" for path in files for line in path.read_text().splitlines()]
    for n, size in {3: 4093, 4: 13310, 5: 25164}.items():
        union = tg.ngrams(tg.read(files, docs="line"), n, sort="ngram", **options)["ngram"].to_list()
        assert union == sorted({line[at : at + n] for line in lines for at in range(len(line) - n + 1)})
        assert len(union) == size


@pytest.mark.parametrize(
    ("label", "distinct", "expected"),
    [
        ("D", 1646, {"een": 167, "aar": 163, "den": 122, "gen": 103, "der": 101, "het": 98, "ina": 1, "eop": 1}),
        ("E", 1706, {"the": 321, "and": 227, "ing": 134, "her": 109, "for": 67, "ent": 58}),
    ],
)
def test_study_002_letter_triples(data, label, distinct, expected):
    corpus = tg.read(data / "studies/little-women/train.txt", labels=True, where={"label": label})
    found = plain.counts(tg.ngrams(corpus, 3, unit="char", pattern="[A-Za-z]+", within_words=True, keep_case=True))
    assert {triple: found[triple] for triple in expected} == expected
    assert len(found) == distinct


def test_the_long_form_has_each_groups_own_figures(tiny_chunks):
    frame = pl.DataFrame({"text": plain.random_texts(5), "count": list("xyxzyxxz")})
    table = tg.ngrams(frame, (1, 2), by="count", long=True, document_frequency=True)
    assert table.columns == ["ngram", "n", "count_", "count", "probability", "documents", "total"]
    for (name,), rows in table.group_by("count_"):
        alone = tg.ngrams(frame.filter(count=name), (1, 2), document_frequency=True)
        assert sorted(rows.select(alone.columns).rows()) == sorted(alone.rows())
    assert dict(table.select("ngram", "total").rows()) == plain.counts(tg.ngrams(frame, (1, 2)))
    assert tg.ngrams(frame, (1, 2), by="count", long=True, document_frequency=True, top=7).equals(table.head(7))


def test_too_many_groups_for_columns_point_to_the_long_form():
    texts = ["tea"] * 16_001
    with pytest.raises(tg.LimitError, match=r"16,001 values.*long=True"):
        tg.ngrams(texts, by="document")
    assert tg.ngrams(texts, by="document", long=True).height == 16_001
