"""A run of token ids with their breaks and positions, and the ways to rewrite one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from tallygram.core.arrays import Array, Bools, Bytes, Ids, Ints, offsets_from, ranges
from tallygram.core.compiling.kernels import kernel
from tallygram.core.interning import ABSENT
from tallygram.core.paging import PartlyRead
from tallygram.core.running.threads import slices, thread_count, thread_each, thread_map
from tallygram.tokens.scanning.scanner import GAP, SENTENCE, SPACE, TOUCH

SLICE_TOKENS = 1 << 20
# NumPy counts this many tokens in less time than it takes to load a kernel.
_FEW_TOKENS = 1 << 18
MOST_TOKENS = 1 << 31
TOKEN_END = np.iinfo(np.int32).max
"""As a part's end in `Parts`: wherever the token ends."""


@dataclass(eq=False)
class Stream(PartlyRead):
    ids: Ids
    breaks: Bytes
    """What stands before each token: `TOUCH`, `SPACE`, `GAP` or `SENTENCE`."""
    documents: Ints
    """Ascending token positions, which each rewrite keeps pointing at the same places."""
    spans: Ids
    """A row for each token, with its start and end in bytes from the start of its document; or no rows."""

    def sliced(self) -> list[Stream]:
        """Views that `expand` can work on in parallel."""
        pieces = []
        for part in slices(len(self.ids), SLICE_TOKENS) or [slice(0, 0)]:
            first = np.searchsorted(self.documents, part.start)
            last = np.searchsorted(self.documents, part.stop + (part.stop == len(self.ids)))
            documents = self.documents[first:last] - part.start
            pieces.append(Stream(self.ids[part], self.breaks[part], documents, self.spans[part]))
        return pieces


def no_spans() -> Ids:
    return np.empty((0, 2), np.uint32)


@dataclass(eq=False)
class Parts:
    """What each type turns into: ``ids[first[type]:first[type] + sizes[type]]``, one or more."""

    first: Ids
    sizes: Ids
    ids: Ids
    spans: Array
    """Each part's start and end, as 32-bit distances in bytes from the start of its token."""

    def for_types(self, types: Ids) -> Parts:
        """The same parts, for a numbering in which type ``i`` is our ``types[i]``."""
        return Parts(self.first[types], self.sizes[types], self.ids, self.spans)


def expand(pieces: list[Stream], tables: Sequence[Parts]) -> Stream:
    """Replace each token by its parts, and join the pieces. The list is emptied as it goes, to save memory."""

    def fill(index: int, piece: Stream, out: Stream) -> None:
        table = tables[index]
        _expand(
            piece.ids, piece.breaks, piece.spans, out.documents,
            table.first, table.sizes, table.ids, table.spans, out.ids, out.breaks, out.spans,
        )  # fmt: skip

    sizes = thread_map(lambda index: _total_size(pieces[index].ids, tables[index].sizes), range(len(pieces)))
    return _joined(pieces, list(sizes), fill)


def renamed(pieces: list[Stream], tables: Sequence[Ids]) -> Stream:
    """`expand` where no token is cut, and each table just gives new ids."""
    if len(pieces) == 1:
        piece = pieces.pop()
        return Stream(tables[0].take(piece.ids), piece.breaks, piece.documents, piece.spans)

    def fill(index: int, piece: Stream, out: Stream) -> None:
        tables[index].take(piece.ids, out=out.ids, mode="wrap")
        out.breaks[:], out.spans[:] = piece.breaks, piece.spans

    return _joined(pieces, [len(piece.ids) for piece in pieces], fill)


def _joined(pieces: list[Stream], sizes: list[int], fill: Callable[[int, Stream, Stream], None]) -> Stream:
    """Join the pieces, whose new ``sizes`` are known, on threads.

    ``fill`` writes a piece into its view of the result. The view's ``documents`` come as the piece's own, followed by
    its length, and ``fill`` moves them if it moves the tokens.
    """
    offsets = offsets_from(np.array(sizes, np.int64))
    has_spans = any(len(piece.spans) for piece in pieces)
    ids, breaks = np.empty(offsets[-1], np.uint32), np.empty(offsets[-1], np.uint8)
    spans = np.empty((offsets[-1] * has_spans, 2), np.uint32)
    waiting = dict(enumerate(pieces))
    pieces.clear()

    def place(index: int) -> Ints:
        piece, part = waiting.pop(index), slice(offsets[index], offsets[index + 1])
        out = Stream(ids[part], breaks[part], np.append(piece.documents, len(piece.ids)), spans[part])
        fill(index, piece, out)
        return np.asarray(out.documents[:-1] + part.start)

    return Stream(ids, breaks, np.concatenate(list(thread_map(place, range(len(waiting))))), spans)


def renumber(stream: Stream, new_ids: Ids, *, gaps: bool) -> Stream:
    """Give each type a new id. Tokens whose new id is `ABSENT` go, leaving a gap if ``gaps``."""
    ids, breaks = np.empty(len(stream.ids) + 1, np.uint32), np.empty(len(stream.ids) + 1, np.uint8)
    spans = np.empty((len(stream.spans) + bool(len(stream.spans)), 2), np.uint32)
    documents = stream.documents.copy()
    left = GAP if gaps else SPACE
    _renumber(stream.ids, stream.breaks, stream.spans, documents, new_ids, left, ids, breaks, spans)
    kept = documents[-1]
    return Stream(ids[:kept], breaks[:kept], documents, spans[:kept])


def close_gaps(stream: Stream) -> None:
    """Turn each gap into a space."""

    def close(part: slice) -> None:
        stream.breaks[part] -= stream.breaks[part] == GAP

    thread_each(close, slices(len(stream.ids), SLICE_TOKENS))


def keep_ranges(stream: Stream, kept: Bools) -> Stream:
    """Keep the documents that are marked."""
    sizes = np.diff(stream.documents)
    documents = offsets_from(sizes[kept])
    # A small part of the text is taken without a pass over the whole.
    if 8 * documents[-1] < stream.documents[-1]:
        at = ranges(stream.documents[:-1][kept], sizes[kept])
        ids, breaks, spans = map(stream.partly, ("ids", "breaks", "spans"))
        return Stream(ids[at], breaks[at], documents, spans[at] if len(spans) else no_spans())
    is_kept, spans = np.repeat(kept, sizes), no_spans()
    if len(stream.spans):
        # NumPy masks single numbers many times faster than rows, so each span is taken as one.
        spans = stream.spans.view(np.uint64)[:, 0][is_kept].view(np.uint32).reshape(-1, 2)
    return Stream(stream.ids[is_kept], stream.breaks[is_kept], documents, spans)


def sentence_bounds(breaks: Bytes) -> Ints:
    """Where each sentence starts, and last the number of tokens."""

    def starts(part: slice) -> Ints:
        return np.asarray(np.flatnonzero(breaks[part] == SENTENCE) + part.start)

    return np.concatenate([*thread_map(starts, slices(len(breaks), SLICE_TOKENS)), np.array([len(breaks)])])


def frequencies(ids: Ids, types: int) -> Ints:
    """How often each id occurs. All are below ``types``."""
    if len(ids) < _FEW_TOKENS:
        return np.bincount(ids, minlength=types)

    def tally(part: slice) -> Ints:
        counts = np.zeros(types, np.int64)
        _tally(ids[part], counts)
        return counts

    size = min(max(SLICE_TOKENS, -(-len(ids) // thread_count())), 1 << 27)
    return sum(thread_map(tally, slices(len(ids), size)), np.zeros(types, np.int64))


@kernel
def _tally(ids: Ids, counts: Ints) -> None:
    for index in range(len(ids)):
        counts[ids[index]] += 1


@kernel
def _total_size(ids: Ids, sizes: Ids) -> int:
    total = 0
    for index in range(len(ids)):
        total += sizes[ids[index]]
    return total


@kernel
def _expand(
    ids: Ids, breaks: Bytes, spans: Ids, documents: Ints,
    first: Ids, sizes: Ids, part_ids: Ids, part_spans: Array, out_ids: Ids, out_breaks: Bytes, out_spans: Ids,
) -> None:  # fmt: skip
    # `documents` ends with len(ids), and is rewritten in place.
    one = np.uint64(1)
    at, index = np.uint64(0), np.uint64(0)
    for document in range(len(documents)):
        while index < np.uint64(documents[document]):
            part = np.uint64(first[ids[index]])
            last = part + np.uint64(sizes[ids[index]])
            before = breaks[index]
            while part < last:
                out_ids[at], out_breaks[at] = part_ids[part], before
                if len(spans):
                    start, end = int(spans[index, 0]), int(spans[index, 1])
                    out_spans[at, 0] = min(max(start + part_spans[part, 0], 0), end)
                    out_spans[at, 1] = min(start + part_spans[part, 1], end)
                before = np.uint8(TOUCH)
                at += one
                part += one
            index += one
        documents[document] = at


@kernel
def _renumber(
    ids: Ids, breaks: Bytes, spans: Ids, documents: Ints, new_ids: Ids, left: int,
    out_ids: Ids, out_breaks: Bytes, out_spans: Ids,
) -> None:  # fmt: skip
    # `left` is the break that a removed token leaves.
    # Every token is written and only the kept ones advance, so there is no branch to mispredict.
    at, index, pending = np.uint64(0), np.uint64(0), SENTENCE
    for document in range(len(documents)):
        while index < np.uint64(documents[document]):
            new = new_ids[ids[index]]
            pending = max(pending, int(breaks[index]))
            out_ids[at], out_breaks[at] = new, pending
            if len(spans):
                out_spans[at, 0], out_spans[at, 1] = spans[index, 0], spans[index, 1]
            at += np.uint64(new != ABSENT)
            pending = max(pending, left) * int(new == ABSENT)
            index += np.uint64(1)
        documents[document] = at
