"""Plots for language models."""

from collections.abc import Sequence

import polars as pl
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, PercentFormatter

from tallygram.plots.canvas import INK, MUTED, bars, new_axes, number


def tuning(table: pl.DataFrame) -> Figure:
    """Keystrokes saved against size and against speed, from the table of `LanguageModel.tune`."""
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    new_axes("Accuracy and size", "Megabytes (labels: minimum count)", "Keystrokes saved", on=left)
    new_axes("Accuracy and speed", "Median microseconds for a prediction", on=right)
    table = table.with_columns(pl.col("size") / 1e6)
    for (order,), rows in table.sort("order", "min_count").group_by("order", maintain_order=True):
        left.plot(rows["size"], rows["keystroke_savings"], marker="o", label=f"Order {order}")
        right.plot(rows["median_us"], rows["keystroke_savings"], marker="o", linestyle="")
        for size, saved, least in rows.select("size", "keystroke_savings", "min_count").rows():
            left.annotate(
                str(least), (size, saved), (0, 6), textcoords="offset points", color=MUTED, fontsize=7, ha="center"
            )
    chosen = table.filter("chosen")
    for axes, column in ((left, "size"), (right, "median_us")):
        axes.scatter(
            chosen[column], chosen["keystroke_savings"], 220, facecolors="none", edgecolors=INK, label="Chosen"
        )
    left.set_xscale("log")
    left.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    left.xaxis.set_major_formatter(number)
    left.xaxis.set_minor_formatter(NullFormatter())
    left.yaxis.set_major_formatter(PercentFormatter(1))
    left.legend(loc="lower right", frameon=False, fontsize=9)
    return figure


def suggestions(rows: Sequence[tuple[str, float]]) -> Figure:
    """Bars for what `LanguageModel.predict` returns."""
    return bars([word for word, _ in rows], [probability for _, probability in rows], "Suggestions", "Probability")
