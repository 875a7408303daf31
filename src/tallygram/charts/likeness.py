"""Charts of what is alike: heat maps, trees and maps of texts from `compare`, and maps and networks of words."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from tallygram.charts import axes
from tallygram.charts.description import MOST_SERIES, Branch, Cell, Graph, HeatMap, Map, Point, Series, Tree
from tallygram.charts.wording import joined, short_names
from tallygram.core.arrays import Floats
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.reading.files.paths import natural_order

MOST_TEXTS = 2000
MOST_LEAVES = 500
_LONGEST_WORD = 24


def similarity(table: pl.DataFrame, *, clustered: bool = False) -> HeatMap | Graph:
    """A heat map or, of several orders, a line for each of the closest pairs."""
    table = _told_apart(table)
    if clustered:
        tree = dendrogram(table)
        names = pl.Series([cell.row["a"] for cell in tree.cells], dtype=table["a"].dtype)
        return _heat_map(table, names, names, tree)
    if "n" in table.columns:
        return _by_order(table)
    table = table.filter(pl.col("b").is_not_null() | pl.col("similarity").is_not_null())
    rows, columns = (table[side].unique().sort() for side in "ab")
    if rows.is_in(columns.implode()).any() or table.height == 1:
        rows = columns = pl.concat([rows.cast(columns.dtype), columns]).unique().sort()
    _check_size(max(len(rows), len(columns)), MOST_TEXTS, "heat map")
    return _heat_map(table, _in_natural_order(rows), _in_natural_order(columns))


def _documents(table: pl.DataFrame) -> pl.DataFrame:
    """The ``name`` and ``row`` of each text, if the texts are documents."""
    if not {"a_row", "b_row"} <= set(table.columns):
        return pl.DataFrame(schema={"name": table["a"].dtype, "row": pl.Int64})
    return pl.concat(table.select(name=side, row=f"{side}_row") for side in "ab").unique()


def _told_apart(table: pl.DataFrame) -> pl.DataFrame:
    """Charts know texts by their names, so those that documents share get each one's row."""
    if (shared := _documents(table).filter(pl.col("name").is_duplicated())["name"]).is_empty():
        return table
    return table.with_columns(
        pl.when(pl.col(side).is_in(shared.implode()))
        .then(pl.format("{} (row {})", side, f"{side}_row"))
        .otherwise(side)
        .alias(side)
        for side in "ab"
    )


def _check_size(count: int, most: int, kind: str) -> None:
    if count > most:
        raise LimitError(f"A {kind} shows at most {most:,} texts, not {count:,}; group them with {spell('by')}.")


def _in_natural_order(names: pl.Series) -> pl.Series:
    """Puts "2.txt" before "10.txt"."""
    if names.dtype != pl.String:
        return names
    return pl.Series(sorted(names, key=lambda name: natural_order(name or "")), dtype=pl.String)


def _heat_map(table: pl.DataFrame, rows: pl.Series, columns: pl.Series, tree: Tree | None = None) -> HeatMap:
    # The extra row and column take the pairs of texts that are not shown.
    values = np.full((len(rows) + 1, len(columns) + 1), np.nan)
    first, second = (
        table[side].replace_strict(names, range(len(names)), default=-1, return_dtype=pl.Int64).to_numpy()
        for side, names in (("a", rows), ("b", columns))
    )
    if rows.equals(columns):
        values[second, first] = table["similarity"].to_numpy()
    values[first, second] = table["similarity"].to_numpy()
    return HeatMap("Similarity", short_names(rows), short_names(columns), values[:-1, :-1], "{:.2f}".format, tree=tree)


def _by_order(table: pl.DataFrame) -> Graph:
    closest = table.drop_nulls("similarity").select("a", "b").unique(maintain_order=True).head(MOST_SERIES)
    names = short_names([*closest["a"], *closest["b"]], 28)
    parts = closest.join(table, on=["a", "b"], nulls_equal=True, maintain_order="left_right").partition_by("a", "b")
    series = [
        Series(
            joined(names[place], "–", names[place + len(parts)]),
            [Point(n, value, f"{value:.2f}") for n, value in part.select("n", "similarity").drop_nulls().rows()],
        )
        for place, part in enumerate(parts)
    ]
    x = axes.linear("N-gram length", min(table["n"], default=1), max(table["n"], default=2), whole=True)
    y = axes.linear("Similarity", min([0, *table["similarity"].drop_nulls()]), 1, padded=True)
    return Graph("Similarity by n-gram order", x, y, series)


def dendrogram(table: pl.DataFrame) -> Tree:
    from scipy.cluster.hierarchy import leaves_list

    from tallygram.stats.likeness.clustering import ward_linkage

    table = _told_apart(table)
    names, links = ward_linkage(table)
    _check_size(len(names), MOST_LEAVES, "tree")
    order = leaves_list(links)
    places, heights, branches = np.argsort(order).tolist(), [0.0] * len(names), []
    for left, right, height, _ in links.tolist():
        one, other = int(left), int(right)
        branches.append(Branch((places[one], places[other]), (heights[one], heights[other]), height))
        places.append((places[one] + places[other]) / 2)
        heights.append(height)
    leaves = [names[place] for place in order.tolist()]
    distance = axes.linear("Distance (Ward's method)", 0, max(heights) or 1)
    labels, colours, cells = _marks(table, leaves, 44)
    return Tree("Which texts go together", labels, branches, distance, colours, cells)


def text_map(table: pl.DataFrame) -> Map:
    from tallygram.stats.likeness.clustering import plane

    table = _told_apart(table)
    names, points = plane(table)
    labels, colours, cells = _marks(table, names, 28)
    return Map("Map of the texts", labels, points, colours, cells)


def _marks(table: pl.DataFrame, names: Sequence[object], most: int) -> tuple[list[str], list[int | None], list[Cell]]:
    """Each text's label, colour and cell. The value that gives a colour is spelled out too, for print in grey."""
    own = [column for column in ("", "_row", "_label", "_colour") if f"a{column}" in table]
    sides = (table.select(pl.col(side + column).alias(f"a{column}") for column in own).unique("a") for side in "ab")
    found = {row["a"]: row for side in sides for row in side.iter_rows(named=True)}
    rows = [found[name] for name in names]
    labels, colours = short_names((row.get("a_label", row["a"]) for row in rows), most), _colours(names)
    if "a_colour" in table:
        values = short_names((row["a_colour"] for row in rows), _LONGEST_WORD)
        numbers = {value: number for number, value in enumerate(sorted(set(values)))}
        colours = [numbers[value] for value in values]
        labels = [
            text if text == value else joined(text, "·", value) for text, value in zip(labels, values, strict=True)
        ]
    return labels, colours, [Cell(row, "a") for row in rows]


def _colours(names: Sequence[object]) -> list[int | None]:
    """Names that share what stands before an underscore or a slash, as in ``Austen_Emma``, share a colour."""
    starts = [str(name).replace("/", "_").partition("_")[0] for name in names]
    shared = [start for start, count in Counter(starts).items() if 1 < count < len(names)]
    return [shared.index(start) if start in shared else None for start in starts]


def word_map(places: pl.DataFrame, chosen: int = 0) -> Map:
    """From the table of `WordSpace.map`. The first ``chosen`` words stand out."""
    places = places.drop_nulls(["x", "y"])
    points: Floats = places.select("x", "y").to_numpy()
    colours = [1 if rank < chosen else None for rank in range(places.height)]
    cells = [Cell(row, "word") for row in places.iter_rows(named=True)]
    return Map("Word map", short_names(places["word"], _LONGEST_WORD), points, colours, cells, is_ranked=True)


def network(table: pl.DataFrame, node: str | None = None) -> Map | None:
    """From the table of `network`. The node stands out, or else each connected group of words has a colour."""
    from tallygram.stats.collocation.networks import layout

    if table.is_empty():
        return None
    cells: dict[str, Cell] = {}
    for row in table.iter_rows(named=True):
        for side in ("source", "target"):
            cells.setdefault(row[side], Cell(row, side))
    places = {word: place for place, word in enumerate(cells)}
    ends = [(places[source], places[target]) for source, target in table.select("source", "target").rows()]
    points, components = layout(np.array(ends), len(places))
    colours = components.tolist() if node is None else [1 if word == node else None for word in places]
    edges = [(*pair, weight) for pair, weight in zip(ends, table["weight"] / table["weight"].max(), strict=True)]
    note = "A line joins two words that are often near each other; the thicker, the stronger."
    names = short_names(places, _LONGEST_WORD)
    return Map("Collocation network", names, points, colours, list(cells.values()), edges=edges, note=note)
