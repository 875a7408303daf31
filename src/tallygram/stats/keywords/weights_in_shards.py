"""TF-IDF of a corpus in shards. An n-gram's weights need only its own counts, so each partition is scored alone."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints, owners
from tallygram.core.running.workspace import Stored
from tallygram.core.table import Table
from tallygram.counts.grouping import Grouping, StoredSums, groups_in, lengths_by_group, stored_sums
from tallygram.counts.matrices.document_term import Trimming
from tallygram.counts.spilling.merged_counts import partition_rows
from tallygram.counts.spilling.ranked_runs import Ranker
from tallygram.counts.spilling.sorted_runs import Run
from tallygram.metadata.row_labels import with_groups
from tallygram.sources.shards import Shards
from tallygram.stats.keywords.weighting import Weighting, best_terms

_COLUMNS = {"ngram": pl.String, "score": pl.Float64, "count": pl.Int64, "tf": pl.Float64, "idf": pl.Float64}


def tfidf_from_shards(
    shards: Shards, orders: list[int], by: str | None, trimming: Trimming, scheme: str, top: int | None
) -> Table:
    names, group_of = groups_in(shards, by or "document")
    lengths = np.sum([lengths_by_group(shards, n, group_of, len(names)) for n in orders], axis=0)
    grouping = Grouping(group_of, len(names))
    parts = [part for n in orders for part in stored_sums(shards, n, grouping, trimming.min_count)]
    rows = partition_rows(shards, parts[-1].width if parts else 1)
    ranker = Ranker("score", True, len(orders) > 1, len(parts), rows, shards.space, within="group")
    scorer = _PartitionRanking(shards.space.write(lengths), trimming.document_range(len(names)), scheme, top, ranker)
    runs, sizes = [], np.zeros(len(names), np.int64)
    for run, own_sizes in shards.space.map("Weighing", scorer, parts):
        runs.append(run)
        sizes += own_sizes
    empty = pl.DataFrame(schema=_COLUMNS).clear(int(np.count_nonzero(sizes == 0)))
    empty = empty.with_columns(group=np.flatnonzero(sizes == 0).astype(np.uint32))
    runs.append(ranker.write(0, empty.with_columns(pl.col("ngram").fill_null(""))))
    ranked = _first_of_each(ranker.merged(runs, None), len(names), top) if len(names) else [empty]

    def named(part: pl.DataFrame) -> pl.DataFrame:
        own = part.drop("group").with_columns(pl.when(pl.col("count").is_not_null()).then("ngram"))
        return with_groups(own, names, part["group"].to_numpy())

    return Table(map(named, ranked), int(np.maximum(sizes, 1).sum()))


@dataclass(frozen=True)
class _PartitionRanking:
    lengths: Stored
    document_range: tuple[float, float]
    scheme: str
    top: int | None
    ranker: Ranker

    def __call__(self, part: StoredSums) -> tuple[Run, Ints]:
        """The partition's ranked rows, and how many of its n-grams each group has."""
        (found, (by_term, *_)), lengths = part.read(), self.lengths.read()
        spread = np.diff(by_term.offsets)
        kept = np.flatnonzero((spread >= self.document_range[0]) & (spread <= self.document_range[1]))
        weighting = Weighting.learned(self.scheme, spread[kept], lengths)
        cells = by_term.take(kept).transposed()
        table, bounds = best_terms(cells, lengths, found.take(kept).strings, weighting, self.top)
        return self.ranker.write(part.number, table.with_columns(group=owners(bounds))), np.diff(cells.offsets)


def _first_of_each(parts: Iterable[pl.DataFrame], groups: int, top: int | None) -> Iterator[pl.DataFrame]:
    seen = np.zeros(groups, np.int64)
    for part in parts:
        group = part["group"].to_numpy()
        places = seen[group] + np.arange(len(group)) - np.searchsorted(group, group)
        np.add.at(seen, group, 1)
        yield part if top is None else part.filter(places < top)
