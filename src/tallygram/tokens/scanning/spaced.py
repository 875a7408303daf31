"""The kernel for text that is already tokenised."""

import numpy as np

from tallygram.core.arrays import Bytes, Ids, Ints
from tallygram.core.compiling.kernels import bytes_between, inline, kernel, trailing_zeros
from tallygram.tokens.scanning.character_tables import NEWLINE
from tallygram.tokens.scanning.scanner import SENTENCE, SPACE, TOUCH, Rules


@inline
def _separators(text: Bytes, at: int, size: int, blank: int) -> tuple[np.uint64, np.uint64]:
    # Masks of the separators, and of the line breaks among them, in `size` bytes from `at`.
    separators = lines = np.uint64(0)
    if at + 64 <= len(text):
        lines = bytes_between(text, at, np.uint8(10), np.uint8(10))
        separators = lines
        for byte in (0, 9, 13, 32, blank):
            separators |= bytes_between(text, at, np.uint8(byte), np.uint8(byte))
    else:
        for step in range(size):
            code = text[at + step]
            lines |= np.uint64(code == 10) << np.uint64(step)
            separators |= np.uint64(code in (0, 9, 10, 13, 32, blank)) << np.uint64(step)
    return separators, lines


@inline
def blank_of(rules: Rules) -> int:
    # The vertical tab, where these rules know it.
    return 11 if rules[0][11] == NEWLINE else 32


@kernel
def scan_spaced(
    text: Bytes, bounds: Ints, low: int, high: int, blank: int, starts: Ids, ends: Ids, breaks: Bytes
) -> tuple[int, int]:
    """`scan` for text that is already tokenised: a sentence a line, split at space, tab, CR, NUL and ``blank``."""
    one = np.uint64(1)
    count, ended, pending = np.uint64(0), np.uint64(0), TOUCH
    for document in range(len(bounds) - 1):
        stop = min(bounds[document + 1], high)
        pending = SENTENCE if bounds[document] >= low else TOUCH
        for at in range(max(bounds[document], low), stop, 64):
            size = min(64, stop - at)
            inside = ~np.uint64(0) >> np.uint64(64 - size)
            separators, lines = _separators(text, at, size, blank)
            words, lines = ~separators & inside, lines & inside
            after_word = words << one | (count - ended)
            firsts, lasts = words & ~after_word, ~words & after_word & inside
            # The sum carries each line break up its run of separators, to the next word.
            opening = separators + lines
            while firsts:
                step = trailing_zeros(firsts)
                found = SPACE + (SENTENCE - SPACE) * int(opening >> np.uint64(step) & one)
                starts[count], breaks[count] = at + step, max(pending, found * int(at + step > low))
                count, pending, firsts = count + one, TOUCH, firsts & firsts - one
            while lasts:
                ends[ended], ended, lasts = at + trailing_zeros(lasts), ended + one, lasts & lasts - one
            if count == ended:
                pending = max(pending, SENTENCE if lines > words else SPACE)
        if count > ended:
            ends[ended], ended = stop, count
    return int(np.int64(count)), pending
