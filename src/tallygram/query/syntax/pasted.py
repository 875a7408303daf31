"""A query may be a passage pasted from the text, whose ``?``, ``*`` and brackets are no operators."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Ints
from tallygram.core.patterns import match_spans
from tallygram.core.strings import Strings, substrings
from tallygram.query.forms.removed_words import words_of_query
from tallygram.query.forms.text_forms import Searched, is_unspaced, overlapped_bytes
from tallygram.reading.tagged.tagged_text import tagged_text
from tallygram.tokens.tokens import Tokens, byte_spans

_OPERATOR = re.compile(r"[*?|{}\[\]]|\.\.|…")
_PROSE_MARK = re.compile(r"[^\w\s*?|(){}/'\u2019.…]|(?<!\.)\.(?!\.)")
# Marks that could be operators, but that also occur like this in ordinary text.
_READS_BOTH_WAYS = re.compile(
    r"""
      \?(?!\w)                                # Why?
    | (?:\.\.|…)(?![.…\d]*\s*[a-z{(*_])       # Wait... What
    | \*\w[^*]*\*\s | \s\*\w[^*]*\*           # a *very* old one
    | \s\|\s                                  # one cell | the next
    | \S(?:\s\s|\n)\s*\S                      # a heading, and the text below it
    """,
    re.VERBOSE,
)
_QUOTES = ("'\u2018\u2019", '"“”„')


def has_operator(query: str) -> bool:
    return bool(_OPERATOR.search(query))


def looks_like_prose(query: str) -> bool:
    return bool(_READS_BOTH_WAYS.search(query) or _PROSE_MARK.search(query))


def may_be_pasted(query: str, *, has_matches: bool) -> bool:
    """Whether to look for the query in the original too. That is slow, so ordinary patterns skip it."""
    if has_matches:
        return bool(_READS_BOTH_WAYS.search(query) or (has_operator(query) and _PROSE_MARK.search(query)))
    return looks_like_prose(query) or (has_operator(query) and len(query.split()) > 1)


def with_passages(tokens: Tokens, text: Searched, query: str, firsts: Array, sizes: Array) -> tuple[Array, Array]:
    """Add to these matches each place where the original text has the query as it is, punctuation and all."""
    starts, ends = _passages(tokens, text, query)
    if not len(starts):
        return firsts, sizes
    starts, ends = np.append(starts, firsts), np.append(ends, np.add(firsts, sizes, dtype=np.int64))
    order = np.lexsort((-ends, starts))
    starts, ends = starts[order], ends[order]
    is_outermost = ends > np.append(0, np.maximum.accumulate(ends))[:-1]
    return starts[is_outermost], (ends - starts)[is_outermost]


def _passages(tokens: Tokens, text: Searched, query: str) -> tuple[Ints, Ints]:
    texts, pattern = tokens.text.texts, r"\s+".join(map(pl.escape_regex, query.split()))
    for alike in _QUOTES:
        pattern = re.sub(f"[{alike}]", f"[{alike}]", pattern)
    pieces, origins = _where_to_look(tokens, query)
    if not len(pieces):
        return origins, origins
    lows, highs = match_spans(pieces, pattern if tokens.settings.keep_case else f"(?i){pattern}")
    shifts = (origins - pieces.offsets[:-1])[np.searchsorted(pieces.offsets, lows, "right") - 1]
    lows, highs = lows + shifts, highs + shifts
    rows = np.searchsorted(texts.offsets, lows, "right") - 1
    spans = (np.column_stack([lows, highs]) - texts.offsets[rows, None]).astype(np.uint32)
    starts, ends = overlapped_bytes(text.stream, rows, spans[:, 0].copy(), spans[:, 1].copy())
    kept = np.flatnonzero(starts < ends)
    # Only whole words count: "so?" does not stand in "also?".
    kept = kept[byte_spans(text.stream, texts, starts[kept])[0] >= lows[kept]]
    kept = kept[byte_spans(text.stream, texts, ends[kept] - 1)[1] <= highs[kept]]
    return starts[kept], ends[kept]


def _where_to_look(tokens: Tokens, query: str) -> tuple[Strings, Ints]:
    """The text around each use of the passage's rarest word, or else all of it; and where each piece starts."""
    settings, texts = tokens.settings, tokens.text.texts
    # Only in plain, spaced text is a passage cut into the same words alone as in its place.
    is_cut_alike = settings.layer == "word" and not (settings.phrases or is_unspaced(query).any())
    if not is_cut_alike or tagged_text(tokens.text) is not None:
        return texts, texts.offsets[:-1]
    own = words_of_query(query, replace(settings, min_word_count=1))
    types = [tokens.vocabulary.id_of(word) for word in own.vocabulary if word.isalpha()]
    if not types:
        return texts, texts.offsets[:-1]
    known = [number for number in types if number is not None]
    if len(known) < len(types):
        return Strings.from_texts([]), np.empty(0, np.int64)
    places = np.flatnonzero(tokens.ids == min(known, key=lambda number: tokens.frequencies[number]))
    if 2 * len(own) * len(places) > len(tokens):
        return texts, texts.offsets[:-1]
    rows, before, after = tokens.document_of(places), places - len(own), places + len(own)
    lows, highs = texts.offsets[rows], texts.offsets[rows + 1]
    has_before, has_after = before >= tokens.documents[rows], after < tokens.documents[rows + 1]
    lows[has_before], highs[has_after] = (
        tokens.byte_spans(before[has_before])[1],
        tokens.byte_spans(after[has_after])[0],
    )
    return substrings(texts.data, lows, np.maximum(lows, highs)), lows
