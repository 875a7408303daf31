"""Putting a suggestion into the text: its capitals, what it replaces and the spaces around it."""

import re
from typing import NamedTuple

from tallygram.lm.typed_text import is_unspaced
from tallygram.tokens.settings import TokenSettings

CLOSING_KEYS = ".,;:!?%)]}'\u2019\u201d\u2026\u00bb\n"
"""Typed straight after an accepted word, each of these takes the place of the space that came with it."""

# A word touches what opens, joins or is elided before it. A straight quote opens only after a space or a bracket.
_TOUCHES = re.compile(
    r"""(?:[\s(\[{/@#$_*\u201c\u2018\u201e\u00ab\u00bf\u00a1\u2013\u2014-]|\w['\u2019]|(?<![^\s(\[])["']|^)\Z"""
)
_REST_OF_WORD = re.compile(r"(?:['\u2019-]?[^\W_][\u0300-\u036f\u0900-\u0963\u0980-\u0dff]*)*")
_CLITIC = re.compile(r"(?i)(?:n't|'(?:s|m|d|re|ve|ll))\Z")


class Edit(NamedTuple):
    """Take ``before`` and ``after`` away from the two sides of the cursor, and type ``insertion``."""

    before: str
    insertion: str
    after: str


def capitalised(word: str, settings: TokenSettings) -> str:
    """A word with capitals of its own, such as iPhone, keeps them."""
    if not word.islower():
        return word
    return ("\u0130" if word[0] == "i" and settings.dotless_i else word[0].title()) + word[1:]


def as_typed(word: str, written: str, settings: TokenSettings) -> str:
    if len(written) > 1 and written.isupper() and written[1].isalpha():
        return (word.replace("i", "\u0130") if settings.dotless_i else word).upper()
    return capitalised(word, settings) if written[0].isupper() else word


def edit_for(word: str, replaced: str, text: str, following: str, settings: TokenSettings) -> Edit:
    if settings.unit != "word" or is_unspaced(word[0]):
        return Edit(replaced, word, "")
    before, lead = text[: len(text) - len(replaced)], ""
    if _CLITIC.match(word) and not settings.pretokenized:
        replaced = text[len(before.rstrip(" ")) :]
    elif not replaced and not _TOUCHES.search(before[-2:]) and not is_unspaced(before[-1]):
        lead = " "
    rest = _REST_OF_WORD.match(following)[0] if replaced.strip() else ""  # type: ignore[index]
    next_key = following[len(rest) : len(rest) + 1]
    if (next_key and next_key in CLOSING_KEYS + '"') or (word[-1] == "'" and not settings.pretokenized):
        return Edit(replaced, lead + word, rest)
    return Edit(replaced, f"{lead}{word} ", rest + " " * (next_key == " "))
