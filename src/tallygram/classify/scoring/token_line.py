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
from tallygram.tokens.scanning import scanner
from tallygram.tokens.short_text import ShortTextScanner
from tallygram.tokens.tokens import Tokens


class Line(NamedTuple):
    """A separator, then each item followed by one. Item ``i`` starts just after ``marks[i]``."""

    data: Bytes
    marks: Ints

    @classmethod
    def of(cls, strings: Strings, ids: Ids, separator: str) -> Line:
        joined = strings.join_rows(ids.reshape(-1, 1), end=separator)
        if len(joined.data) >= 2**32 - 1:
            raise LimitError(f"A document is too large to classify; read it with {spell('docs', 'paragraph')}.")
        return cls(Strings(np.insert(joined.data, 0, ord(" ")), joined.offsets).data, joined.offsets)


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

    @classmethod
    def of_short_text(cls, text: str, scan: ShortTextScanner) -> Spelled | None:
        """`of` for one text, where each token is its own type. ``None`` if it needs the whole tokeniser."""
        found = scan(text, "\n" in text and bool(is_wrapped(Strings.from_texts([text]))[0]))
        if found is None:
            return None
        # The breaks show where sentences start, so the NULs that mark those are dropped.
        data, count = found.folded.replace("\0\0", "\0").encode(), len(found.breaks)
        marks = (np.frombuffer(data, np.uint8) == 0).nonzero()[0]
        line = Line(np.frombuffer(data.replace(b"\0", b" "), np.uint8), marks)
        return cls(line, found.breaks, np.array((0, count)), line, np.arange(count, dtype=np.uint32))
