"""Reading text as a person types it: the finished tokens, and the word that is under way.

A letter is put after the text, and the result is tokenised as any other. The token that holds the letter
is the word under way, so the tokeniser's own rules say where it starts and whether it opens a sentence.
"""

import re
import threading
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Bytes, Ids
from tallygram.core.compiling.kernels import kernel
from tallygram.core.strings import Strings
from tallygram.lm.steady_kernels import steady
from tallygram.lm.storage.model_words import SENTENCE_START, sentence_break
from tallygram.reading.corpus import Corpus
from tallygram.sources.opening import tokenize
from tallygram.tokens.rules.languages import ELISION
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning import scanner
from tallygram.tokens.scanning.character_tables import MARK, UNSPACED, character_classes
from tallygram.tokens.scanning.scan_rules import scan_rules
from tallygram.tokens.scanning.scanner import SENTENCE
from tallygram.tokens.scanning.spaced import scan_spaced
from tallygram.tokens.spellings import forms

WINDOW_CHARACTERS = 1000
_NEXT_LETTER = "A"
_APOSTROPHE = re.compile("['\u2018\u2019\u02bc]").search
_SIGNED_NAME = re.compile(r"\w+(?:#|\+\+)").fullmatch
# A cheap first test: no script without spaces lies below Thai, or among the common punctuation and emoji.
UNSPACED_BLOCKS = "\u0e00-\u1dff\u2e80-\ufdff\uff00-\U0001efff\U00020000-\U0010ffff"
_MAY_BE_UNSPACED = re.compile(f"[{UNSPACED_BLOCKS}]").search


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
    return character >= "\u0e00" and character_classes()[ord(character)] == UNSPACED


def caseless(settings: TokenSettings) -> TokenSettings:
    """Settings that fold a word to the spelling by which people would call two words the same."""
    return settings.rules_only()


class TypingReader(threading.local):
    def __init__(self, settings: TokenSettings) -> None:
        self._settings = settings
        self._splits_clitics = settings.split_clitics or settings.primary_language in ELISION
        self._blank = ord("\v" if settings.vertical_tabs else " ")
        self._rules, self._scan, self._scan_spaced = scan_rules(settings), steady(scanner.scan), steady(scan_spaced)
        room = 4 * WINDOW_CHARACTERS + 8
        self._buffers = np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room, np.uint8)
        self._bounds, self._wrapped = np.zeros(2, np.int64), np.zeros(1, np.bool_)

    def read(self, text: str) -> Typed:
        text = text[-WINDOW_CHARACTERS:].replace("\r", "\n")
        if text[-1:] in ".!?\u2026" and text and self._settings.unit == "word" and not self._settings.pretokenized:
            text += " "
        elif text.endswith(("#", "+")) and self._settings.signed_names and (signed := self._signed_name(text)):
            return signed
        is_simple = self._settings.only_folds and not (self._splits_clitics and _APOSTROPHE(text))
        if is_simple and (text.isascii() or not _MAY_BE_UNSPACED(text)):
            return self._scanned(text)
        return self._tokenized(text)

    def _signed_name(self, text: str) -> Typed | None:
        """The sign of ``C#`` or ``C++`` belongs to the name only if no letter follows, so none is put there."""
        missing = "+" * (text[-1] == "+" and text[-2:] != "++")
        history, _, _, originals, _ = self.read(f"{text}{missing} ")
        if not (history and _SIGNED_NAME(history[-1]) and (text + missing).endswith(originals[-1])):
            return None
        prefix, written = history[-1].removesuffix(missing), originals[-1].removesuffix(missing)
        return Typed(history[:-1], prefix, written, originals[:-1])

    def _scanned(self, text: str) -> Typed:
        """For settings that only fold what the scanner finds, which is many times quicker than `tokenize`."""
        raw = (text + _NEXT_LETTER).encode(errors="replace")
        data = np.frombuffer(raw, np.uint8)
        self._bounds[1] = len(raw)
        if self._settings.pretokenized:
            count, _ = self._scan_spaced(data, self._bounds, 0, len(raw), self._blank, *self._buffers)
        else:
            count, _ = self._scan(data, self._bounds, self._wrapped, 0, len(raw), self._rules, *self._buffers)
        if not count or self._buffers[1][count - 1] != len(raw):
            return self._tokenized(text)  # The letter went into something that is no token, such as a link.
        joined = np.empty(len(raw) + 2 * count, np.uint8)
        size = _join(data, *self._buffers, count, joined)
        # The last two bytes are the added letter and a separator.
        written = joined[: size - 2].tobytes().decode()
        originals, history = written.split("\0"), forms.fold(written, self._settings).split("\0")
        return Typed(history, history.pop(), originals.pop(), originals)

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
    count = 0
    for size, character in enumerate(reversed(text), 1):
        if is_unspaced(character):
            count = size
        elif character_classes()[ord(character)] != MARK:
            break
    return count


@steady
@kernel
def _join(text: Bytes, starts: Ids, ends: Ids, breaks: Bytes, count: int, joined: Bytes) -> int:
    # Each token and then a NUL; a sentence starts with one more.
    size = 0
    for index in range(count):
        joined[size] = 0
        size += int(breaks[index] == SENTENCE)
        for at in range(starts[index], ends[index]):
            joined[size] = text[at]
            size += 1
        joined[size] = 0
        size += 1
    return size
