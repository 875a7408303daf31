"""Tokens that hold punctuation, such as links, #tags and U.S.

scripts/compound_rules.py compiles their regular expressions into one deterministic finite automaton, which ships as a
table. `longest_compound` runs it, and keeps the longest match.
"""

from functools import cache

import numpy as np

from tallygram.core.arrays import Array, Bytes
from tallygram.core.compiling.kernels import inline
from tallygram.tokens.scanning import code_points as char
from tallygram.tokens.scanning.character_tables import decode, read_table

# The rules, as bits.
LINK, BEFORE_LINK, DOMAIN, TAG, ABBREVIATION, INCLUSIVE, GERMAN_INCLUSIVE, SIGNED_NAME = (1 << bit for bit in range(8))
# The automaton's alphabet: each ASCII character, 128 plus the class of any other character, and the middle dot.
MIDDLE_DOT = 144
SYMBOL_COUNT = 145
TABLE_NAME = "compound_rules.txt"
_FAILED, _START = 0, 1
# Giving up after this many bytes without a match keeps the time linear.
_LONGEST_UNMATCHED = 160


@cache
def automaton() -> Array:
    """A row for each state: the next state for each symbol, and then the rules that have matched."""
    return read_table(TABLE_NAME, np.uint16).reshape(-1, SYMBOL_COUNT + 1)


@inline
def longest_compound(text: Bytes, at: int, end: int, classes: Bytes, states: Array, rules: int) -> tuple[int, int]:
    # Where the longest match from `at` ends, and which of `rules` it meets; 0 if there is none.
    state, last, found = _START, at, 0
    while state != _FAILED and at - last < _LONGEST_UNMATCHED:
        code, after = decode(text, at, end)
        if code == char.WIDE_HASH or code == char.WIDE_AMPERSAND or code == char.WIDE_AT:
            code -= char.WIDE_HASH - char.HASH
        elif code >= char.ASCII_END:
            code = MIDDLE_DOT if code == char.MIDDLE_DOT else char.ASCII_END + classes[code]
        state = states[state, code]
        if states[state, SYMBOL_COUNT] & rules:
            last, found = at, states[state, SYMBOL_COUNT] & rules
        at = after
    if found == BEFORE_LINK:
        # The word ends before the "http://" or "https://" that touches it, and before a hyphen between the two.
        last -= 7 if text[last - 3] == char.S else 6
        last -= text[last - 1] == char.HYPHEN
    return last, found
