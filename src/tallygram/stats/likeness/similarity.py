"""Similarities between sparse rows, a block at a time, so that the square matrix is never held."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Floats, Ids, Ints, offsets_from, owners
from tallygram.core.kernels import kernel
from tallygram.core.progress import track
from tallygram.core.threads import slices, thread_map, threads
from tallygram.counts.matrices.rows import RowCounts
from tallygram.counts.ranking import best_rows
from tallygram.stats.row_ranking import best_in_rows, ranked_by_score
from tallygram.tokens.stream import frequencies

BLOCK_CELLS = 1 << 18
_BLOCK_ROWS = 16
# A column that one row in this many holds is kept whole, as adding it up then vectorises.
_DENSE_FROM = 5
# Similarities are never negative, so these rank last.
_UNDEFINED, _ITSELF = -1.0, -2.0


class Vectors(NamedTuple):
    rows: RowCounts
    squares: Floats
    """Each row's sum of squares; for a profile, whose values are all 1, that is its size."""

    @classmethod
    def of(cls, rows: RowCounts) -> Vectors:
        return cls(rows, np.bincount(owners(rows.offsets), rows.counts**2, len(rows)).astype(np.float64))


class Pairs(NamedTuple):
    first: Array
    second: Array
    scores: Floats

    @classmethod
    def concat(cls, parts: list[Pairs]) -> Pairs:
        nothing = cls(np.empty(0, np.uint32), np.empty(0, np.uint32), np.empty(0))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def take(self, rows: Array) -> Pairs:
        return Pairs(*(column[rows] for column in self))

    def with_nans(self) -> Pairs:
        self.scores[self.scores < 0] = np.nan
        return self


class Similarities:
    """Compares the ``asked`` rows with the ``known`` ones, or the known ones with each other."""

    def __init__(self, known: Vectors, asked: Vectors | None, *, is_cosine: bool) -> None:
        self._known, self._asked, self._is_cosine = known, asked or known, is_cosine
        rows = known.rows
        spread = frequencies(rows.columns.view(np.uint32), rows.width)
        is_dense = spread * _DENSE_FROM >= len(rows)
        self._dense_row = np.where(is_dense, np.cumsum(is_dense) - 1, -1)
        self._dense = np.zeros((np.count_nonzero(is_dense), len(rows)))
        self._offsets = offsets_from(spread * ~is_dense)
        self._holders, self._values = np.empty(self._offsets[-1], np.uint32), np.empty(self._offsets[-1])
        _transpose(
            rows.offsets, rows.columns, rows.counts,
            self._dense_row, self._dense, self._offsets.copy(), self._holders, self._values,
        )  # fmt: skip

    def nearest(self, count: int, *, undefined: bool) -> Pairs:
        """Each asked row's best matches, in order; those without a similarity too, if ``undefined``."""

        def choose(rows: slice, scores: Floats, bounds: Ints) -> Pairs:
            entries, _ = best_in_rows(scores, bounds, count)
            return self._pairs(rows, scores, bounds, entries[scores[entries] >= (_UNDEFINED if undefined else 0)])

        return Pairs.concat(list(self._blocks(choose, later_only=False))).with_nans()

    def best(self, top: int | None) -> Pairs:
        """The ``top`` pairs of known rows, or all, each once and in order."""

        def choose(rows: slice, scores: Floats, bounds: Ints) -> Pairs:
            entries = np.arange(len(scores)) if top is None else np.flatnonzero(scores > lowest)
            if top is not None:
                entries = entries[best_rows(scores[entries], top)]
            return self._pairs(rows, scores, bounds, entries)

        # Only what beats the pairs kept so far can join them, as ties go to the earlier.
        parts: list[Pairs] = []
        size, lowest = 0, _ITSELF
        for part in self._blocks(choose, later_only=True):
            parts.append(part)
            size += len(part.scores)
            if top is not None and size > 2 * top:
                pairs = Pairs.concat(parts)
                parts, size = [pairs.take(best_rows(pairs.scores, top))], top
                lowest = parts[0].scores.min(initial=np.inf)
        pairs = Pairs.concat(parts)
        parts.clear()
        return pairs.take(ranked_by_score(pairs.scores, top)).with_nans()

    def _pairs(self, rows: slice, scores: Floats, bounds: Ints, entries: Ints) -> Pairs:
        row = np.searchsorted(bounds, entries, "right") - 1
        second = len(self._known.rows) - (bounds[row + 1] - entries)
        return Pairs((row + rows.start).astype(np.uint32), second.astype(np.uint32), scores[entries])

    def _blocks(self, choose: Callable[[slice, Floats, Ints], Pairs], *, later_only: bool) -> Iterator[Pairs]:
        asked, known = self._asked, self._known
        size = len(known.rows)

        def compare(rows: slice) -> Pairs:
            numbers = np.arange(rows.start, rows.stop)
            bounds = offsets_from(size - (numbers + 1) * later_only)
            scores = np.zeros(bounds[-1])
            _products(
                asked.rows.offsets[rows.start : rows.stop + 1], asked.rows.columns, asked.rows.counts,
                self._dense_row, self._dense, self._offsets, self._holders, self._values, bounds, scores,
            )  # fmt: skip
            _normalise(asked.squares[rows], known.squares, self._is_cosine, bounds, scores)
            if asked is known and not later_only:
                scores[bounds[:-1] + numbers] = _ITSELF
            with threads(1):
                return choose(rows, scores, bounds)

        blocks = slices(len(asked.rows), min(max(BLOCK_CELLS // max(size, 1), 1), _BLOCK_ROWS))
        with track("Comparing", len(blocks)) as advance:
            for pairs in thread_map(compare, blocks):
                yield pairs
                advance(1)


@kernel
def _transpose(
    offsets: Ints, columns: Array, values: Floats,
    dense_row: Ints, dense: Floats, cursors: Ints, holders: Ids, held: Floats,
) -> None:  # fmt: skip
    for row in range(len(offsets) - 1):
        for at in range(offsets[row], offsets[row + 1]):
            column = columns[at]
            if dense_row[column] >= 0:
                dense[dense_row[column], row] = values[at]
            else:
                holders[cursors[column]], held[cursors[column]] = row, values[at]
                cursors[column] += 1


@kernel
def _products(
    offsets: Ints, columns: Array, values: Floats,
    dense_row: Ints, dense: Floats, starts: Ints, holders: Ids, held: Floats, bounds: Ints, scores: Floats,
) -> None:  # fmt: skip
    # Each row's scores are for the last known rows, as many as its bounds have room for.
    for row in range(len(bounds) - 1):
        sums = scores[bounds[row] : bounds[row + 1]]
        skipped = dense.shape[1] - len(sums)
        for at in range(offsets[row], offsets[row + 1]):
            column, value = columns[at], values[at]
            if dense_row[column] >= 0:
                others = dense[dense_row[column], skipped:]
                for other in range(len(sums)):
                    sums[other] += value * others[other]
            else:
                first, entry = starts[column], starts[column + 1] - 1
                while entry >= first and holders[np.uint64(entry)] >= skipped:
                    sums[np.uint64(holders[np.uint64(entry)] - skipped)] += value * held[np.uint64(entry)]
                    entry -= 1


@kernel
def _normalise(squares: Floats, known_squares: Floats, is_cosine: bool, bounds: Ints, scores: Floats) -> None:
    for row in range(len(squares)):
        sums, own = scores[bounds[row] : bounds[row + 1]], squares[row]
        others = known_squares[len(known_squares) - len(sums) :]
        for other in range(len(sums)):
            scale = np.sqrt(own * others[other]) if is_cosine else max(own, others[other])
            sums[other] = min(sums[other] / scale, 1.0) if own * others[other] > 0 else _UNDEFINED
