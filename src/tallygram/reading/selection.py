"""Applying conditions to batches as they stream past, with the result that the whole input would give."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from tallygram.core.notes import Notes
from tallygram.core.progress import Collector, notice, reporting
from tallygram.metadata.cells import CELLS, spelled, trimmed
from tallygram.metadata.conditions import Where, described
from tallygram.metadata.dates import is_date_name
from tallygram.metadata.fields import column_behind, conditions_on, field, match_name, rows_where
from tallygram.metadata.row_labels import Places
from tallygram.reading.documents import Documents

# Cells that can be read without the rest of their column: words, short numbers, ISO dates and codes such as A12.
_EVIDENT = r"^(?:\D*|-?[0-9]{1,4}|[0-9]{4}-[0-9]{2}-[0-9]{2}|[^\W\d]+[0-9]+)$"
_LONG_NUMBER = r"^[0-9]+$"


Values = dict[str, tuple[pl.Series, pl.Series]]
"""For some fields, each spelling in the whole input and its value."""


def filtered(
    batches: Iterable[Documents],
    where: Where,
    again: Callable[[], Iterable[Documents]] | None,
    values: Values,
    notes: Notes,
    places: Places,
    *,
    explain: bool,
) -> Iterator[Documents]:
    """The documents that meet the conditions, which are added to ``places``. A batch that lacks a field has none.

    Where a cell such as 1/2/2024 or 1,500 needs the rest of its column, the input is read ``again`` for that
    column, which is added to ``values``; a stream, which cannot be, is held in memory.
    """
    seen: dict[str, None] = {}
    read, kept, following = 0, 0, iter(batches)
    while (batch := next(following, None)) is not None:
        fields = batch.frame
        seen |= dict.fromkeys(fields.columns)
        conditions = conditions_on(fields.columns, where)
        names = [column_behind(condition.name, fields.columns) for condition in conditions]
        read += len(batch) - batch.continued
        if not all(names):
            places.add(np.empty(0, np.int64), read)
            continue
        compared = {str(name) for name, c in zip(names, conditions, strict=True) if _needs_values(name, *c)}
        for name in compared - values.keys():
            if _is_ambiguous(fields[name]):
                whole = chain([batch], rest := list(following)) if again is None else again()
                values[name] = _values(whole, name)
                following = iter(rest) if again is None else following
        if settled := [_looked_up(fields[name], *values[name]) for name in compared & values.keys()]:
            fields = fields.with_columns(settled)
            # Respell dates with the year first, since the rows that are kept may no longer show their order.
            dates = [column.cast(pl.String).cast(CELLS) for column in settled if column.dtype.is_temporal()]
            dates += [column.cast(batch.frame[column.name].dtype) for column in settled if column.dtype == pl.String]
            batch = replace(batch, fields=batch.frame.with_columns(dates))
        tested = [_evident(fields[name]) for name in dict.fromkeys(map(str, names))]
        rows = np.flatnonzero(rows_where(fields.with_columns(tested), where, notes))
        places.add(rows + read - len(batch), read)
        kept += len(rows)
        if len(rows):
            yield batch.take(rows)
    if explain and seen and not kept:
        rows_where(pl.DataFrame(schema=dict.fromkeys(seen, pl.String)), where)
        notice_none_kept(where)


def _needs_values(column: str | None, name: str, operator: str, value: str) -> bool:
    return match_name(name, [str(column)]) is None or any(map(str.isdigit, value)) or operator[:1] in "<>"


def _is_ambiguous(column: pl.Series) -> bool:
    """Whether some cell can be read only with the rest of its column."""
    if column.dtype not in (CELLS, pl.String) or column.name == "document":
        return False
    cells = trimmed(column)
    is_evident = cells.str.contains(_EVIDENT)
    return not (is_evident if is_date_name(column.name) else is_evident | cells.str.contains(_LONG_NUMBER)).all()


def _evident(column: pl.Series) -> pl.Series:
    """Cells are compared as text, so that their batch does not type them."""
    return trimmed(column) if column.dtype == CELLS else column


def _values(batches: Iterable[Documents], name: str) -> tuple[pl.Series, pl.Series]:
    """Each spelling in a field, and its value."""
    with reporting(Collector()):
        frames = (batch.frame for batch in batches)
        columns = [frame[found].unique() for frame in frames if (found := match_name(name, frame.columns))]
    are_cells = all(column.dtype != pl.String for column in columns)
    distinct = pl.concat([spelled(column).rename(name) for column in columns]).drop_nulls().unique().sort()
    values = field((distinct.cast(CELLS) if are_cells else distinct).to_frame(), name)
    return distinct, values


def _looked_up(column: pl.Series, spellings: pl.Series, values: pl.Series) -> pl.Series:
    return spelled(column).replace_strict(spellings, values, default=None, return_dtype=values.dtype)


def notice_none_kept(where: Where) -> None:
    notice(f"No document has {described(where)}; a summary by the field lists its values.")
