"""A word map as inline SVG."""

import unicodedata
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from markupsafe import Markup

from tallygram.charts.label_places import label_offsets
from tallygram.views.charts import WordLink
from tallygram.views.markup import label, part

MAP_GUIDE = "Words that are used in similar surroundings lie close together. Only distance counts, not direction."
MAP_SPACE: dict[str, Any] = {"window": 8, "max_words": 3000, "dimensions": 0}
"""A map shows only common words, so rare ones and a reduction would cost time for nothing."""
MAP_WORDS, MAP_POWER = 120, 0.5
_WIDTH, _LEAST_HEIGHT, _MOST_HEIGHT = 960, 460, 760
_HEIGHT_FOR_A_WORD = 7
_MARGIN, _BORDER = 45, 10
_LARGEST_FONT, _SMALLEST_FONT = 18, 12.5
_LONGEST_LABEL = 24


class _Label(NamedTuple):
    text: str
    href: str | None
    point: list[float]
    centre: list[float]
    size: float
    style: str


def _ems(text: str) -> float:
    """About how wide the browser will draw a text."""

    def width(character: str) -> float:
        if unicodedata.east_asian_width(character) in "WF":
            return 1.02
        if unicodedata.category(character) == "Mn":
            return 0
        return 0.36 if character in "ijltfr'" else 0.92 if character in "mwжмшщыю" else 0.61

    return sum(map(width, text))


def word_map(places: pl.DataFrame, link: WordLink | None = None, chosen: str | None = None) -> Markup:
    """The table of `WordSpace.map`. The first words are the largest, and get the places nearest to their points."""
    places = places.drop_nulls(["x", "y"])
    if not places.height:
        return Markup()
    points = places.select("x", "y").to_numpy()
    points = points - (points.min(axis=0) + points.max(axis=0)) / 2
    # Both directions have one scale, as distance is the message.
    room = np.array([_WIDTH, np.clip(_HEIGHT_FOR_A_WORD * places.height, _LEAST_HEIGHT, _MOST_HEIGHT)]) - 2 * _MARGIN
    points *= (room / np.maximum(np.ptp(points, axis=0), 1e-9)).min()
    frame = tuple(room + 2 * _MARGIN)
    points += np.array(frame) / 2
    words = places["word"].to_list()
    texts = [label(word, _LONGEST_LABEL) for word in words]
    fonts = np.linspace(1, 0, len(words)) ** 3 * (_LARGEST_FONT - _SMALLEST_FONT) + _SMALLEST_FONT
    sizes = np.column_stack([list(map(_ems, texts)) * fonts + 4, 1.2 * fonts])
    centres = points + label_offsets(points, sizes, frame, rings=3)
    edges = np.concatenate([points, centres - sizes / 2, centres + sizes / 2])
    low, high = np.nanmin(edges, axis=0) - _BORDER, np.nanmax(edges, axis=0) + _BORDER
    labels = [
        _Label(
            texts[rank],
            link(word) if link else None,
            points[rank].round().tolist(),
            centres[rank].round().tolist(),
            round(fonts[rank], 1),
            "chosen" if word == chosen else "common" if rank < len(words) // 8 else "",
        )
        for rank, word in enumerate(words)
        if not np.isnan(centres[rank, 0])
    ]
    return part("word_map", labels, *low.round(), *(high - low).round())
