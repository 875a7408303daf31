"""How often chosen words occur by a metadata field, such as the year."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from tallygram.query.search import Search, queries_of
from tallygram.reading.metadata.fields import free_name, groups
from tallygram.sources.opening import as_tokens


def trends(
    source: Any, words: str | Iterable[str], *, by: str = "document", syntax: str = "wildcard", **token_options: Any
) -> pl.DataFrame:
    """A row for each query and each value of the field ``by``: the value, then ``ngram count tokens per_million``.

    Queries are those of `kwic`. ``per_million = 1e6 * count / tokens``, and is null for a group with no tokens.

    Examples
    --------
    >>> trends({"year": [1900, 2000], "text": ["tea and tea rooms", "no teas"]}, "tea*", by="year").rows()
    [(1900, 'tea*', 2, 4, 500000.0), (2000, 'tea*', 1, 2, 500000.0)]
    """
    queries = queries_of(words, syntax)
    tokens = as_tokens(source, **token_options)
    values, group_of = groups(tokens.meta, by)
    sizes = np.bincount(group_of, np.diff(tokens.documents), len(values)).astype(np.int64)
    tables = []
    for query in queries:
        by_document = np.diff(np.searchsorted(Search.parse(tokens, query, syntax).starts(), tokens.documents))
        counts = np.bincount(group_of, by_document, len(values)).astype(np.int64)
        table = pl.DataFrame({"count": counts, "tokens": sizes})
        rate = (1e6 * pl.col("count") / pl.col("tokens")).fill_nan(None)
        table = table.with_columns(ngram=pl.lit(query), per_million=rate).select("ngram", pl.exclude("ngram"))
        tables.append(table.insert_column(0, values.alias(free_name(values.name, table.columns))))
    return pl.concat(tables)
