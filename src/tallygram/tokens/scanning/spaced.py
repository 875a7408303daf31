"""Finding the tokens of text that is already tokenised, where only white space parts them.

It reads 64 bytes at a time. SIMD comparisons give a mask with a bit for each separator, and comparing that with itself
shifted by one gives the places where tokens start and end. A token may run on from one block into the next.
"""

import numpy as np

from tallygram.core.arrays import Bytes, Ids, Ints
from tallygram.core.compiling.kernels import bytes_between, inline, kernel, trailing_zeros
from tallygram.tokens.scanning import code_points as char
from tallygram.tokens.scanning.character_tables import NEWLINE
from tallygram.tokens.scanning.scan_rules import ScanRules
from tallygram.tokens.scanning.scanner import SENTENCE, SPACE, TOUCH


@inline
def _separators(text: Bytes, at: int, size: int, blank: int) -> tuple[np.uint64, np.uint64]:
    # Masks of the separators, and of the line breaks among them, in `size` bytes from `at`.
    separators = lines = np.uint64(0)
    if at + 64 <= len(text):
        lines = bytes_between(text, at, np.uint8(char.LINE_FEED), np.uint8(char.LINE_FEED))
        separators = lines
        for byte in (char.NUL, char.TAB, char.CARRIAGE_RETURN, char.SPACE, blank):
            separators |= bytes_between(text, at, np.uint8(byte), np.uint8(byte))
    else:
        for step in range(size):
            code = text[at + step]
            lines |= np.uint64(code == char.LINE_FEED) << np.uint64(step)
            is_separator = code in (char.NUL, char.TAB, char.LINE_FEED, char.CARRIAGE_RETURN, char.SPACE, blank)
            separators |= np.uint64(is_separator) << np.uint64(step)
    return separators, lines


@inline
def blank_of(rules: ScanRules) -> int:
    # The `blank` of `scan_spaced`: the vertical tab, unless the rules are those of a file that took it for a letter.
    return char.VERTICAL_TAB if rules[0][char.VERTICAL_TAB] == NEWLINE else char.SPACE


@kernel
def scan_spaced(
    text: Bytes, bounds: Ints, low: int, high: int, blank: int, starts: Ids, ends: Ids, breaks: Bytes
) -> tuple[int, int]:
    """`scan` for text that is already tokenised: a sentence a line, split at space, tab, CR, NUL and ``blank``."""
    one = np.uint64(1)
    # `count` tokens have started and `ended` have ended, so the two differ by one inside a token.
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
            # Adding a line break's bit to its run of separators carries a one to the first byte of the next token.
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
