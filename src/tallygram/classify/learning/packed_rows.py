"""The training matrix at four bytes a cell, since it is most of the memory that training takes."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Ints
from tallygram.core.compiling.kernels import kernel
from tallygram.counts.rows import RowCounts


class PackedRows(NamedTuple):
    """A quantised CSR matrix: a cell's low `shift` bits are its column, and the rest a signed integer level.

    Its value is ``level * row_scale * column_scale``. With the idf as the column's scale, a row's values are alike in
    size, so the ten bits that two million columns leave are plenty.
    """

    offsets: Ints
    cells: Array
    row_scales: Array
    column_scales: Array

    @property
    def width(self) -> int:
        return len(self.column_scales)

    @property
    def shift(self) -> int:
        return (self.width - 1).bit_length()

    @classmethod
    def of(cls, parts: Iterable[RowCounts], height: int, size: int, column_scales: Array) -> PackedRows:
        """From consecutive parts, which have ``height`` rows and ``size`` cells in all. Only one is held at a time."""
        rows = cls(
            np.zeros(height + 1, np.int64), np.empty(size, np.int32), np.empty(height, np.float32), column_scales
        )
        first = 0
        for part in parts:
            last, start = first + len(part), rows.offsets[first]
            rows.offsets[first : last + 1] = start + part.offsets
            cells, row_scales = rows.cells[start : rows.offsets[last]], rows.row_scales[first:last]
            _pack(part.offsets, part.columns, part.counts, column_scales, rows.shift, cells, row_scales)
            first = last
        return rows


@kernel
def _pack(
    offsets: Ints, columns: Array, values: Array, column_scales: Array, shift: int, cells: Array, row_scales: Array
) -> None:
    # `values` is overwritten. Beyond 22 bits a 32-bit float could round past the top level.
    top = (1 << min(31 - shift, 22)) - 1
    for row in range(len(row_scales)):
        places, most = range(np.uint64(offsets[row]), np.uint64(offsets[row + 1])), np.float32(1e-20)
        for at in places:
            values[at] /= column_scales[np.uint64(columns[at])]
            most = max(most, abs(values[at]))
        row_scales[row], levels = most / top, np.float32(top / most)
        for at in places:
            cells[at] = np.int32(np.rint(values[at] * levels)) << shift | columns[at]
