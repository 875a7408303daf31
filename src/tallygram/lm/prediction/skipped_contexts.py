"""Skip-grams: counts of a model's 4-grams with some tokens of their contexts left out.

After "turned her pale", an n-gram model that has not seen those words sees only "pale". These counts still know what
follows "turned her ...". They are approximate: each pattern has a hash table with linear probing, whose cells keep only
a fingerprint of their key.
"""

from typing import Any

import numpy as np

from tallygram.core.arrays import Ids, Keys
from tallygram.core.compiling.kernels import inline, kernel, prefetch
from tallygram.core.running.threads import thread_each

PATTERNS = np.array([(0, 1, 0), (1, 0, 0), (1, 1, 0), (1, 0, 1)])
"""Which of the last three tokens each one keeps."""
# A cell has a few bits of its key above its count. A key whose cells are all taken goes uncounted.
_COUNT_BITS = 22
_COUNT_MASK = (1 << _COUNT_BITS) - 1
_PROBES = 16
_CELLS_PER_NGRAM = 1.2
_AHEAD = 16


def count_patterns(ngrams: Ids) -> Ids:
    """For each pattern, a hash table of its contexts and of its whole n-grams."""
    tables = np.zeros((len(PATTERNS), int(_CELLS_PER_NGRAM * len(ngrams)) + 2 * _PROBES), np.uint32)

    def count(pattern: int) -> None:
        _count(ngrams, pattern, np.zeros((_AHEAD, 2), np.uint64), tables[pattern])

    thread_each(count, range(len(PATTERNS)))
    return tables


@inline
def extended(key: Any, word: Any) -> np.uint64:
    """The key with one more token."""
    mixed = (key + np.uint64(np.int64(word) + 1)) * np.uint64(0x9E3779B97F4A7C15)
    return np.uint64(mixed ^ mixed >> np.uint64(29))


@inline
def context_key(pattern: Any, words: Ids) -> np.uint64:
    key = np.uint64(0)
    for at in range(3):
        key = extended(key, PATTERNS[pattern, at] * np.int64(words[at]))
    return key


@inline
def first_cell(table: Ids, key: Any) -> int:
    return int(np.int64((key >> np.uint64(32)) * np.uint64(len(table) - _PROBES) >> np.uint64(32)))


@inline
def tally(table: Ids, key: Any, added: Any) -> int:
    """Add to a key's count, which is returned."""
    first, mark = first_cell(table, key), np.int64(np.uint32(key)) >> _COUNT_BITS
    for cell in range(np.uint64(first), np.uint64(first + _PROBES)):
        if not table[cell] or table[cell] >> _COUNT_BITS == mark:
            count = min((table[cell] & _COUNT_MASK) + added, _COUNT_MASK)
            if added:
                table[cell] = mark << _COUNT_BITS | count
            return int(count)
    return 0


@kernel
def _count(ngrams: Ids, pattern: int, waiting: Keys, table: Ids) -> None:
    # Each row's two keys wait in a ring for `_AHEAD` rows before they are counted, while their cells are prefetched.
    for row in range(len(ngrams) + _AHEAD):
        keys = waiting[row & (_AHEAD - 1)]
        for side in range(2 * int(row >= _AHEAD)):
            tally(table, keys[side], 1)
        if row < len(ngrams):
            keys[0] = context_key(pattern, ngrams[row])
            keys[1] = extended(keys[0], ngrams[row, 3])
            prefetch(table, first_cell(table, keys[0]))
            prefetch(table, first_cell(table, keys[1]))
