"""Plots of a corpus's frequencies and lengths. Each takes the table of the same subject."""

from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullFormatter, PercentFormatter

import tallygram as tg
from tallygram.plots.canvas import COLOURS, bars, figure_of, label, new_axes, number
from tallygram.sources.opening import tokenize
from tallygram.stats.description import distributions

_CURVE_POINTS = 300
_LONGEST_WORD_SHOWN = 20
_LINE_BINS = 40


def _thinned(ranks: pl.DataFrame) -> pl.DataFrame:
    """Rows evenly spread on a logarithmic axis."""
    return ranks[np.unique(np.geomspace(1, ranks.height, _CURVE_POINTS).astype(int)) - 1] if ranks.height else ranks


def _logarithmic(axes: Axes, which: str) -> None:
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(number)
    axis.set_minor_formatter(NullFormatter())


def zipf(ranks: pl.DataFrame, *, on: Axes | None = None) -> Figure:
    """Frequency against rank on logarithmic axes, from `rank_frequency`."""
    axes = new_axes("Frequency against rank", "Rank", "Occurrences", on=on)
    shown = _thinned(ranks)
    if shown.height:
        axes.plot(
            shown["rank"],
            shown["count"],
            linewidth=2,
            marker="." if shown.height < 30 else None,
            label="Counted",
        )
        axes.plot(shown["rank"], shown["zipf"], linewidth=1, linestyle="--", label="Zipf fit")
        _logarithmic(axes, "x")
        _logarithmic(axes, "y")
        axes.legend(frameon=False)
    return figure_of(axes)


def coverage(ranks: pl.DataFrame, *, on: Axes | None = None) -> Figure:
    """How much of the text the commonest types make up, from `rank_frequency`."""
    axes = new_axes("Vocabulary coverage", "Commonest types", "Share of the text", on=on)
    shown = _thinned(ranks)
    if shown.height:
        axes.plot(shown["rank"], shown["coverage"], linewidth=2)
        _logarithmic(axes, "x")
    axes.set_ylim(0, 1.02)
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure_of(axes)


def word_lengths(lengths: pl.DataFrame, *, on: Axes | None = None) -> Figure:
    """The shares of tokens and of types of each length."""
    axes = new_axes("Word lengths", "Characters", "Share", on=on)
    shares = lengths.with_columns(pl.col("tokens", "types") / pl.col("tokens", "types").sum())
    shown = shares.filter(pl.col("length") <= _LONGEST_WORD_SHOWN)
    if shown.height:
        for shift, column in ((-0.2, "tokens"), (0.2, "types")):
            axes.bar(shown["length"] + shift, shown[column], width=0.4, label=column.capitalize())
        axes.legend(frameon=False)
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    axes.grid(False, axis="x")
    return figure_of(axes)


def line_lengths(lengths: pl.DataFrame, *, on: Axes | None = None) -> Figure:
    """The spread of line lengths in each of the largest groups, leaving out the longest line in a hundred."""
    axes = new_axes("Line lengths", "Characters", "Share of lines", on=on)
    if lengths.height:
        longest = int(np.quantile(lengths["length"], 0.99, weights=lengths["lines"], method="inverted_cdf"))
        step = longest // _LINE_BINS + 1
        edges = np.arange(0, longest + step + 1, step)
        sizes = lengths.group_by("group", maintain_order=True).agg(pl.sum("lines"))
        largest = sizes.sort("lines", descending=True, maintain_order=True).head(len(COLOURS))
        steps = []
        for (group, lines), colour in zip(largest.rows(), COLOURS, strict=False):
            own = lengths.filter(pl.col("group").eq_missing(pl.lit(group, lengths["group"].dtype)))
            steps.append(
                axes.stairs(
                    np.histogram(own["length"], edges, weights=own["lines"])[0] / lines,
                    edges,
                    linewidth=1.8,
                    color=colour,
                )
            )
        title = f"Largest {largest.height} of {sizes.height:,}" if sizes.height > largest.height else None
        axes.legend(
            steps,
            [label(group) for group in largest["group"]],
            frameon=False,
            title=title,
            fontsize=8,
            title_fontsize=8,
        )
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure_of(axes)


def top_ngrams(counts: pl.DataFrame, title: str = "N-grams", *, on: Axes | None = None) -> Figure:
    """Bars for the first rows of an `ngrams` table."""
    head = counts.head(20)
    return bars(head["ngram"].to_list(), head["count"].to_list(), title, "Occurrences", on=on)


def overview(source: Any, *, by: str | None = None, **token_options: Any) -> Figure:
    """Zipf's plot, coverage, word and line lengths, and the commonest 1- and 2-grams, in one figure."""
    tokens = tokenize(source, **token_options)
    figure = Figure(figsize=(12, 12), layout="constrained")
    panels = iter(figure.subplots(3, 2).flat)
    ranks = distributions.rank_frequency(tokens)
    zipf(ranks, on=next(panels))
    coverage(ranks, on=next(panels))
    word_lengths(distributions.word_lengths(tokens), on=next(panels))
    line_lengths(distributions.line_lengths(tokens, by=by or "source"), on=next(panels))
    for n in (1, 2):
        top_ngrams(tg.ngrams(tokens, n, top=15), f"Commonest {n}-grams", on=next(panels))
    return figure
