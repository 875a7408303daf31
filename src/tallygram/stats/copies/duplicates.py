"""Documents that are the same or nearly so, by the Jaccard similarity of their sets of n-grams."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, Ints, offsets_from
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.running.threads import slices, working_memory
from tallygram.core.table import MoreThan, Table
from tallygram.metadata.chronology import times_of
from tallygram.stats.copies.candidates import Classes
from tallygram.stats.copies.set_join import connect, similar_sets, spanning_pairs
from tallygram.tokens.tokens import Tokens

MOST_PAIRS = 100_000_000
PAIRS_AT_ONCE = 1 << 18
# Where only the best pairs are wanted, this many pairs of classes are still counted to give the total.
MOST_COUNTED = 1_000_000
# The peak for each pair of classes, while they are sorted.
_BYTES_PER_PAIR = 64


def first_copies(tokens: Tokens, threshold: float = 0.8, n: int = 3) -> Ints:
    """For each document, the first of those that a chain of duplicates links it with; often itself."""
    classes, firsts = Classes.of(tokens, n, threshold), np.arange(tokens.document_count)
    pairs = np.concatenate([classes.own_pairs(threshold), spanning_pairs(classes.sets, threshold)])[:, :2]
    # The members of a class belong together only if they are duplicates of each other, or of a third text.
    is_linked = np.repeat(np.bincount(pairs.ravel(), minlength=len(classes.copies)) > 0, classes.copies)
    firsts[classes.members[is_linked]] = np.repeat(classes.firsts, classes.copies)[is_linked]
    connect(firsts, np.ascontiguousarray(classes.firsts[pairs]))
    return firsts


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


class _BestPairs:
    """Gathers pairs of classes. Once they are too many to count, it keeps only those that the ``top`` rows need."""

    def __init__(self, classes: Classes, threshold: float, top: int | None) -> None:
        self._classes, self._least, self._top = classes, threshold, top
        self._parts: list[Array] = []
        self._seen = self._held = self._total = 0
        self._most_counted = max(MOST_COUNTED, top or 0)
        self._room = working_memory() // _BYTES_PER_PAIR

    @property
    def total(self) -> int:
        return self._total if self._top is None or self._seen <= self._most_counted else MoreThan(self._most_counted)

    def add(self, pairs: Ints) -> float:
        """Returns the least similarity that is still wanted."""
        self._parts.append(pairs.astype(np.uint32))
        self._seen, self._held = self._seen + len(pairs), self._held + len(pairs)
        self._total += int(self._classes.document_pairs(pairs).sum())
        if (self._total if self._top is None else min(self._top, self._total)) > MOST_PAIRS:
            raise LimitError(f"There are over {MOST_PAIRS:,} pairs of duplicates; {_ways_out()}.")
        if self._held > self._room:
            raise LimitError(f"Over {self._room:,} pairs of duplicates do not fit in memory; {_ways_out()}.")
        if self._top is not None and self._seen > self._most_counted and self._held > 2 * self._top:
            best = self.in_order()
            best = best[: np.searchsorted(np.cumsum(self._classes.document_pairs(best)), self._top) + 1].copy()
            self._parts, self._held, self._least = [best], len(best), float(self._classes.similarity(best)[-1])
        return self._least

    def in_order(self) -> Array:
        """Hand over the pairs: the most similar first, and ties by their classes' first documents."""
        pairs, self._parts = np.concatenate(self._parts), []
        one, other = (self._classes.firsts.astype(np.uint32)[side] for side in pairs.T[:2])
        return pairs[np.lexsort((np.maximum(one, other), np.minimum(one, other), -self._classes.similarity(pairs)))]


def pair_table(tokens: Tokens, threshold: float, n: int, top: int | None) -> Table:
    """The pairs of classes are found at once, and spelled out as pairs of documents a part at a time."""
    classes = Classes.of(tokens, n, threshold)
    best = _BestPairs(classes, threshold, top)
    best.add(classes.own_pairs(threshold))
    similar_sets(classes.sets, threshold, best.add)
    pairs, total = best.in_order(), best.total
    bounds = offsets_from(classes.document_pairs(pairs))
    shown = total if top is None else min(top, total)
    _notice_if_none(total, tokens, threshold)
    if shown > max(10 * tokens.document_count, 10_000):
        notice(f"Many copies of the same texts make {total:,} pairs; {spell('groups', True)} lists each document once.")

    def parts() -> Iterator[pl.DataFrame]:
        times = times_of(tokens.meta if shown else tokens.meta.clear())
        for part in slices(shown, PAIRS_AT_ONCE) or [slice(0, 0)]:
            numbers = np.arange(part.start, part.stop)
            pair = np.searchsorted(bounds, numbers, "right") - 1
            one, other, _ = pairs[pair].T
            places = _places(numbers - bounds[pair], classes.copies[other], one == other)
            starts = classes.member_offsets[[one, other]]
            a, b = np.sort(classes.members[starts + places], axis=0)
            a, b = np.where(times[a] > times[b], (b, a), (a, b))
            names = tokens.meta["document"]
            columns = {"a": names.gather(a), "b": names.gather(b), "similarity": classes.similarity(pairs[pair])}
            yield pl.DataFrame(columns | {"a_row": a, "b_row": b})

    return Table(parts(), total)


def _places(numbers: Ints, width: Ints, is_triangle: Bools) -> Ints:
    """The row and column of each numbered cell of a grid, or of the part of a square above its diagonal."""
    after = np.where(is_triangle, width * (width - 1) // 2 - 1 - numbers, 0)
    rows_after = ((np.sqrt(8 * after + 1) - 1) // 2).astype(np.int64)
    in_triangle = width - 2 - rows_after, width - 1 - (after - rows_after * (rows_after + 1) // 2)
    return np.where(is_triangle, in_triangle, np.divmod(numbers, width))


def _ways_out() -> str:
    return f"{spell('groups', True)} lists them briefly, and {spell('top')} gives the closest"


def _notice_if_none(found: int, tokens: Tokens, threshold: float) -> None:
    if tokens.document_count < 2:
        notice(f"There are not two documents to compare; give more, or cut one up with {spell('docs', 'paragraph')}.")
    elif not found:
        notice(f"No two documents have a similarity of {threshold:g} or more.")
