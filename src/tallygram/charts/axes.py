"""Axes with their ticks: for numbers, shares, powers of ten, times and names."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import polars as pl

from tallygram.charts.wording import short_names

_MOST_TIME_TICKS = 7
_DAY = 86_400
# A step as Polars spells it, its length in seconds, and how its ticks read.
_TIME_STEPS = [
    *((f"{count}m", count * 60, "%H:%M") for count in (1, 5, 15)),
    *((f"{count}h", count * 3600, "%-d %b %H:%M") for count in (1, 3, 6, 12)),
    *((f"{count}d", count * _DAY, "%-d %b %Y") for count in (1, 2, 7, 14)),
    *((f"{count}mo", count * 30 * _DAY, "%b %Y") for count in (1, 3, 6)),
    *((f"{count}y", count * 365 * _DAY, "%Y") for count in (1, 2, 5, 10, 20, 50, 100, 200, 500, 2000)),
]


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    scale: Literal["linear", "log", "names"] = "linear"

    def place(self, value: float) -> float:
        """From 0 to 100."""
        scale = math.log if self.scale == "log" else float
        span = scale(self.high) - scale(self.low)
        return round(100 * (scale(value) - scale(self.low)) / span, 2) if span else 50


def linear(
    title: str, low: float, high: float, spell: str = "{:,.10g}", *, whole: bool = False, padded: bool = False
) -> Axis:
    """An axis with round ticks. If ``padded``, it starts and ends at one.

    >>> [text for _, text in linear("", 0, 0.23, "{:.0%}", padded=True).ticks]
    ['0%', '5%', '10%', '15%', '20%', '25%']
    """
    rough = (high - low) / 6 or abs(high) / 6 or 1
    power = 10 ** math.floor(math.log10(rough))
    step = max(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough), whole)
    if padded:
        first = math.floor(low / step + 1e-9)
        last = max(math.ceil(high / step - 1e-9), first + 1)
        low, high = first * step, last * step
    else:
        first, last = math.ceil(low / step - 1e-9), math.floor(high / step + 1e-9)
    values = [step * index for index in range(first, last + 1)] or [low]
    return Axis(title, low, high, [(value, spell.format(value)) for value in values])


def shares(title: str, high: float, low: float = 0) -> Axis:
    return linear(title, low, max(high, low + 0.05), "{:.0%}", padded=True)


def logarithmic(title: str, low: float, high: float) -> Axis:
    """
    >>> [text for _, text in logarithmic("", 1, 20_000).ticks]
    ['1', '10', '100', '1k', '10k']
    """
    high = max(high, 2 * low)
    powers = range(math.floor(math.log10(low)), math.floor(math.log10(high)) + 1)
    factors = (1, 2, 5) if high < 100 * low else (1,)
    values = [value for power in powers for factor in factors if low <= (value := factor * 10.0**power) <= high]

    def spell(value: float) -> str:
        thousands = min(max(int(math.log10(value) + 1e-9) // 3, 0), 3)
        return f"{value / 1000**thousands:.10g}{['', 'k', 'M', 'G'][thousands]}"

    return Axis(title, low, high, [(value, spell(value)) for value in values], "log")


def named(title: str, names: Sequence[object]) -> Axis:
    """An axis whose places are 0, 1 and so on."""
    return Axis(title, -0.5, max(len(names), 1) - 0.5, list(enumerate(short_names(names, 28))), "names")


def through(values: pl.Series) -> tuple[Axis, list[float]]:
    """The axis for a field's values, and the place of each. Numbers and times are to scale; the rest are names.

    >>> from datetime import date
    >>> [text for _, text in through(pl.Series([date(2023, 11, 5), date(2024, 10, 2)]))[0].ticks]
    ['Jan 2024', 'Apr 2024', 'Jul 2024', 'Oct 2024']
    """
    if values.n_unique() > 1 and not values.has_nulls():
        if values.dtype.is_numeric() and values.is_finite().all():
            places = values.cast(pl.Float64).to_list()
            return linear(values.name, min(places), max(places), "{:.10g}", whole=values.dtype.is_integer()), places
        if values.dtype in (pl.Date, pl.Datetime):
            times = values.cast(pl.Datetime) if values.dtype == pl.Date else values.dt.replace_time_zone(None)
            return _time_axis(times, _DAY if values.dtype == pl.Date else 0), times.dt.epoch("s").to_list()
    return named(values.name, values.to_list()), list(range(len(values)))


def _time_axis(times: pl.Series, shortest_step: int) -> Axis:
    ends = times.sort().gather([0, -1])
    low, high = ends.dt.epoch("s")
    least = max((high - low) / _MOST_TIME_TICKS, shortest_step)
    step, _, spelling = next((entry for entry in _TIME_STEPS if entry[1] >= least), _TIME_STEPS[-1])
    ticks = pl.datetime_range(ends.dt.truncate(step)[0], ends[1], step, eager=True)
    placed = zip(ticks.dt.epoch("s"), ticks.dt.to_string(spelling), strict=True)
    return Axis(times.name, low, high, [(at, text) for at, text in placed if at >= low])
