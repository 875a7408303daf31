"""Keyness allows for how documents vary, so that labels given by chance have no keywords."""

import math

import numpy as np
import plain
import polars as pl
import pytest
from scipy.stats import chi2

import tallygram as tg
from tallygram import charts
from tallygram.report.subject import Subject
from tallygram.report.texts import distinctive
from tallygram.stats.keywords.each_group import keywords_by_group
from tallygram.stats.keywords.keyness import KeynessQuery


def bursty_texts(lengths):
    """Each text favours words of its own, as a novel does its names."""
    rng, usual = np.random.default_rng(0), 1 / np.arange(1, 301)
    texts = []
    for length in lengths:
        own = usual * rng.gamma(0.5, size=len(usual))
        texts.append(" ".join(f"w{word}" for word in rng.choice(len(own), length, p=own / own.sum())))
    return texts


def keywords(table):
    return table.filter(pl.col("p") < 0.05)["ngram"].to_list()


def shuffles_with_keywords(texts, target, reference, **options):
    """Of ten ways to draw two sides of these sizes."""
    rng, sides = np.random.default_rng(1), np.repeat([0, 1, 2], [target, reference, len(texts) - target - reference])
    fields = {f"draw{draw}": rng.permutation(sides) for draw in range(10)}
    tokens = tg.tokenize({"text": texts, **fields})
    return sum(bool(keywords(tg.keyness(tokens, by=by, target=0, against=1, **options))) for by in fields)


@pytest.mark.parametrize("lengths", [[1500] * 40, [20, 100, 500, 5000] * 10], ids=["equal", "unequal"])
@pytest.mark.parametrize(("target", "reference", "n"), [(20, 20, 1), (20, 20, 2), (3, 3, 1), (1, 39, 1), (5, 35, 1)])
def test_shuffled_labels_have_no_keywords_though_the_textbook_test_finds_some(lengths, target, reference, n):
    texts = bursty_texts(lengths)
    assert shuffles_with_keywords(texts, target, reference, n=n) <= 1
    assert shuffles_with_keywords(texts, target, reference, n=n, test="tokens") >= 5


@pytest.mark.parametrize("name", ["state-of-the-union.csv.xz", "emotion-train.csv.xz", "british-fiction.tar.xz"])
def test_shuffled_speeches_tweets_and_novels_have_no_keywords(data, name):
    texts = tg.read(data / "labelled" / name).texts
    assert shuffles_with_keywords(texts, len(texts) // 2, len(texts) // 2) <= 1


def test_true_labels_keep_their_keywords(data):
    speeches = tg.keyness(data / "labelled/state-of-the-union.csv.xz", by="date:year", target=">1945")
    assert len(keywords(speeches)) > 1000
    tweets = tg.tokenize(data / "labelled/emotion-train.csv.xz")
    ours, textbook = (keywords(tg.keyness(tweets, by="label", target=0, test=test)) for test in ("documents", "tokens"))
    assert len(ours) > 0.6 * len(textbook) > 20


def design_effect(documents, word):
    counts, lengths = np.array([(document[word], document.total()) for document in documents]).T
    rate = counts.sum() / lengths.sum()
    binomial = counts.sum() * (1 - rate) * (1 - ((lengths / lengths.sum()) ** 2).sum())
    return max(((counts - rate * lengths) ** 2).sum() / binomial, 1) if rate else 1


@pytest.mark.parametrize("n", [1, 2])
def test_the_adjustment_follows_its_formula(n):
    tokens = tg.tokenize({"text": bursty_texts([40, 90, 0, 60, 70, 30, 80, 50, 60]), "side": list("xyxyxyxyx")})
    documents = plain.ngrams_by_document(tokens, n)
    own, other = documents[::2], documents[1::2]
    share = sum(document.total() for document in own) / sum(document.total() for document in documents)
    table, textbook = (tg.keyness(tokens, n, by="side", target="x", test=test) for test in ("documents", "tokens"))
    assert table.equals(table.sort("g2_adjusted", "ngram", descending=[True, False]))
    for row in table.join(textbook, on="ngram", suffix="_textbook").iter_rows(named=True):
        within = (1 - share) * design_effect(own, row["ngram"]) + share * design_effect(other, row["ngram"])
        factor = round(max(within, design_effect(documents, row["ngram"])), 2)
        assert row["g2_adjusted"] == pytest.approx(row["g2_textbook"] / factor)
        assert row["p_uncorrected"] == pytest.approx(chi2.sf(abs(row["g2_adjusted"]), 1))
        if row["target"]:
            margin, narrow = (row["log_ratio"] - row[low] for low in ("log_ratio_low", "log_ratio_low_textbook"))
            assert margin == pytest.approx(narrow * math.sqrt(factor))


@pytest.mark.parametrize(
    "reference", [{"tea": 1, "rum": 90}, ["rum " * 90], ["rum " * 45] * 2, ["rum " * 90, "rum", "rum", "tea"]]
)
def test_a_side_that_shows_no_variation_gives_a_ranking_but_no_p(reference, notices):
    table = tg.keyness(["tea " * 30] * 5, reference=reference)
    assert table["ngram"].to_list() == ["tea", "rum"]
    assert table["p", "p_uncorrected", "log_ratio_low", "log_ratio_high"].null_count().row(0) == (2, 2, 2, 2)
    assert "no p, as the reference" in notices()
    chart = charts.keyness(table)
    assert len(chart.bars) == 2
    assert "chance cannot be ruled out" in chart.note


def test_a_word_that_a_small_target_lacks_is_never_surely_commoner_there():
    table = tg.keyness(["tea rum"] * 3, reference=["tea rum " * 500 + "gin"] * 9, sort="log-ratio")
    assert table.filter(ngram="gin")["log_ratio_low"].item() is None


@pytest.fixture
def groups():
    """Each group has a word that all its texts use, and one text has a name far more often."""
    sides = ["x", "y", "z", None] * 30
    texts = [f"{text} {f'{side}word ' * 2}" for text, side in zip(bursty_texts([60] * 120), sides, strict=True)]
    return pl.DataFrame({"text": [texts[0] + "terry " * 200, *texts[1:]], "side": sides})


def test_each_group_has_the_rows_that_it_has_as_a_target(groups):
    tokens = tg.tokenize(groups)
    found = {group: rows for group, rows, _ in keywords_by_group(tokens, 1, "side", KeynessQuery())}
    for side, rows in zip("xyz", found.values(), strict=True):
        alone = tg.keyness(tokens, by="side", target=side).filter(pl.col("g2") > 0)
        assert rows.drop("p").equals(alone.drop("p"))
        assert keywords(rows) == [f"{side}word"]


def test_many_shuffled_groups_have_no_keywords():
    texts, rng, found = bursty_texts([200] * 200), np.random.default_rng(2), 0
    for _ in range(10):
        tokens = tg.tokenize({"text": texts, "side": rng.integers(0, 20, len(texts))})
        found += any(keywords(rows) for _, rows, _ in keywords_by_group(tokens, 1, "side", KeynessQuery(top=1)))
    assert found <= 1


def test_the_report_shows_a_groups_keywords_and_marks_mere_leads(groups):
    def shown(frame):
        return str(distinctive(Subject(tg.tokenize(frame), {}, "side")).body)

    assert all(f"{side}word" in shown(groups) for side in "xyz")
    assert "terry" not in shown(groups)
    assert "unproven" not in shown(groups)
    assert all(f"{side} (unproven)" in shown(groups.with_columns(pl.col("side").shuffle(0))) for side in "xyz")
