"""Charts as HTML and inline SVG. The browser draws their text, so every script that it knows comes out right.

Positions are percentages, so a chart fills any width while its labels keep their size.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from markupsafe import Markup

from tallygram.views.markup import number, part

WordLink = Callable[[str], str]
MOST_SERIES = 6
_MOST_MARKED_POINTS = 150
_MOST_NAMED_TICKS = 8


class Bar(NamedTuple):
    name: object
    value: float
    text: str
    href: str | None


def bars(
    rows: Iterable[tuple[object, float | None]],
    link: WordLink | None = None,
    *,
    spell: Callable[[float], str] = number,
    longest: float | None = None,
    colour: int = 0,
    names: bool = False,
) -> Markup:
    """A ranking of names and values. Unless they are ``names``, the labels are words of the corpus."""
    made = [
        Bar(name, abs(value), spell(value), link(str(name)) if link else None)
        for name, value in rows
        if value is not None
    ]
    return part("bars", made, longest or max((bar.value for bar in made), default=0) or 1, colour, names)


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: Sequence[tuple[float, str]]
    logarithmic: bool = False
    is_named: bool = False

    def place(self, value: float) -> float:
        """From 0 to 100."""
        scale = math.log if self.logarithmic else float
        span = scale(self.high) - scale(self.low)
        return round(100 * (scale(value) - scale(self.low)) / span, 2) if span else 50


def linear(
    title: str, low: float, high: float, spell: str = "{:,.10g}", *, whole: bool = False, padded: bool = False
) -> Axis:
    """An axis with round ticks. If ``padded``, it ends at one.

    >>> [text for _, text in linear("", 0, 0.23, "{:.0%}", padded=True).ticks]
    ['0%', '5%', '10%', '15%', '20%', '25%']
    """
    rough = (high - low) / 5 or 1
    power = 10 ** math.floor(math.log10(rough))
    step = max(next(power * factor for factor in (1, 2, 5, 10) if power * factor >= rough), whole)
    last = math.ceil(high / step - 1e-9) if padded else math.floor(high / step + 1e-9)
    values = [step * index for index in range(math.ceil(low / step), max(last, padded) + 1)]
    return Axis(title, low, values[-1] if padded else high, [(value, spell.format(value)) for value in values])


def shares(title: str, high: float) -> Axis:
    return linear(title, 0, max(high, 0.05), "{:.0%}", padded=True)


def named(title: str, names: Sequence[str]) -> Axis:
    """An axis whose places are 0, 1 and so on, with as many names as have room."""
    step = -(-len(names) // _MOST_NAMED_TICKS)
    return Axis(title, -0.5, len(names) - 0.5, list(enumerate(names))[step // 2 :: step], is_named=True)


def logarithmic(title: str, high: float) -> Axis:
    powers = [10**power for power in range(int(math.log10(high)) + 1)]
    names = [f"{10 ** (power % 3)}{['', 'k', 'M', 'G'][power // 3]}" for power in range(len(powers))]
    return Axis(title, 1, max(high, 2), list(zip(powers, names, strict=True)), logarithmic=True)


class Point(NamedTuple):
    x: float
    y: float
    tip: str | None = None
    href: str | None = None


class Series(NamedTuple):
    name: str
    points: Sequence[Point]
    style: str = "line"
    """``line``, ``dashed``, ``area`` or ``columns``."""


def plot(
    description: str, x: Axis, y: Axis, series: Sequence[Series], *, step: float = 1, tall: bool = False
) -> Markup:
    """Lines or columns. The columns of all series share a width of ``step`` on the x axis."""
    drawn = []
    for name, points, style in series:
        placed = [point._replace(x=x.place(point.x), y=round(100 - y.place(point.y), 2)) for point in points]
        marked = style == "columns" or len(placed) <= _MOST_MARKED_POINTS
        drawn.append((name, style, placed, [point for point in placed if point.tip and marked]))
    width = 0 if x.logarithmic else 80 * step / ((x.high - x.low) or 1) / max(len(series), 1)
    return part("plot", description, x, y, drawn, width, tall)


def strip(counts: Sequence[int], note: str) -> Markup:
    """How many matches fall into each of some equal stretches of the text."""
    return part("strip", counts, max(counts), note)


def heat_map(names: Sequence[object], cells: Sequence[Sequence[float | None]]) -> Markup:
    """A square of similarities. The shades span the values off its diagonal, so that small differences show."""
    others = [
        value
        for row, values in enumerate(cells)
        for column, value in enumerate(values)
        if row != column and value is not None
    ]
    return part("heat_map", names, cells, min(others, default=0), max(others, default=1))
