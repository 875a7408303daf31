"""Finding many phrases at once, by walking a trie of their words from each token of the text.

The trie's edges are kept in a hash table. With wildcards a token can match several edges, so the walk is a depth-first
search. Each type's possible steps are listed beforehand, so that a token that opens no phrase costs one look-up.
"""

from collections import Counter
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bools, Bytes, Ids, Ints, offsets_from, ranges
from tallygram.core.compiling.kernels import kernel
from tallygram.core.running.threads import slices, thread_map
from tallygram.tokens.scanning.scanner import SENTENCE
from tallygram.tokens.stream import Stream

_HASH_FACTOR = 0x9E3779B97F4A7C15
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


def _grouped(keys: Array, values: Array, size: int) -> tuple[Ints, Ints]:
    """The values in the order of their keys, which are below ``size``, after each key's bounds among them."""
    return offsets_from(np.bincount(keys, minlength=size)), values[np.argsort(keys, kind="stable")]


class PhraseTree:
    """A step is a word with the strongest break that may stand before it. Node 0 is the root."""

    def __init__(self, phrases: list[Reading]) -> None:
        steps: dict[tuple[str, int], int] = {}
        children: dict[int, int] = {}
        ends = []
        for words, breaks, _ in phrases:
            node = 0
            for step in zip(words, (SENTENCE, *breaks), strict=True):
                node = children.setdefault(node << 32 | steps.setdefault(step, len(steps)), len(children) + 1)
            ends.append(node)
        self.words = [word for word, _ in steps]
        """Each step's word."""
        self._strongest = np.array([strongest for _, strongest in steps], np.uint8)
        self._edges = np.array([-1, *children], np.int64)
        # A hash table of the nodes, by the edge that leads to each. Probes never pass its spare end.
        self._shift = 62 - len(children).bit_length()
        slots = [0] * ((1 << 64 - self._shift) + len(children) + 1)
        for edge, node in children.items():
            slots[slots.index(0, edge * _HASH_FACTOR % 2**64 >> self._shift)] = node
        self._slots = np.array(slots, np.uint32)
        entries = [entry for *_, entry in phrases]
        self._entry_bounds, self._entries = _grouped(np.array(ends, np.int64), np.array(entries), len(self._edges))
        self._entry_counts = np.diff(self._entry_bounds)
        self._read_twice = [entry for entry, readings in Counter(entries).items() if readings > 1]

    def find(self, stream: Stream, types: int, matching_types: Ints, steps: Ints) -> Matches:
        """Type ``matching_types[i]`` matches the word of step ``steps[i]``."""
        # A type's steps that open a phrase are listed apart from those that go on with one.
        goes_on = self._strongest[steps] != SENTENCE
        bounds, steps = _grouped(2 * matching_types + goes_on, steps, 2 * types)
        tree = self._strongest, self._edges, self._slots, self._shift, self._entry_counts > 0

        def search(part: slice) -> Matches:
            stack, room, count = np.empty((len(self._edges), 2), np.int64), 0, part.stop - part.start
            while count > room:
                found, room = np.empty((3, count), np.int64), count
                count = _search(stream.ids, stream.breaks, part.start, part.stop, bounds, steps, *tree, stack, found)
            return self._matches(*found[:, :count])

        return Matches.concat(thread_map(search, slices(0 if goes_on.all() else len(stream.ids), SLICE_TOKENS)))

    def _matches(self, starts: Ints, sizes: Ints, nodes: Ints) -> Matches:
        counts = self._entry_counts[nodes]
        entries = self._entries[ranges(self._entry_bounds[nodes], counts)]
        found = np.stack([starts.repeat(counts), sizes.repeat(counts), entries])
        # Two readings of an entry may match the same tokens.
        if (doubtful := np.isin(entries, self._read_twice)).any():
            found = np.hstack([found[:, ~doubtful], np.unique(found[:, doubtful], axis=1)])
        return Matches(*found)


@kernel
def _search(
    ids: Ids, breaks: Bytes, low: int, high: int, bounds: Ints, steps: Ints,
    strongest: Bytes, edges: Ints, slots: Ids, shift: int, ends_phrase: Bools, stack: Ints, found: Ints,
) -> int:  # fmt: skip
    # Writes the start, size and node of as many matches as fit, and returns how many there are.
    count = 0
    for start in range(low, high):
        node, at, waiting = 0, start, 0
        while True:
            listed = 2 * np.int64(ids[at]) + (node > 0)
            for place in range(bounds[listed], bounds[listed + 1]):
                edge = node << 32 | steps[place]
                slot = np.uint64(edge) * np.uint64(_HASH_FACTOR) >> np.uint64(shift)
                while slots[slot] and edges[slots[slot]] != edge:
                    slot += np.uint64(1)
                child = slots[slot]
                if child and breaks[at] <= strongest[steps[place]]:
                    if ends_phrase[child] and count < found.shape[1]:
                        found[0, count], found[1, count], found[2, count] = start, at + 1 - start, child
                    count += ends_phrase[child]
                    stack[waiting, 0], stack[waiting, 1] = child, at + 1
                    waiting += at + 1 < len(ids)
            if not waiting:
                break
            waiting -= 1
            node, at = stack[waiting, 0], stack[waiting, 1]
    return count
