"""External merge sort: sorted tables (runs) in a workspace, read back together one range of keys at a time.

A run is stored as pages whose first and last keys stay in memory. So the keys can be cut into ranges of about equal
size without reading anything, and each range, which needs only the pages that overlap it, is an independent task.
"""

from __future__ import annotations

import io
from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Ints, offsets_from, row_chunks
from tallygram.core.running.workspace import Stored, Workspace

Key = tuple[Any, ...]
_ENTRIES_A_ROW = 4


class Page(NamedTuple):
    """Some consecutive rows of a run, in Arrow's file format."""

    first: Key
    last: Key
    rows: int
    start: int
    stop: int


class Run(NamedTuple):
    """A table that is sorted by its keys."""

    file: Stored
    pages: list[Page]


def page_rows(range_rows: int, runs: int) -> int:
    """The rows in a page. A range may overlap a page of every run, so more runs need smaller pages, down to a floor."""
    runs = max(runs, 4)
    worth_a_read = min(max(2 * range_rows // runs, 256), 2048, range_rows // 4)
    return max(range_rows // (2 * runs), worth_a_read, 1)


def write_run(parts: Iterable[pl.DataFrame], keys: Sequence[str], page_size: int, space: Workspace) -> Run:
    """Store consecutive parts of a sorted table. No page spans two parts."""
    pages: list[Page] = []

    def encoded() -> Iterator[Array]:
        for part in parts:
            bounds, key_columns = _weight_bounds(part), part[list(keys)]
            for rows in row_chunks(bounds, page_size):
                buffer = io.BytesIO()
                # The older layout of strings holds only this page's text.
                part[rows].write_ipc(buffer, compat_level=pl.CompatLevel.oldest())
                start, weight = pages[-1].stop if pages else 0, int(bounds[rows.stop] - bounds[rows.start])
                ends = key_columns.row(rows.start), key_columns.row(rows.stop - 1)
                pages.append(Page(*ends, weight, start, start + buffer.tell()))
                yield np.frombuffer(buffer.getbuffer(), np.uint8)

    return Run(space.write_parts(encoded()), pages)


def _weight_bounds(part: pl.DataFrame) -> Ints:
    """A row that holds a long list counts as several."""
    lists = [part[name].list.len().to_numpy() for name, kind in part.schema.items() if kind == pl.List]
    return offsets_from(1 + lists[0] // _ENTRIES_A_ROW) if lists else np.arange(part.height + 1)


@dataclass(frozen=True)
class KeyRange:
    """The rows of all runs whose keys are at least ``low`` and below ``high``."""

    keys: Sequence[str]
    low: Key
    high: Key | None
    pages: list[tuple[Stored, Page]]

    def read(self) -> pl.DataFrame:
        """The rows, sorted only within each run."""
        frames = []
        for file, page in self.pages:
            frame = pl.read_ipc(file.read(page.start, page.stop).tobytes())
            start = self._rows_below(frame, self.low) if page.first < self.low else 0
            stop = self._rows_below(frame, self.high) if self.high is not None and page.last >= self.high else None
            frames.append(frame[start:stop])
        return pl.concat(frames)

    def _rows_below(self, page: pl.DataFrame, key: Key) -> int:
        return bisect_left(range(page.height), key, key=page[list(self.keys)].row)


def key_ranges(runs: Iterable[Run], keys: Sequence[str], rows: int) -> list[KeyRange]:
    """Cut the keys into ascending ranges of about ``rows`` rows. Equal keys share a range."""
    pages = sorted(((run.file, page) for run in runs for page in run.pages), key=lambda entry: entry[1].first)
    if not pages:
        return []
    ranges = []
    low, size = pages[0][1].first, 0
    current: list[tuple[Stored, Page]] = []
    for file, page in pages:
        if size >= rows and page.first > low:
            ranges.append(KeyRange(keys, low, page.first, current))
            low, size, current = page.first, 0, [entry for entry in current if entry[1].last >= page.first]
        current.append((file, page))
        size += page.rows
    return [*ranges, KeyRange(keys, low, None, current)]
