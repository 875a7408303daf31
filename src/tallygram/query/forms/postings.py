"""An inverted index, built by counting sort, so that a search can start from the positions of its rarest token."""

import numpy as np

from tallygram.core.arrays import Ids, Ints, offsets_from
from tallygram.core.compiling.kernels import kernel
from tallygram.tokens.stream import frequencies

LEAST_TOKENS = 1 << 20
# The lists cost about as much as ten scans, so a command that asks one question never makes them.
SCANS_BEFORE_LISTING = 10


class Postings:
    def __init__(self, ids: Ids, entries: int) -> None:
        self._ids, self._entries, self._scans = ids, entries, 0
        self._lists: tuple[Ints, Ids] | None = None

    def lists(self) -> tuple[Ints, Ids] | None:
        """Offsets by entry, and the positions that they index. ``None`` until enough searches have been run."""
        self._scans += 1
        if self._lists is None and self._scans > SCANS_BEFORE_LISTING and LEAST_TOKENS <= len(self._ids) < 1 << 32:
            offsets, listed = offsets_from(frequencies(self._ids, self._entries)), np.empty_like(self._ids)
            _list(self._ids, offsets.copy(), listed)
            self._lists = offsets, listed
        return self._lists


@kernel
def _list(ids: Ids, free: Ints, listed: Ids) -> None:
    for at in range(len(ids)):
        listed[np.uint64(free[ids[at]])] = at
        free[ids[at]] += 1
