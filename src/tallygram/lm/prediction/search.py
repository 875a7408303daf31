"""Asking a model about one context: the probabilities of given words, and the exact best words.

A probability is a sum over the levels of a context's children. The search takes children from the top
of each level, works out each one's whole probability, and stops once the tops of all levels together
cannot beat what it has (Fagin's threshold algorithm). `Maxima` finds the top of any run of
children, so the words that share a prefix cost no more than all do.
"""

from __future__ import annotations

import threading
from typing import Any, NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bools, Bytes, Floats, Ids, Ints, Keys
from tallygram.core.kernels import inline, kernel
from tallygram.lm.prediction.maxima import Maxima, node_of, pop_node, push_run
from tallygram.lm.storage.trie import (
    SIZE,
    VALUE,
    WEIGHT,
    Trie,
    find_among,
    first_child,
    lower_bound,
    number_at,
    word_at,
)
from tallygram.lm.training.smoothing import HAS_MARKERS, UNIFORM, UNSEEN_WEIGHT, Rule, extend

_FIRST_ROOM = 1024
# With word classes, the n-grams are searched until what is left of them is this share of the score to beat.
_NGRAM_SHARE = 0.7


class Bonuses(NamedTuple):
    """What is added to the model's probabilities."""

    words: Ids = np.empty(0, np.uint32)
    """A word may be listed more than once."""
    amounts: Floats = np.empty(0)
    lifts: Floats = np.empty(0)
    """For each class, the bonus of its words as a multiple of their unigram probabilities; or nothing."""


class Candidates:
    """What searches of one model share."""

    def __init__(self, maxima: Maxima, allowed: Bools, unigrams: Floats, class_of: Bytes | None) -> None:
        by_unigram = np.empty(0, np.int64) if class_of is None else np.argsort(-unigrams)
        classes = np.empty(0, np.uint8) if class_of is None else class_of
        self.arrays = maxima.starts, maxima.keys, allowed, unigrams, classes, by_unigram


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
        self, candidates: Candidates, low: int, high: int, top: int, bonuses: Bonuses
    ) -> tuple[list[int], list[float]]:
        """The ``top`` allowed ids from ``low`` to ``high``, best first, ties by id; and their scores."""
        trie, top = self._trie, min(top, high - low)
        if top <= 0:
            return [], []
        words, scores = np.empty(top, np.int64), np.empty(top)
        while True:
            self._stamp += 1
            count = _search(
                trie.data, trie.layout, self._rule, self.spans, self.weights, self.depth, *candidates.arrays,
                low, high, *bonuses, self._bonuses, self._seen, self._stamp,
                self._heaps, self._sizes, self._tops, words, scores,
            )  # fmt: skip
            if count >= 0:
                return words.tolist()[:count], scores.tolist()[:count]
            self._heaps = np.empty((trie.order, 4 * self._heaps.shape[1], 2), np.uint64)


@kernel
def _locate(data: Bytes, layout: Ints, rule: Floats, history: Ids, spans: Ints, weights: Floats) -> int:
    start, size = layout[0, SIZE] - 1, len(history)
    for level in range(1, min(len(layout), size + 1)):
        node: Any = np.int64(history[size - level])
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
    data: Bytes, layout: Ints, rule: Floats, spans: Ints, weights: Floats, depth: int,
    starts: Ints, keys: Keys, allowed: Bools, unigrams: Floats, class_of: Bytes, by_unigram: Ints,
    low: int, high: int, favoured: Ids, amounts: Floats, lifts: Floats, summed: Floats, seen: Array, stamp: int,
    heaps: Keys, sizes: Ints, tops: Floats, words: Ints, scores: Floats,
) -> int:  # fmt: skip
    # Returns how many words were found, or -1 if the heaps need more room. `summed` is left all zeros.

    def consider(word: Any, bonus: float, count: int) -> int:
        if not low <= word < high or seen[word] == stamp or not allowed[word]:
            return count
        seen[word] = stamp
        bonus += lifts[class_of[word]] * unigrams[word] if len(lifts) else 0.0
        return _offer(word, _probability(data, layout, rule, spans, weights, depth, word) + bonus, words, scores, count)

    count = 0
    for index in range(len(favoured)):
        summed[favoured[index]] += amounts[index]
    for index in range(len(favoured)):
        word: Any = np.int64(favoured[index])
        if summed[word]:
            count, summed[word] = consider(word, summed[word], count), 0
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
        push_run(data, layout, level, starts, keys, first, last if level >= lowest else first, heaps, sizes)
    while True:
        bound, chosen, largest, factor, first_word = 0.0, -1, 0.0, 1.0, high
        for level in range(depth - 1, -1, -1):
            tops[level] = 0
            if sizes[level]:
                node = node_of(heaps[level, 0, 0])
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
        if count == len(words):
            to_beat = scores[-1] * (_NGRAM_SHARE if len(lifts) else 1.0)
            if to_beat > bound or (to_beat == bound and words[-1] < first_word):
                break
        if sizes[chosen] == heaps.shape[1]:
            return -1
        node = pop_node(data, layout, chosen, starts, keys, heaps, sizes)
        count = consider(word_at(data, layout, chosen, node), 0.0, count)
    if chosen < 0:
        # All the other words are equally likely, so only the first few can matter.
        needed, word = len(words), low
        while needed and word < high:
            needed -= int(seen[word] != stamp and allowed[word])
            count, word = consider(word, 0.0, count), word + 1
    elif len(lifts):
        # Any other word needs the rest from its class. It is among the commonest, and it is in the range.
        largest_lift = 0.0
        for lift in lifts:
            largest_lift = max(largest_lift, lift)
        common = _count_at_least(unigrams, by_unigram, (scores[-1] - bound) / largest_lift)
        for index in range(min(common, high - low)):
            word = by_unigram[index] if common < high - low else low + index
            if lifts[class_of[word]] * unigrams[word] >= scores[-1] - bound:
                count = consider(word, 0.0, count)
    return count


@inline
def _count_at_least(numbers: Floats, descending: Ints, least: float) -> int:
    low, high = 0, len(descending)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if numbers[descending[middle]] >= least else (low, middle)
    return low
