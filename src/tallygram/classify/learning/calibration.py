"""The factor that turns a model's margins into honest probabilities (temperature scaling)."""

import math

import numpy as np

from tallygram.core.arrays import Floats, Ints

UNCHECKED_FACTOR = 2.0
"""For a model with too few examples to hold any out: cautious, beside what measured models get."""
_LEAST_FACTOR, _MOST_FACTOR = 0.05, 50.0
_MOST_STEPS = 50


def fitted_factor(margins: Floats, label_of: Ints) -> float:
    """The factor, in bits, under which the labels of held-out documents are likeliest.

    After Platt, one document in ``n + 2`` counts as the runner-up's, so that a few right guesses give no certainty.
    """
    rows = np.arange(len(margins))
    behind = margins - margins.max(axis=1, keepdims=True)
    rivals = behind.copy()
    rivals[rows, label_of] = -np.inf
    doubt = 1 / (len(margins) + 2)
    observed = ((1 - doubt) * behind[rows, label_of] + doubt * rivals.max(axis=1)).mean()
    factor = _LEAST_FACTOR
    for _ in range(_MOST_STEPS):
        # Newton's method on the log likelihood, whose slope is the observed margin less the expected one.
        shares = np.exp(factor * behind)
        shares *= behind / shares.sum(axis=1, keepdims=True)
        expected = shares.sum(axis=1)
        variance = (np.einsum("ij,ij->i", shares, behind) - expected**2).mean()
        step = (observed - expected.mean()) / max(variance, 1e-12)
        last, factor = factor, min(max(factor + min(step, factor + 2), _LEAST_FACTOR), _MOST_FACTOR)
        if abs(factor - last) < 1e-3 * factor:
            break
    return float(factor / math.log(2))
