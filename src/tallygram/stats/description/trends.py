"""How often chosen words occur by a metadata field, such as the year."""

import numpy as np
import polars as pl

from tallygram.core.arrays import Array
from tallygram.metadata.fields import groups
from tallygram.metadata.row_labels import with_groups
from tallygram.query.search import find
from tallygram.stats.association import wilson
from tallygram.stats.keywords.overdispersion import Lengths, Sample, design_effect
from tallygram.tokens.tokens import Tokens


def trend_table(tokens: Tokens, queries: list[str], by: str, syntax: str) -> pl.DataFrame:
    values, group_of = groups(tokens.meta, by)

    def summed(by_document: Array) -> Array:
        return np.bincount(group_of, by_document, len(values))

    lengths = np.diff(tokens.documents).astype(np.float64)
    sizes = Lengths(summed(lengths), summed(lengths**2))  # type: ignore[arg-type]
    tables = []
    for query in queries:
        found = np.bincount(find(tokens, query, syntax).rows, minlength=tokens.document_count).astype(np.float64)
        sample = Sample(summed(found), summed(found**2), summed(found * lengths), sizes)
        low, high = np.where(sizes.shows_variation, wilson(sample.counts, sizes.total, design_effect(sample)), np.nan)
        table = pl.DataFrame({"count": sample.counts, "tokens": sizes.total}).cast(pl.Int64)
        rates = {"per_million": 1e6 * pl.col("count") / pl.col("tokens"), "low": 1e6 * low, "high": 1e6 * high}
        table = table.with_columns(ngram=pl.lit(query), **rates).fill_nan(None).select("ngram", pl.exclude("ngram"))
        tables.append(with_groups(table, values))
    return pl.concat(tables)
