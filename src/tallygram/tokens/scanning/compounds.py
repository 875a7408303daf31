"""Tokens that hold punctuation, such as links, #tags and U.S. Their patterns are in scripts/compound_rules.py."""

from functools import cache

import numpy as np

from tallygram.core.arrays import Array, Bytes
from tallygram.core.compiling.kernels import inline
from tallygram.tokens.scanning.character_tables import decode, read_table

# The rules, as bits.
LINK, BEFORE_LINK, DOMAIN, TAG, ABBREVIATION, INCLUSIVE, GERMAN_INCLUSIVE, SIGNED_NAME = (1 << bit for bit in range(8))
# A symbol is an ASCII character, or 128 plus the class of any other, or this.
MIDDLE_DOT = 144
SYMBOL_COUNT = 145
TABLE_NAME = "compound_rules.txt"
_FAILED, _START = 0, 1
# Giving up after this many bytes without a match keeps the time linear.
_PATIENCE = 160


@cache
def automaton() -> Array:
    """A row for each state: the next state for each symbol, and then the rules that have matched."""
    return read_table(TABLE_NAME, np.uint16).reshape(-1, SYMBOL_COUNT + 1)


@inline
def longest_compound(text: Bytes, at: int, end: int, classes: Bytes, states: Array, rules: int) -> tuple[int, int]:
    # Where the longest match from `at` ends, and which of `rules` it meets; 0 if there is none.
    state, last, found = _START, at, 0
    while state != _FAILED and at - last < _PATIENCE:
        code, after = decode(text, at, end)
        if code == 0xFF03 or code == 0xFF06 or code == 0xFF20:
            code -= 0xFEE0  # The full-width #, & and @.
        elif code >= 128:
            code = MIDDLE_DOT if code == 0xB7 else 128 + classes[code]
        state = states[state, code]
        if states[state, SYMBOL_COUNT] & rules:
            last, found = at, states[state, SYMBOL_COUNT] & rules
        at = after
    if found == BEFORE_LINK:
        # The word ends before the "http://" or "https://" that touches it.
        last -= 7 if text[last - 3] == 115 else 6
        last -= text[last - 1] == 45
    return last, found
