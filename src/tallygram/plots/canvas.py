"""The look that all plots share, and saving them with fonts for whatever scripts they show.

Nothing here touches pyplot or Matplotlib's global settings, so plots can be drawn on any thread.
"""

import re
import warnings
from collections.abc import Sequence
from functools import cache
from pathlib import Path

from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from tallygram.core.errors import OptionError, listing
from tallygram.core.files import PathLike, replacing
from tallygram.core.progress import notice

INK, MUTED, RULE = "#1f2933", "#66727f", "#e3e7eb"
# Told apart by readers with any common colour blindness.
COLOURS = ("#1f6f8b", "#d9730d", "#5b8c3e", "#9b4f96", "#c23b3b", "#7a6a53", "#56b4e9", "#444444")
FORMATS = ("png", "svg", "pdf", "jpg", "jpeg", "webp")
MOST_BARS = 30
_LONGEST_LABEL = 36
_BASE_FONT = "DejaVu Sans"


def number(value: float, _position: float = 0) -> str:
    """A tick label with thousands marked, and no formula."""
    return f"{value:,.10g}"


def new_axes(
    title: str, x: str = "", y: str = "", *, on: Axes | None = None, size: tuple[float, float] = (6.4, 4.2)
) -> Axes:
    """Styled axes: those given as ``on``, or a new figure's."""
    axes = on or Figure(figsize=size, layout="constrained").add_subplot()
    axes.set_title(title, loc="left", color=INK, fontsize=12)
    axes.set_xlabel(x, color=MUTED)
    axes.set_ylabel(y, color=MUTED)
    axes.set_prop_cycle(color=COLOURS)
    axes.tick_params(colors=MUTED, labelcolor=INK, labelsize=9, length=0, which="both")
    axes.grid(color=RULE, linewidth=0.8)
    axes.set_axisbelow(True)
    for spine in axes.spines.values():
        spine.set_visible(False)
    return axes


def figure_of(axes: Axes) -> Figure:
    figure = axes.get_figure(root=True)
    assert figure is not None
    return figure


def label(text: object) -> str:
    """Users' text as a short label on one line. A space at either end is made visible."""
    shown = re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", "(none)" if text is None else str(text))
    shown = re.sub(r"^ | $", "\u2423", shown)
    return shown if len(shown) <= _LONGEST_LABEL else shown[: _LONGEST_LABEL - 1] + "\u2026"


def bars(names: Sequence[object], values: Sequence[float], title: str, x: str, *, on: Axes | None = None) -> Figure:
    """Horizontal bars for the first rows of a ranking, the first on top."""
    names, values = names[:MOST_BARS], values[:MOST_BARS]
    axes = new_axes(title, x, on=on, size=(6.4, 1.2 + 0.24 * max(len(names), 4)))
    axes.barh(range(len(names)), values, color=[COLOURS[value < 0] for value in values], height=0.72)
    axes.set_yticks(range(len(names)), [label(name) for name in names])
    axes.set_ylim(max(len(names), 1) - 0.4, -0.6)
    axes.xaxis.set_major_formatter(number)
    axes.locator_params(axis="x", nbins=5)
    axes.grid(False, axis="y")
    return figure_of(axes)


@cache
def _family_for(character: str) -> str | None:
    """An installed font family that has this character, plain sans-serif ones first."""
    for family, path in _families():
        if font_manager.get_font(path).get_char_index(ord(character)):
            return family
    return None


@cache
def _families() -> list[tuple[str, str]]:
    # The last-resort font has a box for everything, and Matplotlib cannot draw colour emoji.
    regular = (
        font for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and not re.search("Last Resort|Color Emoji", font.name)
    )  # fmt: skip
    paths = {font.name: font.fname for font in regular}
    return sorted(
        paths.items(),
        key=lambda item: (item[0] != _BASE_FONT, "Sans" not in item[0], "Mono" in item[0], item[0]),
    )


def as_written(figure: Figure) -> set[str]:
    """Make each text show as written, not as a formula, in fonts that have it. Returns what no font has."""
    missing = set()
    for text in figure.findobj(Text):
        text.set_parse_math(False)
        families = {character: _family_for(character) for character in text.get_text() if not character.isascii()}
        text.set_fontfamily(list(dict.fromkeys([_BASE_FONT, *filter(None, families.values())])))
        missing |= {character for character, family in families.items() if family is None}
    return missing


def format_of(path: PathLike) -> str:
    format = Path(path).suffix.lower().removeprefix(".")
    if format not in FORMATS:
        raise OptionError(f"Cannot tell what format {path} should have; end its name in one of {listing(FORMATS)}.")
    return format


def save(figure: Figure, path: PathLike) -> None:
    """Write a figure in the format that the file's extension names."""
    format = format_of(path)
    if missing := as_written(figure):
        notice(
            f"No installed font has {listing(sorted(missing)[:5])}; install one, such as Noto, to see them in plots."
        )
    with replacing(path) as file, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure.savefig(file, format=format, dpi=150)
