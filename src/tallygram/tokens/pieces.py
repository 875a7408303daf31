"""The first pass: cutting batches into pieces, and finding and numbering each piece's raw tokens."""

from collections.abc import Iterator
from dataclasses import dataclass
from threading import get_ident
from typing import NamedTuple

import numpy as np

from tallygram.core.arrays import Array, Bytes, Ids, Ints, read_only, returnable
from tallygram.core.errors import LimitError
from tallygram.core.interning import Interner
from tallygram.core.options import spell
from tallygram.core.patterns import match_spans
from tallygram.core.strings import Strings
from tallygram.reading.documents import Documents
from tallygram.tokens.rules.settings import TokenSettings
from tallygram.tokens.scanning import code_points as char
from tallygram.tokens.scanning import scanner
from tallygram.tokens.scanning.character_tables import character_classes
from tallygram.tokens.scanning.scan_rules import scan_rules
from tallygram.tokens.scanning.scanner import GAP, SENTENCE
from tallygram.tokens.scanning.spaced import scan_spaced
from tallygram.tokens.stream import Stream, no_spans

PIECE_BYTES = 1 << 20
_SLAB_BYTES = 1 << 23
LONGEST_TOKEN_BYTES = 1 << 24
_LONGEST_DOCUMENT_BYTES = (1 << 32) - 2


class Piece(NamedTuple):
    """The bytes from ``low`` to ``high`` of a batch, which lie in the documents ``rows``."""

    batch: Documents
    rows: slice
    low: int
    high: int


@dataclass(eq=False)
class Scanned:
    stream: Stream
    """Its ``documents`` are the starts of those that begin in this piece."""
    interner: Interner
    last_break: int
    lines: Ints
    """For each document that begins in this piece, as is ``characters``."""
    characters: Ints


def cut(batch: Documents, settings: TokenSettings) -> Iterator[Piece]:
    """Cut a batch into pieces of about equal size, whatever the size of its documents."""
    texts = batch.texts
    if len(texts.data) > _LONGEST_DOCUMENT_BYTES:
        raise LimitError(f"A document is larger than 4 GB; read it with {spell('docs', 'line')}.")
    low, first = 0, 0
    while (target := low + PIECE_BYTES) < len(texts.data):
        last = int(np.searchsorted(texts.offsets, target))
        high = end = int(texts.offsets[last])
        # A sentence pattern may match across any place, so it needs whole documents.
        if settings.sentence_pattern is None and end - target > PIECE_BYTES // 2:
            high = scanner.next_cut(texts.data, target, end, character_classes(), _safe_marks(settings))
        yield Piece(batch, slice(first, last), low, high)
        low, first = high, last if high == end else last - 1
    if first < len(batch):
        yield Piece(batch, slice(first, len(batch)), low, len(texts.data))


def _safe_marks(settings: TokenSettings) -> tuple[int, int, int, int, int]:
    """The characters after which a document can be parted with no effect on its tokens.

    Some are repeated to make five, since a kernel is compiled anew for each length of tuple.
    """
    if settings.pattern is not None:
        return (char.LINE_FEED,) * 5
    if settings.pretokenized:
        return char.LINE_FEED, char.SPACE, char.SPACE, char.SPACE, char.SPACE
    return char.LINE_FEED, char.SPACE, char.COMMA, ord("。"), ord("，")


class _Workspace:
    """One thread's table of raw spellings, and buffers that it reuses from piece to piece."""

    def __init__(self, first_bytes: int) -> None:
        self.interner = Interner(min(first_bytes, PIECE_BYTES) // 40)
        self._room = -1
        self._slab: Bytes = np.empty(0, np.uint8)
        self._slabs = 0

    def keep(self, size: int, dtype: type) -> Array:
        """Room for a piece's results. In a large job it is cut from mapped slabs, which the system gets back whole."""
        nbytes = size * np.dtype(dtype).itemsize
        if nbytes > len(self._slab):
            self._slabs += 1
            is_small_job = self._slabs <= 6
            self._slab = (
                np.empty(nbytes + 8, np.uint8) if is_small_job else returnable(max(nbytes + 8, _SLAB_BYTES), np.uint8)
            )
        kept, self._slab = self._slab[:nbytes], self._slab[-(-nbytes // 8) * 8 :]
        return kept.view(dtype)

    def buffers(self, room: int) -> tuple[Ids, Ids, Bytes]:
        if room > self._room:
            self._room = room = room + room // 2
            self._buffers = np.empty(room, np.uint32), np.empty(room, np.uint32), np.empty(room, np.uint8)
        return self._buffers


class PieceScanner:
    """Scans pieces on any number of threads."""

    def __init__(self, settings: TokenSettings, *, spans: bool) -> None:
        self._settings, self._spans, self._rules = settings, spans, scan_rules(settings)
        self._workspaces: dict[int, _Workspace] = {}

    def __call__(self, piece: Piece) -> Scanned:
        if get_ident() not in self._workspaces:
            self._workspaces[get_ident()] = _Workspace(piece.high - piece.low)
        workspace = self._workspaces[get_ident()]
        text = piece.batch.texts.data
        bounds = piece.batch.texts.offsets[piece.rows.start : piece.rows.stop + 1]
        starts, ends, breaks, last_break = self._scan(piece, bounds, workspace)
        if self._settings.pattern is not None:
            starts, ends, breaks, last_break = _match_tokens(piece, self._settings.pattern, starts, breaks, last_break)
            if not text[piece.low : piece.high].all():
                text = read_only(np.where(text == char.NUL, np.uint8(char.SPACE), text))
        if self._settings.sentence_pattern is not None:
            starts, ends, breaks = _match_sentences(piece, self._settings.sentence_pattern, starts, ends, breaks)
        if piece.high - piece.low > LONGEST_TOKEN_BYTES and (ends - starts).max(initial=0) > LONGEST_TOKEN_BYTES:
            name = piece.batch.meta["document"][piece.rows.stop - 1]
            raise LimitError(
                f"{name} holds a token of more than {LONGEST_TOKEN_BYTES >> 20} MB; check that it is text."
            )
        firsts = np.searchsorted(starts, bounds.astype(np.uint32))
        spans = no_spans()
        if self._spans:
            origins = np.repeat(bounds[:-1].astype(np.uint32), np.diff(firsts))
            spans = workspace.keep(2 * len(starts), np.uint32).reshape(-1, 2)
            np.subtract(starts, origins, out=spans[:, 0])
            np.subtract(ends, origins, out=spans[:, 1])
        kept_breaks = workspace.keep(len(breaks), np.uint8)
        kept_breaks[:] = breaks
        continued = int(bounds[0] < piece.low)
        ids = workspace.interner.add_spans(text, starts, ends, workspace.keep(len(starts), np.uint32))
        stream = Stream(ids, kept_breaks, firsts[continued:-1], spans)
        begun = piece.batch.texts.part(piece.rows.start + continued, piece.rows.stop)
        return Scanned(stream, workspace.interner, last_break, *lines_and_characters(begun))

    def _scan(self, piece: Piece, bounds: Ints, workspace: _Workspace) -> tuple[Ids, Ids, Bytes, int]:
        settings, text = self._settings, piece.batch.texts.data
        starts, ends, breaks = buffers = workspace.buffers(piece.high - piece.low)
        if settings.pretokenized:
            blank = ord("\v" if settings.vertical_tabs else " ")
            count, last_break = scan_spaced(text, bounds, piece.low, piece.high, blank, *buffers)
        else:
            wrapped = piece.batch.wrapped[piece.rows]
            count, last_break = scanner.scan(text, bounds, wrapped, piece.low, piece.high, self._rules, *buffers)
        return starts[:count], ends[:count], breaks[:count], last_break


def lines_and_characters(texts: Strings) -> tuple[Ints, Ints]:
    """A last line counts with or without its line break, and line breaks are not characters."""
    line_breaks = texts.count_bytes(char.LINE_FEED, char.LINE_FEED)
    unfinished = texts.sizes > 0
    unfinished[unfinished] = texts.data[texts.offsets[1:][unfinished] - 1] != char.LINE_FEED
    return line_breaks + unfinished, texts.lengths() - line_breaks


def _texts(piece: Piece) -> Strings:
    bounds = piece.batch.texts.offsets[piece.rows.start : piece.rows.stop + 1]
    return Strings(piece.batch.texts.data[piece.low : piece.high], bounds.clip(piece.low, piece.high) - piece.low)


def _between(piece: Piece, starts: Ids, ends: Ids) -> Bytes:
    breaks = np.full(len(starts), GAP, np.uint8)
    scanner.breaks_between(piece.batch.texts.data, starts, ends, character_classes(), breaks)
    return breaks


def _match_tokens(
    piece: Piece, pattern: str, starts: Ids, breaks: Bytes, last_break: int
) -> tuple[Ids, Ids, Bytes, int]:
    """Put a pattern's matches in place of the built-in tokens, and keep the built-in sentences."""
    texts = _texts(piece)
    first, last = match_spans(texts.lines(), pattern)
    on_line = texts.data[first] != char.LINE_FEED
    # An empty token at each end of the piece collects what stands before the first match and after the last.
    new_starts, new_ends = (
        np.concatenate([[0], places[on_line], [len(texts.data)]]).astype(np.uint32) + np.uint32(piece.low)
        for places in (first, last)
    )
    new_breaks = _between(piece, new_starts, new_ends)[1:]
    new_breaks[np.searchsorted(new_starts[1:], starts[breaks == SENTENCE])] = SENTENCE
    begun = piece.batch.texts.offsets[piece.rows]
    new_breaks[np.searchsorted(new_starts[1:], begun[begun >= piece.low])] = SENTENCE
    return (
        new_starts[1:-1],
        new_ends[1:-1],
        new_breaks[:-1],
        SENTENCE if last_break == SENTENCE else int(new_breaks[-1]),
    )


def _match_sentences(piece: Piece, pattern: str, starts: Ids, ends: Ids, breaks: Bytes) -> tuple[Ids, Ids, Bytes]:
    """Put a pattern's matches in place of the built-in sentences, and drop the tokens outside them."""
    breaks = np.where(breaks == SENTENCE, _between(piece, starts, ends), breaks)
    first, last = (places + piece.low for places in match_spans(_texts(piece), pattern))
    inside = np.searchsorted(first, starts, "right") > np.searchsorted(last, starts, "right")
    starts, ends, breaks = starts[inside], ends[inside], breaks[inside]
    openers = np.searchsorted(starts, first)
    breaks[openers[openers < len(starts)]] = SENTENCE
    return starts, ends, breaks
