"""Favouring the words that were typed a little earlier, since people repeat them."""

import numpy as np

from tallygram.core.arrays import Bools, Floats, Ids
from tallygram.core.kernels import kernel

# Tuned on blogs, news and tweets.
TUNING = np.array([0.002, 0.5, 0.6, 30.0, 0.03, 5.0, 4])


def bonuses(history: Ids, in_context: Floats, unigrams: Floats, allowed: Bools) -> tuple[Floats, float]:
    """What each earlier token adds to its word's probability, and the sum of those. ``in_context`` is used up."""
    return in_context, _weigh(history, in_context, unigrams, allowed, TUNING)


@kernel
def _weigh(history: Ids, numbers: Floats, unigrams: Floats, allowed: Bools, tuning: Floats) -> float:
    total, size = 0.0, len(history)
    for at in range(size):
        word, distance = history[at], size - at
        bonus = 0.0
        if distance > tuning[6] and allowed[word] and unigrams[word]:
            bonus = tuning[0] * numbers[at] ** tuning[1] / unigrams[word] ** tuning[2] / (1 + distance / tuning[3])
            if at and history[at - 1] == history[-1]:
                pair = tuning[4] * unigrams[history[-1]] ** -0.25 * 0.1 if unigrams[history[-1]] else 0.0
                bonus += pair * (tuning[5] if at > 1 and history[at - 2] == history[-2] else 1)
        numbers[at] = bonus
        total += bonus
    return total
