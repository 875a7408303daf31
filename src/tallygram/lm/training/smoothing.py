"""The estimators: from counts to each n-gram's value and each context's weight.

Every method is one recurrence, from the unigrams up, with h' for h less its oldest token:

    p(w | h) = value(h w) + weight(h) * p(w | h')

It is worked out when a probability is asked for. So an n-gram's numbers depend only on n-grams with the
same first token, and on the discounts, which is what lets the branches of the tree be estimated apart.
"""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from numbers import Integral
from typing import Any, NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Floats, Ids, Ints
from tallygram.core.errors import OptionError, check_choice, listing
from tallygram.core.kernels import choose, inline, kernel
from tallygram.core.progress import notice
from tallygram.lm.storage.trie import HIGHEST_ORDER

KNESER_NEY, MAXIMUM_LIKELIHOOD, ADD_K, STUPID_BACKOFF = METHODS = ("kneser-ney", "mle", "add-k", "stupid-backoff")
IMPORTED = "arpa"
STUPID_WEIGHT = 0.4
FIXED_DISCOUNTS = (0.5, 1.0, 1.5)
SPECTRUM_WIDTH = 5
"""The discounts depend on how many n-grams have each count below this."""


class Rule(NamedTuple):
    """How a method departs from the recurrence."""

    backs_off: bool
    """A stored n-gram has its value alone."""
    uniform: float
    """If not zero, this stands in for ``p(w | h')``."""
    unseen_weight: float
    """The weight of a context that is not stored."""
    has_markers: bool
    """Sentences open with a start marker, and their ends are predicted."""

    @classmethod
    def of(cls, method: str, words: int, has_markers: bool) -> Rule:
        uniform = 1 / outcomes(words, has_markers) if method == ADD_K else 0.0
        unseen_weight = STUPID_WEIGHT if method == STUPID_BACKOFF else 1.0
        return cls(method in {STUPID_BACKOFF, IMPORTED}, uniform, unseen_weight, has_markers)

    def packed(self) -> Floats:
        """The form that kernels take."""
        return np.array(self, np.float64)


BACKS_OFF, UNIFORM, UNSEEN_WEIGHT, HAS_MARKERS = range(4)


@inline
def extend(rule: Floats, lower: Any, weight: Any, value: Any, is_stored: Any) -> float:
    """One step of the recurrence. ``value`` is zero for an n-gram that is not stored."""
    passed = weight * (rule[UNIFORM] if rule[UNIFORM] else lower)
    return float(value + choose(is_stored & (rule[BACKS_OFF] > 0), 0.0, passed))


def outcomes(words: int, has_markers: bool) -> int:
    """What can come next: a word, the unknown word or a sentence end."""
    return words + 1 + has_markers


def check_whole(name: str, value: object, least: int, most: float = math.inf) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not least <= int(value) <= most:
        span = f"from {least} to {most}" if most < math.inf else f"of at least {least}"
        raise OptionError(f"{name} must be a whole number {span}, not {value!r}.")


@dataclass(frozen=True)
class Recipe:
    """The options of `LanguageModel.train`, checked before any text is read."""

    order: int
    smoothing: str = KNESER_NEY
    k: float | None = None
    min_count: int | Iterable[int] = 1
    vocabulary_size: int | None = None
    quantize: int | None = None

    def __post_init__(self) -> None:
        check_whole("The order", self.order, 1, HIGHEST_ORDER)
        object.__setattr__(self, "order", int(self.order))
        check_choice("smoothing", self.smoothing, METHODS)
        if self.k is not None and self.smoothing != ADD_K:
            raise OptionError(f"k has no effect on {self.smoothing}; choose the smoothing {ADD_K}, or leave it out.")
        if self.k is not None and not 1e-100 <= self.k <= 1e100:
            raise OptionError(f"k must be a number above 0, not {self.k}.")
        if self.vocabulary_size is not None:
            check_whole("The vocabulary size", self.vocabulary_size, 1)
        if self.quantize is not None:
            check_whole("The bits to quantise to", self.quantize, 2, 16)
        least = list(self.min_count) if isinstance(self.min_count, Iterable) else [self.min_count]
        for count in least or [0]:
            check_whole("A minimum count", count, 1)
        if not isinstance(self.min_count, Iterable) and self.order > 1:
            least.insert(0, 1)
        if len(least) > self.order or least != sorted(least):
            raise OptionError(
                f"Give up to {self.order} minimum counts, from words up and never falling, not {listing(least)}."
            )
        object.__setattr__(self, "min_count", (*map(int, least), *[int(least[-1])] * (self.order - len(least))))

    @property
    def least(self) -> list[int]:
        """The minimum count of each order."""
        assert isinstance(self.min_count, tuple)
        return list(self.min_count)


def kneser_ney_discounts(spectrum: Ints) -> Floats:
    """For each order, what is taken from the counts 0, 1, 2, and 3 or more.

    With t_k n-grams of count k and ``Y = t_1 / (t_1 + 2 t_2)``: ``D_k = k - (k + 1) Y t_(k+1) / t_k``.
    """
    discounts, failed = np.zeros((len(spectrum), 4)), []
    for level, t in enumerate(spectrum.tolist()):
        found = [k - (k + 1) * t[1] / (t[1] + 2 * t[2]) * t[k + 1] / t[k] for k in (1, 2, 3)] if all(t[1:4]) else [0]
        if min(found) <= 0:
            found = list(FIXED_DISCOUNTS)
            failed.append(level + 1)
        discounts[level, 1:] = found
    if failed:
        notice(
            f"The text is too small or too even to estimate discounts for order {listing(failed)}; "
            f"the fixed discounts {listing(FIXED_DISCOUNTS)} are used there."
        )
    return discounts


class Estimator:
    """Turns counts into values and weights, once the counts of counts of all branches are known.

    For a context with children of total count Z, of which L was cut off, and with V outcomes:
    ``value = (count - D(count)) / (Z + k V)`` and ``weight = (sum of D(count) + L + k V) / (Z + k V)``.
    """

    def __init__(self, recipe: Recipe, spectrum: Ints, outcomes: int) -> None:
        self._method, self._outcomes = recipe.smoothing, outcomes
        is_discounted = self._method == KNESER_NEY
        self._discounts = kneser_ney_discounts(spectrum) if is_discounted else np.zeros((len(spectrum), 4))
        self._added = float(recipe.k or 1) * outcomes if self._method == ADD_K else 0.0
        self.childless_weight = STUPID_WEIGHT if self._method == STUPID_BACKOFF else 1.0

    def unigrams(self, counts: Ints) -> Floats:
        """Whole probabilities: here the recurrence ends, on the uniform distribution."""
        values, weight = np.empty((len(counts), 1)), np.empty((1, 2))
        _weigh(counts, np.array([len(counts)], np.uint32), counts[:0], self._discounts[0], self._added, values, weight)
        if self._method == STUPID_BACKOFF:
            return values[:, 0].clip(1 / int(counts.sum()))
        return np.asarray(values[:, 0] + weight[0, 1] / self._outcomes)

    def numbers(self, counts: Sequence[Array], degrees: Sequence[Ids], lost: Sequence[Array]) -> list[Floats]:
        """For each level, a row for each node: its value (zero in level 0) and, below the last level, its weight."""
        order = len(counts)
        numbers = [np.empty((len(nodes), 1 + (level + 1 < order))) for level, nodes in enumerate(counts)]
        numbers[0][:, 0] = 0
        for above, level in pairwise(range(order)):
            discounts = self._discounts[level]
            _weigh(counts[level], degrees[above], lost[above], discounts, self._added, numbers[level], numbers[above])
            if self._method == STUPID_BACKOFF:
                numbers[above][:, 1] = STUPID_WEIGHT
        return numbers


@kernel
def _weigh(
    counts: Array, degrees: Ids, lost: Array, discounts: Floats, added: float, children: Floats, parents: Floats
) -> None:
    first = np.uint64(0)
    for parent in range(len(degrees)):
        stop = first + np.uint64(degrees[parent])
        spare = added + (lost[parent] if len(lost) else 0)
        total = spare
        for child in range(first, stop):
            total += counts[child]
        scale = 1 / total if total else 0.0
        for child in range(first, stop):
            discount = discounts[np.uint64(min(counts[child], 3))]
            children[child, 0] = (counts[child] - discount) * scale
            spare += discount
        parents[parent, 1] = spare * scale if total else 1.0
        first = stop
