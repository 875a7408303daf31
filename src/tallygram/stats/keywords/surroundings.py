"""The words around a query, as a text of their own."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from tallygram.core.arrays import ranges
from tallygram.core.errors import InputError
from tallygram.query.forms.removed_words import collocates_of
from tallygram.query.search import check_query, find, tokens_for
from tallygram.query.windows import Span, sides_of, windows
from tallygram.sources.options import Source
from tallygram.tokens.stream import Stream, no_spans
from tallygram.tokens.tokens import Tokens


def surroundings(source: Source, query: str, syntax: str, span: Span, options: Mapping[str, Any]) -> Tokens:
    """The tokens that `collocations` counts for this node. Each stays in its document."""
    check_query(query, syntax)
    sides = sides_of(span)
    tokens = tokens_for(source, [query], syntax, options)
    words, ids = collocates_of(tokens)
    if not (found := find(words, query, syntax)):
        raise InputError(f"No words stand near {query!r}, so there is nothing to compare; give a query that occurs.")
    left, starts, ends, right = windows(found, sides)
    lows, highs = np.column_stack([left, ends]).ravel(), np.column_stack([starts, right]).ravel()
    places = ranges(lows, highs - lows)
    # Words that lack the wanted tags take up room in a window, but are no collocates.
    places = places[ids[places] < len(tokens.vocabulary)]
    stream = Stream(ids[places], words.breaks[places], np.searchsorted(places, words.documents), no_spans())
    around = replace(tokens, stream=stream, original=None)
    return around.without(around.frequencies == 0)
