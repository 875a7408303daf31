"""Leaving out signatures, footers and disclaimers, whose words always go together and so would make the best topics.

Every run of eight words is hashed, and counted in a table of bytes. The words of a run that is seen ten times are
boilerplate. The table has more cells than there are runs, so ten different runs almost never share one.
"""

import numpy as np

from tallygram.core.arrays import Bytes, Ids, Ints, row_chunks
from tallygram.core.compiling.kernels import kernel
from tallygram.core.interning import ABSENT
from tallygram.counts.rows import RowCounts, count_rows
from tallygram.semantics.topics.passages import BOOK_PASSAGES, Passages

_RUN, _TIMES = 8, 10
_CHUNK_TOKENS = 1 << 22
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)


def without_boilerplate(passages: Passages) -> RowCounts:
    """The passages' counts. Where most of the text is repeated, that is the text, and it all stays."""
    if np.median(passages.per_document) >= BOOK_PASSAGES:
        return passages.counts  # A footer is too small a part of a book to matter.
    ids, bounds = passages.tokens.ids, passages.bounds
    seen, left = np.zeros(2 << len(ids).bit_length(), np.uint8), ids.copy()
    for is_marking in (False, True):
        for rows in row_chunks(bounds, _CHUNK_TOKENS):
            _pass_over(ids, bounds[rows.start : rows.stop + 1], seen, left, is_marking)
    is_boilerplate = 0 < np.count_nonzero(left == ABSENT) < len(ids) / 2
    return count_rows(left, bounds, passages.counts.width) if is_boilerplate else passages.counts


@kernel
def _pass_over(ids: Ids, bounds: Ints, seen: Bytes, left: Ids, is_marking: bool) -> None:
    # Each step shifts the hash, so that a word has left it altogether after `_RUN` steps.
    shift, mask = np.uint64(64 // _RUN), np.uint64(len(seen) - 1)
    for passage in range(len(bounds) - 1):
        key = np.uint64(0)
        for at in range(bounds[passage], bounds[passage + 1]):
            key = (key << shift) + (np.uint64(ids[at]) + np.uint64(1)) * _SCRAMBLE
            if at - bounds[passage] >= _RUN - 1:
                cell = ((key ^ key >> np.uint64(32)) * _SCRAMBLE >> np.uint64(28)) & mask
                if not is_marking:
                    seen[cell] += seen[cell] < _TIMES
                elif seen[cell] == _TIMES:
                    for word in range(at + 1 - _RUN, at + 1):
                        left[word] = ABSENT
