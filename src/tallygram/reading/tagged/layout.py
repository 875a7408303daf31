"""Writing given tokens out as readable text, and noting where each one stands in it."""

from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Bools, Bytes, Ids, Ints, offsets_from, ranges, row_chunks
from tallygram.core.errors import LimitError
from tallygram.core.orthography import CLITIC_PATTERN, FULL_WIDTH_FORMS, UNSPACED_SCRIPTS
from tallygram.core.running.threads import thread_map
from tallygram.core.strings import Strings
from tallygram.reading.tagged.layers import Layers
from tallygram.reading.tagged.tagged_text import TaggedText

# What stands before a token: nothing, a space, a line end or a blank line. The first three are also the values of
# a `Stream`'s breaks, and each is its separator's place in the list below.
GLUED, SPACED, NEW_SENTENCE, NEW_PARAGRAPH = 0, 1, 3, 4
_NOTHING_AND_SEPARATORS = Strings.from_texts(["", " ", "", "\n", "\n\n"])
_UNSPACED = f"[{UNSPACED_SCRIPTS}{FULL_WIDTH_FORMS}]"
_JOINS_LEFT = rf"^(?:[\p{{Pe}}\p{{Pf}}.,;:!?%…]+|''|{CLITIC_PATTERN})$"
_JOINS_RIGHT = r"^(?:[\p{Ps}\p{Pi}$£¿¡]+|``|\p{L}{1,2}['’])$"
SLICE_TOKENS = 1 << 18


class Contractions(NamedTuple):
    """Written forms that stand for several tokens, as ``zum`` does for ``zu dem``."""

    firsts: Ints
    sizes: Ints
    written: Strings


def guessed_spacing(layers: Layers, ids: Ids, opens_sentence: Bools) -> Bytes:
    """For formats that do not record it: spaces, but for punctuation, clitics and scripts that have none."""
    words = layers["word"]
    types = words.codes[ids]

    def has(pattern: str) -> Bools:
        return np.asarray(words.series.str.contains(pattern).to_numpy()[types])

    # Straight quotation marks open and close in turn, within each sentence.
    is_quote = has('^"$')
    quotes: Ints = np.cumsum(is_quote) - is_quote
    closes = is_quote & ((quotes - np.maximum.accumulate(quotes * opens_sentence)) % 2 == 1)
    is_glued = has(_JOINS_LEFT) | closes
    is_glued[1:] |= (has(_JOINS_RIGHT) | is_quote & ~closes)[:-1] | has(_UNSPACED + "$")[:-1] & has("^" + _UNSPACED)[1:]
    return np.where(opens_sentence, NEW_SENTENCE, np.where(is_glued, GLUED, SPACED)).astype(np.uint8)


def laid_out(
    layers: Layers, ids: Ids, spacing: Bytes, documents: Ints, heads: Array, contractions: Contractions | None = None
) -> tuple[Strings, TaggedText]:
    """The documents' texts, with a line for each sentence, and their tokens.

    Separators and words share one table of strings, so the text is the join of two ids for each token.
    """
    words = layers["word"]
    pieces = Strings.concat([_NOTHING_AND_SEPARATORS, words.values])
    shown = (words.codes + np.uint32(len(_NOTHING_AND_SEPARATORS))).take(ids)
    openers = documents[documents < len(ids)]
    shared = np.empty(0, np.int64)
    if contractions is not None and len(contractions.firsts):
        firsts, sizes, written = contractions
        members = ranges(firsts, sizes)
        spacing[ranges(firsts + 1, sizes - 1)] = GLUED
        parts = pieces.take(shown[members])
        joined = Strings(parts.data, parts.offsets[offsets_from(sizes)])
        fused = np.flatnonzero((joined.to_series() != written.to_series()).to_numpy())
        # Where the tokens do not spell the written form, each stands for the whole of it.
        shared, leaders = ranges(firsts[fused], sizes[fused]), np.repeat(firsts[fused], sizes[fused])
        shown[shared] = GLUED
        shown[firsts[fused]] = len(pieces) + fused
        pieces = Strings.concat([pieces, written])
    spacing[openers] = GLUED
    spans, piece_sizes = np.empty((len(ids), 2), np.uint32), pieces.sizes

    def write(rows: slice) -> Strings:
        bounds = documents[rows.start : rows.stop + 1]
        part = slice(bounds[0], bounds[-1])
        text = pieces.join_rows(np.column_stack([spacing[part], shown[part]]))
        offsets = text.offsets[bounds - bounds[0]]
        if np.diff(offsets).max(initial=0) >= 1 << 32:
            raise LimitError("A tagged document is larger than 4 GB; part it into several.")
        ends = text.offsets[1:] - np.repeat(offsets[:-1], np.diff(bounds))
        spans[part, 0], spans[part, 1] = ends - piece_sizes.take(shown[part]), ends
        return Strings(text.data, offsets)

    texts = Strings.concat(list(thread_map(write, row_chunks(documents, SLICE_TOKENS))))
    if len(shared):
        spans[shared] = spans[leaders]
    breaks = np.minimum(spacing, NEW_SENTENCE)
    breaks[openers] = NEW_SENTENCE
    heads = heads.astype(np.int32, copy=False) if heads.any() else np.empty(0, np.int32)
    return texts, TaggedText(layers, ids, breaks, documents, spans, heads, np.ones(len(documents) - 1, np.bool_))


def steady_fields(values: pl.DataFrame, documents: int) -> dict[str, list[object]]:
    """From rows of ``document key value``, the fields that have no more than one value in any document."""
    steady = (
        values.drop_nulls().unique(maintain_order=True).filter(pl.len().over("document", "key").max().over("key") == 1)
    )
    return {
        str(key): pl.repeat(None, documents, dtype=pl.String, eager=True)
        .scatter(rows["document"], rows["value"])
        .to_list()
        for (key,), rows in steady.group_by("key", maintain_order=True)
    }
