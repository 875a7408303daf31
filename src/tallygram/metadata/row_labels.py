"""The columns that say which group or document each row of a table describes."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from tallygram.core.arrays import Array
from tallygram.metadata.fields import free_name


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


def renumbered(parts: Iterable[tuple[pl.DataFrame, int]]) -> Iterator[pl.DataFrame]:
    """Make ``row`` run on through the tables of consecutive batches, each given with how many documents it ends."""
    before = 0
    for table, documents in parts:
        yield table.with_columns(table["row"] + before) if before else table
        before += documents
