"""The columns that say which group or document each row of a table describes."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Ints
from tallygram.metadata.fields import free_name


class Places:
    """Where the documents that a filter kept stand in the input. It grows as a stream is read.

    Tables are made with the kept documents' own numbers, and pass through `in_input` on their way to the user.
    """

    def __init__(self, within: "Places | None" = None) -> None:
        self.within = within
        """Those of an earlier filter, if this one was given only what that kept."""
        self.read = self.kept = 0
        self._rows: Ints = np.empty(0, np.int64)

    @property
    def rows(self) -> Ints:
        return self._rows[: self.kept]

    def add(self, rows: Array, read: int) -> "Places":
        """Of the first ``read`` documents, these too were kept. Those met before, as in a second pass, are skipped."""
        rows = rows[rows >= self.read]
        if (end := self.kept + len(rows)) > len(self._rows):
            self._rows = np.resize(self._rows, end + self.kept)
        self._rows[self.kept : end] = places_of(self.within, rows)
        self.kept, self.read = end, max(self.read, read)
        return self


def places_of(places: Places | None, rows: Array) -> Array:
    return rows if places is None else places.rows[rows]


def in_input(table: pl.DataFrame, places: Places | None, name: str = "row") -> pl.DataFrame:
    """Turn a column of numbers among the kept documents into their places in the input."""
    return table if places is None else table.with_columns(pl.Series(name, places.rows).gather(table[name]))


def with_rows(table: pl.DataFrame, rows: Array | None = None, name: str = "row") -> pl.DataFrame:
    """End a table with its documents' numbers, from 0, since names may repeat. By default it has each in turn."""
    numbers = np.arange(table.height) if rows is None else rows.astype(np.int64, copy=False)
    return table.hstack([pl.Series(free_name(name, table.columns), numbers)])


def with_groups(table: pl.DataFrame, values: pl.Series, places: Array | None = None, at: int = 0) -> pl.DataFrame:
    """Put in each row's group under the field's name, and ``row`` if the groups are documents.

    ``values`` are those of `groups`. ``places`` gives each row's place among them; by default it has each in turn.
    """
    column = values if places is None else values.gather(places)
    table = table.insert_column(at, column.alias(free_name(values.name, table.columns)))
    return with_rows(table, places) if values.name == "document" else table


def renumbered(parts: Iterable[tuple[pl.DataFrame, int]], places: Places | None) -> Iterator[pl.DataFrame]:
    """Make ``row`` run on through the tables of consecutive batches, each given with how many documents it ends."""
    before = 0
    for table, documents in parts:
        yield in_input(table.with_columns(table["row"] + before) if before else table, places)
        before += documents
