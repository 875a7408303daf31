"""Finding the runs of words that any text shares with one held in memory, by its suffix automaton (Blumer et al. 1985).

A state stands for the runs that end at the same places of the held text. They are endings of each other, and its link
leads to the state of their next shorter ending. Reading another text, the automaton follows the edge for each word, or
links until there is one. So it knows the longest shared run that ends at each word, in linear time however repetitive
the texts are.

State ``i`` is that of the first ``i`` words. Its edge to ``i + 1`` is the text itself, and the others are in a hash
table. That misses the cache, so a Bloom filter of the shortest wanted runs first passes over what cannot match.
"""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Ids, Ints, Keys
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.running.threads import slices

_LENGTH, _LINK, _LAST_EDGE = range(3)
_FROM, _WORD, _TO, _EARLIER_EDGE = range(4)
_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)
_WORDS_AT_ONCE = 1 << 20


class _Graph(NamedTuple):
    text: Ids
    states: Ids
    edges: Ids
    """Numbered from 1. Each state's are chained, so that they can be copied."""
    slots: Ids
    used: Ints
    """How many states there are so far, and how many edges."""


class Runs(NamedTuple):
    """For each word at which a shared run ends: its position, and the state and length of the longest such run."""

    ends: Ints
    states: Ids
    lengths: Ids


class Automaton:
    """It finds runs of at least ``shortest`` of these ``ids``, which are all below ``types``."""

    def __init__(self, ids: Ids, documents: Ints, types: int, shortest: int) -> None:
        # A word that no other text has follows each document, so that no run goes on into the next.
        text = np.insert(ids, documents[1:], types)
        size = len(text) + 1
        states, edges = np.zeros((2 * size, 3), np.uint32), np.zeros((2 * size + 1, 4), np.uint32)
        slots = np.zeros(1 << (3 * size).bit_length(), np.uint32)
        self._graph, self._shortest = _Graph(text, states, edges, slots, np.array([size, 1])), shortest
        for part in slices(len(text), _WORDS_AT_ONCE):
            _extend(self._graph, part.start, part.stop)
        self.lengths, self.links = states[: self._graph.used[0], :_LAST_EDGE].T
        self._filter = np.zeros(1 << (size // 2).bit_length(), np.uint64)
        _fill_filter(text, shortest, self._filter)

    def runs(self, ids: Ids, documents: Ints, held_ids: Ids) -> Runs:
        """Those within these documents of another text. ``held_ids`` turns its ids into the held text's."""
        room = int(documents[-1] - documents[0])
        found = Runs(np.empty(room, np.int64), np.empty(room, np.uint32), np.empty(room, np.uint32))
        count = _read(self._graph, self._filter, self._shortest, ids, documents, held_ids, found)
        return Runs(found.ends[:count], found.states[:count], found.lengths[:count])

    def hand_on(self, values: Ints, *, to_longer: bool) -> None:
        """Raise each state's value to the highest among the states of its endings, or else of those that end in it."""
        states = np.ascontiguousarray(self._shortest_first[:: 1 if to_longer else -1])
        links = self.links[states]
        _raise(values, *((links, states) if to_longer else (states, links)))

    @cached_property
    def _shortest_first(self) -> Ids:
        return np.argsort(self.lengths).astype(np.uint32)


@inline
def _slot(graph: _Graph, state: Any, word: Any) -> Any:
    # The slot that holds this edge's number, or the empty one where that would go.
    edges, slots = graph.edges, graph.slots
    slot = np.int64((np.uint64(state) * _MULTIPLIER + np.uint64(word)) * _MULTIPLIER >> np.uint64(32)) & len(slots) - 1
    while slots[slot] and (edges[slots[slot], _FROM] != state or edges[slots[slot], _WORD] != word):
        slot = slot + 1 & len(slots) - 1
    return slot


@inline
def _target(graph: _Graph, state: Any, word: Any) -> Any:
    # No edge leads to state 0, so that stands for no edge.
    if state < len(graph.text) and graph.text[state] == word:
        return np.int64(state + 1)
    return np.int64(graph.edges[graph.slots[_slot(graph, state, word)], _TO])


@inline
def _add_edge(graph: _Graph, state: Any, word: Any, target: Any) -> None:
    edges, edge = graph.edges, graph.used[1]
    graph.slots[_slot(graph, state, word)] = edge
    edges[edge, _FROM], edges[edge, _WORD], edges[edge, _TO] = state, word, target
    edges[edge, _EARLIER_EDGE], graph.states[state, _LAST_EDGE] = graph.states[state, _LAST_EDGE], edge
    graph.used[1] += 1


@kernel
def _extend(graph: _Graph, start: int, stop: int) -> None:
    text, states, edges, slots, used = graph
    for at in range(start, stop):
        word, state, target = text[at], at, 0
        states[at + 1, _LENGTH] = at + 1
        while state and not target:
            state = np.int64(states[state, _LINK])  # type: ignore[assignment]
            target = _target(graph, state, word)
            if not target:
                _add_edge(graph, state, word, at + 1)
        if target and states[target, _LENGTH] != states[state, _LENGTH] + 1:
            # Only the shorter runs of `target` end here too, so they move to a clone of it.
            clone, edge = used[0], states[target, _LAST_EDGE]
            used[0] += 1
            states[clone, _LENGTH], states[clone, _LINK] = states[state, _LENGTH] + 1, states[target, _LINK]
            states[target, _LINK] = clone
            if target <= at:
                _add_edge(graph, clone, text[target], target + 1)
            while edge:
                _add_edge(graph, clone, edges[edge, _WORD], edges[edge, _TO])
                edge = edges[edge, _EARLIER_EDGE]
            while _target(graph, state, word) == target:
                edges[slots[_slot(graph, state, word)], _TO] = clone
                state = np.int64(states[state, _LINK])  # type: ignore[assignment]
            target = clone
        states[at + 1, _LINK] = target


@inline
def _rolled(digest: Any, word: Any, size: Any) -> Any:
    # A hash of the last `size` words, since each word is shifted out after that many more.
    return (digest << np.uint64((63 + size) // size - 1) << np.uint64(1)) + np.uint64(word) * _MULTIPLIER


@inline
def _filter_bits(digest: Any, size: Any) -> tuple[Any, Any]:
    mixed, one, six_bits = (digest ^ digest >> np.uint64(32)) * _MULTIPLIER, np.uint64(1), np.uint64(63)
    bits = one << (mixed >> np.uint64(26) & six_bits) | one << (mixed >> np.uint64(20) & six_bits)
    return mixed >> np.uint64(32) & np.uint64(size - 1), bits | one << (mixed >> np.uint64(14) & six_bits)


@kernel
def _fill_filter(text: Ids, shortest: int, bloom: Keys) -> None:
    digest = np.uint64(0)
    for word in text:
        digest = _rolled(digest, word, shortest)
        place, bits = _filter_bits(digest, len(bloom))
        bloom[place] |= bits


@kernel
def _read(graph: _Graph, bloom: Keys, shortest: int, ids: Ids, documents: Ints, held_ids: Ids, found: Runs) -> int:
    states, count, digest = graph.states, 0, np.uint64(0)
    for row in range(len(documents) - 1):
        # The automaton has read the words before `read_to`, and catches up only where the filter allows a match.
        read_to, state, length = documents[row], np.int64(0), np.int64(0)
        for at in range(documents[row], documents[row + 1]):
            digest = _rolled(digest, held_ids[ids[np.uint64(at)]], shortest)
            place, bits = _filter_bits(digest, len(bloom))
            if bloom[place] & bits != bits:
                continue
            if read_to < at + 1 - shortest:
                read_to, state, length = at + 1 - shortest, np.int64(0), np.int64(0)
            while read_to <= at:
                word = held_ids[ids[read_to]]
                target = _target(graph, state, word)
                if target or not state:
                    read_to, state, length = read_to + 1, target, length + (target > 0)
                else:
                    state = np.int64(states[state, _LINK])
                    length = np.int64(states[state, _LENGTH])
            found.ends[count], found.states[count], found.lengths[count] = at, state, length
            count += int(length >= shortest)
    return count


@kernel
def _raise(values: Ints, givers: Array, takers: Array) -> None:
    for index in range(len(givers)):
        values[takers[index]] = max(values[takers[index]], values[givers[index]])
