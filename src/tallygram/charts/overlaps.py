"""The charts of `overlap`."""

import polars as pl

from tallygram.charts import axes
from tallygram.charts.description import Bar, Bars, Cell, Graph, Point, Series
from tallygram.charts.wording import percent, short_names

_MOST_BARS = 20


def overlap(table: pl.DataFrame) -> Graph | Bars:
    """The curve of novelty, or else the documents that share most."""
    if "novelty" not in table.columns:
        most = table.drop_nulls("share").sort("share", descending=True, maintain_order=True).head(_MOST_BARS)
        named = zip(short_names(most["document"]), most.rows(named=True), strict=True)
        bars = [Bar(name, row["share"], Cell(row, "document")) for name, row in named]
        return Bars("Overlap", bars, "Share of the words", percent, longest=1)
    shares = table.select("n", "novelty").drop_nulls().rows()
    points = [Point(n, share, f"Runs of {n}: {percent(share)} new") for n, share in shares]
    x = axes.linear("Words in a run", min(table["n"], default=1), max(table["n"], default=2), whole=True)
    return Graph("Novelty", x, axes.shares("Share of the runs that are new", 1), [Series("", points)])
