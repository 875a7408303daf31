"""An inverted index: the positions of each id, so that a search can start from those of its rarest token.

A text is listed in *sections* of whole documents, each small enough to be sorted in memory. For counted tokens, the
order within a section is that of `suffixes`, so the positions of any phrase stand together too.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from tallygram.core.arrays import Array, Ids, Ints, offsets_from, row_chunks
from tallygram.core.compiling.kernels import kernel
from tallygram.core.errors import LimitError
from tallygram.core.paging import Paged
from tallygram.core.running.threads import working_memory
from tallygram.tokens.positions.suffixes import sorting_bytes, suffix_order
from tallygram.tokens.stream import MOST_TOKENS, frequencies

SECTION_TOKENS = MOST_TOKENS // 2


@dataclass(eq=False)
class Postings:
    positions: Paged
    """Section after section, each counted from its section's start."""
    sections: Ints
    """Their bounds, both in the text and in `positions`."""
    starts: Ids
    """A row for each section: where each id's positions begin in it, and last its length."""
    by_suffix: bool

    @classmethod
    def of(cls, ids: Ids, documents: Ints, types: int, *, by_suffix: bool, memory: int | None = None) -> Postings:
        """List a text. Sorting takes ``memory`` bytes, or half of the budget, as the text itself is held too."""
        needed = sorting_bytes(frequencies(ids, types)) if by_suffix else 0
        fitting = len(ids) * (memory or working_memory() // 2) // needed + 1 if needed else SECTION_TOKENS
        positions, starts, sections = [], [], [0]
        for rows in row_chunks(documents, min(fitting, SECTION_TOKENS)) or [slice(0, 0)]:
            bounds = documents[rows.start : rows.stop + 1]
            own = ids[bounds[0] : bounds[-1]]
            if len(own) >= MOST_TOKENS:
                raise LimitError("A document has over a billion tokens, too many to index; cut it into several.")
            listed = suffix_order(own, bounds - bounds[0], types) if by_suffix else _id_order(own, types)
            positions.append(listed[0])
            starts.append(listed[1])
            sections.append(bounds[-1])
        joined = np.concatenate(positions) if len(positions) > 1 else positions[0]
        return cls(Paged(joined), np.array(sections, np.int64), np.stack(starts), by_suffix)

    @cached_property
    def before(self) -> Ints:
        """For each id, how many tokens have a lower one; and last the number of tokens."""
        return np.asarray(self.starts.sum(axis=0, dtype=np.int64))

    def ranges_of(self, ids: Array) -> tuple[Ints, Ints]:
        """Where in `positions` these ids start and stop, in a row for each section."""
        origins = self.sections[:-1, None]
        return self.starts.take(ids, axis=1) + origins, self.starts.take(ids + 1, axis=1) + origins

    def ascending(self, firsts: Ints, stops: Ints, length: int = 1) -> Array:
        """The positions in such ranges, in the order of the text, at which runs of ``length`` tokens start."""
        listed = self.positions.within(firsts.ravel(), stops.ravel())
        dtype, parts = np.min_scalar_type(max(len(listed), 1 << 31)), []
        for (origin, end), own_firsts, own_stops in zip(pairwise(self.sections.tolist()), firsts, stops, strict=True):
            own = np.empty((own_stops - own_firsts).sum(), np.uint32)
            _gather(listed, own_firsts, own_stops, own)
            own.sort()
            # A position past its section could come only from a forged file, but kernels will rely on these.
            own = own[: np.searchsorted(own, np.uint32(max(end - origin - length + 1, 0)))].astype(dtype, copy=False)
            parts.append(np.add(own, origin, out=own))
        return np.concatenate(parts) if len(parts) > 1 else parts[0]


def _id_order(ids: Ids, types: int) -> tuple[Ids, Ids]:
    """The positions of a text by their ids alone, from a counting sort, and where each id's begin."""
    starts, positions = offsets_from(frequencies(ids, types)).astype(np.uint32), np.empty_like(ids)
    _list(ids, starts.copy(), positions)
    return positions, starts


@kernel
def _list(ids: Ids, free: Ids, positions: Ids) -> None:
    for at in range(len(ids)):
        positions[free[ids[at]]] = at
        free[ids[at]] += 1


@kernel
def _gather(listed: Ids, firsts: Ints, stops: Ints, out: Ids) -> None:
    size = np.uint64(0)
    for row in range(len(firsts)):
        for at in range(firsts[row], stops[row]):
            out[size] = listed[np.uint64(at)]
            size += np.uint64(1)
