"""Plots of a model's evaluation."""

import numpy as np
import polars as pl
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from tallygram.plots.canvas import COLOURS, INK, figure_of, label, new_axes

MOST_LABELS = 24
_MOST_TICKS = 15


def confusion(matrix: pl.DataFrame, *, on: Axes | None = None) -> Figure:
    """Draw `Evaluation.confusion`, shading each cell by its share of the row. Of many labels, the most confused."""
    labels, guesses = matrix.to_series(0).to_list(), matrix.columns[1:]
    counts = matrix.select(pl.nth(range(1, matrix.width))).to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    errors = counts * (1 - np.eye(*counts.shape))
    involved = errors.sum(axis=0)
    involved[: len(labels)] += errors.sum(axis=1)
    columns = np.sort(np.argsort(-involved, kind="stable")[:MOST_LABELS])
    rows = columns[columns < len(labels)] if columns[0] < len(labels) else np.arange(len(labels))[:MOST_LABELS]
    title = "Confusion" if len(rows) == len(labels) else f"The {len(rows)} most confused of {len(labels):,} labels"
    size = max(2.4 + 0.42 * len(columns), 4.5), max(2 + 0.36 * len(rows), 3.8)
    axes = new_axes(title, "Guess", "True label", on=on, size=size)
    shades = LinearSegmentedColormap.from_list("share", ["white", COLOURS[0]])
    # The square root lets a few errors show beside many right answers.
    axes.imshow(np.sqrt(shares[np.ix_(rows, columns)]), cmap=shades, vmin=0, vmax=1, aspect="auto")
    for y, x in np.argwhere(counts[np.ix_(rows, columns)]):
        cell = rows[y], columns[x]
        colour = "white" if shares[cell] > 0.5 else INK
        axes.text(x, y, f"{counts[cell]:,}", ha="center", va="center", size=8, color=colour)
    names = [label(guesses[column]) for column in columns]
    axes.set_xticks(range(len(columns)), names, rotation=90 * (max(map(len, names)) > 4 and len(names) > 3))
    axes.set_yticks(range(len(rows)), [label(labels[row]) for row in rows])
    axes.grid(False)
    return figure_of(axes)


def accuracy_sweep(table: pl.DataFrame, *, on: Axes | None = None) -> Figure:
    """Draw the table of `sweep`. Values that span two powers of ten get a logarithmic axis."""
    values = table.to_series(0)
    axes = new_axes(f"Accuracy by {values.name}", values.name, "Accuracy", on=on)
    is_numeric = values.dtype.is_numeric() and not values.has_nulls()
    places = values.to_numpy() if is_numeric else np.arange(len(values))
    order = np.argsort(places)
    axes.plot(places[order], table["accuracy"].to_numpy()[order], marker="o", markersize=4, linewidth=2)
    if is_numeric and 0 < 100 * places.min() <= places.max():
        axes.set_xscale("log")
        axes.minorticks_off()
    ticks = order[:: -(-len(order) // _MOST_TICKS)]
    axes.set_xticks(places[ticks], [label(value) for value in values.gather(ticks)])
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return figure_of(axes)
