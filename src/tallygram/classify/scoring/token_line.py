"""Tokens written out in one buffer, in which every n-gram of words or of characters is a span."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Bytes, Ids, Ints, row_chunks
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.strings import Strings
from tallygram.reading.cleaning.line_shape import is_wrapped
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning import scanner
from tallygram.tokens.scanning.scan_rules import scan_rules
from tallygram.tokens.spellings import forms
from tallygram.tokens.tokens import Tokens

_LONGEST_SHORT_TEXT = 20_000
_NOT_WRAPPED = np.zeros(1, np.bool_)


class Line(NamedTuple):
    """A separator, then each item followed by one. Item ``i`` starts just after ``marks[i]``."""

    data: Bytes
    marks: Ints

    @classmethod
    def of(cls, strings: Strings, ids: Ids, separator: str) -> Line:
        joined = strings.join_rows(ids.reshape(-1, 1), end=separator)
        if len(joined.data) >= 2**32 - 1:
            raise LimitError(f"A document is too large to classify; read it with {spell('docs', 'paragraph')}.")
        return cls(Strings(np.insert(joined.data, 0, 32), joined.offsets).data, joined.offsets)


class Spelled(NamedTuple):
    """Some documents' tokens, and their types: token ``t`` is item ``type_of[t]`` of ``types``."""

    tokens: Line
    breaks: Bytes
    documents: Ints
    types: Line
    type_of: Ids

    @classmethod
    def of(cls, tokens: Tokens) -> Spelled:
        words = tokens.vocabulary.strings
        line = Line.of(words, tokens.ids, tokens.settings.separator)
        types = Line.of(words, np.arange(len(words), dtype=np.uint32), " ")
        return cls(line, tokens.breaks, tokens.documents, types, tokens.ids)

    @classmethod
    def in_batches(cls, tokens: Tokens, size: int) -> Iterator[tuple[slice, Spelled]]:
        """Runs of documents with about ``size`` tokens, which share their ``types``."""
        words = tokens.vocabulary.strings
        types = Line.of(words, np.arange(len(words), dtype=np.uint32), " ")
        for rows in row_chunks(tokens.documents, size):
            bounds = tokens.documents[rows.start : rows.stop + 1]
            ids, breaks = tokens.ids[bounds[0] : bounds[-1]], tokens.breaks[bounds[0] : bounds[-1]]
            yield rows, cls(Line.of(words, ids, tokens.settings.separator), breaks, bounds - bounds[0], types, ids)

    @classmethod
    def apart(cls, words: Strings) -> Spelled:
        """Each word as a document."""
        ids = np.arange(len(words), dtype=np.uint32)
        line = Line.of(words, ids, " ")
        return cls(line, np.full(len(ids), scanner.SENTENCE, np.uint8), np.arange(len(ids) + 1), line, ids)


class ShortTextSpeller:
    """`Spelled.of` for one short text, without the tokeniser's vocabulary, which costs more than such a text does."""

    def __init__(self, settings: TokenSettings) -> None:
        self._settings, self._rules = settings, scan_rules(settings)
        self._is_able = settings.only_folds and settings.gaps and not settings.pretokenized
        self._splits_ascii = settings.split_clitics or settings.language is not None

    def __call__(self, text: str) -> Spelled | None:
        """``None`` if the text or the settings need the whole tokeniser."""
        if not self._is_able or len(text) > _LONGEST_SHORT_TEXT or "\0" in text:
            return None
        words, breaks = self._scanned(text.encode(errors="replace"))
        if self._splits_ascii or not text.isascii():
            words, breaks = self._split(words, breaks)
        folded = forms.fold(b"\0".join([b"", *words, b""]).decode(), self._settings).encode()
        if b"\0\0" in folded:
            return None
        line = Line(np.frombuffer(folded.replace(b"\0", b" "), np.uint8), _zeros_in(folded))
        return Spelled(line, breaks, np.array((0, len(words))), line, np.arange(len(words), dtype=np.uint32))

    def _scanned(self, encoded: bytes) -> tuple[list[bytes], Bytes]:
        data, size = np.frombuffer(encoded, np.uint8), len(encoded)
        bounds = np.array((0, size))
        wrapped = is_wrapped(Strings(data, bounds)) if b"\n" in encoded else _NOT_WRAPPED
        starts, ends, breaks = np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size, np.uint8)
        count, _ = scanner.scan(data, bounds, wrapped, 0, size, self._rules, starts, ends, breaks)
        spans = zip(starts[:count].tolist(), ends[:count].tolist(), strict=True)
        return [encoded[start:end] for start, end in spans], breaks[:count]

    def _split(self, words: list[bytes], breaks: Bytes) -> tuple[list[bytes], Bytes]:
        whole = Strings.from_bytes(words)
        parts = forms.split(whole, self._settings)
        if parts is whole:
            return words, breaks
        part_breaks = np.full(len(parts), scanner.TOUCH, np.uint8)
        part_breaks[np.searchsorted(parts.offsets, whole.offsets[:-1])] = breaks
        return [part.encode() for part in parts.to_list()], part_breaks


def _zeros_in(data: bytes) -> Ints:
    zeros: Ints = (np.frombuffer(data, np.uint8) == 0).nonzero()[0]
    return zeros
