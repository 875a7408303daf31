"""The documents that may have a duplicate, in classes that need comparing only once."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tallygram.core.arrays import Array, Floats, Ids, Ints, offsets_from, ranges, row_chunks
from tallygram.core.interning import ABSENT, distinct
from tallygram.core.strings import Strings
from tallygram.counts.rows import count_rows
from tallygram.stats.copies.set_join import SLACK, Sets
from tallygram.stats.copies.shingles import number_repeated
from tallygram.tokens.stream import frequencies
from tallygram.tokens.tokens import Tokens

TOKENS_AT_ONCE = 1 << 21


@dataclass(eq=False)
class Classes:
    """A class's documents share the same n-grams with others, and have equally many of their own.

    So each is as similar to any third document as the rest are. Exact copies are one class, and so are form
    letters that differ only in a serial number.
    """

    sets: Sets
    members: Ints
    member_offsets: Ints
    """Class ``c`` has the documents ``members[member_offsets[c]:member_offsets[c + 1]]``, ascending."""

    @classmethod
    def of(cls, tokens: Tokens, n: int, threshold: float) -> Classes:
        rows, sets = _candidate_sets(tokens, n, threshold)
        sets = _without_private(sets)
        kinds = _numbered(sets.elements, sets.offsets).astype(np.int64) << 32 | sets.sizes
        _, firsts, kinds = np.unique(kinds, return_index=True, return_inverse=True)
        order = np.lexsort((firsts, sets.sizes[firsts]))
        class_of = np.argsort(order)[kinds]
        members = rows[np.argsort(class_of, kind="stable")]
        chosen = _as_strings(sets.elements, sets.offsets).take(firsts[order])
        sets = Sets(chosen.offsets // 4, chosen.data.view(np.uint32), sets.sizes[firsts[order]], sets.width)
        return cls(sets, members, offsets_from(np.bincount(class_of)))

    def __post_init__(self) -> None:
        self.firsts = self.members[self.member_offsets[:-1]]
        self.copies = np.diff(self.member_offsets)

    def own_pairs(self, threshold: float) -> Ints:
        """As `similar_sets` would pair them with themselves, the classes whose members are each other's duplicates."""
        several = np.flatnonzero(self.copies > 1)
        pairs = np.column_stack([several, several, np.diff(self.sets.offsets)[several]])
        return np.asarray(pairs[self.similarity(pairs) >= threshold])

    def similarity(self, pairs: Array) -> Floats:
        one, other, shared = pairs.T
        return np.asarray(shared / (self.sets.sizes[one] + self.sets.sizes[other] - shared))

    def document_pairs(self, pairs: Array) -> Ints:
        """How many pairs of documents each pair of classes stands for."""
        one, other = self.copies[pairs[:, 0]], self.copies[pairs[:, 1]]
        return np.where(pairs[:, 0] == pairs[:, 1], one * (one - 1) // 2, one * other)


def _candidate_sets(tokens: Tokens, n: int, threshold: float) -> tuple[Ints, Sets]:
    """The documents of which enough is repeated, and their repeated n-grams, numbered from the rarest."""
    numbers, counts = number_repeated(tokens.ids, tokens.documents, n)
    lengths = np.diff(tokens.documents)
    # A text too short for an n-gram has one element: itself.
    short = np.flatnonzero((lengths > 0) & (lengths < n))
    wholes = _numbered(tokens.ids[ranges(tokens.documents[short], lengths[short])], offsets_from(lengths[short]))
    numbers[tokens.documents[short]] = len(counts) + wholes
    counts = np.concatenate([np.minimum(some, 0xFFFF).astype(np.uint16) for some in (counts, np.bincount(wholes))])
    shared = Strings((numbers != ABSENT).view(np.uint8), tokens.documents).count_bytes(1, 1)
    lone = np.maximum(lengths - n + 1, 1) - shared
    is_kept = (shared > 0) & (shared >= threshold * (shared + lone) - SLACK)
    rank = np.full(len(counts) + 1, ABSENT, np.uint32)
    rank[np.argsort(counts, kind="stable")] = np.arange(len(counts), dtype=np.uint32)
    # The sets are written over the numbers that have been read, which saves as much memory again.
    listed, size = [np.empty(0, np.int64)], 0
    for part in row_chunks(tokens.documents, TOKENS_AT_ONCE):
        own = numbers[tokens.documents[part.start] : tokens.documents[part.stop]]
        ranks = rank.take(own[np.repeat(is_kept[part], lengths[part])], mode="clip")
        found = count_rows(ranks, offsets_from(lengths[part][is_kept[part]]), len(counts))
        numbers[size : size + len(found.columns)] = found.columns
        size += len(found.columns)
        listed.append(np.diff(found.offsets))
    sizes = np.concatenate(listed)
    return np.flatnonzero(is_kept), Sets(offsets_from(sizes), numbers[:size], sizes + lone[is_kept], len(counts))


def _without_private(sets: Sets) -> Sets:
    """Unlist what only one set has, such as a name that a letter gives twice."""
    is_shared = (frequencies(sets.elements, sets.width) > 1)[sets.elements]
    listed = Strings(is_shared.view(np.uint8), sets.offsets).count_bytes(1, 1)
    return sets._replace(offsets=offsets_from(listed), elements=sets.elements[is_shared])


def _as_strings(values: Ids, offsets: Ints) -> Strings:
    return Strings(np.ascontiguousarray(values).view(np.uint8), 4 * offsets)


def _numbered(values: Ids, offsets: Ints) -> Ids:
    """A number for each run of values, the same for equal runs."""
    return distinct(_as_strings(values, offsets))[1]
