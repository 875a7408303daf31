import math
from collections import Counter

import numpy as np
import plain
import polars as pl
import pytest

import tallygram as tg


def plain_rows(tokens, orders):
    return [sum(row, Counter()) for row in zip(*(plain.ngrams_by_document(tokens, n) for n in orders), strict=True)]


def assert_holds(matrix, rows, terms):
    assert matrix.terms.to_list() == sorted(terms)
    assert matrix.counts.toarray().tolist() == [[row[term] for term in sorted(terms)] for row in rows]
    assert matrix.lengths.tolist() == [row.total() for row in rows]


@pytest.mark.parametrize("unit", ["word", "char"])
@pytest.mark.parametrize("orders", [[1], [2], [1, 2, 3], [2, 5], [9, 14]])
def test_counts_equal_a_plain_count(tiny_chunks, unit, orders):
    tokens = tg.tokenize([*plain.random_texts(len(orders), 4), ""], unit=unit, punctuation=True)
    rows = plain_rows(tokens, orders)
    assert_holds(tg.document_term_matrix(tokens, orders), rows, set().union(*rows))


@pytest.mark.parametrize(
    ("options", "least", "spreads", "most"),
    [
        ({"min_count": 3}, 3, range(99), None),
        ({"min_documents": 2, "max_documents": 0.5}, 1, range(2, 7), None),
        ({"max_terms": 9}, 1, range(99), 9),
        ({"min_documents": 0.2, "max_documents": 5, "max_terms": 9}, 1, range(3, 6), 9),
    ],
)
def test_trimming_drops_columns_and_keeps_lengths(prose, options, least, spreads, most):
    rows = plain_rows(prose, [1, 2])
    totals = sum(rows, Counter())
    kept = [term for term in totals if totals[term] >= least and sum(term in row for row in rows) in spreads]
    kept = sorted(kept, key=lambda term: (-totals[term], term))[:most]
    assert_holds(tg.document_term_matrix(prose, (1, 2), **options), rows, kept)


def test_groups_add_up_their_documents(prose):
    rows, sides = plain_rows(prose, [2]), prose.meta["side"]
    sums = [sum((row for row, own in zip(rows, sides, strict=True) if own == side), Counter()) for side in "xyz"]
    matrix = tg.document_term_matrix(prose, 2, by="side")
    assert_holds(matrix, sums, set().union(*rows))
    assert matrix.to_frame().rows() == [
        (s, *cell) for s, row in zip("xyz", sums, strict=True) for cell in sorted(row.items())
    ]


def test_the_two_meanings_of_tfidf():
    matrix = tg.document_term_matrix(["tea tea milk", "tea rum"])
    assert tg.weigh(matrix, "sklearn").tfidf.toarray()[0] == pytest.approx([0.5750, 0, 0.8182], abs=1e-4)
    assert tg.weigh(matrix, "quanteda").tfidf.toarray()[0] == pytest.approx([0.30103, 0, 0])


def test_changing_weights_leaves_the_counts_alone():
    matrix = tg.document_term_matrix(["tea tea milk", "milk rum"])
    tg.weigh(matrix).tfidf.eliminate_zeros()
    assert matrix.counts.toarray().tolist() == [[1, 0, 2], [1, 1, 0]]


@pytest.mark.parametrize("top", [None, 1, 4])
@pytest.mark.parametrize("scheme", ["textbook", "bm25"])
def test_distinctive_ngrams_follow_the_formulas(tiny_chunks, prose, scheme, top):
    rows = plain_rows(prose, [1, 2])
    spread, mean = Counter(term for row in rows for term in row), np.mean([row.total() for row in rows])

    def score(count, length, documents):
        if scheme == "textbook":
            return count / length * math.log10(len(rows) / documents)
        idf = math.log(1 + (len(rows) - documents + 0.5) / (documents + 0.5))
        return idf * count * 2.2 / (count + 1.2 * (1 - 0.75 + 0.75 * length / mean))

    expected = []
    for name, row in zip(prose.meta["document"], rows, strict=True):
        ranked = sorted((-score(count, row.total(), spread[term]), term) for term, count in row.items())[:top]
        expected += [(name, term, pytest.approx(-value)) for value, term in ranked] or [(name, None, None)]
    table = tg.tfidf(prose, (1, 2), scheme=scheme, top=top)
    assert table.select("document", "ngram", "score").rows() == expected
    assert (table["tf"] * table["idf"]).equals(table["score"])


def test_tfidf_equals_quanteda(inaugural, quanteda):
    table, expected = tg.tfidf(inaugural, scheme="quanteda", top=20), quanteda("tfidf_top20")
    assert table.select("document", "ngram", "count").rows() == expected.drop("tfidf").rows()
    assert table["score"].to_list() == pytest.approx(expected["tfidf"].to_list(), abs=1e-12)


def test_study_000_lectures(data):
    files = [data / f"studies/lectures/{number}_vidText.txt" for number in (1, 2)]
    options = {"pattern": r"\w+", "stopwords": data / "studies/stopwords/nltk-english-179.txt"}
    letters = tg.tokenize(tg.read(files, remove=r"[^\w ]"), unit="char", gaps=False, spaces=False, **options)
    matrix = tg.document_term_matrix(letters, 3)
    counts, weights = matrix.counts.toarray(), tg.weigh(matrix)
    assert (matrix.shape, counts.sum(axis=1).tolist()) == ((2, 1904), [4034, 2552])
    assert matrix.terms[:10].to_list() == "003 009 00m 013 021 02c 02f 02p 038 098".split()
    assert counts[:, :10].tolist() == [[1, 1, 4, 1, 16, 0, 0, 1, 1, 1], [0, 0, 0, 0, 2, 1, 1, 2, 0, 0]]
    assert np.allclose(weights.tf.toarray(), counts / [[4034], [2552]])
    assert np.allclose(weights.idf, np.log10(2 / (counts > 0).sum(axis=0)))
    assert [weights.tfidf[0, 0], weights.tfidf[1, 5]] == pytest.approx([7.46232017e-05, 1.17958462e-04], rel=1e-8)
    assert tg.tfidf(letters, 3, top=3)["ngram"].to_list() == "sec tsp ega ute poi asi".split()


def test_nothing_left_gives_null_rows_and_a_notice(notices):
    assert tg.tfidf(["tea", "rum"], min_count=5).select("document", "ngram").rows() == [("1", None), ("2", None)]
    assert "No n-gram" in notices()
    assert tg.tfidf(pl.Series([], dtype=pl.String)).is_empty()


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"docs": "paragraph", "by": "source"},
        {"min_count": 25, "max_terms": 9, "stopwords": ["w1"], "scheme": "bm25"},
    ],
)
def test_tfidf_is_the_same_when_the_words_are_streamed(tmp_path, monkeypatch, options):
    rng = np.random.default_rng(0)
    for name, count in {"a": 3, "b": 400, "c": 0, "d": 300, "e": 1}.items():
        sentences = (" ".join(f"w{word}" for word in rng.geometric(0.05, 6)) + "." for _ in range(count))
        (tmp_path / f"{name}.txt").write_text("\n\n".join(sentences))
    expected = tg.tfidf(tmp_path, **options)
    monkeypatch.setattr("tallygram.sources.token_groups.GROUP_BYTES", 900)
    monkeypatch.setattr("tallygram.reading.files.contents.PART_BYTES", 500)
    monkeypatch.setattr("tallygram.reading.batching.plain_text.JUDGED_BYTES", 500)
    monkeypatch.delattr("tallygram.counts.matrices.document_term.count_matrix")
    assert tg.tfidf(tmp_path, **options).equals(expected)
