"""What kind of character each code point is, from a table that ships with the package."""

from collections.abc import Iterable
from functools import cache
from itertools import groupby
from pathlib import Path

import numpy as np
from numpy.typing import DTypeLike

from tallygram.core.arrays import Array, Bytes, Ints
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.strings import Strings
from tallygram.tokens.scanning import code_points as char

# scripts/character_classes.py assigns these. Kernels rely on their order: `kind <= UNSPACED` is any letter or digit.
LOWER, UPPER, CASELESS, DIGIT, UNSPACED, MARK, INVISIBLE, BLANK, NEWLINE = range(9)
APOSTROPHE, HYPHEN, CLOSER, OPENER, SYMBOL = range(9, 14)
TERMINAL = 14
"""Ends a sentence only in some contexts, as a full stop does in English."""
FULL_STOP = 15
"""Always ends a sentence, as in Chinese or Hindi."""


def read_table(name: str, dtype: DTypeLike) -> Array:
    """Each line of a table's file is a value and how often it repeats."""
    runs = np.fromstring(Path(__file__).with_name(name).read_bytes(), np.int64, sep=" ")
    return np.repeat(runs[0::2].astype(dtype), runs[1::2])


def write_table(name: str, values: Iterable[int]) -> None:
    Path(__file__).with_name(name).write_text("".join(f"{value} {len(list(run))}\n" for value, run in groupby(values)))


@cache
def character_classes() -> Bytes:
    """The class of every code point."""
    return read_table("character_classes.txt", np.uint8)


def classes_in(strings: Strings) -> Ints:
    """For each string, a mask with bit k set if it holds a character of class k."""
    masks = np.zeros(len(strings), np.int64)
    _collect_classes(strings.data, strings.offsets, character_classes(), masks)
    return masks


@inline
def decode(text: Bytes, at: int, end: int) -> tuple[int, int]:
    # Decodes UTF-8: the code point at `at`, and the position after it. At `end` it reads a line feed, and bad bytes
    # give some valid code point, so callers need check neither.
    if at >= end:
        return char.LINE_FEED, at
    lead = int(text[at])
    if lead < 0x80:
        return lead, at + 1
    if 0xC0 <= lead < 0xE0 and at + 2 <= end:
        return (lead & 31) << 6 | text[at + 1] & 63, at + 2
    if 0xE0 <= lead < 0xF0 and at + 3 <= end:
        return (lead & 15) << 12 | (text[at + 1] & 63) << 6 | text[at + 2] & 63, at + 3
    if lead >= 0xF0 and at + 4 <= end:
        high = (lead & 7) << 18 | (text[at + 1] & 63) << 12
        return min(high | (text[at + 2] & 63) << 6 | text[at + 3] & 63, 0x10FFFF), at + 4
    return char.REPLACEMENT, at + 1


@inline
def encode(code: int, out: Bytes, at: int, end: int) -> None:
    # Writes a code point whose UTF-8 is known to fill the bytes from `at` to `end`. Each byte but the first takes six
    # of its bits, and the first starts with a one for each byte.
    for place in range(end - 1, at, -1):
        out[place] = char.FIRST_TAIL | code & 63
        code >>= 6
    out[at] = code if end - at == 1 else 0xFF00 >> (end - at) & 0xFF | code


@kernel
def _collect_classes(text: Bytes, offsets: Ints, classes: Bytes, masks: Ints) -> None:
    for index in range(len(masks)):
        at, end, mask = offsets[index], offsets[index + 1], 0
        while at < end:
            code, at = decode(text, at, end)
            mask |= 1 << classes[code]
        masks[index] = mask
