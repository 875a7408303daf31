"""Documents that are the same or nearly so, by the Jaccard similarity of their sets of n-grams."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, Ids, Ints, offsets_from, ranges
from tallygram.core.errors import LimitError
from tallygram.core.interning import ABSENT, distinct
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.strings import Strings
from tallygram.core.table import Table
from tallygram.core.threads import slices
from tallygram.counts.rows import RowCounts, count_rows
from tallygram.stats.copies.set_join import SLACK, connect, similar_sets
from tallygram.stats.copies.shingles import number_repeated
from tallygram.tokens.tokens import Tokens

MOST_PAIRS = 100_000_000
PAIRS_AT_ONCE = 1 << 18


@dataclass(eq=False)
class _Classes:
    """The documents that may have a duplicate. Those with the very same set are one class, and compared once."""

    sets: RowCounts
    """Each class's n-grams that occur elsewhere too, numbered from the rarest. The classes ascend by size."""
    sizes: Ints
    members: Ints
    member_offsets: Ints
    """Class ``c`` has the documents ``members[member_offsets[c]:member_offsets[c + 1]]``, ascending."""

    @classmethod
    def of(cls, tokens: Tokens, n: int, threshold: float) -> _Classes:
        rows, sets, lone = _candidate_sets(tokens, n, threshold)
        # A set with an n-gram of its own equals no other.
        kinds = np.where(lone > 0, len(rows) + np.arange(len(rows)), _numbered(sets.columns, sets.offsets))
        _, firsts, kinds = np.unique(kinds, return_index=True, return_inverse=True)
        sizes = (np.diff(sets.offsets) + lone)[firsts]
        order = np.lexsort((firsts, sizes))
        class_of = np.argsort(order)[kinds]
        members = rows[np.argsort(class_of, kind="stable")]
        return cls(sets.take(firsts[order]), sizes[order], members, offsets_from(np.bincount(class_of)))

    @property
    def firsts(self) -> Ints:
        return self.members[self.member_offsets[:-1]]


def _candidate_sets(tokens: Tokens, n: int, threshold: float) -> tuple[Ints, RowCounts, Ints]:
    """The documents that share enough, their shared n-grams, and how many others each has."""
    numbers, counts = number_repeated(tokens.ids, tokens.documents, n)
    lengths = np.diff(tokens.documents)
    # A text too short for an n-gram has one element: itself.
    short = np.flatnonzero((lengths > 0) & (lengths < n))
    wholes = _numbered(tokens.ids[ranges(tokens.documents[short], lengths[short])], offsets_from(lengths[short]))
    numbers[tokens.documents[short]] = len(counts) + wholes
    counts = np.concatenate([counts, np.bincount(wholes)])
    shared = Strings((numbers != ABSENT).view(np.uint8), tokens.documents).count_bytes(1, 1)
    lone = np.maximum(lengths - n + 1, 1) - shared
    rows = np.flatnonzero((shared > 0) & (shared >= threshold * (shared + lone) - SLACK))
    rank = np.full(len(counts) + 1, ABSENT, np.uint32)
    rank[np.argsort(np.minimum(counts, 0xFFFF).astype(np.uint16), kind="stable")] = np.arange(len(counts))
    is_kept = np.zeros(len(lengths), np.bool_)
    is_kept[rows] = True
    ranks = rank.take(numbers[np.repeat(is_kept, lengths)], mode="clip")
    return rows, count_rows(ranks, offsets_from(lengths[rows]), len(counts)), lone[rows]


def _numbered(values: Array, offsets: Ints) -> Ids:
    """A number for each run of 32-bit values, the same for equal runs."""
    return distinct(Strings(np.ascontiguousarray(values).view(np.uint8), 4 * offsets))[1]


def first_copies(tokens: Tokens, threshold: float = 0.8, n: int = 3) -> Ints:
    """For each document, the first of those that a chain of duplicates links it with; often itself."""
    classes, firsts = _Classes.of(tokens, n, threshold), np.arange(tokens.document_count)
    firsts[classes.members] = np.repeat(classes.firsts, np.diff(classes.member_offsets))
    found = similar_sets(classes.sets, classes.sizes, threshold, spanning=True)
    connect(firsts, classes.firsts[np.concatenate([np.empty((0, 3), np.int64), *found])[:, :2]].copy())
    return firsts


def survivors(tokens: Tokens, threshold: float = 0.8, n: int = 3) -> Bools:
    """Which documents are no duplicate of an earlier one."""
    return np.asarray(first_copies(tokens, threshold, n) == np.arange(tokens.document_count))


def group_table(tokens: Tokens, threshold: float, n: int, top: int | None) -> Table:
    firsts = first_copies(tokens, threshold, n)
    sizes = np.bincount(firsts, minlength=len(firsts))[firsts]
    rows = np.flatnonzero(sizes > 1)
    rows = rows[np.lexsort((rows, firsts[rows], -sizes[rows]))]
    survives = firsts[rows] == rows
    names = tokens.meta["document"].gather(rows)
    columns = {"group": np.cumsum(survives), "document": names, "survivor": survives, "size": sizes[rows], "row": rows}
    _notice_if_none(len(rows), tokens, threshold)
    return Table.whole(pl.DataFrame(columns)[:top], len(rows))


def pair_table(tokens: Tokens, threshold: float, n: int, top: int | None) -> Table:
    """The pairs of classes are found at once, and spelled out as pairs of documents a part at a time."""
    classes = _Classes.of(tokens, n, threshold)
    copies = np.diff(classes.member_offsets)
    same = np.flatnonzero(copies > 1)
    found, held = [np.column_stack([same, same, classes.sizes[same]])], 0
    for pairs in similar_sets(classes.sets, classes.sizes, threshold, spanning=False):
        found.append(pairs)
        _check_pairs(held := held + len(pairs))
    one, other, shared = np.concatenate(found).T
    similarity = shared / (classes.sizes[one] + classes.sizes[other] - shared)
    early, late = np.sort([classes.firsts[one], classes.firsts[other]], axis=0)
    order = np.lexsort((late, early, -similarity))
    one, other, similarity = one[order], other[order], similarity[order]
    bounds = offsets_from(np.where(one == other, copies[one] * (copies[one] - 1) // 2, copies[one] * copies[other]))
    total = int(bounds[-1])
    _check_pairs(shown := total if top is None else min(top, total))
    _notice_if_none(total, tokens, threshold)
    if shown > max(10 * tokens.document_count, 10_000):
        notice(f"Many copies of the same texts make {total:,} pairs; {spell('groups', True)} lists each document once.")

    def parts() -> Iterator[pl.DataFrame]:
        for part in slices(shown, PAIRS_AT_ONCE) or [slice(0, 0)]:
            numbers = np.arange(part.start, part.stop)
            pair = np.searchsorted(bounds, numbers, "right") - 1
            places = _places(numbers - bounds[pair], copies[other[pair]], one[pair] == other[pair])
            starts = classes.member_offsets[[one[pair], other[pair]]]
            a, b = np.sort(classes.members[starts + places], axis=0)
            names = tokens.meta["document"]
            columns = {"a": names.gather(a), "b": names.gather(b), "similarity": similarity[pair]}
            yield pl.DataFrame(columns | {"a_row": a, "b_row": b})

    return Table(parts(), total)


def _places(numbers: Ints, width: Ints, is_triangle: Bools) -> Ints:
    """The row and column of each numbered cell of a grid, or of the part of a square above its diagonal."""
    after = np.where(is_triangle, width * (width - 1) // 2 - 1 - numbers, 0)
    rows_after = ((np.sqrt(8 * after + 1) - 1) // 2).astype(np.int64)
    in_triangle = width - 2 - rows_after, width - 1 - (after - rows_after * (rows_after + 1) // 2)
    return np.where(is_triangle, in_triangle, np.divmod(numbers, width))


def _check_pairs(pairs: int) -> None:
    if pairs > MOST_PAIRS:
        raise LimitError(
            f"There are over {MOST_PAIRS:,} pairs of duplicates; {spell('groups', True)} lists them briefly."
        )


def _notice_if_none(found: int, tokens: Tokens, threshold: float) -> None:
    if tokens.document_count < 2:
        notice(f"There are not two documents to compare; give more, or cut one up with {spell('docs', 'paragraph')}.")
    elif not found:
        notice(f"No two documents have a similarity of {threshold:g} or more.")
