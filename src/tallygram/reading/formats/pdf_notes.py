"""The raised numbers that lead to a PDF's footnotes, which PDFium joins to their words."""

import ctypes
import math
import re

from pypdfium2 import PdfTextPage, raw

# A number, or a list of them, that follows a word or a stop or that starts a line. PDFium may give a raised number a
# line of its own. Starting with the digit lets the search skip ahead.
_NUMBER = re.compile(r"[0-9](?<![0-9 (\[/:_=-][0-9])[0-9]{0,2}(?:[,–-][0-9]{1,3})*(?![0-9])")
# A number, a unit or a lone letter. The range has the vowel signs that `\w` leaves out.
_QUANTITY = re.compile(r"(?:\d|(?<![^\W\d]|[\u0590-\u17ff])(?:[cdkm]m|[^\W\d]))\Z")
# How far such a number is raised, as shares of the line's height.
_LOWEST, _HIGHEST = 0.15, 0.6
_LARGEST_SHARE = 0.9


def without_note_marks(text: str, characters: PdfTextPage) -> str:
    """``text`` is PDFium's for these characters."""

    def rise(at: int, beside: int) -> float:
        """How far one character stands above another, as a share of that one's height."""
        baseline, height = _place(characters, beside)
        return (_place(characters, at)[0] - baseline) / height

    def is_raised(at: int, beside: int) -> bool:
        """A number in a table's cell may stand higher than its neighbour too, but is no smaller."""
        is_higher = _LOWEST < rise(at, beside) < _HIGHEST
        return is_higher and _place(characters, at)[1] < _LARGEST_SHARE * _place(characters, beside)[1]

    pieces: list[str] = []
    done = 0
    for number in _NUMBER.finditer(text):
        start, end = number.span()
        word_end = start - 2 * text.endswith("\r\n", 0, start)
        if word_end > done and is_raised(start, word_end - 1):
            is_line_whole = text.startswith("\r\n", end) and abs(rise(end + 2, word_end - 1)) < _LOWEST
            pieces += text[done:word_end], number[0] * takes_power(text, word_end), " " * is_line_whole
            done = end + 2 * is_line_whole
        elif word_end < start and text[end : end + 1].isalpha() and is_raised(start, end):
            # The note itself starts with its number.
            pieces.append(text[done:start])
            done = end
    return "".join([*pieces, text[done:]])


def takes_power(text: str, end: int) -> bool:
    """Whether a raised number after ``text[:end]`` is a power, and so part of its word."""
    return bool(_QUANTITY.search(text, max(end - 2, 0), end))


def _place(characters: PdfTextPage, at: int) -> tuple[float, float]:
    """The baseline and height of the character at this place in the text. One with no box has the height NaN."""
    index = raw.FPDFText_GetCharIndexFromTextIndex(characters.raw, at)
    x, y, box = ctypes.c_double(), ctypes.c_double(), raw.FS_RECTF()
    raw.FPDFText_GetCharOrigin(characters.raw, index, x, y)
    raw.FPDFText_GetLooseCharBox(characters.raw, index, box)
    return y.value, (box.top - box.bottom) or math.nan
