"""Training each label's letter n-gram model on its distinct words, by interpolated absolute discounting.

``P(c | h) = own(h c) + backoff(h) * P(c | h less its first letter)``, where ``own`` is the n-gram's discounted share of
its context and ``backoff`` is what the discounts left over (Ney, Essen and Kneser 1994). The models of one script are
then pruned together, to the n-grams that change the labels' probabilities most, and stored fully interpolated: a row
for each n-gram, with a cost for each label.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Floats, Keys, look_up, ranges
from tallygram.core.running.threads import thread_map
from tallygram.langid.tables import UNIT
from tallygram.langid.training.word_weights import WordWeights, runs
from tallygram.langid.vector_operations import HASH_FACTOR

_MOST_WORDS = 100_000
_DISCOUNT = 0.9
_ALPHABET = 2000
"""How many symbols share what is left for one that was never seen."""
_WEIGHT_POWER = 0.1


class _Grams(NamedTuple):
    """Letter n-grams of one order. The context lacks the last symbol, and the suffix the first."""

    keys: Keys
    contexts: Keys
    suffixes: Keys

    def take(self, indices: Array) -> "_Grams":
        return _Grams(*(column[indices] for column in self))


class _Level(NamedTuple):
    """One order of one label's model. Both kinds of key are sorted."""

    grams: _Grams
    own: Floats
    """The part of each n-gram's probability that does not come from its suffix."""
    contexts: Keys
    backoffs: Floats
    worth: Floats
    """What the label loses, in nats a letter, if an n-gram is scored as its suffix."""


def _levels(vocabulary: WordWeights, script: int, order: int) -> list[_Level]:
    lengths = vocabulary.lengths
    openings = vocabulary.words.bounds[:-1] + 2 * np.arange(len(vocabulary))
    symbols = np.full(int(lengths.sum()) + 2 * len(vocabulary), script, np.uint64)
    symbols[ranges(openings + 1, lengths)] = vocabulary.words.symbols
    depths = np.arange(len(symbols)) - np.repeat(openings, lengths + 2)
    # Unseen words resemble rare ones, so a word's frequency counts only a little; not nothing, as known words are
    # spelled too.
    weights = np.repeat((vocabulary.weights / vocabulary.weights.min()) ** _WEIGHT_POWER, lengths + 2)
    keys = np.zeros(len(symbols), np.uint64)
    levels: list[_Level] = []
    shorter, probabilities = np.zeros(1, np.uint64), np.array([1 / _ALPHABET])
    for n in range(1, order + 1):
        contexts, suffixes = np.roll(keys, 1), keys
        keys = contexts * HASH_FACTOR + symbols
        places = np.flatnonzero(depths >= max(n - 1, 1))
        sorting, starts = runs(keys[places])
        grams = _Grams(keys, contexts, suffixes).take(places[sorting[starts]])
        mass = np.add.reduceat(weights[places[sorting]], starts)
        kept = 1 - _DISCOUNT / np.diff(starts, append=len(places))
        distinct, owners = np.unique(grams.contexts, return_inverse=True)
        own = mass * kept / np.bincount(owners, mass)[owners]
        backoffs: Array = 1 - np.bincount(owners, own)
        lower = look_up(shorter, probabilities, grams.suffixes, 1 / _ALPHABET)
        shorter, probabilities = grams.keys, own + backoffs[owners] * lower
        worth = mass * kept / mass.sum() * np.abs(np.log(probabilities / lower))
        levels.append(_Level(grams, own, distinct, backoffs, worth))
    return levels


def _chosen(models: Sequence[list[_Level]], most: int) -> list[_Grams]:
    """The n-grams of each order that are worth most to all labels together, each with its suffixes."""
    merged, worths = [], []
    for levels in zip(*models, strict=True):
        grams = _Grams(*map(np.concatenate, zip(*(level.grams for level in levels), strict=True)))
        sorting, starts = runs(grams.keys)
        merged.append(grams.take(sorting[starts]))
        worths.append(np.add.reduceat(np.concatenate([level.worth for level in levels])[sorting], starts))
    worths[0] *= 100
    for n in range(len(merged) - 1, 0, -1):
        np.maximum.at(worths[n - 1], np.searchsorted(merged[n - 1].keys, merged[n].suffixes), worths[n])
    # Among equals, the stable sort keeps a suffix before its longer n-grams.
    is_kept = np.zeros(sum(map(len, worths)), np.bool_)
    is_kept[np.argsort(-np.concatenate(worths), kind="stable")[:most]] = True
    parts = np.split(is_kept, np.cumsum([len(worth) for worth in worths])[:-1])
    return [grams.take(part) for grams, part in zip(merged, parts, strict=True)]


def _costs(levels: list[_Level], unseen: float, chosen: list[_Grams]) -> Bytes:
    """One label's column: the two fixed rows, then a row for each chosen n-gram."""
    columns = [np.array([levels[0].backoffs[0] / _ALPHABET, unseen])]
    shorter, probabilities = np.zeros(1, np.uint64), np.array([1 / _ALPHABET])
    for level, grams in zip(levels, chosen, strict=True):
        lower = probabilities[np.searchsorted(shorter, grams.suffixes)]
        backoffs = look_up(level.contexts, level.backoffs, grams.contexts, 1)
        shorter, probabilities = grams.keys, look_up(level.grams.keys, level.own, grams.keys, 0) + backoffs * lower
        columns.append(probabilities)
    costs: Bytes = np.clip(np.rint(-UNIT * np.log(np.concatenate(columns))), 0, 255).astype(np.uint8)
    return costs


def spelling_rows(vocabularies: Sequence[WordWeights], script: int, order: int, most: int) -> tuple[Keys, Bytes]:
    """The keys of at most ``most`` n-grams, and a column of costs for each vocabulary, which is all in ``script``."""
    models = list(
        thread_map(lambda vocabulary: _levels(vocabulary.commonest(_MOST_WORDS), script, order), vocabularies)
    )
    chosen = _chosen(models, most)
    columns = list(thread_map(lambda at: _costs(models[at], vocabularies[at].unseen, chosen), range(len(models))))
    return np.concatenate([grams.keys for grams in chosen]), np.column_stack(columns)
