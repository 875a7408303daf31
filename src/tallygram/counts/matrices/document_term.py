"""`document_term_matrix`: sparse counts of n-grams by document, with their labels."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Unpack

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ints, owners
from tallygram.core.errors import OptionError, check_at_least
from tallygram.core.progress import notice
from tallygram.counts.grouping import Grouping, groups_in, lengths_by_group, sums_by_group
from tallygram.counts.matrices.terms import TermCounter, Terms, summed
from tallygram.counts.orders import Orders, orders_of
from tallygram.counts.ranking import best_rows
from tallygram.counts.rows import RowCounts
from tallygram.metadata.conditions import Where
from tallygram.metadata.fields import groups, rows_where
from tallygram.reading.selection import notice_none_kept
from tallygram.sources.opening import as_tokens
from tallygram.sources.options import Source, SourceOptions
from tallygram.sources.shards import Shards
from tallygram.tokens.stream import keep_ranges
from tallygram.tokens.tokens import Tokens


@dataclass(frozen=True)
class Trimming:
    """Which n-grams get a column; `document_term_matrix` describes the options."""

    min_count: int = 1
    min_documents: int | float = 1
    max_documents: int | float = 1.0
    max_terms: int | None = None

    def __post_init__(self) -> None:
        check_at_least("min_count", self.min_count, 1)
        check_at_least("max_terms", self.max_terms, 1)
        for name, value in (("min_documents", self.min_documents), ("max_documents", self.max_documents)):
            check_at_least(name, value, 0)
            if _is_share(value) and value > 1:
                raise OptionError(f"{name} must be a whole number, or a share from 0 to 1, not {value}.")

    def document_range(self, rows: int) -> tuple[float, float]:
        fewest, most = (
            limit * rows if _is_share(limit) else limit for limit in (self.min_documents, self.max_documents)
        )
        return fewest, most


def _is_share(limit: float) -> bool:
    return isinstance(limit, float | np.floating)


@dataclass(eq=False, repr=False)
class DocumentTermMatrix:
    """A row for each document or group, and a column for each n-gram, in code-point order."""

    cells: RowCounts
    lengths: Ints
    """How many n-grams each row has, those that were trimmed too."""
    documents: pl.Series
    """The rows' labels."""
    columns: Terms

    def __repr__(self) -> str:
        return f"<DocumentTermMatrix: {self.shape[0]:,} x {self.shape[1]:,}, {len(self.cells.counts):,} filled>"

    @property
    def shape(self) -> tuple[int, int]:
        return len(self.cells), self.cells.width

    @property
    def counts(self) -> Any:
        """The counts, as a SciPy ``csr_array``."""
        return self.cells.to_scipy()

    @cached_property
    def terms(self) -> pl.Series:
        """The columns' labels."""
        return self.columns.strings()

    @cached_property
    def document_frequency(self) -> Ints:
        """In how many rows each column is filled."""
        return self.cells.spread()

    def to_frame(self) -> pl.DataFrame:
        """A row for each filled cell: ``document ngram count``."""
        names = self.documents.gather(owners(self.cells.offsets))
        return pl.DataFrame(
            {"document": names, "ngram": self.terms.gather(self.cells.columns), "count": self.cells.counts}
        ).cast({"count": pl.Int64})

    def keep(self, kept: Bools) -> DocumentTermMatrix:
        """The columns that a mask marks."""
        if kept.all():
            return self
        return DocumentTermMatrix(self.cells.keep_columns(kept), self.lengths, self.documents, self.columns.keep(kept))


def document_term_matrix(
    source: Source,
    n: Orders = 1,
    *,
    by: str | None = None,
    min_count: int = 1,
    min_documents: int | float = 1,
    max_documents: int | float = 1.0,
    max_terms: int | None = None,
    **options: Unpack[SourceOptions],
) -> DocumentTermMatrix:
    """Count n-grams by document, or by the values of the field ``by``. Empty documents keep their rows.

    Parameters
    ----------
    n
        An order, or several: ``(1, 2)`` is 1 to 2.
    min_count
        Leave out n-grams that occur less often in the whole corpus.
    min_documents, max_documents
        Leave out n-grams that fewer, or more, rows hold: a whole number, or a share from 0.0 to 1.0.
    max_terms
        Of the rest, keep this many of the commonest, ties by code point.

    Examples
    --------
    >>> matrix = document_term_matrix(["tea tea milk", "", "tea rum"])
    >>> matrix.terms.to_list(), matrix.counts.toarray().tolist()
    (['milk', 'rum', 'tea'], [[1, 0, 2], [0, 0, 0], [0, 1, 1]])
    """
    orders, trimming = orders_of(n), Trimming(min_count, min_documents, max_documents, max_terms)
    return matrix_or_notice(as_tokens(source, **options), orders, by, trimming)


def matrix_or_notice(
    text: Tokens | Shards, orders: list[int], by: str | None, trimming: Trimming
) -> DocumentTermMatrix:
    return with_notice(count_matrix(text, orders, by, trimming), has_tokens=bool(len(text)))


def with_notice(matrix: DocumentTermMatrix, *, has_tokens: bool) -> DocumentTermMatrix:
    if has_tokens and not matrix.shape[1]:
        notice("No n-gram of that order is left; lower the order, or trim less.")
    return matrix


def count_matrix(
    text: Tokens | Shards, orders: list[int], by: str | None = None, trimming: Trimming | None = None
) -> DocumentTermMatrix:
    trimming = trimming or Trimming()
    labels, group_of = groups_in(text, by or "document")
    fewest, most = trimming.document_range(len(labels))
    min_count = max(trimming.min_count, int(fewest))
    trims_by_spread = fewest > 1 or most < len(labels) or isinstance(text, Shards)
    if isinstance(text, Shards):
        terms, cells = _from_shards(text, orders, Grouping(group_of, len(labels)), min_count)
        lengths = np.sum([lengths_by_group(text, n, group_of, len(labels)) for n in orders], axis=0)
    else:
        terms = Terms.of(text, orders, min_count)
        if trimming.max_terms is not None and not trims_by_spread:
            terms = terms.keep(_commonest(terms.totals, trimming.max_terms))
        cells, lengths = summed(*TermCounter(terms)(text.stream), group_of, len(labels))
    matrix = DocumentTermMatrix(cells, lengths, labels, terms)
    return trimmed(matrix, trimming) if trims_by_spread else matrix


def trimmed(matrix: DocumentTermMatrix, trimming: Trimming) -> DocumentTermMatrix:
    (fewest, most), totals = trimming.document_range(matrix.shape[0]), matrix.columns.totals
    kept = (matrix.document_frequency >= fewest) & (matrix.document_frequency <= most) & (totals >= trimming.min_count)
    if trimming.max_terms is not None:
        kept &= _commonest(totals * kept, trimming.max_terms)
    return matrix.keep(kept)


def rows_of(tokens: Tokens, where: Where, by: str | None, terms: Terms) -> DocumentTermMatrix:
    """The counts of some documents, in the columns of a matrix of them all."""
    if not (kept := rows_where(tokens.meta, where)).any():
        notice_none_kept(where)
    labels, group_of = groups(tokens.meta.filter(kept), by or "document")
    cells, lengths = TermCounter(terms)(keep_ranges(tokens.stream, kept))
    return DocumentTermMatrix(*summed(cells, lengths, group_of, len(labels)), labels, terms)


def _from_shards(shards: Shards, orders: list[int], grouping: Grouping, min_count: int) -> tuple[Terms, RowCounts]:
    counted = [sums_by_group(shards, n, grouping, min_count) for n in orders]
    terms = Terms.numbered([found for found, _ in counted])
    by_term = RowCounts.stacked([sums.counts for _, sums in counted], grouping.size)
    return terms, by_term.by_column(np.concatenate(terms.columns), len(terms))


def _commonest(totals: Ints, top: int) -> Bools:
    kept = np.zeros(len(totals), np.bool_)
    kept[best_rows(totals, top)] = True
    return kept
