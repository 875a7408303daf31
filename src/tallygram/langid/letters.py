"""What each code point means to the identifier. scripts/language_letters.py makes the table.

An entry has a kind in its high bits and a value in its low ones. A letter with marks is worth the sum of its
parts, so every normal form and every order of marks gives one symbol, and no text needs normalising.
"""

from functools import cache
from importlib import resources
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Ids

VALUE_BITS = 22
VALUE_MASK = (1 << VALUE_BITS) - 1

# Kinds. From `CJK` on, a kind is the script of a letter.
SEPARATOR, LINK_SIGN, MARK, SEVERAL, CJK = range(5)
LAST_UNSPACED = CJK + 4
"""Thai, Lao, Khmer and Myanmar follow `CJK`."""
LATIN = LAST_UNSPACED + 1
LAST_ALPHABET = LATIN + 2
"""Cyrillic and Greek follow `LATIN`."""
OTHER_SCRIPTS = LATIN + 22
"""All scripts that have no kind of their own."""
KINDS = 64
MORE = 1 << 31
"""Set on each part of a letter such as "ß" but the last."""

DOT_ABOVE = 0x4D07
"""The value of U+0307, which is ignored after an i so that Turkish capitals change nothing."""


class Letters(NamedTuple):
    entries: Ids
    """By code point. The last entry stands for all later ones."""
    parts: Ids
    """The entries that a letter of kind `SEVERAL` stands for, from the index that is its value."""


@cache
def letters() -> Letters:
    with resources.files(__package__).joinpath("letters.npz").open("rb") as file, np.load(file) as stored:
        return Letters(np.cumsum(stored["steps"], dtype=np.uint32), stored["parts"])


def letters_within(first: int, last: int) -> Letters:
    """The same, but outside these code points `OTHER_SCRIPTS` becomes a kind that no label is written in."""
    entries = letters().entries.copy()
    others = np.flatnonzero(entries >> VALUE_BITS == OTHER_SCRIPTS)
    entries[others[(others < first) | (others > last)]] += 1 << VALUE_BITS
    return letters()._replace(entries=entries)
