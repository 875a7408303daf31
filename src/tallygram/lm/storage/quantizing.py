"""Shrinking a trie by scalar quantisation: each value and weight becomes a short index into a code book of floats.

Each level has one book for values and one for weights. A first pass makes a histogram of the level's numbers, runs of
its cells become the book's entries, and a second pass writes the trie again with the short codes.
"""

from functools import partial
from pathlib import Path

import numpy as np

from tallygram.core.arrays import Floats, Ids
from tallygram.core.running.threads import slices, thread_map
from tallygram.lm.storage.packing import Nodes, TrieWriter
from tallygram.lm.storage.trie import FULL_BITS, Trie, decode, encode

_NODES_AT_ONCE = 1 << 18
# A number's cell in the histogram is its full code less this many low bits, so a cell is under one per cent wide.
_CELL_SHIFT = 14
_CELLS = 1 << FULL_BITS - _CELL_SHIFT


def quantized(trie: Trie, bits: int, folder: Path | None = None) -> Trie:
    """The same n-grams with ``bits`` to a number. Unigrams keep their precision."""
    writer = TrieWriter(trie.sizes, bits, folder)
    for level, size in enumerate(trie.sizes):
        parts = slices(size, _NODES_AT_ONCE)
        books = []
        if level:
            tallies = sum(thread_map(partial(_tally, trie, level), parts), np.zeros((_columns(trie, level), 2, _CELLS)))
            books = [_code_book(counts, sums, bits) for counts, sums in tallies]
            writer.set_tables(level, np.array([table for table, _ in books]))
        for nodes in thread_map(partial(_recoded, trie, level, [codes for _, codes in books]), parts):
            writer.add(level, nodes)
    return writer.finish()


def _columns(trie: Trie, level: int) -> int:
    return 1 + (level + 1 < trie.order)


def _codes(trie: Trie, level: int, part: slice) -> list[Ids]:
    codes = [encode(read(level, part)) for read in (trie.values, trie.weights)[: _columns(trie, level)]]
    trie.release()
    return codes


def _tally(trie: Trie, level: int, part: slice) -> Floats:
    """For values and for weights: how many fall in each cell, and the sum of their codes."""
    cells = [((codes >> _CELL_SHIFT).astype(np.int64), codes) for codes in _codes(trie, level, part)]
    return np.array([[np.bincount(at, None, _CELLS), np.bincount(at, codes, _CELLS)] for at, codes in cells])


def _code_book(counts: Floats, sums: Floats, bits: int) -> tuple[Floats, Ids]:
    """What each short code stands for, and the short code of each cell.

    A float's bits, read as an integer, are close to its logarithm, so this quantises log probabilities. Entries lie as
    densely as the cube root of the histogram, which minimises the squared error (Panter and Dite 1951), and each
    stands for the mean of its numbers. Zero keeps an entry to itself.
    """
    cells = np.flatnonzero(counts[1:]) + 1
    groups = np.arange(1, len(cells) + 1)
    if len(cells) >= 1 << bits:
        shares = np.cbrt(counts[cells])
        groups = 1 + ((np.cumsum(shares) - shares / 2) / shares.sum() * ((1 << bits) - 1)).astype(np.int64)
    means = np.bincount(groups, sums[cells], 1 << bits) / np.maximum(np.bincount(groups, counts[cells], 1 << bits), 1)
    short_codes = np.zeros(_CELLS, np.uint32)
    short_codes[cells] = groups
    return decode(np.maximum.accumulate(np.rint(means))), short_codes


def _recoded(trie: Trie, level: int, books: list[Ids], part: slice) -> Nodes:
    codes = _codes(trie, level, part)
    if books:
        codes = [book[column >> _CELL_SHIFT] for book, column in zip(books, codes, strict=True)]
    degrees = trie.degrees(level, part) if len(codes) > 1 else np.empty(0, np.int64)
    return Nodes(trie.words(level, part), np.column_stack(codes), degrees)
