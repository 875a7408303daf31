"""Counting character n-grams straight from the words, which take a fifth of the room of their characters.

Each word is spelled on the fly, and the last n character ids are kept packed in a rolling 64-bit key. Each thread
counts keys in a hash table of its own, with linear probing, and the tables are added up at the end.
"""

import numpy as np

from tallygram.core.arrays import Bytes, Ids, Ints, Keys
from tallygram.core.compiling.kernels import kernel
from tallygram.core.running.threads import slices, thread_count, thread_map
from tallygram.counts.ngrams.counting import NgramCounts
from tallygram.tokens.characters import Spelling
from tallygram.tokens.scanning.scanner import GAP, SPACE

SLICE_TOKENS = 1 << 20
# With more distinct n-grams than half of this, a table leaves the cache and sorting is quicker.
MOST_SLOTS = 1 << 20
_MOST_THREADS = 8


def count_from_words(spelling: Spelling, orders: list[int], min_count: int) -> list[NgramCounts]:
    """The counts of each order; or none if the n-grams are padded, too long or too varied for this method."""
    counted = []
    for n in reversed(orders):
        if (found := _count(spelling, n, min_count)) is None:
            return []
        counted.append(found)
    return counted[::-1]


def _count(spelling: Spelling, n: int, min_count: int) -> NgramCounts | None:
    stream, settings, table = spelling.words.stream, spelling.words.settings, spelling.table
    bits = max(len(spelling.vocabulary) - 1, 1).bit_length()
    if settings.pad or bits * n > 63:
        return None
    # The table has each word twice, and its copy for use after a space lies this many rows on.
    twins = len(table.first) - len(spelling.words.vocabulary)
    slot_count = min(MOST_SLOTS, 2 << min(len(spelling), 1 << bits * n).bit_length())

    def tally(share: slice) -> Keys | None:
        slots, room = np.zeros((slot_count, 2), np.uint64), slot_count // 2
        for start in range(share.start, share.stop, SLICE_TOKENS):
            room = _tally(
                stream.ids, stream.breaks, start, min(start + SLICE_TOKENS, share.stop),
                table.first, table.sizes, table.ids, twins, n, bits, slots, room,
            )  # fmt: skip
            if room < 0:
                return None
        return np.asarray(slots[slots[:, 1] > 0])

    size = max(-(-len(stream.ids) // min(thread_count(), _MOST_THREADS)), SLICE_TOKENS)
    tallies = [np.empty((0, 2), np.uint64)]
    for tallied in thread_map(tally, slices(len(stream.ids), size)):
        if tallied is None:
            return None
        tallies.append(tallied)
    found = np.concatenate(tallies).view(np.int64)
    keys, places = np.unique(found[:, 0], return_inverse=True)
    counts: Ints = np.zeros(len(keys), np.int64)
    np.add.at(counts, places, found[:, 1])
    kept = counts >= min_count
    grams = (keys[kept, None] >> bits * np.arange(n - 1, -1, -1) & (1 << bits) - 1).astype(np.uint32)
    return NgramCounts(grams, counts[kept], spelling.vocabulary, "", int(counts.sum()), len(grams))


@kernel
def _tally(
    ids: Ids, breaks: Bytes, start: int, stop: int, first: Ids, sizes: Ids, characters: Ids, twins: int,
    n: int, bits: int, slots: Keys, room: int,
) -> int:  # fmt: skip
    # Counts the n-grams that end in these words. A slot is a key and its count. Returns the room left, or -1.
    one, width, last_slot = np.uint64(1), np.uint64(bits), np.uint64(len(slots) - 1)
    key, mask, run = np.uint64(0), (one << np.uint64(bits * n)) - one, 0
    for index in range(start - n if start > n else 0, stop):
        run *= breaks[index] < GAP
        word = np.uint64(ids[index] + twins * (breaks[index] == SPACE))
        for at in range(first[word], first[word] + sizes[word]):
            key, run = (key << width | characters[np.uint64(at)]) & mask, run + 1
            if run >= n and index >= start:
                slot = key * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(40) & last_slot
                while slots[slot, 0] != key and slots[slot, 1]:
                    slot = slot + one & last_slot
                if not slots[slot, 1]:
                    slots[slot, 0], room = key, room - 1
                    if room < 0:
                        return room
                slots[slot, 1] += one
    return room
