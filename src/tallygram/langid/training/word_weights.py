"""The words of one label with their weights: what training starts from."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from tallygram.core.arrays import Array, Floats, offsets_from, ranges, run_starts
from tallygram.core.strings import Strings
from tallygram.langid.scoring.words import Words, split_words

_CHUNK_BYTES = 1 << 21
_DISCOUNT = 0.7


@dataclass(eq=False)
class WordWeights:
    words: Words
    weights: Floats
    unseen: float = 0.0
    """The weight of all other words together."""

    def __len__(self) -> int:
        return len(self.weights)

    @classmethod
    def count(cls, texts: Strings, weights: Floats | None = None) -> WordWeights:
        """The distinct words of some texts. A word counts once, or as much as its text weighs."""
        parts = []
        for rows in texts.parts(_CHUNK_BYTES) or [slice(0, 0)]:
            chunk = texts.part(rows.start, rows.stop)
            words = split_words(chunk)
            owners = np.searchsorted(chunk.offsets, words.positions, "right") - 1
            parts.append(cls(words, np.ones(len(owners)) if weights is None else weights[rows][owners]).distinct())
        return cls.sum(parts)

    @classmethod
    def concat(cls, parts: Sequence[WordWeights]) -> WordWeights:
        hashes, scripts, _, _, symbols = zip(*(part.words for part in parts), strict=True)
        bounds = offsets_from(np.concatenate([part.lengths for part in parts]))
        words = Words(np.concatenate(hashes), np.concatenate(scripts), bounds[:0], bounds, np.concatenate(symbols))
        return cls(words, np.concatenate([part.weights for part in parts]), sum(part.unseen for part in parts))

    @classmethod
    def sum(cls, parts: Sequence[WordWeights]) -> WordWeights:
        return parts[0] if len(parts) == 1 else cls.concat(parts).distinct()

    @property
    def lengths(self) -> Array:
        return np.diff(self.words.bounds)

    def take(self, indices: Array) -> WordWeights:
        hashes, scripts, _, bounds, symbols = self.words
        lengths = self.lengths[indices]
        symbols, bounds = symbols[ranges(bounds[indices], lengths)], offsets_from(lengths)
        words = Words(hashes[indices], scripts[indices], bounds[:0], bounds, symbols)
        return WordWeights(words, self.weights[indices], self.unseen)

    def distinct(self) -> WordWeights:
        """Each word once with its summed weight, in the order of the hashes."""
        order, starts = runs(self.words.hashes)
        return replace(self.take(order[starts]), weights=np.add.reduceat(self.weights[order], starts))

    def discounted(self) -> WordWeights:
        """Absolute discounting: a little of each count is set aside for unseen words."""
        return WordWeights(self.words, self.weights - _DISCOUNT, self.unseen + _DISCOUNT * len(self))

    def scaled(self, total: float) -> WordWeights:
        """The same, with weights that add up to ``total``, that of the unseen included."""
        factor = total / (self.weights.sum() + self.unseen or 1)
        return WordWeights(self.words, self.weights * factor, self.unseen * factor)

    def commonest(self, count: int) -> WordWeights:
        if len(self) <= count:
            return self
        order = np.argsort(-self.weights, kind="stable")
        return replace(self.take(np.sort(order[:count])), unseen=self.unseen + self.weights[order[count:]].sum())

    def in_script(self, script: int) -> WordWeights:
        return self.take(np.flatnonzero(self.words.scripts == script))


def runs(keys: Array) -> tuple[Array, Array]:
    """The order that sorts ``keys``, and where in it each run of equal ones starts."""
    order = np.argsort(keys)
    return order, run_starts(keys[order])
