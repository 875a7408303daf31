"""Numbering a classifier's n-grams, and counting them in each document."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from tallygram.classify.token_line import Spelled
from tallygram.core.arrays import Array, Bytes, Ids, Ints, owners
from tallygram.core.interning import ABSENT, Interner
from tallygram.core.kernels import inline, kernel
from tallygram.core.strings import Strings
from tallygram.counts.rows import RowCounts
from tallygram.tokens.scanner import GAP

SHORTEST_PIECE, LONGEST_PIECE = 2, 5
WORDS, PIECES = 0, 1
_NO_IDS = np.empty(0, np.uint32)

Numbering = Callable[[Bytes, Ids, Ids], Ids]


@dataclass(eq=False)
class FeatureCounts(RowCounts):
    """A row for each document. Its columns are in the order of their first occurrence."""

    unknown: Ints
    """For each document, how often it has n-grams of `WORDS`, and `PIECES`, that have no column."""


@dataclass(eq=False)
class NgramFeatures:
    """The columns are ``patterns`` features that are counted elsewhere, then ``ngrams``, then ``pieces``."""

    orders: Sequence[int]
    separator: str
    patterns: int
    ngrams: Strings
    pieces: Strings
    """Runs of characters within a word, which has a space at each end."""

    def __len__(self) -> int:
        return self.first_piece + len(self.pieces)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.orders, self.separator, self.patterns, self.ngrams, self.pieces)

    @cached_property
    def first_piece(self) -> int:
        return self.patterns + len(self.ngrams)

    @classmethod
    def found_in(
        cls, text: Spelled, orders: Sequence[int], separator: str, patterns: Ints, *, with_pieces: bool
    ) -> tuple[NgramFeatures, FeatureCounts]:
        """All the features of these documents, and their counts."""
        ngrams, pieces = Interner(len(text.types.marks)), Interner(len(text.types.marks))
        numbers = _number_ngrams(text, np.array(orders, np.int64), len(separator), ngrams.add_spans)
        by_type = _number_pieces(text, pieces.add_spans if with_pieces else None)
        features = cls(orders, separator, patterns.shape[1], ngrams.strings, pieces.strings)
        return features, features._counted(text, numbers, *by_type, patterns)

    def count(self, text: Spelled, patterns: Ints) -> FeatureCounts:
        find_ngrams, find_pieces = self._lookups
        numbers = _number_ngrams(text, self._orders, len(self.separator), find_ngrams)
        return self._counted(text, numbers, *_number_pieces(text, find_pieces), patterns)

    def pieces_of(self, text: Spelled) -> tuple[Ids, Ints]:
        """For each place where a type has a known piece, that type and the piece's column."""
        numbers, bounds = _number_pieces(text, self._lookups[1])
        is_known = numbers != ABSENT
        return owners(bounds)[is_known], numbers[is_known].astype(np.int64) + self.first_piece

    def keeping(self, columns: Ints) -> NgramFeatures:
        """Only these ascending columns, among which are all those of the patterns."""
        ngrams, pieces = np.split(
            columns[self.patterns :], [np.searchsorted(columns, self.first_piece) - self.patterns]
        )
        kept = self.ngrams.take(ngrams - self.patterns), self.pieces.take(pieces - self.first_piece)
        return NgramFeatures(self.orders, self.separator, self.patterns, *kept)

    @cached_property
    def _lookups(self) -> tuple[Numbering, Numbering | None]:
        ngrams, pieces = Interner(len(self.ngrams)), Interner(len(self.pieces))
        ngrams.add(self.ngrams)
        pieces.add(self.pieces)
        return ngrams.find_spans, pieces.find_spans if len(pieces) else None

    def _counted(self, text: Spelled, numbers: Ids, pieces: Ids, bounds: Ints, patterns: Ints) -> FeatureCounts:
        height, width, orders = len(patterns), len(self), len(self.orders)
        room, most = _room(text.documents, text.type_of, bounds, orders, self.patterns, width)
        counts = FeatureCounts(
            np.zeros(height + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32), width,
            np.zeros((height, 2), np.int64),
        )  # fmt: skip
        cells = _count(
            text.documents, text.type_of, text.breaks, self._orders, numbers, pieces, bounds, patterns,
            self.first_piece, np.zeros(4 << most.bit_length(), np.int64),
            counts.offsets, counts.columns, counts.counts, counts.unknown,
        )  # fmt: skip
        counts.columns, counts.counts = counts.columns[:cells], counts.counts[:cells]
        return counts

    @cached_property
    def _orders(self) -> Ints:
        return np.array(self.orders, np.int64)


def _number_ngrams(text: Spelled, orders: Ints, spacing: int, number: Numbering) -> Ids:
    """Token by token, the numbers of the n-grams that start there."""
    room = len(orders) * len(text.breaks)
    starts, ends = np.empty(room, np.uint32), np.empty(room, np.uint32)
    found = _ngram_spans(text.tokens.marks, text.breaks, orders, spacing, starts, ends)
    return number(text.tokens.data, starts[:found], ends[:found])


def _number_pieces(text: Spelled, number: Numbering | None) -> tuple[Ids, Ints]:
    """Type by type, the numbers of its pieces; and where each type's begin."""
    data, marks = text.types
    bounds = np.zeros(len(marks), np.int64)
    if number is None:
        return _NO_IDS, bounds
    room = (LONGEST_PIECE - SHORTEST_PIECE + 1) * len(data)
    starts, ends = np.empty(room, np.uint32), np.empty(room, np.uint32)
    found = _piece_spans(data, marks, starts, ends, bounds)
    return number(data, starts[:found], ends[:found]), bounds


@inline
def _fitting(breaks: Bytes, at: int, orders: Ints) -> int:
    # How many of the ascending orders fit between `at` and the next gap or sentence end.
    end, fitting = at + 1, 0
    while fitting < len(orders):
        while end < at + orders[fitting] and end < len(breaks) and breaks[end] < GAP:
            end += 1
        if end < at + orders[fitting]:
            break
        fitting += 1
    return fitting


@kernel
def _ngram_spans(marks: Ints, breaks: Bytes, orders: Ints, spacing: int, starts: Ids, ends: Ids) -> int:
    found = 0
    for at in range(len(breaks)):
        for order in range(_fitting(breaks, at, orders)):
            starts[found], ends[found] = marks[at] + 1, marks[at + orders[order]] + 1 - spacing
            found += 1
    return found


@kernel
def _piece_spans(data: Bytes, marks: Ints, starts: Ids, ends: Ids, bounds: Ints) -> int:
    found = 0
    for item in range(len(marks) - 1):
        last = marks[item + 1]
        for start in range(marks[item], last):
            if data[start] & 0xC0 == 0x80:
                continue
            end, length = start, 0
            while end <= last and length < LONGEST_PIECE:
                end, length = end + 1, length + 1
                while end <= last and data[end] & 0xC0 == 0x80:
                    end += 1
                if length >= SHORTEST_PIECE:
                    starts[found], ends[found] = start, end
                    found += 1
        bounds[item + 1] = found
    return found


@kernel
def _room(documents: Ints, type_of: Ids, bounds: Ints, orders: int, patterns: int, width: int) -> tuple[int, int]:
    # The most columns that all the documents can have, and that any one can.
    total, most = 0, 0
    for document in range(len(documents) - 1):
        size = patterns
        for at in range(documents[document], documents[document + 1]):
            size += orders + bounds[type_of[at] + 1] - bounds[type_of[at]]
        total, most = total + min(size, width), max(most, min(size, width))
    return total, most


@inline
def _add(column: Any, first: int, size: int, slots: Ints, columns: Array, counts: Array) -> int:
    # A slot holds a cell's place plus one. Those before `first` belong to earlier rows, and so count as free.
    mask = np.uint64(len(slots) - 1)
    slot = np.uint64(column) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(32) & mask
    while slots[slot] > first:
        cell = np.uint64(slots[slot] - 1)
        if columns[cell] == column:
            counts[cell] += np.float32(1)
            return size
        slot = slot + np.uint64(1) & mask
    slots[slot], columns[np.uint64(size)], counts[np.uint64(size)] = size + 1, column, 1
    return size + 1


@kernel
def _count(
    documents: Ints, type_of: Ids, breaks: Bytes, orders: Ints, numbers: Ids, pieces: Ids, bounds: Ints,
    patterns: Ints, first_piece: int, slots: Ints, offsets: Ints, columns: Array, counts: Array, unknown: Ints,
) -> int:  # fmt: skip
    size, used = 0, 0
    for document in range(len(patterns)):
        first = size
        for pattern in range(patterns.shape[1]):
            if patterns[document, pattern]:
                columns[size], counts[size] = pattern, patterns[document, pattern]
                size += 1
        for at in range(documents[document], documents[document + 1]):
            for _ in range(_fitting(breaks, at, orders)):
                if numbers[used] == ABSENT:
                    unknown[document, WORDS] += 1
                else:
                    size = _add(patterns.shape[1] + np.int64(numbers[used]), first, size, slots, columns, counts)
                used += 1
            for place in range(bounds[type_of[at]], bounds[type_of[at] + 1]):
                piece = pieces[np.uint64(place)]
                if piece == ABSENT:
                    unknown[document, PIECES] += 1
                else:
                    size = _add(first_piece + np.int64(piece), first, size, slots, columns, counts)
        offsets[document + 1] = size
    return size
