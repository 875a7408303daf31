"""Ranking by scores that are not whole numbers: a table's rows, or the entries of each row of a sparse matrix."""

import numpy as np

from tallygram.core.arrays import Floats, Ints, offsets_from, row_chunks
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.running.threads import thread_each
from tallygram.counts.ranking import ranked_rows

CHUNK_ENTRIES = 1 << 18


def ranked_by_score(scores: Floats, top: int | None) -> Ints:
    """Rows from the highest score down, ties in their given order, and the undefined last."""
    return ranked_rows(np.where(np.isnan(scores), -np.inf, scores), top)


def entry_chunks(offsets: Ints) -> list[slice]:
    """A matrix's rows in at least one chunk."""
    return row_chunks(offsets, CHUNK_ENTRIES) or [slice(0, 0)]


def best_in_rows(scores: Floats, offsets: Ints, top: int | None) -> tuple[Ints, Ints]:
    """Each row's ``top`` entries from the highest score down, ties in their given order, and the rows' bounds.

    No score is NaN.
    """
    bounds = offsets if top is None else offsets_from(np.minimum(np.diff(offsets), min(top, len(scores))))
    entries = np.empty(bounds[-1], np.int64)

    def select(rows: slice) -> None:
        _select(scores, offsets[rows.start : rows.stop + 1], bounds[rows.start : rows.stop + 1], entries)

    thread_each(select, entry_chunks(offsets))
    return entries, bounds


@inline
def _is_worse(scores: Floats, one: int, other: int) -> bool:
    first, second = scores[np.uint64(one)], scores[np.uint64(other)]
    return bool((first < second) | ((first == second) & (one > other)))


@inline
def _sink(scores: Floats, heap: Ints, size: int, place: int, entry: int) -> None:
    # Puts `entry` at or below `place` in a heap that has its worst entry on top.
    while 2 * place + 1 < size:
        left = 2 * place + 1
        child = left + int(_is_worse(scores, heap[min(left + 1, size - 1)], heap[left]))
        if not _is_worse(scores, heap[child], entry):
            break
        heap[place] = heap[child]
        place = child
    heap[place] = entry


@kernel
def _select(scores: Floats, offsets: Ints, bounds: Ints, entries: Ints) -> None:
    for row in range(len(offsets) - 1):
        heap = entries[bounds[row] : bounds[row + 1]]
        size, first = len(heap), offsets[row]
        if not size:
            continue
        for place in range(size - 1, -1, -1):
            _sink(scores, heap, size, place, first + place)
        lowest = scores[heap[0]]
        for entry in range(first + size, offsets[row + 1]):
            if scores[np.uint64(entry)] > lowest:
                _sink(scores, heap, size, 0, entry)
                lowest = scores[heap[0]]
        for last in range(size - 1, 0, -1):
            entry, heap[last] = heap[last], heap[0]
            _sink(scores, heap, last, 0, entry)
