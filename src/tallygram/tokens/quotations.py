"""Stretches of tokens as they were written."""

import polars as pl

from tallygram.core.arrays import Ints
from tallygram.core.strings import substrings
from tallygram.tokens.tokens import Tokens

ON_ONE_LINE = pl.col("text").str.replace_all(r"\s+", " ")


def quotations(tokens: Tokens, firsts: Ints, stops: Ints) -> pl.DataFrame:
    """``document start end text row``, in characters, for stretches that are not empty and lie in one document."""
    rows, starts, ends = tokens.document_of(firsts), tokens.byte_spans(firsts)[0], tokens.byte_spans(stops - 1)[1]
    return pl.DataFrame(
        {
            "document": tokens.meta["document"].gather(rows),
            "start": tokens.character_offsets(rows, starts),
            "end": tokens.character_offsets(rows, ends),
            "text": pl.Series(substrings(tokens.text.texts.data, starts, ends).to_list(), dtype=pl.String),
            "row": rows,
        }
    )
