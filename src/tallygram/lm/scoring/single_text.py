"""Scoring one short text, or one word after a state, in microseconds.

The tokeniser's fixed cost is a millisecond, so ordinary text is scanned, folded, looked up and scored in one kernel.
"""

from __future__ import annotations

import threading
from functools import lru_cache, partial
from math import nan

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ids, Ints, Keys, read_only
from tallygram.core.compiling.kernels import kernel, version_for
from tallygram.core.errors import InputError, OptionError
from tallygram.core.interning import intern_spans
from tallygram.lm.ngram_model import NgramModel
from tallygram.lm.scoring.tokens import sum_of_logs, working_room
from tallygram.lm.storage.recurrence import PackedModel
from tallygram.lm.storage.trie import SIZE
from tallygram.reading.corpus import Corpus
from tallygram.sources.opening import tokenize
from tallygram.tokens.scanning import code_points as char
from tallygram.tokens.scanning import scanner
from tallygram.tokens.scanning.scan_rules import ScanRules, scan_rules
from tallygram.tokens.short_text import learn_folds, scan_folded
from tallygram.tokens.spellings import forms

State = tuple[int, ...]
"""The ids of the latest tokens."""

_MOST_BYTES = 1 << 13
_MOST_TOKENS = 3 * _MOST_BYTES + 8
# Offsets in the kernel's one block of memory. It holds the text, its folded form, the tokens' breaks, the text's two
# bounds, five rows of 32-bit numbers, and the probabilities that are found.
_FOLDED, _BREAKS, _BOUNDS, _ROWS = _MOST_BYTES + 64, 5 * _MOST_BYTES + 128, 6 * _MOST_BYTES + 128, 7 * _MOST_BYTES
_FOUND = _ROWS + 20 * _MOST_TOKENS
_MEMORY_BYTES = _FOUND + 8 * _MOST_TOKENS
_REMEMBERED_WORDS = 1 << 16
_BOS, _EOS = 1, 2


class TextScorer(threading.local):
    def __init__(self, model: NgramModel) -> None:
        self._words, self._packed, self._order = model.words, model.packed, model.order
        self._room = working_room()
        self._ids_of = lru_cache(_REMEMBERED_WORDS)(self._tokens_of)
        self._folds = np.zeros(0x110000, np.int64)
        # Each array adds to the cost of a call, so the kernel carves its own out of one. Text is read-only.
        memory, settings = np.zeros(_MEMORY_BYTES, np.uint8), model.settings
        table, most_bytes = model.words.vocabulary.interner.arrays, _MOST_BYTES if settings.only_folds else -1
        fixed = model.packed, scan_rules(settings), settings.pretokenized, table, self._folds, self._room
        arguments = *fixed, memory, read_only(memory[:])
        score, buffer = partial(version_for(_score_text, *arguments, 0, 0), *arguments), memory.data

        def quickly(text: str, bos: bool, eos: bool) -> float:
            try:
                raw = text.encode("utf-8", "replace")
            except AttributeError:
                raise InputError(f"The text is of type {type(text).__name__}; give one string, or use score.") from None
            if (size := len(raw)) > most_bytes:
                return nan
            buffer[:size] = raw
            return score(size, (_BOS if bos else 0) + (_EOS if eos else 0))

        self.quickly = quickly
        """The text's bits, or NaN if it needs `slowly`."""

    def slowly(self, text: str, bos: bool, eos: bool) -> float:
        """For a text that `quickly` gave up on. Once its new characters are learned, that may succeed."""
        has_new = len(text) <= _MOST_BYTES and learn_folds(self._folds, text, self._words.settings)
        if has_new and (bits := self.quickly(text, bos, eos)) <= 0:
            return bits
        ids = self._marked(text)
        return self._bits(ids[int(not bos) : len(ids) - (not eos)], 0)

    def _marked(self, text: str) -> Ids:
        tokens = tokenize(Corpus.from_texts([text]), self._words.settings, keep_text=False)
        return self._words.marked(tokens.ids, tokens.breaks, self._words.ids_of(tokens.vocabulary.strings))

    def _bits(self, ids: Array, first: int) -> float:
        return sum_of_logs(self._packed, ids, first, np.empty(len(ids) - first), self._room)

    def _tokens_of(self, word: str) -> State:
        words, settings = self._words, self._words.settings
        if (settings.only_folds and word.isascii() and word.isalpha()) or (settings.unit == "char" and len(word) == 1):
            return (words.index.get(forms.fold(word, settings), words.unknown),)
        return tuple(at for at in self._marked(word).tolist() if at not in (words.start, words.end))

    def knows(self, word: str) -> bool:
        ids = self._ids_of(word)
        return bool(ids) and self._words.unknown not in ids

    def step(self, state: State, word: str | None) -> tuple[float, State]:
        """``None`` is the end of the sentence."""
        if state and not 0 <= min(state) <= max(state) <= self._words.start:
            raise OptionError("That state is not one of this model's; start from its state().")
        ids = state + ((self._words.end,) if word is None else self._ids_of(word))
        return self._bits(np.array(ids, np.uint32), len(state)), ids[max(len(ids) + 1 - self._order, 0) :]


@kernel
def _score_text(
    model: PackedModel, rules: ScanRules, is_spaced: bool, table: tuple[Keys, Bytes, Ints], folds: Ints,
    room: Ints, memory: Bytes, text: Bytes, size: int, markers: int,
) -> float:  # fmt: skip
    # `text` is a read-only view of `memory`. Returns NaN if `scan_folded` gives up.
    breaks, bounds = memory[_BREAKS:_BOUNDS], memory[_BOUNDS : _BOUNDS + 16].view(np.int64)
    rows, n = memory[_ROWS:_FOUND].view(np.uint32), _MOST_TOKENS
    starts, ends, moved, ids, marked = rows[:n], rows[n : 2 * n], rows[2 * n : 3 * n], rows[3 * n :], rows[4 * n :]
    found = memory[_FOUND:].view(np.float64)
    while size and (text[size - 1] == char.LINE_FEED or text[size - 1] == char.CARRIAGE_RETURN):
        size -= 1
    bounds[1] = size
    count = scan_folded(text, bounds, rules, is_spaced, folds, memory[_FOLDED:], moved, starts, ends, breaks)
    if count <= 0:
        return np.nan if count else 0.0
    # The flag for adding new words is false, but not as a constant, for which Numba would compile another version.
    intern_spans(text[_FOLDED:], starts[:count], ends[:count], table[0], table[1], table[2], count, count < 0, ids)
    # The last three ids are the end marker, the unknown word and the start marker.
    end, length = model.layout[0, SIZE] - 3, 0
    for index in range(count):
        if breaks[index] == scanner.SENTENCE:
            marked[length], marked[length + 1] = end, end + 2
            length += 2
        marked[length] = min(ids[index], end + 1)
        length += 1
    marked[length] = end
    scored = marked[1 if markers & _BOS else 2 : length + 1 if markers & _EOS else length]
    return sum_of_logs(model, scored, bounds[0], found[: len(scored)], room)
