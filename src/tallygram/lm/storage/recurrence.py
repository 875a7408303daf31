"""How a tree's numbers make a probability. Every method is one recurrence, from the unigrams up:

    p(w | h) = value(h w) + weight(h) * p(w | h')

Here w is a token, h is its context, and h' is h less its oldest token. That is interpolation, as in Kneser-Ney.
A backoff model (stupid backoff, or any ARPA file) uses the second term only where h w is not stored.
"""

from __future__ import annotations

from typing import Any, NamedTuple

from tallygram.core.arrays import Bytes, Ints
from tallygram.core.compiling.kernels import choose, inline
from tallygram.lm.options import ADD_K, IMPORTED, STUPID_BACKOFF
from tallygram.lm.storage.trie import Trie

STUPID_WEIGHT = 0.4


class PackedModel(NamedTuple):
    """A model as kernels take it: its tree, and how its method departs from the recurrence."""

    data: Bytes
    layout: Ints
    backs_off: bool
    """Whether a stored n-gram's value is its whole probability."""
    uniform: float
    """Add-k smoothing's ``1 / V``. If not zero, it stands in for ``p(w | h')``."""
    unseen_weight: float
    """The weight of a context that is not stored."""
    has_markers: bool

    @classmethod
    def of(cls, trie: Trie, method: str, words: int, has_markers: bool) -> PackedModel:
        uniform = 1 / outcomes(words, has_markers) if method == ADD_K else 0.0
        unseen_weight = STUPID_WEIGHT if method == STUPID_BACKOFF else 1.0
        return cls(trie.data, trie.layout, method in {STUPID_BACKOFF, IMPORTED}, uniform, unseen_weight, has_markers)


def outcomes(words: int, has_markers: bool) -> int:
    """How many tokens can come next: the words, the unknown word and, with markers, the sentence end."""
    return words + 1 + has_markers


@inline
def extend(model: PackedModel, lower: Any, weight: Any, value: Any, is_stored: Any) -> float:
    """One step of the recurrence. ``value`` is zero for an n-gram that is not stored."""
    passed = weight * (model.uniform if model.uniform else lower)
    return float(value + choose(is_stored & model.backs_off, 0.0, passed))
