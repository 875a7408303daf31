"""The columns of a document-term matrix, and counting them in any text."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, pairwise

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, Ids, Ints, offsets_from, row_chunks
from tallygram.core.compiling.kernels import kernel
from tallygram.core.progress import tracked
from tallygram.core.running.threads import thread_map, threads
from tallygram.counts.ngrams.counting import NgramCounts, count_ngrams
from tallygram.counts.ngrams.lookup import NgramFinder, Stretch
from tallygram.counts.rows import RowCounts, count_rows
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import Stream
from tallygram.tokens.tokens import Tokens

CHUNK_NGRAMS = 1 << 16
# A longer document is counted in pieces, so that one giant file needs no more memory than many small ones.
LONGEST_ROW = 1 << 21


@dataclass(eq=False)
class Terms:
    """N-grams of one or more orders, numbered together in code-point order."""

    orders: list[NgramCounts]
    columns: list[Ids]
    """For each order, the column of each of its n-grams."""

    @classmethod
    def of(cls, tokens: Tokens, orders: Sequence[int], min_count: int = 1) -> Terms:
        return cls.numbered([count_ngrams(tokens, n, min_count=min_count) for n in orders])

    @classmethod
    def numbered(cls, found: list[NgramCounts]) -> Terms:
        columns = [np.arange(len(order), dtype=np.uint32) for order in found]
        for low, high in combinations(range(len(found)), 2):
            _interleave(found[low].grams, found[high].grams, columns[low], columns[high])
        return cls(found, columns)

    def __len__(self) -> int:
        return sum(map(len, self.orders))

    def __reduce__(self) -> tuple[type[Terms], tuple[list[NgramCounts], list[Ids]]]:
        return Terms, (self.orders, self.columns)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.orders[0].vocabulary

    @property
    def totals(self) -> Ints:
        """How often each occurs in the text that it was found in."""
        totals = np.empty(len(self), np.int64)
        for order, columns in zip(self.orders, self.columns, strict=True):
            totals[columns] = order.counts
        return totals

    def keep(self, kept: Bools) -> Terms:
        """The columns that a mask marks."""
        new_columns = (np.cumsum(kept) - 1).astype(np.uint32)
        return Terms(
            [order.take(kept[columns]) for order, columns in zip(self.orders, self.columns, strict=True)],
            [new_columns[columns[kept[columns]]] for columns in self.columns],
        )

    def strings(self, chosen: Array | None = None) -> pl.Series:
        """Spell out these columns, or all."""
        if len(self.orders) == 1:
            return self.orders[0].strings(chosen)
        firsts = offsets_from(np.array([len(order) for order in self.orders]))
        place_of = np.empty(len(self), np.uint32)
        place_of[np.concatenate(self.columns)] = np.arange(len(self), dtype=np.uint32)
        places = place_of if chosen is None else place_of[chosen]
        needed = np.zeros(len(self), np.bool_)
        needed[places] = True
        bounds = zip(self.orders, pairwise(firsts), strict=True)
        spelled = pl.concat(order.strings(np.flatnonzero(needed[low:high])) for order, (low, high) in bounds)
        return spelled.rechunk().gather(np.cumsum(needed, dtype=np.uint32)[places] - 1)

    def finders(self) -> list[NgramFinder]:
        def build(index: int) -> NgramFinder:
            return NgramFinder(self.orders[index].grams, len(self.vocabulary), self.columns[index])

        return list(thread_map(build, range(len(self.orders))))

    def count_in(self, tokens: Tokens) -> tuple[RowCounts, Ints]:
        """What `TermCounter` gives, for tokens with a vocabulary of their own."""
        own_ids = np.minimum(self.vocabulary.ids_of(tokens.vocabulary.strings), len(self.vocabulary))
        return self._counter(tokens.stream, own_ids)

    @cached_property
    def _counter(self) -> TermCounter:
        return TermCounter(self)


class TermCounter:
    """Counts terms by document."""

    def __init__(self, terms: Terms) -> None:
        self._finders, self._width = terms.finders(), len(terms)
        self._orders = [order.n for order in terms.orders]
        self._orders_within = np.searchsorted(self._orders, np.arange(self._orders[-1] + 1), "right")

    def __call__(self, stream: Stream, own_ids: Ids | None = None) -> tuple[RowCounts, Ints]:
        """Each document's counts, and how many n-grams of these orders it has, terms or not.

        ``own_ids`` turns the stream's ids into those of the terms' vocabulary, or the one after its last.
        """
        step = max(CHUNK_NGRAMS // len(self._orders), 1)
        documents = bounds = stream.documents
        if len(stream.ids) <= step:
            return self._count(stream, own_ids, bounds)
        for long in np.flatnonzero(np.diff(documents) > LONGEST_ROW)[::-1]:
            bounds = np.insert(bounds, long + 1, np.arange(documents[long], documents[long + 1], LONGEST_ROW)[1:])
        counts, lengths = self._count_in_chunks(stream, own_ids, bounds, step)
        if bounds is documents:
            return counts, lengths
        pieces = np.maximum(-(-np.diff(documents) // LONGEST_ROW), 1)
        owner = np.repeat(np.arange(len(pieces), dtype=np.uint32), pieces)
        return summed(counts, lengths, owner, len(pieces))

    def _count_in_chunks(self, stream: Stream, own_ids: Ids | None, bounds: Ints, step: int) -> tuple[RowCounts, Ints]:
        lengths = np.empty(len(bounds) - 1, np.int64)

        def count(rows: slice) -> RowCounts:
            with threads(1):
                counts, lengths[rows] = self._count(stream, own_ids, bounds[rows.start : rows.stop + 1])
            return counts

        chunks = row_chunks(bounds, step)
        room = min(int(np.minimum(np.diff(bounds) * len(self._orders), self._width).sum()), 1 << 29)
        parts = tracked("Counting by document", thread_map(count, chunks), len(chunks))
        return RowCounts.collected(parts, room, self._width), lengths

    def _count(self, stream: Stream, own_ids: Ids | None, bounds: Ints) -> tuple[RowCounts, Ints]:
        stretch = Stretch(stream.ids, stream.breaks, int(bounds[0]), int(bounds[-1]), self._orders[-1])
        if own_ids is not None:
            stretch.ids = own_ids.take(stretch.ids)
        numbers = np.empty((stretch.size, len(self._orders)), np.uint32)
        for column, finder in enumerate(self._finders):
            finder.find(stretch, numbers, column)
        bounds = bounds - bounds[0]
        lengths = np.empty(len(bounds) - 1, np.int64)
        _count_ngrams(stretch.reach, bounds, self._orders_within, lengths)
        return count_rows(numbers.ravel(), bounds * len(self._orders), self._width), lengths


def summed(counts: RowCounts, lengths: Ints, group_of: Ids, groups: int) -> tuple[RowCounts, Ints]:
    """Add up the counts and the lengths of each group of rows."""
    if len(counts) == groups and np.array_equal(group_of, np.arange(groups)):
        return counts, lengths
    sums = counts.summed(group_of, groups)
    sums.columns, sums.counts = sums.columns.astype(np.int32), sums.counts.astype(np.int32)
    return sums, np.bincount(group_of, lengths, groups).astype(np.int64)


@kernel
def _interleave(short: Ids, long: Ids, short_columns: Ids, long_columns: Ids) -> None:
    # Both are sorted. Adds to each row's column how many rows of the other come before it; a prefix comes first.
    row = 0
    for other in range(len(long)):
        while row < len(short):
            place = 0
            while place < short.shape[1] - 1 and short[row, place] == long[other, place]:
                place += 1
            if short[row, place] > long[other, place]:
                break
            short_columns[row] += other
            row += 1
        long_columns[other] += row
    for rest in range(row, len(short)):
        short_columns[rest] += len(long)


@kernel
def _count_ngrams(reach: Array, bounds: Ints, orders_within: Ints, lengths: Ints) -> None:
    for row in range(len(lengths)):
        total = 0
        for at in range(bounds[row], bounds[row + 1]):
            total += orders_within[reach[np.uint64(at)]]
        lengths[row] = total
