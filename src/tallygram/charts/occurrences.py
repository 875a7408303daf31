"""Where words occur: from one year or group to the next, and through the text."""

from collections.abc import Iterable, Mapping

import numpy as np
import polars as pl

from tallygram.charts import axes
from tallygram.charts.description import MOST_SERIES, Band, Bars, Cell, Graph, Point, Series, Stripes
from tallygram.charts.rankings import changes
from tallygram.charts.smoothing import smoothed
from tallygram.charts.wording import label, number, short_names
from tallygram.core.arrays import Ints
from tallygram.metadata.cells import CELLS, typed
from tallygram.query.search import find, queries_of
from tallygram.tokens.tokens import Tokens

_MOST_CATEGORIES = 100
_LEAST_SMOOTHED = 20
_TIME_IN_A_PAIR = r"^(?<time>[^,]+), (?<other>.+)$", r"^(?<other>.+), (?<time>[^,]+)$"
_MOST_STRIPED = 30
_STRETCHES = 600
_MOST_NAMED_DOCUMENTS = 60


def trends(table: pl.DataFrame) -> Graph | Bars:
    """Lines through numbers and times, to scale; columns for other groups, which have no order to follow."""
    if "per_million" not in table:
        return changes(table)
    field, notes = table.columns[0], []
    rows = _along_time(table.select(along=pl.nth(0), line="ngram"), field).with_row_index("row")
    is_scale = rows["along"].dtype.is_numeric() or rows["along"].dtype.is_temporal()
    parts = (rows.drop_nulls("along") if is_scale else rows).partition_by("line")
    if len(parts) > MOST_SERIES:
        kind = "words" if rows["line"].equals(table["ngram"]) else "lines"
        notes.append(f"The first {MOST_SERIES} of {len(parts)} {kind}.")
    if not is_scale and parts and parts[0].height > _MOST_CATEGORIES:
        notes.append(f"The first {_MOST_CATEGORIES} of {parts[0].height:,} groups.")
        parts = [part.head(_MOST_CATEGORIES) for part in parts]
    parts = parts[:MOST_SERIES]
    # Names are the same for every line, but lines through time may each have dates of their own.
    x, everywhere = axes.through(pl.concat([rows.clear(), *parts[: None if is_scale else 1]])["along"].alias(field))
    series, bands, first = [], [], 0
    for part, name in zip(parts, short_names(part["line"][0] for part in parts), strict=True):
        places, own = everywhere[first : first + part.height], table[part["row"]]
        first += part.height * is_scale
        points = [
            Point(place, rate, f"{label(row[field], 80)}: {name}, {number(rate)} per million", Cell(row, "count"))
            for place, row in zip(places, own.iter_rows(named=True), strict=True)
            if (rate := row["per_million"]) is not None
        ]
        series.append(Series(name, points, "columns" if x.scale == "names" else "line"))
        is_smoothed = x.scale != "names" and len(points) >= _LEAST_SMOOTHED
        bands.append(smoothed(places, own) if is_smoothed else _intervals(places, own))
    if any(band.middle for band in bands):
        notes.append("Bold lines are moving averages, and bands their 95% intervals.")
    if any(band.x and not band.middle for band in bands):
        notes.append("Upright lines are 95% intervals.")
    highest = max((point.y for one in series for point in one.points), default=0)
    # A tiny group's interval may be vast, and must not flatten the rest.
    highest = min(max([highest, *(high for band in bands for high in band.high)]), 2 * highest)
    y = axes.linear("Per million", 0, highest, padded=True)
    bands = [band._replace(high=[min(high, y.high) for high in band.high]) for band in bands]
    return Graph("Frequency", x, y, series, bands=bands, note=" ".join(notes))


def _intervals(places: list[float], trend: pl.DataFrame) -> Band:
    if "low" not in trend:
        return Band([], [], [])
    known = trend.select(x=pl.Series(places), low="low", high="high").drop_nulls()
    return Band(*(column.to_list() for column in known))


def _along_time(rows: pl.DataFrame, field: str) -> pl.DataFrame:
    """Where the groups are of two fields, one a number or a date, give each value of the other its own line."""
    if "," in field and rows["along"].dtype == pl.String:
        for pattern in _TIME_IN_A_PAIR:
            pairs = rows["along"].str.extract_groups(pattern).struct.unnest()
            times = typed(pairs.select(pl.col("time").cast(CELLS))).to_series()
            if times.dtype != pl.String and times.count() == rows["along"].count() > 0:
                return pl.DataFrame({"along": times, "line": rows["line"] + ": " + pairs["other"]})
    return rows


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
