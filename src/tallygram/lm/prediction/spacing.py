"""Putting a suggestion into the text: its capitals, what it replaces and the spaces around it."""

import re
from typing import NamedTuple

from tallygram.core.orthography import CLITIC_PATTERN, UNSPACED_SCRIPTS
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.typed_text import is_unspaced
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings import forms

JOINING_KEYS = "'\u2019-/\u2013\u2014\n"
"""The closing keys after which the text goes on with no space."""
# After the Latin marks come the dandas, and the stops of Arabic, Urdu, Armenian and Ethiopic.
_CLOSING_KEYS = JOINING_KEYS + ".,;:!?%)]}\u201d\u2026\u0964\u0965\u060c\u061b\u061f\u06d4\u0589\u1362\u1363"
# The marks that may close each quotation mark. What opens in English or French closes in German.
_CLOSED_BY = {
    '"': '"', "'": "'", "\u201c": "\u201d", "\u2018": "\u2019", "\u201e": "\u201c\u201d", "\u201a": "\u2018\u2019",
    "\u00ab": "\u00bb", "\u00bb": "\u00ab\u00bb", "\u201d": "\u201d", "\u2019": "\u2019",
}  # fmt: skip
_QUOTATION_MARK = re.compile(rf"[{''.join(_CLOSED_BY)}](?<!\w['\u2019](?=\w))")
# No space goes before a word that follows a space, an opening mark, a joining mark or an elision such as l'.
_TOUCHES = re.compile(r"(?:[\s(\[{/@#$_*\u00bf\u00a1\u2013\u2014-]|\w['\u2019]|^)\Z")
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
    if not letters:
        return ""
    settings, known = model.settings.rules_only(), model.words.index
    # What is joined on, as in "ho|tel's" or "ho|tel-keeper", stays unless the suggestion has it too.
    for rest in (letters, _JOINED_ON.sub("", letters)):
        suggested, start, end = (forms.fold(text, settings) for text in (word, typed, rest))
        is_spelled = suggested.startswith(start + end) or suggested[len(start) :].endswith(end)
        if is_spelled or (rest[:1].isalpha() and start + end in known and end not in known):
            return rest
    return ""


def _awaited_quotes(text: str) -> list[str]:
    """For each quotation that is still open in the last line, the marks that would close it."""
    line, awaited = text.rpartition("\n")[2], list[str]()
    for mark in _QUOTATION_MARK.finditer(line):
        if awaited and mark[0] in awaited[-1]:
            awaited.pop()
        elif not line[mark.start() - 1 : mark.start()].isalnum():
            awaited.append(_CLOSED_BY[mark[0]])
    return awaited


def _quotes_opened(text: str) -> int:
    """1 if the last character opens a quotation, -1 if it closes one, and otherwise 0."""
    return len(_awaited_quotes(text)) - len(_awaited_quotes(text[:-1])) if text[-1:] in _CLOSED_BY else 0


def closing_keys(text: str) -> str:
    """The marks that touch a word at the end of ``text``, and so take the place of the space that came with it."""
    quotes = "".join(_awaited_quotes(text))
    # French sets a space inside its guillemets.
    return _CLOSING_KEYS + (quotes.replace("\u00bb", "") if "\u00ab " in text else quotes)


def _needs_space(text: str) -> bool:
    if opened := _quotes_opened(text):
        return opened < 0
    return not _TOUCHES.search(text[-2:]) and not is_unspaced(text[-1])


def edit_for(word: str, replaced: str, text: str, following: str, model: NgramModel) -> Edit:
    settings = model.settings
    if settings.unit != "word" or is_unspaced(word[0]):
        return Edit(replaced, word, "")
    before, lead = text[: len(text) - len(replaced)], ""
    if _IS_CLITIC(word) and not settings.pretokenized:
        replaced = text[len(before.rstrip(" ")) :]
    elif not replaced and _needs_space(before):
        lead = " "
    elif len(word) <= len(replaced) and word[-1].isalnum() and _quotes_opened(text) < 0:
        # The closing mark of 'hotel' has been read as an apostrophe, and so as part of the word.
        word += text[-1]
    rest = _rest_of_word(word, replaced, following, model) if replaced.strip() else ""
    next_key = following[len(rest) : len(rest) + 1]
    is_touched = next_key and (next_key in closing_keys(text) or _IS_WIDE_MARK(next_key) or is_unspaced(next_key))
    if is_touched or (word[-1] == "'" and not settings.pretokenized and not _quotes_opened(before + word)):
        return Edit(replaced, lead + word, rest)
    return Edit(replaced, f"{lead}{word} ", rest + " " * (next_key == " "))
