"""Reranking the few best words with a small neural network, which sees more than the search does.

The network has one hidden layer of rectified units, and its output is the log of a factor for a word's score. The
scores are then scaled back to their old sum. Its weights come from scripts/reranking_weights.py. Its features are
counts and probabilities, never the words themselves, so it serves other languages than those that it was fitted on.
"""

from __future__ import annotations

from importlib import resources
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Floats, Ids, Ints
from tallygram.core.compiling.kernels import kernel, prefetch
from tallygram.core.compiling.steady_kernels import steady
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.prediction.search import Bonuses
from tallygram.lm.prediction.skipped_contexts import PATTERNS, context_key, count_patterns, extended, first_cell, tally
from tallygram.lm.prediction.word_classes import WordClasses
from tallygram.lm.scoring.context import Place, probability_at
from tallygram.lm.storage.recurrence import PackedModel

POOL = 12
FEATURES = 17 + 2 * len(PATTERNS)
WEIGHTS_FILE = "reranking_weights.txt"
_TINY = 1e-12
_TIE_BREAK = 1e-6


class Reranker(NamedTuple):
    tables: Ids
    class_of: Bytes
    masses: Floats
    unigrams: Floats
    weights: Array
    """A column for each hidden unit: a row for each feature, then the bias and the weight in the output."""

    @classmethod
    def of(cls, model: NgramModel) -> Reranker | None:
        """Nothing for a model without word classes or 4-grams; nor for text without spaces, where it does not help."""
        classes = model.derived(WordClasses.of)
        if classes is None or model.order < 4 or model.is_unspaced:
            return None
        weights = np.loadtxt(resources.files(__package__).joinpath(WEIGHTS_FILE).read_text().splitlines(), np.float32)
        tables = count_patterns(model.trie.sample(4))
        return cls(tables, classes.class_of, classes.masses, model.trie.values(0), weights)

    def features(self, model: PackedModel, place: Place, bonuses: Bonuses, history: Ids, words: Ints) -> Array:
        """A row for each word."""
        found = np.empty((len(words), FEATURES), np.float32)
        _describe(self, model, place, bonuses, history, words, np.empty(3, np.uint32), found)
        return found

    def reorder(self, features: Array, words: Ints, scores: Floats) -> None:
        """Rescore and sort the first words, whose features these are. They keep their sum, and stay ahead."""
        _reorder(self.weights, features, words, scores, np.empty(self.weights.shape[1], np.float32))


@steady
@kernel
def _describe(
    reranker: Reranker, model: PackedModel, place: Place, bonuses: Bonuses,
    history: Ids, words: Ints, last: Ids, found: Array,
) -> None:  # fmt: skip
    tables, class_of, unigrams = reranker.tables, reranker.class_of, reranker.unigrams
    for at in range(3):
        last[at] = history[max(len(history) - 3 + at, 0)]
    for pattern in range(len(tables)):
        key = context_key(pattern, last)
        for word in words:
            prefetch(tables[pattern], first_cell(tables[pattern], extended(key, word)))
    # The features, by column. Most are logarithms.
    #   0-2    the word's unigram, bigram and trigram probability, as a share of its score
    #   3-5    the backoff weights of the context's last one, two and three tokens
    #   6-8    the unigram probabilities of those three tokens
    #   9-12   the score, and its shares from the word's class, from recency and from the n-grams
    #   13-16  the text's length; whether the word is the last token, or one of the two before; how common its class is
    #   17-    for each skip-gram pattern, the word's count over what chance would give, and that count itself
    for index in range(len(words)):
        word, row, recent = words[index], found[index], 0.0
        for at in range(len(bonuses.words)):
            if bonuses.words[at] == word:
                recent += bonuses.amounts[at]
        lifted = bonuses.lifts[class_of[word]] * unigrams[word]
        total = probability_at(model, place, word) + recent + lifted + _TINY
        for level in range(3):
            shorter = Place(place.spans, place.weights, min(level + 1, place.depth))
            row[level] = np.log(probability_at(model, shorter, word) / total + _TINY)
            row[3 + level] = min(place.weights[level + 1], 1.0) if level + 1 < place.depth else 1.0
            row[6 + level] = found[0, 6 + level] if index else np.log(unigrams[last[level]] or 0.05)
        row[9], row[10], row[11] = np.log(total), np.log(lifted / total + 1e-3), np.sqrt(recent / total)
        row[12], row[13] = np.log(max(total - recent - lifted, _TINY) / total), np.log(len(history))
        row[14], row[15] = word == last[2], word == last[1] or word == last[0]
        row[16] = np.log(reranker.masses[class_of[word]] + _TINY)
    for pattern in range(len(tables)):
        key = context_key(pattern, last)
        context = tally(tables[pattern], key, 0)
        for index in range(len(words)):
            count = tally(tables[pattern], extended(key, words[index]), 0)
            found[index, 17 + 2 * pattern] = np.log((count + 0.5) / (context * unigrams[words[index]] + 0.5))
            found[index, 18 + 2 * pattern] = np.log(count + 1.0)


@steady
@kernel
def _reorder(weights: Array, features: Array, words: Ints, scores: Floats, hidden: Array) -> None:
    size = len(features)
    floor, before, after, above = scores[size - 1] if size == POOL else 0.0, 0.0, 0.0, 0.0
    for index in range(size):
        for unit in range(len(hidden)):
            hidden[unit] = weights[FEATURES, unit]
        for feature in range(FEATURES):
            value, row = features[index, feature], weights[feature]
            for unit in range(len(hidden)):
                hidden[unit] += value * row[unit]
        output = 0.0
        for unit in range(len(hidden)):
            output += max(hidden[unit], 0) * weights[FEATURES + 1, unit]
        before += scores[index]
        scores[index] *= np.exp(min(output, 50.0))
        after += scores[index]
    # No word may sink below those outside the pool. Those that would are held just above them, in their order.
    for index in range(size):
        score = scores[index] * before / (after or 1.0)
        scores[index] = max(score - floor, 0.0) + _TIE_BREAK * score
        above += scores[index]
    for index in range(size):
        word, score, at = words[index], floor + scores[index] * (before - size * floor) / (above or 1.0), index
        while at and scores[at - 1] < score:
            words[at], scores[at], at = words[at - 1], scores[at - 1], at - 1
        words[at], scores[at] = word, score
