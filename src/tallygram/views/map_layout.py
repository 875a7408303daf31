"""Laying out a map for a page, on which each label touches its dot and the crowded ones appear on zooming in."""

import unicodedata
from typing import NamedTuple

import numpy as np

from tallygram.charts.description import Map
from tallygram.charts.label_places import fitted, label_offsets

ZOOMS = (1, 2, 4, 8)
_WIDTH, _LEAST_HEIGHT, _MOST_HEIGHT = 880, 440, 680
_HEIGHT_FOR_A_WORD = 7
_MARGIN = 40
_LARGEST_FONT, _SMALLEST_FONT = 17, 12.5
_LAST_RINGS = 40


class Label(NamedTuple):
    place: list[float]
    """Where its dot is, in percentages of the map."""
    offset: list[float]
    """From there to its centre, in pixels."""
    font: float
    zoom: int
    """The least zoom at which it has room."""


class MapLayout(NamedTuple):
    width: int
    height: int
    labels: list[Label]
    shown: dict[int, int]
    """How many labels show at each zoom that is needed."""


def _ems(text: str) -> float:
    """About how wide the browser will draw a text."""

    def width(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF":
            return 1.02
        if unicodedata.category(character) == "Mn":
            return 0
        return 0.36 if character in "ijltfr'" else 0.92 if character in "mwMWжмшщыю" else 0.61

    return sum(map(width, text))


def map_layout(chart: Map) -> MapLayout:
    count = len(chart.names)
    height = min(max(_HEIGHT_FOR_A_WORD * count, _LEAST_HEIGHT), _MOST_HEIGHT)
    points = fitted(chart.points, (_WIDTH, height), _MARGIN)
    # A narrow screen should not open on an empty margin.
    spare = max(int(points[:, 0].min()) - 2 * _MARGIN, 0)
    points, width = points - (spare, 0), _WIDTH - 2 * spare
    fonts = np.linspace(chart.is_ranked, 0, count) ** 3 * (_LARGEST_FONT - _SMALLEST_FONT) + _SMALLEST_FONT
    sizes = np.column_stack([list(map(_ems, chart.names)) * fonts + 4, 1.2 * fonts])
    offsets, zooms, shown = np.full_like(points, np.nan), np.zeros(count, int), {}
    for zoom in ZOOMS:
        # Zooming moves dots apart, and so makes room. Dots in one place never part, so at the last zoom their
        # labels may stand further out.
        rings = _LAST_RINGS if zoom == ZOOMS[-1] else 1
        offsets = label_offsets(zoom * points, sizes, (zoom * width, zoom * height), rings=rings, placed=offsets)
        zooms[(zooms == 0) & (~np.isnan(offsets[:, 0]) | (zoom == ZOOMS[-1]))] = zoom
        shown[zoom] = int(np.count_nonzero(zooms))
        if zooms.all():
            break
    columns = (100 * points / (width, height)).round(2), np.nan_to_num(offsets).round(), fonts.round(1), zooms
    labels = [Label(*values) for values in zip(*(column.tolist() for column in columns), strict=True)]
    return MapLayout(width, height, labels, shown)
