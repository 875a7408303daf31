"""Two versions of a passage side by side, with the words in which they differ marked."""

import re
from difflib import SequenceMatcher

import polars as pl
from markupsafe import Markup

from tallygram.charts.wording import short_names, shorten
from tallygram.core.orthography import UNSPACED_SCRIPTS
from tallygram.views.markup import part
from tallygram.views.tables import CellLink, no_link

# In scripts without spaces, each character stands alone.
_WORD = re.compile(rf"([{UNSPACED_SCRIPTS}]|[^\W{UNSPACED_SCRIPTS}]+)")
Pieces = list[tuple[str, bool]]


def _marked(first: str, second: str, most: int) -> list[Pieces]:
    """Each text in pieces, each with whether the other lacks it."""
    sides = [_WORD.split(shorten(" ".join(text[: 2 * most].split()), most)) for text in (first, second)]
    one, other = ([word.casefold() for word in pieces[1::2]] for pieces in sides)
    blocks = SequenceMatcher(None, one, other, autojunk=False).get_matching_blocks()
    marked = []
    for side, pieces in enumerate(sides):
        shared = {word for block in blocks for word in range(block[side], block[side] + block.size)}
        # Where a text was cut short, its last words may only seem to differ.
        end = max(shared, default=0) if max(len(first), len(second)) > most else len(pieces)
        marked.append(
            [(text, at % 2 == 1 and at // 2 not in shared and at // 2 < end) for at, text in enumerate(pieces)]
        )
    return marked


def side_by_side(rows: pl.DataFrame, link: CellLink = no_link, most: int = 1200) -> Markup:
    """From the table of `reuse`, with up to ``most`` characters of each passage."""
    names = short_names([*rows["a"], *rows["b"]], 60)
    pairs = []
    for at, row in enumerate(rows.iter_rows(named=True)):
        sides = zip(names[at :: rows.height], "ab", _marked(row["a_text"], row["b_text"], most), strict=True)
        pairs.append((row, [(name, link(row, side), pieces) for name, side, pieces in sides]))
    return part("passages", pairs)
