"""Putting a suggestion into the text: its capitals, what it replaces and the spaces around it."""

import re
from typing import NamedTuple

from tallygram.core.orthography import CLITIC_PATTERN, UNSPACED_SCRIPTS
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.typed_text import is_unspaced
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms

CLOSING_KEYS = ".,;:!?%)]}'\u2019\u201d\u2026\u00bb\n"
"""Typed straight after an accepted word, each of these takes the place of the space that came with it."""

# No space goes before a word that follows a space, an opening mark, a joining mark or an elision such as l'.
# A straight quote counts as opening only after a space or a bracket.
_TOUCHES = re.compile(
    r"""(?:[\s(\[{/@#$_*\u201c\u2018\u201e\u00ab\u00bf\u00a1\u2013\u2014-]|\w['\u2019]|(?<![^\s(\[])["']|^)\Z"""
)
_LETTERS = re.compile(rf"(?:['\u2019-]?[^\W_{UNSPACED_SCRIPTS}][\u0300-\u036f\u0900-\u0963\u0980-\u0dff]*)*")
_JOINED_ON = re.compile(r"['\u2019-].*")
_IS_WIDE_MARK = re.compile("[\u3000-\u303f\uff01-\uff0f\uff1a-\uff1f]").match
_MOST_WRITTEN_FOR_ONE = 3
_IS_CLITIC = re.compile(CLITIC_PATTERN).fullmatch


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


def written_end(text: str, start: str, settings: TokenSettings) -> str:
    """The end of the text that folds to a word's ``start``. It may be longer, as a half-width kana with its mark is."""
    if text.endswith(start):
        return start
    ends = (text[-size:] for size in range(1, _MOST_WRITTEN_FOR_ONE * len(start) + 1))
    return next((end for end in ends if forms.fold(end, settings) == start), "")


def _rest_of_word(word: str, typed: str, following: str, model: NgramModel) -> str:
    """What follows the cursor, if it belongs to the word being typed and is not the next word.

    Either the suggestion spells it too, or it is no word alone but makes one with what was typed.
    """
    if (signs := word[len(typed) :]) and not any(map(str.isalnum, signs)) and following.startswith(signs):
        return signs
    letters = _LETTERS.match(following)[0]  # type: ignore[index]
    settings, known = model.settings.rules_only(), model.words.index
    # What is joined on, as in "ho|tel's" or "ho|tel-keeper", stays unless the suggestion has it too.
    for rest in (letters, _JOINED_ON.sub("", letters)):
        suggested, start, end = (forms.fold(text, settings) for text in (word, typed, rest))
        is_spelled = suggested.startswith(start + end) or suggested[len(start) :].endswith(end)
        if is_spelled or (rest[:1].isalpha() and start + end in known and end not in known):
            return rest
    return ""


def edit_for(word: str, replaced: str, text: str, following: str, model: NgramModel) -> Edit:
    settings = model.settings
    if settings.unit != "word" or is_unspaced(word[0]):
        return Edit(replaced, word, "")
    before, lead = text[: len(text) - len(replaced)], ""
    if _IS_CLITIC(word) and not settings.pretokenized:
        replaced = text[len(before.rstrip(" ")) :]
    elif not replaced and not _TOUCHES.search(before[-2:]) and not is_unspaced(before[-1]):
        lead = " "
    rest = _rest_of_word(word, replaced, following, model) if replaced.strip() else ""
    next_key = following[len(rest) : len(rest) + 1]
    is_touched = next_key and (next_key in CLOSING_KEYS + '"-' or _IS_WIDE_MARK(next_key) or is_unspaced(next_key))
    if is_touched or (word[-1] == "'" and not settings.pretokenized):
        return Edit(replaced, lead + word, rest)
    return Edit(replaced, f"{lead}{word} ", rest + " " * (next_key == " "))
