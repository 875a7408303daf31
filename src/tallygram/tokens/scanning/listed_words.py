"""The words that the scanner knows by name, such as titles and elided articles, in a table that kernels can read."""

from functools import cache

import numpy as np

from tallygram.core.arrays import Bytes, Keys
from tallygram.core.compiling.kernels import inline
from tallygram.core.orthography import APOSTROPHES
from tallygram.tokens.rules import languages

# The meanings. The first three say what a full stop after the word does, as in "Dr.", "etc." and "No. 5".
NEVER_ENDS, ENDS_BEFORE_CAPITAL, LEADS_NUMBER = 1, 2, 3
# "The" shows that the "U.S." before it ended a sentence; "Mai", that "3." is an ordinal; "l'" is a word of its own.
OPENS_SENTENCE, FOLLOWS_ORDINAL, ELIDED = 4, 5, 6

_MEANING_BITS = 3
_HASH_FACTOR = 0x9E3779B97F4A7C15
_SLOT_BITS = 12
_LONGEST_BYTES = 12


@cache
def listed_word_table() -> Keys:
    """A hash table: each word's hash, with its meaning in the lowest bits. Lower case stands for capitals too."""
    listed = {
        OPENS_SENTENCE: languages.SENTENCE_OPENERS,
        NEVER_ENDS: languages.TITLES,
        ENDS_BEFORE_CAPITAL: languages.CLOSING_ABBREVIATIONS,
        LEADS_NUMBER: languages.NUMBER_LEADERS,
        FOLLOWS_ORDINAL: languages.ORDINAL_NOUNS,
        ELIDED: " ".join(word + mark for word in languages.ELIDED_WORDS for mark in APOSTROPHES),
    }
    meanings = {
        form.encode(): meaning
        for meaning, words in listed.items()
        for word in words.split()
        for form in (word, word.capitalize(), word.upper())
    }
    # Zeros in front of a word leave its hash as it is.
    width = max(map(len, meanings))
    keys = np.zeros(len(meanings), np.uint64)
    for column in np.frombuffer(b"".join(form.rjust(width, b"\0") for form in meanings), np.uint8).reshape(-1, width).T:
        keys = (keys + column) * np.uint64(_HASH_FACTOR)
    table = [0] * (2 << _SLOT_BITS)
    for key, meaning in zip((keys << np.uint64(_MEANING_BITS)).tolist(), meanings.values(), strict=True):
        table[table.index(0, key >> 64 - _SLOT_BITS)] = key | meaning
    return np.array(table, np.uint64)


@inline
def meaning_of(text: Bytes, start: int, end: int, table: Keys) -> int:
    # The meaning of the word from `start` to `end`, found by linear probing; 0 if it is not listed.
    if end - start > _LONGEST_BYTES:
        return 0
    key = np.uint64(0)
    for at in range(start, end):
        key = (key + np.uint64(text[at])) * np.uint64(_HASH_FACTOR)
    key <<= np.uint64(_MEANING_BITS)
    slot = key >> np.uint64(64 - _SLOT_BITS)
    while table[slot] and table[slot] - key >= 1 << _MEANING_BITS:
        slot += np.uint64(1)
    return int(np.int64(table[slot] & np.uint64((1 << _MEANING_BITS) - 1)))
