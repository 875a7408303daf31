"""The keywords of each group of documents, against all the other groups."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from tallygram.core.arrays import offsets_from, owners
from tallygram.counts.grouping import Grouping, groups_in, lengths_by_document, sums_by_group
from tallygram.sources.shards import Shards
from tallygram.stats.keywords.clusters import clusters
from tallygram.stats.keywords.keyness import KeynessQuery, ranked_in_memory
from tallygram.stats.keywords.overdispersion import Lengths
from tallygram.stats.keywords.sides import ENDINGS, Sides, side_lengths, sum_columns
from tallygram.tokens.tokens import Tokens


def keywords_by_group(
    text: Tokens | Shards, n: int, by: str, query: KeynessQuery, wanted: Iterable[int] | None = None
) -> Iterator[tuple[int, pl.DataFrame]]:
    """Each ``wanted`` group's place in `groups_in`, and its rows of `keyness_table` for what it uses more.

    ``p`` is corrected for testing every n-gram in every group. Documents with no value join no side, and a group
    with no text, or with all of it, is passed over.
    """
    values, group_of = groups_in(text, by)
    has_value = values.is_not_null().to_numpy()
    grouping = Grouping(group_of, len(values), True, lengths_by_document(text, n) * has_value[group_of], clusters(text))
    lengths = side_lengths(grouping)
    whole = Lengths(sum(own.total for own in lengths), sum(own.squares for own in lengths))
    compared = {group for group, own in enumerate(lengths) if 0 < own.total < whole.total}

    found, sums = sums_by_group(text, n, grouping, query.min_count)
    ngrams, row_of, groups = found.strings(), owners(sums.counts.offsets), sums.counts.columns
    columns, is_counted = sum_columns(sums), has_value[groups]
    totals = [np.bincount(row_of, column * is_counted, len(found)).astype(column.dtype) for column in columns]
    by_group, bounds = np.argsort(groups, kind="stable"), offsets_from(np.bincount(groups, minlength=len(values)))
    # Of two groups, each is the other's rest, so the second repeats the tests of the first.
    tests = int(np.count_nonzero(totals[0])) * (len(compared) if len(compared) > 2 else 1)

    for group in sorted(compared if wanted is None else compared.intersection(wanted)):
        own, cells = lengths[group], by_group[bounds[group] : bounds[group + 1]]
        cells = cells[columns[0][cells] / own.total > totals[0][row_of[cells]] / whole.total]
        rows = row_of[cells]
        counts = {"ngram": ngrams.gather(rows)}
        for ending, column, total in zip(ENDINGS, columns, totals, strict=True):
            counts["target" + ending] = pl.Series(column[cells])
            counts["reference" + ending] = pl.Series(total[rows] - column[cells])
        rest = Lengths(whole.total - own.total, whole.squares - own.squares)
        yield group, ranked_in_memory(Sides(pl.DataFrame(counts), own, rest), query, tests)[0]
