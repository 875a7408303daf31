"""Counting shards apart and merging their counts exactly.

Each shard's counts go to the workspace as a sorted run. The runs are merged one range of n-grams at a
time, and such a range is a partition.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np
import polars as pl

from tallygram.core.arrays import Ids, Ints, offsets_from
from tallygram.core.running.budget import current
from tallygram.core.running.threads import slices, thread_count
from tallygram.core.running.workspace import Stored, Workspace
from tallygram.counts.ngrams.counting import NgramCounts, block_grams
from tallygram.counts.ngrams.sorting import map_blocks
from tallygram.counts.rows import RowCounts
from tallygram.counts.spilling.sorted_runs import KeyRange, Run, key_ranges, page_rows, write_run
from tallygram.sources.shards import Shard, Shards, StoredStrings
from tallygram.tokens.positions.sorting import Block, sort_block
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.stream import frequencies

PARTITION_ROWS = 1 << 19
_FEWEST_ROWS = 256
# The peak memory for a row, and for each of its words, while its table is made.
_BYTES_PER_ROW, _BYTES_PER_WORD = 200, 30
_CELLS_AT_ONCE = 1 << 19

R = TypeVar("R")
Visit = Callable[[int, NgramCounts, RowCounts | None], R]
"""Takes a partition's number, its n-grams and, if asked for, a row for each with its counts by owner."""


@dataclass(frozen=True)
class Counted:
    """The unmerged counts of one order."""

    n: int
    partitions: list[KeyRange]
    total: int
    owners: int | None


def _word_columns(n: int) -> list[str]:
    return [f"w{place}" for place in range(n)]


def partition_rows(shards: Shards, n: int) -> int:
    """How many rows of order ``n`` a task may hold."""
    at_once = 1 if current().executor else 2 * thread_count()
    row_bytes = _BYTES_PER_ROW + _BYTES_PER_WORD * n
    return min(PARTITION_ROWS, max(shards.memory // (at_once * row_bytes), _FEWEST_ROWS))


def count_shards(shards: Shards, n: int, rows: int, owner_of: Ids | None = None) -> Counted:
    """Count each shard, and plan partitions of about ``rows`` rows.

    With ``owner_of``, a number for each document, an n-gram has a count for each of those numbers.
    """
    stored = None if owner_of is None else shards.space.write(owner_of)
    page_size = page_rows(rows, len(shards.shards))
    work = partial(_count_shard, n, stored, len(shards.vocabulary), page_size, shards.space)
    runs, totals = zip(*shards.map(f"Counting {n}-grams in shards", work), strict=True)
    owners = None if owner_of is None else int(owner_of.max(initial=0)) + 1
    return Counted(n, key_ranges(runs, _word_columns(n), rows), sum(totals), owners)


def _count_shard(
    n: int, owner_of: Stored | None, types: int, page_size: int, space: Workspace, shard: Shard
) -> tuple[Run, int]:
    ids, breaks, documents = shard.ids(), shard.arrays["breaks"].read(), shard.arrays["documents"].read()
    first = shard.first_document
    own = None if owner_of is None else owner_of.read(first, first + shard.document_count)
    totals = []

    def by_owner(block: Block) -> tuple[Block, dict[str, Ids]]:
        totals.append(len(block.positions))
        if own is None:
            return block, {}
        owners = own[np.searchsorted(documents, block.positions, "right") - 1]
        starts = np.ones(len(owners) + 1, np.bool_)
        starts[1:-1] = owners[1:] != owners[:-1]
        starts[block.runs] = True
        return Block(block.positions, np.flatnonzero(starts)), {"owner": owners[starts[:-1]]}

    def frames() -> Iterator[pl.DataFrame]:
        for block, extra in map_blocks(ids, breaks, frequencies(ids, types), n, by_owner):
            counts = np.diff(block.runs).astype(np.uint32)
            for part in slices(len(counts), page_size * max(_CELLS_AT_ONCE // (n * page_size), 1)):
                words = block_grams(ids, block, np.arange(part.start, part.stop), n).T
                others = {name: column[part] for name, column in (extra | {"count": counts}).items()}
                yield pl.DataFrame(dict(zip(_word_columns(n), words, strict=True)) | others)

    return write_run(frames(), _word_columns(n), page_size, space), sum(totals)


def _merged(rows: pl.DataFrame, columns: list[str], bits: int) -> tuple[Ids, Ints]:
    """The distinct rows of these columns, sorted, and the sum of each one's counts."""
    ids = np.ascontiguousarray(rows.select(columns).to_numpy(order="c", writable=True), np.uint32).reshape(-1)
    n, firsts = len(columns), ids[:: len(columns)]
    positions = np.arange(0, len(ids), n, dtype=np.uint32)
    block = sort_block(ids, range(int(firsts.min()), int(firsts.max()) + 1), positions, n, bits)
    counts = np.diff(offsets_from(rows["count"].to_numpy()[block.positions // n])[block.runs])
    return block_grams(ids, block, np.arange(len(counts)), n), counts


def merge(shards: Shards, counted: Counted, min_count: int, visit: Visit[R]) -> list[R]:
    """Merge each partition, and ``visit`` its n-grams that reach ``min_count``. ``visit`` is pickled for workers."""
    merger = _Merger(counted.total, counted.owners, shards.words, shards.settings.separator, min_count, visit)
    results = list(shards.space.map(f"Merging {counted.n}-grams", merger, list(enumerate(counted.partitions))))
    for file in {file for partition in counted.partitions for file, _ in partition.pages}:
        file.delete()
    return results


@dataclass(frozen=True)
class _Merger(Generic[R]):
    total: int
    owners: int | None
    words: StoredStrings
    separator: str
    min_count: int
    visit: Visit[R]

    def __call__(self, numbered: tuple[int, KeyRange]) -> R:
        number, partition = numbered
        return self.visit(number, *self._counts(partition.read()))

    def _counts(self, rows: pl.DataFrame) -> tuple[NgramCounts, RowCounts | None]:
        vocabulary = Vocabulary(self.words.read())
        bits = (max(len(vocabulary), self.owners or 0) - 1).bit_length()
        grams, counts = _merged(rows, [column for column in rows.columns if column != "count"], bits)
        by_owner = None
        if self.owners is not None:
            bounds = np.flatnonzero(np.concatenate([[True], (grams[1:, :-1] != grams[:-1, :-1]).any(axis=1), [True]]))
            by_owner = RowCounts(bounds, grams[:, -1].astype(np.int32), counts, self.owners)
            grams, counts = grams[bounds[:-1], :-1], np.add.reduceat(counts, bounds[:-1])
        if self.min_count > 1:
            kept = np.flatnonzero(counts >= self.min_count)
            grams, counts = grams[kept], counts[kept]
            by_owner = None if by_owner is None else by_owner.take(kept)
        return NgramCounts(grams, counts, vocabulary, self.separator, self.total, len(counts)), by_owner
