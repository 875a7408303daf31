import math
import runpy
import sys
from collections import Counter
from itertools import combinations
from pathlib import Path

import plain
import polars as pl
import pytest

import tallygram as tg


def cosine(a, b):
    return sum(a[term] * b[term] for term in a) / math.sqrt(
        sum(v * v for v in a.values()) * sum(v * v for v in b.values())
    )


def overlap(sign):
    def measure(a, b):
        first, second = (set(sorted(row, key=lambda term: (sign * row[term], term))[:8]) for row in (a, b))
        return len(first & second) / max(len(first), len(second))

    return measure


def ranked(pairs, rows, measure):
    scored = [(str(a + 1), str(b + 1), measure(rows[a], rows[b]) if rows[a] and rows[b] else None) for a, b in pairs]
    return sorted(scored, key=lambda pair: 1 if pair[2] is None else -pair[2])


@pytest.mark.parametrize("n", [1, 2])
@pytest.mark.parametrize(
    ("options", "measure"),
    [
        ({}, cosine),
        ({"measure": "overlap", "profile": 8}, overlap(-1)),
        ({"measure": "overlap", "profile": 8, "rarest": True}, overlap(1)),
    ],
)
def test_pairs_neighbours_and_mysteries_equal_brute_force(tiny_chunks, prose, n, options, measure):
    rows = plain.ngrams_by_document(prose, n)
    numbers = range(len(rows))
    pairs = ranked(combinations(numbers, 2), rows, measure)
    for top in (None, 0, 1, 7, 60):
        assert tg.compare(prose, n, top=top, **options)[:, :3].rows() == pairs[:top]
    nearest = []
    for a in numbers:
        others = ranked([(a, b) for b in numbers if b != a and rows[a] and rows[b]], rows, measure)
        nearest += others[:3] or [(str(a + 1), None, None)]
    assert tg.compare(prose, n, nearest=3, **options)[:, :3].rows() == nearest
    texts = prose.corpus.texts.to_list()
    expected = [("1", b, score) for _, b, score in ranked([(6, b) for b in range(3)], rows, measure)]
    assert tg.compare(texts[:3], n, mystery=[texts[6]], **options)[:, :3].rows() == expected


def test_a_mystery_texts_unknown_words_count_against_it():
    table = tg.compare(["tea milk", "rum milk"], mystery=["tea owl milk"], scheme="quanteda")
    expected = cosine(Counter(tea=1, owl=1), Counter(tea=1))
    assert table.rows() == [("1", "1", pytest.approx(expected), 0, 0), ("1", "2", 0, 0, 1)]


@pytest.mark.parametrize(("scheme", "column"), [(None, "cosine_counts"), ("quanteda", "cosine_tfidf")])
def test_cosines_equal_quanteda(inaugural, quanteda, scheme, column):
    ours, theirs = tg.compare(inaugural, scheme=scheme).sort("a", "b"), quanteda("cosine").sort("doc_a", "doc_b")
    assert ours[:, :2].rows() == theirs[:, :2].rows()
    assert ours["similarity"].to_numpy() == pytest.approx(theirs[column].to_numpy(), abs=1e-12)


def test_too_many_pairs_are_refused_with_the_way_out():
    with pytest.raises(tg.TallygramError, match=r"4,999,950,000 pairs.*nearest="):
        tg.compare(["tea"] * 100_000)


@pytest.mark.parametrize("texts", [[], ["tea"]])
def test_too_few_texts_give_a_notice(texts, notices):
    assert tg.compare(texts).is_empty()
    assert tg.compare(texts, nearest=2).height == len(texts)
    assert "not two texts" in notices()


def test_study_000_overlaps_and_mystery(data):
    folder = data / "studies/udhr"
    files = sorted(set(folder.iterdir()) - {folder / "mystery.txt"})
    lines = tg.tokenize(tg.read(files, docs="line"), unit="char", punctuation=True, pad=2)
    options = {"measure": "overlap", "by": "source"}
    for rarest, french, closest in [
        (True, [0.469, 0.190, 0.154], [0.600, 0.304, 0.250]),
        (False, [0.584, 0.355, 0.237], [0.723, 0.529, 0.391]),
    ]:
        pairs = tg.compare(lines, (3, 5), rarest=rarest, **options)
        assert pairs.filter(a="french", b="spanish")["similarity"].to_list() == french
        best = tg.compare(lines, (3, 5), rarest=rarest, top=1, **options)
        assert best.rows() == [("portuguese", "spanish", n, score) for n, score in enumerate(closest, 3)]
    nearest = tg.compare(lines, 3, mystery=folder / "mystery.txt", nearest=2, **options)
    assert nearest.select("b", "similarity").rows() == [("german", 0.549), ("english", 0.367)]


def test_the_example_prints_study_000(data, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", ["compare_languages.py", str(data / "studies")])
    with pl.Config(tbl_width_chars=200):
        runpy.run_path(str(Path(__file__).parents[2] / "examples/compare_languages.py"), run_name="__main__")
    printed = capsys.readouterr().out
    assert [figure for figure in ("4093", "0.469", "0.723", "0.549", "(2, 1904)", "asi") if figure not in printed] == []
