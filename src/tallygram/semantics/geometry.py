"""Cosines between rows, whether those are sparse weights or dense vectors. A row of zeros has NaN for its cosines."""

from collections.abc import Sequence

import numpy as np

from tallygram.core.arrays import Array, Floats, Ints, owners
from tallygram.core.compiling.kernels import kernel
from tallygram.counts.ranking import best_rows
from tallygram.counts.rows import RowCounts
from tallygram.stats.likeness.clustering import in_plane

_ROUNDING = 1e-4


def unit_rows(vectors: Array) -> Array:
    """Each row at length 1. Rows that are no more than rounding error become zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    is_real = lengths > 1e-6 * lengths.max()
    return np.asarray(vectors * (is_real / np.where(is_real, lengths, 1))[:, None], np.float32)


def flatten(cosines: Floats, power: float) -> Floats:
    """Points in the plane whose distances come near ``1 - cosine ** power``. A negative cosine keeps its sign."""
    squares = (1 - np.sign(cosines) * np.abs(cosines) ** power) ** 2
    np.fill_diagonal(squares, 0)
    return in_plane(squares)


class SparseRows:
    def __init__(self, weights: RowCounts) -> None:
        lengths = np.sqrt(np.bincount(owners(weights.offsets), np.square(weights.counts, dtype=float), len(weights)))
        values = weights.counts / np.repeat(lengths, np.diff(weights.offsets))
        self._unit = RowCounts(weights.offsets, weights.columns, values, weights.width)
        # Added to cosines: NaN for a row of zeros, and 0 for any other.
        self._blanks = np.where(lengths > 0, 0, np.nan)

    def cosines(self, rows: Sequence[int]) -> Floats:
        chosen, blanks = self._unit.take(np.asarray(rows, np.int64)), self._blanks[rows]
        by_context, cosines = chosen.transposed(), np.zeros((len(rows), len(rows)))
        _multiply_pairs(by_context.offsets, by_context.columns, by_context.counts, cosines)
        return np.asarray(cosines + np.triu(cosines, 1).T + blanks + blanks[:, None])

    def near(self, rows: Sequence[int], signs: Sequence[int], top: int) -> tuple[Ints, Floats]:
        """Ascending rows, among them the ``top`` nearest to the signed sum of ``rows``, and their cosines."""
        unit, query, products = self._unit, np.zeros(self._unit.width), np.empty(len(self._unit))
        for row, sign in zip(rows, signs, strict=True):
            cells = slice(*unit.offsets[row : row + 2])
            query[unit.columns[cells]] += sign * unit.counts[cells]
        length = np.linalg.norm(query) + self._blanks[rows].sum()
        _dot_rows(unit.offsets, unit.columns, unit.counts, query / (length or np.nan), products)
        return np.arange(len(unit)), products + self._blanks


class DenseRows:
    def __init__(self, unit: Array) -> None:
        self._unit = unit
        self._blanks = np.where(np.einsum("ij,ij->i", unit, unit) > 0, 0, np.nan)
        self._blank_rows = np.flatnonzero(self._blanks)

    def cosines(self, rows: Sequence[int]) -> Floats:
        chosen, blanks = self._unit[rows].astype(np.float64), self._blanks[rows]
        return np.asarray(chosen @ chosen.T + blanks + blanks[:, None])

    def near(self, rows: Sequence[int], signs: Sequence[int], top: int) -> tuple[Ints, Floats]:
        """Ascending rows, among them the ``top`` nearest to the signed sum of ``rows``, and their cosines."""
        query = np.asarray(signs, np.float64) @ self._unit[rows]
        length = np.linalg.norm(query) + self._blanks[rows].sum()
        if not length > 0:
            return np.arange(len(self._unit)), np.full(len(self._unit), np.nan)
        query /= length
        rough = self._unit @ query.astype(np.float32)
        rough[self._blank_rows] = -np.inf
        # BLAS rounds by a row's place and the number of threads, so the leaders are measured again.
        found = np.flatnonzero(rough >= rough[best_rows(rough, top)].min() - _ROUNDING)
        return found, np.einsum("ij,j->i", self._unit[found], query) + self._blanks[found]


@kernel
def _dot_rows(offsets: Ints, columns: Array, values: Floats, query: Floats, products: Floats) -> None:
    for row in range(len(products)):
        total = 0.0
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            total += values[at] * query[np.uint64(columns[at])]
        products[row] = total


@kernel
def _multiply_pairs(offsets: Ints, words: Array, values: Floats, products: Floats) -> None:
    # Each context's words ascend, so this fills the upper triangle.
    for context in range(len(offsets) - 1):
        end = np.uint64(offsets[context + 1])
        for first in range(np.uint64(offsets[context]), end):
            row, value = products[np.uint64(words[first])], values[first]
            for second in range(first, end):
                row[np.uint64(words[second])] += value * values[second]
