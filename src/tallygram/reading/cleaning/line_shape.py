"""Telling hard-wrapped prose from text with one message or paragraph a line.

Wrapping is greedy: a line is broken when its next word would pass the margin. So each single line break is measured,
and the margin is taken to be the width that nine lines in ten keep within. A line is *tight* if it is within the
margin but its next word would have brought it close to that or past it. It *runs on* if it is nearly that long, ends
no sentence, and is not followed by a capital.

A text with many lines is wrapped if most are tight and half end no sentence; or if it has punctuation, half its lines
are tight, and 40% of its characters are in lines that run on. A few lines always have a widest, so they must also
look like sentences in a narrow column. Widths are in characters, and a long text is judged on a sample of windows.
"""

import numpy as np

from tallygram.core.arrays import Bools, Bytes, Ints
from tallygram.core.compiling.kernels import inline, kernel
from tallygram.core.strings import Strings

_WIDEST_WRAP = 200
_NARROWEST_USUAL_WRAP = 40
_ENOUGH_LINES = 8
# A long text is judged on this many evenly spread windows.
_WINDOWS = 16
_WINDOW_BYTES = 1024
_MOST_LINES = _WINDOWS * _WINDOW_BYTES
# What is measured of each line break: the columns of `breaks`.
_WIDTH, _WIDTH_WITH_NEXT_WORD, _IS_UNENDED, _NO_CAPITAL_FOLLOWS = range(4)

_LF, _SPACE = b"\n "
_CLOSERS, _STOPS = tuple(b"\"')"), tuple(b".!?")
# Characters beyond ASCII are compared as the number that their UTF-8 bytes make.
_FIRST_CURLY_QUOTE, _LAST_CURLY_QUOTE = (int.from_bytes(mark.encode()) for mark in "‘”")
_THREE_BYTE_STOPS, _TWO_BYTE_STOPS = (
    tuple(int.from_bytes(s.encode()) for s in stops) for stops in ("。！？．…।", "؟۔")
)
_TWO_BYTE_CAPITALS = tuple((int.from_bytes(a.encode()), int.from_bytes(z.encode())) for a, z in ("ÀÞ", "ΆΩ", "ЀЯ"))
_THREE_BYTE_LEAD = 0xE0


def is_wrapped(texts: Strings) -> Bools:
    """For each text, whether its single line breaks are only wraps."""
    wrapped = np.zeros(len(texts), np.bool_)
    breaks, widths = np.empty((_MOST_LINES, 4), np.int64), np.empty(_WIDEST_WRAP + 2, np.int64)
    _judge(texts.data, texts.offsets, breaks, widths, wrapped)
    return wrapped


@inline
def _starts_character(byte: int) -> int:
    # In UTF-8, every byte of a character but the first is 10xxxxxx.
    return int(byte & 0xC0 != 0x80)


@inline
def _ends_sentence(text: Bytes, start: int, end: int) -> bool:
    # Whether a full stop or the like stands before `end`, looking past spaces, closing brackets and quotation marks.
    while end > start:
        byte = text[end - 1]
        if byte <= _SPACE or byte in _CLOSERS:
            end -= 1
        elif byte < 0x80 or end - start < 3:
            return bool(byte in _STOPS)
        else:
            last = text[end - 3] << 16 | text[end - 2] << 8 | byte
            if not _FIRST_CURLY_QUOTE <= last <= _LAST_CURLY_QUOTE:
                return bool(last in _THREE_BYTE_STOPS or last & 0xFFFF in _TWO_BYTE_STOPS)
            end -= 3
    return False


@inline
def _starts_capital(text: Bytes, at: int, end: int) -> bool:
    # Only Latin, Greek and Cyrillic capitals are known.
    pair = text[at] << 8 | (text[at + 1] if at + 1 < end else 0)
    is_capital = ord("A") <= text[at] <= ord("Z")
    for first, last in _TWO_BYTE_CAPITALS:
        is_capital |= first <= pair <= last
    return bool(is_capital)


@inline
def _measure_breaks(text: Bytes, at: int, stop: int, end: int, breaks: Ints, count: int) -> int:
    # Adds a row to the `count` that `breaks` has for each line from `at` to `stop`, unless it or the next is blank.
    # `at` is the start of a line, and `end` is the end of the text. Returns the new count.
    while at < stop:
        start, width = at, 0
        while at < end and text[at] != _LF and width <= _WIDEST_WRAP:
            width += _starts_character(text[at])
            at += 1
        while at < stop and text[at] != _LF:
            at += 1
        line_end = at
        at += 1
        first = at
        while first < end and text[first] != _LF and text[first] <= _SPACE:
            first += 1
        if first >= end or text[first] == _LF or width <= 1 or count == _MOST_LINES:
            continue
        word = 0
        for index in range(first, min(first + 24, end)):
            if text[index] <= _SPACE:
                break
            word += _starts_character(text[index])
        breaks[count, _WIDTH] = width
        breaks[count, _WIDTH_WITH_NEXT_WORD] = width + 1 + word
        breaks[count, _IS_UNENDED] = not _ends_sentence(text, start, line_end)
        breaks[count, _NO_CAPITAL_FOLLOWS] = not _starts_capital(text, first, end)
        count += 1
    return count


@inline
def _survey(text: Bytes, start: int, end: int) -> tuple[int, bool]:
    # The longest line, and whether a sentence ends inside a line.
    longest, width, has_inner_stop = 0, 0, False
    for at in range(start, end):
        if width and text[at] != _LF and (text[at] == _SPACE or text[at] >= _THREE_BYTE_LEAD):
            has_inner_stop |= _ends_sentence(text, max(at - 3, start), at)
        width = 0 if text[at] == _LF else width + _starts_character(text[at])
        longest = max(longest, width)
    return longest, has_inner_stop


@kernel
def _judge(text: Bytes, offsets: Ints, breaks: Ints, widths: Ints, wrapped: Bools) -> None:
    for index in range(len(wrapped)):
        start, end = offsets[index], offsets[index + 1]
        windows = 1 if end - start <= _MOST_LINES else _WINDOWS
        count, punctuated = int(np.int64(0)), False
        for window in range(windows):
            at = start + (end - start) * window // windows
            stop = end if windows == 1 else at + _WINDOW_BYTES
            while window and at < stop and text[at - 1] != _LF:
                at += 1
            count = _measure_breaks(text, at, stop, end, breaks, count)
            while count and not punctuated and at < stop:
                at += 1
                punctuated = _ends_sentence(text, max(at - 3, start), at)
        if not count:
            continue
        for width in range(len(widths)):
            widths[width] = 0
        for row in range(count):
            widths[breaks[row, _WIDTH]] += 1
        margin, within = 0, 0
        while within * 10 < count * 9:
            margin += 1
            within += widths[margin]
        total, running_on, unended, tight = 0, 0, 0, 0
        for row in range(count):
            width, reach = breaks[row, _WIDTH], breaks[row, _WIDTH_WITH_NEXT_WORD]
            total += width
            if breaks[row, _IS_UNENDED] and breaks[row, _NO_CAPITAL_FOLLOWS] and reach * 10 > margin * 8:
                running_on += width
            unended += breaks[row, _IS_UNENDED]
            tight += reach * 10 > margin * 9 and width <= margin + 4
        usual = margin >= _NARROWEST_USUAL_WRAP
        filled = usual and tight * 10 >= count * 8 and unended * 10 >= count * 5
        prose = punctuated and (usual or not ord("a") <= text[start] <= ord("z"))
        if count >= _ENOUGH_LINES or windows > 1:
            # Lines that are filled to the margin are evidence enough. Ragged ones must also read as prose.
            is_ragged_prose = prose and running_on * 10 >= total * 4 and tight * 2 >= count
            verdict = (filled and count >= _ENOUGH_LINES) or is_ragged_prose
        else:
            longest, has_inner_stop = _survey(text, start, end)
            if usual:
                ended = _ends_sentence(text, start, end) or running_on == total
                is_column = tight * 4 >= count * 3 and longest <= min(margin + 12, 100)
                verdict = prose and ended and is_column and unended * 2 >= count
            else:
                verdict = prose and running_on == total and (count == 1 or has_inner_stop) and longest <= 2 * margin
        wrapped[index] = margin <= _WIDEST_WRAP and verdict
