"""The plot of a word map."""

import warnings
from typing import Any

import numpy as np
import polars as pl
from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from tallygram.core.progress import notice
from tallygram.plots.canvas import COLOURS, INK, MUTED, as_written, label, new_axes
from tallygram.plots.label_places import place_labels

MOST_LABELS = 500
_POINTS_PER_INCH = 72
_FONT_SIZE = 9
_MARGIN = 45
_TITLE_INCHES = 0.45


def word_map(places: pl.DataFrame, title: str = "Word map") -> Figure:
    """Draw the table of `WordSpace.map`. The figure grows with the number of words, and no labels overlap."""
    places = places.drop_nulls(["x", "y"])
    width = float(np.clip(places.height**0.5, 6, 20))
    height = 0.78 * width
    figure = Figure(figsize=(width, height + _TITLE_INCHES))
    axes = new_axes(title, on=figure.add_axes((0.02, 0, 0.98, height / (height + _TITLE_INCHES))))
    # The axes count in points, so that text keeps its measured size. Both have one scale, as distances are the message.
    frame = 0.98 * width * _POINTS_PER_INCH, height * _POINTS_PER_INCH
    axes.set(xlim=(0, frame[0]), ylim=(0, frame[1]), xticks=[], yticks=[])
    if not places.height:
        return figure
    points = places.select("x", "y").to_numpy()
    points = points - (points.min(axis=0) + points.max(axis=0)) / 2
    scale = ((np.array(frame) - 2 * _MARGIN) / np.maximum(np.ptp(points, axis=0), 1e-9)).min()
    points = points * scale + np.array(frame) / 2
    axes.scatter(points[:, 0], points[:, 1], s=9, color=COLOURS[0], linewidths=0, zorder=3)

    shown = points[:MOST_LABELS]
    texts = [
        axes.text(0, 0, label(word), size=_FONT_SIZE, color=INK, ha="center", va="center")
        for word in places["word"][:MOST_LABELS]
    ]
    as_written(figure)
    measure: Any = RendererAgg(1, 1, _POINTS_PER_INCH).get_text_width_height_descent  # type: ignore[no-untyped-call]
    with warnings.catch_warnings():
        # Saving reports missing fonts once, in plain words.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        widths = [measure(text.get_text(), text.get_fontproperties(), False)[0] for text in texts]
    sizes = np.column_stack([np.multiply(widths, 1.04) + 3, np.full(len(texts), 1.25 * _FONT_SIZE)])
    centres = place_labels(shown, sizes, frame)
    is_placed = ~np.isnan(centres[:, 0])
    for text, centre, placed in zip(texts, centres, is_placed, strict=True):
        if placed:
            text.set_position(centre)
        else:
            text.remove()
    edges = np.clip(shown, centres - sizes / 2, centres + sizes / 2)
    is_far = np.hypot(*(edges - shown).T) > 5
    leaders = list(np.stack([shown, edges], axis=1)[is_far])
    axes.add_collection(LineCollection(leaders, colors=MUTED, linewidths=0.4, alpha=0.6), autolim=False)
    if is_placed.sum() < places.height:
        notice(f"The plot has room to name {is_placed.sum():,} of its {places.height:,} words; the table has them all.")
    return figure
