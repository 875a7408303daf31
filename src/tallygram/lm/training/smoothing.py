"""Smoothing: from n-gram counts to the numbers that a language model stores.

The default is interpolated modified Kneser-Ney (Chen and Goodman 1998), as KenLM's ``lmplz`` estimates it:

1. An n-gram's *adjusted count* ``a`` is its raw count if it has the highest order or opens a sentence. Otherwise it is
   the number of distinct tokens seen directly before it. `branches` supplies these.
2. Each order has three *discounts* ``D``, for ``a`` = 1, 2, and 3 or more, estimated from its counts of counts.
3. Let ``Z(h)`` be the sum of ``a(h w)`` over all the words ``w`` seen after a context ``h``, and let ``h'`` be ``h``
   without its oldest token. Then ``p(w | h) = value(h w) + weight(h) * p(w | h')``, where

       value(h w) = (a(h w) - D(a(h w))) / Z(h)
       weight(h)  = (the discounts of the kept h w + the adjusted counts of the pruned h w) / Z(h)

   So the interpolation weight (gamma in the papers) hands the shorter context just what was taken from this one.
4. Unigrams are interpolated with the uniform distribution, which gives the unknown word its probability.

The other methods use raw counts and no discounts. Add-k adds ``k V`` to ``Z`` and to the weight's numerator, for ``V``
possible next tokens; stupid backoff has a fixed weight.

Values and weights are stored apart, and `recurrence` joins them when text is scored. Given the discounts, they depend
only on n-grams with the same first token, so the branches of the trie can be estimated independently.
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
"""A *spectrum* is an order's counts of counts: how many n-grams have each count below this one."""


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
    """Turns counts into values and weights, once the counts of counts of all branches are known."""

    def __init__(self, recipe: Recipe, spectrum: Ints, outcomes: int) -> None:
        self._method, self._outcomes = recipe.smoothing, outcomes
        is_discounted = self._method == KNESER_NEY
        self._discounts = kneser_ney_discounts(spectrum) if is_discounted else np.zeros((len(spectrum), 4))
        self._added = float(recipe.k or 1) * outcomes if self._method == ADD_K else 0.0
        self.childless_weight = STUPID_WEIGHT if self._method == STUPID_BACKOFF else 1.0

    def unigrams(self, counts: Ints) -> Floats:
        """Each token's whole probability, already interpolated with the uniform distribution."""
        values, weight = np.empty((len(counts), 1)), np.empty((1, 2))
        # All unigrams are children of one context, the empty one.
        degrees = np.array([len(counts)], np.uint32)
        _smooth(counts, degrees, counts[:0], self._discounts[0], self._added, values, weight)
        if self._method == STUPID_BACKOFF:
            return values[:, 0].clip(1 / int(counts.sum()))
        return np.asarray(values[:, 0] + weight[0, 1] / self._outcomes)

    def numbers(self, counts: Sequence[Array], degrees: Sequence[Ids], pruned: Sequence[Array]) -> list[Floats]:
        """For each level, a row for each node: its value (zero in level 0) and, below the last level, its weight."""
        order = len(counts)
        numbers = [np.empty((len(nodes), 1 + (level + 1 < order))) for level, nodes in enumerate(counts)]
        numbers[0][:, 0] = 0
        for above, level in pairwise(range(order)):
            discounts = self._discounts[level]
            children, parents = numbers[level], numbers[above]
            _smooth(counts[level], degrees[above], pruned[above], discounts, self._added, children, parents)
            if self._method == STUPID_BACKOFF:
                parents[:, 1] = STUPID_WEIGHT
        return numbers


@kernel
def _smooth(
    counts: Array, degrees: Ids, pruned: Array, discounts: Floats, added: float, children: Floats, parents: Floats
) -> None:
    # Step 3 for one order. Each parent is a context, whose `degrees[parent]` children come next in `counts`.
    # Column 0 of a row is the node's value, and column 1 its weight.
    first = np.uint64(0)
    for parent in range(len(degrees)):
        stop = first + np.uint64(degrees[parent])
        freed = added + (pruned[parent] if len(pruned) else 0)
        total = freed
        for child in range(first, stop):
            total += counts[child]
        scale = 1 / total if total else 0.0
        for child in range(first, stop):
            discount = discounts[np.uint64(min(counts[child], 3))]
            children[child, 0] = (counts[child] - discount) * scale
            freed += discount
        parents[parent, 1] = freed * scale if total else 1.0
        first = stop
