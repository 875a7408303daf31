"""Plots of the corpus analyses. All but `dispersion` take the table of the same subject."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, PercentFormatter

from tallygram.core.errors import LimitError
from tallygram.plots.canvas import COLOURS, INK, MOST_BARS, MUTED, RULE, bars, figure_of, label, new_axes, number
from tallygram.query.search import Search, queries_of
from tallygram.reading.files.paths import natural_order
from tallygram.sources.opening import as_tokens

_BARS = 20
_PANELS, _BARS_A_PANEL = 12, 8
_MOST_TICKS = 60
_MOST_NUMBERED_TEXTS = 12
MOST_MAPPED_TEXTS = 2000
_STRIPES = 2000
_SHADES = LinearSegmentedColormap.from_list("similarity", ["#f7fafb", "#7fb6c8", COLOURS[0], "#0b2c39"])


def collocations(table: pl.DataFrame, measure: str = "Score", *, on: Axes | None = None) -> Figure:
    """Bars for the first rows of a `collocations` table."""
    head = table.drop_nulls("score").head(_BARS)
    return bars(head["ngram"].to_list(), head["score"].to_list(), "Collocations", measure, on=on)


def keyness(table: pl.DataFrame, *, on: Axes | None = None) -> Figure:
    """The n-grams most typical of the target and, to the left, of the reference."""
    ends = [table.filter(pl.col("g2") > 0).head(MOST_BARS // 2), table.filter(pl.col("g2") < 0).tail(MOST_BARS // 2)]
    shown = pl.concat(ends)
    return bars(shown["ngram"].to_list(), shown["g2"].to_list(), "Keyness", "G² (target to the right)", on=on)


def tfidf(table: pl.DataFrame) -> Figure:
    """A panel of the most distinctive n-grams for each of the first twelve documents."""
    runs = table.drop_nulls("score").with_columns(run=pl.col("document").rle_id())
    parts = runs.filter(pl.col("run") < _PANELS).partition_by("run") or [runs]
    width = min(len(parts), 3)
    height = -(-len(parts) // width)
    figure = Figure(figsize=(4.2 * width, 2.6 * height), layout="constrained")
    for place, part in enumerate(parts, 1):
        head, axes = part.head(_BARS_A_PANEL), figure.add_subplot(height, width, place)
        title = label(head["document"][0]) if head.height else "Distinctive n-grams"
        bars(head["ngram"].to_list(), head["score"].to_list(), title, "TF-IDF", on=axes)
        axes.locator_params(axis="x", nbins=3)
    return figure


def trends(table: pl.DataFrame, *, on: Axes | None = None) -> Figure:
    """A line for each of the first eight queries of a `trends` table."""
    field = table.columns[0]
    axes = new_axes("Frequency", label(field), "Per million tokens", on=on, size=(8, 4.4))
    is_scale = table[field].dtype.is_numeric() or table[field].dtype in (pl.Date, pl.Datetime)
    parts = (table.drop_nulls(field) if is_scale else table).partition_by("ngram")[: len(COLOURS)]
    lines = []
    for part in parts:
        places = part[field].to_numpy() if is_scale else np.arange(part.height)
        lines += axes.plot(places, part["per_million"], marker="." if part.height <= 100 else None, linewidth=1.6)
    if parts:
        axes.legend(lines, [label(part["ngram"][0]) for part in parts], frameon=False)
        if not is_scale:
            _name_ticks(axes, "x", parts[0][field].to_list(), most=_MOST_TICKS // 2)
        elif table[field].dtype.is_integer():
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            axes.ticklabel_format(axis="x", style="plain", useOffset=False)
    axes.set_ylim(bottom=0)
    axes.yaxis.set_major_formatter(number)
    return figure_of(axes)


def dispersion(
    source: Any, words: str | Iterable[str], *, syntax: str = "wildcard", on: Axes | None = None, **token_options: Any
) -> Figure:
    """A stripe wherever each query occurs, through the documents in their order."""
    queries = queries_of(words, syntax)[:MOST_BARS]
    tokens = as_tokens(source, **token_options)
    size, is_named = max(len(tokens), 1), 1 < tokens.document_count <= _MOST_TICKS
    height = 1.3 + 0.4 * len(queries) + 1.1 * is_named
    axes = new_axes("Dispersion", "" if is_named else "Place in the text", on=on, size=(9, height))
    names = []
    for row, query in enumerate(queries):
        starts = Search.parse(tokens, query, syntax).starts()
        stripes = np.flatnonzero(np.bincount(starts * _STRIPES // size))
        axes.vlines((stripes + 0.5) / _STRIPES, row - 0.35, row + 0.35, color=COLOURS[0], linewidth=0.7)
        names.append(f"{label(query)} ({len(starts):,})")
    axes.set_yticks(range(len(queries)), names)
    axes.set(xlim=(0, 1), ylim=(len(queries) - 0.5, -0.5))
    axes.grid(False)
    if is_named:
        bounds = tokens.documents / size
        axes.vlines(bounds, -0.5, len(queries) - 0.5, color=RULE, linewidth=0.8, zorder=0)
        middles = (bounds[:-1] + bounds[1:]) / 2
        shown = [0]
        for document in range(1, len(middles)):
            if middles[document] - middles[shown[-1]] >= 1 / _MOST_TICKS:
                shown.append(document)
        labels = [label(name) for name in tokens.meta["document"].gather(shown)]
        axes.set_xticks(middles[shown], labels, rotation=90, fontsize=7)
    else:
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    return figure_of(axes)


def similarity(table: pl.DataFrame, *, on: Axes | None = None) -> Figure:
    """A heat map of a `compare` table or, if it has several orders, how its closest pairs change with ``n``."""
    if "n" in table.columns:
        return _by_order(table, on)
    table = table.filter(pl.col("b").is_not_null() | pl.col("similarity").is_not_null())
    rows, columns = (table[side].unique().sort() for side in "ab")
    is_square = bool(rows.is_in(columns.implode()).any()) or table.height == 1
    if is_square:
        rows = columns = pl.concat([rows.cast(columns.dtype), columns]).unique().sort()
    if max(len(rows), len(columns)) > MOST_MAPPED_TEXTS:
        raise LimitError(f"A heat map shows at most {MOST_MAPPED_TEXTS:,} texts; group them with --by.")
    rows, columns = _in_natural_order(rows), _in_natural_order(columns)
    cells = np.full((len(rows), len(columns)), np.nan)
    first, second = _places(table["a"], rows), _places(table["b"], columns)
    if is_square:
        cells[second, first] = table["similarity"].to_numpy()
    cells[first, second] = table["similarity"].to_numpy()
    width, height = (min(3.2 + 0.45 * count, 11) for count in (len(columns), len(rows)))
    axes = new_axes("Similarity", on=on, size=(width + 1, height))
    axes.grid(False)
    if cells.size:
        image = axes.imshow(cells, cmap=_SHADES, aspect="auto", interpolation="nearest")
        scale = figure_of(axes).colorbar(image, ax=axes, shrink=0.7, format="%.2f")
        scale.ax.tick_params(labelsize=8, length=0, colors=MUTED)
        scale.ax.set_frame_on(False)
        _name_ticks(axes, "x", columns.to_list())
        _name_ticks(axes, "y", rows.to_list())
        if max(cells.shape) <= _MOST_NUMBERED_TEXTS:
            for row, column in np.argwhere(~np.isnan(cells)):
                colour = "white" if 2 * cells[row, column] > np.nanmin(cells) + np.nanmax(cells) else INK
                axes.text(column, row, f"{cells[row, column]:.2f}", ha="center", va="center", color=colour, size=8)
    return figure_of(axes)


def _in_natural_order(names: pl.Series) -> pl.Series:
    """Puts "2.txt" before "10.txt"."""
    if names.dtype != pl.String:
        return names
    return pl.Series(sorted(names, key=lambda name: natural_order(name or "")), dtype=pl.String)


def _places(values: pl.Series, names: pl.Series) -> Any:
    return values.replace_strict(names, range(len(names)), return_dtype=pl.Int64).to_numpy().astype(np.int64)


def _by_order(table: pl.DataFrame, on: Axes | None) -> Figure:
    axes = new_axes("Similarity by n-gram order", "n", "Similarity", on=on, size=(8, 4.2))
    closest = table.drop_nulls("similarity").select("a", "b").unique(maintain_order=True).head(len(COLOURS))
    parts = closest.join(table, on=["a", "b"], nulls_equal=True, maintain_order="left_right").partition_by("a", "b")
    lines = [axes.plot(part["n"], part["similarity"], marker="o", markersize=4)[0] for part in parts]
    if lines:
        names = [f"{label(part['a'][0])} – {label(part['b'][0])}" for part in parts]
        axes.legend(lines, names, frameon=False, fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set_ylim(0, 1.02)
    return figure_of(axes)


def _name_ticks(axes: Axes, which: str, names: list[Any], most: int = _MOST_TICKS) -> None:
    places = range(0, len(names), -(-len(names) // most))
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if which == "x" else {}
    size = 9 if len(places) <= 20 else 7
    getattr(axes, f"set_{which}ticks")(places, [label(names[place]) for place in places], fontsize=size, **slant)
