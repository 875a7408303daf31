"""The arrays of a trained identifier, and the hash buckets that index them.

A model has two hash tables: the lexicon, of words, and the letter n-grams that spell any word. Both keep only a 15-bit
fingerprint of each key, in buckets of one cache line, and point into rows with a byte for each label.

Scores are whole numbers of `UNIT`s to the nat. A *cost* is minus a log probability; a *gain* is a log probability
shifted so that the best label has `CAP`, and clipped at 0. Labels are sorted by script, so that a row holds only the
labels written in one script, padded to whole vectors.
"""

from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ids, Ints, Keys
from tallygram.core.compiling.kernels import inline, kernel, trailing_zeros
from tallygram.langid.vector_operations import BUCKET, HASH_FACTOR, LANES, marked, signed, unsigned

UNIT = 8
CAP = 9 * UNIT
"""The most that one word can count for one label against another."""
DEFAULT_ORDER, MOST_ORDER = 4, 5

# An entry of a bucket is a fingerprint over a payload. A spelling entry's payload is a row number. A word has
# either one entry with `IS_ROW` and a row number, or up to `MOST_ENTRIES` with a label and a cost each.
PAYLOAD_BITS = 17
IS_ROW = 1 << 16
COST_BITS = 6
COST_STEP = 3
MOST_ENTRIES = 8
MOST_LABELS = IS_ROW >> COST_BITS
_ROOMY_ENTRIES = 1 << 18
"""A table up to this size is a quarter full, so that no bucket overflows. A larger one is half full or more."""

# The columns of `Tables.scripts`: the script's first label, how many there are from it to the last, and where
# its two kinds of row start. A script with a single label needs no rows.
FIRST, LABELS, WORD_ROWS, SPELLING_ROWS = range(4)
# Spelling rows with a fixed place.
UNSEEN_ROW, OPENING_ROW = range(2)


class Tables(NamedTuple):
    scripts: Ints
    words: Ids
    """Buckets of words."""
    spellings: Ids
    """Buckets of letter n-grams."""
    rows: Bytes
    """For a word, each label's gain; for an n-gram, each label's cost of its last letter."""
    order: int


def padded(labels: int) -> int:
    """The width of a row."""
    return labels + LANES - 1 & -LANES


_padded = inline(padded)


@inline
def width_of(tables: Tables, script: int) -> int:
    return _padded(tables.scripts[script, LABELS])


@inline
def locate(table: Ids, key: int) -> tuple[int, int]:
    # The start of a key's bucket, and its fingerprint, which is never that of an empty entry.
    mixed = (unsigned(key) ^ unsigned(key) >> unsigned(29)) * HASH_FACTOR
    bucket = (mixed >> unsigned(32)) * unsigned(len(table) >> 4) >> unsigned(32)
    return signed(bucket) * BUCKET, max(signed(mixed >> unsigned(PAYLOAD_BITS)) & 0x7FFF, 1)


@inline
def first_marked(table: Ids, bucket: int, found: int) -> int:
    # Without a match, any entry of the bucket.
    return signed(table[unsigned(bucket + (trailing_zeros(found) & BUCKET - 1))])


def bucketed(keys: Keys, starts: Array, sizes: Array, payloads: Ids, most_bytes: int) -> Ids:
    """Buckets that give each key its run of payloads. Earlier keys go first; one that finds no room is left out."""
    entries = int(sizes.sum())
    count = min(max(2 * entries, min(4 * entries, _ROOMY_ENTRIES)) // BUCKET + 1, most_bytes // (4 * BUCKET))
    table = np.zeros(count * BUCKET, np.uint32)
    _fill(keys, starts.astype(np.int64), sizes.astype(np.int64), payloads, table, np.zeros(count, np.uint8))
    return table


@kernel
def _fill(keys: Keys, starts: Ints, sizes: Ints, payloads: Ids, table: Ids, filled: Bytes) -> None:
    for index in range(len(keys)):
        bucket, mark = locate(table, keys[index])
        used = filled[bucket // BUCKET]
        if used + sizes[index] <= BUCKET and not marked(table, bucket, mark, PAYLOAD_BITS):
            for entry in range(sizes[index]):
                table[bucket + used + entry] = mark << PAYLOAD_BITS | payloads[starts[index] + entry]
            filled[bucket // BUCKET] += sizes[index]
