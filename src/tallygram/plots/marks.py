"""Drawing each kind of chart on Matplotlib axes."""

import warnings
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from tallygram.charts.axes import Axis
from tallygram.charts.description import Band, Bars, Graph, HeatMap, Map, Stripes, Tree
from tallygram.charts.label_places import fitted, label_offsets
from tallygram.charts.wording import label
from tallygram.core.progress import notice
from tallygram.plots.fonts import as_written

_MOST_NAMED_TICKS = 60
_MOST_MARKED_POINTS = 100
_MOST_NUMBERED_SIDE = 24
_MOST_LABELS = 500
_LABEL_POINTS = 9
_POINTS_PER_INCH = 72
_LEADER_RINGS = 16
_NARROW_INCHES = 3.2
_FEWEST_BAR_PLACES = 4
_NUMBER_INCHES = 0.45


class Palette(NamedTuple):
    ink: str
    muted: str
    rule: str
    colours: Sequence[str]
    shades: Sequence[str]
    dashes: Sequence[Any] = ["-"] * 8
    markers: str = "o" * 8
    hatches: Sequence[str | None] = [None] * 8

    def colour(self, number: int | None) -> str:
        return self.ink if number is None else self.colours[number % len(self.colours)]


# Told apart by readers with any common colour blindness.
COLOUR = Palette(
    "#1f2933", "#66727f", "#e3e7eb",
    ("#1f6f8b", "#d9730d", "#5b8c3e", "#9b4f96", "#c23b3b", "#7a6a53", "#3d9bd1", "#444444"),
    ("#f7fafb", "#7fb6c8", "#1f6f8b", "#0b2c39"),
)  # fmt: skip
GREY = Palette(
    "#000000", "#555555", "#e4e4e4", ("#222222", "#8a8a8a") * 4, ("#fafafa", "#111111"),
    ("-", "--", ":", "-.", "--", "-", "-.", ":"), "os^DvPX*", (None, None, "////", "....", "xxxx", "--", "||", "oo"),
)  # fmt: skip


def bars(chart: Bars, axes: Axes, palette: Palette) -> None:
    places, values = range(len(chart.bars)), [bar.value for bar in chart.bars]
    axes.barh(places, values, color=[palette.colours[value < 0] for value in values], height=0.72)
    _name_ticks(axes, "y", [bar.name for bar in chart.bars], max(len(places), 1))
    axes.set(ylim=(max(len(places), _FEWEST_BAR_PLACES) - 0.4, -0.6), xlabel=chart.measure)
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:,.10g}"))
    axes.locator_params(axis="x", nbins=4, min_n_ticks=3)
    axes.grid(False, axis="y")
    if chart.sides and values:
        _legend(axes, [Patch(color=colour) for colour in palette.colours[:2]], chart.sides)


def graph(chart: Graph, axes: Axes, palette: Palette) -> None:
    width, keys = 0.8 * chart.step / max(len(chart.series), 1), []
    for number, (name, points, style) in enumerate(chart.series):
        x, y = np.array([point.x for point in points]), [point.y for point in points]
        colour, own = palette.colour(number), number % len(palette.colours)
        shift = (number + 0.5 - len(chart.series) / 2) * width * (style == "columns")
        band = chart.bands[number] if chart.bands else Band([], [], [])
        key: Any
        if band.middle:
            axes.plot(x, y, color=colour, lw=0.7, alpha=0.3)
            axes.fill_between(band.x, band.low, band.high, color=colour, alpha=0.18, lw=0)
            (key,) = axes.plot(band.x, band.middle, color=colour, ls=palette.dashes[own], lw=2)
        elif style == "columns":
            key = axes.bar(x + shift, y, width, color=colour, hatch=palette.hatches[own], hatchcolor="white")
        elif style == "rings":
            key = axes.scatter(x, y, 220, facecolors="none", edgecolors=palette.ink, clip_on=False)
        else:
            is_marked = len(points) == 1 or (len(points) <= _MOST_MARKED_POINTS and any(point.tip for point in points))
            dashes = {"dashed": "--", "dots": ""}.get(style, palette.dashes[own])
            marker = palette.markers[own] if is_marked else None
            (key,) = axes.plot(x, y, color=colour, ls=dashes, lw=1.6, marker=marker, ms=3.5, clip_on=False)
        if band.x and not band.middle:
            axes.vlines(np.add(band.x, shift), band.low, band.high, palette.ink if style == "columns" else colour, lw=1)
        keys += [(key, name)] * bool(name and points)
        for point in points:
            if point.label:
                axes.annotate(point.label, point[:2], (0, 6), textcoords="offset points", size=7, ha="center")
    _scale(axes, "x", chart.x)
    _scale(axes, "y", chart.y)
    axes.xaxis.grid(all(series.style != "columns" for series in chart.series))
    if keys:
        _legend(axes, *zip(*keys, strict=True))


def _legend(axes: Axes, keys: Sequence[Any], names: Sequence[str]) -> None:
    """Beside the chart if it would cover much of it, and under a narrow one."""
    is_large = sum(map(len, names)) > 70 or len(names) > 5
    place: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1)} if is_large else {}
    if axes.bbox.width < _NARROW_INCHES * axes.figure.dpi:
        place = {"loc": "upper center", "bbox_to_anchor": (0.5, 0), "borderaxespad": 4}
    axes.legend(keys, names, frameon=False, fontsize=8 if is_large else 9, **place)


def _scale(axes: Axes, which: str, axis: Axis) -> None:
    axes.set(**{f"{which}scale": "log" if axis.scale == "log" else "linear", f"{which}label": label(axis.title, 60)})
    if axis.scale == "names":
        _name_ticks(axes, which, [name for _, name in axis.ticks])
    else:
        getattr(axes, f"set_{which}ticks")([at for at, _ in axis.ticks], [text for _, text in axis.ticks])
    axes.set(**{f"{which}lim": (axis.low, axis.high)})
    axes.minorticks_off()


def _name_ticks(axes: Axes, which: str, names: Sequence[str], most: int = _MOST_NAMED_TICKS) -> None:
    places = range(0, len(names), -(-len(names) // most) or 1)
    is_crowded = which == "x" and max(map(len, names), default=0) * len(places) > 50
    slant = {"rotation": 45 if len(places) <= 30 else 90, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    shown, size = [names[place] for place in places], 9.0 if len(places) <= 30 else 7.0
    if which == "y" and places:
        # In a small figure the names shrink, so that they do not overlap.
        size = min(size, 0.85 * axes.bbox.height * _POINTS_PER_INCH / axes.figure.dpi / len(places))
    getattr(axes, f"set_{which}ticks")(places, shown, fontsize=size, **(slant if is_crowded else {}))


def tree(chart: Tree, axes: Axes, palette: Palette) -> None:
    _branches(chart, axes, palette)
    _scale(axes, "x", chart.distance)
    _name_ticks(axes, "y", chart.leaves, len(chart.leaves))
    for text, colour in zip(axes.get_yticklabels(), chart.colours, strict=True):
        text.set_color(palette.ink if palette is GREY else palette.colour(colour))
    axes.grid(False, axis="y")


def _branches(chart: Tree, axes: Axes, palette: Palette) -> None:
    forks = [
        [(heights[0], places[0]), (height, places[0]), (height, places[1]), (heights[1], places[1])]
        for places, heights, height in chart.branches
    ]
    axes.add_collection(LineCollection(forks, colors=palette.muted, linewidths=1.1, clip_on=False))
    axes.set(xlim=(0, chart.distance.high), ylim=(len(chart.leaves) - 0.5, -0.5))


def heat_map(chart: HeatMap, axes: Axes, palette: Palette) -> None:
    axes.grid(False)
    axes.set(xlabel=chart.axis_titles[0], ylabel=chart.axis_titles[1])
    _name_ticks(axes, "x", chart.columns)
    _name_ticks(axes, "y", chart.rows)
    if not chart.values.size:
        return
    colours = LinearSegmentedColormap.from_list("shades", list(palette.shades))
    shades, ends = (chart.values, (None, None)) if chart.shades is None else (chart.shades, (0, 1))
    image = axes.imshow(shades, colours, aspect="auto", interpolation="nearest", vmin=ends[0], vmax=ends[1])
    if chart.tree:
        _branches(chart.tree, beside := axes.inset_axes((1.01, 0, 0.16, 1)), palette)
        beside.set_axis_off()
    if chart.shades is None:
        scale = axes.figure.colorbar(image, ax=axes, shrink=0.6, pad=0.02)
        scale.ax.tick_params(labelsize=8, length=0, colors=palette.muted)
        scale.ax.set_frame_on(False)
    has_room = axes.bbox.width / len(chart.columns) >= _NUMBER_INCHES * axes.figure.dpi or chart.shades is not None
    if has_room and max(chart.values.shape) <= (
        _MOST_NUMBERED_SIDE // 2 if chart.shades is None else _MOST_NUMBERED_SIDE
    ):
        for row, column in np.argwhere(~np.isnan(chart.values)):
            colour = "white" if np.asarray(image.norm(shades[row, column])) > 0.5 else palette.ink
            axes.text(column, row, chart.spell(chart.values[row, column]), ha="center", va="center", c=colour, size=8)


def stripes(chart: Stripes, axes: Axes, palette: Palette) -> None:
    heights, count = 0.4 * chart.heights, len(chart.names)
    rows, stretches = np.nonzero(heights)
    half = heights[rows, stretches]
    axes.vlines((stretches + 0.5) / heights.shape[1], rows - half, rows + half, color=palette.colours[0], linewidth=0.8)
    axes.vlines(chart.bounds, -0.5, count - 0.5, color=palette.rule, linewidth=0.8, zorder=0)
    axes.set_yticks(range(count), chart.names)
    axes.set(xlim=(0, 1), ylim=(count - 0.5, -0.5))
    axes.grid(False)
    if chart.documents:
        named, room = [chart.documents[0]], 9 * axes.figure.dpi / _POINTS_PER_INCH / axes.bbox.width
        for document in chart.documents:
            if document[0] - named[-1][0] >= room:
                named.append(document)
        axes.set_xticks(*zip(*named, strict=True), rotation=90, fontsize=7)
    else:
        axes.set_xlabel("Place in the text")
        axes.xaxis.set_major_formatter(PercentFormatter(1))


def named_points(chart: Map, axes: Axes, palette: Palette) -> None:
    """Paper cannot zoom, so in a crowd a label may move a little way out, at the end of a line."""
    axes.set(xticks=[], yticks=[])
    if not len(chart.points):
        return
    figure = axes.get_figure(root=True)
    assert figure is not None
    with warnings.catch_warnings():
        # Saving reports missing fonts once, in plain words.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.draw_without_rendering()
        texts = [
            axes.text(0, 0, name, size=_LABEL_POINTS, ha="center", va="center", in_layout=False)
            for name in chart.names[:_MOST_LABELS]
        ]
        as_written(figure)
        measure: Any = RendererAgg(1, 1, _POINTS_PER_INCH).get_text_width_height_descent  # type: ignore[no-untyped-call]
        widths = [measure(text.get_text(), text.get_fontproperties(), False)[0] for text in texts]
    # The axes count in points, so that text keeps its measured size.
    frame = axes.bbox.width * _POINTS_PER_INCH / figure.dpi, axes.bbox.height * _POINTS_PER_INCH / figure.dpi
    axes.set(xlim=(0, frame[0]), ylim=(0, frame[1]))
    points = fitted(chart.points, frame, 0.1 * min(frame))
    lines, thicknesses = [points[[a, b]] for a, b, _ in chart.edges], [0.4 + 2.4 * edge[2] for edge in chart.edges]
    axes.add_collection(LineCollection(lines, colors=palette.muted, alpha=0.3, linewidths=thicknesses), autolim=False)
    axes.scatter(points[:, 0], points[:, 1], 9, [palette.colour(colour or 0) for colour in chart.colours], lw=0)
    named, sizes = (
        points[: len(texts)],
        np.column_stack([np.multiply(widths, 1.04) + 3, [1.25 * _LABEL_POINTS] * len(texts)]),
    )
    centres = named + label_offsets(named, sizes, frame, rings=_LEADER_RINGS)
    for text, centre, colour in zip(texts, centres, chart.colours, strict=False):
        if np.isnan(centre[0]):
            text.remove()
        else:
            text.set(position=centre, color=palette.ink if palette is GREY else palette.colour(colour))
    edges = np.clip(named, centres - sizes / 2, centres + sizes / 2)
    leaders = list(np.stack([named, edges], axis=1)[np.hypot(*(edges - named).T) > 5])
    axes.add_collection(LineCollection(leaders, colors=palette.muted, linewidths=0.3), autolim=False)
    if len(axes.texts) < len(points):
        notice(f"The plot has room to name {len(axes.texts):,} of its {len(points):,} points; a larger size has more.")
