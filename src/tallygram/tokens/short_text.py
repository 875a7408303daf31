"""Tokenising one short text in microseconds, where building a vocabulary would take a millisecond.

This serves settings that remove and rewrite no word (`TokenSettings.only_folds`), and gives the tokeniser's own
tokens: it runs the same scanner, and then the same splitting and folding. `ShortTextScanner` is the way in from Python.
A kernel cannot call `forms.fold`, so it uses `scan_folded`, which folds by a table that `learn_folds` fills from that.
"""

import re
import threading
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Bytes, Ids, Ints
from tallygram.core.compiling.kernels import inline, kernel, store_u64
from tallygram.core.compiling.steady_kernels import steady
from tallygram.core.orthography import APOSTROPHES, UNSPACED_SCRIPTS
from tallygram.core.strings import Strings, substrings
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning.character_tables import decode
from tallygram.tokens.scanning.scan_rules import ScanRules, scan_rules
from tallygram.tokens.scanning.scanner import SENTENCE, TOUCH, scan
from tallygram.tokens.scanning.spaced import blank_of, scan_spaced
from tallygram.tokens.spellings import forms

_MOST_CHARACTERS = 20_000
_HAS_APOSTROPHE = re.compile(f"[{APOSTROPHES}]").search
# A character's entry in the table of folds is its folded bytes, with their number above them; or one of these.
_NOT_MET, _IRREGULAR = range(2)
_SIZE_SHIFT = 32


class ShortTokens(NamedTuple):
    written: str
    """Each token as it stands in the text, followed by a NUL. One more NUL stands before each sentence."""
    folded: str
    """The same, with each token spelled as in a vocabulary."""
    breaks: Bytes
    """What stands before each token. The scanner's next call overwrites it."""
    reaches_end: bool
    """Whether the last token ends where the text does."""


class ShortTextScanner(threading.local):
    """Each thread has its own buffers."""

    def __init__(self, settings: TokenSettings) -> None:
        self._settings, self._rules, self._only_folds = settings, scan_rules(settings), settings.only_folds
        self._cuts_at_apostrophes = forms.cuts_at_apostrophes(settings)
        # This takes milliseconds to compile, which importing the module should not cost.
        self._has_unspaced = re.compile(f"[{UNSPACED_SCRIPTS}]").search
        self._scan, self._scan_spaced = steady(scan), steady(scan_spaced)
        room = 4 * _MOST_CHARACTERS
        self._buffers = np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room, np.uint8)
        self._bounds, self._wrapped = np.zeros(2, np.int64), np.zeros(1, np.bool_)

    def __call__(self, text: str, is_wrapped: bool = False) -> ShortTokens | None:
        """``None`` if there is no token, or if the text or the settings need the whole tokeniser."""
        if not self._only_folds or len(text) > _MOST_CHARACTERS:
            return None
        settings, (starts, ends, breaks) = self._settings, self._buffers
        data = np.frombuffer(text.encode(errors="replace"), np.uint8)
        size = len(data)
        self._bounds[1], self._wrapped[0] = size, is_wrapped
        if settings.pretokenized:
            blank = ord("\v" if settings.vertical_tabs else " ")
            count, _ = self._scan_spaced(data, self._bounds, 0, size, blank, starts, ends, breaks)
        else:
            count, _ = self._scan(data, self._bounds, self._wrapped, 0, size, self._rules, starts, ends, breaks)
        if not count:
            return None
        reaches_end = ends.item(count - 1) == size
        if (self._cuts_at_apostrophes and _HAS_APOSTROPHE(text)) or (not text.isascii() and self._has_unspaced(text)):
            words, breaks, _ = split_spans(data, starts[:count], ends[:count], breaks[:count], settings)
            bounds = words.offsets.astype(np.uint32)
            data, starts, ends, count = words.data, bounds[:-1], bounds[1:], len(words)
        joined = np.empty(size + 2 * count, np.uint8)
        written = joined[: _join(data, starts, ends, breaks, count, joined)].tobytes().decode()
        folded = forms.fold(written, settings)
        # The tokeniser drops a token that folds to nothing, such as a lone Arabic filler.
        if not written.isascii() and ("\0\0\0" in folded or folded.count("\0\0") > written.count("\0\0")):
            return None
        return ShortTokens(written, folded, breaks[:count], reaches_end)


def split_spans(
    text: Bytes, starts: Ids, ends: Ids, breaks: Bytes, settings: TokenSettings
) -> tuple[Strings, Bytes, Ints]:
    """The words that `forms.split` makes of the scanner's spans, their breaks, and the bounds of each span's words."""
    spans = substrings(text, starts, ends)
    words = forms.split(spans, settings)
    firsts = np.searchsorted(words.offsets, spans.offsets)
    word_breaks = np.full(len(words), TOUCH, np.uint8)
    word_breaks[firsts[:-1]] = breaks
    return words, word_breaks, firsts


@steady
@kernel
def _join(text: Bytes, starts: Ids, ends: Ids, breaks: Bytes, count: int, joined: Bytes) -> int:
    # Writes `ShortTokens.written`, and returns its size.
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


def learn_folds(folds: Ints, text: str, settings: TokenSettings) -> bool:
    """Enter the text's characters in a table by code point, which starts as zeros. Returns whether any was new."""
    new = [character for character in set(text) if folds[ord(character)] == _NOT_MET]
    for character in new:
        folded = forms.fold_alone(character, settings) if character.isprintable() else None
        raw = (folded or "").encode()
        is_simple = 0 < len(raw) <= 4
        folds[ord(character)] = len(raw) << _SIZE_SHIFT | int.from_bytes(raw, "little") if is_simple else _IRREGULAR
    return bool(new)


@inline
def scan_folded(
    text: Bytes, bounds: Ints, rules: ScanRules, is_spaced: bool, folds: Ints,
    folded: Bytes, moved: Ids, starts: Ids, ends: Ids, breaks: Bytes,
) -> int:  # fmt: skip
    """Fold the text up to ``bounds[1]`` into ``folded``, and find its tokens there. ``bounds[0]`` is zero.

    Returns their number, or -1 at a character that is not in ``folds`` or whose fold depends on its neighbours.
    ``moved`` is room to note where each character went.
    """
    at = length = int(bounds[0])
    size = bounds[1]
    while at < size:
        moved[np.uint64(at)] = length
        code, at = decode(text, at, size)
        entry = folds[np.uint64(code)]
        if entry <= _IRREGULAR:
            return -1
        store_u64(folded, length, np.uint64(entry))
        length += entry >> _SIZE_SHIFT
    moved[size] = length
    # Sentence ends depend on capitals, so it is the unfolded text that is scanned.
    if is_spaced:
        count = scan_spaced(text, bounds, bounds[0], size, blank_of(rules), starts, ends, breaks)[0]
    else:
        not_wrapped = bounds[:1].view(np.bool_)[:1]
        count = scan(text, bounds, not_wrapped, bounds[0], size, rules, starts, ends, breaks)[0]
    for index in range(count):
        starts[index], ends[index] = moved[starts[index]], moved[ends[index]]
    return count
