"""The frequency list of what a query finds."""

import numpy as np
import polars as pl

from tallygram.core.table import Table
from tallygram.query.narrowing import Search
from tallygram.reading.metadata.fields import free_name, groups
from tallygram.tokens.tokens import Tokens


def match_table(tokens: Tokens, search: Search, by: str | None, min_count: int, top: int | None) -> Table:
    values, group_of = (None, np.zeros(tokens.document_count, np.uint32)) if by is None else groups(tokens.meta, by)
    sizes = pl.Series(np.bincount(group_of, np.diff(tokens.documents)), dtype=pl.Float64).replace(0, None)
    found = search.matches(tokens)
    spellings, places = found.spellings(search.show)
    counts = (
        pl.DataFrame({"group": group_of[found.rows], "place": places, "row": found.rows})
        .group_by("group", "place")
        .agg(count=pl.len().cast(pl.Int64), documents=pl.col("row").n_unique().cast(pl.Int64))
        .filter(pl.col("count") >= min_count)
    )
    rows = counts.with_columns(
        match=spellings.gather(counts["place"]), per_million=1e6 * counts["count"] / sizes.gather(counts["group"])
    ).sort("group", "count", "match", descending=[False, True, False])
    if top is not None:
        rows = rows.filter(pl.int_range(pl.len()).over("group") < top)
    table = rows.select("match", "count", "documents", "per_million")
    if values is not None:
        table.insert_column(0, values.gather(rows["group"]).alias(free_name(values.name, table.columns)))
    return Table.whole(table, counts.height)
