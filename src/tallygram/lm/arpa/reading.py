"""Importing an ARPA file into a trie, one order at a time.

A section may list its n-grams in any order, while the trie needs them sorted by context and then by last word. So each
n-gram's context is looked up in the trie of the lower orders, and the section is sorted by that node and its last word.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from itertools import groupby
from operator import attrgetter
from typing import Any

import numpy as np

from tallygram.core.arrays import Array, Floats, Ids, Keys, offsets_from
from tallygram.core.compiling.kernels import kernel, prefetch
from tallygram.core.files import PathLike
from tallygram.core.interning import ABSENT, Interner
from tallygram.core.progress import notice, track
from tallygram.core.running.threads import slices, thread_each, thread_map
from tallygram.core.strings import Strings
from tallygram.lm.arpa.syntax import ArpaFile, Entries, Piece, unescaped
from tallygram.lm.storage.model_words import MARKERS, ModelWords
from tallygram.lm.storage.packing import Nodes, pack
from tallygram.lm.storage.trie import Trie, encode
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.spellings.vocabulary import Vocabulary

_MISSING_UNKNOWN_LOG = -100.0
_LOG_OF_NOTHING = -400.0
_ROWS_AT_ONCE = 1 << 20
_SHORT_RUN = 48


def read_arpa(path: PathLike, token_options: Mapping[str, Any]) -> tuple[ModelWords, Trie, bool]:
    """The words and the tree of a file, and whether it predicts sentence ends."""
    reader = _Reader(ArpaFile(path), token_options)
    with track("Reading the model") as advance:
        for order, pieces in groupby(reader.file.pieces(), attrgetter("order")):
            reader.skip_to(order)
            advance(reader.add(pieces))
    reader.skip_to(len(reader.file.declared) + 1)
    for order, (found, declared) in enumerate(zip(reader.sizes, reader.file.declared, strict=True), 1):
        if found != declared:
            notice(f"{path} declares {declared:,} {order}-grams and holds {found:,}.")
    if reader.has_positive_logs:
        notice(f"{path} has probabilities above 1, which are read as 1.")
    return reader.model_words, pack(reader.levels), reader.has_markers


class _Reader:
    model_words: ModelWords
    has_markers: bool
    _ids: Ids
    """The id of each unigram, in the file's order."""

    def __init__(self, file: ArpaFile, token_options: Mapping[str, Any]) -> None:
        self.file, self._token_options = file, token_options
        self.levels: list[Nodes] = []
        self.sizes: list[int] = []
        self.has_positive_logs = False
        self._spellings = Interner()

    def skip_to(self, order: int) -> None:
        """Add an empty level for each section that the file leaves out before this order."""
        while len(self.levels) + 1 < order:
            self.add([])

    def add(self, pieces: Iterable[Piece]) -> int:
        self.sizes.append(self._add_ngrams(pieces) if self.levels else self._add_unigrams(pieces))
        return self.sizes[-1]

    def _codes(self, logs: Floats) -> Ids:
        self.has_positive_logs |= bool((logs[:, 0] > 0).any())
        np.minimum(logs[:, 0], 0, out=logs[:, 0])
        is_last = len(self.levels) + 1 == len(self.file.declared)
        return encode(np.exp(np.maximum(logs[:, : 2 - is_last], _LOG_OF_NOTHING) * np.log(10)))

    def _add_unigrams(self, pieces: Iterable[Piece]) -> int:
        parts = list(thread_map(self.file.parse, pieces))
        words = Strings.concat([part.words for part in parts])
        if not len(words):
            raise self.file.error(self.file.header_line, "the model has no 1-grams")
        lines = np.concatenate([part.lines for part in parts])
        repeated = np.flatnonzero(self._spellings.add(words) != np.arange(len(words)))
        if len(repeated):
            raise self.file.error(lines[repeated[0]], f"the word {words[repeated[0]][:40]!r} is listed twice")
        # The rows of </s>, <unk> and <s>. Some tools write <UNK>, which serves if there is no <unk>.
        markers = self._spellings.find(Strings.from_texts([*MARKERS, "<UNK>"]))
        markers[1] = markers[3] if markers[1] == ABSENT else markers[1]
        present = np.flatnonzero(markers[:3] != ABSENT)
        rows = np.delete(np.arange(len(words)), markers[present])
        settings, has_markers = self._settings()
        vocabulary, ids = Vocabulary.build(unescaped(words.take(rows)) if self.file.comment else words.take(rows))
        self.model_words = ModelWords.plain(vocabulary, settings)
        self.has_markers = has_markers and bool(markers[0] != ABSENT)
        self._ids = np.empty(len(words), np.uint32)
        self._ids[rows], self._ids[markers[present]] = ids, len(vocabulary) + present
        logs = np.tile([-np.inf, 0.0], (self.model_words.types, 1))
        logs[self.model_words.unknown, 0] = _MISSING_UNKNOWN_LOG
        logs[self._ids] = np.concatenate([part.logs for part in parts])
        logs[self.model_words.start, 0] = -np.inf
        self.levels.append(Nodes(np.arange(len(logs), dtype=np.uint32), self._codes(logs), ids[:0]))
        return len(words)

    def _settings(self) -> tuple[TokenSettings, bool]:
        if self.file.comment is None:
            options = self._token_options or {"pretokenized": True}
            return TokenSettings(punctuation=not options.get("pretokenized")).changed(**options), True
        try:
            stored = json.loads(self.file.comment)
            settings, has_markers = TokenSettings.from_json(stored["tokens"]), bool(stored["markers"])
        except (LookupError, TypeError, ValueError, RecursionError) as error:
            raise self.file.error(1, "the comment with its token settings is damaged") from error
        start = TokenSettings() if self._token_options.get("pretokenized") else settings
        return start.changed(**self._token_options), has_markers

    def _add_ngrams(self, pieces: Iterable[Piece]) -> int:
        order, tree = len(self.levels) + 1, pack(self.levels)

        def place(piece: Piece) -> tuple[Keys, Ids, Array]:
            entries = self.file.parse(piece)
            lines = entries.lines.astype(np.min_scalar_type(entries.lines.max(initial=0)))
            return self._keys(entries, order, tree), self._codes(entries.logs), lines

        parts = list(thread_map(place, pieces)) or [place(Piece(order, np.frombuffer(b"", np.uint8), 0))]
        keys, codes, lines = (np.concatenate(arrays) for arrays in zip(*parts, strict=True))
        del parts
        degrees = np.zeros(tree.sizes[-1], np.uint32)
        _count_parents(keys, degrees)
        nodes = Nodes(np.empty(len(keys), np.uint32), np.empty_like(codes), degrees[:0])
        rows = _sorted_rows(keys, degrees, nodes.words)
        thread_each(lambda part: codes.take(rows[part], 0, nodes.codes[part], "clip"), slices(len(rows), _ROWS_AT_ONCE))
        alike = np.flatnonzero(nodes.words[1:] == nodes.words[:-1])
        repeated = rows[alike[keys[rows[alike]] == keys[rows[alike + 1]]] + 1]
        if len(repeated):
            raise self.file.error(lines[repeated.min()], f"this {order}-gram is listed twice")
        self.levels[-1] = self.levels[-1]._replace(degrees=degrees)
        self.levels.append(nodes)
        return len(keys)

    def _keys(self, entries: Entries, order: int, tree: Trie) -> Keys:
        """For each n-gram, its context's node in the high 32 bits and its last word in the low 32."""
        rows = self._spellings.find(entries.words)
        if (rows == ABSENT).any():
            at = int(rows.argmax())
            raise self.file.error(entries.lines[at // order], f"{entries.words[at][:40]!r} is not among the 1-grams")
        ids = self._ids.take(rows).reshape(-1, order)
        nodes = ids[:, 0].astype(np.int64)
        for level in range(1, order - 1):
            nodes = tree.children(level, nodes, ids[:, level])
        if (nodes < 0).any():
            raise self.file.error(entries.lines[nodes.argmin()], f"its context is not among the {order - 1}-grams")
        return nodes.astype(np.uint64) << np.uint64(32) | ids[:, -1]


def _sorted_rows(keys: Keys, degrees: Ids, words: Ids) -> Ids:
    """The rows in order of their keys; their last words go to ``words`` in that order.

    A counting sort groups them by parent. NumPy then sorts the long groups, and an insertion sort the short ones.
    """
    bounds = offsets_from(degrees)
    dealt = np.empty(len(keys), np.uint64)
    _deal(keys, bounds.copy(), dealt)
    rows = np.empty(len(keys), np.uint32)

    def sort(parents: slice) -> None:
        run = slice(bounds[parents.start], bounds[parents.stop])
        for parent in parents.start + np.flatnonzero(degrees[parents] > _SHORT_RUN):
            dealt[bounds[parent] : bounds[parent + 1]].sort()
        _sort_runs(dealt, bounds[parents.start : parents.stop + 1])
        words[run], rows[run] = dealt[run] >> np.uint64(32), dealt[run]

    thread_each(sort, slices(len(degrees), _ROWS_AT_ONCE // 8))
    return rows


@kernel
def _count_parents(keys: Keys, degrees: Ids) -> None:
    for row in range(len(keys)):
        prefetch(degrees, np.int64(keys[min(row + 32, len(keys) - 1)] >> np.uint64(32)))
        degrees[keys[row] >> np.uint64(32)] += 1


@kernel
def _deal(keys: Keys, cursors: Array, dealt: Keys) -> None:
    shift, last = np.uint64(32), len(keys) - 1
    for row in range(len(keys)):
        prefetch(cursors, np.int64(keys[min(row + 48, last)] >> shift))
        prefetch(dealt, cursors[keys[min(row + 24, last)] >> shift])
        parent = keys[row] >> shift
        dealt[cursors[parent]] = keys[row] << shift | np.uint64(row)
        cursors[parent] += 1


@kernel
def _sort_runs(dealt: Keys, bounds: Array) -> None:
    for run in range(len(bounds) - 1):
        for index in range(bounds[run] + 1, bounds[run + 1]):
            key, at = dealt[index], index
            while at > bounds[run] and dealt[at - 1] > key:
                dealt[at], at = dealt[at - 1], at - 1
            dealt[at] = key
