"""A PDF page's lines, rebuilt from where its glyphs stand, for the scripts that PDFium's own text gets wrong.

PDFium turns some right-to-left words round and not others, differently in each release. In the scripts of India and
South-East Asia it puts spaces inside words, and repeats a syllable for each of its glyphs.
"""

import ctypes
import math
import re
import unicodedata
from bisect import bisect
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise
from typing import Any

from pypdfium2 import PdfMatrix, PdfObject, PdfPage, PdfTextPage, raw

from tallygram.reading.formats.line_ends import joined_surrogates
from tallygram.reading.formats.pdf_notes import takes_power

COMPLEX_SCRIPT = re.compile("[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]")
"""Finds a letter of Hebrew, Arabic, Devanagari, Thai or one of their neighbours."""

# Distances, as shares of the font's size.
_NO_WIDTH, _SIDE_BEARING, _SHADOW, _WORD_GAP, _RAISED, _NEXT_LINE = 0.001, 0.05, 0.1, 0.15, 0.2, 0.7
# A line is matched as one letter for each glyph: Right-to-left, Left-to-right, Number, or a separator of digits.
_DIRECTIONS = {"R": "R", "AL": "R", "L": "L", "EN": "N", "AN": "N", "CS": ",", "ES": ","}
_LEFT_TO_RIGHT_RUN = re.compile("L(?:[^R]*L)?(?:[ ,]?N)*|N(?:,?N)*")
_RIGHT_TO_LEFT_RUN = re.compile("R(?:[^L]*R)?")
# Arabic's usual ligatures, which PDFium spells forwards or backwards depending on how the font names them.
_ARABIC_LIGATURE = re.compile("\u0644[\u0622\u0623\u0625\u0627]|\u0627?\u0644\u0644\u0647")
# Brackets that face away from their words. Right-to-left text draws each as the other, and only some files say so.
_MIRRORED = re.compile(r"(?<!\S)[)\]](?=\w)|(?<=\w)[(\[](?!\w)")
_MIRROR = str.maketrans("()[]", ")(][")
_HYPHEN_AT_LINE_END = 2
_RAISED_MARK = "\x03"
_RAISED_NUMBER = re.compile(rf"(?:{_RAISED_MARK}\d+)+")


@dataclass(slots=True)
class Glyph:
    """A letter, ligature or syllable. Its place is measured along and across the line, however that is turned."""

    text: str
    left: float
    right: float
    baseline: float
    size: float

    @property
    def is_mark(self) -> bool:
        return _is_mark(self.text)


def _is_mark(text: str) -> bool:
    return unicodedata.category(text[0]) == unicodedata.category(text[-1]) == "Mn"


def rebuilt_text(page: PdfPage, characters: PdfTextPage) -> str:
    lines: list[list[Glyph]] = []
    for glyph in _glyphs(page, characters):
        if lines and (glyph.is_mark or abs(glyph.baseline - lines[-1][0].baseline) < _NEXT_LINE * glyph.size):
            lines[-1].append(glyph)
        else:
            lines.append([glyph])
    return joined_surrogates("\r\n".join(map(_line_text, lines)))


def _glyphs(page: PdfPage, characters: PdfTextPage) -> Iterator[Glyph]:
    """In the order in which the page draws them."""
    indexes = defaultdict(list)
    for index in range(characters.count_chars()):
        if not raw.FPDFText_IsGenerated(characters.raw, index):
            indexes[_address(raw.FPDFText_GetTextObject(characters.raw, index))].append(index)
    for (_, spelling), runs in groupby(page.get_objects([raw.FPDF_PAGEOBJ_TEXT]), _actual_text):
        placed = [(run, *_placed(run)) for run in runs]
        if spelling:
            parts = [whole for _, whole, _ in placed]
            base = max(parts, key=lambda part: part.right - part.left)
            left, right = min(part.left for part in parts), max(part.right for part in parts)
            # Only the ink's end is known, and the next glyph starts a little after that.
            yield Glyph(spelling, left, right + _SIDE_BEARING * base.size, base.baseline, base.size)
            continue
        for run, whole, upright in placed:
            # PDFium passes over a run that is only a space.
            if whole.right - whole.left < _NO_WIDTH * whole.size:
                yield whole
            else:
                yield from _letters(characters, indexes[_address(run.raw)], whole, upright)


def _address(handle: Any) -> int | None:
    return ctypes.c_void_p.from_buffer(handle).value


def _actual_text(run: PdfObject) -> tuple[int | None, str]:
    """The span that a run of glyphs is in, if the file spells out its text, and that text."""
    for number in range(raw.FPDFPageObj_CountMarks(run.raw)):
        mark, size = raw.FPDFPageObj_GetMark(run.raw, number), ctypes.c_ulong()
        if raw.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", None, 0, size):
            buffer = (ctypes.c_ubyte * size.value)()
            raw.FPDFPageObjMark_GetParamBlobValue(mark, b"ActualText", buffer, size.value, size)
            text = bytes(buffer)
            return _address(mark), text.decode("utf-16" if text.startswith(b"\xfe\xff") else "latin-1", "replace")
    return None, ""


def _placed(run: PdfObject) -> tuple[Glyph, PdfMatrix]:
    """A blank that covers a run of glyphs, and the turn of the page that sets the run upright."""
    to_page, inner = PdfMatrix(), run
    while inner := inner.container:
        to_page = to_page.multiply(inner.get_matrix())
    matrix, font_size = run.get_matrix().multiply(to_page), ctypes.c_float()
    raw.FPDFTextObj_GetFontSize(run.raw, font_size)
    upright = PdfMatrix().rotate(math.atan2(matrix.b, matrix.a), rad=True)
    left, _, right, _ = to_page.multiply(upright).on_rect(*run.get_bounds())
    size = font_size.value * math.hypot(matrix.c, matrix.d)
    start, baseline = upright.on_point(matrix.e, matrix.f)
    return Glyph(" ", min(start, left), right, baseline, size), upright


def _letters(characters: PdfTextPage, indexes: list[int], run: Glyph, upright: PdfMatrix) -> Iterator[Glyph]:
    """The letters of a ligature share one box."""
    for box, group in groupby(indexes, lambda index: characters.get_charbox(index, loose=True)):
        alike = list(group)
        codes = (raw.FPDFText_GetUnicode(characters.raw, index) for index in alike)
        text = "".join("-" if code == _HYPHEN_AT_LINE_END else chr(code) for code in codes)
        if _direction(text) == "R" and not _ARABIC_LIGATURE.fullmatch(text):
            text = text[::-1]
        # A vowel sign takes no room, so only its ink shows which letter it is on.
        left, _, right, _ = upright.on_rect(*characters.get_charbox(alike[0]) if _is_mark(text) else box)
        yield Glyph(text, left, right, run.baseline, run.size)


def _direction(text: str) -> str:
    return next(filter(None, (_DIRECTIONS.get(unicodedata.bidirectional(letter)) for letter in text)), " ")


def _line_text(line: list[Glyph]) -> str:
    body = sorted(line, key=lambda glyph: glyph.baseline)[len(line) // 2]
    for glyph in line:
        if glyph.text.isdigit() and glyph.baseline > body.baseline + _RAISED * body.size and glyph.size < body.size:
            glyph.text = _RAISED_MARK + glyph.text
    has_right_to_left = any(_direction(glyph.text) == "R" for glyph in line)
    texts = list(_spaced(_left_to_right(line, marks_follow=not has_right_to_left)))
    text = "".join(_in_reading_order(texts) if has_right_to_left else texts)
    if has_right_to_left:
        text = _MIRRORED.sub(lambda bracket: bracket[0].translate(_MIRROR), text)
    # Unless it is a power, a small, raised number leads to a note.
    return _RAISED_NUMBER.sub(lambda found: found[0].replace(_RAISED_MARK, "") * takes_power(text, found.start()), text)


def _left_to_right(line: list[Glyph], *, marks_follow: bool) -> list[Glyph]:
    """The letters with their marks. In right-to-left text, a mark may be drawn before its letter or after it."""
    letters = sorted((glyph for glyph in line if not glyph.is_mark), key=_middle)
    # Bold type and shadows may be made by drawing each glyph twice.
    letters = letters[:1] + [
        glyph
        for before, glyph in pairwise(letters)
        if glyph.text != before.text or _middle(glyph) - _middle(before) > _SHADOW * glyph.size
    ]
    base = None
    for glyph in line if letters else ():
        if not glyph.is_mark:
            base = glyph
            continue
        if base is None or not marks_follow:
            at = bisect(letters, middle := _middle(glyph), key=_middle)
            base = min(letters[max(at - 1, 0) : at + 1], key=lambda near: max(near.left - middle, middle - near.right))
        if glyph.text not in base.text:
            base.text += glyph.text
    return letters


def _middle(glyph: Glyph) -> float:
    return (glyph.left + glyph.right) / 2


def _spaced(letters: list[Glyph]) -> Iterator[str]:
    """Some programs draw no spaces, and only leave gaps."""
    for before, glyph in pairwise(letters[:1] + letters):
        if glyph.left - before.right > _WORD_GAP * glyph.size:
            yield " "
        yield glyph.text


def _in_reading_order(texts: list[str]) -> list[str]:
    """Undo Unicode's bidirectional algorithm. Numbers and Latin words run forwards even in a right-to-left line."""
    directions = "".join(map(_direction, texts))
    spans = [run.span() for run in _RIGHT_TO_LEFT_RUN.finditer(directions)]
    for start, end in [(0, len(texts))] if directions.count("R") >= directions.count("L") else spans:
        for run in _LEFT_TO_RIGHT_RUN.finditer(directions, start, end):
            texts[run.start() : run.end()] = reversed(texts[run.start() : run.end()])
        texts[start:end] = reversed(texts[start:end])
    return texts
