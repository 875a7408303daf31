"""How evenly each word is spread over the parts of a corpus."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Floats, Ints
from tallygram.core.errors import OptionError, check_at_least
from tallygram.core.kernels import kernel
from tallygram.core.progress import notice
from tallygram.counts.matrices.rows import RowCounts
from tallygram.counts.matrices.terms import TermCounter, Terms, summed
from tallygram.counts.ranking import ranked_rows
from tallygram.query.search import Search, queries_of
from tallygram.reading.metadata.fields import groups
from tallygram.sources.opening import as_tokens
from tallygram.tokens.tokens import Tokens

PARTS_OF_ONE_DOCUMENT = 10


def dispersion(
    source: Any,
    words: str | Iterable[str] | None = None,
    *,
    by: str | None = None,
    parts: int | None = None,
    min_count: int = 1,
    top: int | None = None,
    syntax: str = "wildcard",
    **token_options: Any,
) -> pl.DataFrame:
    """Measure the spread of every word, commonest first, or of these queries: ``ngram count range dp juilland_d``.

    The parts are the documents, the values of the field ``by``, or that many equal ``parts`` of the text.
    A lone document is cut into ten. Parts with no tokens are left out.

    ``range`` is how many parts hold the word. Gries's ``dp = sum(abs(v - s)) / 2``, where ``v`` is a part's share
    of the word and ``s`` its share of all tokens: 0 is even. ``juilland_d = 1 - sd / mean / sqrt(k - 1)`` over the
    word's relative frequencies in the ``k`` parts, with the population's ``sd``: 1 is even.

    Examples
    --------
    >>> dispersion(["tea milk", "tea rum"], top=2).rows()
    [('tea', 2, 2, 0.0, 1.0), ('milk', 1, 1, 0.5, 0.0)]
    """
    check_at_least("parts", parts, 2)
    check_at_least("min_count", min_count, 1)
    check_at_least("top", top, 0)
    if by is not None and parts is not None:
        raise OptionError("The parts are either groups or equal slices; give only one of by and parts.")
    queries = None if words is None else queries_of(words, syntax)
    tokens = as_tokens(source, **token_options)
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
    return pl.DataFrame({"ngram": names} | {name: values[rows] for name, values in measures.items()}, nan_to_null=True)


def _query_counts(tokens: Tokens, queries: list[str], syntax: str, bounds: Ints) -> RowCounts:
    found = []
    for column, query in enumerate(queries):
        counts = np.diff(np.searchsorted(Search.parse(tokens, query, syntax).starts(), bounds))
        rows = np.flatnonzero(counts)
        found.append(np.column_stack([rows, np.full(len(rows), column), counts[rows]]))
    cells = np.concatenate(found)
    rows, columns, counts = cells[np.argsort(cells[:, 0], kind="stable")].T
    offsets = np.searchsorted(rows, np.arange(len(bounds)))
    return RowCounts(offsets, columns.astype(np.int32), counts.astype(np.int32), len(queries))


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
    # Both kinds of share sum to 1, so the parts above their due make up half of all the differences.
    for part in range(len(shares)):
        for at in range(offsets[part], offsets[part + 1]):
            excess[columns[at]] += max(counts[at] / totals[columns[at]] - shares[part], 0.0)
