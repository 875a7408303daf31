"""Fields that are still cells, and giving each the type that the whole input allows.

Whether "7" is a number depends on a "007" that may come in another batch. So a batch holds such cells as
`CELLS`, and they are typed only once the batches are joined.
"""

import re
from collections.abc import Sequence
from contextlib import suppress

import polars as pl

from tallygram.core.errors import ChoiceError
from tallygram.metadata.dates import DOUBT, counted_dates, is_date_name, read_dates
from tallygram.metadata.numbers import are_digits, as_numbers

# The type that marks a column as untyped cells. Casting strings to it and back copies nothing.
CELLS = pl.Binary
# What R, pandas and spreadsheets write for a missing number or date.
_MISSING = ["NA", "NaN", "nan", "NaT", "#N/A", "NULL", "null", "None"]
_ZERO_DATE = "0000-00-00"
# What people write where they have no date.
NO_DATE = re.compile(
    rf"(?i)^[\[(]?(?:[-–—?.]+|{_ZERO_DATE}|n/a|na|none|missing|tb[acd]|[nso]\.? ?[dfj]\.?|no date|(?:un|not )dated"
    r"|(?:date )?(?:un|not )(?:known|available|recorded|given|stated)|unk\.?|unclear|uncertain|illegible"
    r"|unbekannt|undatiert|ohne datum|inconnue?|sans date|desconocid[oa]|sin fecha|senza data|onbekend)[\])]?$"
)
_LONGEST_VALUE = 60
# A date such as 1/2/24, whose day and month could be either way round.
OPEN_ORDER = r"^[0-9]{1,2}[-/.] ?[0-9]{1,2}[-/.] ?[0-9]{2}"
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
    if (values := _values(cells)) is not None and (numbers := as_numbers(values)) is not None:
        return numbers if (dates := counted_dates(numbers)) is None else dates
    return dated(cells)


def _values(cells: pl.Series) -> pl.Series | None:
    """The cells less the marks for a missing value, or ``None`` if the first shows that they are words."""
    first = cells.first(ignore_nulls=True)
    if first is None or (first not in _MISSING and not may_be_value(str(first))):
        return None
    values = cells.set(cells.is_in(_MISSING).fill_null(False), None)
    return values if values.null_count() < len(values) else None


def may_be_value(cell: str) -> bool:
    return len(cell) <= _LONGEST_VALUE and bool(_VALUE_START.match(cell))


def dated(cells: pl.Series) -> pl.Series:
    """The column as dates, if it holds nothing else. If it stays text, its dates have the year first.

    Then any part of it can be read without the rest, which alone may show whether 1/2/2024 has the day first.
    """
    first = str(cells.first(ignore_nulls=True))
    if not (is_date_name(cells.name) or first in _MISSING or may_be_value(first) or NO_DATE.match(first)):
        return cells
    if are_digits(cells):
        return cells
    with suppress(ChoiceError):
        if (dates := _as_dates(cells)) is not None:
            return dates
        if is_date_name(cells.name) or _is_mostly_slashed_dates(cells):
            return _year_first(cells, None)
    return cells


def _is_mostly_slashed_dates(cells: pl.Series) -> bool:
    return 2 * cells.str.contains(r"^[0-9]{1,2}/[0-9]{1,2}/[0-9]{2}").sum() > cells.count()


def _as_dates(cells: pl.Series) -> pl.Series | None:
    """The column as dates, or ``None`` if that would lose or invent something.

    A bare year would be given a day, and a date such as "c. 1901" would lose its doubt.
    """
    others = cells.filter(~cells.str.contains(_DATE_SHAPE))
    is_blank = others.is_in(_MISSING) | others.str.contains(NO_DATE.pattern)
    blanks = [*others.filter(is_blank).unique(), _ZERO_DATE]
    values = cells.set(cells.is_in(blanks).fill_null(False), None)
    if not values.count():
        return None
    if not is_blank.all():
        numbers = as_numbers(values) if is_date_name(cells.name) and is_blank.any() else None
        return None if numbers is None else counted_dates(numbers)
    if not is_date_name(cells.name) and (values.str.contains(_VERSION).all() or _are_seasons(values)):
        return None
    if values.str.contains(r"^[0-9]{4}-[0-9]{2}-[0-9]{2}$").all():
        dates = values.str.to_date("%Y-%m-%d", strict=False)
    elif values.str.contains(DOUBT).any():
        return None
    else:
        dates = read_dates(values)
    return dates if dates.null_count() == values.null_count() else None


def _are_seasons(cells: pl.Series) -> bool:
    """Whether each is like 2010-11, a year and the next."""
    if not cells.str.contains(r"^[0-9]{4}[-/][0-9]{2}$").all():
        return False
    return ((cells.str.head(4).cast(pl.Int64) + 1) % 100 == cells.str.tail(2).cast(pl.Int64)).all()


def in_date_order(frame: pl.DataFrame, order: str) -> pl.DataFrame:
    columns = frame.select(pl.col(CELLS, pl.String).exclude("document", "source"))
    return frame.with_columns(_year_first(column, order) for column in columns)


def _year_first(column: pl.Series, order: str | None) -> pl.Series:
    """Respell dates such as 1/2/2024 with the year first, which leaves nothing to settle."""
    cells = trimmed(column)
    is_open = cells.str.contains(OPEN_ORDER).fill_null(False)
    if not is_open.any():
        return column
    dates = read_dates(cells.set(~is_open, None), order).cast(pl.String).str.replace(r"(?: 00:00:00)?\.0+$", "")
    doubts = cells.str.contains(DOUBT).replace_strict({True: "?", False: ""}, default="")
    return (dates + doubts).fill_null(cells).cast(column.dtype).rename(column.name)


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
