"""A query may be a passage pasted from the text, whose ``?``, ``*`` and brackets are no operators."""

import re

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Ints
from tallygram.query.text_forms import Searched, overlapped_bytes
from tallygram.reading.patterns import match_spans
from tallygram.tokens.tokens import Tokens, byte_spans

_OPERATOR = re.compile(r"[*?|{}\[\]]|\.\.|…")
_PROSE_MARK = re.compile(r"[^\w\s*?|(){}/'\u2019.…-]|(?<!\.)\.(?!\.)")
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
    """Whether to look for the query in the original too. That takes a pass over it, which usual patterns are spared."""
    if has_matches:
        return bool(_READS_BOTH_WAYS.search(query) or (has_operator(query) and _PROSE_MARK.search(query)))
    return looks_like_prose(query) or (has_operator(query) and len(query.split()) > 1)


def with_passages(tokens: Tokens, text: Searched, query: str, firsts: Array, sizes: Array) -> tuple[Array, Array]:
    """These matches in ``text``, and the tokens wherever the query stands in the original, marks and all."""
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
    lows, highs = match_spans(texts, pattern if tokens.settings.keep_case else f"(?i){pattern}")
    rows = np.searchsorted(texts.offsets, lows, "right") - 1
    spans = (np.column_stack([lows, highs]) - texts.offsets[rows, None]).astype(np.uint32)
    starts, ends = overlapped_bytes(text.stream, rows, spans[:, 0].copy(), spans[:, 1].copy())
    kept = np.flatnonzero(starts < ends)
    # Only whole words count: "so?" does not stand in "also?".
    kept = kept[byte_spans(text.stream, texts, starts[kept])[0] >= lows[kept]]
    kept = kept[byte_spans(text.stream, texts, ends[kept] - 1)[1] <= highs[kept]]
    return starts[kept], ends[kept]
