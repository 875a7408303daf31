"""A chart's description as a Matplotlib figure. Nothing here touches pyplot, so any thread can draw."""

import textwrap
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from tallygram.charts.description import Bars, Chart, Graph, HeatMap, Map, Panels, Stripes, Tree
from tallygram.plots import marks
from tallygram.plots.fonts import as_written
from tallygram.plots.look import Size, inches
from tallygram.plots.saving import ChartFigure

_PAINTERS: dict[type, Callable[[Any, Axes, marks.Palette], None]] = {
    Bars: marks.bars,
    Graph: marks.graph,
    Tree: marks.tree,
    HeatMap: marks.heat_map,
    Stripes: marks.stripes,
    Map: marks.named_points,
}
_NOTE_CHARACTERS_TO_AN_INCH = 15
_NARROWEST_PANEL = 2.5
_LOWEST_FIGURE = 3.0


def draw(
    chart: Chart,
    *,
    title: str | None = None,
    size: Size | str | None = None,
    greyscale: bool = False,
    on: Axes | None = None,
) -> Figure:
    chart = chart if title is None else replace(chart, title=title)
    if on is None:
        width, height = _natural_size(chart) if size is None else inches(size)
        if isinstance(chart, Panels) and height is None:
            chart = replace(chart, columns=min(chart.columns, max(int(width / _NARROWEST_PANEL), 1)))
        figure = ChartFigure((width, height or _height_at(chart, width)), layout="constrained")
        figure.chart, on = chart, figure.add_subplot()
        if chart.note:
            note = textwrap.fill(chart.note, int(_NOTE_CHARACTERS_TO_AN_INCH * figure.get_figwidth()))
            figure.supxlabel(note, x=0.01, ha="left", size=8, color=marks.GREY.muted)
    whole = on.get_figure(root=True)
    assert whole is not None
    _paint(chart, on, marks.GREY if greyscale else marks.COLOUR)
    as_written(whole)
    return whole


def _paint(chart: Chart, axes: Axes, palette: marks.Palette) -> None:
    if isinstance(chart, Panels):
        figure, place = axes.figure, axes.get_subplotspec()
        assert place is not None
        axes.remove()
        if chart.title:
            figure.suptitle(chart.title, x=0.01, ha="left", color=palette.ink, size=13)
        grid = place.subgridspec(*_grid(chart))
        for number, panel in enumerate(chart.charts):
            _paint(panel, figure.add_subplot(grid[number]), palette)
        return
    axes.set_title(chart.title, loc="left", color=palette.ink, fontsize=12)
    axes.tick_params(labelcolor=palette.ink, labelsize=9, length=0, which="both")
    axes.grid(color=palette.rule, linewidth=0.8)
    axes.set_axisbelow(True)
    axes.spines[:].set_visible(False)
    for axis in (axes.xaxis, axes.yaxis):
        axis.label.set_color(palette.muted)
    _PAINTERS[type(chart)](chart, axes, palette)


def _grid(chart: Panels) -> tuple[int, int]:
    count = max(len(chart.charts), 1)
    return -(-count // chart.columns), min(count, chart.columns)


def _height_at(chart: Chart, width: float) -> float:
    """Rows of names need their height at any width. Other charts keep their shape, as far as their labels allow."""
    natural_width, height = _natural_size(chart)
    if isinstance(chart, Bars | Tree | Stripes | Panels):
        return height
    return max(height * width / natural_width, _LOWEST_FIGURE)


def _natural_size(chart: Chart) -> Size:
    match chart:
        case Bars():
            return 6.4, 1.3 + 0.24 * max(len(chart.bars), 4)
        case Graph():
            names = len(chart.x.ticks) * (chart.x.scale == "names")
            return min(max(7.2, 2 + 0.15 * names), 14), 4.2 + (names > 6)
        case Tree():
            return 7.2, 1.4 + (0.2 if len(chart.leaves) <= 30 else 0.13) * len(chart.leaves)
        case HeatMap():
            return min(4.4 + 0.45 * len(chart.columns), 12), min(3 + 0.4 * len(chart.rows), 10.5)
        case Stripes():
            return 9, 1.3 + 0.4 * len(chart.names) + 1.1 * bool(chart.documents)
        case Map():
            width = min(max(len(chart.names) ** 0.5, 7.2), 20)
            return width, 0.8 * width
        case Panels():
            rows, columns = _grid(chart)
            height = max((_natural_size(panel)[1] for panel in chart.charts), default=2)
            return max(min(12.6 / chart.columns, 6) * columns, 6), 0.85 * height * rows
