from collections import Counter
from statistics import mean, pstdev

import polars as pl
import pytest

import tallygram as tg


def joined(tokens, by):
    parts = {}
    for value, words in zip(tokens.meta[by], tokens.to_lists(), strict=True):
        parts.setdefault(value, []).extend(words)
    return list(parts.values()) if by == "document" else [parts[value] for value in sorted(parts)]


def plain_dispersion(word, parts):
    parts = [part for part in parts if part]
    counts, total = [part.count(word) for part in parts], sum(map(len, parts))
    dp = sum(abs(count / sum(counts) - len(part) / total) for count, part in zip(counts, parts, strict=True)) / 2
    rates = [count / len(part) for count, part in zip(counts, parts, strict=True)]
    d = 1 - pstdev(rates) / mean(rates) / (len(parts) - 1) ** 0.5
    return word, sum(counts), sum(map(bool, counts)), pytest.approx(dp, abs=1e-9), pytest.approx(d, abs=1e-9)


@pytest.mark.parametrize("options", [{}, {"by": "side"}, {"parts": 7}])
def test_dispersion_equals_the_plain_formulas(tiny_chunks, prose, options):
    words = [word for part in prose.to_lists() for word in part]
    parts = joined(prose, options.get("by", "document"))
    if "parts" in options:
        parts = [words[part * len(words) // 7 : (part + 1) * len(words) // 7] for part in range(7)]
    ranked = sorted(set(words), key=lambda word: (-words.count(word), word))
    assert tg.dispersion(prose, **options).rows() == [plain_dispersion(word, parts) for word in ranked]
    assert tg.dispersion(prose, ["rum", "owl", "tea"], **options).rows() == [
        plain_dispersion("rum", parts), ("owl", 0, 0, None, None), plain_dispersion("tea", parts),
    ]  # fmt: skip


def test_a_lone_document_is_cut_into_ten():
    assert tg.dispersion(["tea " * 10 + "rum " * 90], "tea").rows() == [("tea", 10, 1, 0.9, 0)]
    assert tg.dispersion([""]).is_empty()


def plain_factors(words):
    factors, stretch = 0, []
    for word in words:
        stretch.append(word)
        if len(set(stretch)) / len(stretch) <= 0.72:
            factors, stretch = factors + 1, []
    return factors + ((1 - len(set(stretch)) / len(stretch)) / 0.28 if stretch else 0)


def plain_diversity(words, window):
    size, types = len(words), len(set(words))
    windows = [len(set(words[at : at + window])) / window for at in range(size - window + 1)]
    return pytest.approx(
        (
            size,
            types,
            types / size if size else None,
            mean(windows) if windows else None,
            mean(size / plain_factors(way) for way in (words, words[::-1])) if types < size else None,
            1e4 * (sum(count**2 for count in Counter(words).values()) - size) / size**2 if size else None,
        )
    )


@pytest.mark.parametrize(("by", "window"), [("document", 12), ("document", 1), ("side", 100)])
def test_diversity_equals_the_plain_formulas(tiny_chunks, prose, by, window):
    table = tg.diversity(prose, by=by, window=window).drop(by, "row", strict=False)
    assert table.rows() == [plain_diversity(words, window) for words in joined(prose, by)]


def test_diversity_equals_quanteda(inaugural, quanteda):
    ours, theirs = tg.diversity(inaugural), quanteda("lexdiv")
    assert ours.select("ttr", "yule_k").to_numpy() == pytest.approx(theirs.select("TTR", "K").to_numpy(), abs=1e-11)
    # quanteda drops numerals from each window, in 29 addresses.
    differences = (ours["mattr"] - theirs["MATTR"]).abs()
    assert (differences < 1e-12).sum() == 31
    assert differences.max() < 0.0015
    ranges = tg.dispersion(inaugural).select(pl.col("ngram", "count", "range"))
    assert ranges.rows() == quanteda("frequency").rows()
