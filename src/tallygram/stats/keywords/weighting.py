"""TF-IDF under each of its usual meanings, and the most distinctive n-grams of each document."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Floats, Ints, owners, row_chunks
from tallygram.core.compiling.kernels import kernel
from tallygram.core.errors import OptionError, check_choice
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.running.threads import slices, thread_each, thread_map, threads
from tallygram.core.table import Table, head
from tallygram.counts.matrices.document_term import DocumentTermMatrix
from tallygram.counts.rows import RowCounts
from tallygram.metadata.row_labels import with_groups
from tallygram.stats.row_ranking import best_in_rows, entry_chunks

_COUNT, _SHARE, _SATURATING, _LOGARITHMIC = range(4)
_BM25_K1, _BM25_B = 1.2, 0.75
_CHUNKS_BETWEEN_RELEASES = 8
PART_ENTRIES = 1 << 16


class Scheme(NamedTuple):
    tf: int
    idf: Callable[[Ints, int], Floats]
    """From each term's document frequency and the number of documents."""
    unit_rows: bool = False


def _plain_idf(spread: Ints, documents: int) -> Floats:
    return np.log10(documents / spread)


def _smooth_idf(spread: Ints, documents: int) -> Floats:
    return np.log((documents + 1) / (spread + 1)) + 1


SCHEMES = {
    "textbook": Scheme(_SHARE, _plain_idf),
    "sklearn": Scheme(_COUNT, _smooth_idf, unit_rows=True),
    "sklearn-sublinear": Scheme(_LOGARITHMIC, _smooth_idf, unit_rows=True),
    "quanteda": Scheme(_COUNT, _plain_idf),
    "bm25": Scheme(_SATURATING, lambda spread, documents: np.log((documents + 1) / (spread + 0.5))),
}


def check_scheme(scheme: str) -> None:
    check_choice("scheme", scheme, SCHEMES)


@dataclass(eq=False)
class Weighting:
    """What a scheme learns from a corpus, and applies to any counts over the same terms."""

    scheme: str
    idf: Floats
    mean_length: float

    @classmethod
    def of(cls, matrix: DocumentTermMatrix, scheme: str) -> Weighting:
        return cls.learned(scheme, matrix.document_frequency, matrix.lengths)

    @classmethod
    def learned(cls, scheme: str, spread: Ints, lengths: Ints) -> Weighting:
        """From how many documents hold each term, and the length of each document."""
        check_scheme(scheme)
        return cls(scheme, SCHEMES[scheme].idf(spread, len(lengths)), lengths.sum() / max(len(lengths), 1))

    def tf(self, cells: RowCounts, lengths: Ints) -> Floats:
        return replace(self, idf=np.ones(cells.width))._apply(cells, lengths, False, False, np.float64)

    def tfidf(self, cells: RowCounts, lengths: Ints, *, use_up: bool = False, dtype: Any = np.float64) -> Floats:
        """A weight for each filled cell. With ``use_up``, the counts' memory is released on the way."""
        return self._apply(cells, lengths, SCHEMES[self.scheme].unit_rows, use_up, dtype)

    def _apply(self, cells: RowCounts, lengths: Ints, unit_rows: bool, use_up: bool, dtype: Any) -> Floats:
        weights = np.empty(len(cells.counts), dtype)

        def apply(rows: slice) -> None:
            _weigh(
                cells.offsets[rows.start : rows.stop + 1], cells.columns, cells.counts, lengths[rows],
                SCHEMES[self.scheme].tf, self.mean_length, self.idf, unit_rows, weights,
            )  # fmt: skip

        chunks = entry_chunks(cells.offsets)
        if len(chunks) == 1:
            apply(chunks[0])
            return weights
        for run in reversed(slices(len(chunks), _CHUNKS_BETWEEN_RELEASES)):
            thread_each(apply, chunks[run])
            if use_up and cells.counts.flags.owndata:
                cells.counts.resize(cells.offsets[chunks[run.start].start], refcheck=False)
        return weights


class Weights:
    """The factors of TF-IDF and their product, in the rows and columns of a matrix."""

    def __init__(self, matrix: DocumentTermMatrix, scheme: str) -> None:
        self._matrix, self._weighting = matrix, Weighting.of(matrix, scheme)

    def __repr__(self) -> str:
        return f"<Weights: {self._weighting.scheme}, of {self._matrix!r}>"

    @cached_property
    def tf(self) -> Any:
        """A SciPy ``csr_array``."""
        return self._sparse(self._weighting.tf(self._matrix.cells, self._matrix.lengths))

    @property
    def idf(self) -> Floats:
        """A value for each column."""
        return self._weighting.idf

    @cached_property
    def tfidf(self) -> Any:
        """A SciPy ``csr_array``."""
        return self._sparse(self._weighting.tfidf(self._matrix.cells, self._matrix.lengths))

    def _sparse(self, values: Floats) -> Any:
        # SciPy rewrites the columns in place when it drops zeros, so they cannot be shared with the counts.
        cells = self._matrix.cells
        return replace(cells, columns=cells.columns.copy(), counts=values).to_scipy()


def weigh(matrix: DocumentTermMatrix, scheme: str = "textbook") -> Weights:
    """The ``tf``, ``idf`` and ``tfidf`` of a document-term matrix. `tfidf` gives each scheme's formula.

    Examples
    --------
    >>> from tallygram import document_term_matrix
    >>> matrix = document_term_matrix(["tea tea milk", "tea rum"])
    >>> weigh(matrix, "sklearn").tfidf.toarray()[0].round(4).tolist()
    [0.575, 0.0, 0.8182]
    """
    if not isinstance(matrix, DocumentTermMatrix):
        raise OptionError(f"Cannot weigh a {type(matrix).__name__}; give what document_term_matrix returns.")
    return Weights(matrix, scheme)


def tfidf_table(matrix: DocumentTermMatrix, weighting: Weighting, top: int | None) -> Table:
    cells = matrix.cells
    if cells.width and not weighting.idf.any():
        notice(f"Every n-gram is in every document, so all scores are 0; give more, or {spell('docs', 'paragraph')}.")

    def part(rows: slice) -> pl.DataFrame:
        with threads(1):
            table, bounds = best_terms(cells.part(rows), matrix.lengths[rows], matrix.columns.strings, weighting, top)
        table, places = with_every_text(table, bounds)
        return with_groups(table, matrix.documents, places + rows.start)

    # Several parts wait to be written, so they are small. But to spell out several orders, each takes passes over all
    # the columns, and then it gets at least as many entries.
    size = max(PART_ENTRIES, cells.width // (1 if len(matrix.columns.orders) > 1 else 16))
    parts = thread_map(part, row_chunks(cells.offsets, size) or [slice(0, 0)])
    return Table(head(parts, 0 if top == 0 else None), int(np.maximum(np.diff(cells.offsets), 1).sum()))


def best_terms(
    cells: RowCounts, lengths: Ints, spelled: Callable[[Array], pl.Series], weighting: Weighting, top: int | None
) -> tuple[pl.DataFrame, Ints]:
    """Each row's ``top`` n-grams with their weights, and the rows' bounds among them."""
    scores = weighting.tfidf(cells, lengths)
    entries, bounds = best_in_rows(scores, cells.offsets, top)
    best = RowCounts(bounds, cells.columns[entries], cells.counts[entries], cells.width)
    columns = {"ngram": spelled(best.columns), "score": scores[entries], "count": best.counts.astype(np.int64)}
    return pl.DataFrame(columns | {"tf": weighting.tf(best, lengths), "idf": weighting.idf[best.columns]}), bounds


def with_every_text(table: pl.DataFrame, bounds: Ints) -> tuple[pl.DataFrame, Array]:
    """Give one row of nulls to each text that has none within ``bounds``, and say which text each row is of."""
    row_of = owners(bounds)
    if len(empty := np.flatnonzero(np.diff(bounds) == 0)):
        table = pl.concat([table, table.clear(1)])[np.insert(np.arange(table.height), bounds[empty], table.height)]
        row_of = np.insert(row_of, bounds[empty], empty)
    return table, row_of


@kernel
def _weigh(
    offsets: Ints, columns: Array, counts: Array, lengths: Ints,
    form: int, mean_length: float, idf: Floats, unit_rows: bool, weights: Array,
) -> None:  # fmt: skip
    for row in range(len(lengths)):
        entries = slice(offsets[row], offsets[row + 1])
        row_columns, row_counts, row_weights = columns[entries], counts[entries], weights[entries]
        half_saturation = _BM25_K1 * (1 - _BM25_B + _BM25_B * lengths[row] / mean_length)
        squares = 0.0
        for at in range(len(row_weights)):
            tf = float(row_counts[at])
            if form == _SHARE:
                tf /= lengths[row]
            elif form == _SATURATING:
                tf *= (_BM25_K1 + 1) / (tf + half_saturation)
            elif form == _LOGARITHMIC and tf > 1:
                tf = 1 + np.log(tf)
            weight = tf * idf[np.uint32(row_columns[at])]
            row_weights[at] = weight
            squares += weight * weight
        if unit_rows:
            norm = np.sqrt(squares)
            for at in range(len(row_weights)):
                row_weights[at] /= norm
