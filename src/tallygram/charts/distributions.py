"""Charts of a corpus's frequencies and lengths. Each takes the table of the same subject."""

import numpy as np
import polars as pl

import tallygram as tg
from tallygram.charts import axes
from tallygram.charts.description import MOST_SERIES, Graph, Panels, Point, Series
from tallygram.charts.rankings import ranking
from tallygram.charts.wording import percent, short_names
from tallygram.stats.description import distributions
from tallygram.tokens.tokens import Tokens

_CURVE_POINTS = 160
_LONGEST_WORD = 20
_LINE_BINS = 30


def _curve(ranks: pl.DataFrame, column: str) -> list[Point]:
    """Points evenly spread on a logarithmic axis."""
    chosen = np.unique(np.geomspace(1, max(ranks.height, 1), _CURVE_POINTS).round().astype(int)) - 1
    return [Point(*pair) for pair in ranks[chosen[: ranks.height]].select("rank", column).drop_nulls().rows()]


def _highest(series: list[Series]) -> float:
    return max((point.y for one in series for point in one.points), default=1)


def zipf(ranks: pl.DataFrame) -> Graph:
    fitted = [point for point in _curve(ranks, "zipf") if point.y >= 1]
    series = [Series("Counted", _curve(ranks, "count")), Series("Zipf's law", fitted, "dashed")]
    x = axes.logarithmic("Rank, from the commonest", 1, ranks.height)
    return Graph("Zipf's plot", x, axes.logarithmic("Occurrences", 1, _highest(series)), series)


def coverage(ranks: pl.DataFrame) -> Graph:
    x, y = axes.logarithmic("The commonest, in number", 1, ranks.height), axes.shares("Share of the text", 1)
    return Graph("Vocabulary coverage", x, y, [Series("", _curve(ranks, "coverage"), "area")])


def word_lengths(table: pl.DataFrame) -> Graph:
    shares = table.group_by(pl.col("length").clip(upper_bound=_LONGEST_WORD)).sum().sort("length")
    shares = shares.with_columns(pl.col("tokens", "types") / pl.col("tokens", "types").sum())

    def columns(name: str, column: str) -> Series:
        points = [
            Point(length, share, f"{length}{'+' * (length == _LONGEST_WORD)} characters: {percent(share)}")
            for length, share in shares.select("length", column).rows()
        ]
        return Series(name, points, "columns")

    series = [columns("All words", "tokens"), columns("Different words", "types")]
    x = axes.linear("Characters in a word", 0.4, max(shares["length"], default=1) + 0.6, whole=True)
    return Graph("Word lengths", x, axes.shares("Share", _highest(series)), series)


def line_lengths(table: pl.DataFrame) -> Graph:
    """A series for each group, or one for all if they are many. The longest 1% of lines would squeeze the rest out."""
    series, longest = [], 0
    if table.height:
        longest = int(np.quantile(table["length"], 0.99, weights=table["lines"], method="inverted_cdf"))
    step = longest // _LINE_BINS + 1
    edges = np.arange(0, longest + step + 1, step)
    groups = [table] if table["group"].n_unique() > MOST_SERIES else table.partition_by("group")
    for group, name in zip(groups, short_names(group["group"][0] for group in groups), strict=True):
        shares = np.histogram(group["length"], edges - 0.5, weights=group["lines"])[0] / group["lines"].sum()
        points = [
            Point(start + step / 2, share, f"{start} to {start + step - 1} characters: {percent(share)}")
            for start, share in zip(edges.tolist(), shares.tolist(), strict=False)
        ]
        series.append(Series(name, points) if len(groups) > 1 else Series("", points, "columns"))
    x = axes.linear("Characters in a line", 0, int(edges[-1]), whole=True)
    return Graph("Line lengths", x, axes.shares("Share of lines", _highest(series)), series, step)


def overview(tokens: Tokens, by: str | None) -> Panels:
    ranks = distributions.rank_frequency(tokens)
    lengths = [
        word_lengths(distributions.word_lengths(tokens)),
        line_lengths(distributions.line_lengths(tokens, by=by or "source")),
    ]
    commonest = [
        ranking(tg.ngrams(tokens, n, top=15), "ngram", "count", f"Commonest {n}-grams", "Occurrences") for n in (1, 2)
    ]
    return Panels("", [zipf(ranks), coverage(ranks), *lengths, *commonest])
