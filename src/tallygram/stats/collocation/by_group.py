"""A ranking for each group of documents, as if it were a corpus of its own."""

from collections.abc import Callable

import numpy as np
import polars as pl

from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.progress import Collector, reporting, track
from tallygram.core.table import Table
from tallygram.reading.metadata.fields import free_name, groups
from tallygram.tokens.tokens import Tokens

MOST_GROUPS = 5000


def by_group(tokens: Tokens, by: str, ranked: Callable[[Tokens], Table]) -> Table:
    values, group_of = groups(tokens.meta, by)
    if len(values) > MOST_GROUPS:
        raise LimitError(f"{spell('by', by)} gives {len(values):,} groups; choose a field with up to {MOST_GROUPS:,}.")
    tables, total = [], 0
    with track("Ranking groups", len(values)) as advance:
        for number in range(len(values)):
            # That one group has no rows is no news.
            with reporting(Collector()):
                table = ranked(tokens.select(group_of == number))
                tables.append(table.collect())
            total += table.total
            advance(1)
    if not total:
        tables.append(ranked(tokens).collect().clear())
    rows = pl.concat(tables)
    numbers = np.repeat(np.arange(len(tables)), [table.height for table in tables])
    return Table.whole(rows.insert_column(0, values.gather(numbers).alias(free_name(values.name, rows.columns))), total)
