"""How far an accuracy can be trusted."""

import math

import numpy as np

from tallygram.core.arrays import Array, Bools, Floats

_Z = 1.959963984540054
# From here on Student's t is within a hundredth of the normal, which saves importing SciPy.
_MANY_GROUPS = 200


def accuracy_interval(is_right: Bools, groups: Array, weights: Floats | None = None) -> tuple[float, float]:
    """Wilson's 95% interval for the weighted share of right guesses.

    Documents of one group tend to be right or wrong together, so they count for fewer: ``p (1 - p) / variance``,
    with the variance taken between groups, and fewer again for Student's t (Korn and Graubard 1998).
    """
    shares = np.full(len(is_right), 1 / len(is_right)) if weights is None else weights / weights.sum()
    accuracy, size = min(float(shares[is_right].sum()), 1.0), 1 / float(np.square(shares).sum())
    group_of = np.unique(groups, return_inverse=True)[1]
    count = int(group_of.max()) + 1
    if count < len(is_right):
        if count == 1:
            return 0.0, 1.0
        variance = np.square(np.bincount(group_of, shares * (is_right - accuracy))).sum() * count / (count - 1)
        size = min(size, accuracy * (1 - accuracy) / variance if variance > 1e-18 else count)
        if count < _MANY_GROUPS:
            from scipy.special import stdtrit

            size *= (_Z / stdtrit(count - 1, 0.975)) ** 2
    middle = (size * accuracy + _Z**2 / 2) / (size + _Z**2)
    reach = _Z * math.sqrt(size * accuracy * (1 - accuracy) + _Z**2 / 4) / (size + _Z**2)
    return float(middle - reach) if is_right.any() else 0.0, 1.0 if is_right.all() else float(middle + reach)
