"""A cache model: favouring the words that were typed a little earlier, since people repeat them.

Each earlier token gets the bonus ``(fit ** 3 / distance) ** 0.25``, times a constant, where ``fit`` is its probability
here over its unigram probability. It gets more if it followed the same word then, the more so if that word is rare.
The constants are rounded maximum-likelihood fits on blogs, news and tweets that no reported figure uses.
"""

import numpy as np

from tallygram.core.arrays import Bools, Floats, Ids
from tallygram.core.compiling.kernels import kernel
from tallygram.core.compiling.steady_kernels import steady

NEAR_TOKENS = 4
"""The latest tokens get no bonus: they are seldom repeated at once, and the n-grams see them."""
_WORD_BONUS = 0.0065
_PAIR_BONUS = 0.0036
_TRIPLE_FACTOR = 3.5
_START_PROBABILITY = 0.05


@steady
@kernel
def to_bonuses(history: Ids, numbers: Floats, unigrams: Floats, allowed: Bools) -> float:
    """Turn the probability that each earlier token has here into its bonus. Returns the sum of those."""
    total, size, last = 0.0, len(history), history[-1]
    pair_bonus = _PAIR_BONUS * (unigrams[last] or _START_PROBABILITY) ** -0.35
    for at in range(size):
        word, distance, bonus = history[at], size - at, 0.0
        if distance > NEAR_TOKENS and allowed[word] and unigrams[word]:
            fit = numbers[at] / unigrams[word]
            bonus = _WORD_BONUS * np.sqrt(np.sqrt(fit * fit * fit / distance))
            if at and history[at - 1] == last:
                bonus += pair_bonus * (_TRIPLE_FACTOR if at > 1 and history[at - 2] == history[-2] else 1.0)
        numbers[at] = bonus
        total += bonus
    return total
