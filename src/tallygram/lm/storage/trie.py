"""The n-grams of a language model as a bit-packed trie of sorted arrays, and searching it.

The layout is like KenLM's trie (Heafield 2011), but read forwards: an n-gram's parent is its context. Level ``k`` holds
the n-grams of ``k + 1`` tokens in sorted order, and a node is a place in its level. In level 0 that place is the
token's id. A node's children are consecutive in the next level and sorted by word, so finding an n-gram takes one
binary search for each token after the first.

Each level has these regions in one byte array, at the offsets that its row of the ``layout`` table gives:

- ``WORDS``: each node's last token, in just enough bits for the vocabulary.
- ``NUMBERS``: each node's value and, below the last level, its backoff weight, from which `recurrence` makes a
  probability. Each is a 32-bit code of a float or, if the model is quantised, a shorter index into ``TABLES``.
- ``HEADS`` and ``DELTAS``: where each node's children start, by frame-of-reference coding in blocks of 64 nodes. Most
  nodes have one child, so ``start - place in the block + 64`` hardly varies. The high bits of a block's head hold the
  least of those, its *base*, and the low bits the offset of its deltas, in 64-bit words. The 64 deltas from the base
  share one width, and so fill as many words as each has bits: the next head's offset less this one's is that width.

`packing` writes this. The readers here clamp whatever they find, so a damaged file cannot lead them outside the array.
"""

from __future__ import annotations

import mmap
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallygram.core.arrays import Array, Bytes, Floats, Ids, Ints
from tallygram.core.compiling.kernels import choose, inline, kernel, load_u64, prefetch

MOST_NGRAMS = (1 << 32) - 1
FULL_BITS = 32
"""An unquantised number is a float64 without its sign and its 31 lowest bits."""

# The columns of a layout: a level's nodes, two widths in bits, its numbers per node, and each region's first byte.
SIZE, WORD_BITS, NUMBER_BITS, STRIDE, WORDS, NUMBERS, TABLES, HEADS, DELTAS = range(9)
VALUE, WEIGHT = range(2)
ABSENT_NODE = -1

BLOCK = 64
PLACE_BITS = 30
"""The low bits of a block's head, which say where its deltas are."""
_TILE = 128
"""How many searches `find_children` runs side by side."""
_MOST_SAMPLED = 1 << 22


def encode(numbers: Floats) -> Ids:
    """Round numbers that are not negative to `FULL_BITS`. The codes keep their order."""
    bits = numbers.view(np.uint64) + np.uint64(1 << 30)
    bits >>= np.uint64(31)
    return bits.astype(np.uint32)


def decode(codes: Array) -> Floats:
    return (codes.astype(np.uint64) << np.uint64(31)).view(np.float64)


def plan(sizes: Sequence[int], bits: int, delta_bytes: Sequence[int]) -> tuple[Ints, int]:
    """The layout of a tree with these numbers of n-grams, and its size in bytes."""
    layout, end = np.zeros((len(sizes), 9), np.int64), 0
    for level, size in enumerate(sizes):
        word_bits, number_bits = ((sizes[0] - 1).bit_length(), bits) if level else (0, FULL_BITS)
        stride, blocks = 1 + (level + 1 < len(sizes)), -(-size // BLOCK)
        layout[level, :WORDS] = size, word_bits, number_bits, stride
        # Lengths are in 64-bit words, of which a block of 64 fields takes as many as a field has bits.
        regions = {
            WORDS: blocks * word_bits,
            NUMBERS: blocks * number_bits * stride,
            TABLES: stride << number_bits if number_bits < FULL_BITS else 0,
            HEADS: (size // BLOCK + 2) * (stride - 1),
        }
        for region, length in regions.items():
            layout[level, region], end = end, end + 8 * length
    for level, length in enumerate(delta_bytes):
        layout[level, DELTAS], end = end, end + length
    # Readers load eight bytes at a time, so eight spare ones follow the last field.
    return layout, end + 8


@dataclass(eq=False)
class Trie:
    data: Bytes
    sizes: list[int]
    bits: int
    delta_bytes: list[int]

    def __post_init__(self) -> None:
        self.layout = plan(self.sizes, self.bits, self.delta_bytes)[0]

    @property
    def order(self) -> int:
        return len(self.sizes)

    def release(self) -> None:
        """Let the pages go that were read from a temporary file, so that they do not count against a budget."""
        if isinstance(self.data, np.memmap) and isinstance(self.data.base, mmap.mmap) and sys.platform != "win32":
            self.data.base.madvise(mmap.MADV_DONTNEED)

    def words(self, level: int, nodes: slice = slice(None)) -> Ids:
        return self._read(level, WORDS, nodes, np.uint32)

    def values(self, level: int, nodes: slice = slice(None)) -> Floats:
        return self._numbers(level, nodes, VALUE)

    def weights(self, level: int, nodes: slice = slice(None)) -> Floats:
        return self._numbers(level, nodes, WEIGHT)

    def degrees(self, level: int, nodes: slice = slice(None)) -> Ints:
        """How many children each node has. Those of all nodes add up to the size of the next level."""
        start, stop, _ = nodes.indices(self.sizes[level])
        bounds = self._read(level, HEADS, slice(start, stop + 1), np.int64, extra=1)
        # Forcing the bounds to ascend from 0 to the next level's size makes even a damaged trie add up.
        bounds[0] *= start > 0
        if stop == self.sizes[level]:
            bounds[-1] = self.sizes[level + 1]
        return np.diff(np.maximum.accumulate(bounds))

    def children(self, level: int, parents: Array, words: Array) -> Ints:
        """The node in ``level`` that continues each parent with its word, or `ABSENT_NODE`."""
        nodes = parents.astype(np.int64)
        find_children(self.data, self.layout, level, nodes, np.ascontiguousarray(words, np.uint32), scratch())
        return nodes

    def sample(self, order: int) -> Ids:
        """A row for each n-gram of this order, or for evenly spaced ones if they are many."""
        step = max(-(-self.sizes[order - 1] // _MOST_SAMPLED), 1)
        found = np.empty((self.sizes[order - 1] // step, order), np.uint32)
        _read_ngrams(self.data, self.layout, step, np.zeros((order, 2), np.int64), found)
        return found

    def _read(self, level: int, region: int, nodes: slice, dtype: type, extra: int = 0) -> Array:
        start, stop, _ = nodes.indices(self.sizes[level] + extra)
        found = np.empty(max(stop - start, 0), np.int64)
        _read_integers(self.data, self.layout, level, region, start, found)
        return found.astype(dtype, copy=False)

    def _numbers(self, level: int, nodes: slice, which: int) -> Floats:
        start, stop, _ = nodes.indices(self.sizes[level])
        found = np.empty(max(stop - start, 0))
        _read_numbers(self.data, self.layout, level, which, start, found)
        return found


def scratch() -> Ints:
    """The room that `find_children` works in."""
    return np.empty((2, _TILE), np.int64)


@inline
def _field(data: Bytes, start: Any, width: Any, index: Any) -> int:
    # Entry `index` of an array of `width`-bit integers that starts at the byte `start`.
    bit = index * width
    return np.int64(load_u64(data, start + (bit >> 3)) >> np.uint64(bit & 7)) & ((1 << width) - 1)  # type: ignore[no-any-return]


@inline
def word_at(data: Bytes, layout: Ints, level: Any, node: Any) -> int:
    if level == 0:
        return int(node)
    return int(min(_field(data, layout[level, WORDS], layout[level, WORD_BITS], node), layout[0, SIZE] - 1))


@inline
def code_at(data: Bytes, layout: Ints, level: Any, node: Any, which: Any) -> int:
    """A value or a weight as it is stored. A larger code is a larger number."""
    return _field(data, layout[level, NUMBERS], layout[level, NUMBER_BITS], node * layout[level, STRIDE] + which)


@inline
def number_at(data: Bytes, layout: Ints, level: Any, node: Any, which: Any) -> float:
    code, bits = code_at(data, layout, level, node, which), layout[level, NUMBER_BITS]
    if bits == FULL_BITS:
        return float(np.uint64(code << 31).view(np.float64))
    return float(np.uint64(load_u64(data, layout[level, TABLES] + 8 * ((which << bits) + code))).view(np.float64))


@inline
def _delta_place(data: Bytes, layout: Ints, level: Any, node: Any) -> tuple[int, int, int]:
    # The base of a node's block, the width of its deltas, and the bit at which the node's delta starts.
    at, mask = layout[level, HEADS] + 8 * (node >> 6), np.uint64((1 << PLACE_BITS) - 1)
    head = load_u64(data, at)
    width = np.int64((load_u64(data, at + 8) - head) & np.uint64(63))
    bit = min(8 * layout[level, DELTAS] + 64 * np.int64(head & mask) + (node & 63) * width, 8 * len(data) - 64)
    return int(np.int64(head >> np.uint64(PLACE_BITS))), int(width), bit


@inline
def first_child(data: Bytes, layout: Ints, level: Any, node: Any) -> int:
    """Where a node's children start in the next level; those of the next node start where they end."""
    base, width, bit = _delta_place(data, layout, level, node)
    delta = np.int64(load_u64(data, bit >> 3) >> np.uint64(bit & 7)) & ((1 << width) - 1)
    return int(min(max(base + delta + (node & 63) - BLOCK, 0), layout[level + 1, SIZE]))


@inline
def lower_bound(data: Bytes, layout: Ints, level: Any, low: Any, high: Any, word: Any) -> int:
    """The first of the siblings from ``low`` to ``high`` whose word is at least ``word``."""
    start, width = layout[level, WORDS], layout[level, WORD_BITS]
    size = high - low
    if size <= 0:
        return int(low)
    while size > 1:
        half = size >> 1
        low = choose(_field(data, start, width, low + half - 1) < word, low + half, low)
        size -= half
    return int(low + int(_field(data, start, width, low) < word))


@inline
def find_among(data: Bytes, layout: Ints, level: Any, low: Any, high: Any, word: Any) -> int:
    node = lower_bound(data, layout, level, low, high, word)
    return node if node < high and word_at(data, layout, level, node) == word else ABSENT_NODE


@kernel
def find_children(data: Bytes, layout: Ints, level: int, nodes: Ints, words: Ids, room: Ints) -> None:
    """Replace each node of the level above by its child with that word. Negative nodes stay as they are."""
    # Each step of a binary search is likely to miss the cache. So a tile of searches takes every step together, each
    # prefetching what its next step will read: the block's head, the deltas, the probed words, and last the numbers.
    # While a search is `active`, its entry in `tile` is the first child still in question; `sizes` counts them.
    start, width = layout[level, WORDS], layout[level, WORD_BITS]
    number_width = layout[level, NUMBER_BITS] * layout[level, STRIDE]
    active, sizes = room[0], room[1]
    for first in range(0, len(nodes), _TILE):
        tile, wanted = nodes[first : first + _TILE], words[first : first + _TILE]
        count = 0
        for at in range(len(tile)):
            active[np.uint64(count)] = at
            count += int(tile[at] >= 0)
            prefetch(data, layout[level - 1, HEADS] + 8 * (tile[at] >> 6))
        for index in range(count):
            prefetch(data, _delta_place(data, layout, level - 1, tile[np.uint64(active[index])])[2] >> 3)
        searching = 0
        for index in range(count):
            slot = np.uint64(active[index])
            low = first_child(data, layout, level - 1, tile[slot])
            size = first_child(data, layout, level - 1, tile[slot] + 1) - low
            tile[slot], sizes[slot] = choose(size > 0, low, ABSENT_NODE), size
            prefetch(data, start + ((low + (size >> 1)) * width >> 3))
            active[np.uint64(searching)] = slot
            searching += int(size > 1)
        while searching:
            count, searching = searching, 0
            for index in range(count):
                slot = np.uint64(active[index])
                low, size = tile[slot], sizes[slot]
                half = size >> 1
                low = choose(_field(data, start, width, low + half) <= wanted[slot], low + half, low)
                size -= half
                tile[slot], sizes[slot] = low, size
                prefetch(data, start + ((low + (size >> 1)) * width >> 3))
                active[np.uint64(searching)] = slot
                searching += int(size > 1)
        for at in range(len(tile)):
            node = tile[at]
            is_other = (_field(data, start, width, max(node, 0)) != wanted[at]) & (node >= 0)
            tile[at] = choose(is_other, ABSENT_NODE, node)
            prefetch(data, layout[level, NUMBERS] + (max(tile[at], 0) * number_width >> 3))


@kernel
def _read_integers(data: Bytes, layout: Ints, level: int, region: int, start: int, found: Ints) -> None:
    for index in range(len(found)):
        if region == WORDS:
            found[index] = word_at(data, layout, level, start + index)
        else:
            found[index] = first_child(data, layout, level, start + index)


@kernel
def _read_numbers(data: Bytes, layout: Ints, level: int, which: int, start: int, found: Floats) -> None:
    for index in range(len(found)):
        found[index] = number_at(data, layout, level, start + index, which)


@kernel
def _read_ngrams(data: Bytes, layout: Ints, step: int, parents: Ints, found: Ids) -> None:
    # Spells out every `step`-th n-gram. Nodes have no link to their parent, but parents ascend with their children.
    # `parents` has, for each level, how many nodes have been passed and where the children of the last one end.
    for row in range(len(found)):
        node = row * step
        for level in range(found.shape[1] - 1, 0, -1):
            found[row, level] = word_at(data, layout, level, node)
            while parents[level, 1] <= node and parents[level, 0] < layout[level - 1, SIZE]:
                parents[level, 0] += 1
                parents[level, 1] = first_child(data, layout, level - 1, parents[level, 0])
            node = max(parents[level, 0] - 1, 0)
        found[row, 0] = node
