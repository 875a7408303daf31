"""Telling hard-wrapped prose from text with one message or paragraph a line.

A line break looks like a wrap when the line is nearly as wide as the widest, does not end a
sentence, and is not followed by a capital. Prose is wrapped when enough of its text is in such lines.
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


def is_wrapped(texts: Strings) -> Bools:
    """For each text, whether its single line breaks are only wraps."""
    wrapped = np.zeros(len(texts), np.bool_)
    _judge(
        texts.data,
        texts.offsets,
        np.empty((_MOST_LINES, 4), np.int64),
        np.empty(_WIDEST_WRAP + 2, np.int64),
        wrapped,
    )
    return wrapped


@inline
def _ends_sentence(text: Bytes, start: int, end: int) -> bool:
    # Steps back over spaces, closing brackets and quotation marks (U+2018 to U+201D among them).
    while end > start:
        byte = text[end - 1]
        if byte <= 32 or byte == 34 or byte == 39 or byte == 41:
            end -= 1
        elif end - start >= 3 and text[end - 3] == 0xE2 and text[end - 2] == 0x80 and 0x98 <= byte <= 0x9D:
            end -= 3
        elif byte < 128 or end - start < 3:
            return bool(byte == 46 or byte == 33 or byte == 63)
        else:
            last = text[end - 3] << 16 | text[end - 2] << 8 | byte
            # In UTF-8: the ellipsis, the danda, the CJK stops, and the Arabic question mark and stop.
            cjk = last == 0xE38082 or last == 0xEFBC81 or last == 0xEFBC9F or last == 0xEFBC8E
            return bool(
                cjk or last == 0xE280A6 or last == 0xE0A5A4 or last & 0xFFFF == 0xD89F or last & 0xFFFF == 0xDB94
            )
    return False


@inline
def _starts_capital(text: Bytes, at: int, end: int) -> bool:
    # Latin, Greek and Cyrillic capitals, in UTF-8.
    pair = text[at] << 8 | (text[at + 1] if at + 1 < end else 0)
    return bool(
        65 <= text[at] <= 90 or 0xC380 <= pair <= 0xC39E or 0xCE86 <= pair <= 0xCEA9 or 0xD080 <= pair <= 0xD0AF
    )


@inline
def _measure_breaks(text: Bytes, at: int, stop: int, end: int, breaks: Ints, count: int) -> int:
    # Adds a row for each single line break: the line's width, its width with the next word, and
    # whether its sentence is open, and whether the next line starts without a capital.
    # `at` is the start of a line.
    while at < stop:
        start, width = at, 0
        while at < end and text[at] != 10 and width <= _WIDEST_WRAP:
            width += int(text[at] & 0xC0 != 0x80)
            at += 1
        while at < stop and text[at] != 10:
            at += 1
        line_end = at
        at += 1
        first = at
        while first < end and text[first] != 10 and text[first] <= 32:
            first += 1
        if first >= end or text[first] == 10 or width <= 1 or count == _MOST_LINES:
            continue
        word = 0
        for index in range(first, min(first + 24, end)):
            if text[index] <= 32:
                break
            word += int(text[index] & 0xC0 != 0x80)
        breaks[count, 0] = width
        breaks[count, 1] = width + 1 + word
        breaks[count, 2] = not _ends_sentence(text, start, line_end)
        breaks[count, 3] = not _starts_capital(text, first, end)
        count += 1
    return count


@inline
def _survey(text: Bytes, start: int, end: int) -> tuple[int, bool]:
    # The longest line, and whether a sentence ends inside a line.
    longest, width, has_inner_stop = 0, 0, False
    for at in range(start, end):
        if width and text[at] != 10 and (text[at] == 32 or text[at] >= 0xE0):
            has_inner_stop |= _ends_sentence(text, max(at - 3, start), at)
        width = 0 if text[at] == 10 else width + int(text[at] & 0xC0 != 0x80)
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
            while window and at < stop and text[at - 1] != 10:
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
            widths[breaks[row, 0]] += 1
        # The margin is the width that nine lines in ten keep within.
        margin, within = 0, 0
        while within * 10 < count * 9:
            margin += 1
            within += widths[margin]
        total, running_on, unended, tight = 0, 0, 0, 0
        for row in range(count):
            total += breaks[row, 0]
            running_on += breaks[row, 0] * breaks[row, 2] * breaks[row, 3] * (breaks[row, 1] * 10 > margin * 8)
            unended += breaks[row, 2]
            tight += (breaks[row, 1] * 10 > margin * 9) * (breaks[row, 0] <= margin + 4)
        usual = margin >= _NARROWEST_USUAL_WRAP
        filled = usual and tight * 10 >= count * 8 and unended * 10 >= count * 5
        prose = punctuated and (usual or not 97 <= text[start] <= 122)
        if count >= _ENOUGH_LINES or windows > 1:
            # Filled lines have no need of punctuation or lower case; ragged ones have.
            verdict = (filled and count >= _ENOUGH_LINES) or (
                prose and running_on * 10 >= total * 4 and tight * 2 >= count
            )
        else:
            # Any few lines have a widest, so they must also look like sentences in a narrow column.
            longest, has_inner_stop = _survey(text, start, end)
            if usual:
                ended = _ends_sentence(text, start, end) or running_on == total
                verdict = (
                    prose
                    and ended
                    and tight * 4 >= count * 3
                    and unended * 2 >= count
                    and longest <= min(margin + 12, 100)
                )
            else:
                verdict = prose and running_on == total and (count == 1 or has_inner_stop) and longest <= 2 * margin
        wrapped[index] = margin <= _WIDEST_WRAP and verdict
