"""Which cells equal a typed value, or lie in a typed range, as numbers, dates, months or text."""

import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

import polars as pl

from tallygram.core.errors import ChoiceError, OptionError
from tallygram.core.notes import Notes
from tallygram.metadata.calendars import MONTHS, numbered
from tallygram.metadata.cells import NO_DATE, may_be_value, spelled
from tallygram.metadata.dates import is_date_name, read_dates, undoubted
from tallygram.metadata.numbers import are_digits, read_numbers

MISSING_GROUP = "(none)"
_RANGE = re.compile(r"([<>]=?|!=)\s*(.+)|(.*?)\s*\.\.\s*(.*)|(\d+)\s*[-–]\s*(\d+)")
_YEAR = re.compile(r"[0-9]{4}")
_PERIOD = re.compile(r"[0-9]{4}(?:-[0-9]{2}){0,2}")


class _Bound(NamedTuple):
    """What a typed value may stand for. A year, a month or a day is a period, from ``start`` to before ``stop``."""

    number: float | None
    month: int | None
    start: datetime | None
    stop: datetime | None


def _bound(value: str) -> _Bound | None:
    if not may_be_value(value):
        month = MONTHS.get(value.lower())
        return _Bound(None, month, None, None) if month else None
    cell = pl.Series(value, [value])
    number = float(value) if value.isascii() and value.isdigit() else read_numbers(cell).item()
    if number is not None and not _YEAR.fullmatch(value):
        return _Bound(number, None, None, None)
    if number is not None:
        year = min(max(int(number), 1), 9998)
        return _Bound(number, None, datetime(year, 1, 1), datetime(year + 1, 1, 1))
    try:
        start = read_dates(cell).cast(pl.Datetime("us")).item()
    except ChoiceError as error:
        raise OptionError(f"{value} may have the day or the month first; write it like 2024-01-31.") from error
    if start is None:
        return None
    if ":" in value:
        stop = start + timedelta(seconds=1e-6 if re.search(r":\d\d\.\d", value) else 60 ** (value.count(":") == 1))
    elif len(re.findall(r"\d+|[^\W\d]{3,}", value)) == 2:
        stop = (start + timedelta(31)).replace(day=1)
    else:
        stop = start + timedelta(1)
    return _Bound(None, None, start, stop)


class Comparable:
    """A column, read as text, numbers, dates or months as each comparison needs.

    Cells that cannot be compared are named: at once, or else in ``notes``, where the column is one of many batches.
    """

    def __init__(self, column: pl.Series, notes: Notes | None = None) -> None:
        self._column, self._is_text, self._notes = column, column.dtype == pl.String, notes
        self._has_named = False
        self._nothing = pl.repeat(False, len(column), eager=True)

    @cached_property
    def _text(self) -> pl.Series:
        return spelled(self._column)

    @cached_property
    def _numbers(self) -> pl.Series | None:
        if self._is_text:
            return read_numbers(self._column if are_digits(self._column) else undoubted(self._column))
        # Through text, a 32-bit 0.1 becomes the 0.1 that is typed.
        column = self._text if self._column.dtype == pl.Float32 else self._column
        return column.cast(pl.Float64) if self._column.dtype.is_numeric() else None

    @cached_property
    def _dates(self) -> pl.Series | None:
        if self._column.dtype == pl.Date or self._column.dtype == pl.Datetime:
            return (
                self._column.cast(pl.Datetime("us"))
                if self._column.dtype == pl.Date
                else self._column.dt.replace_time_zone(None)
            )
        if self._is_text and self._column.str.contains(r"[0-9]\D+[0-9]|\p{L}\W+[0-9]").any():
            return read_dates(self._column).cast(pl.Datetime("us"))
        return None

    def spelled_as(self, values: Sequence[str]) -> pl.Series:
        """Which cells are the very text of one of these. An empty one stands for a blank."""
        found = self._text.is_in(values).fill_null(False)
        return found | self._column.is_null() if "" in values else found

    def any_of(self, values: Sequence[str]) -> pl.Series:
        """Which cells equal one of these values, or lie in one of these ranges."""
        wanted = pl.Series(values, dtype=pl.String).str.normalize("NFC").str.replace(r"^(-?\d+)\.0$", "${1}")
        text = self._text.str.normalize("NFC").str.replace(r"^(-?\d+)\.0$", "${1}")
        found = text.is_in(wanted.implode()).fill_null(False)
        if truths := [value.lower() for value in values if value.lower() in {"true", "false"}]:
            found |= text.str.to_lowercase().is_in(truths).fill_null(False)
        # Among dates, a word such as "undated" has become a blank.
        is_undated = self._column.dtype.is_temporal() and any(map(NO_DATE.match, values))
        if MISSING_GROUP in values or "" in values or is_undated:
            found |= self._column.is_null()
        for value in values:
            if _PERIOD.fullmatch(value) and self._is_dates_as_text:
                found |= self._equals(value)
            # Whole numbers go by their spelling, which keeps 007 from 7, and long identifiers apart.
            if not value.isdigit() or self._column.dtype.is_temporal():
                found |= self._by_value(value)
        return found

    @cached_property
    def _is_dates_as_text(self) -> bool:
        is_named = is_date_name(self._column.name) or self._column.name.lower() == "year"
        return is_named and self._is_text and not are_digits(self._column)

    def _by_value(self, value: str) -> pl.Series:
        if parts := _RANGE.fullmatch(value):
            if parts[1] == "!=":
                return ~self.any_of([parts[2]])
            if parts[1]:
                return self.compare(parts[1], parts[2]) if _bound(parts[2]) else self._nothing
            low, high = parts[3] or parts[5], parts[4] or parts[6]
            # With a hyphen it may as well be a month, or the name of a group such as 18-24.
            if parts[5] is None or (
                float(low) < float(high) and (self._column.dtype.is_numeric() or len(low) == len(high) == 4)
            ):
                ends = [(operator, end) for operator, end in ((">=", low), ("<=", high)) if end]
                if not ends or not all(_bound(end) for _, end in ends):
                    return self._nothing
                return self.compare(*ends[0]) & self.compare(*ends[-1])
        # Only a column of numbers or dates has other spellings of a value.
        return self._nothing if self._is_text else self._equals(value)

    def _equals(self, value: str) -> pl.Series:
        if _bound(value) is None:
            return self._nothing
        return (self._verdicts(">=", value) & self._verdicts("<=", value)).fill_null(False)

    def compare(self, operator: str, value: str) -> pl.Series:
        """``operator`` is ``<``, ``<=``, ``>`` or ``>=``. A cell that cannot be compared fails."""
        verdicts = self._verdicts(operator, value)
        if verdicts.has_nulls() and not self._has_named:
            self._has_named, notes = True, self._notes or Notes()
            cells = spelled(self._column.filter(verdicts.is_null()).unique()).fill_null("blanks")
            notes.add(
                f"Some values of {self._column.name!r} cannot be compared, so they are in no range: {{}}.", *cells
            )
            if self._notes is None:
                notes.tell()
        return verdicts.fill_null(False)

    def _verdicts(self, operator: str, value: str) -> pl.Series:
        bound = _bound(value)
        if bound is None:
            condition = f"{self._column.name}{operator}{value}"
            raise OptionError(f"{condition} needs a number, a month or a date such as 2024-01-31.")
        verdicts = []
        if bound.number is not None and self._numbers is not None:
            numbers = self._numbers
            if bound.start is not None and self._is_dates_as_text:
                # A spreadsheet's 45235 among other dates is no year.
                numbers = numbers.set((numbers > 9999).fill_null(False), None)
            verdicts.append(_compared(numbers, operator, bound.number))
        if bound.month is not None and self._is_text:
            verdicts.append(_compared(numbered(self._column, MONTHS), operator, bound.month))
        if bound.start is not None and self._dates is not None:
            edge = bound.start if operator in {">=", "<"} else bound.stop
            verdicts.append(self._dates >= edge if operator[0] == ">" else self._dates < edge)
        elif bound.number is None and bound.start is not None and self._numbers is not None:
            verdicts.append(_compared(self._numbers, operator, bound.start.year + (bound.start.month - 1) / 12))
        return pl.select(pl.coalesce(*verdicts, self._nothing.clear(len(self._column)))).to_series()


def _compared(values: pl.Series, operator: str, bound: Any) -> pl.Series:
    verdicts: pl.Series = {"<": values.lt, "<=": values.le, ">": values.gt, ">=": values.ge}[operator](bound)
    return verdicts
