"""Fields that are still cells, and giving each the type that the whole input allows.

Whether "7" is a number depends on a "007" that may come in another batch. So a batch holds such cells as
`CELLS`, and they are typed only once the batches are joined.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from tallygram.reading.choices import ChoiceError
from tallygram.reading.metadata.dates import counted_dates, is_date_name, read_dates
from tallygram.reading.metadata.numbers import as_numbers

# Turning strings into this type and back copies nothing.
CELLS = pl.Binary
# What R, pandas and spreadsheets write for a missing number or date.
_MISSING = ["NA", "NaN", "nan", "NaT", "#N/A", "NULL", "null", "None"]
_LONGEST_VALUE = 60
# A quick look, which spares most other columns the reading of dates.
_DATE_SHAPE = r"[0-9][-/.年] ?[0-9]{1,2}[-/.月]|^[0-9]{4}[-/][0-9]{2}$|^[0-9]{1,2}/[0-9]{4}$|\p{L}{3}\W+[0-9]"
_VALUE_START = re.compile(r"\W*[0-9]|[^\W\d_]{3,}\W*\s.*[0-9]{2}|\w{3}-[0-9]|Q[1-4]\W")
_VERSION = r"^[0-9]{1,2}\.[0-9]{1,2}\.[0-9]{2}$"


def as_cells(frame: pl.DataFrame) -> pl.DataFrame:
    return frame.with_columns(pl.col(pl.String).cast(CELLS))


def spelled(column: pl.Series) -> pl.Series:
    """A column as text. A whole number has no decimals, whether or not others in its batch had."""
    text = column.cast(pl.String)
    return text.str.strip_suffix(".0") if column.dtype.is_float() else text


def trimmed(cells: pl.Series) -> pl.Series:
    return cells.cast(pl.String).str.strip_chars().replace("", None)


def typed(frame: pl.DataFrame) -> pl.DataFrame:
    """Make numbers, dates or else trimmed text of the columns that are cells."""
    if CELLS not in frame.dtypes:
        return frame
    text = pl.col(CELLS).cast(pl.String).str.strip_chars()
    cells = frame.select(pl.when(text != "").then(text))
    return frame.with_columns(map(_typed, cells))


def _typed(cells: pl.Series) -> pl.Series:
    if cells.first(ignore_nulls=True) in {"true", "false"} and cells.drop_nulls().is_in(["true", "false"]).all():
        return cells == "true"
    if (values := _values(cells)) is None:
        return cells
    if (numbers := as_numbers(values)) is not None:
        return numbers if (dates := counted_dates(numbers)) is None else dates
    with suppress(ChoiceError):
        return cells if (dates := as_dates(values)) is None else dates
    return cells


def _values(cells: pl.Series) -> pl.Series | None:
    """The cells less the marks for a missing value, or ``None`` if the first shows that they are words."""
    first = cells.first(ignore_nulls=True)
    if first is None or (first not in _MISSING and not may_be_value(str(first))):
        return None
    values = cells.set(cells.is_in(_MISSING).fill_null(False), None)
    return values if values.null_count() < len(values) else None


def may_be_value(cell: str) -> bool:
    return len(cell) <= _LONGEST_VALUE and bool(_VALUE_START.match(cell))


def as_dates(cells: pl.Series) -> pl.Series | None:
    """The column as dates, if it holds nothing else. A bare year is no date, as its day would be made up."""
    values = _values(cells)
    if values is None or not values.str.contains(_DATE_SHAPE).all():
        return None
    if not is_date_name(cells.name) and (values.str.contains(_VERSION).all() or _are_seasons(values)):
        return None
    if values.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$").all():
        dates = values.str.to_date("%Y-%m-%d", strict=False)
    else:
        dates = read_dates(values)
    return dates if dates.null_count() == values.null_count() else None


def _are_seasons(cells: pl.Series) -> bool:
    """Whether each is like 2010-11, a year and the next."""
    if not cells.str.contains(r"^[0-9]{4}[-/][0-9]{2}$").all():
        return False
    return ((cells.str.head(4).cast(pl.Int64) + 1) % 100 == cells.str.tail(2).cast(pl.Int64)).all()


def in_date_order(frame: pl.DataFrame, order: str) -> pl.DataFrame:
    """Respell dates such as 1/2/2024 with the year first, which leaves nothing to settle."""
    columns = []
    for column in frame.select(pl.col(CELLS, pl.String).exclude("document", "source")):
        cells = trimmed(column)
        is_open = cells.str.contains(r"^[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{2}").fill_null(False)
        if is_open.any():
            dates = read_dates(cells.set(~is_open, None), order).cast(pl.String)
            columns.append(dates.str.replace(r"(?: 00:00:00)?\.0+$", "").fill_null(cells).cast(column.dtype))
    return frame.with_columns(columns)


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Join the metadata of several batches, whose fields may differ in number, type and case. Cells stay cells."""
    if len(frames) == 1:
        return frames[0]
    if not frames:
        return pl.DataFrame(schema={"document": pl.String, "source": pl.String})
    types: dict[str, set[pl.DataType]] = {}
    by_folded: dict[str, str] = {}
    aligned = []
    for frame in frames:
        own, renames = set(frame.columns), {}
        for name, dtype in frame.schema.items():
            known = by_folded.setdefault(name.strip().casefold(), name)
            if name not in types and known not in own:
                renames[name] = known
                own.add(known)
            types.setdefault(renames.get(name, name), set()).update([] if dtype == pl.Null else [dtype])
        aligned.append(frame.rename(renames) if renames else frame)
    mixed = {
        name: pl.String() if pl.String() in kinds else CELLS()
        for name, kinds in types.items()
        if len(kinds) > 1 and not all(kind.is_numeric() for kind in kinds)
    }
    if mixed:
        aligned = [
            frame.with_columns(
                (trimmed(column) if column.dtype == CELLS else spelled(column)).cast(mixed[column.name])
                for column in frame
                if column.name in mixed
            )
            for frame in aligned
        ]
    return pl.concat(aligned, how="diagonal_relaxed", rechunk=True)
