"""What rose and fell through time; trends' intervals and smoothing; grouping by hours and by two fields."""

import math
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest, chi2_contingency, pearsonr, rankdata

import tallygram as tg
from tallygram import charts


@pytest.fixture(scope="module")
def diary():
    """Each entry favours words of its own. From 1930 there is more radio, and until 1910 more horse."""
    rng, usual, years = np.random.default_rng(0), 1 / np.arange(1, 201), np.repeat(np.arange(1900, 1950), 4)
    texts = []
    for year in years:
        own = np.append(usual * rng.gamma(0.5, size=len(usual)), [0.02 + 0.2 * (year >= 1930), 0.3 * (year < 1910)])
        words = [*(f"w{rank}" for rank in range(len(usual))), "radio", "horse"]
        texts.append(" ".join(rng.choice(words, rng.integers(50, 400), p=own / own.sum())))
    return pl.DataFrame({"text": texts, "year": years})


def test_planted_changes_are_found_with_their_dates_and_no_others(diary):
    sure = tg.trends(diary, by="year").filter(pl.col("p") < 0.05)
    assert set(sure.select("ngram", pl.col("change") > 0, "when").rows()) == {
        ("radio", True, 1930),
        ("horse", False, 1910),
    }


def test_the_figures_are_those_of_a_plain_correlation_and_the_best_cut(diary):
    words, years = [text.split() for text in diary["text"]], diary["year"].to_numpy()
    lengths = np.array(list(map(len, words)))
    weights = 1 / (lengths + lengths.mean())
    for row in tg.trends(diary, by="year", top=8).iter_rows(named=True):
        counts = np.array([own.count(row["ngram"]) for own in words])
        residuals = weights * (counts - lengths * (weights @ counts) / (weights @ lengths))
        correlation = pearsonr(residuals, rankdata(years)).statistic
        assert row["evidence"] == pytest.approx((len(years) - 1) * correlation**2, rel=1e-3)
        cuts = []
        for year in range(1901, 1950):
            cells = [[counts[side].sum(), lengths[side].sum()] for side in (years < year, years >= year)]
            change = math.log2((cells[1][0] or 0.5) / cells[1][1] / ((cells[0][0] or 0.5) / cells[0][1]))
            g2 = chi2_contingency([[a, size - a] for a, size in cells], False, "log-likelihood").statistic
            cuts += [(g2, year, cells[0][0], cells[1][0], change)] * bool(change * correlation > 0)
        assert (row["when"], row["before"], row["after"], row["change"]) == pytest.approx(max(cuts)[1:])


def test_undated_and_empty_documents_change_nothing(diary):
    more = pl.concat([pl.DataFrame({"text": ["radio " * 50, "", "gin " * 9], "year": [None, 1899, None]}), diary])
    assert tg.trends(more, by="year").equals(tg.trends(diary, by="year"))


@pytest.mark.parametrize("name", ["state-of-the-union.csv.xz", "emotion-train.csv.xz"])
def test_shuffled_dates_have_no_trends_however_lopsided(data, name):
    tokens, rng, found = tg.tokenize(data / "labelled" / name), np.random.default_rng(0), 0
    places = np.arange(tokens.document_count)
    for dates in [places, places % 2, places // int(0.98 * len(places)), rng.geometric(0.7, len(places))] * 5:
        shuffled = replace(tokens, fields=[tokens.meta.with_columns(day=rng.permutation(dates))])
        found += tg.trends(shuffled, by="day")["p"].min() < 0.05
    assert found <= 2


def test_the_speeches_have_the_changes_that_history_has(data):
    table = tg.trends(data / "labelled/state-of-the-union.csv.xz", by="date:year", n=(1, 3), top=100)
    changes = {ngram: (change > 0, when // 10) for ngram, change, when in table["ngram", "change", "when"].rows()}
    assert (table["change"][:6] > 0).to_list() == [True, False] * 3
    assert (changes["nuclear"], changes["tribes"]) == ((True, 195), (False, 190))


def test_only_a_field_with_an_order_has_trends():
    texts = ["tea " * 5, "rum " * 5, "rum"]
    for ordered in ["May", "April", "June"], ["1790-adams", "1789-washington", "1801-jefferson"]:
        assert tg.trends({"text": texts, "part": ordered}, by="part").filter(ngram="tea")["before"].item() in {0, 5}
    for unordered in ["red", "green", "blue"], ["part2", "part10", "part1"]:
        with pytest.raises(tg.OptionError, match="no order"):
            tg.trends({"text": texts, "part": unordered}, by="part")


def test_an_interval_is_wilsons_widened_by_how_documents_vary():
    even, bursty = ["tea a b c"] * 4, ["tea tea tea tea", *["a b c d"] * 3]
    table = tg.trends({"text": [*even, *bursty, "tea"], "year": [1] * 4 + [2] * 4 + [3]}, "tea", by="year")
    first, second, alone = table["low", "high"].rows()
    assert first == pytest.approx([1e6 * end for end in binomtest(4, 16).proportion_ci(method="wilson")])
    assert second[0] < first[0] < first[1] < second[1]
    assert alone == (None, None)


def test_the_chart_dates_each_sure_change(diary):
    bars = charts.trends(tg.trends(diary, by="year")).bars
    assert [bar.name.replace("\u200e", "") for bar in bars] == ["radio · 1930", "horse · 1910"]


def test_a_smoothed_band_holds_a_steady_rate_and_shows_a_change(diary):
    table = tg.trends(diary, ["radio", "w3", "w4", "w5", "w6"], by="year")
    radio, *steady = charts.trends(table).bands
    assert radio.high[10] < radio.low[-5]
    rates = table.group_by("ngram", maintain_order=True).agg(r=1e6 * pl.sum("count") / pl.sum("tokens"))["r"][1:]
    held = [
        low < rate < high
        for band, rate in zip(steady, rates, strict=True)
        for low, high in zip(band.low, band.high, strict=True)
    ]
    assert np.mean(held) > 0.8


CHAT = {
    "text": ["tea", "tea tea", "rum", "tea", "tea"],
    "sent": ["2024-01-02 09:15", "2024-01-02 09:50", "2024-01-02 17:00", "2024-01-03 09:01", None],
    "room": [10, 2, 2, 2, 2],
}


@pytest.mark.parametrize(
    ("by", "expected"),
    [
        ("sent:hour", [("2024-01-02 09:00:00", 3), ("2024-01-02 17:00:00", 0), ("2024-01-03 09:00:00", 1)]),
        ("sent:hour-of-day", [("9", 4), ("17", 0)]),
        ("room,sent:hour-of-day", [("2, 9", 3), ("2, 17", 0), ("10, 9", 1)]),
    ],
)
def test_groups_may_be_hours_or_pairs_of_fields(by, expected):
    rows = tg.trends(CHAT, "tea", by=by).select(by, "count").rows()
    assert [(str(value), count) for value, count in rows] == [*expected, ("None", 1)]
    assert len(tg.tokenize(CHAT, where=f"{by}={expected[1][0]}")) == 1


def test_two_fields_group_shards_as_they_do_tokens():
    whole = tg.keyness(CHAT, by="room,sent:day")
    assert whole["group"].n_unique() == 3
    with ThreadPoolExecutor(2) as executor:
        assert tg.keyness(CHAT, by="room,sent:day", executor=executor).equals(whole)


@pytest.mark.parametrize("by", ["sent:day,side", "side,sent:day"])
def test_a_date_and_another_field_give_a_line_for_each_value(by):
    chart = charts.trends(tg.trends(CHAT | {"side": ["x", "y", "x", "x", "y"]}, "tea", by=by))
    lines = {one.name: [point.y for point in one.points] for one in chart.series if one.style == "line"}
    assert lines == {"tea: x": [5e5, 1e6], "tea: y": [1e6]}


def test_a_date_has_no_hour():
    with pytest.raises(tg.OptionError, match="no hour"):
        tg.trends({"text": ["tea"], "date": ["2024-01-02"]}, "tea", by="date:hour")
