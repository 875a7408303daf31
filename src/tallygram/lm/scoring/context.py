"""The probabilities of what may follow one context.

The context's last token, its last two, and so on are each looked up in the trie once, which gives a `Place`. A word's
probability is then a binary search among the children of each, combined from the shortest context up.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from tallygram.core.arrays import Floats, Ids, Ints
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.compiling.steady_kernels import steady
from tallygram.lm.storage.recurrence import PackedModel, extend
from tallygram.lm.storage.trie import SIZE, VALUE, WEIGHT, find_among, first_child, number_at, word_at


class Place(NamedTuple):
    """Where a context stands in a model's tree."""

    spans: Ints
    """Row ``k`` bounds the nodes that follow the context's last ``k`` tokens."""
    weights: Floats
    """The backoff weight of each of those shorter contexts."""
    depth: int
    """How many levels the context reaches."""


def place_after(model: PackedModel, history: Ids) -> Place:
    spans, weights = np.zeros((len(model.layout), 2), np.int64), np.zeros(len(model.layout))
    return Place(spans, weights, _locate(model, history, spans, weights))


def probabilities(model: PackedModel, place: Place, words: Ids) -> Floats:
    found = np.empty(len(words))
    _evaluate(model, place, words, found)
    return found


def distribution(model: PackedModel, history: Ids) -> Floats:
    """The probability of every id after these marked ids."""
    found = np.empty(model.layout[0, SIZE])
    _spread(model, place_after(model, history), found)
    return found


@steady
@kernel
def _locate(model: PackedModel, history: Ids, spans: Ints, weights: Floats) -> int:
    data, layout = model.data, model.layout
    start, size = layout[0, SIZE] - 1, len(history)
    for level in range(1, min(len(layout), size + 1)):
        node: Any = np.int64(history[size - level])
        if (node == start and not model.has_markers) or (level > 1 and history[size - level + 1] == start):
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
        weights[level] = model.unseen_weight if node < 0 else number_at(data, layout, level - 1, node, WEIGHT)
    return min(len(layout), size + 1)


@inline
def probability_at(model: PackedModel, place: Place, word: Any) -> float:
    data, layout, (spans, weights, depth) = model.data, model.layout, place
    probability = number_at(data, layout, 0, word, VALUE)
    for level in range(1, depth):
        node = find_among(data, layout, level, spans[level, 0], spans[level, 1], word)
        value = number_at(data, layout, level, node, VALUE) if node >= 0 else 0.0
        probability = extend(model, probability, weights[level], value, node >= 0)
    return probability


@steady
@kernel
def _evaluate(model: PackedModel, place: Place, words: Ids, found: Floats) -> None:
    for index in range(len(words)):
        found[index] = probability_at(model, place, np.int64(words[index]))


@kernel
def _spread(model: PackedModel, place: Place, found: Floats) -> None:
    # Every word first gets its probability by backing off all the way. The few that follow the context are then mended.
    data, layout, (spans, weights, depth) = model.data, model.layout, place
    factor = 1.0
    for level in range(1, depth):
        factor = weights[level] * (1.0 if model.uniform else factor)
    for word in range(len(found)):
        unigram = number_at(data, layout, 0, word, VALUE)
        found[word] = extend(model, unigram, factor, 0.0, False) if depth > 1 else unigram
    for level in range(1, depth):
        for node in range(spans[level, 0], spans[level, 1]):
            word = word_at(data, layout, level, node)
            found[word] = probability_at(model, place, word)
    # A start marker is never predicted, nor an end marker in a model without them.
    found[-1] = 0
    found[-3] *= model.has_markers
