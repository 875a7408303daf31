"""`ngrams`: the table of n-gram counts."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Ids, Ints
from tallygram.core.errors import LimitError, OptionError, check_at_least, check_choice
from tallygram.core.progress import notice
from tallygram.counts.ngram_counts import count_ngrams, number_ngrams
from tallygram.counts.ranking import ranked_rows
from tallygram.counts.rows import RowCounts, count_rows
from tallygram.counts.sorting import check_order
from tallygram.reading.metadata import free_name, group_names, groups
from tallygram.tokens.tokenizer import as_tokens
from tallygram.tokens.tokens import Tokens

MOST_GROUP_CELLS = 1 << 29
Orders = int | Iterable[int]


def orders_of(n: Orders) -> list[int]:
    """The orders that ``n`` stands for: one, any collection, or a tuple ``(lowest, highest)``."""
    if isinstance(n, tuple) and len(n) == 2:
        for end in n:
            check_order(end)
        n = range(n[0], n[1] + 1)
    orders = list(n) if isinstance(n, Iterable) and not isinstance(n, str) else [n]
    if not orders:
        raise OptionError("The range of n-gram orders is empty; put the lower order first.")
    for order in orders:
        check_order(order)
    return sorted(set(map(int, orders)))


@dataclass(frozen=True)
class NgramQuery:
    """The options of `ngrams`, checked before any text is read."""

    n: Orders = 1
    top: int | None = None
    min_count: int = 1
    sort: str = "commonest"
    by: str | None = None
    log_probability: bool = False
    document_frequency: bool = False

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", orders_of(self.n))
        check_at_least("top", self.top, 0)
        check_at_least("min_count", self.min_count, 1)
        check_choice("sort order", self.sort, ("commonest", "rarest", "ngram"))


def ngrams(
    source: Any,
    n: Orders = 1,
    *,
    top: int | None = None,
    min_count: int = 1,
    sort: str = "commonest",
    by: str | None = None,
    log_probability: bool = False,
    document_frequency: bool = False,
    **token_options: Any,
) -> pl.DataFrame:
    """Count n-grams. None spans a gap, a sentence end or a document end.

    ``probability = count / (all n-grams of that order)``, whichever rows are shown.

    Parameters
    ----------
    n
        An order, or several: ``(1, 3)`` is 1 to 3. Several share one ranking, and add the column ``n``.
    sort
        ``"commonest"`` or ``"rarest"`` first, ties by code point; or ``"ngram"``, by code point alone.
    by
        A metadata field. Each of its values gets a column of counts, and ``count`` is their sum.
    log_probability
        Add that column, in bits.
    document_frequency
        Add the column ``documents``: how many hold the n-gram.

    Examples
    --------
    >>> ngrams(["to be or not to be"], 2, top=1).row(0)
    ('to be', 2, 0.4)
    """
    query = NgramQuery(n, top, min_count, sort, by, log_probability, document_frequency)
    return ngram_table(as_tokens(source, **token_options), query)[0]


def ngram_table(tokens: Tokens, query: NgramQuery) -> tuple[pl.DataFrame, int]:
    """The table of `ngrams`, and how many rows it would have without ``top``."""
    orders = orders_of(query.n)
    tables, sizes = zip(*(_one_order(tokens, order, query) for order in orders), strict=True)
    table = tables[0]
    if len(orders) > 1:
        numbered = zip(orders, tables, strict=True)
        table = pl.concat(part.insert_column(1, pl.lit(order, pl.Int64).alias("n")) for order, part in numbered)
        keys = ["ngram"] if query.sort == "ngram" else ["count", "ngram"]
        table = table.sort(keys, descending=[key == "count" and query.sort == "commonest" for key in keys])[: query.top]
    if len(tokens) and not any(sizes):
        notice(f"No n-gram of that order occurs {query.min_count} or more times; lower the order or the minimum count.")
    return table, sum(sizes)


def _one_order(tokens: Tokens, n: int, query: NgramQuery) -> tuple[pl.DataFrame, int]:
    grouping = None if query.by is None else groups(tokens.meta, query.by)
    if grouping or query.document_frequency:
        found, numbers = number_ngrams(tokens, n, min_count=query.min_count)
        by_document = count_rows(numbers, tokens.documents, len(found))
    else:
        top = None if query.sort == "ngram" else query.top
        found = count_ngrams(tokens, n, min_count=query.min_count, top=top, rarest=query.sort == "rarest")
    if query.sort == "ngram":
        rows = np.arange(len(found))[: query.top]
    else:
        rows = ranked_rows(-found.counts if query.sort == "rarest" else found.counts, query.top)
    counts = found.counts[rows]
    table = pl.DataFrame({"ngram": found.strings(rows), "count": counts, "probability": counts / max(found.total, 1)})
    if query.log_probability:
        table = table.with_columns(log_probability=pl.col("probability").log(2))
    if query.document_frequency:
        table = table.with_columns(documents=by_document.spread()[rows])
    if grouping:
        table = table.hstack(_group_columns(by_document, rows, *grouping, taken=[*table.columns, "n"]))
    return table, found.frequent_types


def _group_columns(
    by_document: RowCounts, rows: Ints, values: pl.Series, group_of: Ids, taken: list[str]
) -> list[pl.Series]:
    if len(values) * max(len(rows), 10_000) > MOST_GROUP_CELLS:
        raise LimitError(
            f"{len(rows):,} n-grams by {len(values):,} groups are too many cells; give --top, or a coarser field."
        )
    cells = by_document.summed(group_of, len(values)).to_scipy()[:, rows].toarray()
    names, columns = set(taken), []
    for name, counts in zip(group_names(values), cells, strict=True):
        columns.append(pl.Series(free_name(name, names), counts))
        names.add(columns[-1].name)
    return columns
