"""Counting n-grams as rows of ids. Strings are made only for the rows asked for."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Ids, Ints
from tallygram.core.compiling.kernels import kernel, prefetch
from tallygram.core.interning import ABSENT
from tallygram.core.running.threads import slices, thread_map
from tallygram.counts.ngrams.sorting import map_blocks
from tallygram.counts.orders import check_order
from tallygram.counts.ranking import best_rows
from tallygram.tokens.positions.sorting import Block
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.tokens import Tokens

_ROWS_SPELLED_AT_ONCE = 1 << 17


@dataclass(eq=False)
class NgramCounts:
    """Distinct n-grams in code-point order, with their counts."""

    grams: Ids
    """A row of ``n`` ids for each n-gram."""
    counts: Ints
    vocabulary: Vocabulary
    separator: str
    total: int
    """All occurrences, those of rows that were left out too."""
    frequent_types: int
    """The distinct n-grams that reach the minimum count, those past ``top`` too."""

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def n(self) -> int:
        return int(self.grams.shape[1])

    def take(self, rows: Array) -> NgramCounts:
        return replace(self, grams=self.grams[rows], counts=self.counts[rows])

    def strings(self, rows: Array | None = None) -> pl.Series:
        """Spell out these rows, or all."""

        def spell(part: slice) -> pl.Series:
            grams = self.grams[part] if rows is None else self.grams.take(rows[part], axis=0)
            return self.vocabulary.strings.join_rows(grams, self.separator).to_series("ngram")

        parts = slices(len(self if rows is None else rows), _ROWS_SPELLED_AT_ONCE) or [slice(0, 0)]
        return pl.concat(thread_map(spell, parts), rechunk=False)


def count_ngrams(
    tokens: Tokens, n: int, *, min_count: int = 1, top: int | None = None, rarest: bool = False
) -> NgramCounts:
    """Count the n-grams that occur at least ``min_count`` times.

    With ``top``, rows that cannot be among the commonest (or ``rarest``) that many may be left out.
    """
    check_order(n)

    def chosen_rows(counts: Ints) -> Array:
        if min_count <= 1 and top is None:
            return np.arange(len(counts))
        rows = np.flatnonzero(counts >= min_count)
        return rows if top is None else rows[best_rows(-counts[rows] if rarest else counts[rows], top)]

    def tally(block: Block) -> tuple[Ids, Ints, int, int]:
        counts = np.diff(block.runs)
        rows = chosen_rows(counts)
        frequent = int(np.count_nonzero(counts >= min_count))
        return block_grams(tokens.ids, block, rows, n), counts[rows], len(block.positions), frequent

    if n == 1:
        rows = chosen_rows(tokens.frequencies)
        frequent = int(np.count_nonzero(tokens.frequencies >= min_count))
        unigrams = rows.astype(np.uint32).reshape(-1, 1), tokens.frequencies[rows], len(tokens), frequent
        return _collect(tokens, n, [unigrams])
    return _collect(tokens, n, map_blocks(tokens.ids, tokens.breaks, tokens.frequencies, n, tally))


def count_with_documents(tokens: Tokens, n: int, min_count: int) -> tuple[NgramCounts, Ints]:
    """The n-grams that occur at least ``min_count`` times, and how many documents hold each."""
    # Knowing the document of every 64th position, a kernel finds that of any position in a few steps.
    signposts = np.searchsorted(tokens.documents, np.arange(0, len(tokens), 64), "right") - 1
    spreads = [np.empty(0, np.int64)]

    def tally(block: Block) -> tuple[tuple[Ids, Ints, int, int], Ints]:
        counts = np.diff(block.runs)
        rows = np.flatnonzero(counts >= min_count)
        _count_documents(block.positions, block.runs, rows, tokens.documents, signposts, spread := np.empty_like(rows))
        return (block_grams(tokens.ids, block, rows, n), counts[rows], len(block.positions), len(rows)), spread

    def tallies() -> Iterable[tuple[Ids, Ints, int, int]]:
        for tallied, spread in map_blocks(tokens.ids, tokens.breaks, tokens.frequencies, n, tally):
            spreads.append(spread)
            yield tallied

    return _collect(tokens, n, tallies()), np.concatenate(spreads)


def number_ngrams(tokens: Tokens, n: int, *, min_count: int = 1) -> tuple[NgramCounts, Ids]:
    """Count n-grams, and give for each position the row of the one that starts there, or `ABSENT`."""
    if n == 1:
        unigrams = count_ngrams(tokens, 1, min_count=min_count)
        if len(unigrams) == len(tokens.vocabulary):
            return unigrams, tokens.ids
        row_of = np.full(len(tokens.vocabulary), ABSENT, np.uint32)
        row_of[unigrams.grams[:, 0]] = np.arange(len(unigrams))
        return unigrams, row_of[tokens.ids]
    numbers = np.full(len(tokens), ABSENT, np.uint32)

    def tally(block: Block) -> tuple[Block, Ints, Ids]:
        rows = np.flatnonzero(np.diff(block.runs) >= min_count)
        return block, rows, block_grams(tokens.ids, block, rows, n)

    def numbered() -> Iterable[tuple[Ids, Ints, int, int]]:
        first = 0
        for block, rows, grams in map_blocks(tokens.ids, tokens.breaks, tokens.frequencies, n, tally):
            number_rows(block.positions, block.runs, rows, first, numbers)
            first += len(rows)
            yield grams, np.diff(block.runs)[rows], len(block.positions), len(rows)

    return _collect(tokens, n, numbered()), numbers


def block_grams(ids: Ids, block: Block, rows: Ints, n: int) -> Ids:
    """The ids of some of a block's distinct n-grams."""
    grams = np.empty((len(rows), n), np.uint32)
    _copy_grams(ids, block.positions, block.runs, rows, grams)
    return grams


def _collect(tokens: Tokens, n: int, tallies: Iterable[tuple[Ids, Ints, int, int]]) -> NgramCounts:
    """Join the blocks' rows, counts, occurrences and types. Each is copied as it comes, so nothing is held twice."""
    room = min(len(tokens), len(tokens.vocabulary) ** n, (1 << 28) // n)
    grams, counts = np.empty((room, n), np.uint32), np.empty(room, np.int64)
    size = total = types = 0
    for some_grams, block_counts, occurrences, distinct in tallies:
        end = size + len(block_counts)
        if end > len(counts):
            grams.resize((end + end // 4, n), refcheck=False)
            counts.resize(len(grams), refcheck=False)
        grams[size:end], counts[size:end] = some_grams, block_counts
        size, total, types = end, total + occurrences, types + distinct
    grams.resize((size, n), refcheck=False)
    counts.resize(size, refcheck=False)
    return NgramCounts(grams, counts, tokens.vocabulary, tokens.settings.separator, total, types)


@kernel
def _copy_grams(ids: Ids, positions: Ids, runs: Ints, rows: Ints, grams: Ids) -> None:
    for index in range(len(rows)):
        at = positions[runs[rows[index]]]
        for step in range(grams.shape[1]):
            grams[index, step] = ids[np.uint64(at + step)]


@kernel
def number_rows(positions: Ids, runs: Ints, rows: Ints, first: int, numbers: Ids) -> None:
    """Number some of a `Block`'s n-grams from ``first``, at each position where they start."""
    for index in range(len(rows)):
        for at in range(runs[rows[index]], runs[rows[index] + 1]):
            prefetch(numbers, positions[min(at + 24, len(positions) - 1)])
            numbers[positions[at]] = first + index


@kernel
def _count_documents(positions: Ids, runs: Ints, rows: Ints, documents: Ints, signposts: Ints, spread: Ints) -> None:
    for index in range(len(rows)):
        holders = end = 0
        for at in range(runs[rows[index]], runs[rows[index] + 1]):
            position = positions[np.uint64(at)]
            if position >= end:
                following = signposts[position >> 6] + 1
                while documents[following] <= position:
                    following += 1
                holders, end = holders + 1, documents[following]
        spread[index] = holders
