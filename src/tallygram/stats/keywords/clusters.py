"""Which documents are one piece of evidence: the turns of an interview share its subject and its speakers' habits."""

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Ids
from tallygram.core.progress import notice
from tallygram.counts.grouping import Grouping, lengths_by_document
from tallygram.sources.shards import Shards
from tallygram.tokens.tokens import Tokens


def tested_grouping(text: Tokens | Shards, orders: list[int], group_of: Ids, is_tested: Bools) -> Grouping:
    """The documents that a test takes to be independent, with their lengths: 0 in a group that is not tested."""
    lengths = lengths_by_document(text, counted_order(orders)) * is_tested[group_of]
    return Grouping(group_of, len(is_tested), True, lengths, _clusters(text))


def counted_order(orders: list[int]) -> int:
    """The order in which a text's length is measured. Terms of mixed length are all set against its words."""
    return orders[0] if len(orders) == 1 else 1


def _clusters(text: Tokens | Shards) -> Ids | None:
    """A number that the turns of one transcript share; ``None`` unless there are several transcripts."""
    if isinstance(text, Tokens):
        has_turns = any(isinstance(part, pl.DataFrame) and "turn" in part.columns for part in text.fields)
    else:
        has_turns = any("turn" in shard.field_names() for shard in text.shards)
    if not has_turns:
        return None
    meta = text.meta if isinstance(text, Tokens) else text.meta()
    # A table may have such a column too, but its rows are not named after it.
    document, ending = pl.col("document"), ":" + pl.col("turn").cast(pl.String)
    files = meta.select(pl.when(document.str.ends_with(ending)).then(document.str.strip_suffix(ending))).to_series()
    if files.drop_nulls().n_unique() < 2:
        return None
    notice("The turns of a transcript are not independent, so on each side they count as one document.")
    numbers = files.rank("dense").fill_null(0).to_numpy()
    return np.where(numbers > 0, numbers, len(files) + 1 + np.arange(len(files))).astype(np.uint32)
