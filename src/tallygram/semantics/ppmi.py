"""Weighting counts by positive pointwise mutual information (PPMI).

``pmi = log2(p(word, context) / (p(word) p(context)))``. As in Levy, Goldberg and Dagan (2015), the contexts' totals are
first raised to the power ``smoothing``, which keeps rare contexts from getting the highest weights.
"""

import numpy as np

from tallygram.core.arrays import Array, Floats, owners, row_chunks
from tallygram.core.running.threads import thread_map
from tallygram.counts.rows import RowCounts
from tallygram.semantics.options import Recipe
from tallygram.stats.association import pmi

CHUNK_CELLS = 1 << 16


class Weighting:
    """``weight = max(0, pmi - log2(shift)) * count / (count + discount)``, with smoothed context totals."""

    def __init__(self, counts: RowCounts, recipe: Recipe, least: float = 0.0) -> None:
        """Weights up to ``least`` are dropped."""
        self._counts, self._recipe, self._least = counts, recipe, least
        totals = np.zeros(counts.width)
        for rows in row_chunks(counts.offsets, max(CHUNK_CELLS, 4 * counts.width)):
            part = counts.part(rows)
            totals += np.bincount(part.columns, part.counts, counts.width)
        self._contexts: Floats = np.where(totals > 0, totals**recipe.smoothing, 0)
        self._total = float(self._contexts.sum())

    def rows(self, rows: slice) -> RowCounts:
        """The positive weights of some rows."""
        part = self._counts.part(rows)
        row_of, counts = owners(part.offsets), part.counts.astype(np.float64)
        words = np.repeat(np.bincount(row_of, counts, len(part)), np.diff(part.offsets))
        bits = pmi(counts, words, self._contexts.take(part.columns), self._total) - np.log2(self._recipe.shift)
        shrunk = bits * counts / (counts + self._recipe.discount)
        # Rounding must not make a weight of what is exactly as common as chance.
        kept = np.flatnonzero((bits > 1e-9) & (shrunk > self._least))
        weights: Array = shrunk.take(kept).astype(np.float32)
        return RowCounts(np.searchsorted(kept, part.offsets), part.columns.take(kept), weights, part.width)

    def all_rows(self) -> RowCounts:
        parts = thread_map(self.rows, row_chunks(self._counts.offsets, CHUNK_CELLS))
        return RowCounts.collected(parts, len(self._counts.counts), self._counts.width, np.float32)
