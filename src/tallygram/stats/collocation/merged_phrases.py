"""Merging phrases into single tokens, for later analyses."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from tallygram.core.progress import notice
from tallygram.sources.opening import tokenize
from tallygram.sources.options import Source
from tallygram.tokens.lists.merging import merged
from tallygram.tokens.rules.given_values import phrases_of
from tallygram.tokens.tokens import Tokens


def merge_phrases(source: Source, phrases: pl.DataFrame | str | Iterable[str], **options: Any) -> Tokens:
    """Make each occurrence of a phrase one token, with underscores between its words.

    ``phrases`` is a table from `collocations`, a file, or the phrases themselves. Where two overlap, the one that
    starts first wins, and then the longer. They join the tokens' settings, so models merge new text alike.

    Examples
    --------
    >>> merge_phrases(["New York is not new. York is."], ["new york"]).to_lists()
    [['new_york', 'is', 'not', 'new', 'york', 'is']]
    """
    tokens = tokenize(source, **options)
    settings = tokens.settings.merging(listed := phrases_of(phrases))
    stream, vocabulary = merged(tokens.stream, tokens.vocabulary, settings.phrases[-1] if listed else (), settings)
    if stream is tokens.stream:
        notice("None of the phrases occurs, so nothing was merged.")
    return replace(tokens, stream=stream, vocabulary=vocabulary, settings=settings)
