"""Finding the exact best words after a context, without walking the vocabulary (Fagin's threshold algorithm).

A word's probability combines a value from each order: as a unigram, after the last token, after the last two, and so
on. `Maxima` gives each order's words in falling order of value. The search takes the top word of the order that adds
most, and works out that word's whole probability. Combining the tops of all orders bounds what any word not yet seen
can score, so the search stops once its own best words beat that bound.

Ids follow the alphabet, so the words with a prefix are a range, and cost no more to search than all do. A score is
``range's weight * (probability + bonus + class lift * unigram probability)``. Words with a bonus are few, and are all
scored first. A lift can only matter for a common word, so those are tried last, in order of frequency.
"""

from __future__ import annotations

import threading
from typing import Any, NamedTuple

import numpy as np

from tallygram.core.arrays import Bools, Bytes, Floats, Ids, Ints
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.compiling.steady_kernels import steady
from tallygram.lm.prediction.maxima import Heaps, Maxima, node_of, pop_node, push_run
from tallygram.lm.prediction.slips import Ranges
from tallygram.lm.scoring.context import Place, probability_at
from tallygram.lm.storage.recurrence import PackedModel, extend
from tallygram.lm.storage.trie import SIZE, VALUE, lower_bound, number_at, word_at

_FIRST_ROOM = 1024
# With word classes, the search goes on until the bound falls to this share of the score to beat. The wider that margin,
# the fewer words a lift could carry over it.
_NGRAM_SHARE = 0.7


class Bonuses(NamedTuple):
    """What is added to the model's probabilities."""

    words: Ids = np.empty(0, np.uint32)
    """A word may be listed more than once."""
    amounts: Floats = np.empty(0)
    lifts: Floats = np.empty(0)
    """For each class, the bonus of its words as a multiple of their unigram probabilities; or nothing."""


class Candidates(NamedTuple):
    """A row for each id. Without word classes, the last two are empty."""

    allowed: Bools
    unigrams: Floats
    class_of: Bytes
    by_unigram: Ints


class _Found(NamedTuple):
    words: Ints
    scores: Floats
    seen: Ints
    """Holds ``stamp`` for each id that this search has scored."""
    stamp: int
    bonuses: Floats
    """Summed for each id, and all zeros between searches."""


class Search(threading.local):
    """Each thread has its own room to work in."""

    def __init__(self, model: PackedModel, maxima: Maxima, candidates: Candidates) -> None:
        self._model, self._maxima, self._candidates = model, maxima, candidates
        self._heaps = Heaps.of(len(model.layout), _FIRST_ROOM)
        self._seen, self._summed = np.zeros(model.layout[0, SIZE], np.int64), np.zeros(model.layout[0, SIZE])
        self._stamp = 0

    def best(self, place: Place, bonuses: Bonuses, ranges: Ranges, top: int) -> tuple[Ints, Floats]:
        """The ``top`` allowed ids in the ranges, best first, ties by id; and their scores."""
        top = min(top, len(self._seen))
        words, scores = np.empty(top, np.int64), np.empty(top)
        while True:
            self._stamp += 1
            found = _Found(words, scores, self._seen, self._stamp, self._summed)
            count = _search(self._model, self._maxima, self._candidates, place, bonuses, ranges, self._heaps, found)
            if count >= 0:
                return words[:count], scores[:count]
            self._heaps = Heaps.of(len(self._model.layout), 4 * self._heaps.runs.shape[1])


@steady
@kernel
def _search(
    model: PackedModel, maxima: Maxima, candidates: Candidates,
    place: Place, bonuses: Bonuses, ranges: Ranges, heaps: Heaps, found: _Found,
) -> int:  # fmt: skip
    # Returns how many words were found, or -1 if the heaps need more room.
    lifts, unigrams, scores = bonuses.lifts, candidates.unigrams, found.scores
    count, largest_lift = 0, 0.0
    for lift in lifts:
        largest_lift = max(largest_lift, lift)
    for at in range(len(bonuses.words)):
        found.bonuses[bonuses.words[at]] += bonuses.amounts[at]
    # The heaviest range comes first, so a word in several has its largest weight.
    for index in range(len(ranges.weights)):
        low, high, weight = ranges.bounds[index, 0], ranges.bounds[index, 1], ranges.weights[index]
        for favoured in bonuses.words:
            if low <= favoured < high and found.bonuses[favoured]:
                count = _consider(model, candidates, place, lifts, np.int64(favoured), weight, found, count)
        _start(model, maxima, place, low, high, heaps)
        while True:
            level, bound, first_word = _next_level(model, place, heaps)
            if level < 0 or heaps.sizes[level] == heaps.runs.shape[1]:
                break
            if count == len(scores):
                to_beat = scores[-1] * (_NGRAM_SHARE if len(lifts) else 1.0)
                if to_beat > bound * weight or (to_beat == bound * weight and found.words[-1] < first_word):
                    break
            word = word_at(model.data, model.layout, level, pop_node(model, maxima, level, heaps))
            count = _consider(model, candidates, place, lifts, word, weight, found, count)
        if level < 0:
            # All the other words are equally likely, so only the first few can matter.
            needed, word = len(scores), low
            while needed and word < high:
                needed -= int(found.seen[word] != found.stamp and candidates.allowed[word])
                count, word = _consider(model, candidates, place, lifts, word, weight, found, count), word + 1
        elif heaps.sizes[level] == heaps.runs.shape[1]:
            count = -1
            break
        elif len(lifts):
            # An unseen word scores at most `bound` without its lift, so only the commonest can make up the rest.
            # Walk those or the range, whichever is shorter.
            common = _count_at_least(unigrams, candidates.by_unigram, (scores[-1] / weight - bound) / largest_lift)
            for at in range(min(common, high - low)):
                word = candidates.by_unigram[at] if common < high - low else low + at
                lifted = lifts[candidates.class_of[word]] * unigrams[word]
                if low <= word < high and (lifted + bound) * weight >= scores[-1]:
                    count = _consider(model, candidates, place, lifts, word, weight, found, count)
    for favoured in bonuses.words:
        found.bonuses[favoured] = 0
    return count


@inline
def _start(model: PackedModel, maxima: Maxima, place: Place, low: Any, high: Any, heaps: Heaps) -> None:
    # Fills each level's heap with the context's children among the words from `low` to `high`. The levels below a
    # backoff weight of zero, or in a model that backs off to the uniform distribution, add nothing and stay empty.
    lowest = place.depth - 1
    while lowest and place.weights[lowest] and not model.uniform:
        lowest -= 1
    for level in range(place.depth):
        first, last = low, high
        if level:
            first = lower_bound(model.data, model.layout, level, place.spans[level, 0], place.spans[level, 1], low)
            last = lower_bound(model.data, model.layout, level, first, place.spans[level, 1], high)
        heaps.sizes[level] = 0
        push_run(model, maxima, level, first, last if level >= lowest else first, heaps)


@inline
def _next_level(model: PackedModel, place: Place, heaps: Heaps) -> tuple[int, float, int]:
    # Returns the level whose top adds most, or -1 if all are empty; the most that a word not yet taken can score; and
    # the lowest id among the tops, which settles ties.
    chosen, largest, bound, first_word = -1, 0.0, 0.0, model.layout[0, SIZE]
    for level in range(place.depth):
        top, weight = 0.0, place.weights[level]
        if heaps.sizes[level]:
            node = node_of(heaps.runs[level, 0, 0])
            top = number_at(model.data, model.layout, level, node, VALUE)
            first_word = min(first_word, word_at(model.data, model.layout, level, node))
        bound = max(extend(model, bound, weight, top, True), extend(model, bound, weight, 0.0, False)) if level else top
        largest *= weight
        if top and top >= largest:
            chosen, largest = level, top
    return chosen, bound, first_word


@kernel
def _consider(
    model: PackedModel, candidates: Candidates, place: Place, lifts: Floats,
    word: Any, weight: float, found: _Found, count: int,
) -> int:  # fmt: skip
    # Puts the word in its place among the best so far. Returns how many those now are.
    if found.seen[word] == found.stamp or not candidates.allowed[word]:
        return count
    found.seen[word] = found.stamp
    lifted = lifts[candidates.class_of[word]] * candidates.unigrams[word] if len(lifts) else 0.0
    score = weight * (probability_at(model, place, word) + (found.bonuses[word] + lifted))
    words, scores, at = found.words, found.scores, count
    while at and (scores[at - 1] < score or (scores[at - 1] == score and words[at - 1] > word)):
        if at < len(words):
            words[at], scores[at] = words[at - 1], scores[at - 1]
        at -= 1
    if at < len(words):
        words[at], scores[at] = word, score
    return min(count + 1, len(words))


@inline
def _count_at_least(numbers: Floats, descending: Ints, least: float) -> int:
    low, high = 0, len(descending)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if numbers[descending[middle]] >= least else (low, middle)
    return low
