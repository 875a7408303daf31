"""The distributions behind the summary: frequency by rank, word lengths and line lengths."""

from itertools import accumulate
from typing import Unpack

import numpy as np
import polars as pl

from tallygram.core.running.threads import thread_map
from tallygram.core.strings import Strings
from tallygram.metadata.fields import field
from tallygram.reading.options import ReadingOptions
from tallygram.sources.opening import as_corpus, as_tokens
from tallygram.sources.options import Source, SourceOptions
from tallygram.stats.description.summary import zipf_line
from tallygram.tokens.tokens import Tokens

_BLOCK_BYTES = 1 << 22


def rank_frequency(source: Source, **options: Unpack[SourceOptions]) -> pl.DataFrame:
    """A row for each type: ``rank``, ``count``, ``zipf`` (the fitted count) and ``coverage``.

    ``coverage`` is the share of all tokens that the types up to this rank make up.
    """
    counts = np.sort(as_tokens(source, **options).frequencies)[::-1]
    ranks = np.arange(1, len(counts) + 1)
    exponent, first = zipf_line(counts) if len(counts) > 1 else (np.nan, np.nan)
    columns = {
        "rank": ranks,
        "count": counts,
        "zipf": first * ranks**-exponent,
        "coverage": counts.cumsum() / counts.sum(),
    }
    return pl.DataFrame(columns, nan_to_null=True)


def word_lengths(source: Source, **options: Unpack[SourceOptions]) -> pl.DataFrame:
    """How many ``tokens`` and ``types`` have each ``length``, in characters.

    Examples
    --------
    >>> word_lengths(["to be or not to be"]).rows()
    [(2, 5, 3), (3, 1, 1)]
    """
    tokens = as_tokens(source, **options)
    types = pl.DataFrame({"length": tokens.vocabulary.strings.lengths(), "tokens": tokens.frequencies})
    return types.group_by("length").agg(pl.sum("tokens"), types=pl.len().cast(pl.Int64)).sort("length")


def line_lengths(source: Source, *, by: str = "source", **options: Unpack[ReadingOptions]) -> pl.DataFrame:
    """How many ``lines`` of each ``group`` have each ``length``, in characters. Empty lines are left out."""
    if isinstance(source, Tokens) and source.original is not None and not options:
        # Joining the batches would copy all the text.
        batches, meta = source.original, source.meta
    else:
        documents = as_corpus(source, **options).documents
        batches, meta = [documents], documents.meta
    group, firsts = field(meta, by), accumulate(map(len, batches), initial=0)
    blocks = [
        (batch.texts.part(rows.start, rows.stop), first + rows.start)
        for batch, first in zip(batches, firsts, strict=False)
        for rows in batch.texts.parts(_BLOCK_BYTES)
    ]

    def measure(block: tuple[Strings, int]) -> pl.DataFrame:
        texts, first = block
        lines = texts.lines()
        lengths = lines.lengths() - lines.count_bytes(10, 10)
        owner = np.searchsorted(texts.offsets, lines.offsets[:-1][lengths > 0], "right") - 1
        found = pl.DataFrame({"group": group.gather(owner + first), "length": lengths[lengths > 0]})
        return found.group_by("group", "length").len("lines")

    parts = thread_map(measure, blocks or [(Strings.from_texts([]), 0)])
    table = pl.concat(parts).group_by("group", "length").agg(pl.col("lines").cast(pl.Int64).sum())
    return table.sort("group", "length", nulls_last=True)
