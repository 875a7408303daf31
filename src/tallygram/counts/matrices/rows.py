"""Counts by document, sentence or group, as sparse rows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from tallygram.core.arrays import Array, Ids, Ints, Keys, offsets_from, ranges, row_chunks
from tallygram.core.interning import ABSENT
from tallygram.core.kernels import kernel
from tallygram.core.threads import thread_map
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
    def from_scipy(cls, matrix: Any) -> RowCounts:
        rows = matrix.tocsr()
        rows.sort_indices()
        return cls(rows.indptr.astype(np.int64), rows.indices, rows.data, rows.shape[1])

    def to_scipy(self) -> Any:
        """A ``csr_array`` that shares these arrays."""
        from scipy.sparse import csr_array

        offsets = self.offsets.astype(np.int32) if self.offsets[-1] < 2**31 else self.offsets
        return csr_array((self.counts, self.columns, offsets), shape=(len(self), self.width))

    def take(self, rows: Ints) -> RowCounts:
        sizes = np.diff(self.offsets)[rows]
        entries = ranges(self.offsets[rows], sizes)
        return RowCounts(offsets_from(sizes), self.columns[entries], self.counts[entries], self.width)

    def transposed(self) -> RowCounts:
        offsets = offsets_from(self.spread())
        rows, counts = np.empty(len(self.columns), np.int32), np.empty_like(self.counts)
        _transpose(self.offsets, self.columns, self.counts, offsets[:-1].copy(), rows, counts)
        return RowCounts(offsets, rows, counts, len(self))

    def spread(self) -> Ints:
        """In how many rows each column occurs."""
        return frequencies(self.columns.astype(np.int32, copy=False).view(np.uint32), self.width)

    def summed(self, group_of: Ids, groups: int) -> RowCounts:
        """Add up the rows of each group."""
        from scipy.sparse import csr_array

        members = csr_array((np.ones(len(self), np.int64), (group_of, np.arange(len(self)))), (groups, len(self)))
        return RowCounts.from_scipy(members @ self.to_scipy())


def count_rows(numbers: Ids, bounds: Ints, width: int) -> RowCounts:
    """Count the numbers between each pair of bounds. All are below ``width``, or `ABSENT` and ignored."""

    def count_chunk(rows: slice) -> tuple[Ints, Array, Array]:
        part = bounds[rows.start : rows.stop + 1]
        keys = np.empty(part[-1] - part[0] + 1, np.uint64)
        keys = keys[: _row_keys(numbers, part, keys)]
        keys.sort()
        sizes = np.zeros(len(part) - 1, np.int64)
        columns, counts = np.empty(len(keys), np.int32), np.empty(len(keys), np.int32)
        found = _count_runs(keys, sizes, columns, counts)
        return sizes, columns[:found], counts[:found]

    room = min(int(bounds[-1] - bounds[0]), (len(bounds) - 1) * width)
    columns, counts = np.empty(room, np.int32), np.empty(room, np.int32)
    sizes, size = [np.empty(0, np.int64)], 0
    for chunk_sizes, chunk_columns, chunk_counts in thread_map(count_chunk, row_chunks(bounds, CHUNK_TOKENS)):
        end = size + len(chunk_columns)
        columns[size:end], counts[size:end] = chunk_columns, chunk_counts
        sizes.append(chunk_sizes)
        size = end
    columns.resize(size, refcheck=False)
    counts.resize(size, refcheck=False)
    return RowCounts(offsets_from(np.concatenate(sizes)), columns, counts, width)


@kernel
def _transpose(offsets: Ints, columns: Array, counts: Array, places: Ints, rows: Array, new_counts: Array) -> None:
    for row in range(len(offsets) - 1):
        for at in range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])):
            place = np.uint64(places[np.uint64(columns[at])])
            rows[place], new_counts[place] = row, counts[at]
            places[np.uint64(columns[at])] += 1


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
