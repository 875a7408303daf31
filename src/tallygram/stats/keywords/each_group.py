"""The keywords of each group of documents, against all the other groups or against one reference."""

from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from tallygram.core.arrays import offsets_from, owners
from tallygram.core.errors import LimitError, OptionError
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.table import Table
from tallygram.counts.grouping import groups_in
from tallygram.counts.orders import Orders, orders_of
from tallygram.metadata.row_labels import with_rows
from tallygram.sources.shards import Shards
from tallygram.stats.hiding import hiding
from tallygram.stats.keywords import sides
from tallygram.stats.keywords.clusters import tested_grouping
from tallygram.stats.keywords.keyness import KeynessQuery, ranked_in_memory
from tallygram.stats.keywords.overdispersion import Lengths
from tallygram.stats.keywords.sides import ENDINGS, Reference, Sides, side_lengths, sum_columns
from tallygram.tokens.tokens import Tokens

MOST_GROUPS = 5000


def each_group_table(
    text: Tokens | Shards, n: Orders, by: str, query: KeynessQuery, hide: str | None, reference: Reference | None
) -> Table:
    """``group``, then the columns of `keyness_table`. ``query.top`` is for each group."""
    values = groups_in(text, by)[0]
    if len(values) > MOST_GROUPS:
        raise LimitError(
            f"{spell('by', by)} gives {len(values):,} groups; "
            f"choose a field with up to {MOST_GROUPS:,}, or give {spell('target')}."
        )
    if values.has_nulls():
        notice(f"Left out the documents that have no {values.name}.")
    ranked = keywords_by_group(text, n, by, query._replace(top=None) if hide else query, None, reference)
    tables, total = [], 0
    for group, rows, size in ranked:
        named = rows.insert_column(0, values.new_from_index(group, rows.height).alias("group"))
        tables.append(with_rows(named, np.full(rows.height, group)) if values.name == "document" else named)
        total += size
    if not tables:
        raise OptionError(f"Fewer than two values of {values.name} have text to compare; choose another field.")
    if untested := sum(rows.height > 0 and not rows["p"].count() for rows in tables):
        notice(f"There is no p for {untested:,} of {len(tables):,} groups: it takes three documents on each side.")
    if hide is None:
        return Table.whole(pl.concat(tables), total)
    parts = list(hiding(hide, text, None, lambda _: Table(tables, total)))
    return Table.whole(pl.concat(part[: query.top] for part in parts), sum(map(len, parts)))


def keywords_by_group(
    text: Tokens | Shards,
    n: Orders,
    by: str,
    query: KeynessQuery,
    wanted: Iterable[int] | None = None,
    reference: Reference | None = None,
) -> Iterator[tuple[int, pl.DataFrame, int]]:
    """Each ``wanted`` group's place in `groups_in`, its top rows for what it uses more, and how many it has in all.

    ``p`` is corrected for testing every n-gram in every group. Documents with no value join no side, and a group
    with no text, or with no other to be set against, is passed over.
    """
    orders, (values, group_of) = orders_of(n), groups_in(text, by)
    has_value = values.is_not_null().to_numpy()
    grouping = tested_grouping(text, orders, group_of, has_value)
    lengths = side_lengths(grouping)
    whole = Lengths(sum(own.total for own in lengths), sum(own.squares for own in lengths))
    compared = {group for group, own in enumerate(lengths) if own.total and (reference or own.total < whole.total)}

    ngrams, sums = sides.named_sums(text, orders, grouping, 1 if reference else query.min_count)
    row_of, groups = owners(sums.counts.offsets), sums.counts.columns
    columns, is_counted = sum_columns(sums), has_value[groups]
    totals = [np.bincount(row_of, column * is_counted, len(ngrams)).astype(column.dtype) for column in columns]
    by_group, bounds = np.argsort(groups, kind="stable"), offsets_from(np.bincount(groups, minlength=len(values)))
    # Of two groups, each is the other's rest, so the second repeats the tests of the first.
    tests = int(np.count_nonzero(totals[0])) * (len(compared) if len(compared) > 2 or reference else 1)
    if reference is None:
        usual_rates = totals[0] / max(whole.total, 1)
    else:
        sides.check_has_text("reference", reference.lengths, orders[0])
        outside = ngrams.to_frame().join(reference.counts, on="ngram", how="left", maintain_order="left").drop("ngram")
        usual_rates = outside["reference"].fill_null(0 if reference.is_whole else np.inf).to_numpy()
        usual_rates, outside = usual_rates / reference.lengths.total, sides.with_zeros(outside, reference)

    for group in sorted(compared if wanted is None else compared.intersection(wanted)):
        own, cells = lengths[group], by_group[bounds[group] : bounds[group + 1]]
        cells = cells[columns[0][cells] / own.total > usual_rates[row_of[cells]]]
        rows = row_of[cells]
        counts = {"ngram": ngrams.gather(rows)}
        for ending, column, total in zip(ENDINGS, columns, totals, strict=True):
            name = "reference" + ending
            counts["target" + ending] = pl.Series(column[cells])
            counts[name] = outside[name].gather(rows) if reference else pl.Series(total[rows] - column[cells])
        rest = reference.lengths if reference else Lengths(whole.total - own.total, whole.squares - own.squares)
        yield group, *ranked_in_memory(Sides(pl.DataFrame(counts), own, rest), query, tests)
