"""Counts by document, sentence or group, as sparse rows."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from tallygram.core.arrays import Array, Bools, Ids, Ints, Keys, offsets_from, ranges, row_chunks
from tallygram.core.compiling.kernels import kernel, prefetch
from tallygram.core.interning import ABSENT
from tallygram.core.running.threads import thread_map
from tallygram.tokens.stream import frequencies

CHUNK_TOKENS = 1 << 17


@dataclass(eq=False)
class RowCounts:
    """Row ``r`` holds ``counts[i]`` of ``columns[i]`` for ``i`` from ``offsets[r]`` to ``offsets[r + 1]``.

    Columns ascend within a row. This is SciPy's CSR layout, without the cost of importing SciPy.
    """

    offsets: Ints
    columns: Array
    counts: Array
    width: int

    def __len__(self) -> int:
        return len(self.offsets) - 1

    @classmethod
    def stacked(cls, parts: Sequence[RowCounts], width: int) -> RowCounts:
        none = cls(np.zeros(1, np.int64), np.empty(0, np.int32), np.empty(0, np.int32), width)
        arrays = zip(*((np.diff(part.offsets), part.columns, part.counts) for part in (none, *parts)), strict=True)
        sizes, columns, counts = map(np.concatenate, arrays)
        return cls(offsets_from(sizes), columns, counts, width)

    @classmethod
    def collected(cls, parts: Iterable[RowCounts], room: int, width: int, dtype: Any = np.int32) -> RowCounts:
        """Like `stacked`, but holding one part at a time. ``room`` is for the cells; what goes unused is free."""
        columns, counts = np.empty(room, np.int32), np.empty(room, dtype)
        offsets, size = [np.zeros(1, np.int64)], 0
        for part in parts:
            offsets.append(size + part.offsets[1:])
            start, size = size, size + len(part.columns)
            for whole, piece in ((columns, part.columns), (counts, part.counts)):
                if size > len(whole):
                    whole.resize(size + size // 8, refcheck=False)
                whole[start:size] = piece
        columns.resize(size, refcheck=False)
        counts.resize(size, refcheck=False)
        return cls(np.concatenate(offsets), columns, counts, width)

    def to_scipy(self) -> Any:
        """A ``csr_array`` that shares these arrays."""
        from scipy.sparse import csr_array

        offsets = self.offsets.astype(np.int32) if self.offsets[-1] < 2**31 else self.offsets
        return csr_array((self.counts, self.columns, offsets), shape=(len(self), self.width))

    def take(self, rows: Ints) -> RowCounts:
        sizes = np.diff(self.offsets)[rows]
        entries = ranges(self.offsets[rows], sizes)
        return RowCounts(offsets_from(sizes), self.columns[entries], self.counts[entries], self.width)

    def part(self, rows: slice) -> RowCounts:
        offsets = self.offsets[rows.start : rows.stop + 1]
        entries = slice(offsets[0], offsets[-1])
        return RowCounts(offsets - offsets[0], self.columns[entries], self.counts[entries], self.width)

    def keep_columns(self, kept: Bools) -> RowCounts:
        entries = np.flatnonzero(kept[self.columns])
        columns = (np.cumsum(kept, dtype=np.int32) - 1)[self.columns[entries]]
        return RowCounts(np.searchsorted(entries, self.offsets), columns, self.counts[entries], int(kept.sum()))

    def transposed(self) -> RowCounts:
        return self._turned(np.arange(len(self), dtype=np.uint32), len(self), self.counts.dtype)

    def by_column(self, group_of: Ids, groups: int) -> RowCounts:
        """A row for each column, with its sum in each group of rows."""
        return self._turned(group_of, groups, np.int64)

    def _turned(self, group_of: Ids, groups: int, dtype: Any) -> RowCounts:
        given = self.offsets, self.columns, self.counts, np.argsort(group_of, kind="stable"), group_of

        def fill(cursors: Ints, size: int) -> tuple[Array, Array]:
            filled = np.empty(size, np.int32), np.zeros(size, dtype)
            _turn(*given, np.full(self.width, -1, np.int32), cursors, *filled)
            return filled

        if groups == len(self) and np.bincount(group_of).max(initial=0) <= 1:
            sizes = self.spread()
        else:
            fill(sizes := np.zeros(self.width, np.int64), 0)
        offsets = offsets_from(sizes)
        return RowCounts(offsets, *fill(offsets[:-1].copy(), int(offsets[-1])), groups)

    def spread(self) -> Ints:
        """In how many rows each column occurs."""
        return frequencies(self.columns.astype(np.int32, copy=False).view(np.uint32), self.width)

    def summed(self, group_of: Ids, groups: int) -> RowCounts:
        """Add up the rows of each group."""
        return self.by_column(group_of, groups).transposed()


def count_rows(numbers: Ids, bounds: Ints, width: int) -> RowCounts:
    """Count the numbers between each pair of bounds. All are below ``width``, or `ABSENT` and ignored."""

    def count_chunk(rows: slice) -> RowCounts:
        # Sorting keys of row and number makes each cell a run.
        part = bounds[rows.start : rows.stop + 1]
        keys = np.empty(part[-1] - part[0] + 1, np.uint64)
        keys = keys[: _row_keys(numbers, part, keys)]
        keys.sort()
        sizes = np.zeros(len(part) - 1, np.int64)
        columns, counts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
        found = _count_runs(keys, sizes, columns, counts)
        return RowCounts(offsets_from(sizes), columns[:found], counts[:found], width)

    room = min(int(bounds[-1] - bounds[0]), (len(bounds) - 1) * width)
    return RowCounts.collected(thread_map(count_chunk, row_chunks(bounds, CHUNK_TOKENS)), room, width)


@kernel
def _row_keys(numbers: Ids, bounds: Ints, keys: Keys) -> int:
    size = 0
    for row in range(len(bounds) - 1):
        for at in range(bounds[row], bounds[row + 1]):
            number = numbers[np.uint64(at)]
            keys[np.uint64(size)] = np.uint64(row) << np.uint64(32) | np.uint64(number)
            size += int(number != ABSENT)
    return size


@kernel
def _count_runs(keys: Keys, sizes: Ints, columns: Array, counts: Array) -> int:
    found, run, previous = 0, 0, ~np.uint64(0)
    for index in range(len(keys)):
        key = keys[index]
        new = int(key != previous)
        found += new
        run = run * (1 - new) + 1
        columns[np.uint64(found - 1)], counts[np.uint64(found - 1)] = key & np.uint64(0x7FFFFFFF), run
        sizes[key >> np.uint64(32)] += new
        previous = key
    return found


@kernel
def _turn(
    offsets: Ints, columns: Array, counts: Array, rows: Ints, group_of: Ids,
    latest: Array, cursors: Ints, groups: Array, sums: Array,
) -> None:  # fmt: skip
    # Transposes by counting sort, adding up the rows of a group, which come together. `latest` is the group that each
    # column last saw. With no room in `groups`, this only counts each column's cells into `cursors`.
    for index in range(len(rows)):
        row = rows[index]
        group = np.int32(group_of[row])
        for at in range(offsets[row], offsets[row + 1]):
            column = np.uint32(columns[at])
            if len(groups):
                ahead = cursors[np.uint32(columns[min(at + 12, len(columns) - 1)])]
                prefetch(groups, ahead)
                prefetch(sums, ahead)
            cursors[column] += latest[column] != group
            latest[column] = group
            if len(groups):
                groups[cursors[column] - 1] = group
                sums[cursors[column] - 1] += counts[at]
