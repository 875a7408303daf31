"""Undoing the line ends of printed pages: joining wrapped lines, and the words that were broken at them."""

import re
from collections.abc import Sequence
from itertools import pairwise, starmap

from tallygram.core.orthography import CHINESE_AND_JAPANESE, FULL_WIDTH_FORMS

BROKEN = "\ufffe"
"""Stands for a hyphen at the end of a line. PDFium marks it so, and no text holds it."""

# Thai and its neighbours are left out, since they do put spaces between phrases.
_UNSPACED = CHINESE_AND_JAPANESE + FULL_WIDTH_FORMS
_SPACE_IN_UNSPACED = re.compile(f" (?<=[{_UNSPACED}] )(?=[{_UNSPACED}])")
_LONGEST_WORD = 40
_WORD = re.compile(r"\w*")
_HYPHENS = "-\u2010\xad"
_STOPS = ".!?:。！？："
_NARROWEST_COLUMN = 30
_FULL_SHARE = 0.75


def unwrap(lines: Sequence[str], following: str) -> list[str]:
    """Each of a page's lines with what follows it: a space, a paragraph's end or a broken word's mark.

    A paragraph ends at a line that falls short of the usual width or comes before a heading, unless a small
    letter follows.
    ``following`` is the next page's first line.
    """
    widths = sorted(len(line.encode()) for line in lines if line)
    full = _FULL_SHARE * max(widths[len(widths) * 3 // 4], _NARROWEST_COLUMN)
    return [_ended(line, after, full) for line, after in zip(lines, [*lines[1:], following], strict=True) if line]


def _ended(line: str, after: str, full: float) -> str:
    if line[-1] in _HYPHENS and line[-2:-1].isalpha() and after[:1].isalpha():
        return line[:-1] + BROKEN
    is_heading_next = line[-1] in _STOPS and len(after.encode()) < full / 2 and after[-1:] not in _STOPS
    is_wrap = after and (after[0].islower() or (len(line.encode()) >= full and not is_heading_next))
    return line + (" " if is_wrap else "\n\n")


def mend_words(text: str) -> str:
    """Close up broken words. The hyphen stays before a capital, and in a word that has one elsewhere in the text."""
    if BROKEN not in text:
        return text
    pieces, parts = text.split(BROKEN), text.split("-")
    # Most hyphens are in other words, as the next two characters show.
    starts = {_first_word(piece[:2]) for piece in pieces[1:]}
    near = (pair for pair in pairwise(parts) if pair[1][:2].lower() in starts or pair[1][:1].lower() in starts)
    compounds = set(starmap(_around, near))
    joined = pieces[:1]
    for before, after in pairwise(pieces):
        is_compound = (after[:1].isupper() and before[-1:].islower()) or _around(before, after) in compounds
        joined += ["-" * is_compound, after]
    return "".join(joined)


def _around(before: str, after: str) -> tuple[str, str]:
    """The word that ends ``before``, backwards, and the one that starts ``after``."""
    return _first_word(before[:-_LONGEST_WORD:-1]), _first_word(after)


def _first_word(text: str) -> str:
    return _WORD.match(text)[0].lower()  # type: ignore[index]


def joined_surrogates(text: str) -> str:
    """Several formats spell an emoji as its two halves in UTF-16. A lone half is no text."""
    return text if text.isascii() else text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def close_up_unspaced(text: str) -> str:
    """Drop the spaces that wrapping and justifying put between Chinese or Japanese characters."""
    return text if text.isascii() else _SPACE_IN_UNSPACED.sub("", text)
