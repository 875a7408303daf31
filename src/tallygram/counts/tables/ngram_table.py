"""The table of n-gram counts."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ints, offsets_from, row_chunks
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.running.threads import slices, thread_map
from tallygram.core.running.workspace import Stored
from tallygram.core.table import Table, head
from tallygram.counts.grouping import Grouping, GroupSums, counts_by_owner, group_sums, groups_in, lengths_by_group
from tallygram.counts.ngrams.counting import NgramCounts, count_ngrams
from tallygram.counts.ngrams.from_words import count_from_words
from tallygram.counts.ranking import ranked_rows
from tallygram.counts.rows import RowCounts
from tallygram.counts.spilling.merged_counts import count_shards, merge, partition_rows
from tallygram.counts.spilling.ranked_runs import Ranker
from tallygram.counts.spilling.sorted_runs import Run
from tallygram.counts.tables import group_columns
from tallygram.sources.shards import LEAST_BYTES_PER_TOKEN, Shards
from tallygram.tokens.characters import Spelling
from tallygram.tokens.tokens import Tokens

# How many words and counts by group go into one part of the table.
_PART_ENTRIES = 1 << 19
_SHORT_CHARACTER_NGRAMS = 3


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
    long: bool
    hidden: Bools | None = None
    """The types that no row may hold."""

    @property
    def needs_documents(self) -> bool:
        return self.by is not None or self.document_frequency

    def bytes_per_token(self, *, of_characters: bool) -> float:
        """The most memory that this takes, which is when no n-gram repeats. Short character n-grams always do."""
        orders = [n for n in self.orders if n > (_SHORT_CHARACTER_NGRAMS if of_characters else 1)]
        every_row = self.top is None or self.sort == "ngram" or self.needs_documents
        rows = 1 / self.min_count if every_row else 0
        # One order is spelled out a part at a time, while several are sorted as text.
        row_bytes = [4 * n + 28 + (len(self.orders) > 1) * (120 + 16 * n) for n in orders]
        return LEAST_BYTES_PER_TOKEN + rows * sum(row_bytes) + 16 * len(self.orders) * self.needs_documents


def ngram_table(text: Tokens | Spelling | Shards, query: NgramQuery) -> Table:
    if isinstance(text, Spelling):
        if not query.needs_documents and (counted := count_from_words(text, query.orders, query.min_count)):
            table = _from_counts([(found, None) for found in counted], _Tabulator(query, None))
            return _noticed(table, query, len(text))
        text = text.tokens()
    values, grouping = None, None
    if query.by is not None:
        values, group_of = groups_in(text, query.by)
        grouping = Grouping(group_of, len(values), query.document_frequency)
        if not query.long:
            group_columns.check_width(values)
    elif query.document_frequency:
        grouping = Grouping(np.zeros(text.document_count, np.uint32), 1, by_document=True)
    table = _from_tokens(text, query, grouping) if isinstance(text, Tokens) else _from_shards(text, query, grouping)
    table = _noticed(table, query, len(text))
    if values is None or grouping is None:
        return table
    if query.long:
        lengths = {n: lengths_by_group(text, n, grouping.group_of, grouping.size) for n in query.orders}
        return Table(head((group_columns.long(part, values, lengths) for part in table), query.top), table.total)
    group_columns.check_width(values, table.total if query.top is None else min(table.total, query.top))
    return Table((rows for part in table for rows in group_columns.wide(part, values)), table.total)


def _noticed(table: Table, query: NgramQuery, tokens: int) -> Table:
    if tokens and not table.total and query.hidden is not None:
        notice(f"No n-gram of that order is left; lower the order or the minimum count, or leave out {spell('hide')}.")
    elif tokens and not table.total:
        notice(f"No n-gram of that order occurs {query.min_count} or more times; lower the order or the minimum count.")
    return table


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
    group_bounds: Ints | Stored | None

    def __call__(self, found: NgramCounts, by_owner: RowCounts | None) -> pl.DataFrame:
        return self.table(found, by_owner, self.ranked(found))

    def shown(self, found: NgramCounts, by_owner: RowCounts | None) -> tuple[NgramCounts, RowCounts | None]:
        if self.query.hidden is None:
            return found, by_owner
        rows = np.arange(len(found))
        for words in found.grams.T:
            rows = rows[~self.query.hidden[words[rows]]]
        return replace(found.take(rows), frequent_types=len(rows)), None if by_owner is None else by_owner.take(rows)

    def ranked(self, found: NgramCounts) -> Ints:
        if self.query.sort == "ngram":
            return np.arange(len(found))[: self.query.top]
        return ranked_rows(-found.counts if self.query.sort == "rarest" else found.counts, self.query.top)

    def table(self, found: NgramCounts, by_owner: RowCounts | None, rows: Ints) -> pl.DataFrame:
        order = {"n": np.full(len(rows), found.n)} if len(self.query.orders) > 1 else {}
        table = pl.DataFrame({"ngram": found.strings(rows), **order, "count": found.counts[rows]})
        table = with_probabilities(table, pl.lit(found.total), logs=self.query.log_probability)
        if by_owner is None or self.group_bounds is None:
            return table
        chosen = by_owner.take(rows)
        if self.query.document_frequency:
            table = table.with_columns(documents=np.diff(chosen.offsets))
        if self.query.by is None:
            return table
        return table.hstack(group_columns.as_lists(self._sums(chosen)))

    def size(self, found: NgramCounts, by_owner: RowCounts | None) -> int:
        """How many rows these make in the end, were there no ``top``."""
        return len(self._sums(by_owner).documents) if self.query.long and by_owner else found.frequent_types

    def _sums(self, by_owner: RowCounts) -> GroupSums:
        bounds = self.group_bounds
        return group_sums(by_owner, bounds.read() if isinstance(bounds, Stored) else np.asarray(bounds))


def _from_tokens(tokens: Tokens, query: NgramQuery, grouping: Grouping | None) -> Table:
    def count(n: int) -> tuple[NgramCounts, RowCounts | None]:
        if grouping is not None:
            return counts_by_owner(tokens, n, grouping, query.min_count)
        top = None if query.sort == "ngram" or query.hidden is not None else query.top
        return count_ngrams(tokens, n, min_count=query.min_count, top=top, rarest=query.sort == "rarest"), None

    return _from_counts(
        list(map(count, query.orders)), _Tabulator(query, None if grouping is None else grouping.bounds)
    )


def _from_counts(counted: list[tuple[NgramCounts, RowCounts | None]], tabulate: _Tabulator) -> Table:
    query, counted = tabulate.query, [tabulate.shown(*one) for one in counted]

    def parts() -> Iterator[pl.DataFrame]:
        if len(counted) > 1:
            keys = ["ngram"] if query.sort == "ngram" else ["count", "ngram"]
            descending = [key == "count" and query.sort == "commonest" for key in keys]
            yield pl.concat(tabulate(*one) for one in counted).sort(keys, descending=descending)[: query.top]
            return
        found, by_owner = counted[0]
        rows, width = tabulate.ranked(found), max(found.n, 4)
        if by_owner is None:
            chunks = slices(len(rows), _PART_ENTRIES // width)
        else:
            chunks = row_chunks(offsets_from(np.diff(by_owner.offsets)[rows] + width), _PART_ENTRIES // 2)
        yield from thread_map(lambda part: tabulate.table(found, by_owner, rows[part]), chunks or [slice(0, 0)])

    return Table(parts(), sum(tabulate.size(*one) for one in counted))


def _from_shards(shards: Shards, query: NgramQuery, grouping: Grouping | None) -> Table:
    bounds, owner_of = (None, None) if grouping is None else (shards.space.write(grouping.bounds), grouping.owner_of)
    orders, tabulate = query.orders, _Tabulator(query, bounds)
    rows = partition_rows(shards, max(orders))
    counted = [count_shards(shards, n, rows, owner_of) for n in orders]
    column, partitions = None if query.sort == "ngram" else "count", sum(len(order.partitions) for order in counted)
    ranker = Ranker(column, query.sort == "commonest", len(orders) > 1, partitions, rows, shards.space)
    visit = partial(_ranked_partition, tabulate, ranker)
    ranked = [result for order in counted for result in merge(shards, order, query.min_count, visit)]
    total = sum(size for _, size in ranked)
    if total and query.top != 0:
        return Table(ranker.merged([run for run, _ in ranked], query.top), total)
    none = np.empty(0, np.int64)
    nothing = NgramCounts(np.empty((0, 1), np.uint32), none, shards.vocabulary, "", 0, 0)
    return Table.whole(tabulate(nothing, RowCounts.stacked([], 0)), total)


def _ranked_partition(
    tabulate: _Tabulator, ranker: Ranker, number: int, found: NgramCounts, by_owner: RowCounts | None
) -> tuple[Run, int]:
    found, by_owner = tabulate.shown(found, by_owner)
    return ranker.write(number, tabulate(found, by_owner)), tabulate.size(found, by_owner)
