"""The tables of `overlap`, from the longest shared run that ends at each word."""

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints, owners
from tallygram.core.strings import substrings
from tallygram.stats.copies.overlap import Found, words_within
from tallygram.tokens.tokens import Tokens


def novelty_table(tokens: Tokens, found: Found, orders: list[int]) -> pl.DataFrame:
    sizes = np.diff(tokens.documents)
    ngrams = [int(np.maximum(sizes - n + 1, 0).sum()) for n in orders]
    shared = [np.count_nonzero(found.lengths >= n) for n in orders]
    table = pl.DataFrame({"n": orders, "ngrams": ngrams, "shared": shared})
    return table.with_columns(novelty=(1 - pl.col("shared") / pl.col("ngrams")).fill_nan(None))


def document_table(tokens: Tokens, found: Found, n: int) -> pl.DataFrame:
    sizes, owner = np.diff(tokens.documents), owners(tokens.documents)
    ends: Ints = np.flatnonzero(found.lengths >= np.minimum(sizes, n)[owner])
    shared = words_within(ends, found.lengths[ends], tokens.documents)
    runs = pl.DataFrame({"row": owner[ends].astype(np.int64), "last": ends, "longest": found.lengths[ends]})
    longest = runs.sort("longest", descending=True, maintain_order=True).unique("row", keep="first").sort("row")
    rows, last, lengths = (column.to_numpy() for column in longest)
    starts, stops = tokens.byte_spans(last - lengths + 1)[0], tokens.byte_spans(last)[1]
    longest = longest.with_columns(
        *found.sources(last),
        start=tokens.character_offsets(rows, starts),
        end=tokens.character_offsets(rows, stops),
        text=substrings(tokens.text.texts.data, starts, stops).to_series(),
    )
    table = pl.DataFrame(
        {"document": tokens.meta["document"], "words": sizes, "shared": shared, "row": np.arange(len(sizes))}
    )
    table = table.join(longest, "row", "left", maintain_order="left")
    share = (pl.col("shared") / pl.col("words")).fill_nan(None).alias("share")
    return table.select(
        "document",
        "words",
        share,
        pl.col("longest").fill_null(0),
        "source",
        "text",
        "start",
        "end",
        "row",
        "source_row",
    )
