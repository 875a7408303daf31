"""Counting shards apart and merging their counts exactly, then ranking a table that may not fit in memory.

Each shard's counts go to the workspace as a sorted run. The runs are merged one range of n-grams at a
time; each such partition becomes a ranked table, itself a run; and those are merged in turn.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Ids, Ints, offsets_from
from tallygram.core.budget import current
from tallygram.core.threads import thread_count, thread_map
from tallygram.core.workspace import Workspace
from tallygram.counts.ngram_counts import NgramCounts, block_grams
from tallygram.counts.rows import RowCounts
from tallygram.counts.shards import Shard, Shards, StoredStrings
from tallygram.counts.sorting import Block, map_blocks, sort_block
from tallygram.counts.spill import KeyRange, Run, key_ranges, write_run
from tallygram.tokens.stream import frequencies
from tallygram.tokens.vocabulary import Vocabulary

PARTITION_ROWS = 1 << 19
# What a row takes from the merge to its finished table, at orders up to about five.
_BYTES_PER_ROW = 400

MakeTable = Callable[[NgramCounts, RowCounts | None], pl.DataFrame]
"""Ranks a partition's n-grams. The second argument, if asked for, has their counts in each document, a row each."""


@dataclass(frozen=True)
class Counted:
    """The unmerged counts of one order."""

    n: int
    runs: list[Run]
    total: int
    by_document: bool


class Ranking(NamedTuple):
    """How a table's rows are ordered: by ``column`` (nulls last), if any, and then by n-gram."""

    column: str | None
    descending: bool = True
    top: int | None = None


def _word_columns(n: int) -> list[str]:
    return [f"w{place}" for place in range(n)]


def _partition_rows(shards: Shards, row_bytes: int = 0) -> int:
    at_once = 1 if current().executor else 2 * thread_count()
    return max(min(PARTITION_ROWS, shards.memory // (at_once * (_BYTES_PER_ROW + row_bytes))), 1)


def _page_rows(partition_rows: int, runs: int) -> int:
    """A partition can overrun by a page of each run, so pages shrink as runs multiply."""
    return max(partition_rows // max(2 * runs, 8), min(partition_rows // 4, 2048), 1)


def count_shards(shards: Shards, n: int, *, by_document: bool = False) -> Counted:
    page_rows = _page_rows(_partition_rows(shards), len(shards.shards))
    work = partial(_count_shard, n, by_document, len(shards.vocabulary), page_rows, shards.space)
    runs, totals = zip(*shards.map(f"Counting {n}-grams in shards", work), strict=True)
    return Counted(n, list(runs), sum(totals), by_document)


def _count_shard(
    n: int, by_document: bool, types: int, page_rows: int, space: Workspace, shard: Shard
) -> tuple[Run, int]:
    ids, breaks, documents = shard.ids(), shard.arrays["breaks"].read(), shard.arrays["documents"].read()
    totals = []

    def frame(block: Block) -> pl.DataFrame:
        extra = {}
        if by_document:
            owners = np.searchsorted(documents, block.positions, "right") - 1
            starts = np.ones(len(owners) + 1, np.bool_)
            starts[1:-1] = owners[1:] != owners[:-1]
            starts[block.runs] = True
            block = Block(block.positions, np.flatnonzero(starts))
            extra["document"] = (owners[block.runs[:-1]] + shard.first_document).astype(np.uint32)
        counts = np.diff(block.runs).astype(np.uint32)
        words = block_grams(ids, block, np.arange(len(counts)), n).T
        totals.append(len(block.positions))
        return pl.DataFrame(dict(zip(_word_columns(n), words, strict=True)) | extra | {"count": counts})

    run = write_run(map_blocks(ids, breaks, frequencies(ids, types), n, frame), _word_columns(n), page_rows, space)
    return run, sum(totals)


def _merged(rows: pl.DataFrame, columns: list[str], bits: int) -> tuple[Ids, Ints]:
    """The distinct rows of these columns, sorted, and the sum of each one's counts."""
    ids = np.ascontiguousarray(rows.select(columns).to_numpy(order="c", writable=True), np.uint32).reshape(-1)
    n, firsts = len(columns), ids[:: len(columns)]
    positions = np.arange(0, len(ids), n, dtype=np.uint32)
    block = sort_block(ids, range(int(firsts.min()), int(firsts.max()) + 1), positions, n, bits)
    counts = np.diff(offsets_from(rows["count"].to_numpy()[block.positions // n])[block.runs])
    return block_grams(ids, block, np.arange(len(counts)), n), counts


@dataclass(frozen=True)
class _Merger:
    """Turns one partition into a ranked run. It is sent to the workers."""

    n: int
    total: int
    documents: int | None
    """How many the corpus has, if counts are by document."""
    words: StoredStrings
    separator: str
    min_count: int
    make_table: MakeTable
    ranking: Ranking
    ties: str
    page_rows: int
    space: Workspace

    def __call__(self, numbered: tuple[int, KeyRange]) -> tuple[Run, int]:
        number, partition = numbered
        found, by_document = self._counts(partition.read())
        table = self.make_table(found, by_document)
        column, descending, _ = self.ranking
        score = pl.lit(0.0) if column is None else pl.col(column).cast(pl.Float64) * (-1 if descending else 1)
        table = table.with_columns(
            score.fill_null(float("inf")).alias(_SCORE), (pl.int_range(pl.len()) + (number << 32)).alias(_PLACE)
        )
        if self.ties == "ngram":
            table = table.sort(_SCORE, "ngram")
        return write_run([table], [_SCORE, self.ties], self.page_rows, self.space), found.frequent_types

    def _counts(self, rows: pl.DataFrame) -> tuple[NgramCounts, RowCounts | None]:
        vocabulary = Vocabulary(self.words.read())
        bits = (max(len(vocabulary), self.documents or 0) - 1).bit_length()
        grams, counts = _merged(rows, [column for column in rows.columns if column != "count"], bits)
        by_document = None
        if self.documents is not None:
            bounds = np.flatnonzero(np.concatenate([[True], (grams[1:, :-1] != grams[:-1, :-1]).any(axis=1), [True]]))
            by_document = RowCounts(bounds, grams[:, -1].astype(np.int32), counts, self.documents)
            grams, counts = grams[bounds[:-1], :-1], np.add.reduceat(counts, bounds[:-1])
        if self.min_count > 1:
            kept = np.flatnonzero(counts >= self.min_count)
            grams, counts, by_document = (
                grams[kept],
                counts[kept],
                None if by_document is None else by_document.take(kept),
            )
        return NgramCounts(grams, counts, vocabulary, self.separator, self.total, len(counts)), by_document


# No field of a user's can have these names, since they hold a NUL.
_SCORE, _PLACE = "\0score", "\0place"


def ranked_table(
    shards: Shards, orders: Sequence[tuple[Counted, MakeTable]], ranking: Ranking, *, min_count: int, row_bytes: int = 0
) -> tuple[Iterator[pl.DataFrame], int]:
    """The parts of the ranked table, perhaps none, and how many n-grams reach ``min_count``.

    ``row_bytes`` is what a row's extra columns take.
    """
    rows = _partition_rows(shards, row_bytes + 16 * max(counted.n for counted, _ in orders))
    # Partitions of one order follow each other by code point, so their numbers can settle ties.
    ties = _PLACE if len(orders) == 1 else "ngram"
    partitions = [key_ranges(counted.runs, _word_columns(counted.n), rows) for counted, _ in orders]
    page_rows = _page_rows(rows, sum(map(len, partitions)))
    tables, frequent = [], 0
    for (counted, make_table), ranges in zip(orders, partitions, strict=True):
        merger = _Merger(
            counted.n, counted.total, shards.document_count if counted.by_document else None, shards.words,
            shards.settings.separator, min_count, make_table, ranking, ties, page_rows, shards.space,
        )  # fmt: skip
        for table, size in shards.space.map(f"Merging {counted.n}-grams", merger, list(enumerate(ranges))):
            tables.append(table)
            frequent += size
        for run in counted.runs:
            run.file.delete()
    return _in_order(key_ranges(tables, [_SCORE, ties], rows), ranking.top), frequent


def _in_order(ranges: list[KeyRange], top: int | None) -> Iterator[pl.DataFrame]:
    for part in thread_map(lambda rows: rows.read().sort(rows.keys).drop(_SCORE, _PLACE), ranges):
        yield part[:top]
        if top is not None and (top := top - part.height) <= 0:
            return
