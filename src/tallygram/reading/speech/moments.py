"""The dates and times of a chat's stamps, in whatever locale the phone wrote them."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import date
from functools import cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from tallygram.reading.files.starts import DATE

if TYPE_CHECKING:
    from babel import Locale

_DATE = re.compile(DATE)
_TIME = re.compile(r"(\d\d?)(?:[:.]| ?h ?)(\d\d)(?:[:.](\d\d))?")
_NOT_LETTERS = re.compile(r"[\s.,،:\[\]–\u200e\u200f\u061c-]+")
# Loading all of CLDR takes most of a second, so the languages of most phones with a 12-hour clock are tried first.
_LIKELY_LOCALES = ("en", "es", "ar", "hi", "zh", "zh_Hant", "ko", "ja", "de", "pt")
_YEAR_FIRST, _DAY_FIRST, _MONTH_FIRST = (0, 1, 2), (2, 1, 0), (2, 0, 1)
_FIRST_YEAR, _BUDDHIST_ERA = 2009, 543
_PERSIAN_YEARS, _PERSIAN_EPOCH = range(1388, 1430), date(622, 3, 20).toordinal()


class _Stamp(NamedTuple):
    day: str
    clock: tuple[int, ...]
    words: tuple[str, ...]
    """What may name the period of the day: the words after the time, those before it, and each of those."""


def moments(stamps: Sequence[str]) -> list[str | None]:
    """Each stamp in ISO 8601; or with day and month as they stand, where the chat does not settle their order."""
    parts = {stamp: found for stamp in dict.fromkeys(stamps) if (found := _parted(stamp))}
    is_24_hours = any(stamp.clock[0] > 12 for stamp in parts.values())
    locale = None if is_24_hours else _locale_of({stamp.words for stamp in parts.values() if stamp.words})
    days = list(dict.fromkeys(stamp.day for stamp in parts.values()))
    dates = dict(zip(days, _dates(days, locale), strict=True))
    spelled = {key: f"{dates[stamp.day]} {_time(stamp, locale)}" for key, stamp in parts.items()}
    return list(map(spelled.get, stamps))


def _parted(stamp: str) -> _Stamp | None:
    day = _DATE.search(stamp)
    if not day or not (time := _TIME.search(rest := stamp.replace(day[0], " "))):
        return None
    return _Stamp(day[0], tuple(map(int, time.groups("0"))), _words(rest[: time.start()], rest[time.end() :]))


@cache
def _words(before: str, after: str) -> tuple[str, ...]:
    return tuple(filter(None, map(_letters, [after, before, *reversed(before.split())])))


def _letters(words: str) -> str:
    return _NOT_LETTERS.sub("", words).casefold()


def _locale_of(words: set[tuple[str, ...]]) -> "Locale | None":
    """The first locale that has a period of the day for every stamp's words."""
    for locale in _locales() if words else ():
        if all(_periods(locale).keys() & found for found in words):
            return locale
    return None


def _locales() -> Iterator["Locale"]:
    from babel import Locale, localedata

    yield from map(Locale.parse, _LIKELY_LOCALES)
    yield from (Locale(name) for name in sorted(localedata.locale_identifiers()) if "_" not in name)


@cache
def _periods(locale: "Locale") -> dict[str, set[int]]:
    """The hours that each name for a period of the day stands for."""
    hours = {"am": set(range(12)), "pm": set(range(12, 24)), "midnight": {0}, "noon": {12}}
    for period, rules in locale.day_period_rules.get(None, {}).items():
        for first, stop in ((rule["from"] // 3600, rule["before"] // 3600) for rule in rules if "from" in rule):
            hours[period] = {hour % 24 for hour in range(first, stop if stop > first else stop + 24)}
    named: dict[str, set[int]] = {}
    for width in ("abbreviated", "wide"):
        for period, name in locale.day_periods["format"][width].items():
            # Where the night ends differs between the versions of CLDR that phones have.
            small_hours = range(4) if period.startswith("night") else ()
            named.setdefault(_letters(name), set()).update(hours.get(period, ()), small_hours)
    return named


def _time(stamp: _Stamp, locale: "Locale | None") -> str:
    hour, minute, second = stamp.clock
    periods = _periods(locale) if locale else {}
    if hours := next(filter(None, map(periods.get, stamp.words)), None):
        hour %= 12
        if hour not in hours and (hour + 12 in hours or min(hours) >= 12):
            hour += 12
    return f"{hour:02}:{minute:02}:{second:02}"


def _dates(days: Sequence[str], locale: "Locale | None") -> list[str]:
    numbers = [tuple(map(int, re.findall(r"\d+", day))) for day in days]
    if not numbers:
        return []
    first, _, last = numbers[0]
    if first in _PERSIAN_YEARS:
        return [str(_from_persian(*day)) for day in numbers]
    is_locales_way = last <= 31 and locale and locale.date_formats["short"].pattern.startswith("y")
    if first > 31 or is_locales_way or _is_year_first(numbers):
        orders = [_YEAR_FIRST]
    else:
        # No phone puts the month first between dots.
        orders = [_DAY_FIRST] if "." in days[0] else [_DAY_FIRST, _MONTH_FIRST]
    return _settled(numbers, orders) or [f"{one}/{other}/{_year(year)}" for one, other, year in numbers]


def _is_year_first(days: Sequence[tuple[int, ...]]) -> bool:
    """With a year of two digits, as in Basque and Nepali. Read day first, each day would fall in another year."""
    firsts, _, lasts = zip(*days, strict=True)
    is_possible = _year(min(firsts)) >= _FIRST_YEAR and max(lasts) <= 31 and list(days) == sorted(days)
    return is_possible and (list(lasts) != sorted(lasts) or len(set(lasts)) > len(set(firsts)) + 1)


def _from_persian(year: int, month: int, day: int) -> date:
    """Six months of 31 days come before those of 30, and eight years in 33 are leap years."""
    before = 365 * (year - 1) + (8 * year + 21) // 33 + 30 * (month - 1) + min(month - 1, 6)
    return date.fromordinal(_PERSIAN_EPOCH + before + day)


def _settled(days: Sequence[tuple[int, ...]], orders: Sequence[tuple[int, int, int]]) -> list[str] | None:
    """Messages come in order, so the right reading is the one with real dates that run backwards least often."""
    readings: dict[tuple[date, ...], int] = {}
    for year, month, day in orders:
        with suppress(ValueError):
            dates = tuple(date(_year(parts[year]), parts[month], parts[day]) for parts in days)
            readings[dates] = sum(later < earlier for earlier, later in pairwise(dates))
    best = [dates for dates, backwards in readings.items() if backwards == min(readings.values())]
    return list(map(str, best[0])) if len(best) == 1 else None


def _year(year: int) -> int:
    """Thai phones count Buddhist years, in which WhatsApp began in 2552."""
    if year < 100:
        year += 2500 if 52 <= year < 90 else 2000
    return year - _BUDDHIST_ERA if year >= 2552 else year
