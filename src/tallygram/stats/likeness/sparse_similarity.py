"""Cosines and overlaps of sparse rows, through an inverted index from each column to the rows that hold it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Floats, Ids, Ints, offsets_from, owners
from tallygram.core.compiling.kernels import kernel
from tallygram.counts.rows import RowCounts
from tallygram.stats.likeness.similarity import UNDEFINED, Similarities

# A column that one row in this many holds is kept whole, as adding it up then vectorises.
_DENSE_FROM = 5


class Vectors(NamedTuple):
    rows: RowCounts
    squares: Floats
    """Each row's sum of squares; for a profile, whose values are all 1, that is its size."""

    @classmethod
    def of(cls, rows: RowCounts) -> Vectors:
        return cls(rows, np.bincount(owners(rows.offsets), rows.counts**2, len(rows)).astype(np.float64))


class SparseSimilarities(Similarities):
    def __init__(self, known: Vectors, asked: Vectors | None, *, is_cosine: bool) -> None:
        super().__init__(len(known.rows), None if asked is None else len(asked.rows))
        self._known, self._asked, self._is_cosine = known, asked or known, is_cosine
        rows = known.rows
        spread = rows.spread()
        is_dense = spread * _DENSE_FROM >= len(rows)
        self._dense_row = np.where(is_dense, np.cumsum(is_dense) - 1, -1)
        self._dense = np.zeros((np.count_nonzero(is_dense), len(rows)))
        self._offsets = offsets_from(spread * ~is_dense)
        self._holders, self._values = np.empty(self._offsets[-1], np.uint32), np.empty(self._offsets[-1])
        _transpose(
            rows.offsets, rows.columns, rows.counts,
            self._dense_row, self._dense, self._offsets.copy(), self._holders, self._values,
        )  # fmt: skip

    def _fill(self, rows: slice, bounds: Ints, scores: Floats) -> None:
        asked, known = self._asked, self._known
        _products(
            asked.rows.offsets[rows.start : rows.stop + 1], asked.rows.columns, asked.rows.counts,
            self._dense_row, self._dense, self._offsets, self._holders, self._values, bounds, scores,
        )  # fmt: skip
        _normalise(asked.squares[rows], known.squares, self._is_cosine, bounds, scores)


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
            sums[other] = min(sums[other] / scale, 1.0) if own * others[other] > 0 else UNDEFINED
