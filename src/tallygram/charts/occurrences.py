"""Where words occur: from one year or group to the next, and through the text."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from tallygram.charts import axes
from tallygram.charts.description import MOST_SERIES, Bars, Cell, Graph, Point, Series, Stripes
from tallygram.charts.rankings import changes
from tallygram.charts.wording import label, number, short_names
from tallygram.core.arrays import Ints
from tallygram.query.search import find, queries_of
from tallygram.tokens.tokens import Tokens

_MOST_CATEGORIES = 100
_MOST_STRIPED = 30
_STRETCHES = 600
_MOST_NAMED_DOCUMENTS = 60


def trends(table: pl.DataFrame) -> Graph | Bars:
    """Lines through numbers and times, to scale; columns for other groups, which have no order to follow."""
    if "per_million" not in table:
        return changes(table)
    field, notes = table.columns[0], []
    is_scale = table[field].dtype.is_numeric() or table[field].dtype.is_temporal()
    parts = (table.drop_nulls(field) if is_scale else table).partition_by("ngram")
    if len(parts) > MOST_SERIES:
        notes.append(f"The first {MOST_SERIES} of {len(parts)} words.")
    if not is_scale and parts and parts[0].height > _MOST_CATEGORIES:
        notes.append(f"The first {_MOST_CATEGORIES} of {parts[0].height:,} groups.")
        parts = [part.head(_MOST_CATEGORIES) for part in parts]
    parts = parts[:MOST_SERIES]
    x, places = axes.through((parts[0] if parts else table.clear())[field])
    series = []
    for part, name in zip(parts, short_names(part["ngram"][0] for part in parts), strict=True):
        points = [
            Point(place, rate, f"{label(row[field], 80)}: {name}, {number(rate)} per million", Cell(row, "count"))
            for place, row in zip(places, part.iter_rows(named=True), strict=True)
            if (rate := row["per_million"]) is not None
        ]
        series.append(Series(name, points, "columns" if x.scale == "names" else "line"))
    highest = max((point.y for one in series for point in one.points), default=0)
    return Graph("Frequency", x, axes.linear("Per million", 0, highest, padded=True), series, note=" ".join(notes))


def dispersion(tokens: Tokens, words: str | Iterable[str], syntax: str) -> Stripes:
    queries = queries_of(words, syntax)[:_MOST_STRIPED]
    return stripes(tokens, {query: find(tokens, query, syntax).positions for query in queries})


def stripes(tokens: Tokens, starts: Mapping[str, Ints]) -> Stripes:
    """From where each query's matches start among the tokens."""
    size = max(len(tokens), 1)
    counts = np.array([np.bincount(own * _STRETCHES // size, minlength=_STRETCHES) for own in starts.values()])
    names = [f"{name}\u200e ({len(own):,})" for name, own in zip(short_names(starts), starts.values(), strict=True)]
    if not 1 < tokens.document_count <= _MOST_NAMED_DOCUMENTS:
        return Stripes("Dispersion", names, counts)
    bounds = tokens.documents / size
    middles, shown = ((bounds[:-1] + bounds[1:]) / 2).tolist(), [0]
    for document, middle in enumerate(middles):
        if middle - middles[shown[-1]] >= 1 / _MOST_NAMED_DOCUMENTS:
            shown.append(document)
    documents = short_names(tokens.meta["document"], 24)
    return Stripes("Dispersion", names, counts, bounds.tolist(), [(middles[at], documents[at]) for at in shown])
