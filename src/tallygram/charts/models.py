"""Charts of how well models do."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from tallygram.charts import axes
from tallygram.charts.description import Graph, HeatMap, Panels, Point, Series
from tallygram.charts.wording import label, percent, short_names

_MOST_LABELS = 24


def confusion(matrix: pl.DataFrame) -> HeatMap:
    """Each cell is shaded by its share of the row. Of many labels, the most confused."""
    labels, guesses = matrix.to_series(0), pl.Series(matrix.columns[1:])
    counts = matrix.select(pl.nth(range(1, matrix.width))).to_numpy()
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    errors = counts * (1 - np.eye(*counts.shape))
    involved = errors.sum(axis=0)
    involved[: len(labels)] += errors.sum(axis=1)
    columns = np.sort(np.argsort(-involved, kind="stable")[:_MOST_LABELS])
    rows = columns[columns < len(labels)] if columns[0] < len(labels) else np.arange(len(labels))[:_MOST_LABELS]
    shown = np.ix_(rows, columns)
    return HeatMap(
        "Confusion" if len(rows) == len(labels) else f"The {len(rows)} most confused of {len(labels):,} labels",
        short_names(labels.gather(rows)),
        short_names(guesses.gather(columns)),
        np.where(counts[shown], counts[shown], np.nan),
        "{:,.0f}".format,
        # The square root lets a few errors show beside many right answers.
        shades=np.sqrt(shares[shown]),
        axis_titles=("Guess", "True label"),
    )


def accuracy_sweep(table: pl.DataFrame) -> Graph:
    """Values that span two powers of ten get a logarithmic axis."""
    values, accuracies = table.to_series(0), table["accuracy"].to_list()
    x, places = axes.through(values)
    if 0 < 100 * x.low <= x.high:
        x = axes.logarithmic(x.title, x.low, x.high)
    points = sorted(
        Point(place, accuracy, f"{label(value)}: {percent(accuracy)}")
        for place, accuracy, value in zip(places, accuracies, values, strict=True)
    )
    y = axes.shares("Accuracy", max(accuracies), 0 if x.scale == "names" else min(*accuracies, 0.95))
    return Graph(f"Accuracy by {values.name}", x, y, [Series("", points, "columns" if x.scale == "names" else "line")])


def tuning(table: pl.DataFrame) -> Panels:
    table = table.with_columns(pl.col("size") / 1e6).sort("order", "min_count")
    y = axes.shares("Keystrokes saved", max(table["keystroke_savings"]), min(table["keystroke_savings"]))

    def series(column: str, name_of: Callable[[int], str]) -> list[Series]:
        def points(rows: pl.DataFrame) -> list[Point]:
            values = rows.select(column, "keystroke_savings", "min_count").rows()
            return [Point(at, saved, f"Least count {least}", label=name_of(least)) for at, saved, least in values]

        orders = [Series(f"Order {rows['order'][0]}", points(rows)) for rows in table.partition_by("order")]
        chosen = [point._replace(label="") for point in points(table.filter("chosen"))]
        return [*orders, Series("Chosen", chosen, "rings")]

    size = axes.logarithmic("Megabytes (labels: least count)", min(table["size"]), max(table["size"]))
    time = axes.linear("Median microseconds for a prediction", 0, max(table["median_us"]), padded=True)
    by_size = Graph("Accuracy and size", size, y, series("size", str))
    dots = [one._replace(style="dots") if one.style == "line" else one for one in series("median_us", lambda _: "")]
    return Panels("", [by_size, replace(by_size, title="Accuracy and speed", x=time, series=dots)])
