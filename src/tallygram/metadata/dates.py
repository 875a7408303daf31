"""Dates as people and programs spell them. The whole column settles whether the day or the month comes first."""

import re

import polars as pl

from tallygram.core.errors import asking
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.metadata.calendars import MONTHS, WEEKDAYS, numbered

# The clock is taken as written, whatever its zone.
_TIME = (
    r"(?:t|\bat |\bum |\b)(?<hour>[0-9]{1,2}):(?<minute>[0-9]{2})(?::(?<second>[0-9]{2}(?:\.[0-9]+)?))?"
    r"\s*(?:(?<half>[ap])\.?\s?m\b\.?)?\s*(?:z\b|ut?c?\b|gmt|[a-z]{1,3}[sde]t\b)?\s*(?:[+-][0-9:]{1,5}\b)?"
)
_FILLERS = rf"\b(?:{'|'.join(WEEKDAYS)}|of|the|del?)\b"
_NUMERIC = r"^(?<a>[0-9]{1,4})(?<mark>[-/.年]) ?(?<b>[0-9]{1,4})(?:[-/.月] ?(?<c>[0-9]{1,4}))?[月日]?$"
_NAMED = r"^(?:(?<a>[0-9]{1,4})\W*)?(?<month>\p{L}{3,})\W*(?<b>[0-9]{1,4})(?:\W+(?<c>[0-9]{2,4}))?$"
# As catalogues mark a date that is not certain: 1899?, [1899], c. 1901.
DOUBT = r"(?i)^\[?(?:circa|ca?|about|around|approx|um|vers|hacia)(?:[. ]+|([0-9]))|\(\?\)|[?\[\]~]"
_DATE_WORD = re.compile(r"\b(?:date|datum|fecha|timestamp)\b|\b(?:created|published) (?:at|on|time|utc)\b")
_EVENT = re.compile(r"(?i)(?:(?:first|last|when|time)[ _-]?)?(?:created|published)")
_COUNT_WORD = re.compile(r"\b(?:to date|count|total|days|years)\b")
# A two-digit year up to this is in the 2000s.
_LAST_SHORT_YEAR = 39
_DAY = 86_400_000_000
_SPREADSHEET_1970 = 25_569


def read_dates(cells: pl.Series, order: str | None = None) -> pl.Series:
    """Each cell's date, or null; with times, if any cell has one. A year or a month stands for its first day.

    ``order`` is ``dmy``, ``mdy`` or ``ymd``. Without it, a column that leaves the order open is refused.
    """
    days = cells.str.to_lowercase()
    time = None
    if days.str.contains(":", literal=True).any():
        time = days.str.extract_groups(_TIME).struct.unnest()
        days = days.str.replace(_TIME, " ")
    distinct = days.drop_nulls().unique(maintain_order=True).rename(cells.name)
    found = _days(distinct, order)
    if not distinct.filter(found.is_not_null()).str.contains("[0-9]{4}").all():
        span = f"{1901 + _LAST_SHORT_YEAR} to {2000 + _LAST_SHORT_YEAR}"
        notice(f"Two-digit years in {cells.name!r} are taken for {span}; write any others in full.")
    dates = days.replace_strict(distinct, found, default=None, return_dtype=pl.Date).cast(pl.Date)
    if time is None:
        return dates
    hour, minute, second = (pl.col(name).cast(pl.Float64).fill_null(0) for name in ("hour", "minute", "second"))
    hour = pl.when(pl.col("half").is_null()).then(hour).otherwise(hour % 12 + 12 * (pl.col("half") == "p"))
    since = time.select((1e6 * (3600 * hour + 60 * minute + second)).round().cast(pl.Int64)).to_series()
    return dates.cast(pl.Datetime("us")) + since.cast(pl.Duration("us")) if since.max() else dates


def undoubted(cells: pl.Series) -> pl.Series:
    return cells.str.replace_all(DOUBT, "${1}").str.strip_chars()


def _days(spelled: pl.Series, order: str | None) -> pl.Series:
    """The dates of distinct spellings in lower case, with no times. ``a``, ``b`` and ``c`` are the numbers in each."""
    tidy = undoubted(spelled).str.replace_all(_FILLERS, "").str.replace(r"([0-9])(?:st|nd|rd|th|er)\b", "${1}")
    tidy = tidy.str.strip_chars(" ,.-\u00a0\u202f").str.replace(r"^([0-9]{4})$", "${1}-01")
    # Spreadsheets show a month as Jan-24.
    tidy = tidy.str.replace(r"^(\p{L}{3,4})-([0-9]{2})$", "1 ${1} ${2}")
    if tidy.str.contains("q", literal=True).any():
        tidy = tidy.str.replace(r"^(q[1-4])\W*([0-9]{4})$", "${2}${1}").str.replace(r"^([0-9]{4})\W*q", "${1}-q")
        tidy = tidy.str.replace_many({"-q1": "-01", "-q2": "-04", "-q3": "-07", "-q4": "-10"})
    a, b, c = (pl.col(name) for name in "abc")

    def is_year(part: pl.Expr) -> pl.Expr:
        return (part.str.len_bytes() == 4).fill_null(False)

    named = tidy.str.extract_groups(_NAMED).struct.unnest()
    named = named.with_columns(month=numbered(named["month"], MONTHS))
    month = pl.col("month")
    in_words = (
        pl.when(a.is_null() & c.is_null() & is_year(b))
        .then(_date(b, month, pl.lit(1)))
        .when(a.is_null())
        .then(_date(c, month, b))
        .when(c.is_null())
        .then(pl.when(is_year(a)).then(_date(a, month, b)).otherwise(_date(b, month, a)))
    )
    numeric = tidy.str.extract_groups(_NUMERIC).struct.unnest()
    is_dotted = pl.col("mark") == "."
    # Neither 2020.5 nor 1.2.10 is a date.
    is_number = is_dotted & (c.is_null() | (~is_year(a) & ~is_year(c) & ((a + b).str.len_bytes() < 4)))
    numeric = numeric.select(pl.when(~is_number).then(pl.all()))
    year_first = pl.when(is_year(a)).then(_date(a, b, c.fill_null("1")))
    plain = year_first.when(c.is_null() & is_year(b)).then(_date(b, a, pl.lit(1)))
    readings = numeric.select(dmy=_date(c, b, a), mdy=_date(c, a, b), ymd=_date(a, b, c))
    readings = readings.select(pl.when(~numeric.select(is_year(a)).to_series()).then(pl.all()))
    is_continental = (numeric["mark"].drop_nulls() == ".").all()
    chosen = readings[order or _order(readings, spelled, is_continental=is_continental)]
    return numeric.select(plain).to_series().fill_null(chosen).fill_null(named.select(in_words).to_series())


def _date(year: pl.Expr, month: pl.Expr, day: pl.Expr) -> pl.Expr:
    number, digits = year.cast(pl.Int64), year.str.len_bytes()
    century = pl.when(digits == 4).then(0).when(digits == 2).then(1900 + 100 * (number <= _LAST_SHORT_YEAR))
    parts = [part.cast(pl.Int64).cast(pl.String) for part in (number + century, month, day)]
    return pl.concat_str(parts, separator="-").str.to_date("%Y-%m-%d", strict=False)


def _order(readings: pl.DataFrame, spelled: pl.Series, *, is_continental: bool) -> str:
    """The order that some date requires, as 25/1/2024 does. Dates with dots (``is_continental``) default to dmy."""
    day_first, month_first = readings["dmy"], readings["mdy"]
    only_day = spelled.filter(day_first.is_not_null() & month_first.is_null())
    only_month = spelled.filter(month_first.is_not_null() & day_first.is_null())
    either = spelled.filter(day_first != month_first)
    if bool(len(only_day)) != bool(len(only_month)):
        return "dmy" if len(only_day) else "mdy"
    if len(only_day):
        cause = f"has both {only_day[0].strip()} and {only_month[0].strip()}; mend it, or"
    elif len(either) and not is_continental:
        cause = f"does not show whether {either[0].strip()} has the day or the month first;"
    else:
        return "dmy"
    ways = f"{spell('date_order', 'dmy')} or {spell('date_order', 'mdy')}"
    raise asking(f"The field {spelled.name!r} {cause} give {ways}.", date_order=["dmy", "mdy"])


def is_date_name(name: str) -> bool:
    """True of ``pubDate``, ``created_at`` and ``published``; not of ``copies_published`` or ``sales_to_date``."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)).lower()
    is_named = _DATE_WORD.search(words) or _EVENT.fullmatch(name.rpartition(".")[2].strip())
    return bool(is_named) and not _COUNT_WORD.search(words)


def counted_dates(numbers: pl.Series) -> pl.Series | None:
    """The dates of a column that is named for them but holds 20240131, a spreadsheet's days or Unix time."""
    if not is_date_name(numbers.name) or numbers.null_count() == len(numbers):
        return None
    if numbers.is_between(10_000_101, 29_991_231).all():
        dates = numbers.cast(pl.Int64).cast(pl.String).str.to_date("%Y%m%d", strict=False)
        return dates if dates.null_count() == numbers.null_count() else None
    # The plausible range, the value at 1970 and the microseconds in a unit: of days, seconds and milliseconds.
    for low, high, zero, unit in ((1e4, 8e4, _SPREADSHEET_1970, _DAY), (1e8, 4e9, 0, 1e6), (1e11, 4e12, 0, 1e3)):
        if numbers.is_between(low, high).all():
            seconds = ((numbers.cast(pl.Float64) - zero) * (unit / 1e6)).round().cast(pl.Int64)
            times = (seconds * 1_000_000).cast(pl.Datetime("us"))
            return times if (seconds % 86_400).max() else times.cast(pl.Date)
    return None
