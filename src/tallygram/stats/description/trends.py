"""How often chosen words occur by a metadata field, such as the year."""

import numpy as np
import polars as pl

from tallygram.metadata.fields import free_name, groups
from tallygram.query.search import find
from tallygram.tokens.tokens import Tokens


def trend_table(tokens: Tokens, queries: list[str], by: str, syntax: str) -> pl.DataFrame:
    values, group_of = groups(tokens.meta, by)
    sizes = np.bincount(group_of, np.diff(tokens.documents), len(values)).astype(np.int64)
    tables = []
    for query in queries:
        by_document = np.bincount(find(tokens, query, syntax).rows, minlength=tokens.document_count)
        counts = np.bincount(group_of, by_document, len(values)).astype(np.int64)
        table = pl.DataFrame({"count": counts, "tokens": sizes})
        rate = (1e6 * pl.col("count") / pl.col("tokens")).fill_nan(None)
        table = table.with_columns(ngram=pl.lit(query), per_million=rate).select("ngram", pl.exclude("ngram"))
        tables.append(table.insert_column(0, values.alias(free_name(values.name, table.columns))))
    return pl.concat(tables)
