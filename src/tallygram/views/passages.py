"""Two versions of a passage side by side, with the words in which they differ marked."""

import unicodedata
from difflib import SequenceMatcher

import polars as pl
from markupsafe import Markup

from tallygram.charts.wording import short_names
from tallygram.core.orthography import UNSPACED_SCRIPTS
from tallygram.views.markup import part
from tallygram.views.tables import CellLink, no_link

# In scripts without spaces, each character stands alone. Unlike Python's, Polars' \w takes in vowel signs and accents.
_PIECE = rf"\W+|[{UNSPACED_SCRIPTS}]\p{{M}}*|[\w--[{UNSPACED_SCRIPTS}]]+"
Pieces = list[tuple[str, bool]]


def marked(first: str, second: str, most: int) -> list[Pieces]:
    """Each text in pieces, each with whether the other lacks it.

    If either has over ``most`` characters, both stop at a word that they share, so that the rest can be compared too.
    """
    split = pl.Series([first[:most], second[:most]]).str.extract_all(_PIECE)
    places = [pieces.str.contains(r"^\w").arg_true().to_list() for pieces in split]
    sides = split.to_list()
    one, other = (
        [unicodedata.normalize("NFC", pieces[at]).casefold() for at in words]
        for pieces, words in zip(sides, places, strict=True)
    )
    blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    is_cut, found = max(len(first), len(second)) > most, []
    for side, (pieces, words) in enumerate(zip(sides, places, strict=True)):
        shared = {at for block in blocks for at in words[block[side] : block[side] + block.size]}
        # The last shared word is left for the rest, since the cut may have halved it.
        end = max(shared) if is_cut and len(shared) > 1 else len(pieces)
        differing = set(words) - shared
        found.append([(text, at in differing) for at, text in enumerate(pieces[:end])])
    return found


def side_by_side(rows: pl.DataFrame, link: CellLink = no_link, most: int = 1200) -> Markup:
    """From the table of `reuse`, with up to ``most`` characters of each passage."""
    names = short_names([*rows["a"], *rows["b"]], 60)
    pairs = []
    for at, row in enumerate(rows.iter_rows(named=True)):
        is_cut = max(len(row["a_text"]), len(row["b_text"])) > most
        sides = zip(names[at :: rows.height], "ab", marked(row["a_text"], row["b_text"], most), strict=True)
        shown = [(name, link(row, side), pieces + [("…", False)] * is_cut) for name, side, pieces in sides]
        pairs.append((row, shown, link(row, "similarity") if is_cut else None))
    return part("passages", pairs)
