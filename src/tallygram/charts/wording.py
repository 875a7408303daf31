"""Numbers and users' names as short text."""

import math
import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise, takewhile

from tallygram.metadata.comparing import MISSING_GROUP

# One token or one field can be a whole file, and a page must stay small.
LONGEST_TEXT = 200
_LEAD = 6
"""How much of a long name stays before the part that tells it apart, and at its start."""


def number(value: float | None) -> str:
    """A count in full, and anything else to about three digits."""
    if value is None:
        return "–"
    if isinstance(value, int) or abs(value) >= 1000:
        return f"{value:,.0f}"
    if value and abs(value) < 0.0001:
        return f"{value:.1e}"
    return f"{value:.2f}" if abs(value) >= 1 or not value else f"{value:#.3g}"


def percent(share: float | None) -> str:
    """
    >>> percent(0.417), percent(0.00042)
    ('41.7%', '0.042%')
    """
    if share is None:
        return "–"
    decimals = max(-1 - math.floor(math.log10(share)), 1) if share > 0 else 1
    return f"{share:.{decimals}%}"


def counted(count: int, noun: str) -> str:
    """
    >>> counted(1, "row"), counted(1200, "row")
    ('1 row', '1,200 rows')
    """
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shorten(value: object, most: int = LONGEST_TEXT) -> str:
    text = MISSING_GROUP if value is None else str(value)
    return text if len(text) <= most else text[: most - 1] + "…"


def label(value: object, most: int = LONGEST_TEXT) -> str:
    """Users' text on one line. A space at either end, as character n-grams have, is made visible."""
    return re.sub(r"^ | $", "␣", re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", shorten(value, most)))


def short_names(values: Iterable[object], most: int = 36) -> list[str]:
    """Labels that stay distinct: a long name keeps the part in which it differs from the others.

    >>> short_names(["Minutes of the parish council, 1901", "Minutes of the parish council, 1902", "Tea"], 24)
    ['Minute…l, 1901', 'Minute…l, 1902', 'Tea']
    """
    names = [MISSING_GROUP if value is None else str(value) for value in values]
    shared = dict.fromkeys(names, 0)
    for pair in pairwise(sorted(shared)):
        prefix_length = sum(takewhile(bool, map(str.__eq__, *pair)))
        for name in pair:
            shared[name] = max(shared[name], prefix_length)

    def cut(name: str, same: int) -> str:
        is_told_apart = len(name) <= most or same < max(most - _LEAD, 2 * _LEAD)
        return label(name if is_told_apart else f"{name[:_LEAD]}…{name[same - _LEAD :]}", most)

    short = {name: cut(name, same) for name, same in shared.items()}
    uses = Counter(short.values())
    return [short[name] if uses[short[name]] == 1 else label(name) for name in names]


def joined(first: str, between: str, second: str) -> str:
    """Two names in this order, even where either is written from right to left."""
    return f"\u200e{first}\u200e {between} {second}\u200e"
