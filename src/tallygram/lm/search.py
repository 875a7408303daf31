"""Asking a model about one context: the probabilities of given words, and the exact best words.

A probability is a sum over the levels of a context's children. The search takes children from the top
of each level, works out each one's whole probability, and stops once the tops of all levels together
cannot beat what it has (Fagin's threshold algorithm). A tree of maxima finds the top of any run of
children, so the words that share a prefix cost no more than all do.
"""

from __future__ import annotations

import threading
from typing import Any

import numpy as np

from tallygram.core.arrays import Array, Bools, Bytes, Floats, Ids, Ints, Keys, offsets_from
from tallygram.core.kernels import inline, kernel
from tallygram.core.threads import thread_each
from tallygram.lm.smoothing import HAS_MARKERS, UNIFORM, UNSEEN_WEIGHT, Rule, extend
from tallygram.lm.trie import (
    SIZE,
    VALUE,
    WEIGHT,
    Trie,
    code_at,
    find_among,
    first_child,
    lower_bound,
    number_at,
    word_at,
)

_FAN_BITS = 4
_FAN = 1 << _FAN_BITS
_TIERS = 8
_LOW_HALF = 0xFFFFFFFF
_FIRST_ROOM = 1024


class Maxima:
    """For each level and tier, the best node of every ``16 ** tier`` in a row, as a `_key`."""

    def __init__(self, trie: Trie) -> None:
        sizes = [[size >> _FAN_BITS * tier if tier else 0 for tier in range(_TIERS)] for size in trie.sizes]
        bounds = offsets_from(np.ravel(sizes))
        self.starts, self.keys = bounds[:-1].reshape(-1, _TIERS), np.empty(bounds[-1], np.uint64)
        thread_each(lambda level: _fill(trie.data, trie.layout, level, self.starts, self.keys), range(trie.order)[::-1])


class Context(threading.local):
    """A place in a model's tree. Each thread has its own."""

    def __init__(self, trie: Trie, rule: Rule) -> None:
        self._trie, self._rule = trie, rule.packed()
        self.spans = np.zeros((trie.order, 2), np.int64)
        """For each level, the children of the context's last tokens."""
        self.weights = np.zeros(trie.order)
        self.depth = 1
        """How many levels the context reaches."""
        self._heaps = np.empty((trie.order, _FIRST_ROOM, 2), np.uint64)
        self._sizes, self._tops = np.zeros(trie.order, np.int64), np.zeros(trie.order)
        self._seen, self._stamp = np.zeros(trie.sizes[0], np.int64), 0
        self._bonuses = np.zeros(trie.sizes[0])

    def move_to(self, history: Ids) -> None:
        """Stand after these marked ids."""
        self.depth = _locate(self._trie.data, self._trie.layout, self._rule, history, self.spans, self.weights)

    def probabilities(self, words: Ids) -> Floats:
        found = np.empty(len(words))
        trie = self._trie
        _evaluate(trie.data, trie.layout, self._rule, self.spans, self.weights, self.depth, words, found)
        return found

    def distribution(self) -> Floats:
        """The probability of every id."""
        found = np.empty(self._trie.sizes[0])
        _spread(self._trie.data, self._trie.layout, self._rule, self.spans, self.weights, self.depth, found)
        return found

    def best(
        self, maxima: Maxima, allowed: Bools, low: int, high: int, top: int, favoured: Ids, bonuses: Floats
    ) -> tuple[list[int], list[float]]:
        """The ``top`` allowed ids from ``low`` to ``high`` and their probabilities, best first, ties by id.

        Each bonus is added to the probability of its ``favoured`` id, which may be listed more than once.
        """
        trie, top = self._trie, min(top, high - low)
        if top <= 0:
            return [], []
        words, scores = np.empty(top, np.int64), np.empty(top)
        while True:
            self._stamp += 1
            count = _search(
                trie.data, trie.layout, self._rule, self.spans, self.weights, self.depth, maxima.starts, maxima.keys,
                allowed, low, high, favoured, bonuses, self._bonuses, self._seen, self._stamp,
                self._heaps, self._sizes, self._tops, words, scores,
            )  # fmt: skip
            if count >= 0:
                return words.tolist()[:count], scores.tolist()[:count]
            self._heaps = np.empty((trie.order, 4 * self._heaps.shape[1], 2), np.uint64)


@kernel
def _locate(data: Bytes, layout: Ints, rule: Floats, history: Ids, spans: Ints, weights: Floats) -> int:
    start, size = layout[0, SIZE] - 1, len(history)
    for level in range(1, min(len(layout), size + 1)):
        node = np.int64(history[size - level])
        if (node == start and not rule[HAS_MARKERS]) or (level > 1 and history[size - level + 1] == start):
            return level
        low = high = 0
        for above in range(level):
            if above:
                node = find_among(data, layout, above, low, high, history[size - level + above])
            if node < 0:
                low = high = 0
                break
            low, high = first_child(data, layout, above, node), first_child(data, layout, above, node + 1)
        spans[level, 0], spans[level, 1] = low, high
        weights[level] = rule[UNSEEN_WEIGHT] if node < 0 else number_at(data, layout, level - 1, node, WEIGHT)
    return min(len(layout), size + 1)


@inline
def _probability(data: Bytes, layout: Ints, rule: Floats, spans: Ints, weights: Floats, depth: int, word: Any) -> float:
    probability = number_at(data, layout, 0, word, VALUE)
    for level in range(1, depth):
        node = find_among(data, layout, level, spans[level, 0], spans[level, 1], word)
        value = number_at(data, layout, level, node, VALUE) if node >= 0 else 0.0
        probability = extend(rule, probability, weights[level], value, node >= 0)
    return probability


@kernel
def _evaluate(
    data: Bytes, layout: Ints, rule: Floats, spans: Ints, weights: Floats, depth: int, words: Ids, found: Floats
) -> None:
    for index in range(len(words)):
        found[index] = _probability(data, layout, rule, spans, weights, depth, np.int64(words[index]))


@kernel
def _spread(data: Bytes, layout: Ints, rule: Floats, spans: Ints, weights: Floats, depth: int, found: Floats) -> None:
    factor = 1.0
    for level in range(1, depth):
        factor = weights[level] * (1.0 if rule[UNIFORM] else factor)
    for word in range(len(found)):
        unigram = number_at(data, layout, 0, word, VALUE)
        found[word] = extend(rule, unigram, factor, 0.0, False) if depth > 1 else unigram
    for level in range(1, depth):
        for node in range(spans[level, 0], spans[level, 1]):
            word = word_at(data, layout, level, node)
            found[word] = _probability(data, layout, rule, spans, weights, depth, word)
    # A start marker is never predicted, nor an end marker in a model without them.
    found[-1] = 0
    found[-3] *= rule[HAS_MARKERS]


@inline
def _key(data: Bytes, layout: Ints, level: Any, node: Any) -> np.uint64:
    # Orders nodes by value, and equal values by word, the first highest.
    return np.uint64(code_at(data, layout, level, node, VALUE)) << np.uint64(32) | np.uint64(_LOW_HALF - node)


@inline
def _node_of(key: Any) -> int:
    return int(_LOW_HALF - np.int64(key & np.uint64(_LOW_HALF)))


@inline
def _scan(data: Bytes, layout: Ints, level: Any, starts: Ints, keys: Keys, tier: Any, low: Any, high: Any) -> np.uint64:
    best = np.uint64(0)
    if tier == 0:
        for node in range(low, high):
            best = max(best, _key(data, layout, level, node))
    else:
        for index in range(starts[level, tier] + low, starts[level, tier] + high):
            best = max(best, keys[np.uint64(index)])
    return best


@kernel
def _fill(data: Bytes, layout: Ints, level: int, starts: Ints, keys: Keys) -> None:
    for tier in range(1, _TIERS):
        for index in range(layout[level, SIZE] >> _FAN_BITS * tier):
            low = index * _FAN
            keys[starts[level, tier] + index] = _scan(data, layout, level, starts, keys, tier - 1, low, low + _FAN)


@kernel
def _push(
    data: Bytes, layout: Ints, level: int, starts: Ints, keys: Keys, low: int, high: int, heaps: Keys, sizes: Ints
) -> None:
    # Adds a run of nodes to the level's heap, under the key of its best.
    if low >= high:
        return
    run = np.uint64(low) << np.uint64(32) | np.uint64(high)
    key, tier = np.uint64(0), 0
    while high - low > 2 * _FAN:
        inner_low, inner_high = (low + _FAN - 1) >> _FAN_BITS, high >> _FAN_BITS
        key = max(key, _scan(data, layout, level, starts, keys, tier, low, inner_low * _FAN))
        key = max(key, _scan(data, layout, level, starts, keys, tier, inner_high * _FAN, high))
        low, high, tier = inner_low, inner_high, tier + 1
    key = max(key, _scan(data, layout, level, starts, keys, tier, low, high))
    heap, at = heaps[level], sizes[level]
    sizes[level] += 1
    while at and heap[(at - 1) >> 1, 0] < key:
        heap[at, 0], heap[at, 1] = heap[(at - 1) >> 1, 0], heap[(at - 1) >> 1, 1]
        at = (at - 1) >> 1
    heap[at, 0], heap[at, 1] = key, run


@inline
def _drop_first(heap: Keys, size: Any) -> None:
    # `size` is that after the removal, so the entry to place is just past the end.
    key, run, at = heap[size, 0], heap[size, 1], 0
    while 2 * at + 1 < size:
        child = 2 * at + 1
        child += int(child + 1 < size and heap[child + 1, 0] > heap[child, 0])
        if heap[child, 0] < key:
            break
        heap[at, 0], heap[at, 1], at = heap[child, 0], heap[child, 1], child
    heap[at, 0], heap[at, 1] = key, run


@inline
def _offer(word: Any, score: Any, words: Ints, scores: Floats, count: int) -> int:
    at = count
    while at and (scores[at - 1] < score or (scores[at - 1] == score and words[at - 1] > word)):
        if at < len(words):
            words[at], scores[at] = words[at - 1], scores[at - 1]
        at -= 1
    if at < len(words):
        words[at], scores[at] = word, score
    return min(count + 1, len(words))


@kernel
def _search(
    data: Bytes, layout: Ints, rule: Floats, spans: Ints, weights: Floats, depth: int, starts: Ints, keys: Keys,
    allowed: Bools, low: int, high: int, favoured: Ids, bonuses: Floats, summed: Floats, seen: Array, stamp: int,
    heaps: Keys, sizes: Ints, tops: Floats, words: Ints, scores: Floats,
) -> int:  # fmt: skip
    # Returns how many words were found, or -1 if the heaps need more room. `summed` is left all zeros.
    count = 0
    for index in range(len(favoured)):
        summed[favoured[index]] += bonuses[index]
    for index in range(len(favoured)):
        word = np.int64(favoured[index])
        if low <= word < high and summed[word] and allowed[word]:
            score = _probability(data, layout, rule, spans, weights, depth, word) + summed[word]
            seen[word], count = stamp, _offer(word, score, words, scores, count)
        summed[word] = 0
    # The levels under a weight of zero, or under the uniform distribution, add nothing.
    lowest = depth - 1
    while lowest and weights[lowest] and not rule[UNIFORM]:
        lowest -= 1
    for level in range(depth):
        first, last = low, high
        if level:
            first = lower_bound(data, layout, level, spans[level, 0], spans[level, 1], low)
            last = lower_bound(data, layout, level, first, spans[level, 1], high)
        sizes[level] = 0
        _push(data, layout, level, starts, keys, first, last if level >= lowest else first, heaps, sizes)
    while True:
        bound, chosen, largest, factor, first_word = 0.0, -1, 0.0, 1.0, high
        for level in range(depth - 1, -1, -1):
            tops[level] = 0
            if sizes[level]:
                node = _node_of(heaps[level, 0, 0])
                tops[level] = number_at(data, layout, level, node, VALUE)
                first_word = min(first_word, word_at(data, layout, level, node))
                if factor * tops[level] > largest:
                    chosen, largest = level, factor * tops[level]
            factor *= weights[level]
        if chosen < 0:
            break
        bound = tops[0]
        for level in range(1, depth):
            stored = extend(rule, bound, weights[level], tops[level], True)
            bound = max(stored, extend(rule, bound, weights[level], 0.0, False))
        if count == len(words) and (scores[-1] > bound or (scores[-1] == bound and words[-1] < first_word)):
            return count
        if sizes[chosen] == heaps.shape[1]:
            return -1
        node, run = _node_of(heaps[chosen, 0, 0]), heaps[chosen, 0, 1]
        sizes[chosen] -= 1
        _drop_first(heaps[chosen], sizes[chosen])
        _push(data, layout, chosen, starts, keys, np.int64(run >> np.uint64(32)), node, heaps, sizes)
        _push(data, layout, chosen, starts, keys, node + 1, np.int64(run & np.uint64(_LOW_HALF)), heaps, sizes)
        word = word_at(data, layout, chosen, node)
        if low <= word < high and seen[word] != stamp and allowed[word]:
            score = _probability(data, layout, rule, spans, weights, depth, word)
            seen[word], count = stamp, _offer(word, score, words, scores, count)
    # All the other words are equally likely, so only the first few can matter.
    needed = len(words)
    for word in range(low, high):
        if seen[word] != stamp and allowed[word]:
            count = _offer(word, _probability(data, layout, rule, spans, weights, depth, word), words, scores, count)
            needed -= 1
            if not needed:
                break
    return count
