"""Cosines between rows, whether those are sparse weights or dense vectors. A row of zeros has NaN for its cosines."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from tallygram.core.arrays import Array, Floats, Ints, owners
from tallygram.core.kernels import kernel
from tallygram.core.threads import slices, thread_map
from tallygram.counts.matrices.rows import RowCounts
from tallygram.counts.ranking import best_rows

_CHUNK_ROWS = 1 << 10
_ROUNDING = 1e-4


def unit_rows(vectors: Array) -> Array:
    """Each row at length 1. Rows that are no more than rounding error become zero."""
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors))
    is_real = lengths > 1e-6 * lengths.max()
    return np.asarray(vectors * (is_real / np.where(is_real, lengths, 1))[:, None], np.float32)


class SparseRows:
    def __init__(self, weights: RowCounts) -> None:
        row_of = owners(weights.offsets)
        lengths = np.sqrt(np.bincount(row_of, np.square(weights.counts, dtype=np.float64), len(weights)))
        self._unit = RowCounts(
            weights.offsets, weights.columns, weights.counts / lengths[row_of], weights.width
        ).to_scipy()
        self._blanks = np.where(lengths > 0, 0, np.nan)

    def cosines(self, rows: Sequence[int]) -> Floats:
        chosen, blanks = self._unit[rows], self._blanks[rows]
        return np.asarray((chosen @ chosen.T).toarray() + blanks + blanks[:, None])

    def near(self, rows: Sequence[int], signs: Sequence[int], top: int) -> tuple[Ints, Floats]:
        """Ascending rows, among them the ``top`` nearest to the signed sum of ``rows``, and their cosines."""
        unit, query = self._unit, np.zeros(self._unit.shape[1])
        for row, sign in zip(rows, signs, strict=True):
            cells = slice(unit.indptr[row], unit.indptr[row + 1])
            query[unit.indices[cells]] += sign * unit.data[cells]
        length = np.linalg.norm(query) + self._blanks[rows].sum()
        return np.arange(len(self._blanks)), unit @ (query / (length or np.nan)) + self._blanks


class DenseRows:
    """A query is first run on 8-bit copies, a quarter of the size, which bound each cosine.

    Only the rows that could be among the nearest are then measured, so the answers are exact.
    """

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
        rough, error = self._estimates(query)
        rough[self._blank_rows] = -np.inf
        found = np.flatnonzero(rough >= rough[best_rows(rough, top)].min() - 2 * error)
        return found, np.einsum("ij,j->i", self._unit[found], query) + self._blanks[found]

    def _estimates(self, query: Floats) -> tuple[Array, float]:
        """Every row's cosine, and the most that any is off by."""
        codes, steps, error = self._coded
        code, step, query_error = _code(query[None], codes.shape[1], np.int16, 8000)
        rough = np.empty(len(codes), np.float32)
        _dot_codes(codes, steps * step, code[0], rough)
        return rough, error + query_error * (1 + error) + _ROUNDING

    @cached_property
    def _coded(self) -> tuple[Array, Array, float]:
        width = -(-self._unit.shape[1] // 64) * 64
        parts = thread_map(
            lambda rows: _code(self._unit[rows], width, np.int8, 127), slices(len(self._unit), _CHUNK_ROWS)
        )
        codes, steps, errors = zip(*parts, strict=True)
        return np.concatenate(codes), np.concatenate(steps), max(errors)


def _code(vectors: Array, width: int, dtype: type, most: int) -> tuple[Array, Array, float]:
    """Rows as whole numbers of steps, padded to ``width``; each one's step; and the longest error."""
    steps = np.maximum(np.abs(vectors).max(axis=1), 1e-9).astype(np.float32) / most
    scaled = vectors / steps[:, None]
    whole = np.rint(scaled)
    codes: Array = np.zeros((len(vectors), width), dtype)
    codes[:, : vectors.shape[1]] = whole
    scaled -= whole
    return codes, steps, float((np.sqrt(np.einsum("ij,ij->i", scaled, scaled)) * steps).max())


@kernel
def _dot_codes(codes: Array, steps: Array, query: Array, cosines: Array) -> None:
    # 127 * 8000 * MOST_DIMENSIONS fits in 31 bits, and sums of that width vectorise best.
    for row in range(len(codes)):
        total = np.int32(0)
        for place in range(len(query)):
            total = np.int32(total + np.int32(codes[row, place]) * np.int32(query[place]))
        cosines[row] = np.float32(total) * steps[row]
