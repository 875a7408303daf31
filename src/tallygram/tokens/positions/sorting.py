"""Sorting the occurrences of n-grams, for any order and any vocabulary size, so that equal ones can be counted as runs.

A counting sort first deals the positions into cache-sized blocks by their first token. Each block is then sorted on
its own, from the most significant bits down, in rounds: a round packs the rank so far, as many further bits of the
n-gram as fit, and the position's index into one 64-bit key. No hash is involved, so different n-grams are never merged.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ids, Ints, Keys, offsets_from
from tallygram.core.compiling.kernels import kernel, prefetch
from tallygram.core.running.threads import slices, thread_each
from tallygram.tokens.scanning.scanner import GAP

# Sized so that a block's keys stay in a core's cache.
BLOCK_TOKENS = 1 << 16
_MOST_BLOCKS = 4096
SLICE_TOKENS = 1 << 21


class Block(NamedTuple):
    """The occurrences of all n-grams whose first token lies in one range of ids."""

    positions: Ids
    """Where each starts: sorted by n-gram, then by position."""
    runs: Ints
    """The ``i``-th distinct n-gram is at ``positions[runs[i]:runs[i + 1]]``."""


def deal(ids: Ids, breaks: Bytes, frequencies: Ints, n: int) -> list[tuple[range, Ids]]:
    """Group the starts of n-grams into blocks: a range of first ids and its ascending positions.

    There are fewer than `MOST_TOKENS` ids.
    """
    firsts = _block_bounds(frequencies)
    block_of = np.repeat(np.arange(len(firsts) - 1, dtype=np.uint16), np.diff(firsts))
    parts = slices(len(ids), SLICE_TOKENS)
    # A row of cursors for each thread's part, padded so that no two share a cache line. The last column takes the
    # positions where no n-gram starts.
    cursors = np.zeros((len(parts), len(firsts) + 8), np.int64)[:, : len(firsts)]

    def run(positions: Ids) -> None:
        def deal_part(index: int) -> None:
            _deal(ids, breaks, parts[index].start, parts[index].stop, n, block_of, cursors[index], positions)

        thread_each(deal_part, range(len(parts)))

    run(np.empty(0, np.uint32))
    sizes = cursors[:, :-1].copy()
    bounds = offsets_from(sizes.sum(axis=0))
    cursors[:, :-1] = bounds[:-1] + sizes.cumsum(axis=0) - sizes
    cursors[:, -1] = bounds[-1] + 16 * np.arange(len(parts))
    positions = np.empty(bounds[-1] + 16 * len(parts) + 1, np.uint32)
    run(positions)
    blocks = zip(pairwise(firsts.tolist()), pairwise(bounds.tolist()), strict=True)
    return [(range(*first), positions[start:end]) for first, (start, end) in blocks if end > start]


def _block_bounds(frequencies: Ints) -> Ints:
    """Ranges of ids with about equal numbers of tokens. A very common token gets a block to itself."""
    before = offsets_from(frequencies)
    size = max(BLOCK_TOKENS, int(before[-1]) // _MOST_BLOCKS)
    if before[-1] <= size:
        return np.array([0, len(frequencies)])
    common = np.flatnonzero(frequencies > size)
    even = np.searchsorted(before, np.arange(0, before[-1], size))
    return np.unique(np.concatenate([even, common, common + 1, [len(frequencies)]]))


def sort_block(ids: Ids, firsts: range, positions: Ids, n: int, bits: int) -> Block:
    """Sort positions, at least one, by the ``n`` ids of ``bits`` bits from each; the first id is in ``firsts``."""
    size = len(positions)
    index_bits = (size - 1).bit_length()
    keys, runs = np.empty(size, np.uint64), np.empty(size + 1, np.int64)
    # The first token counts from the start of its range, which saves most of its bits.
    done, rank_bits = bits - (len(firsts) - 1).bit_length(), 0
    keys[:] = 0
    while True:
        width = min(n * bits - done, 64 - rank_bits - index_bits)
        _pack(ids, positions, firsts.start, max(bits, 1), done, width, index_bits, keys)
        keys.sort()
        unsorted, positions = positions, np.empty(size, np.uint32)
        distinct = _rank(keys, index_bits, unsorted, positions, runs)
        done, rank_bits = done + width, (distinct - 1).bit_length()
        if done == n * bits or distinct == size:
            return Block(positions, runs[: distinct + 1])


@kernel
def _deal(
    ids: Ids, breaks: Bytes, start: int, stop: int, n: int, block_of: Array, cursors: Ints, positions: Ids
) -> None:
    # With no room in `positions` this only counts. Positions that start no n-gram go to a last
    # cursor that never moves, so there is no branch to mispredict.
    nowhere = np.uint64(len(cursors) - 1)
    back, opened = np.uint64(n - 1), start
    for at in range(start, min(stop + n - 1, len(ids))):
        last = np.uint64(at)
        opened = max(opened, at * int(breaks[last] >= GAP))
        if at - start >= n - 1:
            whole = np.uint64(at - opened >= n - 1)
            block = nowhere - (nowhere - np.uint64(block_of[ids[last - back]])) * whole
            place = np.uint64(cursors[block])
            if len(positions):
                positions[place] = last - back
                prefetch(positions, np.int64(place) + 16)
            cursors[block] = place + whole


@kernel
def _pack(ids: Ids, positions: Ids, base: int, bits: int, done: int, width: int, index_bits: int, keys: Keys) -> None:
    # Each key holds a rank. Below it go bits `done` to `done + width` of the n-gram, then the index.
    one = np.uint64(1)
    first = done // bits
    last = (done + width - 1) // bits if width else first - 1
    unused = np.uint64((last + 1) * bits - done - width if width else 0)
    mask = ~np.uint64(0) if width == 64 else (one << np.uint64(width)) - one
    origin = np.uint64(base if first == 0 else 0)
    for index in range(len(positions)):
        prefetch(ids, positions[min(index + 24, len(positions) - 1)] + first)
        at = np.uint64(positions[index] + first)
        value = np.uint64(0)
        if width:
            value = np.uint64(ids[at]) - origin
            if last > first:
                for step in range(1, last - first):
                    value = value << np.uint64(bits) | np.uint64(ids[at + np.uint64(step)])
                final = np.uint64(ids[at + np.uint64(last - first)])
                value = value << (np.uint64(bits) - unused) | final >> unused
            else:
                value >>= unused
        keys[index] = (keys[index] << np.uint64(width & 63) | value & mask) << np.uint64(index_bits) | np.uint64(index)


@kernel
def _rank(keys: Keys, index_bits: int, unsorted: Ids, positions: Ids, runs: Ints) -> int:
    # Reads the sorted keys, and leaves in each the rank of its n-gram.
    shift = np.uint64(index_bits)
    mask = (np.uint64(1) << shift) - np.uint64(1)
    count, previous = np.uint64(0), ~(keys[0] >> shift)
    for index in range(len(keys)):
        key = keys[index]
        positions[index] = unsorted[key & mask]
        runs[count] = index
        count += np.uint64(key >> shift != previous)
        previous = key >> shift
        keys[index] = count - np.uint64(1)
    runs[count] = len(keys)
    return int(np.int64(count))
