"""A chart's description as HTML and inline SVG. The browser draws the text, so every script comes out right.

Positions are percentages, so a chart fills any width while its labels keep their size.
"""

from collections.abc import Callable, Iterable
from itertools import groupby

import numpy as np
from markupsafe import Markup

from tallygram.charts.description import Band, Bars, Cell, Chart, Graph, HeatMap, Map, Panels, Stripes, Tree
from tallygram.views.map_layout import map_layout
from tallygram.views.markup import part
from tallygram.views.tables import CellLink, no_link

_MOST_MARKED_POINTS = 150
_MOST_LEVEL_NAMES = 8
Href = Callable[[Cell | None], str | None]


def panels(charts: Iterable[Chart | None], link: CellLink = no_link) -> Markup:
    """Charts side by side, as far as they fit. Each mark leads where ``link`` says that its cell does."""

    def href(cell: Cell | None) -> str | None:
        return None if cell is None else link(*cell)

    rows = []
    for kind, run in groupby(filter(None, charts), _kind):
        if kind is Panels:
            rows += [_group(chart, href) for chart in run]  # type: ignore[arg-type]
        else:
            drawn = [_panel(one, href) for chart in run for one in _sides(chart)]
            rows.append(part("panels", drawn, "whole" if kind is None else ""))
    return Markup().join(rows)


def _kind(chart: Chart) -> type | None:
    """Charts of one kind may share a row; ``None`` needs the whole width."""
    is_wide = isinstance(chart, Map | Stripes | Tree) or (isinstance(chart, HeatMap) and len(chart.columns) > 8)
    return None if is_wide else Panels if isinstance(chart, Panels) else object


def _group(chart: Panels, href: Href) -> Markup:
    return part("panels", [_panel(one, href) for one in chart.charts], "narrow" * (chart.columns > 2), chart.note)


def _sides(chart: Chart) -> list[Chart]:
    """Split bars that run both ways into a chart for each side, which reads better on a page."""
    if not isinstance(chart, Bars) or not chart.sides or not chart.bars:
        return [chart]
    longest = max(abs(bar.value) for bar in chart.bars)
    sides = [bar for bar in chart.bars if bar.value > 0], [bar for bar in chart.bars[::-1] if bar.value < 0]
    note = f"{chart.measure}. {chart.note}"
    return [
        Bars(title, bars, longest=longest, note=note) for title, bars in zip(chart.sides, sides, strict=True) if bars
    ]


def _panel(chart: Chart, href: Href) -> Markup:
    match chart:
        case Bars():
            longest = chart.longest or max((abs(bar.value) for bar in chart.bars), default=0) or 1
            body = part("bars", chart, longest, href)
        case Graph():
            body = _graph(chart, href)
        case Tree():
            body = part("tree", chart, href)
        case HeatMap():
            body = _heat_map(chart)
        case Stripes():
            body = part("stripes", chart, [_stripes_path(heights) for heights in chart.heights.tolist()])
        case Map():
            body = part("named_points", chart, map_layout(chart), href) if len(chart.points) else Markup()
        case Panels():
            return _group(chart, href)
    return part("panel", chart.title, body, chart.note)


def _graph(chart: Graph, href: Href) -> Markup:
    x, y, drawn = chart.x, chart.y, []
    for name, points, style in chart.series:
        placed = [point._replace(x=x.place(point.x), y=round(100 - y.place(point.y), 2)) for point in points]
        is_marked = style == "columns" or len(placed) <= _MOST_MARKED_POINTS
        drawn.append((name, style, placed, [point for point in placed if point.tip and is_marked]))
    width = 0 if x.scale == "log" else 80 * chart.step / ((x.high - x.low) or 1) / max(len(drawn), 1)
    is_slanted = x.scale == "names" and (len(x.ticks) > _MOST_LEVEL_NAMES or any(len(t) > 12 for _, t in x.ticks))
    bands = [
        Band(list(map(x.place, across)), *([round(100 - y.place(value), 2) for value in own] for own in heights))
        for across, *heights in chart.bands
    ]
    return part("graph", chart, drawn, bands, width, is_slanted, href)


def _heat_map(chart: HeatMap) -> Markup:
    """The shades span the values that there are, so that small differences show."""
    known = chart.values[~np.isnan(chart.values)]
    low, high = (known.min(), known.max()) if known.size else (0, 1)
    shades = (chart.values - low) / (high - low or 1) if chart.shades is None else chart.shades
    cells = [
        [
            None if np.isnan(value) else (chart.spell(value), int(6 + 94 * shade))
            for value, shade in zip(*row, strict=True)
        ]
        for row in zip(chart.values.tolist(), shades.tolist(), strict=True)
    ]
    return part("heat_map", chart, cells, chart.spell(low), chart.spell(high))


def _stripes_path(heights: list[float]) -> str:
    return "".join(f"M{at}.5 {50 - 45 * tall:.0f}v{90 * tall:.0f}" for at, tall in enumerate(heights) if tall)
