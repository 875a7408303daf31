"""Tokens' places in their documents, in about one byte each.

A token's *step* holds its distance from the token before, and its length. One that does not fit a step is an *anchor*,
whose span is stored in full. So is each document's first, and enough others that none is far from an anchor.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ids, Ints
from tallygram.core.compiling.kernels import kernel
from tallygram.core.errors import StorageError
from tallygram.core.paging import Paged

_MOST_STEPS = 256
_LENGTH_BITS = 5
_LENGTHS = 1 << _LENGTH_BITS
_DISTANCES = 256 // _LENGTHS


def pack_spans(spans: Ids, documents: Ints) -> dict[str, Array]:
    """The arrays of `PackedSpans`, by their names in an index."""
    steps, anchors = np.empty(len(spans), np.uint8), np.empty(len(spans) + 1, np.int64)
    count = _pack(spans, documents, steps, anchors)
    anchors[count] = len(spans)
    return {"spans.steps": steps, "spans.anchors": anchors[: count + 1].copy(), "spans.full": spans[anchors[:count]]}


@dataclass(eq=False)
class PackedSpans:
    """Is indexed like `Stream.spans`."""

    steps: Paged
    anchors: Paged
    """Their ascending positions, and then the number of tokens."""
    full: Paged
    """Their spans."""
    damage: StorageError
    """What to raise if the anchors are out of order."""

    def __len__(self) -> int:
        return len(self.steps)

    def __getitem__(self, positions: slice | Array) -> Array:
        if isinstance(positions, slice):
            return self._run(*positions.indices(len(self))[:2])
        positions = np.ascontiguousarray(positions, np.int64)
        numbers, origins = self._anchors_of(positions)
        spans = self.full[numbers]
        _walk(self.steps.within(origins, positions + 1), origins, positions, spans)
        return spans

    def whole(self) -> Array:
        return self[:]

    def _anchors_of(self, positions: Ints) -> tuple[Ints, Ints]:
        """The number and the position of the anchor that each token counts from."""
        # The search may pass through unchecked pages, since the two anchors that it ends between prove it right.
        numbers = np.clip(np.searchsorted(self.anchors.unchecked, positions, "right") - 1, 0, len(self.full) - 1)
        origins, ends = self.anchors[numbers], self.anchors[numbers + 1]
        if not ((origins >= 0) & (origins <= positions) & (positions < ends) & (ends <= len(self))).all():
            raise self.damage
        return numbers, origins

    def _run(self, start: int, stop: int) -> Array:
        if start >= stop:
            return np.empty((0, 2), np.uint32)
        (first, last), (origin, _) = self._anchors_of(np.array([start, stop - 1]))
        spans = np.empty((stop - origin, 2), np.uint32)
        anchors = self.anchors[first : last + 1] - origin
        _unpack(self.steps[origin:stop], np.append(anchors, -1), self.full[first : last + 1], spans)
        return spans[start - origin :]


@kernel
def _pack(spans: Ids, documents: Ints, steps: Bytes, anchors: Ints) -> int:
    count, end = 0, np.int64(0)
    for document in range(len(documents) - 1):
        due = documents[document]
        for position in range(documents[document], documents[document + 1]):
            at = np.uint64(position)
            start = np.int64(spans[at, 0])
            distance, length, end = start - end, np.int64(spans[at, 1]) - start, np.int64(spans[at, 1])
            if position < due and 0 <= distance < _DISTANCES and 0 <= length < _LENGTHS:
                steps[at] = distance << _LENGTH_BITS | length
            else:
                steps[at], anchors[count], due = 0, position, position + _MOST_STEPS
                count += 1
    return count


@kernel
def _walk(steps: Bytes, origins: Ints, positions: Ints, spans: Ids) -> None:
    # Each span comes as that of its anchor, at `origins`.
    for index in range(len(positions)):
        own, moved = steps[origins[index] + 1 : positions[index] + 1], np.uint16(0)
        for at in range(len(own)):
            moved = np.uint16(moved + (own[at] >> _LENGTH_BITS) + (own[at] & _LENGTHS - 1))
        if len(own):
            spans[index, 1] += moved
            spans[index, 0] = spans[index, 1] - (own[len(own) - 1] & _LENGTHS - 1)


@kernel
def _unpack(steps: Bytes, anchors: Ints, full: Ids, spans: Ids) -> None:
    # `anchors` ends with a position that no token has.
    number = end = 0
    for at in range(len(steps)):
        start = end + (steps[at] >> _LENGTH_BITS)
        end = start + (steps[at] & _LENGTHS - 1)
        if at == anchors[np.uint64(number)]:
            start, end = full[number, 0], full[number, 1]
            number += 1
        spans[at, 0], spans[at, 1] = start, end
