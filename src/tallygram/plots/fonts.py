"""Finding installed fonts for whatever scripts a figure shows."""

import re
from contextlib import suppress
from functools import cache

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.text import Text

_BASE_FONT = "DejaVu Sans"


@cache
def _family_for(character: str) -> str | None:
    """An installed font family that has this character, plain sans-serif ones first."""
    for with_new in (False, True):
        for family, path in _families(with_new):
            if font_manager.get_font(path).get_char_index(ord(character)):
                return family
    return None


def _add_new_fonts() -> None:
    """Matplotlib lists the fonts on its first run, and never sees those that are installed later."""
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in font_manager.fontManager.ttflist}):
        # It left out the fonts that it cannot read, too.
        with suppress(OSError, RuntimeError):
            font_manager.fontManager.addfont(path)


@cache
def _families(with_new: bool) -> list[tuple[str, str]]:
    if with_new:
        _add_new_fonts()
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
    if missing:
        # The user is told to install a font, and may do so while the app or a notebook runs on.
        _family_for.cache_clear()
        _families.cache_clear()
    return missing
