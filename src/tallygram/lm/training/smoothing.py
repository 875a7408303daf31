"""The estimators: from counts to each n-gram's value and each context's weight.

The recurrence that joins them is in `recurrence`. An n-gram's numbers depend only on the discounts and on
n-grams with the same first token, which is what lets the branches of the tree be estimated apart.
"""

from __future__ import annotations

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from tallygram.core.arrays import Array, Floats, Ids, Ints
from tallygram.core.compiling.kernels import kernel
from tallygram.core.errors import listing
from tallygram.core.progress import notice
from tallygram.lm.options import ADD_K, KNESER_NEY, STUPID_BACKOFF, Recipe
from tallygram.lm.storage.recurrence import STUPID_WEIGHT

FIXED_DISCOUNTS = (0.5, 1.0, 1.5)
SPECTRUM_WIDTH = 5
"""The discounts depend on how many n-grams have each count below this."""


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
