"""Writing a `Trie`, whose file explains the layout, into memory or a temporary file.

Nodes arrive in runs, in order within each level, so a model need never be held unpacked. The words, the numbers and
the heads have places that are known in advance. The deltas vary in size, so they wait apart and are appended last.
"""

from __future__ import annotations

import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Floats, Ids, Ints, Keys
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.errors import LimitError
from tallygram.core.running.workspace import blaming
from tallygram.lm.storage import trie
from tallygram.lm.storage.trie import BLOCK, FULL_BITS, PLACE_BITS, Trie

_WIDEST_DELTA = 34
"""In bits, and so also the most 64-bit words that a block's deltas can fill."""


class Nodes(NamedTuple):
    """Consecutive nodes of one level."""

    words: Ids
    codes: Ids
    """A row for each node: its value and, below the last level, its weight."""
    degrees: Array
    """How many children each node has."""


class _Store:
    """Bytes that are written in any order, and read once they all are."""

    def __init__(self, room: int, folder: Path | None) -> None:
        # `room` may be generous, as pages of zeros cost no memory until they are written.
        # The file has no name, so it goes even if the process is killed.
        self._memory = np.zeros(0 if folder else room, np.uint8)
        with blaming(folder):
            self._file = tempfile.TemporaryFile(dir=folder) if folder else None  # noqa: SIM115
        self._folder = folder

    def write(self, at: int, array: Array) -> None:
        raw = array.reshape(-1).view(np.uint8)
        if self._file is None:
            self._memory[at : at + len(raw)] = raw
            return
        with blaming(self._folder):
            self._file.seek(at)
            self._file.write(raw.data)
            self._file.flush()

    def finish(self, size: int) -> Bytes:
        if self._file is None:
            return self._memory[:size]
        with self._file:
            return np.memmap(self._file, np.uint8, "r+", shape=size) if size else self._memory


class _Column:
    """Packs integers of one width, holding back those that do not yet fill a 64-bit word."""

    def __init__(self, store: _Store, start: int, width: int) -> None:
        self._store, self._at, self._width = store, int(start), int(width)
        # The unfinished word, and how many of its bits are used.
        self._state = np.zeros(2, np.uint64)

    def add(self, integers: Ids) -> None:
        if self._width == 32:
            self._write(integers)
        elif self._width:
            packed = np.empty(len(integers) * self._width // 64 + 2, np.uint64)
            self._write(packed[: _pack(integers, self._width, self._state, packed)])

    def finish(self) -> None:
        if self._state[1]:
            self._write(self._state[:1])

    def _write(self, array: Array) -> None:
        self._store.write(self._at, array)
        self._at += array.nbytes


class _Links:
    """Packs where each node's children start, holding back the nodes that do not yet fill a block."""

    def __init__(self, store: _Store, heads: int, deltas: _Store) -> None:
        self._store, self._at, self.deltas = store, int(heads), deltas
        self._waiting: Ids = np.empty(0, np.uint32)
        # How many children the packed nodes have, and how many words of deltas are written.
        self._state = np.zeros(2, np.int64)

    @property
    def delta_bytes(self) -> int:
        return 8 * int(self._state[1])

    def add(self, degrees: Array) -> None:
        degrees = np.concatenate([self._waiting, degrees], dtype=np.uint32, casting="unsafe")
        blocks, written = len(degrees) // BLOCK, self.delta_bytes
        self._waiting = degrees[blocks * BLOCK :]
        heads, deltas = np.empty(blocks, np.uint64), np.empty(blocks * _WIDEST_DELTA + 1, np.uint64)
        _pack_links(degrees, self._state, np.empty(BLOCK, np.int64), heads, deltas)
        self._store.write(self._at, heads)
        self._at += heads.nbytes
        self.deltas.write(written, deltas[: (self.delta_bytes - written) // 8])

    def finish(self) -> None:
        # A node past the last marks the end of its children, and a head past that gives the last block's width.
        self.add(np.ones(BLOCK - len(self._waiting), np.uint32))
        self._store.write(self._at, self._state[1:])


class TrieWriter:
    """Takes each level's nodes in order. How they are cut into runs has no effect on the result."""

    def __init__(self, sizes: Sequence[int], bits: int = FULL_BITS, folder: Path | None = None) -> None:
        if max(sizes) > trie.MOST_NGRAMS:
            raise LimitError(f"A model holds up to {trie.MOST_NGRAMS:,} n-grams of one order; raise the minimum count.")
        self._sizes, self._bits = [int(size) for size in sizes], bits
        rooms = [8 * _WIDEST_DELTA * (size // BLOCK + 1) for size in self._sizes[:-1]]
        self._layout, room = trie.plan(self._sizes, bits, rooms)
        self._store = store = _Store(room, folder)
        self._words = [_Column(store, row[trie.WORDS], row[trie.WORD_BITS]) for row in self._layout]
        self._numbers = [_Column(store, row[trie.NUMBERS], row[trie.NUMBER_BITS]) for row in self._layout]
        self._links = [
            _Links(store, self._layout[level, trie.HEADS], _Store(room, folder)) for level, room in enumerate(rooms)
        ]

    def add(self, level: int, nodes: Nodes) -> None:
        self._words[level].add(nodes.words)
        self._numbers[level].add(nodes.codes.reshape(-1))
        if level < len(self._links):
            self._links[level].add(nodes.degrees)

    def set_tables(self, level: int, tables: Floats) -> None:
        """What the codes of a quantised level stand for: a row for values, then one for weights."""
        self._store.write(int(self._layout[level, trie.TABLES]), tables)

    def finish(self) -> Trie:
        for column in (*self._words, *self._numbers):
            column.finish()
        for links in self._links:
            links.finish()
        delta_bytes = [links.delta_bytes for links in self._links]
        layout, size = trie.plan(self._sizes, self._bits, delta_bytes)
        for level, links in enumerate(self._links):
            self._store.write(int(layout[level, trie.DELTAS]), links.deltas.finish(links.delta_bytes))
        self._store.write(size - 8, np.zeros(8, np.uint8))
        return Trie(self._store.finish(size), self._sizes, self._bits, delta_bytes)


def pack(levels: Sequence[Nodes]) -> Trie:
    """A tree of whole levels. Any weights of the last are left out."""
    writer = TrieWriter([len(nodes.words) for nodes in levels])
    for level, nodes in enumerate(levels):
        writer.add(level, nodes if level + 1 < len(levels) else nodes._replace(codes=nodes.codes[:, :1].copy()))
    return writer.finish()


@inline
def _push(
    integer: np.uint64, width: int, pending: np.uint64, used: int, packed: Keys, count: int
) -> tuple[np.uint64, int, int]:
    # Adds an integer above the `used` bits of the word `pending`; returns the new `pending`, `used` and `count`.
    # To spare a branch, the word is stored every time, but `count` moves past it only once it is full.
    pending |= integer << np.uint64(used)
    packed[np.uint64(count)] = pending
    full = (used + width) >> 6
    spilled = integer >> np.uint64(1) >> np.uint64(63 - used)
    return spilled if full else pending, (used + width) & 63, count + full


@kernel
def _pack(integers: Ids, width: int, state: Keys, packed: Keys) -> int:
    pending, used, count = state[0], int(np.int64(state[1])), 0
    for index in range(len(integers)):
        pending, used, count = _push(np.uint64(integers[index]), width, pending, used, packed, count)
    state[0], state[1] = pending, used
    return count


@kernel
def _pack_links(degrees: Ids, state: Ints, starts: Ints, heads: Keys, deltas: Keys) -> None:
    # Most nodes have one child, so where a node's children start, less its place in the block, hardly varies.
    # The least of these goes in the block's head, and each node keeps only its difference from that.
    total, count = state[0], 0
    for block in range(len(heads)):
        low, high = total + BLOCK, total + BLOCK
        for place in range(BLOCK):
            starts[place] = total + BLOCK - place
            low, high = min(low, starts[place]), max(high, starts[place])
            total += degrees[np.uint64(block * BLOCK + place)]
        width = 0
        while (high - low) >> width:
            width += 1
        heads[block] = np.uint64(low) << np.uint64(PLACE_BITS) | np.uint64(state[1] + count)
        pending, used = np.uint64(0), 0
        for place in range(BLOCK):
            pending, used, count = _push(np.uint64(starts[place] - low), width, pending, used, deltas, count)
    state[0] = total
    state[1] += count
