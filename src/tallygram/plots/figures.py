"""The public plots. Each describes a chart and draws it."""

from collections.abc import Iterable, Sequence
from typing import Any, Unpack

import polars as pl
from matplotlib.figure import Figure

from tallygram import charts
from tallygram.charts.description import Bar, Bars
from tallygram.charts.wording import label
from tallygram.plots.drawing import draw
from tallygram.plots.look import Layout, Look
from tallygram.sources.opening import as_tokens, tokenize
from tallygram.sources.options import Source, SourceOptions


class LookAndSource(Look, SourceOptions, total=False):
    """For the plots that read text themselves."""


def _take_look(options: Any) -> Any:
    return {name: options.pop(name) for name in Look.__annotations__ if name in options}


def overview(source: Source, *, by: str | None = None, **options: Unpack[LookAndSource]) -> Figure:
    """Zipf's plot, coverage, word and line lengths, and the commonest 1- and 2-grams, in one figure."""
    look = _take_look(options)
    return draw(charts.overview(tokenize(source, **options), by), **look)  # type: ignore[misc]


def zipf(ranks: pl.DataFrame, **look: Unpack[Look]) -> Figure:
    """Frequency against rank on logarithmic axes, from `rank_frequency`."""
    return draw(charts.zipf(ranks), **look)


def coverage(ranks: pl.DataFrame, **look: Unpack[Look]) -> Figure:
    """How much of the text the commonest types make up, from `rank_frequency`."""
    return draw(charts.coverage(ranks), **look)


def word_lengths(lengths: pl.DataFrame, **look: Unpack[Look]) -> Figure:
    """The shares of tokens and of types of each length."""
    return draw(charts.word_lengths(lengths), **look)


def line_lengths(lengths: pl.DataFrame, **look: Unpack[Look]) -> Figure:
    """The spread of line lengths in each of up to eight groups, or else in the whole."""
    return draw(charts.line_lengths(lengths), **look)


def top_ngrams(counts: pl.DataFrame, title: str = "N-grams", **layout: Unpack[Layout]) -> Figure:
    """Bars for the first rows of an `ngrams` table."""
    return draw(charts.ranking(counts, "ngram", "count", title, "Occurrences"), **layout)


def collocations(table: pl.DataFrame, measure: str = "Score", **look: Unpack[Look]) -> Figure:
    """Bars for the first rows of a `collocations` table."""
    return draw(charts.ranking(table, "ngram", "score", "Collocations", measure), **look)


def keyness(table: pl.DataFrame, target: object = None, reference: object = None, **look: Unpack[Look]) -> Figure:
    """What is surely typical of the target and, to the left, of the reference; give their names for the legend."""
    return draw(charts.keyness(table, target, reference), **look)


def tfidf(table: pl.DataFrame, **look: Unpack[Look]) -> Figure:
    """A panel of the most distinctive n-grams for each of the first twelve documents."""
    return draw(charts.rankings_by(table, table.columns[0], "ngram", "score", "TF-IDF"), **look)


def trends(table: pl.DataFrame, **look: Unpack[Look]) -> Figure:
    """The first eight queries of a `trends` table: lines through numbers and dates, or bars for other groups."""
    return draw(charts.trends(table), **look)


def dispersion(
    source: Source, words: str | Iterable[str], *, syntax: str = "wildcard", **options: Unpack[LookAndSource]
) -> Figure:
    """A stripe wherever each query occurs, through the documents in their order."""
    look = _take_look(options)
    return draw(charts.dispersion(as_tokens(source, **options), words, syntax), **look)  # type: ignore[misc]


def similarity(table: pl.DataFrame, *, clustered: bool = False, **look: Unpack[Look]) -> Figure:
    """A heat map of a `compare` table or, if it has several orders, how its closest pairs change with ``n``."""
    return draw(charts.similarity(table, clustered=clustered), **look)


def dendrogram(table: pl.DataFrame, **look: Unpack[Look]) -> Figure:
    """The texts of a `compare` table as a tree, by Ward's method."""
    return draw(charts.dendrogram(table), **look)


def text_map(table: pl.DataFrame, **look: Unpack[Look]) -> Figure:
    """The texts of a `compare` table as points in a plane, the alike close together."""
    return draw(charts.text_map(table), **look)


def word_map(places: pl.DataFrame, title: str = "Word map", **layout: Unpack[Layout]) -> Figure:
    """Draw the table of `WordSpace.map`. The figure grows with the number of words, and no labels overlap."""
    return draw(charts.word_map(places), title=title, **layout)


def confusion(matrix: pl.DataFrame, **look: Unpack[Look]) -> Figure:
    """Draw `Evaluation.confusion`, shading each cell by its share of the row. Of many labels, the most confused."""
    return draw(charts.confusion(matrix), **look)


def accuracy_sweep(table: pl.DataFrame, **look: Unpack[Look]) -> Figure:
    """Draw the table of `sweep`. Values that span two powers of ten get a logarithmic axis."""
    return draw(charts.accuracy_sweep(table), **look)


def tuning(table: pl.DataFrame, **look: Unpack[Look]) -> Figure:
    """Keystrokes saved against size and against speed, from the table of `LanguageModel.tune`."""
    return draw(charts.tuning(table), **look)


def suggestions(rows: Sequence[tuple[str, float]], **look: Unpack[Look]) -> Figure:
    """Bars for what `LanguageModel.predict` returns."""
    bars = [Bar(label(word, 36), probability) for word, probability in rows[:30]]
    return draw(Bars("Suggestions", bars, "Probability"), **look)
