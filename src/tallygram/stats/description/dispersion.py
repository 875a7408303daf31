"""How evenly each word is spread over the parts of a corpus.

Gries's ``DP = sum(|part's share of the word - part's share of the corpus|) / 2``. Juilland's
``D = 1 - V / sqrt(parts - 1)``, where V is the coefficient of variation of the word's rate in the parts.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Floats, Ints
from tallygram.core.compiling.kernels import kernel
from tallygram.core.progress import notice
from tallygram.core.table import Table
from tallygram.counts.matrices.terms import TermCounter, Terms, summed
from tallygram.counts.ranking import ranked_rows
from tallygram.counts.rows import RowCounts
from tallygram.metadata.fields import groups
from tallygram.query.search import find
from tallygram.tokens.tokens import Tokens

PARTS_OF_ONE_DOCUMENT = 10


def dispersion_table(
    tokens: Tokens,
    queries: list[str] | None,
    syntax: str,
    by: str | None,
    parts: int | None,
    min_count: int,
    top: int | None,
) -> Table:
    grouping = None if by is None else groups(tokens.meta, by)
    bounds = tokens.documents
    if parts is not None or (by is None and tokens.document_count == 1):
        count = max(min(parts or PARTS_OF_ONE_DOCUMENT, len(tokens)), 1)
        bounds = np.arange(count + 1) * len(tokens) // count
    if queries is None:
        terms = Terms.of(tokens, [1], min_count)
        cells, sizes = TermCounter(terms)(replace(tokens.stream, documents=bounds))
    else:
        cells, sizes = _query_counts(tokens, queries, syntax, bounds), np.diff(bounds)
    if grouping is not None:
        cells, sizes = summed(cells, sizes, grouping[1], len(grouping[0]))
    measures = _measures(cells, sizes)
    if queries is None:
        rows = ranked_rows(measures["count"], top)
        names = terms.strings(rows)
        if len(tokens) and not len(terms):
            notice(f"No word occurs {min_count} or more times; lower the minimum count.")
    else:
        rows = np.flatnonzero(measures["count"] >= (min_count if min_count > 1 else 0))[:top]
        names = pl.Series(queries).gather(rows)
    table = pl.DataFrame({"ngram": names} | {name: values[rows] for name, values in measures.items()}, nan_to_null=True)
    return Table.whole(table, cells.width if queries is None or len(rows) == top else None)


def _query_counts(tokens: Tokens, queries: list[str], syntax: str, bounds: Ints) -> RowCounts:
    found = []
    for query in queries:
        counts = np.diff(np.searchsorted(find(tokens, query, syntax).positions, bounds)).astype(np.int32)
        parts = np.flatnonzero(counts).astype(np.int32)
        found.append(RowCounts(np.array([0, len(parts)]), parts, counts[parts], len(counts)))
    return RowCounts.stacked(found, len(bounds) - 1).transposed()


def _measures(cells: RowCounts, sizes: Ints) -> dict[str, Array]:
    sums, excess = np.zeros((cells.width, 4)), np.zeros(cells.width)
    _add_up(cells.offsets, cells.columns, cells.counts, sizes, sums)
    totals, ranges, rates, squares = sums.T
    _add_excess(cells.offsets, cells.columns, cells.counts, sizes / max(sizes.sum(), 1), totals.copy(), excess)
    parts = np.count_nonzero(sizes)
    with np.errstate(divide="ignore", invalid="ignore"):
        # Rounding keeps a perfectly even word at exactly 1, as the square root would blow up the last digit.
        variation = np.clip((parts * squares / rates**2 - 1).round(14) / (parts - 1), 0, 1)
        return {
            "count": totals.astype(np.int64),
            "range": ranges.astype(np.int64),
            "dp": np.where(totals > 0, excess, np.nan),
            "juilland_d": 1 - np.sqrt(variation) if parts > 1 else np.full(cells.width, np.nan),
        }


@kernel
def _add_up(offsets: Ints, columns: Array, counts: Array, sizes: Ints, sums: Floats) -> None:
    for part in range(len(sizes)):
        for at in range(offsets[part], offsets[part + 1]):
            column, rate = columns[at], counts[at] / sizes[part]
            sums[column, 0] += counts[at]
            sums[column, 1] += 1
            sums[column, 2] += rate
            sums[column, 3] += rate * rate


@kernel
def _add_excess(offsets: Ints, columns: Array, counts: Array, shares: Floats, totals: Floats, excess: Floats) -> None:
    # Both kinds of share sum to 1, so DP is the sum of the positive differences alone, and empty cells need no visit.
    for part in range(len(shares)):
        for at in range(offsets[part], offsets[part + 1]):
            excess[columns[at]] += max(counts[at] / totals[columns[at]] - shares[part], 0.0)
