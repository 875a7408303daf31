"""Concordances: each match of a query in the text as it was written."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Bytes, Ids, Ints
from tallygram.core.errors import LimitError, check_at_least, check_choice
from tallygram.core.kernels import kernel, prefetch
from tallygram.core.strings import Strings, substrings
from tallygram.core.threads import slices, thread_each, thread_map
from tallygram.counts.ranking import best_rows
from tallygram.query.search import Search, check_query
from tallygram.reading.metadata.fields import free_name
from tallygram.sources.opening import tokenize
from tallygram.tokens.scanner import SENTENCE
from tallygram.tokens.tokens import Tokens

SORTS = ("position", "left", "right", "match")
WIDEST_WINDOW = 1000
LINES_AT_ONCE = 1 << 16
_DEEPEST_SORT = 20
_EDGE_BYTES = 12
_SPACES = bytes.maketrans(b"\t\n\v\f\r", b"     ")
_OPENING_MARKS = r"""[\p{Ps}\p{Pi}"'¿¡]*$"""
_CLOSING_MARKS = r"^[^\w\s\p{Ps}]*"


def check_window(window: int, least: int = 0) -> None:
    check_at_least("window", window, least)
    if window > WIDEST_WINDOW:
        raise LimitError(f"A window of {window:,} tokens is too wide; give at most {WIDEST_WINDOW:,}.")


class Concordance:
    """The matches of `kwic`. It knows its length at once, and makes lines only for the pages asked for."""

    def __init__(
        self,
        source: Any,
        query: str,
        *,
        window: int = 5,
        sort: str = "position",
        within_sentence: bool = False,
        syntax: str = "wildcard",
        **token_options: Any,
    ) -> None:
        check_query(query, syntax)
        check_window(window)
        check_choice("sort order", sort, SORTS)
        self.tokens: Tokens = tokenize(source, **token_options)
        search = Search.parse(self.tokens, query, syntax)
        self.starts, self._length = search.starts(), len(search)
        self._window, self._sort, self._within_sentence = window, sort, within_sentence

    def __len__(self) -> int:
        return len(self.starts)

    def page(self, offset: int = 0, size: int = 50) -> pl.DataFrame:
        """The ``size`` lines that follow the first ``offset``."""
        check_at_least("offset", offset, 0)
        check_at_least("size", size, 0)
        return self._lines(self._sorted(offset + size)[offset:])

    def parts(self, top: int | None = None) -> Iterator[pl.DataFrame]:
        """All the lines, or the first ``top``, in consecutive tables."""
        starts = self._sorted(len(self) if top is None else top)
        step = max(LINES_AT_ONCE // (1 + self._window // 16), 1)
        return thread_map(self._lines, [starts[part] for part in slices(len(starts), step)] or [starts])

    def _sorted(self, top: int) -> Ints:
        """The first ``top`` starts. Each key holds a few tokens, and later keys are made only for the contenders."""
        starts = self.starts
        reach = min(self._window, _DEEPEST_SORT)
        side = {"left": range(-1, -reach - 1, -1), "right": range(self._length, self._length + reach)}
        places = side.get(self._sort, range(self._length + reach))
        if self._sort == "position" or not top or not places or not len(starts):
            return starts[:top]
        depth = 63 // len(self.tokens.vocabulary).bit_length()
        keys = []
        for part in slices(len(places), depth):
            keys.append(self._keys(starts, places[part]))
            if len(keys) == 1 and top < len(starts):
                contenders = np.flatnonzero(keys[0] >= keys[0][best_rows(keys[0], top)].min())
                starts, keys = starts[contenders], [keys[0][contenders]]
        table = pl.DataFrame([*keys, starts], orient="col")
        return np.array(table.sort(table.columns[:-1], descending=True, maintain_order=True)[:top, -1])

    def _keys(self, starts: Ints, places: range) -> Ints:
        tokens, keys = self.tokens, np.empty(len(starts), np.int64)

        def fill(part: slice) -> None:
            _context_keys(
                tokens.ids, tokens.breaks, tokens.documents, starts[part], self._within_sentence,
                places[0], places[-1], len(tokens.vocabulary).bit_length(), keys[part],
            )  # fmt: skip

        thread_each(fill, slices(len(starts), 4 * LINES_AT_ONCE))
        return keys

    def _lines(self, starts: Ints) -> pl.DataFrame:
        tokens, texts = self.tokens, self.tokens.text.texts
        rows, lasts = tokens.document_of(starts), starts + self._length - 1
        first = np.maximum(starts - self._window, tokens.documents[rows])
        last = np.minimum(lasts + self._window, tokens.documents[rows + 1] - 1)
        if self._within_sentence:
            _cut_at_sentences(tokens.breaks, starts, lasts, first, last)
        (left, _), (start, _), (_, end), (_, right) = map(tokens.byte_spans, (first, starts, lasts, last))
        if tokens.settings.unit == "char":
            # Folding may have changed a word's bytes, and with them the places of its characters.
            left, start = (_on_character(texts.data, places, -1) for places in (left, start))
            end, right = (_on_character(texts.data, places, 1) for places in (end, right))
        end = np.maximum(start, end)
        left, right = np.minimum(left, start), np.maximum(right, end)
        if self._window and not tokens.settings.punctuation:
            # The quotation marks and stops that touch the outermost words belong to the line.
            low = _on_character(texts.data, np.maximum(left - _EDGE_BYTES, texts.offsets[rows]), -1)
            high = _on_character(texts.data, np.minimum(right + _EDGE_BYTES, texts.offsets[rows + 1]), 1)
            left = left - _text(texts.data, low, left).str.extract(_OPENING_MARKS, 0).str.len_bytes().to_numpy()
            right = right + _text(texts.data, right, high).str.extract(_CLOSING_MARKS, 0).str.len_bytes().to_numpy()
        match, offsets = _text(texts.data, start, end), tokens.character_offsets(rows, start)
        meta = tokens.meta[rows]
        columns = {
            "document": meta["document"],
            "start": offsets,
            "end": offsets + match.str.len_chars().to_numpy(),
            "left": _text(texts.data, left, start),
            "match": match,
            "right": _text(texts.data, end, right),
            "row": rows,
        }
        for column in meta.drop("document"):
            columns[free_name(column.name, columns)] = column
        return pl.DataFrame(columns)


def _on_character(data: Bytes, places: Ints, step: int) -> Ints:
    """Move byte positions that lie inside a character to its start (-1) or its end (1)."""
    for _ in range(3 * bool(len(data))):
        places = places + step * ((data.take(places, mode="clip") & 0xC0 == 0x80) & (places < len(data)) & (places > 0))
    return places


def _text(data: Bytes, starts: Ints, ends: Ints) -> pl.Series:
    """These stretches of the text, with line breaks and tabs as spaces."""
    pieces = substrings(data, starts, np.maximum(starts, ends))
    return Strings(np.frombuffer(pieces.data.tobytes().translate(_SPACES), np.uint8), pieces.offsets).to_series()


@kernel
def _context_keys(
    ids: Ids, breaks: Bytes, documents: Ints, starts: Ints, within_sentence: bool,
    nearest: int, farthest: int, bits: int, keys: Ints,
) -> None:  # fmt: skip
    # Packs the tokens from `nearest` to `farthest`, negated so that the highest key comes first. `starts` ascend.
    step = 1 if nearest >= 0 else -1
    document, size = 0, len(documents) - 1
    while size > 1:
        document += size // 2 * int(documents[document + size // 2] <= starts[0])
        size -= size // 2
    for index in range(len(starts)):
        start = starts[index]
        prefetch(ids, starts[np.uint64(min(index + 16, len(starts) - 1))] + nearest)
        while documents[document + 1] <= start:
            document += 1
        low, high = documents[document], documents[document + 1]
        if within_sentence:
            for at in range(start, min(max(start + farthest, low), high - 1), step):
                if breaks[at + (step > 0)] == SENTENCE:
                    low, high = (low, at + 1) if step > 0 else (at, high)
                    break
        key = 0
        for distance in range(abs(farthest - nearest) + 1):
            at = start + nearest + distance * step
            key = key << bits | (int(ids[np.uint64(at)]) + 1 if low <= at < high else 0)
        keys[index] = -key


@kernel
def _cut_at_sentences(breaks: Bytes, starts: Ints, lasts: Ints, first: Ints, last: Ints) -> None:
    for line in range(len(starts)):
        low, high = starts[line], lasts[line]
        while low > first[line] and breaks[low] != SENTENCE:
            low -= 1
        while high < last[line] and breaks[high + 1] != SENTENCE:
            high += 1
        first[line], last[line] = low, high
