"""Counting a corpus that is larger than memory, or on a cluster, in partitions by first token.

Each shard deals its windows of tokens into the partitions. Each partition is then counted on its own,
just as a corpus in memory is, and its branches wait on disk until all the counts of counts are known.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import pairwise

import numpy as np

from tallygram.core.arrays import Array, Ids, Ints, offsets_from
from tallygram.core.compiling.kernels import kernel
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.running.threads import thread_count
from tallygram.core.running.workspace import Stored, Workspace
from tallygram.lm.options import Recipe
from tallygram.lm.storage.model_words import (
    MARKERS,
    ModelWords,
    count_after_words,
    mark_sentences,
    sentence_starts,
    shows_case,
)
from tallygram.lm.training.branches import Branch, Census, count_branches
from tallygram.sources.shards import Shard, Shards
from tallygram.tokens.scanning.scanner import GAP
from tallygram.tokens.stream import MOST_TOKENS, frequencies

# There are this many partitions unless the budget needs more, which would lower peak memory but cost more reads.
_FEWEST_PARTITIONS = 16
_LEAST_PARTITION_TOKENS = 1 << 20


def count_all_after_words(shards: Shards) -> Ints:
    leads = shards.space.write(shows_case(shards.vocabulary))
    counts = np.zeros(len(shards.vocabulary), np.int64)
    for stored in shards.map("Learning case", partial(_after_words, leads, shards.space)):
        counts += stored.read()
    return counts


def _after_words(leads: Stored, space: Workspace, shard: Shard) -> Stored:
    return space.write(count_after_words(shard.ids(), shard.arrays["breaks"].read(), leads.read()))


@dataclass(frozen=True)
class _Plan:
    recipe: Recipe
    types: int
    new_ids: Stored
    partition_of: Stored
    partitions: int
    space: Workspace


@dataclass(frozen=True)
class _Counted:
    """A partition's branches: their arrays in one row, the lengths of those, and its census."""

    arrays: Stored
    lengths: Ints
    sizes: Ints
    spectrum: Ints
    unigrams: Stored


def spilled_branches(
    shards: Shards, model_words: ModelWords, new_ids: Ids, recipe: Recipe
) -> tuple[Census, Iterator[Branch]]:
    counts = np.bincount(new_ids, shards.frequencies, model_words.types).astype(np.int64)
    counts[model_words.start] = sum(shard.sentence_count for shard in shards.shards)
    bounds, side_by_side = _partition_bounds(counts, model_words, recipe.order, shards.memory)
    partition_of = np.repeat(np.arange(len(bounds) - 1, dtype=np.uint32), np.diff(bounds))
    space = shards.space
    plan = _Plan(recipe, model_words.types, space.write(new_ids), space.write(partition_of), len(bounds) - 1, space)
    dealt = list(shards.map("Dealing", partial(_deal_shard, plan)))
    pieces = [[(rows, int(cuts[at]), int(cuts[at + 1])) for rows, cuts in dealt] for at in range(plan.partitions)]
    counted = list(space.map("Counting", partial(_count_partition, plan), pieces, large=not side_by_side))
    for rows, _ in dealt:
        rows.delete()
    census = Census.total((Census(c.sizes, c.spectrum, [c.unigrams.read()]) for c in counted), recipe.order)
    return census, _read_branches(counted)


def _partition_bounds(counts: Ints, model_words: ModelWords, order: int, memory: int) -> tuple[Ints, bool]:
    """Ranges of first ids that each fit the budget, and whether one for each thread does."""
    # Bytes for each position: its row of ids and breaks, its place in the sort, and a node in every level.
    # The n-grams of one first token cannot be split, so the commonest token must fit whole.
    cost = 5 * (order + 1) + 36 + 14 * order
    room, largest = min(memory // cost, MOST_TOKENS // (order + 2)), int(counts.max())
    if largest > max(room, _LEAST_PARTITION_TOKENS):
        raise LimitError(
            f"The {largest:,} n-grams that start with {model_words.spellings[int(counts.argmax())]!r} must be counted "
            f"together, in about {largest * cost >> 20:,} MB; give a larger {spell('memory')} or a lower order."
        )
    side_by_side = largest <= room // thread_count()
    size = max(int(counts.sum()) // _FEWEST_PARTITIONS, _LEAST_PARTITION_TOKENS)
    size = max(min(size, room // thread_count() if side_by_side else room), 1)
    before, bounds = offsets_from(counts), [0]
    while bounds[-1] < len(counts):
        bounds.append(max(int(np.searchsorted(before, before[bounds[-1]] + size, "right")) - 1, bounds[-1] + 1))
    return np.array(bounds), side_by_side


def _deal_shard(plan: _Plan, shard: Shard) -> tuple[Stored, Ints]:
    """Write a row for each position, of the token before it and the ``order`` from it, grouped by partition."""
    order, partition_of = plan.recipe.order, plan.partition_of.read()
    opens = sentence_starts(shard.arrays["breaks"].read(), shard.settings)
    ids = mark_sentences(shard.ids(), opens, plan.new_ids.read(), plan.types - len(MARKERS), order - 1)
    starts = len(ids) - order + 1 if len(shard) else 0
    sizes = np.bincount(partition_of, frequencies(ids[:starts], plan.types), plan.partitions)
    cuts = offsets_from(sizes.astype(np.int64))
    rows = np.empty((starts, order + 1), np.uint32)
    _deal(ids, partition_of, cuts.copy(), rows)
    return plan.space.write(rows), cuts


def _count_partition(plan: _Plan, pieces: Sequence[tuple[Stored, int, int]]) -> _Counted:
    places = offsets_from(np.array([stop - start for _, start, stop in pieces]))
    rows = np.empty((places[-1], plan.recipe.order + 1), np.uint32)
    for (stored, start, stop), place in zip(pieces, places, strict=False):
        rows[place : place + stop - start] = stored.read(start, stop)
    # The rows are counted as one text. These gaps leave each row one place for an n-gram to start, its second
    # column; the first column is there only as the token before, which Kneser-Ney needs.
    breaks = np.zeros(rows.shape, np.uint8)
    breaks[:, :2] = GAP
    if plan.recipe.order == 1:
        rows, breaks = rows[:, 1:].copy(), breaks[:, 1:].copy()
    firsts = frequencies(rows[:, -plan.recipe.order].copy(), plan.types)
    lengths, censuses = [], []

    def arrays() -> Iterator[Array]:
        for branch in count_branches(rows.reshape(-1), breaks.reshape(-1), firsts, plan.recipe):
            censuses.append(branch.census())
            lengths.append([len(array) for array in branch.arrays()])
            yield from branch.arrays()

    stored = plan.space.write_parts(arrays())
    census = Census.total(censuses, plan.recipe.order)
    unigrams = plan.space.write_parts([np.empty((0, 2), np.int64), *census.unigrams])
    return _Counted(stored, np.array(lengths), census.sizes, census.spectrum, unigrams)


def _read_branches(partitions: Iterable[_Counted]) -> Iterator[Branch]:
    for counted in partitions:
        start = 0
        for lengths in counted.lengths:
            bounds = offsets_from(lengths)
            joined = counted.arrays.read(start, start := start + int(bounds[-1]))
            yield Branch.from_arrays([joined[low:high] for low, high in pairwise(bounds)])
        counted.arrays.delete()


@kernel
def _deal(ids: Ids, partition_of: Ids, cursors: Ints, rows: Ids) -> None:
    for at in range(len(rows)):
        partition = partition_of[ids[at]]
        row = np.uint64(cursors[partition])
        cursors[partition] += 1
        for column in range(rows.shape[1]):
            rows[row, column] = ids[np.uint64(max(at + column - 1, 0))]
