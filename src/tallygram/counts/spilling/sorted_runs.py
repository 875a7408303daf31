"""Sorted tables in a workspace, and reading many of them back together, one range of keys at a time."""

from __future__ import annotations

import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array
from tallygram.core.workspace import Stored, Workspace

Key = tuple[Any, ...]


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
    """A range can overrun by a page of each run, so pages shrink as runs multiply."""
    return max(range_rows // max(2 * runs, 8), min(range_rows // 4, 2048), 1)


def write_run(parts: Iterable[pl.DataFrame], keys: Sequence[str], page_size: int, space: Workspace) -> Run:
    pages: list[Page] = []

    def encoded() -> Iterator[Array]:
        for part in parts:
            for page in part.iter_slices(page_size):
                buffer = io.BytesIO()
                # The older layout of strings holds only this page's text.
                page.write_ipc(buffer, compat_level=pl.CompatLevel.oldest())
                start, key_columns = pages[-1].stop if pages else 0, page[list(keys)]
                pages.append(Page(key_columns.row(0), key_columns.row(-1), page.height, start, start + buffer.tell()))
                yield np.frombuffer(buffer.getbuffer(), np.uint8)

    return Run(space.write_parts(encoded()), pages)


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
            if page.first < self.low:
                frame = frame.filter(~self._below(self.low))
            if self.high is not None and page.last >= self.high:
                frame = frame.filter(self._below(self.high))
            frames.append(frame)
        return pl.concat(frames)

    def _below(self, key: Key) -> pl.Expr:
        below = pl.lit(False)
        for name, value in reversed(list(zip(self.keys, key, strict=True))):
            below = (pl.col(name) < value) | ((pl.col(name) == value) & below)
        return below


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
