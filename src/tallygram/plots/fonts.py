"""Finding installed fonts for whatever scripts a figure shows."""

import re
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

_BASE_FONT = "DejaVu Sans"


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
