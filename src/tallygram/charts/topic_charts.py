"""Topics: their words, and their shares of groups or through time."""

import polars as pl

from tallygram.charts import axes
from tallygram.charts.description import Cell, Chart, Graph, HeatMap, Panels, Point, Series
from tallygram.charts.rankings import ranking
from tallygram.charts.wording import label, percent, short_names

_MOST_TOPICS, _MOST_GROUPS, _WORDS = 30, 60, 10
_NAME = pl.format("{}. {}", "topic", "label").alias("label")


def topic_chart(table: pl.DataFrame, *, is_grouped: bool = False) -> Chart | None:
    """The chart for whichever table `topics` gave."""
    if table.is_empty():
        return None
    count = table["topic"].drop_nulls().n_unique()
    note = f"The first {_MOST_TOPICS} of {count} topics." * (count > _MOST_TOPICS)
    table = table.filter(pl.col("topic").rank("dense") <= _MOST_TOPICS)
    if table.columns[1] == "word":
        return Panels("", list(map(_words, table.partition_by("topic"))), 3, note=note)
    table = table.with_columns(_NAME)
    if table.columns[0] == "topic":
        return None
    if is_grouped:
        return _by_group(table, note)
    main = table.unique("row", keep="first").group_by("topic", "label").len().sort("topic")
    return ranking(main, "label", "len", "Main topics", "Documents", most=_MOST_TOPICS, note=note)


def _words(rows: pl.DataFrame) -> Chart:
    title = f"Topic {rows['topic'][0]}: {percent(rows['share'][0])}"
    note = f"Coherence {rows['coherence'][0]:.2f}"
    return ranking(rows, "word", "weight", title, most=_WORDS, spell=lambda _: "", note=note)


def _by_group(table: pl.DataFrame, note: str) -> Chart | None:
    """A line for each topic through numbers and times; a heat map for other groups."""
    field = table.columns[0]
    is_scale = table[field].dtype.is_numeric() or table[field].dtype.is_temporal()
    if not (parts := table.drop_nulls(["share", field] if is_scale else "share").partition_by("topic")):
        return None
    names = [part["label"][0] for part in parts]
    if not is_scale:
        note += f" The first {_MOST_GROUPS} of {parts[0].height:,} groups." * (parts[0].height > _MOST_GROUPS)
        shares = pl.DataFrame([part["share"].alias(name) for part, name in zip(parts, names, strict=True)])
        groups = short_names(parts[0][field].head(_MOST_GROUPS))
        return HeatMap("Topics", groups, names, shares.head(_MOST_GROUPS).to_numpy(), percent, note=note.strip())
    x, places = axes.through(parts[0][field])
    graphs = []
    for part, name in zip(parts, names, strict=True):
        points = [
            Point(place, row["share"], f"{label(row[field], 80)}: {percent(row['share'])}", Cell(row, "share"))
            for place, row in zip(places, part.iter_rows(named=True), strict=True)
        ]
        y = axes.linear("Share", 0, max(0.05, *(point.y for point in points)), "{:.0%}", padded=True)
        graphs.append(Graph(name, x, y, [Series("", points, "area")]))
    return Panels("", graphs, 3, note=note)
