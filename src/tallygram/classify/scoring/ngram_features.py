"""A classifier's bag of features: numbering its n-grams, and counting them in each document.

There are two kinds: n-grams of tokens, and *pieces*, which are the character n-grams within a word, as in fastText.
Both are spans of one buffer (`token_line`), so a hash table numbers them and no strings are made. Pieces are numbered
once for each type. Counting then walks each document's tokens, and sums their numbers into a row of a sparse matrix
through a small hash table from column to cell.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tallygram.classify.scoring.token_line import Spelled
from tallygram.core.arrays import Array, Bytes, Ids, Ints, owners
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.interning import ABSENT, Interner
from tallygram.core.strings import Strings
from tallygram.counts.rows import RowCounts
from tallygram.tokens.scanning import code_points as char
from tallygram.tokens.scanning.scanner import GAP
from tallygram.tokens.tokens import Tokens

SHORTEST_PIECE, LONGEST_PIECE = 2, 5
WORDS, PIECES = 0, 1
BATCH_TOKENS = 1 << 15
_NO_IDS = np.empty(0, np.uint32)
# Multipliers for a hash that keeps the upper 32 bits of the product.
_IDENTITY, _SCATTER = np.uint64(1 << 32), np.uint64(0x9E3779B97F4A7C15)

Numbering = Callable[[Bytes, Ids, Ids], Ids]


@dataclass(eq=False)
class FeatureCounts(RowCounts):
    """A row for each document. Its columns are in the order of their first occurrence."""

    unknown: Ints
    """For each document, how often it has n-grams of `WORDS`, and `PIECES`, that have no column."""


class Numbered(NamedTuple):
    """Some documents with their features numbered, which takes far less memory than their counts."""

    documents: Ints
    type_of: Ids
    breaks: Bytes
    ngrams: Ids
    """Token by token, the numbers of the n-grams that start there."""
    pieces: Ids
    """Type by type, the numbers of its pieces."""
    bounds: Ints
    """Where each type's pieces begin."""
    patterns: Ints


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
        cls, tokens: Tokens, orders: Sequence[int], patterns: Ints, *, with_pieces: bool
    ) -> tuple[NgramFeatures, list[Numbered]]:
        """All the features of these documents, and the documents in batches."""
        ngrams, pieces = Interner(len(tokens.vocabulary)), Interner(len(tokens.vocabulary) * with_pieces)
        separator, batches, by_type = tokens.settings.separator, [], None
        for rows, text in Spelled.in_batches(tokens, BATCH_TOKENS):
            by_type = by_type or _number_pieces(text, pieces.add_spans if with_pieces else None)
            numbers = _number_ngrams(text, np.array(orders, np.int64), len(separator), ngrams.add_spans)
            batches.append(Numbered(text.documents, text.type_of, text.breaks, numbers, *by_type, patterns[rows]))
        return cls(orders, separator, patterns.shape[1], ngrams.strings, pieces.strings), batches

    def count(self, text: Spelled, patterns: Ints) -> FeatureCounts:
        find_ngrams, find_pieces = self._lookups
        numbers = _number_ngrams(text, self._orders, len(self.separator), find_ngrams)
        pieces, bounds = _number_pieces(text, find_pieces)
        return self.counted(Numbered(text.documents, text.type_of, text.breaks, numbers, pieces, bounds, patterns))

    def totals(self, batches: list[Numbered], label_of: Ints) -> tuple[Array, Ints]:
        """Each column's count in each label, and how many documents it occurs in."""
        totals = np.zeros((len(self), label_of.max() + 1), np.uint32)
        spread, first = np.zeros((len(self), 2), np.int32), 0
        for batch in batches:
            _total(*batch, self._orders, self.first_piece, first, label_of, totals, spread)
            first += len(batch.patterns)
        return totals, spread[:, 0].astype(np.int64)

    def pieces_of(self, text: Spelled) -> tuple[Ids, Ints]:
        """For each place where a type has a known piece, that type and the piece's column."""
        numbers, bounds = _number_pieces(text, self._lookups[1])
        is_known = numbers != ABSENT
        return owners(bounds)[is_known], numbers[is_known].astype(np.int64) + self.first_piece

    def keeping(self, columns: Ints, batches: list[Numbered]) -> tuple[NgramFeatures, list[Numbered]]:
        """Only these ascending columns, which include all the patterns; and the batches of `found_in` to match."""
        split = np.searchsorted(columns, self.first_piece)
        ngrams, pieces = columns[self.patterns : split] - self.patterns, columns[split:] - self.first_piece
        new_ngrams, new_pieces = np.full(len(self.ngrams), ABSENT), np.full(len(self.pieces), ABSENT)
        new_ngrams[ngrams], new_pieces[pieces] = np.arange(len(ngrams)), np.arange(len(pieces))
        by_type = new_pieces[batches[0].pieces]
        kept = NgramFeatures(
            self.orders, self.separator, self.patterns, self.ngrams.take(ngrams), self.pieces.take(pieces)
        )
        return kept, [batch._replace(ngrams=new_ngrams[batch.ngrams], pieces=by_type) for batch in batches]

    @cached_property
    def _lookups(self) -> tuple[Numbering, Numbering | None]:
        ngrams, pieces = Interner(len(self.ngrams)), Interner(len(self.pieces))
        ngrams.add(self.ngrams)
        pieces.add(self.pieces)
        return ngrams.find_spans, pieces.find_spans if len(pieces) else None

    def counted(self, batch: Numbered) -> FeatureCounts:
        """The sparse matrix of documents whose features are numbered already."""
        height, width, orders = len(batch.patterns), len(self), len(self.orders)
        room, most = _room(batch.documents, batch.type_of, batch.bounds, orders, self.patterns, width)
        counts = FeatureCounts(
            np.zeros(height + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.float32), width,
            np.zeros((height, 2), np.int64),
        )  # fmt: skip
        # Long documents get a slot for each column, which takes less room than hashing and keeps common ones together.
        slots = np.zeros(min(4 << most.bit_length(), 1 << width.bit_length()), np.int64)
        cells = _count(
            *batch, self._orders, self.first_piece, slots, _IDENTITY if len(slots) > width else _SCATTER,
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
            if char.FIRST_TAIL <= data[start] <= char.LAST_TAIL:
                continue
            end, length = start, 0
            while end <= last and length < LONGEST_PIECE:
                end, length = end + 1, length + 1
                while end <= last and char.FIRST_TAIL <= data[end] <= char.LAST_TAIL:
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
def _add(column: Any, first: int, size: int, slots: Ints, multiplier: Any, columns: Array, counts: Array) -> int:
    # Counts one use of a column in the row whose cells run from `first` to `size`, and returns the new `size`.
    # `slots` is a hash table of cells' places plus one. Cells of earlier rows count as free, so it is never cleared.
    mask = np.uint64(len(slots) - 1)
    slot = np.uint64(column) * multiplier >> np.uint64(32) & mask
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
    documents: Ints, type_of: Ids, breaks: Bytes, numbers: Ids, pieces: Ids, bounds: Ints, patterns: Ints,
    orders: Ints, first_piece: int, slots: Ints, multiplier: np.uint64, offsets: Ints, columns: Array, counts: Array,
    unknown: Ints,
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
                    column = patterns.shape[1] + np.int64(numbers[used])
                    size = _add(column, first, size, slots, multiplier, columns, counts)
                used += 1
            for place in range(bounds[type_of[at]], bounds[type_of[at] + 1]):
                piece = pieces[np.uint64(place)]
                if piece == ABSENT:
                    unknown[document, PIECES] += 1
                else:
                    size = _add(first_piece + np.int64(piece), first, size, slots, multiplier, columns, counts)
        offsets[document + 1] = size
    return size


@inline
def _note(column: Any, count: Any, row: int, label: int, totals: Array, spread: Array) -> None:
    # `spread` has two numbers for each column: how many documents hold it, and the latest of those, plus one.
    at = np.uint64(column)
    totals[at, np.uint64(label)] += count
    spread[at, 0] += spread[at, 1] != row + 1
    spread[at, 1] = row + 1


@kernel
def _total(
    documents: Ints, type_of: Ids, breaks: Bytes, numbers: Ids, pieces: Ids, bounds: Ints, patterns: Ints,
    orders: Ints, first_piece: int, first_row: int, label_of: Ints, totals: Array, spread: Array,
) -> None:  # fmt: skip
    used = 0
    for document in range(len(patterns)):
        row, label = first_row + document, label_of[first_row + document]
        for pattern in range(patterns.shape[1]):
            if patterns[document, pattern]:
                _note(pattern, patterns[document, pattern], row, label, totals, spread)
        for at in range(documents[document], documents[document + 1]):
            for _ in range(_fitting(breaks, at, orders)):
                if numbers[used] != ABSENT:
                    _note(patterns.shape[1] + np.int64(numbers[used]), 1, row, label, totals, spread)
                used += 1
            for place in range(bounds[type_of[at]], bounds[type_of[at] + 1]):
                if pieces[np.uint64(place)] != ABSENT:
                    _note(first_piece + np.int64(pieces[np.uint64(place)]), 1, row, label, totals, spread)
