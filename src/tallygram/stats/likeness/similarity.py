"""Similarities between rows, a block at a time, so that the square matrix is never held."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Floats, Ints, offsets_from
from tallygram.core.progress import tracked
from tallygram.core.running.threads import slices, thread_map, threads
from tallygram.counts.ranking import best_rows
from tallygram.stats.row_ranking import best_in_rows, ranked_by_score

BLOCK_CELLS = 1 << 18
_BLOCK_ROWS = 16
# Scores below any real one, for a pair with no similarity and for a row against itself, so that both rank last.
UNDEFINED, _ITSELF = -2.0, -3.0


class Pairs(NamedTuple):
    first: Array
    second: Array
    scores: Floats

    @classmethod
    def concat(cls, parts: list[Pairs]) -> Pairs:
        nothing = cls(np.empty(0, np.uint32), np.empty(0, np.uint32), np.empty(0))
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))

    def take(self, rows: Array) -> Pairs:
        return Pairs(*(column[rows] for column in self))

    def with_nans(self) -> Pairs:
        self.scores[self.scores < -1] = np.nan
        return self


class Similarities(ABC):
    """Compares the ``asked`` rows with the ``known`` ones, or the known ones with each other."""

    def __init__(self, known: int, asked: int | None) -> None:
        self._known_size, self._asked_size = known, asked

    @abstractmethod
    def _fill(self, rows: slice, bounds: Ints, scores: Floats) -> None:
        """Give each asked row its scores, from -1 to 1, for as many of the last known rows as it has room for."""

    def nearest(self, count: int, *, undefined: bool) -> Pairs:
        """Each asked row's best matches, in order; those without a similarity too, if ``undefined``."""

        def choose(rows: slice, scores: Floats, bounds: Ints) -> Pairs:
            entries, _ = best_in_rows(scores, bounds, count)
            return self._pairs(rows, scores, bounds, entries[scores[entries] >= (UNDEFINED if undefined else -1)])

        return Pairs.concat(list(self._blocks(choose, later_only=False))).with_nans()

    def best(self, top: int | None) -> Pairs:
        """The ``top`` pairs of known rows, or all, each once and in order."""

        def choose(rows: slice, scores: Floats, bounds: Ints) -> Pairs:
            entries = np.arange(len(scores)) if top is None else np.flatnonzero(scores > lowest)
            if top is not None:
                entries = entries[best_rows(scores[entries], top)]
            return self._pairs(rows, scores, bounds, entries)

        # Only what beats the pairs kept so far can join them, as ties go to the earlier.
        parts: list[Pairs] = []
        size, lowest = 0, _ITSELF
        for part in self._blocks(choose, later_only=True):
            parts.append(part)
            size += len(part.scores)
            if top is not None and size > 2 * top:
                pairs = Pairs.concat(parts)
                parts, size = [pairs.take(best_rows(pairs.scores, top))], top
                lowest = parts[0].scores.min(initial=np.inf)
        pairs = Pairs.concat(parts)
        parts.clear()
        return pairs.take(ranked_by_score(pairs.scores, top)).with_nans()

    def _pairs(self, rows: slice, scores: Floats, bounds: Ints, entries: Ints) -> Pairs:
        row = np.searchsorted(bounds, entries, "right") - 1
        second = self._known_size - (bounds[row + 1] - entries)
        return Pairs((row + rows.start).astype(np.uint32), second.astype(np.uint32), scores[entries])

    def _blocks(self, choose: Callable[[slice, Floats, Ints], Pairs], *, later_only: bool) -> Iterator[Pairs]:
        size = self._known_size

        def compare(rows: slice) -> Pairs:
            numbers = np.arange(rows.start, rows.stop)
            bounds = offsets_from(size - (numbers + 1) * later_only)
            scores = np.zeros(bounds[-1])
            self._fill(rows, bounds, scores)
            if self._asked_size is None and not later_only:
                scores[bounds[:-1] + numbers] = _ITSELF
            with threads(1):
                return choose(rows, scores, bounds)

        asked = size if self._asked_size is None else self._asked_size
        blocks = slices(asked, min(max(BLOCK_CELLS // max(size, 1), 1), _BLOCK_ROWS))
        return tracked("Comparing", thread_map(compare, blocks), len(blocks))
