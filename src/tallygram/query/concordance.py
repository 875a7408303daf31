"""Concordances: each match of a query in the text as it was written."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Bytes, Ids, Ints
from tallygram.core.compiling.kernels import kernel, prefetch
from tallygram.core.errors import check_at_least, check_choice
from tallygram.core.options import check_names
from tallygram.core.running.threads import slices, thread_each, thread_map
from tallygram.core.strings import Strings, substrings
from tallygram.counts.ranking import best_rows
from tallygram.metadata.fields import free_name
from tallygram.query.line_display import Lines
from tallygram.query.matches import Matches
from tallygram.query.narrowing import Search
from tallygram.query.search import MOST_QUERY_WORDS
from tallygram.query.windows import check_window, reach
from tallygram.sources.opening import tokenize
from tallygram.sources.options import SourceOptions
from tallygram.tokens.tokens import Tokens

SORTS = ("position", "left", "right", "match")
LINES_AT_ONCE = 1 << 16
_DEEPEST_SORT = 20
_EDGE_BYTES = 12
_SHOWN_LINES = 10
_SPACES = bytes.maketrans(b"\t\n\v\f\r", b"     ")
_OPENING_MARKS = r"""[\p{Ps}\p{Pi}"'¿¡]*$"""
_CLOSING_MARKS = r"^[^\w\s\p{Ps}]*"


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
        **options: Any,
    ) -> None:
        own = {option.name: options.pop(option.name) for option in fields(Search) if option.name in options}
        check_names("option", options, {*SourceOptions.__annotations__, "keep_text"}, Search.__annotations__)
        self._search = Search(query, **own)
        check_window(window)
        check_choice("sort order", sort, SORTS)
        self.tokens: Tokens = tokenize(source, **options)
        self._matches = self._search.matches(self.tokens)
        self._window, self._sort, self._within_sentence = window, sort, within_sentence

    @classmethod
    def of_matches(cls, matches: Matches, name: str, window: int) -> "Concordance":
        """The lines of what was found in another way."""
        lines = cls.__new__(cls)
        lines.tokens, lines._search, lines._matches = matches.tokens, Search(name, "exact"), matches
        lines._window, lines._sort, lines._within_sentence = window, "position", False
        return lines

    def __len__(self) -> int:
        return len(self._matches)

    def __repr__(self) -> str:
        return f"<Concordance of {self._search.query!r}: {len(self):,} lines>"

    def _repr_html_(self) -> str:
        return f"<p>{len(self):,} lines</p>{self.page(0, _SHOWN_LINES)._repr_html_()}"

    @property
    def starts(self) -> Ints:
        """Where each match stands among the tokens, ascending."""
        return self._matches.positions

    def page(self, offset: int = 0, size: int = 50) -> pl.DataFrame:
        """The ``size`` lines that follow the first ``offset``."""
        check_at_least("offset", offset, 0)
        check_at_least("size", size, 0)
        return Lines(self._lines(self._sorted(offset + size)[offset:]))

    def parts(self, top: int | None = None) -> Iterator[pl.DataFrame]:
        """All the lines, or the first ``top``, in consecutive tables."""
        found = self._sorted(len(self) if top is None else top)
        step = max(LINES_AT_ONCE // (1 + self._window // 16), 1)
        return thread_map(self._lines, [found[part] for part in slices(len(found), step)] or [found])

    def _sorted(self, top: int) -> Matches:
        """The first ``top`` matches in the chosen order.

        Ids are in alphabetical order, so a sort key is a few ids of the context, packed into one integer.
        After the first key, further ones are made only for the matches that can still be among the ``top``.
        """
        found = self._matches
        if self._sort == "position" or not top or not found:
            return found[:top]
        depth = min(self._window, _DEEPEST_SORT)
        if self._sort == "match":
            depth += min(int((found.ends - found.starts).max()), MOST_QUERY_WORDS)
        keys = []
        for part in slices(depth, 63 // max(len(self.tokens.vocabulary).bit_length(), 1)):
            keys.append(self._keys(found, part))
            if len(keys) == 1 and top < len(found):
                contenders = np.flatnonzero(keys[0] >= keys[0][best_rows(keys[0], top)].min())
                found, keys = found[contenders], [keys[0][contenders]]
        if not keys:
            return found[:top]
        table = pl.DataFrame([*keys, np.arange(len(found))], orient="col")
        return found[table.sort(table.columns[:-1], descending=True, maintain_order=True)[:top, -1].to_numpy()]

    def _keys(self, matches: Matches, distances: slice) -> Ints:
        keys, bits = np.empty(len(matches), np.int64), len(self.tokens.vocabulary).bit_length()

        def fill(part: slice) -> None:
            found = matches[part]
            low, high = self._bounds(found)
            if self._sort == "left":
                origins, stops, step = found.starts - 1, low - 1, -1
            else:
                origins, stops, step = found.ends if self._sort == "right" else found.starts, high, 1
            ids = self.tokens.stream.within("ids", origins - distances.stop, origins + distances.stop)
            _context_keys(ids, origins, stops, step, distances.start, distances.stop, bits, keys[part])

        thread_each(fill, slices(len(matches), LINES_AT_ONCE))
        return keys

    def _bounds(self, found: Matches) -> tuple[Ints, Ints]:
        """The tokens that each line may draw on."""
        if self._within_sentence:
            return reach(found, (self._window, self._window))
        return self.tokens.documents[found.rows], self.tokens.documents[found.rows + 1]

    def _lines(self, found: Matches) -> pl.DataFrame:
        tokens, texts, rows = self.tokens, self.tokens.text.texts, found.rows
        (start, end), (first, last) = found.byte_spans(), self._bounds(found)
        first, last = np.maximum(found.starts - self._window, first), np.minimum(found.ends + self._window, last) - 1
        left, right, has_words = start.copy(), end.copy(), first <= last
        left[has_words], right[has_words] = (
            tokens.byte_spans(first[has_words])[0],
            tokens.byte_spans(last[has_words])[1],
        )
        # No mark or character that the line takes in reaches further than this from its words.
        margin = 2 * _EDGE_BYTES
        data = texts.within("data", np.minimum(left, start) - margin, np.maximum.reduce([start, end, right]) + margin)
        if tokens.settings.unit == "char" or found.text.holders is not None:
            # Folding may have changed a word's bytes, and with them the places of its characters.
            left, start = (_on_character(data, places, -1) for places in (left, start))
            end, right = (_on_character(data, places, 1) for places in (end, right))
        end = np.maximum(start, end)
        left, right = np.minimum(left, start), np.maximum(right, end)
        if self._window and not tokens.settings.punctuation:
            # The quotation marks and stops that touch the outermost words belong to the line.
            low = _on_character(data, np.maximum(left - _EDGE_BYTES, texts.offsets[rows]), -1)
            high = _on_character(data, np.minimum(right + _EDGE_BYTES, texts.offsets[rows + 1]), 1)
            before, after = _texts(data, (low, left), (right, high))
            left = left - before.str.extract(_OPENING_MARKS, 0).str.len_bytes().to_numpy()
            right = right + after.str.extract(_CLOSING_MARKS, 0).str.len_bytes().to_numpy()
        before, match, after = _texts(data, (left, start), (start, end), (end, right))
        offsets = tokens.character_offsets(rows, start)
        meta = tokens.meta[rows]
        columns = {
            "document": meta["document"],
            "start": offsets,
            "end": offsets + match.str.len_chars().to_numpy(),
            "left": before,
            "match": match,
            "right": after,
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


def _texts(data: Bytes, *columns: tuple[Ints, Ints]) -> list[pl.Series]:
    """For each pair of starts and ends, those stretches of the text, with line breaks and tabs as spaces."""
    (starts, ends), size = np.hstack(columns), len(columns[0][0])
    pieces = substrings(data, starts, np.maximum(starts, ends))
    whole = Strings(np.frombuffer(pieces.data.tobytes().translate(_SPACES), np.uint8), pieces.offsets).to_series()
    return [whole.slice(number * size, size) for number in range(len(columns))]


@kernel
def _context_keys(ids: Ids, origins: Ints, stops: Ints, step: int, near: int, far: int, bits: int, keys: Ints) -> None:
    # Packs the ids that stand `near` to `far` steps from each origin into one key; 0 fills in from the stop onwards.
    # Keys are negated, because `best_rows` takes the highest first.
    for index in range(len(origins)):
        prefetch(ids, origins[np.uint64(min(index + 16, len(origins) - 1))] + near * step)
        key, room = 0, (stops[index] - origins[index]) * step
        for distance in range(near, far):
            key = key << bits | (int(ids[np.uint64(origins[index] + distance * step)]) + 1 if distance < room else 0)
        keys[index] = -key
