"""Reading text as a person types it: the finished tokens, and the word that is under way.

A letter is put after the text, and the result is tokenised as any other. The token that holds the letter
is the word under way, so the tokeniser's own rules say where it starts and whether it opens a sentence.
"""

import re
from typing import NamedTuple

from tallygram.core.strings import Strings
from tallygram.lm.storage.model_words import SENTENCE_START, sentence_break
from tallygram.reading.corpus import Corpus
from tallygram.sources.opening import tokenize
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning.character_tables import MARK, UNSPACED, character_classes
from tallygram.tokens.short_text import ShortTextScanner
from tallygram.tokens.spellings import forms

WINDOW_CHARACTERS = 1000
_NEXT_LETTER = "A"
_SIGNED_NAME = re.compile(r"\w+(?:#|\+\+)").fullmatch


class Typed(NamedTuple):
    history: list[str]
    """The finished tokens, with `SENTENCE_START` before each sentence."""
    prefix: str
    """The word under way, spelled as in a vocabulary; empty if the next word is wanted."""
    written: str
    """The prefix as it was typed."""
    originals: list[str]
    """The history as it was typed."""
    open_letters: int = 0
    """In a script without spaces, how many letters at the end of the history may be part of the word under way."""


def is_unspaced(character: str) -> bool:
    """Whether this is a letter of a script that puts no spaces between words."""
    return not character.isascii() and character_classes()[ord(character)] == UNSPACED


class TypingReader:
    def __init__(self, settings: TokenSettings) -> None:
        self._settings, self._scan = settings, ShortTextScanner(settings)

    def read(self, text: str) -> Typed:
        text = text[-WINDOW_CHARACTERS:].replace("\r", "\n")
        if text[-1:] in ".!?\u2026" and text and self._settings.unit == "word" and not self._settings.pretokenized:
            text += " "
        elif text.endswith(("#", "+")) and self._settings.signed_names and (signed := self._signed_name(text)):
            return signed
        found = self._scan(text + _NEXT_LETTER)
        # The added letter may have gone into something that is no token, such as a link.
        if found is None or not found.reaches_end:
            return self._tokenized(text)
        # The NUL before a sentence leaves an empty string, which is `SENTENCE_START`.
        originals, history = found.written.split("\0")[:-1], found.folded.split("\0")[:-2]
        written = originals.pop().removesuffix(_NEXT_LETTER)
        open_letters = 0 if written or text.isascii() else _open_letters(text)
        return Typed(history, forms.fold(written, self._settings), written, originals, open_letters)

    def _signed_name(self, text: str) -> Typed | None:
        """The sign of ``C#`` or ``C++`` belongs to the name only if no letter follows, so none is put there."""
        missing = "+" * (text[-1] == "+" and text[-2:] != "++")
        history, _, _, originals, _ = self.read(f"{text}{missing} ")
        if not (history and _SIGNED_NAME(history[-1]) and (text + missing).endswith(originals[-1])):
            return None
        prefix, written = history[-1].removesuffix(missing), originals[-1].removesuffix(missing)
        return Typed(history[:-1], prefix, written, originals[:-1])

    def _tokenized(self, text: str) -> Typed:
        settings = self._settings
        # A pattern may not match the letter, or may match more because of it.
        added = _NEXT_LETTER if settings.pattern is None else ""
        whole = Strings.from_texts([text + added])
        corpus = Corpus.from_texts([text + added], line_breaks="end")
        tokens = tokenize(corpus, settings.changed(sentence_pattern=None))
        spans, size = tokens.stream.spans.tolist(), len(whole.data)
        words = list(tokens.vocabulary)
        history, originals, written = [], [], ""
        for token, (start, end), before in zip(tokens.ids.tolist(), spans, tokens.breaks.tolist(), strict=True):
            if before >= sentence_break(settings):
                history.append(SENTENCE_START)
                originals.append(SENTENCE_START)
            if end == size and start < end and (added or settings.unit == "word"):
                written = whole.decode(start, end - len(added))
                break
            history.append(words[token])
            originals.append(whole.decode(start, end))
        if not history:
            history = originals = [SENTENCE_START]
        return Typed(history, forms.fold(written, settings), written, originals, 0 if written else _open_letters(text))


def _open_letters(text: str) -> int:
    """The length of the run of unspaced script, with its marks, that ends the text."""
    count = 0
    for size, character in enumerate(reversed(text), 1):
        if is_unspaced(character):
            count = size
        elif character_classes()[ord(character)] != MARK:
            break
    return count
