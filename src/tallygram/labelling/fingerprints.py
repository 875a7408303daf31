"""A 64-bit hash of each text, by which a model recognises its training texts in a test set.

Saved models hold these hashes, so the function must never change.
"""

import numpy as np

from tallygram.core.arrays import Bytes, Ints, Keys
from tallygram.core.compiling.kernels import kernel, load_u64
from tallygram.core.strings import Strings


def fingerprints(texts: Strings) -> Keys:
    """Calling a hashing library for each text would add a quarter to the time that naive Bayes takes."""
    found = np.empty(len(texts), np.uint64)
    _fingerprints(texts.data, texts.offsets, found)
    return found


@kernel
def _fingerprints(data: Bytes, offsets: Ints, found: Keys) -> None:
    factor, half = np.uint64(0x9E3779B97F4A7C15), np.uint64(32)
    for row in range(len(found)):
        at, end = offsets[row], offsets[row + 1]
        state = np.uint64(end - at) * factor
        while at < end:
            is_whole = at + 8 <= end
            state = (state ^ (load_u64(data, at) if is_whole else np.uint64(data[at]))) * factor
            state ^= state >> half
            at += 8 if is_whole else 1
        found[row] = state
