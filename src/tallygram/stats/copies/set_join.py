"""Every pair of sets whose Jaccard similarity reaches a threshold, by prefix filtering (Bayardo and others 2007).

With the elements of all sets in one order, two similar sets must share one of their first few. The rarest
come first, so few other sets share those. Where no element is rare, most candidates fall to filters on their
size and position (Xiao and others 2008) and on a bitmap of their elements (Sandes and others 2020).

All the bounds follow from one fact: sets of sizes a and b reach the threshold t only if they share at least
``t * (a + b) / (1 + t)`` elements.
"""

from collections.abc import Callable
from threading import Lock
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Ids, Ints, Keys, offsets_from, ranges
from tallygram.core.compiling.kernels import count_ones, first_above, inline, kernel
from tallygram.core.progress import tracked
from tallygram.core.running.threads import slices, thread_map
from tallygram.tokens.stream import frequencies

SETS_AT_ONCE = 1 << 11
SPARE_PAIRS = 1 << 16
_MOST_TASKS = 128
# The filters err on the side of letting a pair through; the last test is exact.
SLACK = 1e-9
_SIZE_SLACK = 1e-3


class Sets(NamedTuple):
    offsets: Ints
    elements: Ids
    """Ascending within each set, and below ``width``."""
    sizes: Ints
    """Each set's full size. Elements that no other set has are not listed, and count as the rarest."""
    width: int


class _Groups(NamedTuple):
    """Union-find over the sets. Threads share it without a lock: a lost write only repeats some work."""

    parents: Array
    runs: Ids
    """For each entry of ``postings``, how many of the next ones are connected with it."""


class _Index(NamedTuple):
    offsets: Ints
    elements: Ids
    sizes: Ints
    posting_offsets: Ints
    postings: Ids
    """For each element, the sets that have it in their prefix, ascending."""
    places: Ids
    """The element's position in each of those sets."""
    bitmaps: Keys
    """A 64-bit signature of each set. Two sets differ in at least as many elements as their bitmaps do in bits."""
    posting_bitmaps: Keys
    smaller: Ints
    """For each size, the number of sets below it."""


def similar_sets(sets: Sets, threshold: float, collect: Callable[[Ints], float]) -> None:
    """Give ``collect`` rows of two sets and the size of their intersection. The sets ascend by size.

    ``collect`` returns the least similarity that it still wants, which may rise above ``threshold``.
    """
    _search(_indexed(sets, threshold), threshold, collect, _Groups(np.empty(0, np.int32), np.empty(0, np.uint32)))


def spanning_pairs(sets: Sets, threshold: float) -> Ints:
    """Enough of the rows of `similar_sets` to connect the same sets."""
    index, found = _indexed(sets, threshold), [np.empty((0, 3), np.int64)]

    def collect(pairs: Ints) -> float:
        found.append(pairs.copy())
        return threshold

    groups = _Groups(np.arange(len(sets.sizes), dtype=np.int32), np.zeros(len(index.postings), np.uint32))
    _search(index, threshold, collect, groups)
    return np.concatenate(found)


def _indexed(sets: Sets, threshold: float) -> _Index:
    listed, sizes = np.diff(sets.offsets), sets.sizes
    # A set is only ever asked for by larger ones, which shortens the prefix that must be indexed.
    indexed = np.maximum(listed - np.ceil(2 * threshold / (1 + threshold) * sizes - SLACK).astype(np.int64) + 1, 0)
    indexed = np.minimum(indexed, listed)
    places = ranges(sets.offsets[:-1], indexed)
    elements = sets.elements[places]
    order = np.argsort(elements, kind="stable")
    postings = np.repeat(np.arange(len(sizes), dtype=np.uint32), indexed)[order]
    posting_offsets = offsets_from(frequencies(elements, sets.width))
    own_places = (places[order] - sets.offsets[postings]).astype(np.uint32)
    bitmaps, smaller = np.zeros(len(sizes), np.uint64), offsets_from(np.bincount(sizes))
    _fill_bitmaps(sets.offsets, sets.elements, bitmaps)
    return _Index(
        sets.offsets, sets.elements, sizes, posting_offsets, postings, own_places, bitmaps, bitmaps[postings], smaller
    )


def _search(index: _Index, threshold: float, collect: Callable[[Ints], float], groups: _Groups) -> None:
    lock = Lock()

    def join(part: slice) -> None:
        nonlocal threshold
        seen, room = np.full(part.stop, -1, np.int32), np.empty((part.stop + SPARE_PAIRS, 3), np.int64)
        first = part.start
        while first < part.stop:
            first, count = _join(index, threshold, first, part.stop, seen, groups, room)
            with lock:
                threshold = collect(room[:count])

    parts = slices(len(index.sizes), max(SETS_AT_ONCE, len(index.sizes) // _MOST_TASKS))
    list(tracked("Finding duplicates", thread_map(join, parts), len(parts)))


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


@inline
def _past_group(postings: Ids, groups: _Groups, entry: int, stop: int) -> int:
    # The first entry whose set is not known to be connected with this entry's. The way there is remembered, so
    # that a thousand near copies are passed in one step.
    root, past = _root(groups.parents, postings[entry]), entry
    while True:
        past += 1 + int(groups.runs[past])
        if past >= stop or _root(groups.parents, postings[past]) != root:
            break
    while entry < past:
        step = 1 + int(groups.runs[entry])
        groups.runs[entry] = max(past - entry, step) - 1
        entry += step
    return past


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
    sets: _Index, threshold: float, first: int, last: int, seen: Array, groups: _Groups, pairs: Ints
) -> tuple[int, int]:
    # Stops before a set whose pairs might not fit. Returns the next set, and the number of pairs.
    count, parents = 0, groups.parents
    for own in range(first, last):
        if count + own > len(pairs):
            return own, count
        size, end = sets.sizes[own], sets.offsets[own + 1]
        least = max(int(np.ceil(threshold * size - SLACK)), 1)
        bitmap, most_bits = sets.bitmaps[own], int(2 * size * (1 - threshold) / (1 + threshold) + _SIZE_SLACK)
        for at in range(sets.offsets[own], end - least + 1):
            # The later the first shared element, the smaller the other set must be.
            largest = max(int(min((end - at) * (1 + threshold) / threshold - size + _SIZE_SLACK, size)), 0)
            low, high = sets.posting_offsets[sets.elements[at]], sets.posting_offsets[sets.elements[at] + 1]
            low = first_above(sets.postings, low, high, sets.smaller[least] - 1)
            stop = first_above(sets.postings, low, high, min(own, sets.smaller[largest + 1]) - 1)
            while low < stop:
                entry, low = low, low + 1
                if count_ones(sets.posting_bitmaps[np.uint64(entry)] ^ bitmap) > most_bits:
                    continue
                other = int(sets.postings[entry])
                if len(parents) and _root(parents, other) == _root(parents, own):
                    low = _past_group(sets.postings, groups, entry, stop)
                    continue
                if seen[other] == own:
                    continue
                seen[other] = own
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
