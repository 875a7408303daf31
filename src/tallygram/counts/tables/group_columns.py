"""Laying out counts by group: a column for each group, or a row. Until then they travel as lists."""

from collections.abc import Iterator, Mapping

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints, offsets_from, owners
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.running.threads import slices
from tallygram.counts.grouping import GroupSums
from tallygram.metadata.fields import free_name, group_names
from tallygram.metadata.row_labels import with_groups

# A spreadsheet has room for no more.
MOST_COLUMNS = 16_000
MOST_CELLS = 1 << 29
_PART_CELLS = 1 << 21
# No field of a user's can have these names, since they hold a NUL.
_GROUPS, _COUNTS, _DOCUMENTS = _LISTS = "\0groups", "\0counts", "\0documents"


def as_lists(sums: GroupSums) -> pl.DataFrame:
    counts = sums.counts
    entries = pl.DataFrame(dict(zip(_LISTS, (counts.columns, counts.counts, sums.documents), strict=True)))
    entries = entries.with_columns(pl.Series("row", owners(counts.offsets)).set_sorted())
    return entries.group_by("row", maintain_order=True).all().drop("row")


def check_width(values: pl.Series, rows: int = 0) -> None:
    way_out = f"{spell('long', True)} gives a row for each group that has the n-gram"
    if len(values) > MOST_COLUMNS:
        raise LimitError(f"{values.name} has {len(values):,} values, too many for a column each; {way_out}.")
    if len(values) * rows > MOST_CELLS:
        raise LimitError(f"{rows:,} n-grams by {len(values):,} groups are too many cells; {way_out}.")


def wide(table: pl.DataFrame, values: pl.Series) -> Iterator[pl.DataFrame]:
    taken, names = {*table.columns, "n"}, []
    for name in group_names(values):
        names.append(free_name(name, taken))
        taken.add(names[-1])
    for rows in slices(table.height, max(_PART_CELLS // max(len(names), 1), 1)) or [slice(0, 0)]:
        part = table[rows]
        cells = np.zeros((len(names), part.height), np.int64)
        row_of = owners(offsets_from(part[_GROUPS].list.len().to_numpy()))
        cells[_entries(part, _GROUPS), row_of] = _entries(part, _COUNTS)
        yield part.drop(_LISTS).hstack(list(map(pl.Series, names, cells)))


def long(table: pl.DataFrame, values: pl.Series, lengths: Mapping[int, Ints]) -> pl.DataFrame:
    """Counts and shares are each group's own; ``lengths`` has the groups' sizes for each order."""
    rows = table.drop(_LISTS)[owners(offsets_from(table[_GROUPS].list.len().to_numpy()))]
    group, counts = _entries(table, _GROUPS), _entries(table, _COUNTS)
    order = np.searchsorted(list(lengths), rows["n"].to_numpy()) if "n" in rows.columns else 0
    shares = pl.Series(counts / np.stack(list(lengths.values()))[order, group])
    own: dict[str, Ints | pl.Series] = {"count": counts, "probability": shares, "log_probability": shares.log(2)}
    own["documents"] = _entries(table, _DOCUMENTS)
    rows = rows.with_columns(total="count", **{name: column for name, column in own.items() if name in rows.columns})
    return with_groups(rows, values.alias(free_name(values.name, ["n"])), group, at=rows.columns.index("count"))


def _entries(table: pl.DataFrame, name: str) -> Ints:
    return table[name].explode().drop_nulls().to_numpy()
