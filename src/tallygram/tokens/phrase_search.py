"""Finding many phrases at once, by walking a tree of them one word deep at a time."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Ints, offsets_from, ranges
from tallygram.core.threads import slices, thread_map
from tallygram.tokens.scanner import SENTENCE
from tallygram.tokens.stream import Stream

SLICE_TOKENS = 1 << 17
Reading = tuple[tuple[str, ...], tuple[int, ...], int]
"""Words, the strongest break that may stand between each two, and the entry that they stand for."""


class Matches(NamedTuple):
    """Entry ``entries[i]`` occurs as the ``sizes[i]`` tokens from ``starts[i]``."""

    starts: Ints
    sizes: Ints
    entries: Ints

    @classmethod
    def concat(cls, parts: Iterable["Matches"]) -> "Matches":
        nothing = [np.empty(0, np.int64)] * len(cls._fields)
        return cls(*map(np.concatenate, zip(nothing, *parts, strict=True)))


class _Multimap:
    """From each key below ``size`` to any number of values."""

    def __init__(self, keys: Array, values: Array, size: int) -> None:
        self.counts = np.bincount(keys, minlength=size)
        self._firsts, self._values = offsets_from(self.counts), values[np.argsort(keys, kind="stable")]
        self._is_single = self.counts.max(initial=0) <= 1

    def get(self, keys: Array) -> tuple[Ints, Ints]:
        """All the values of these keys, each after the place of its key."""
        counts = self.counts[keys]
        if self._is_single:
            places = np.flatnonzero(counts)
            return places, self._values[self._firsts[keys[places]]]
        return np.repeat(np.arange(len(keys)), counts), self._values[ranges(self._firsts[keys], counts)]


class PhraseTree:
    """A step is a word with the strongest break that may stand before it."""

    def __init__(self, phrases: Iterable[Reading]) -> None:
        steps: dict[tuple[str, int], int] = {}
        children: dict[tuple[int, int], int] = {}
        ends, self._depth = [], 0
        for words, breaks, entry in phrases:
            node, self._depth = 0, max(self._depth, len(words))
            for step in zip(words, (SENTENCE, *breaks), strict=True):
                node = children.setdefault((node, steps.setdefault(step, len(steps))), len(children) + 1)
            ends.append((node, entry))
        self.words = [word for word, _ in steps]
        """Each step's word."""
        self._strongest = np.array([strongest for _, strongest in steps], np.uint8)
        edges = np.array([node * len(steps) + step for node, step in children], np.int64)
        order = np.argsort(edges)
        self._edges, self._children = edges[order], order + 1
        nodes, entries = np.array(ends, np.int64).reshape(-1, 2).T
        self._entries = _Multimap(nodes, entries, len(children) + 1)

    def find(self, stream: Stream, types: int, matching_types: Ints, steps: Ints) -> Matches:
        """Type ``matching_types[i]`` matches the word of step ``steps[i]``."""
        ids, breaks, opens = stream.ids, stream.breaks, self._strongest[steps] == SENTENCE
        first_nodes = _Multimap(
            matching_types[opens], self._children[np.searchsorted(self._edges, steps[opens])], types
        )
        later_steps = _Multimap(matching_types[~opens], steps[~opens], types)
        may_open, may_follow = first_nodes.counts > 0, later_steps.counts > 0

        def search(part: slice) -> Matches:
            starts = part.start + np.flatnonzero(may_open[ids[part]] & may_follow[ids[part.start + 1 : part.stop + 1]])
            kept, nodes = first_nodes.get(ids[starts])
            starts, found = starts[kept], []
            for depth in range(1, self._depth):
                inside = np.searchsorted(starts, len(ids) - depth)
                kept, taken = later_steps.get(ids[starts[:inside] + depth])
                starts, edges = starts[kept], nodes[kept] * len(self.words) + taken
                places = np.searchsorted(self._edges[:-1], edges)
                goes_on = (self._edges[places] == edges) & (breaks[starts + depth] <= self._strongest[taken])
                starts, nodes = starts[goes_on], self._children[places[goes_on]]
                ended, entries = self._entries.get(nodes)
                # Two readings of an entry may match the same tokens.
                scale = int(entries.max(initial=0)) + 1
                keys = np.sort(starts[ended] * scale + entries, kind="stable")
                keys = keys[np.diff(keys, prepend=-1) > 0]
                found.append(Matches(keys // scale, np.full(len(keys), depth + 1), keys % scale))
            return Matches.concat(found)

        return Matches.concat(thread_map(search, slices(len(ids) - 1 if opens.any() else 0, SLICE_TOKENS)))
