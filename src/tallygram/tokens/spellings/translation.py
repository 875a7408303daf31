"""Replacing characters by table, in many strings at once."""

import numpy as np

from tallygram.core.arrays import Array, Bools, Bytes, Ints
from tallygram.core.compiling.kernels import kernel
from tallygram.core.strings import Strings
from tallygram.tokens.scanning import code_points as char
from tallygram.tokens.scanning.character_tables import decode, encode


def characters_in(strings: Strings) -> Ints:
    """The distinct code points of valid text."""
    seen = np.zeros(0x110000, np.bool_)
    _mark_characters(strings.data, seen)
    seen[0xD800:0xE000] = False  # Surrogates are no characters.
    return np.flatnonzero(seen)


def translated(strings: Strings, table: Array) -> tuple[Strings, Ints]:
    """Replace each character by its entry, which is as long in UTF-8. Also gives the strings where one has none."""
    data, failed = strings.data.copy(), np.zeros(len(strings), np.bool_)
    _translate(strings.data, strings.offsets, table, data, failed)
    return Strings(data, strings.offsets), np.flatnonzero(failed)


@kernel
def _mark_characters(text: Bytes, seen: Bools) -> None:
    at = 0
    while at < len(text):
        code, at = decode(text, at, len(text))
        seen[code] = True


@kernel
def _translate(text: Bytes, offsets: Ints, table: Array, out: Bytes, failed: Bools) -> None:
    for index in range(len(failed)):
        at, end = offsets[index], offsets[index + 1]
        while at < end:
            code, after = decode(text, at, end)
            new = table[code] if code < len(table) and code != char.REPLACEMENT else -1
            if new < 0:
                failed[index] = True
                break
            encode(new, out, at, after)
            at = after
