"""A class-based trigram model, which knows that a weekday follows "on" even after an unseen context.

It is worked out from a model's own trigrams, so it adds nothing to the file. Words are clustered much as by the
exchange algorithm: each round counts the bigrams of classes, and then moves every word at once to the class under which
its neighbours' classes are likeliest. The next class is predicted by absolute discounting, and shared among its words
by their unigram probabilities. A class's *lift* is that prediction over the class's own unigram probability.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Floats, Ids, Ints, offsets_from
from tallygram.core.compiling.kernels import kernel
from tallygram.core.compiling.steady_kernels import steady
from tallygram.core.running.threads import slices, thread_each, thread_map
from tallygram.counts.ranking import ranked_rows
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.options import IMPORTED, KNESER_NEY
from tallygram.lm.scoring.context import Place

LEAST_TRIGRAMS = 100_000
CLASSES = 256
_WORDS_AT_ONCE = 2048
# The early rounds move only this many of the commonest words.
_ROUNDS = (2000, 2000, 4000, 8000, 16_000, None)
_DISCOUNT = 0.8
_PRIOR = 0.01


class WordClasses(NamedTuple):
    class_of: Bytes
    masses: Floats
    """The summed unigram probability of each class."""
    after_one: Floats
    """A row for each class: the distribution of the next."""
    after_two: Ints
    """For each pair of classes, where its ``followers`` start."""
    followers: Bytes
    counts: Floats

    @classmethod
    def of(cls, model: NgramModel) -> WordClasses | None:
        """Nothing for a model that they do not suit."""
        trie, suits = model.trie, model.smoothing in {KNESER_NEY, IMPORTED} and model.settings.unit == "word"
        if not suits or trie.order < 3 or trie.sizes[2] < LEAST_TRIGRAMS:
            return None
        first, second, third = trie.sample(3).T
        class_of = _cluster(second, third, trie.sizes[0])
        keys = class_of[first].astype(np.uint32) << 16 | class_of[second].astype(np.uint32) << 8 | class_of[third]
        keys, counts = np.unique(keys, return_counts=True)
        pairs = np.bincount(keys & 0xFFFF, minlength=CLASSES**2).reshape(CLASSES, CLASSES) + _PRIOR
        masses = np.bincount(class_of, trie.values(0), CLASSES).astype(np.float64)
        pairs *= masses > 0
        starts = offsets_from(np.bincount(keys >> 8, minlength=CLASSES**2))
        with np.errstate(all="ignore"):
            after_one = pairs / pairs.sum(axis=1, keepdims=True)
        return cls(class_of, masses, after_one, starts, keys.astype(np.uint8), counts.astype(np.float64))

    def lifts(self, history: Ids, place: Place) -> tuple[Floats, float]:
        """For each class, the bonus of a word as a multiple of its unigram probability; and the sum of the bonuses.

        The sum grows with the context's backoff weights, so classes count most where the n-grams know least.
        """
        lifts = np.empty(CLASSES)
        return lifts, _lift(self, history, place, lifts)


def _cluster(lefts: Ids, rights: Ids, types: int) -> Bytes:
    """Cluster by these pairs of neighbours. The very commonest words never move, and so stay in different classes."""

    def neighbours(pair: tuple[Ids, Ids]) -> tuple[Ints, Ids]:
        keys = pair[0].astype(np.uint64) << np.uint64(32) | pair[1]
        keys.sort()
        return offsets_from(np.bincount(pair[0], minlength=types)), keys.astype(np.uint32)

    after, before = thread_map(neighbours, [(lefts, rights), (rights, lefts)])
    commonest = ranked_rows(np.diff(after[0]) + np.diff(before[0]))
    class_of = np.full(types, CLASSES - 1, np.uint8)
    class_of[commonest[:CLASSES]] = np.arange(min(CLASSES, types))
    for count in _ROUNDS:
        pairs = np.full((CLASSES, CLASSES), _PRIOR)
        _count_pairs(*after, class_of, pairs)
        # Row c of the first scores each class for being followed by c; of the second, for following c.
        logs = np.log([(pairs / pairs.sum(axis=1, keepdims=True)).T, pairs / pairs.sum(axis=0)]).astype(np.float32)
        class_of = _moved(commonest[CLASSES // 2 : count], after, before, class_of, logs)
    return class_of


def _moved(words: Ints, after: tuple[Ints, Ids], before: tuple[Ints, Ids], class_of: Bytes, logs: Array) -> Bytes:
    moved = class_of.copy()

    def move(part: slice) -> None:
        scores = np.zeros((len(words[part]), CLASSES), np.float32)
        for side, table in zip((after, before), logs, strict=True):
            _add_scores(words[part], *side, class_of, table, np.zeros(CLASSES, np.float32), scores)
        moved[words[part]] = scores.argmax(axis=1)

    thread_each(move, slices(len(words), _WORDS_AT_ONCE))
    return moved


@kernel
def _count_pairs(starts: Ints, neighbours: Ids, class_of: Bytes, pairs: Floats) -> None:
    for word in range(len(class_of)):
        row = pairs[class_of[word]]
        for at in range(np.uint64(starts[word]), np.uint64(starts[word + 1])):
            row[class_of[neighbours[at]]] += 1


@kernel
def _add_scores(
    words: Ints, starts: Ints, neighbours: Ids, class_of: Bytes, logs: Array, tally: Array, scores: Array
) -> None:
    # Adds, for each word and each class, the log likelihood of the word's neighbours. Those are first tallied by class.
    for index in range(len(words)):
        around, totals = neighbours[starts[words[index]] : starts[words[index] + 1]], scores[index]
        for at in range(len(around)):
            tally[class_of[around[at]]] += 1
        for at in range(len(around)):
            other = class_of[around[at]]
            count = tally[other]
            if count:
                tally[other], row = 0, logs[other]
                for candidate in range(len(totals)):
                    totals[candidate] += count * row[candidate]


@steady
@kernel
def _lift(classes: WordClasses, history: Ids, place: Place, lifts: Floats) -> float:
    (class_of, masses, after_one, after_two, followers, counts), (_, weights, depth) = classes, place
    last, low, high = np.int64(class_of[history[-1]]), 0, 0
    share = min(weights[1], 1.0) ** 0.8 if depth > 1 else 0.0
    if depth > 2:
        pair = CLASSES * np.int64(class_of[history[-2]]) + last
        low, high, share = after_two[pair], after_two[pair + 1], share * min(weights[2], 1.0) ** 0.7
    total = 0.0
    for at in range(low, high):
        total += counts[at]
    lower = _DISCOUNT * (high - low) / total if total else 1.0
    for index in range(CLASSES):
        lifts[index] = lower * after_one[last, index]
    for at in range(low, high):
        lifts[followers[at]] += (counts[at] - _DISCOUNT) / total
    for index in range(CLASSES):
        lifts[index] = share * lifts[index] / masses[index] if masses[index] else 0.0
    return share
