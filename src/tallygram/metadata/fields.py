"""Metadata fields: finding them by name, filtering by them and grouping by them."""

import unicodedata
from collections.abc import Container, Sequence
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ids
from tallygram.core.errors import OptionError, listing
from tallygram.core.notes import Notes
from tallygram.core.progress import notice
from tallygram.metadata.calendars import MONTHS, WEEKDAYS, numbered
from tallygram.metadata.cells import CELLS, dated, may_be_value, spelled, typed
from tallygram.metadata.comparing import MISSING_GROUP, Comparable
from tallygram.metadata.conditions import Condition, Where, conditions_of, spellings
from tallygram.metadata.dates import DOUBT, counted_dates, is_date_name, read_dates, undoubted
from tallygram.metadata.numbers import read_numbers

_YEARS = {"century": 100, "decade": 10, "year": 1}
_PERIODS = {"quarter": "1q", "month": "1mo", "week": "1w", "day": "1d"}
_HOURS = ("hour", "hour-of-day")
_UNITS = (*_YEARS, *_PERIODS, *_HOURS)
_NAMES = ("document", "source", "folder")


def folded(name: str) -> str:
    """A heading as it is compared: whatever its case, line breaks and double spaces."""
    return " ".join(unicodedata.normalize("NFC", name).casefold().split())


def match_name(name: str, names: Sequence[str]) -> str | None:
    """The one of ``names`` that a user means by ``name``: itself, or the same but for case and spacing."""
    if name in names:
        return name
    wanted = {folded(name), folded(name.replace("\\n", " "))}
    alike = [other for other in names if folded(other) in wanted]
    return alike[0] if len(alike) == 1 else None


def column_behind(name: str, columns: Sequence[str]) -> str | None:
    """The column that `field` takes: ``date`` for ``date:decade``, and ``user.name`` for ``name``."""
    if found := match_name(name, columns):
        return found
    if parts := _several(name, columns):
        return column_behind(parts[0], columns)
    if (unit := _unit(name)) is not None:
        return column_behind(name.rpartition(":")[0], columns) if unit else None
    inner = [column for column in columns if folded(column).endswith(f".{folded(name)}")]
    if not inner and "." in name:
        return match_name(name.partition(".")[2], columns)
    return inner[0] if len(inner) == 1 else None


def _several(name: str, columns: Sequence[str]) -> list[str]:
    """The fields that ``party,date:decade`` names; none if it is one field's name, or if a part is no field."""
    parts = [part.strip() for part in name.split(",")]
    is_several = len(parts) > 1 and not match_name(name, columns)
    return parts if is_several and all(column_behind(part, columns) for part in parts) else []


def _unit(name: str) -> str | None:
    """What follows the colon if that is a span of time, empty if it is not, and ``None`` if there is no colon."""
    _, colon, unit = name.rpartition(":")
    return None if not colon else folded(unit) if folded(unit) in _UNITS else ""


def field(meta: pl.DataFrame, name: str) -> pl.Series:
    """A field's values, or an error that lists the fields there are. Blanks are null, and dates are dates.

    ``date:century``, ``:decade`` and ``:year`` give years; ``:quarter``, ``:month``, ``:week`` and ``:day`` give the
    first day of each; ``:hour`` gives its start, and ``:hour-of-day`` 0 to 23. ``party,year`` gives text such as
    ``Whig, 1841``, which is blank if either is.
    """
    if parts := _several(name, meta.columns):
        columns = [field(meta, part) for part in parts]
        return pl.select(pl.concat_str(list(map(_as_text, columns)), separator=", ").alias(name)).to_series()
    found = column_behind(name, meta.columns)
    if found is None:
        units = f" (a date may be followed by :{', :'.join(_UNITS)})" if ":" in name else ""
        raise OptionError(f"There is no field {name!r}; choose from {listing(meta.columns)}{units}.")
    column = meta[found]
    if column.dtype == CELLS:
        column = typed(column.to_frame()).to_series()
    if column.dtype == pl.String and found not in _NAMES:
        column = dated(column.set(column.str.contains(r"^\s*$").fill_null(False), None))
    elif column.dtype.is_float():
        column = column.fill_nan(None)
    unit = None if match_name(name, [found]) else _unit(name)
    return _coarser(column, unit).rename(f"{found}:{unit}") if unit else column


def _coarser(column: pl.Series, unit: str) -> pl.Series:
    if column.null_count() == len(column):
        return column
    if column.dtype.is_numeric() and (dates := counted_dates(column)) is not None:
        column = dates
    if column.dtype.is_numeric() and unit in _YEARS:
        return (column // _YEARS[unit] * _YEARS[unit]).cast(pl.Int64, strict=False)
    dates = column
    if column.dtype == pl.String:
        # A bare year has no month.
        dates = read_dates(column if unit in _YEARS else undoubted(column).str.replace(r"^\d{4}$", ""))
    kinds = (pl.Datetime,) if unit in _HOURS else (pl.Date, pl.Datetime)
    if dates.dtype not in kinds or (dates.null_count() == len(dates) > column.null_count()):
        example = column.drop_nulls()[0]
        raise OptionError(f"The field {column.name!r} holds values such as {str(example)!r}, which have no {unit}.")
    if len(lost := column.filter(dates.is_null()).drop_nulls().unique(maintain_order=True)):
        notice(f"Taken as blank, since they have no {unit}: {column.name} {listing(lost.head(5))}.")
    if unit in _YEARS:
        return dates.dt.year().cast(pl.Int64) // _YEARS[unit] * _YEARS[unit]
    if unit in _HOURS:
        return dates.dt.truncate("1h") if unit == "hour" else dates.dt.hour().cast(pl.Int64)
    return dates.dt.date().dt.truncate(_PERIODS[unit])


def groupings(meta: pl.DataFrame, name: str) -> list[str]:
    """The coarser groupings, such as ``date:year``, that part a field's values in more than one group."""
    column = field(meta, name)
    is_year = column.dtype.is_integer() and column.is_between(1000, 2200).all()
    units = [*_YEARS, *_PERIODS] if column.dtype in (pl.Date, pl.Datetime) else ["century", "decade"] * is_year
    units += _HOURS * (column.dtype == pl.Datetime)
    values = column.drop_nulls().unique()
    if column.dtype == pl.String and (dates := order_of_text(values)) is not None and dates.dtype.is_temporal():
        # Dates stay text when one is vague, such as 2023 or c. 1901; each still has a year.
        units, values = [*_YEARS], dates.drop_nulls()
    return [f"{column.name}:{unit}" for unit in units if 1 < _coarser(values, unit).n_unique() < len(values)]


def matches(column: pl.Series, wanted: object) -> Bools:
    """Which rows equal ``wanted``, or any item of it. "1945" finds 1945, and "1939..1945" and ">1945" are ranges."""
    return Comparable(column).any_of(spellings(wanted)).to_numpy()


def conditions_on(columns: Sequence[str], where: Where) -> list[Condition]:
    return conditions_of(where, lambda name: column_behind(name, columns))


def rows_where(meta: pl.DataFrame, where: Where, notes: Notes | None = None) -> Bools:
    """Which rows meet every condition. Of several with ``=`` on one field, any will do."""
    by_field: dict[str, list[Condition]] = {}
    for condition in conditions_on(meta.columns, where):
        by_field.setdefault(match_name(condition.name, meta.columns) or folded(condition.name), []).append(condition)
    keep = np.ones(meta.height, np.bool_)
    for name, conditions in by_field.items():
        column = Comparable(field(meta, name), notes)
        values = {sign: [c.value for c in conditions if c.operator == sign] for sign in ("", "=", "==", "!=")}
        if values[""] or values["="] or values["=="]:
            keep &= (column.any_of(values["="]) | column.spelled_as(values["=="])).to_numpy()
        if values["!="]:
            keep &= ~column.any_of(values["!="]).to_numpy()
        for _, operator, value in conditions:
            if operator not in values:
                keep &= column.compare(operator, value).to_numpy()
    return keep


def groups(meta: pl.DataFrame, by: str) -> tuple[pl.Series, Ids]:
    """The values of a field in their order, a null last, and each document's place among them.

    By ``document``, each document is its own group, in input order.
    """
    column = field(meta, by) if meta.height else pl.Series(by, [], pl.String)
    if column.name == "document":
        return column, np.arange(meta.height, dtype=np.uint32)
    values = column.unique().sort(nulls_last=True)
    places = (column.rank("dense").fill_null(len(values)) - 1).to_numpy().astype(np.uint32)
    if meta.height and (parts := _several(by, meta.columns)):
        examples = np.unique(places, return_index=True)[1]
        keys = [values.is_null(), *(pl.Series(groups(meta, part)[1][examples]) for part in parts)]
    elif column.dtype == pl.String and (key := order_of_text(values)) is not None:
        keys = [key]
    else:
        return values, places
    named = pl.DataFrame({str(number): key for number, key in enumerate(keys)})
    order = named.select(pl.arg_sort_by(named.columns, nulls_last=True, maintain_order=True)).to_series()
    return values[order], order.arg_sort().to_numpy()[places]


def is_ordered(values: pl.Series) -> bool:
    """Whether the order that `groups` gave means something: that of the input, of numbers, of dates or of months."""
    if values.dtype != pl.String or values.name == "document" or order_of_text(values) is not None:
        return True
    # Names such as 1789-washington or chapter03 count if their first numbers ascend.
    numbers = values.drop_nulls().str.extract("([0-9]+)").cast(pl.Float64)
    return not numbers.has_nulls() and numbers.is_sorted() and numbers.n_unique() > 1


def order_of_text(values: pl.Series) -> pl.Series | None:
    """What to sort by, where most of the values are months, weekdays, numbers or dates."""
    filled = len(values) - values.null_count()
    readers: list[Any] = [lambda names, calendar=calendar: numbered(names, calendar) for calendar in (MONTHS, WEEKDAYS)]
    if values.name not in _NAMES and any(map(may_be_value, values.drop_nulls().gather_every(filled // 9 + 1))):
        is_dated = is_date_name(values.name) or values.str.contains(DOUBT).any()
        readers += [read_dates, read_numbers] if is_dated else [read_numbers, read_dates]
    return next((keys for read in readers if 2 * (keys := read(values)).count() > filled), None)


def condition_for(values: pl.Series, index: int) -> str:
    """The condition that selects just one of the values that `groups` gave."""
    value = spelled(values[index : index + 1]).item()
    if value is None:
        return f"{values.name}=="
    is_plain = values.dtype != pl.String or (value.isascii() and value.replace(" ", "_").isidentifier())
    is_plain &= value == value.strip() and value.lower() not in {"true", "false"} and not values.dtype.is_float()
    return f"{values.name}{'=' if is_plain else '=='}{value}"


def group_names(values: pl.Series) -> list[str]:
    """Group values as text, for column names and labels."""
    return _as_text(values).fill_null(MISSING_GROUP).to_list()


def _as_text(values: pl.Series) -> pl.Series:
    text = values.cast(pl.String)
    return text.str.replace(r"\.0+$", "") if values.dtype == pl.Datetime else text


def free_name(name: str, taken: Container[str]) -> str:
    """``name``, with underscores added until it is not among ``taken`` and Polars cannot take it for a pattern."""
    while name in taken or name == "*" or (name.startswith("^") and name.endswith("$")):
        name += "_"
    return name
