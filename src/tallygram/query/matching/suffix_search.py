"""Finding runs of ids by binary search in a suffix array, one section after another.

The search starts among the suffixes of the run's first id, and never compares again the tokens that both ends of its
range are known to share with the run (Manber and Myers 1993). The kernels are safe whatever the arrays hold, so they
read pages that are not yet checked and mark them; those are checked before any answer is given.
"""

from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ids, Ints
from tallygram.core.compiling.kernels import first_above, inline, kernel, prefetch
from tallygram.core.paging import CHECKED, PAGE_BYTES, WANTED
from tallygram.core.running.threads import slices, thread_each
from tallygram.tokens.positions.postings import Postings
from tallygram.tokens.scanning.scanner import SENTENCE
from tallygram.tokens.stream import Stream

_PAGE_ROWS = PAGE_BYTES // 4
_RUNS_AT_ONCE = 1 << 12


class Suffixes(NamedTuple):
    """What the kernels read: the arrays of a `Stream` and of its `Postings`, and the states of their pages."""

    ids: Ids
    breaks: Bytes
    documents: Ints
    positions: Ids
    sections: Ints
    starts: Ids
    id_pages: Bytes
    position_pages: Bytes
    has_marked: Bytes
    """One flag, set with each mark."""


class Located(NamedTuple):
    firsts: Ints
    stops: Ints
    """Where each run's occurrences start and stop in `Postings.positions`: a row for each section."""
    lengths: Ints
    """How many of each run's first tokens occur together."""


class SuffixSearch:
    def __init__(self, stream: Stream, postings: Postings) -> None:
        self.postings, self._documents = postings, stream.documents
        self._ids, self._breaks = stream.paged("ids"), stream.paged("breaks")
        # Ids and breaks are read together, so their pages have one state here, apart from any that each has alone.
        self._id_pages = np.zeros_like(self._ids.states)

    def arrays(self) -> Suffixes:
        """What the kernels read, with a new flag, since threads may not share one."""
        postings = self.postings
        return Suffixes(
            self._ids.unchecked, self._breaks.unchecked, self._documents, postings.positions.unchecked,
            postings.sections, postings.starts, self._id_pages, postings.positions.states, np.zeros(1, np.uint8),
        )  # fmt: skip

    def check(self, arrays: Suffixes) -> None:
        """Check the pages that kernels have marked."""
        if arrays.has_marked[0]:
            arrays.has_marked[0] = 0
            pages = np.flatnonzero(self._id_pages == WANTED)
            self._ids.check(pages)
            self._breaks.check(pages * _PAGE_ROWS // self._breaks.page_rows)
            self._id_pages[pages] = CHECKED
            self.postings.positions.check(np.flatnonzero(arrays.position_pages == WANTED))

    def locate(self, ids: Ids, starts: Ints, ends: Ints) -> Located:
        """Look for each run ``ids[start:end]``. An id may be one that the text lacks; an empty run occurs nowhere."""
        arrays = self.arrays()
        found = np.empty((len(starts), len(arrays.starts), 3), np.int64)
        thread_each(
            lambda part: _locate(arrays, ids, starts[part], ends[part], found[part]), slices(len(starts), _RUNS_AT_ONCE)
        )
        self.check(arrays)
        return Located(found[:, :, 0].T.copy(), found[:, :, 1].T.copy(), found[:, :, 2].max(axis=1))

    def locate_one(self, ids: Ids) -> Located:
        return self.locate(ids, np.array([0]), np.array([len(ids)]))

    def following(self, ids: Ids) -> tuple[Array, Array]:
        """The ids that come next after a run, and how often. They ascend in each section, and so may repeat."""
        firsts, stops, _ = self.locate_one(ids)
        arrays = self.arrays()
        found = np.empty((2, np.minimum(stops - firsts, arrays.starts.shape[1]).sum()), np.int64)
        size = _following(arrays, firsts.ravel(), stops.ravel(), len(ids), found)
        self.check(arrays)
        return found[0, :size], found[1, :size]


@inline
def _mark(text: Suffixes, pages: Bytes, row: int) -> None:
    if pages[np.uint64(row) // np.uint64(_PAGE_ROWS)] != CHECKED:
        pages[np.uint64(row) // np.uint64(_PAGE_ROWS)], text.has_marked[0] = WANTED, 1


@inline
def _token(text: Suffixes, section: int, place: int, depth: int) -> int:
    # The id that stands `depth` tokens, at least one, into a suffix; or -1 where its document has just ended.
    _mark(text, text.position_pages, place)
    at = text.sections[section] + text.positions[np.uint64(place)] + depth
    if at >= text.sections[section + 1]:
        return -1
    _mark(text, text.id_pages, at)
    token = np.int64(text.ids[np.uint64(at)])
    if text.breaks[np.uint64(at)] == SENTENCE:
        document = first_above(text.documents, 1, len(text.documents), at) - 1
        return -1 if text.documents[document] == at else int(token)
    return int(token)


@inline
def _fetch(text: Suffixes, section: int, place: int, depth: int) -> None:
    at = text.sections[section] + text.positions[np.uint64(place)] + depth
    prefetch(text.ids, at)
    prefetch(text.breaks, at)


@inline
def _bound(text: Suffixes, section: int, run: Ids, low: int, high: int, is_upper: bool) -> tuple[int, int]:
    # The first suffix that is not below the run or, if `is_upper`, that is above it. All share its first token.
    # Also returns the most tokens that a suffix beside that place shares with the run.
    below = above = 1
    while low < high:
        middle = (low + high) >> 1
        shared, token = min(below, above), -1
        # Whichever way this step goes, the next one's tokens are on their way from memory.
        _fetch(text, section, (low + middle) >> 1, shared)
        _fetch(text, section, (middle + high) >> 1, shared)
        while shared < len(run):
            token = _token(text, section, middle, shared)
            if token != run[np.uint64(shared)]:
                break
            shared += 1
        if is_upper if shared == len(run) else token < run[np.uint64(shared)]:
            low, below = middle + 1, shared
        else:
            high, above = middle, shared
    return low, max(below, above)


@inline
def find_run(text: Suffixes, section: int, run: Ids) -> tuple[int, int, int]:
    """Where a run's occurrences start and stop in one section, and how many of its first tokens occur there."""
    if not len(run) or run[0] >= text.starts.shape[1] - 1:
        return 0, 0, 0
    low = text.sections[section] + text.starts[section, run[0]]
    high = text.sections[section] + text.starts[section, run[0] + 1]
    if low == high or len(run) == 1:
        return low, high, int(low < high)
    first, shared = _bound(text, section, run, low, high, False)
    stop = _bound(text, section, run, low, high, True)[0] if shared == len(run) else first
    return first, max(first, stop), shared


@kernel
def _locate(text: Suffixes, ids: Ids, starts: Ints, ends: Ints, found: Ints) -> None:
    for index in range(len(starts)):
        for section in range(found.shape[1]):
            first, stop, shared = find_run(text, section, ids[starts[index] : ends[index]])
            found[index, section, 0], found[index, section, 1], found[index, section, 2] = first, stop, shared


@kernel
def _following(text: Suffixes, firsts: Ints, stops: Ints, depth: int, found: Ints) -> int:
    # The suffixes with one next token stand together, and the end of each such stretch is found by galloping.
    size = 0
    for section in range(len(firsts)):
        first, stop = firsts[section], stops[section]
        while first < stop and size < found.shape[1]:
            _fetch(text, section, min(first + 8, stop - 1), depth)
            token, low, step = _token(text, section, first, depth), first, 1
            while low + step < stop and _token(text, section, low + step, depth) == token:
                low, step = low + step, 2 * step
            high = min(low + step, stop)
            while low + 1 < high:
                middle = (low + high) >> 1
                low, high = (middle, high) if _token(text, section, middle, depth) == token else (low, middle)
            found[0, size], found[1, size] = token, high - first
            size, first = size + int(token >= 0), high
    return size
