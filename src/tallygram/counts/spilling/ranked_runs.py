"""Ranking a table that may not fit in memory: each partition is ranked alone, and they are merged."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
import polars as pl

from tallygram.core.running.threads import thread_map
from tallygram.core.running.workspace import Workspace
from tallygram.core.table import head
from tallygram.counts.spilling.sorted_runs import Run, key_ranges, page_rows, write_run

# No field of a user's can have these names, since they hold a NUL.
_SCORE, _PLACE = "\0score", "\0place"
_MANY_TIES = 256


@dataclass(frozen=True)
class Ranker:
    """Orders rows by ``column`` (nulls last), if there is one, and then by n-gram. It is sent to the workers."""

    column: str | None
    descending: bool
    several_orders: bool
    partitions: int
    rows: int
    """How many to hold at once."""
    space: Workspace
    within: str | None = None
    """A column to order by before all else."""

    @property
    def _keys(self) -> list[str]:
        # The partitions of one order follow each other by code point, so their numbers can settle ties.
        return [*filter(None, [self.within]), _SCORE, "ngram" if self.several_orders else _PLACE]

    def write(self, number: int, table: pl.DataFrame) -> Run:
        """Store the ranked table of a partition."""
        score = pl.lit(0.0) if self.column is None else pl.col(self.column).cast(pl.Float64)
        table = table.with_columns(
            (-score if self.descending else score).fill_null(float("inf")).alias(_SCORE),
            (pl.int_range(pl.len()) + (number << 32)).alias(_PLACE),
        )
        ranked = table.sort(self._keys) if self.several_orders else table
        # A page that spanned two common scores would be read again for every range of keys between its ends.
        starts = np.flatnonzero(ranked[_SCORE].to_numpy()[1:] != ranked[_SCORE].to_numpy()[:-1]) + 1
        cuts = starts[np.diff(starts, append=ranked.height) >= _MANY_TIES].tolist()
        parts = (ranked[start:stop] for start, stop in pairwise([0, *cuts, ranked.height]))
        return write_run(parts, self._keys, page_rows(self.rows, self.partitions), self.space)

    def merged(self, runs: Iterable[Run], top: int | None) -> Iterator[pl.DataFrame]:
        """The parts of the whole ranking, perhaps none."""
        ranges = key_ranges(runs, self._keys, self.rows)
        return head(thread_map(lambda rows: rows.read().sort(self._keys).drop(_SCORE, _PLACE), ranges), top)
