"""The table of n-gram counts."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from tallygram.core.arrays import Ids, Ints, owners
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.table import Table
from tallygram.core.threads import slices, thread_map
from tallygram.core.workspace import Stored
from tallygram.counts.matrices.rows import RowCounts, count_rows
from tallygram.counts.ngrams.counting import NgramCounts, count_ngrams, number_ngrams
from tallygram.counts.orders import Orders as Orders
from tallygram.counts.orders import orders_of as orders_of
from tallygram.counts.ranking import ranked_rows
from tallygram.counts.spilling.merged_counts import count_shards, merge, partition_rows
from tallygram.counts.spilling.ranked_runs import Ranker
from tallygram.counts.spilling.sorted_runs import Run
from tallygram.reading.metadata.fields import free_name, group_names, groups
from tallygram.sources.shards import LEAST_BYTES_PER_TOKEN, Shards
from tallygram.tokens.tokens import Tokens

MOST_GROUP_CELLS = 1 << 29
_PART_CELLS = 1 << 19


@dataclass(frozen=True)
class NgramQuery:
    """The options of `ngrams`."""

    orders: list[int]
    top: int | None
    min_count: int
    sort: str
    by: str | None
    log_probability: bool
    document_frequency: bool

    @property
    def needs_documents(self) -> bool:
        return self.by is not None or self.document_frequency

    @property
    def bytes_per_token(self) -> float:
        """The most that this takes in memory, which is when no n-gram repeats."""
        orders = self.orders
        every_row = self.top is None or self.sort == "ngram" or self.needs_documents
        rows = 1 / self.min_count if every_row else 0
        # One order is spelled out a part at a time, while several are sorted as text.
        row_bytes = [4 * n + 28 + (len(orders) > 1) * (120 + 16 * n) for n in orders if n > 1]
        return LEAST_BYTES_PER_TOKEN + rows * sum(row_bytes) + 20 * len(orders) * self.needs_documents


def ngram_table(text: Tokens | Shards, query: NgramQuery) -> Table:
    grouping = None
    if query.by is not None:
        grouping = groups(text.meta if isinstance(text, Tokens) else text.meta(query.by), query.by)
    names = [] if grouping is None else group_names(grouping[0])
    if isinstance(text, Tokens):
        tabulate = _Tabulator(query, names, None if grouping is None else grouping[1])
        table = _from_tokens(text, tabulate)
    else:
        tabulate = _Tabulator(query, names, None if grouping is None else text.space.write(grouping[1]))
        table = _from_shards(text, tabulate)
    shown = table.total if query.top is None else min(table.total, query.top)
    if len(names) * max(shown, 10_000) > MOST_GROUP_CELLS:
        raise LimitError(
            f"{shown:,} n-grams by {len(names):,} groups are too many cells; give {spell('top')}, or a coarser field."
        )
    if len(text) and not table.total:
        notice(f"No n-gram of that order occurs {query.min_count} or more times; lower the order or the minimum count.")
    return table if shown else Table.whole(tabulate.empty(text), table.total)


def with_probabilities(table: pl.DataFrame, total: pl.Expr, *, logs: bool) -> pl.DataFrame:
    # Polars divides by a constant through its reciprocal, which can be off in the last digit.
    table = table.with_columns(
        probability=pl.Series(table["count"].to_numpy() / table.select(total).to_series().to_numpy())
    )
    return table.with_columns(log_probability=pl.col("probability").log(2)) if logs else table


@dataclass(frozen=True)
class _Tabulator:
    """Makes the rows of the table from counts, whether of a whole corpus or of a partition."""

    query: NgramQuery
    group_names: list[str]
    group_of: Ids | Stored | None

    def __call__(self, found: NgramCounts, by_document: RowCounts | None) -> pl.DataFrame:
        return self.table(found, by_document, self.ranked(found))

    def ranked(self, found: NgramCounts) -> Ints:
        if self.query.sort == "ngram":
            return np.arange(len(found))[: self.query.top]
        return ranked_rows(-found.counts if self.query.sort == "rarest" else found.counts, self.query.top)

    def table(self, found: NgramCounts, by_document: RowCounts | None, rows: Ints) -> pl.DataFrame:
        order = {"n": np.full(len(rows), found.n)} if len(self.query.orders) > 1 else {}
        table = pl.DataFrame({"ngram": found.strings(rows), **order, "count": found.counts[rows]})
        table = with_probabilities(table, pl.lit(found.total), logs=self.query.log_probability)
        if by_document is None:
            return table
        chosen = by_document.take(rows)
        if self.query.document_frequency:
            table = table.with_columns(documents=np.diff(chosen.offsets))
        return table.hstack(self._group_columns(chosen, {*table.columns, "n"}))

    def _group_columns(self, by_document: RowCounts, taken: set[str]) -> list[pl.Series]:
        if self.group_of is None:
            return []
        group_of = self.group_of.read() if isinstance(self.group_of, Stored) else self.group_of
        cells = np.zeros((len(self.group_names), len(by_document)), np.int64)
        np.add.at(cells, (group_of[by_document.columns], owners(by_document.offsets)), by_document.counts)
        columns = []
        for name, counts in zip(self.group_names, cells, strict=True):
            columns.append(pl.Series(free_name(name, taken), counts))
            taken.add(columns[-1].name)
        return columns

    def empty(self, found: Tokens | Shards) -> pl.DataFrame:
        none = np.empty(0, np.int64)
        nothing = NgramCounts(np.empty((0, 1), np.uint32), none, found.vocabulary, "", 0, 0)
        return self(nothing, RowCounts(np.zeros(1, np.int64), none, none, 0))


def _from_tokens(tokens: Tokens, tabulate: _Tabulator) -> Table:
    query, orders = tabulate.query, tabulate.query.orders

    def count(n: int) -> tuple[NgramCounts, RowCounts | None]:
        if query.needs_documents:
            found, numbers = number_ngrams(tokens, n, min_count=query.min_count)
            return found, count_rows(numbers, tokens.documents, len(found)).transposed()
        top = None if query.sort == "ngram" else query.top
        return count_ngrams(tokens, n, min_count=query.min_count, top=top, rarest=query.sort == "rarest"), None

    counted = [count(n) for n in orders]

    def parts() -> Iterator[pl.DataFrame]:
        if len(counted) == 1:
            rows = tabulate.ranked(counted[0][0])
            size = max(_PART_CELLS // (4 + len(tabulate.group_names)), 1)
            yield from thread_map(lambda part: tabulate.table(*counted[0], rows[part]), slices(len(rows), size))
        else:
            keys = ["ngram"] if query.sort == "ngram" else ["count", "ngram"]
            descending = [key == "count" and query.sort == "commonest" for key in keys]
            yield pl.concat(tabulate(*one) for one in counted).sort(keys, descending=descending)[: query.top]

    return Table(parts(), sum(found.frequent_types for found, _ in counted))


def _from_shards(shards: Shards, tabulate: _Tabulator) -> Table:
    query, orders = tabulate.query, tabulate.query.orders
    rows = partition_rows(shards, 16 * max(orders) + 24 * len(tabulate.group_names))
    counted = [count_shards(shards, n, rows, by_document=query.needs_documents) for n in orders]
    column, partitions = None if query.sort == "ngram" else "count", sum(len(order.partitions) for order in counted)
    ranker = Ranker(column, query.sort == "commonest", len(orders) > 1, partitions, rows, shards.space)
    visit = partial(_ranked_partition, tabulate, ranker)
    ranked = [result for order in counted for result in merge(shards, order, query.min_count, visit)]
    return Table(ranker.merged([run for run, _ in ranked], query.top), sum(size for _, size in ranked))


def _ranked_partition(
    tabulate: _Tabulator, ranker: Ranker, number: int, found: NgramCounts, by_document: RowCounts | None
) -> tuple[Run, int]:
    return ranker.write(number, tabulate(found, by_document)), len(found)
