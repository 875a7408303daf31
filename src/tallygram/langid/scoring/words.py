"""Cutting text into the identifier's words, as symbols and a hash each, and passing over links and handles.

The tokeniser is not used: it keeps every spelling in a vocabulary, which costs more than identifying the text.
"""

from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Bytes, Ids, Ints, Keys
from tallygram.core.compiling.kernels import inline, kernel, trailing_zeros
from tallygram.core.strings import Strings
from tallygram.langid.letters import (
    CJK,
    DOT_ABOVE,
    LAST_UNSPACED,
    LATIN,
    LINK_SIGN,
    MARK,
    MORE,
    SEVERAL,
    VALUE_BITS,
    VALUE_MASK,
    Letters,
    letters,
)
from tallygram.langid.vector_operations import HASH_FACTOR, RUN, copy_lowered, signed, unsigned, weighted_sum
from tallygram.tokens.scanning.character_tables import decode

LONGEST_WORD = 2 * RUN
"""In symbols. A longer run of letters is cut, as are scripts without spaces, into pieces of `_UNSPACED_WORD`."""
_UNSPACED_WORD = 4

_LONGEST_HOST = 255
_WWW = int.from_bytes(b"www")
_DOMAINS = tuple(int.from_bytes(name) for name in b"com org net edu gov info biz app dev xyz".split())
_NO_SCRIPT = -1
_BAR, _COLON, _SLASH, _DOT, _AT, _SMALL_I, _SMALL_A, _SMALL_Z, _ZERO, _NINE = b"|:/.@iaz09"
_NAME_SIGNS = tuple(b".-_+")
_BREAKS = unsigned(sum(1 << byte for byte in b'\n!"()./:;?'))


class Words(NamedTuple):
    """Word ``i`` is ``symbols[bounds[i]:bounds[i + 1]]``, and starts at byte ``positions[i]`` of the text."""

    hashes: Keys
    scripts: Bytes
    positions: Ints
    bounds: Ints
    symbols: Ids


def split_words(texts: Strings) -> Words:
    """All the words of some texts, in a row."""
    # No character gives more than two symbols a byte, and memory that is not touched costs nothing.
    room = 2 * len(texts.data) + RUN + 1
    words = Words._make(np.empty(room, dtype) for dtype in (np.uint64, np.uint8, np.int64, np.int64, np.uint32))
    count = _read_all(texts.data, texts.offsets, letters(), words)
    hashes, scripts, positions, bounds, symbols = words
    return Words(hashes[:count], scripts[:count], positions[:count], bounds[: count + 1], symbols[: bounds[count]])


@kernel
def _read_all(text: Bytes, offsets: Ints, alphabet: Letters, words: Words) -> int:
    count = words.bounds[0] = 0
    for index in range(len(offsets) - 1):
        count, _ = read_words(text, offsets[index], offsets[index + 1], alphabet, words, count, len(words.hashes) - 1)
    return count


@inline
def _is_ascii_letter(byte: int) -> bool:
    return _SMALL_A <= byte | 32 <= _SMALL_Z


@inline
def _in_name(byte: int) -> bool:
    return _is_ascii_letter(byte) or _ZERO <= byte <= _NINE or byte in _NAME_SIGNS


@inline
def _link_end(text: Bytes, at: int, end: int) -> int:
    # A link runs to white space, or to the punctuation that follows it at once in Chinese and Japanese.
    while at < end:
        code, after = decode(text, at, end)
        if 9 <= code <= 13 or code == 32 or code == 0xA0 or 0x3000 <= code <= 0x3011 or 0xFF01 <= code <= 0xFF1F:
            break
        at = after
    return at


@inline
def _name_end(text: Bytes, at: int, end: int, entries: Ids) -> int:
    # The end of a handle or host, which may have letters of any spaced script.
    while at < end:
        code, after = decode(text, at, end)
        kind = entries[min(code, len(entries) - 1)] >> VALUE_BITS
        if not (kind == MARK or kind == SEVERAL or kind > LAST_UNSPACED or (code < 128 and _in_name(code))):
            break
        at = after
    return at


@kernel
def _link_around(text: Bytes, floor: int, sign: int, end: int, entries: Ids) -> tuple[int, int]:
    # The link, address or handle that holds the . : or @ at `sign`; an empty range if there is none.
    start, floor = sign, max(floor, sign - _LONGEST_HOST)
    if text[sign] == _COLON:
        if sign + 2 >= end or text[sign + 1] != _SLASH or text[sign + 2] != _SLASH:
            return sign, sign
        while start > floor and _is_ascii_letter(text[start - 1]):
            start -= 1
        return start, _link_end(text, sign, end)
    name = 0
    while start > floor and _in_name(text[start - 1]):
        start -= 1
        name = (name << 8 | text[start] | 32) & 0xFFFFFFFF
    if text[sign] == _AT:
        stop = _name_end(text, sign + 1, end, entries)
        for at in range(sign + 1, stop - 1):
            if text[at] == _DOT:
                return start, stop
        return sign, stop
    stop, domain = sign + 1, 0
    while stop < end and stop <= sign + 6 and _is_ascii_letter(text[stop]):
        domain = domain << 8 | text[stop] | 32
        stop += 1
    following = text[stop] if stop < end else 32
    is_whole = stop - sign > 2 and start < sign and following < 128 and not _is_ascii_letter(following)
    is_country = stop - sign == 3 and sign - start > 2
    if name == _WWW or (is_whole and (following == _SLASH or is_country or domain in _DOMAINS)):
        return start, _link_end(text, sign, end)
    return sign, sign


@inline
def _read_run(
    text: Bytes, at: int, end: int, entries: Ids, script: int, symbols: Ids, filled: int, full: int
) -> tuple[int, int]:
    # Decodes the UTF-8 letters and marks, of two or three bytes, that continue a word. A mark's value is added to the
    # symbol before it, by masks and not by a branch. Returns the next byte and the next free symbol.
    last = signed(symbols[unsigned(filled - 1)])
    while at + 3 <= end and filled < full:
        lead, second = signed(text[unsigned(at)]), signed(text[unsigned(at + 1)]) & 63
        if lead >> 5 == 6:
            code, size = (lead & 31) << 6 | second, 2
        elif lead >> 4 == 14:
            code, size = (lead & 15) << 12 | second << 6 | signed(text[unsigned(at + 2)]) & 63, 3
        else:
            break
        entry = signed(entries[unsigned(code)])
        kind = entry >> VALUE_BITS
        if min(kind ^ script, kind ^ MARK):
            break
        is_mark = signed(kind == MARK)
        last = (last & -is_mark) + (entry & VALUE_MASK)
        filled += 1 - is_mark
        symbols[unsigned(filled - 1)] = last
        at += size
    return at, filled


@inline
def read_words(
    text: Bytes, at: int, end: int, alphabet: Letters, words: Words, first: int, limit: int
) -> tuple[int, int]:
    # Fills `words` from index `first`, whose bound is set, to `limit` at most. Returns the next index and byte.
    # `symbols` has `RUN` to spare.
    entries, symbols = alphabet.entries, words.symbols
    floor, count, filled = at, first, words.bounds[first]
    script, full, part = _NO_SCRIPT, 0, 0
    while at < end:
        here = at
        code = signed(text[unsigned(at)])
        at += 1
        if code >= 0x80:
            code, at = decode(text, here, end)
            code = min(code, len(entries) - 1)
        entry = signed(entries[unsigned(code)])
        if entry >> VALUE_BITS == SEVERAL:
            entry = signed(alphabet.parts[(entry & VALUE_MASK) + part])
            part, at = (part + 1, here) if entry & MORE else (0, at)
            entry &= MORE - 1
        kind, value = entry >> VALUE_BITS, entry & VALUE_MASK
        if kind == MARK:
            if script != _NO_SCRIPT and not (value == DOT_ABOVE and symbols[unsigned(filled - 1)] == _SMALL_I):
                symbols[unsigned(filled - 1)] += value
            continue
        if kind < CJK:
            script = _NO_SCRIPT
            if kind == LINK_SIGN and at < end and text[at] > 32:
                start, stop = _link_around(text, floor, here, end, entries)
                while count > first and words.positions[count - 1] >= start:
                    count -= 1
                    filled = words.bounds[count]
                at = max(at, stop)
            continue
        if kind != script or filled == full:
            if count == limit:
                at = here
                break
            words.scripts[unsigned(count)] = script = kind
            words.positions[unsigned(count)] = here
            words.bounds[unsigned(count)] = filled
            count += 1
            full = filled + (LONGEST_WORD if kind > LAST_UNSPACED else 1 if kind == CJK else _UNSPACED_WORD)
        symbols[unsigned(filled)] = value
        filled += 1
        # The rest is only a faster way through what usually follows: more letters, and then a space.
        if kind != LATIN:
            at, filled = _read_run(text, at, end, entries, script, symbols, filled, full)
        elif at + RUN <= len(text):
            run = trailing_zeros(
                copy_lowered(text, at, symbols, filled) | unsigned(1 << min(end - at, full - filled, RUN))
            )
            at += run
            filled += run
        if at < end and text[unsigned(at)] == 32:
            at += 1
            script = _NO_SCRIPT
    words.bounds[count] = filled
    for word in range(first, count):
        start = words.bounds[unsigned(word)]
        length = words.bounds[unsigned(word + 1)] - start
        key = weighted_sum(symbols, start, length)
        if length > RUN:
            key += (key >> unsigned(32)) * HASH_FACTOR + weighted_sum(symbols, start + RUN, length - RUN)
        words.hashes[unsigned(word)] = key
    return count, at


@inline
def has_punctuation(text: Bytes, start: int, stop: int) -> int:
    for at in range(start, stop):
        if text[at] == _BAR or (text[at] < 64 and _BREAKS >> unsigned(text[at]) & unsigned(1)):
            return 1
        # Curly double quotes and the ellipsis, or Chinese and Japanese stops.
        is_general = at + 2 < stop and text[at] == 0xE2 and text[at + 2] >= 0x9C
        if at + 2 < stop and text[at + 1] == 0x80 and (is_general or text[at] == 0xE3):
            return 1
    return 0
