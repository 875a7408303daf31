"""CoNLL-U, the format of Universal Dependencies, and CoNLL-X, which has the same columns.

A token's line has ten columns parted by tabs: ID FORM LEMMA UPOS XPOS FEATS HEAD DEPREL DEPS MISC. The file is cut
into pieces at line ends, and a kernel finds each piece's tabs and line ends, 64 bytes at a time. In a copy of the
piece it writes DEPREL over HEAD, so that the six columns that are layers form one run of bytes. That run is interned
like a word, and only the distinct runs are ever split into columns.

Comments, and contractions (multiword tokens, with an ID such as 1-2), are set aside as *notes*. Empty nodes, with an
ID such as 1.1, are dropped.
"""

from threading import get_ident
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bytes, Ids, Ints, offsets_from
from tallygram.core.compiling.kernels import bytes_between, inline, kernel, load_u64, trailing_zeros
from tallygram.core.errors import InputError, check_choice
from tallygram.core.interning import Interner
from tallygram.core.running.threads import thread_map
from tallygram.core.strings import Strings, substrings
from tallygram.reading.files.protocol import InputFile, Parsed
from tallygram.reading.tagged.conll_columns import in_standard_columns
from tallygram.reading.tagged.layers import NO_VALUE, Layer, Layers, cleaned, entries_of
from tallygram.reading.tagged.layout import (
    GLUED,
    NEW_PARAGRAPH,
    NEW_SENTENCE,
    SPACED,
    Contractions,
    laid_out,
    steady_fields,
)

PIECE_BYTES = 1 << 20
_COLUMNS = {"word": 0, "lemma": 1, "pos": 2, "tag": 3, "features": 4, "dependency": 5}
# The tab that ends each column, by its place in a line.
_AFTER_ID, _AFTER_FORM, _AFTER_FEATS, _AFTER_HEAD, _AFTER_DEPREL, _AFTER_DEPS = 0, 1, 5, 6, 7, 8
_SHORTEST_LINE = len("1\ta\t\t\t\t\t\t\t\t\n")
_BLOCK = 64
# These 13 bytes are compared as two 64-bit integers that overlap.
_NO_SPACE = np.frombuffer(b"SpaceAfter=No"[:8] + b"SpaceAfter=No"[-8:], np.uint64)
_TEXT_COMMENT = np.frombuffer(b"# text =", np.uint64)[0]
_TAB, _LINE_END, _HASH, _HYPHEN, _STOP, _ZERO = b"\t\n#-.0"
# The bits of a token's flags.
_OPENS_SENTENCE, _UNSPACED = 1, 2
# Comments that describe one sentence or paragraph, and so are no fields of a document.
_OF_A_SENTENCE = ("sent_id", "text", "newpar", "newpar id")


class _Piece(NamedTuple):
    interner: Interner
    ids: Ids
    flags: Bytes
    heads: Array
    notes: Ints
    """For each comment and contraction: the tokens before it, and how many it stands for (0 for a comment).

    That number is negative if no space follows the contraction.
    """
    note_texts: Strings


def read_conllu(file: InputFile) -> Parsed:
    """``# newdoc`` starts a document, and comments that have one value in each document are its fields."""
    each = file.options.each or "doc"
    check_choice("part of a CoNLL-U file", each, ("doc", "p", "s"))
    pieces = _scanned(in_standard_columns(file.utf8(), file.name), file.name)
    layers, ids = _entries(pieces)
    flags, heads = np.concatenate([p.flags for p in pieces]), np.concatenate([p.heads for p in pieces])
    before = offsets_from(np.array([len(piece.ids) for piece in pieces]))
    places = np.concatenate([piece.notes[:, 0] + start for piece, start in zip(pieces, before, strict=False)])
    sizes = np.concatenate([piece.notes[:, 1] for piece in pieces])
    note_texts = Strings.concat([piece.note_texts for piece in pieces])
    del pieces

    written = np.flatnonzero((np.abs(sizes) > 1) & (places + np.abs(sizes) <= len(ids)))
    contractions = Contractions(places[written], np.abs(sizes[written]), note_texts.take(written))
    flags[(contractions.firsts + contractions.sizes - 1)[sizes[written] < 0]] |= _UNSPACED
    spacing = np.full(len(ids), SPACED, np.uint8)
    spacing[1:][flags[:-1] >= _UNSPACED] = GLUED
    sentences = np.flatnonzero(flags & _OPENS_SENTENCE)
    spacing[sentences] = NEW_SENTENCE

    comments = _comments(note_texts, places, (sizes == 0) & (places < len(ids)))
    paragraphs, openers = (comments.filter(pl.col("key").str.starts_with(key))["at"] for key in ("newpar", "newdoc"))
    spacing[paragraphs.to_numpy()] = NEW_PARAGRAPH
    starts = np.union1d(np.append(0, openers), sentences if each == "s" else paragraphs if each == "p" else openers)
    documents = np.append(starts, len(ids)).astype(np.int64)
    texts, tagged = laid_out(layers, ids, spacing, documents, heads, contractions)
    fields = _fields(comments, np.union1d([0], openers), starts, each)
    return Parsed(texts, fields, len(starts) > 1 or "document" in fields, annotation=tagged)


def _scanned(utf8: bytes, name: str) -> list[_Piece]:
    cuts = [0]
    while cuts[-1] < len(utf8) or len(cuts) == 1:
        cuts.append(utf8.find(b"\n", cuts[-1] + PIECE_BYTES) + 1 or len(utf8))
    interners: dict[int, Interner] = {}

    def scan(number: int) -> _Piece:
        low, high = cuts[number : number + 2]
        text = np.full(high - low + _BLOCK + 1, _LINE_END, np.uint8)
        text[: high - low] = np.frombuffer(utf8, np.uint8, high - low, low)
        room = len(text) // _SHORTEST_LINE + 1
        starts, ends = np.empty((2, room), np.uint32)
        flags, heads = np.empty(room, np.uint8), np.empty(room, np.int32)
        notes = np.empty((len(text) // 2, 4), np.int64)
        count, note_count, bad = _scan(text, high - low + 1, np.empty(10, np.int64), starts, ends, flags, heads, notes)
        if bad >= 0:
            line = utf8.count(b"\n", 0, low + bad) + 1
            raise InputError(
                f"Line {line:,} of {name} is not CoNLL-U: a number, a word and 8 more columns, parted by tabs."
            )
        text.flags.writeable = False
        interner = interners.setdefault(get_ident(), Interner())
        ids, notes = interner.add_spans(text, starts[:count], ends[:count]), notes[:note_count]
        note_texts = substrings(text, notes[:, 2], notes[:, 3])
        return _Piece(interner, ids, flags[:count].copy(), heads[:count].copy(), notes[:, :2].copy(), note_texts)

    return list(thread_map(scan, range(len(cuts) - 1)))


def _entries(pieces: list[_Piece]) -> tuple[Layers, Ids]:
    """Each thread has numbered whole rows of columns, so only the distinct rows are taken apart."""
    found = {id(piece.interner): piece.interner.strings for piece in pieces}
    cells = Strings.concat(list(found.values())).to_series().str.splitn("\t", len(_COLUMNS)).struct.unnest()
    cells = cells.select(cleaned(pl.all()).fill_null(NO_VALUE))
    layers, places = entries_of({name: Layer.of(Strings.from_series(cells[:, at])) for name, at in _COLUMNS.items()})
    firsts = dict(zip(found, offsets_from(np.array(list(map(len, found.values())))), strict=False))
    return layers, np.concatenate(list(thread_map(lambda p: places[firsts[id(p.interner)] :].take(p.ids), pieces)))


def _comments(texts: Strings, places: Ints, chosen: Array) -> pl.DataFrame:
    """``at key value``, where ``at`` is the token that follows."""
    lines = pl.DataFrame({"at": places, "line": texts.to_series().str.replace_all("\xa0", " ")}).filter(chosen)
    parts = pl.col("line").str.splitn("=", 2).struct.rename_fields(["key", "value"]).struct.unnest()
    key = pl.col("key").str.strip_chars("# ").str.strip_prefix("meta::")
    return lines.select("at", parts).with_columns(key, pl.col("value").str.strip_chars())


def _fields(comments: pl.DataFrame, openers: Ints, starts: Ints, each: str) -> dict[str, list[object]]:
    own_id = {"doc": "newdoc id", "p": "newpar id", "s": "sent_id"}[each]
    ignored = [key for key in (*_OF_A_SENTENCE, "global.columns", "source") if key != own_id]
    comments = comments.filter(~pl.col("key").is_in(ignored) & ~pl.col("key").str.starts_with("text_"))

    def by(bounds: Ints) -> dict[str, list[object]]:
        holders = np.searchsorted(bounds, comments["at"].to_numpy(), "right") - 1
        return steady_fields(comments.select("key", "value", document=holders), len(bounds))

    fields = by(starts)
    if each != "doc":
        # What is said once, at a document's head, holds for all its parts.
        parents = (np.searchsorted(openers, starts, "right") - 1).tolist()
        at_heads = comments.group_by("key").agg(pl.col("at").is_in(openers).all()).filter("at")["key"].to_list()
        fields |= {key: [values[p] for p in parents] for key, values in by(openers).items() if key in at_heads}
    names = fields.pop(own_id, [None])
    fields = {"newdoc" if key == "newdoc id" else key.removeprefix("newdoc "): values for key, values in fields.items()}
    return fields | ({"document": names} if all(names) else {})


@inline
def _number(text: Bytes, at: int) -> tuple[int, int]:
    # The value of the digits from `at` on, and where they end.
    value = 0
    while _ZERO <= text[at] < _ZERO + 10:
        value, at = value * 10 + text[at] - _ZERO, at + 1
    return value, at


@kernel
def _scan(
    text: Bytes, size: int, tabs: Ints, starts: Ids, ends: Ids, flags: Bytes, heads: Array, notes: Ints
) -> tuple[int, int, int]:
    # Returns how many tokens and notes there are, and where a malformed line starts, or -1.
    # The caller pads `text` past `size` with a block of line ends, so that reading ahead is safe.
    count = note_count = line = columns = 0
    for block in range(0, size, _BLOCK):
        marks = bytes_between(text, block, np.uint8(_TAB), np.uint8(_LINE_END))
        while marks:
            at = block + trailing_zeros(marks)
            marks &= marks - np.uint64(1)
            if text[at] == _TAB:
                tabs[min(columns, 9)] = at
                columns += 1
                continue
            start, found = line, columns
            line, columns = at + 1, 0
            if text[start] == _HASH:
                notes[note_count, 0], notes[note_count, 1], notes[note_count, 2] = count, 0, start
                # Of "# text = ..." only the key is kept, since the value is long and just repeats the tokens.
                notes[note_count, 3] = at if load_u64(text, start) != _TEXT_COMMENT else start + 6
                note_count += 1
                continue
            number, after = _number(text, start)
            if found < 9 or after == start or tabs[_AFTER_FORM] == tabs[_AFTER_ID] + 1:
                # Only a blank line may lack a token's columns.
                for place in range(start, at):
                    if text[place] > ord(" "):
                        return count, note_count, start
                continue
            is_unspaced = False
            for place in range(tabs[_AFTER_DEPS] + 1, at - 12):
                is_unspaced |= (load_u64(text, place) == _NO_SPACE[0]) & (load_u64(text, place + 5) == _NO_SPACE[1])
            if text[after] == _HYPHEN:
                covered = min(max(_number(text, after + 1)[0] - number + 1, 1), 100)
                notes[note_count, 0], notes[note_count, 1] = count, -covered if is_unspaced else covered
                notes[note_count, 2], notes[note_count, 3] = tabs[_AFTER_ID] + 1, tabs[_AFTER_FORM]
                note_count += 1
            elif text[after] != _STOP:
                head = _number(text, tabs[_AFTER_FEATS] + 1)[0]
                relation = tabs[_AFTER_DEPREL] - tabs[_AFTER_HEAD]
                for step in range(1, relation):
                    text[tabs[_AFTER_FEATS] + step] = text[tabs[_AFTER_HEAD] + step]
                starts[count], ends[count] = tabs[_AFTER_ID] + 1, tabs[_AFTER_FEATS] + relation
                flags[count] = (number == 1) * _OPENS_SENTENCE + is_unspaced * _UNSPACED
                heads[count] = head - number if head else 0
                count += 1
    return count, note_count, -1
