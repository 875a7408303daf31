"""Truncated SVD of a sparse matrix A, words by contexts, by randomised subspace iteration.

The method is that of Halko, Martinsson and Tropp (2011). A's left singular vectors are the eigenvectors of ``A A^T``,
whose eigenvalues are the squares of the singular values. So:

1. Start from a seeded random block, with a row for each word and somewhat more columns than the dimensions wanted.
2. Multiply it by ``A A^T - shift * I``, as two sparse products. The leading directions grow the most.
3. Make its columns orthonormal again, by an SVD of the block. Its singular values, plus the shift, estimate the
   eigenvalues.
4. Repeat 2 and 3, `ROUNDS` times in all, and keep the leading columns.

LAPACK does the small decompositions. SciPy's sparse solvers multiply by one vector at a time, or on one
core, and take several times as long as the whole of training does this way.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from tallygram.core.arrays import Array, Floats, Ints, aligned_zeros, row_chunks
from tallygram.core.compiling.kernels import accumulating, kernel, operation, prefetch, types
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.progress import tracked
from tallygram.core.running.threads import slices, thread_each, thread_map
from tallygram.counts.rows import RowCounts

MOST_CELLS = 1 << 30
ROUNDS = 4
_EXTRA_DIMENSIONS = 20
# The block is multiplied in strips of this many columns, so that more of a strip's rows stay in the cache.
_STRIP = 64
_LOOK_AHEAD = 32
_CHUNK_CELLS = 1 << 19
_CHUNK_ROWS = 1 << 12
# Directions weaker than this share of the strongest are rounding error in 32 bits.
_NOISE = 1e-5


def truncated_svd(parts: Sequence[RowCounts], dimensions: int, seed: int) -> tuple[Array, Floats]:
    """The first ``dimensions`` left singular vectors and values of the parts side by side, or as many as there are."""
    words = len(parts[0])
    width = -(-(dimensions + _EXTRA_DIMENSIONS) // _STRIP) * _STRIP
    if words * width > MOST_CELLS:
        way_out = f"raise {spell('min_count')}, or lower {spell('dimensions')}"
        raise LimitError(f"{words:,} words are too many for {dimensions} dimensions; {way_out}.")
    pairs = list(thread_map(lambda part: (part, part.transposed()), parts))
    block = np.random.default_rng(seed).standard_normal((words, width), np.float32)
    if words < 4 * width:
        # Long random columns are nearly orthogonal already. Short ones are not, and would start badly conditioned.
        block = _orthonormalized(block)[0]
    shift = 0.0
    for done in tracked("Reducing", range(ROUNDS), ROUNDS):
        _power_step(pairs, block, shift)
        block, squares = _orthonormalized(block)
        squares += shift
        # The unwanted eigenvalues lie between zero and the last one found. Shifting by half of that centres them
        # on zero, so that they die out sooner. The first round's estimate is too rough to use.
        shift = float(squares[-1]) / 2 if done and len(squares) else 0.0
    return block[:, :dimensions], np.sqrt(squares[:dimensions])


def _orthonormalized(block: Array) -> tuple[Array, Floats]:
    """A tall block's left singular vectors and singular values, from the eigenvectors of its small Gram matrix."""
    gram = np.zeros((block.shape[1],) * 2)
    for rows in slices(len(block), _CHUNK_ROWS):
        part = block[rows].astype(np.float64)
        gram += part.T @ part
    squares, axes = np.linalg.eigh(gram)
    kept = np.flatnonzero(squares > _NOISE**2 * squares.max(initial=0))[::-1]
    strengths = np.sqrt(squares[kept])
    return block @ (axes[:, kept] / strengths).astype(np.float32), strengths


def _power_step(pairs: list[tuple[RowCounts, RowCounts]], block: Array, shift: float) -> None:
    """Multiply the block by the sum of each ``part @ transposed``, less ``shift``, in place."""
    # The product in between has a row for each context, of which there may be millions, so it is made strip by strip.
    heights = len(block), len(block), max(part.width for part, _ in pairs)
    words, sums, contexts = (aligned_zeros(height * _STRIP).reshape(-1, _STRIP) for height in heights)
    for columns in slices(block.shape[1], _STRIP):
        width = columns.stop - columns.start
        words[:, :width], words[:, width:] = block[:, columns], 0
        block[:, columns] *= -shift
        for part, transposed in pairs:
            _product(transposed, words, contexts)
            _product(part, contexts, sums)
            block[:, columns] += sums[:, :width]


def _product(matrix: RowCounts, strip: Array, sums: Array) -> None:
    thread_each(
        lambda rows: _multiply(matrix.offsets[rows.start :], matrix.columns, matrix.counts, strip, sums[rows]),
        row_chunks(matrix.offsets, _CHUNK_CELLS),
    )


@operation
def _add_row(_: Any, target: Any, to: Any, source: Any, start: Any, factor: Any) -> Any:
    """``target[to:] += factor * source[start:]``, counted flat, over one row of a strip."""
    return types.none(target, types.int64, source, types.int64, types.float32), accumulating(_STRIP)


@kernel
def _multiply(offsets: Ints, columns: Array, weights: Array, strip: Array, sums: Array) -> None:
    # `sums` becomes a sparse matrix, in CSR layout, times the dense `strip`.
    for row in range(len(sums)):
        for place in range(_STRIP):
            sums[row, place] = 0
        for at in range(offsets[row], offsets[row + 1]):
            # Fetching a row of the strip takes longer than adding it, so a later one is prefetched, 16 floats a line.
            ahead = np.int64(columns[np.uint64(min(at + _LOOK_AHEAD, len(columns) - 1))])
            for line in range(0, _STRIP, 16):
                prefetch(strip, ahead * _STRIP + line)
            _add_row(sums, row * _STRIP, strip, np.int64(columns[np.uint64(at)]) * _STRIP, weights[np.uint64(at)])
