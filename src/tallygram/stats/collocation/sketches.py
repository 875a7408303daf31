"""Word sketches: a word's collocates in each grammatical relation."""

import numpy as np
import polars as pl

from tallygram.core.progress import notice
from tallygram.core.table import Table
from tallygram.query.relations import links, pairs_of, seen_from, words_of
from tallygram.stats.association import log_dice
from tallygram.stats.hiding import function_words
from tallygram.tokens.tokens import Tokens


def sketch_table(tokens: Tokens, word: str, min_count: int, top: int | None, hide: str | None) -> Table:
    own, text = links(tokens, word)
    vocabulary, ids = words_of(text)
    rows = own.group_by("relation", "word").agg(count=pl.len().cast(pl.Int64))
    rows = rows.with_columns(pairs=pl.col("count").sum().over("relation")).filter(pl.col("count") >= min_count)
    if own.height and not rows.height:
        notice(f"No word stands {min_count} or more times in one relation to {word!r}; lower the minimum count.")
    if hide is not None:
        rows = rows.filter(~function_words(text.settings, vocabulary, hide)[rows["word"].to_numpy()])
    is_wanted = np.isin(ids, rows["word"].to_numpy())[text.stream.ids]
    everywhere = seen_from(text, pairs_of(tokens), None, is_wanted).group_by("relation", "word").len()
    rows = rows.join(everywhere, on=["relation", "word"])
    scores = log_dice(rows["count"].to_numpy(), rows["pairs"].to_numpy(), rows["len"].to_numpy())
    table = rows.with_columns(word=vocabulary.series.gather(rows["word"]), score=scores)
    table = table.sort("pairs", "relation", "score", "word", descending=[True, False, True, False])
    if top is not None:
        table = table.filter(pl.int_range(pl.len()).over("relation") < top)
    return Table.whole(table.select("relation", "word", "count", "score"), rows.height)
