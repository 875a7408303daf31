"""Every pair of sets whose Jaccard similarity reaches a threshold, by prefix filtering (Bayardo and others 2007).

With the elements of all sets in one order, two similar sets must share one of their first few. The rarest
come first, so few other sets share those. Where no element is rare, most candidates fall to filters on their
size and position (Xiao and others 2008) and on a bitmap of their elements (Sandes and others 2020).
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Ids, Ints, Keys, offsets_from, ranges
from tallygram.core.bisection import first_above
from tallygram.core.kernels import count_ones, inline, kernel
from tallygram.core.progress import track
from tallygram.core.threads import slices, thread_map
from tallygram.counts.rows import RowCounts
from tallygram.tokens.stream import frequencies

SETS_AT_ONCE = 1 << 11
_MOST_TASKS = 128
# The filters err on the side of letting a pair through; the last test is exact.
SLACK = 1e-9
_SIZE_SLACK = 1e-3


class _Sets(NamedTuple):
    offsets: Ints
    elements: Array
    sizes: Ints
    """With the elements that no other set has. Those are not listed, and count as the first."""
    holder_offsets: Ints
    holders: Ids
    """For each element, the sets that have it in their prefix, ascending."""
    places: Ids
    """Where each of those has it."""
    bitmaps: Keys
    """Each set's. Two sets differ in at least as many elements as their bitmaps do in bits."""
    holder_bitmaps: Keys
    smaller: Ints
    """For each size, the number of sets below it."""


def similar_sets(sets: RowCounts, sizes: Ints, threshold: float, *, spanning: bool) -> Iterator[Ints]:
    """Yield rows of two sets and the size of their intersection. The sets ascend by size.

    With ``spanning``, a pair may be left out if other pairs already connect its sets.
    """
    listed = np.diff(sets.offsets)
    # A set is only ever asked for by larger ones, which shortens the prefix that must be indexed.
    indexed = np.maximum(listed - np.ceil(2 * threshold / (1 + threshold) * sizes - SLACK).astype(np.int64) + 1, 0)
    indexed = np.minimum(indexed, listed)
    places = ranges(sets.offsets[:-1], indexed)
    elements = sets.columns[places].view(np.uint32)
    order = np.argsort(elements, kind="stable")
    holders = np.repeat(np.arange(len(sets), dtype=np.uint32), indexed)[order]
    holder_offsets = offsets_from(frequencies(elements, sets.width))
    own_places = (places[order] - sets.offsets[holders]).astype(np.uint32)
    bitmaps, smaller = np.zeros(len(sets), np.uint64), offsets_from(np.bincount(sizes))
    _fill_bitmaps(sets.offsets, sets.columns, bitmaps)
    index = _Sets(
        sets.offsets, sets.columns, sizes, holder_offsets, holders, own_places, bitmaps, bitmaps[holders], smaller
    )

    def join(part: slice) -> list[Ints]:
        seen, parents = np.full(part.stop, -1, np.int32), np.arange(part.stop * spanning, dtype=np.int32)
        room, found, first = np.empty((part.stop + (1 << 16), 3), np.int64), [], part.start
        while first < part.stop:
            first, count = _join(index, threshold, first, part.stop, seen, parents, room)
            found.append(room[:count].copy())
        return found

    parts = slices(len(sets), max(SETS_AT_ONCE, len(sets) // _MOST_TASKS))
    with track("Finding duplicates", len(parts)) as advance:
        for found in thread_map(join, parts):
            yield from found
            advance(1)


@inline
def _root(parents: Array, item: int) -> int:
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


@inline
def _unite(parents: Array, one: int, other: int) -> None:
    one, other = _root(parents, one), _root(parents, other)
    parents[max(one, other)] = min(one, other)


@kernel
def connect(parents: Array, pairs: Ints) -> None:
    """Join the groups of each pair. Afterwards each item's parent is the first item of its group."""
    for pair in range(len(pairs)):
        _unite(parents, pairs[pair, 0], pairs[pair, 1])
    for item in range(len(parents)):
        parents[item] = parents[parents[item]]


@kernel
def _fill_bitmaps(offsets: Ints, elements: Array, bitmaps: Keys) -> None:
    for own in range(len(bitmaps)):
        for at in range(offsets[own], offsets[own + 1]):
            bitmaps[own] ^= np.uint64(1) << np.uint64(elements[at] & 63)


@kernel
def _join(
    sets: _Sets, threshold: float, first: int, last: int, seen: Array, parents: Array, pairs: Ints
) -> tuple[int, int]:
    # Stops before a set whose pairs might not fit. Returns the next set, and the number of pairs.
    count = 0
    for own in range(first, last):
        if count + own > len(pairs):
            return own, count
        size, end = sets.sizes[own], sets.offsets[own + 1]
        least = max(int(np.ceil(threshold * size - SLACK)), 1)
        bitmap, most_bits = sets.bitmaps[own], int(2 * size * (1 - threshold) / (1 + threshold) + _SIZE_SLACK)
        for at in range(sets.offsets[own], end - least + 1):
            # The later the first shared element, the smaller the other set must be.
            largest = max(int(min((end - at) * (1 + threshold) / threshold - size + _SIZE_SLACK, size)), 0)
            low, high = sets.holder_offsets[sets.elements[at]], sets.holder_offsets[sets.elements[at] + 1]
            low = first_above(sets.holders, low, high, sets.smaller[least] - 1)
            for entry in range(low, first_above(sets.holders, low, high, min(own, sets.smaller[largest + 1]) - 1)):
                if count_ones(sets.holder_bitmaps[np.uint64(entry)] ^ bitmap) > most_bits:
                    continue
                other = int(sets.holders[entry])
                if seen[other] == own:
                    continue
                seen[other] = own
                if len(parents) and _root(parents, other) == _root(parents, own):
                    continue
                # This is the first element that they share, so the merge starts here.
                both = size + sets.sizes[other]
                needed = threshold / (1 + threshold) * both - SLACK
                left, right, right_end = at, sets.offsets[other] + sets.places[entry], sets.offsets[other + 1]
                shared = 0
                while left < end and right < right_end and shared + min(end - left, right_end - right) >= needed:
                    mine, theirs = sets.elements[left], sets.elements[right]
                    shared += mine == theirs
                    left += mine <= theirs
                    right += mine >= theirs
                if shared / (both - shared) >= threshold:
                    pairs[count, 0], pairs[count, 1], pairs[count, 2] = other, own, shared
                    count += 1
                    if len(parents):
                        _unite(parents, other, own)
    return last, count
