"""N-grams' counts in each group of documents, alike from memory and from shards."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bytes, Floats, Ids, Ints, offsets_from, owners
from tallygram.core.compiling.kernels import kernel
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.running.workspace import Stored, Workspace
from tallygram.counts.ngrams.counting import NgramCounts, number_ngrams
from tallygram.counts.rows import RowCounts, count_rows
from tallygram.counts.spilling.merged_counts import count_shards, merge, partition_rows
from tallygram.metadata.fields import groups
from tallygram.sources.shards import LEAST_BYTES_PER_TOKEN, Shard, Shards, StoredStrings
from tallygram.tokens.scanning.scanner import GAP
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.tokens import Tokens

# The peak memory for an n-gram, and for each group that has it, while a table is made.
_BYTES_PER_NGRAM, _BYTES_PER_CELL = 200, 50
# A table of scores takes about as much room as this many more words would.
_TABLE_WORDS = 8


class GroupSums(NamedTuple):
    counts: RowCounts
    """A row for each n-gram, and a column for each group."""
    documents: Ints
    """For each of those counts, how many owners made it up."""
    moments: Floats
    """If the owners' lengths were given, a pair for each count: the sums of count² and of count times length."""


@dataclass(frozen=True)
class Grouping:
    """Counts are kept by *owner*: the group, or with ``by_document`` the document, numbered group by group."""

    group_of: Ids
    size: int
    by_document: bool = False
    lengths: Ints | None = None
    """Each document's number of n-grams, where `GroupSums.moments` are wanted."""
    cluster_of: Ids | None = None
    """With ``by_document``, a group's documents that share this number have one owner."""

    @cached_property
    def owner_of(self) -> Ids:
        if not self.by_document:
            return self.group_of
        if self.cluster_of is not None:
            pairs = self.group_of.astype(np.uint64) << 32 | self.cluster_of
            return np.unique(pairs, return_inverse=True)[1].astype(np.uint32)
        return np.argsort(np.argsort(self.group_of, kind="stable")).astype(np.uint32)

    @cached_property
    def bounds(self) -> Ints:
        """The first owner of each group, and the end of the last."""
        if not self.by_document:
            return np.arange(self.size + 1)
        firsts = slice(None) if self.cluster_of is None else np.unique(self.owner_of, return_index=True)[1]
        return offsets_from(np.bincount(self.group_of[firsts], minlength=self.size))

    @cached_property
    def owner_lengths(self) -> Floats:
        """Empty if there are no ``lengths``."""
        return np.empty(0) if self.lengths is None else np.bincount(self.owner_of, self.lengths).astype(np.float64)


def group_sums(by_owner: RowCounts, bounds: Ints, lengths: Floats | None = None) -> GroupSums:
    """Add up each row's counts within the `Grouping.bounds`. ``lengths`` are `Grouping.owner_lengths`."""
    lengths = np.empty(0) if lengths is None else lengths
    room = min(len(by_owner.counts), len(by_owner) * (len(bounds) - 1))
    offsets, groups = np.zeros(len(by_owner) + 1, np.int64), np.empty(room, np.int32)
    counts, documents = np.zeros((2, room), np.int64)
    moments = np.zeros((room if len(lengths) else 0, 2))
    given = by_owner.offsets, by_owner.columns, by_owner.counts, owners(bounds), lengths
    _add_up(*given, offsets, groups, counts, documents, moments)
    size = offsets[-1]
    return GroupSums(
        RowCounts(offsets, groups[:size], counts[:size], len(bounds) - 1), documents[:size], moments[:size]
    )


@kernel
def _add_up(
    offsets: Ints, columns: Array, counts: Array, group_of: Array, lengths: Floats,
    new_offsets: Ints, groups: Array, sums: Ints, documents: Ints, moments: Floats,
) -> None:  # fmt: skip
    # A row's owners ascend, and so do their groups; each run of one group becomes one cell.
    cell = -1
    for row in range(len(offsets) - 1):
        latest = np.int64(-1)
        for at in range(offsets[row], offsets[row + 1]):
            owner, count = columns[at], counts[at]
            cell += group_of[owner] != latest
            groups[cell] = latest = np.int64(group_of[owner])
            sums[cell] += count
            documents[cell] += 1
            if len(lengths):
                moments[cell, 0] += float(count) * count
                moments[cell, 1] += lengths[owner] * count
        new_offsets[row + 1] = cell + 1


def bytes_per_token(orders: list[int]) -> float:
    """The most that counts by document take in memory, with the tokens and a table made of them."""
    return LEAST_BYTES_PER_TOKEN + sum(_BYTES_PER_NGRAM // 2 if n > 1 else 16 for n in orders)


def groups_in(text: Tokens | Shards, by: str) -> tuple[pl.Series, Ids]:
    return groups(text.meta if isinstance(text, Tokens) else text.meta(by), by)


def counts_by_owner(tokens: Tokens, n: int, grouping: Grouping, min_count: int) -> tuple[NgramCounts, RowCounts]:
    found, numbers = number_ngrams(tokens, n, min_count=min_count)
    by_document = count_rows(numbers, tokens.documents, len(found))
    del numbers
    return found, by_document.by_column(grouping.owner_of, int(grouping.bounds[-1]))


def sums_by_group(text: Tokens | Shards, n: int, grouping: Grouping, min_count: int) -> tuple[NgramCounts, GroupSums]:
    """The text need not fit in memory, but these sums must."""
    if isinstance(text, Tokens):
        found, by_owner = counts_by_owner(text, n, grouping, min_count)
        return found, group_sums(by_owner, grouping.bounds, grouping.owner_lengths)
    parts = stored_sums(text, n, grouping, min_count)
    rows, cells = sum(part.rows for part in parts), sum(part.cells for part in parts)
    if (needed := rows * _BYTES_PER_NGRAM + cells * _BYTES_PER_CELL) > max(text.memory, 1 << 26):
        raise LimitError(
            f"The counts of {rows:,} n-grams by group need {needed >> 20:,} MB; "
            f"give a higher {spell('min_count')}, fewer groups or a larger {spell('memory')}."
        )
    return _joined([part.arrays for part in parts], text.words, text.settings.separator, n, grouping.size)


@dataclass(frozen=True)
class StoredSums:
    """A partition's n-grams and their `GroupSums`, in the workspace."""

    number: int
    rows: int
    cells: int
    arrays: list[Stored]
    words: StoredStrings
    separator: str
    groups: int

    @property
    def width(self) -> int:
        """How many words' room a row of a table of scores takes, for `partition_rows`."""
        return self.arrays[0].shape[1] + _TABLE_WORDS

    def read(self) -> tuple[NgramCounts, GroupSums]:
        return _joined([self.arrays], self.words, self.separator, self.arrays[0].shape[1], self.groups)


def stored_sums(shards: Shards, n: int, grouping: Grouping, min_count: int) -> list[StoredSums]:
    counted = count_shards(shards, n, partition_rows(shards, n + _TABLE_WORDS), grouping.owner_of)
    bounds, lengths = shards.space.write(grouping.bounds), shards.space.write(grouping.owner_lengths)
    return merge(shards, counted, min_count, partial(_store, bounds, lengths, shards.words, shards.space))


def _store(
    bounds: Stored, lengths: Stored, words: StoredStrings, space: Workspace,
    number: int, found: NgramCounts, by_owner: RowCounts | None,
) -> StoredSums:  # fmt: skip
    assert by_owner is not None
    sums, documents, moments = group_sums(by_owner, bounds.read(), lengths.read())
    arrays = found.grams, found.counts, np.diff(sums.offsets), sums.columns, sums.counts, documents, moments
    stored = [space.write(np.asarray(array)) for array in arrays]
    return StoredSums(number, len(found), len(documents), stored, words, found.separator, sums.width)


def _joined(
    parts: list[list[Stored]], words: StoredStrings, separator: str, n: int, groups: int
) -> tuple[NgramCounts, GroupSums]:
    empty = np.empty((0, n), np.uint32), *np.empty((2, 0), np.int64), np.empty(0, np.int32), *np.empty((2, 0), np.int64)
    grams, totals, sizes, columns, counts, documents, moments = (
        np.concatenate([none, *(part[index].read() for part in parts)])
        for index, none in enumerate((*empty, np.empty((0, 2))))
    )
    found = NgramCounts(grams, totals, Vocabulary(words.read()), separator, int(totals.sum()), len(totals))
    return found, GroupSums(RowCounts(offsets_from(sizes), columns, counts, groups), documents, moments)


def lengths_by_group(text: Tokens | Shards, n: int, group_of: Ids, size: int) -> Ints:
    """How many n-grams each group has."""
    return np.bincount(group_of, lengths_by_document(text, n), size).astype(np.int64)


def lengths_by_document(text: Tokens | Shards, n: int) -> Ints:
    lengths = np.zeros(text.document_count, np.int64)
    if isinstance(text, Tokens):
        _add_lengths(text.breaks, text.documents, n, lengths)
    else:
        for shard, own in zip(text.shards, text.map("Measuring", partial(_shard_lengths, n)), strict=True):
            lengths[shard.first_document :][: len(own)] += own
    return lengths


def _shard_lengths(n: int, shard: Shard) -> Ints:
    lengths = np.zeros(shard.document_count, np.int64)
    _add_lengths(shard.arrays["breaks"].read(), shard.arrays["documents"].read(), n, lengths)
    return lengths


@kernel
def _add_lengths(breaks: Bytes, documents: Ints, n: int, lengths: Ints) -> None:
    for document in range(len(lengths)):
        run = total = 0
        for at in range(documents[document], documents[document + 1]):
            run = run * (breaks[np.uint64(at)] < GAP) + 1
            total += run >= n
        lengths[document] += total
