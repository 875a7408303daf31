"""Collocations of a corpus in shards."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints
from tallygram.core.running.workspace import Stored, Workspace
from tallygram.counts.ngrams.counting import NgramCounts
from tallygram.counts.rows import RowCounts
from tallygram.counts.spilling.merged_counts import count_shards, merge, partition_rows
from tallygram.counts.spilling.ranked_runs import Ranker
from tallygram.counts.spilling.sorted_runs import Run
from tallygram.query.search import find
from tallygram.sources.shards import LEAST_BYTES_PER_TOKEN, Shard, Shards, StoredStrings
from tallygram.stats.collocation.margins import AROUND_COLUMNS, Margins, add_around, count_around, phrase_margins
from tallygram.stats.collocation.phrase_scores import ranked, row_bytes, score_phrases, spread_counts, subsets_needed
from tallygram.tokens.spellings.vocabulary import Vocabulary

# Scores take about as much room as this many more words would.
_SCORING_WORDS = 5


class _Phrases(NamedTuple):
    """A partition's phrases that reach the minimum count."""

    number: int
    grams: Stored
    counts: Stored
    spread: Stored | None


def ranked_phrases(
    shards: Shards, orders: list[int], measure: str, min_count: int, top: int | None
) -> tuple[Iterator[pl.DataFrame], int]:
    """The parts of the table, perhaps none, and its size without ``top``."""
    rows = partition_rows(shards, max(orders) + _SCORING_WORDS)
    documents = np.arange(shards.document_count, dtype=np.uint32) if measure == "salience" else None
    counted = [count_shards(shards, n, rows, documents) for n in orders]
    ranker = Ranker("score", True, len(orders) > 1, sum(len(order.partitions) for order in counted), rows, shards.space)
    frequencies = shards.space.write(shards.frequencies)
    # Margins take a pass over all the shards, so each pass serves as many phrases as fit beside one.
    room = max(shards.memory - LEAST_BYTES_PER_TOKEN * max(map(len, shards.shards)) // 2, shards.memory // 4)
    runs, size = [], 0
    for order in counted:
        phrases = merge(shards, order, min_count, partial(_store, shards.space))
        scorer = _PhraseRanking(shards.shards, shards.words, frequencies, order.total, measure, top, ranker)
        most = room // row_bytes(measure, order.n) if subsets_needed(measure, order.n) else 0
        for some in shards.space.map("Scoring", scorer, list(_groups(phrases, most)), large=most > 0):
            runs += some
        size += sum(len(part.counts) for part in phrases)
    return ranker.merged(runs, top), size


def _store(space: Workspace, number: int, found: NgramCounts, by_document: RowCounts | None) -> _Phrases:
    spread = None
    if by_document is not None:
        spread = space.write(spread_counts(found.counts, np.diff(by_document.offsets), by_document.width))
    return _Phrases(number, space.write(found.grams), space.write(found.counts), spread)


def _groups(phrases: list[_Phrases], most_rows: int) -> Iterator[list[_Phrases]]:
    group: list[_Phrases] = []
    rows = 0
    for part in filter(lambda part: len(part.counts), phrases):
        if group and rows + len(part.counts) > most_rows:
            yield group
            group, rows = [], 0
        group.append(part)
        rows += len(part.counts)
    if group:
        yield group


@dataclass(frozen=True)
class _PhraseRanking:
    shards: list[Shard]
    words: StoredStrings
    frequencies: Stored
    total: int
    measure: str
    top: int | None
    ranker: Ranker

    def __call__(self, group: list[_Phrases]) -> list[Run]:
        grams = np.concatenate([part.grams.read() for part in group])
        counts = np.concatenate([part.counts.read() for part in group])
        separator = self.shards[0].settings.separator
        phrases = NgramCounts(grams, counts, Vocabulary(self.words.read()), separator, self.total, len(counts))
        subsets = subsets_needed(self.measure, phrases.n)
        matching = {subset: np.zeros(len(phrases), np.int64) for subset in subsets}
        for shard in self.shards if subsets else ():
            for subset, found in phrase_margins(shard.load(), phrases, subsets).matching.items():
                matching[subset] += found
        frequencies, runs, start = self.frequencies.read(), [], 0
        for part in group:
            rows = np.arange(start, start := start + len(part.counts))
            own, margins = phrases.take(rows), Margins(frequencies, {key: sums[rows] for key, sums in matching.items()})
            scores = score_phrases(own, margins, self.measure, None if part.spread is None else part.spread.read())
            table = ranked(own, scores, self.top, self.ranker.several_orders)
            runs.append(self.ranker.write(part.number, table))
        return runs


def counts_around(shards: Shards, node: str, syntax: str, sides: tuple[int, int]) -> tuple[Ints, int]:
    """`count_around` over all shards, and the number of matches. No window crosses a shard's end."""
    around, matches = np.zeros((len(shards.vocabulary), AROUND_COLUMNS), np.int64), 0
    for counts, found in shards.map("Searching", partial(_shard_around, node, syntax, sides)):
        add_around(around, counts)
        matches += found
    return around, matches


def _shard_around(node: str, syntax: str, sides: tuple[int, int], shard: Shard) -> tuple[Ints, int]:
    tokens = shard.load()
    found = find(tokens, node, syntax, quietly=True)
    return count_around(found, tokens.ids, len(tokens.vocabulary), sides, shard.first_document), len(found)
