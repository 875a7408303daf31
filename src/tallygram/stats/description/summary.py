"""Summary statistics of a corpus, whole or by group."""

from dataclasses import replace
from functools import cached_property, partial, reduce
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Floats, Ids, Ints, offsets_from, owners
from tallygram.core.compiling.kernels import kernel
from tallygram.core.running.workspace import Stored
from tallygram.counts.grouping import groups_in
from tallygram.counts.ranking import ranked_rows
from tallygram.counts.rows import RowCounts, count_rows
from tallygram.metadata.row_labels import with_groups
from tallygram.sources.shards import Shard, Shards
from tallygram.tokens.characters import spell
from tallygram.tokens.spellings.vocabulary import Vocabulary
from tallygram.tokens.tokens import Tokens

# The peak memory of counting by group. It is reached by one huge document, or by tiny ones that repeat no word.
GROUPED_BYTES_PER_TOKEN = 40


def summary_table(text: Tokens | Shards, by: str | None = None) -> pl.DataFrame:
    if isinstance(text, Tokens):
        sizes = {"lines": text.lines, "characters": text.characters, "sentences": text.sentence_counts}
    else:
        sizes = {name: text.by_document(name) for name in ("lines", "characters", "sentences")}
    vocabulary, (counts, values, group_of) = text.vocabulary, counts_by(text, by)
    group_sizes = {name: np.bincount(group_of, size, len(counts)).astype(np.int64) for name, size in sizes.items()}
    words = _Ranked(counts)
    characters, character_counts = _character_counts(vocabulary, counts)
    letters = _Ranked(character_counts)
    lengths = vocabulary.strings.lengths()[words.columns]
    with np.errstate(divide="ignore", invalid="ignore"):
        hapaxes = words.sum(words.counts == 1).astype(np.int64)
        exponent, fit, _ = words.zipf()
        table = pl.DataFrame(
            {
                "documents": np.bincount(group_of, minlength=len(counts)),
                "lines": group_sizes["lines"],
                "sentences": group_sizes["sentences"],
                "tokens": words.totals,
                "types": words.types,
                "tokens_per_type": words.totals / words.types,
                "hapaxes": hapaxes,
                "hapax_share": hapaxes / words.types,
                "entropy": words.entropy(),
                "character_entropy": letters.entropy(),
                "mean_line_length": group_sizes["characters"] / group_sizes["lines"],
                "mean_sentence_length": words.totals / group_sizes["sentences"],
                "mean_token_length": letters.totals / words.totals,
                "mean_type_length": words.sum(lengths) / words.types,
                **words.commonest(vocabulary, "top_word"),
                **letters.commonest(characters, "top_character"),
                "zipf_exponent": exponent,
                "zipf_r2": fit,
                "coverage_50": words.coverage(50),
                "coverage_90": words.coverage(90),
            },
            nan_to_null=True,
        )
    return table if values is None else with_groups(table, values)


def counts_by(found: Tokens | Shards, by: str | None) -> tuple[RowCounts, pl.Series | None, Ids]:
    """Each group's word counts, the groups' values, and each document's group. No field makes one group."""
    width = len(found.vocabulary)
    if by is None:
        whole = RowCounts(np.array([0, width]), np.arange(width, dtype=np.int32), found.frequencies, width)
        return whole, None, np.zeros(found.document_count, np.uint32)
    values, group_of = groups_in(found, by)
    if isinstance(found, Tokens):
        return _group_counts(found.ids, found.documents, width, group_of, len(values)), values, group_of
    work = partial(_shard_group_counts, width, found.space.write(group_of), len(values))
    twice = np.tile(np.arange(len(values), dtype=np.uint32), 2)
    sums = reduce(
        lambda *both: RowCounts.stacked(both, width).summed(twice, len(values)), found.map("Counting groups", work)
    )
    return sums, values, group_of


def _group_counts(ids: Ids, documents: Ints, width: int, group_of: Ids, group_count: int) -> RowCounts:
    counts = count_rows(ids, documents, width)
    return counts if np.array_equal(group_of, np.arange(group_count)) else counts.summed(group_of, group_count)


def _shard_group_counts(width: int, group_of: Stored, group_count: int, shard: Shard) -> RowCounts:
    own = group_of.read(shard.first_document, shard.first_document + shard.document_count)
    counts = _group_counts(shard.ids(), shard.arrays["documents"].read(), width, own, group_count)
    return replace(counts, counts=counts.counts.astype(np.int64))


def zipf_line(counts: Ints) -> tuple[float, float]:
    """The exponent and the count at rank 1 of the fit in `summary`, for one set of counts."""
    ranked = _Ranked(RowCounts(np.array([0, len(counts)]), np.arange(len(counts)), counts, len(counts)))
    with np.errstate(divide="ignore", invalid="ignore"):
        exponent, _, first = ranked.zipf()
    return float(exponent[0]), float(first[0])


class _Ranked:
    """Sparse rows with each row's entries from the commonest down."""

    def __init__(self, rows: RowCounts) -> None:
        self.types = np.diff(rows.offsets)
        self.offsets, self.row_of = rows.offsets, owners(rows.offsets)
        order = ranked_rows(rows.counts - self.row_of.astype(np.int64) * (int(rows.counts.max(initial=0)) + 1))
        self.counts, self.columns = rows.counts[order].astype(np.int64), rows.columns[order]
        self.totals = self.sum(self.counts).astype(np.int64)

    @cached_property
    def ranks(self) -> Ints:
        return np.arange(1, len(self.counts) + 1) - self.offsets[self.row_of]

    def sum(self, values: Array) -> Floats:
        sums, filled = np.zeros(len(self.types)), np.flatnonzero(self.types)
        sums[filled] = np.add.reduceat(values, self.offsets[filled], dtype=np.float64)
        return sums

    def entropy(self) -> Floats:
        shares = self.counts / self.totals[self.row_of]
        return np.where(self.types > 0, self.sum(shares * np.log2(1 / shares)), np.nan)

    def zipf(self) -> tuple[Floats, Floats, Floats]:
        """Each row's exponent, R² and count at rank 1, by least squares on log-log scales, weighted by 1 / rank."""
        weights = 1 / self.ranks
        weight = self.sum(weights)

        def mean(values: Array) -> Floats:
            return self.sum(values * weights) / weight

        # Measuring from the top count keeps a flat distribution's variance at exactly zero.
        tops = np.append(self.counts, 0)[self.offsets[:-1]]
        x, y = np.log(self.ranks), np.log(self.counts / tops[self.row_of])
        mean_x, mean_y = mean(x), mean(y)
        x, y = x - mean_x[self.row_of], y - mean_y[self.row_of]
        covariance, variance = mean(x * y), mean(x * x)
        exponent = 0.0 - covariance / variance
        return exponent, covariance**2 / (variance * mean(y * y)), tops * np.exp(mean_y + exponent * mean_x)

    def coverage(self, percent: int) -> pl.Series:
        running = offsets_from(self.counts)
        needed = running[self.offsets[:-1]] - (-self.totals * percent // 100)
        return pl.Series(np.searchsorted(running, needed) - self.offsets[:-1]).scatter(
            np.flatnonzero(self.types == 0), None
        )

    def commonest(self, vocabulary: Vocabulary, name: str) -> dict[str, Any]:
        filled = np.flatnonzero(self.types)
        firsts = self.offsets[filled]
        spellings = vocabulary.strings.take(self.columns[firsts]).to_series()
        shares = np.full(len(self.types), np.nan)
        shares[filled] = self.counts[firsts] / self.totals[filled]
        return {
            name: pl.repeat(None, len(shares), dtype=pl.String, eager=True).scatter(filled, spellings),
            f"{name}_share": shares,
        }


def _character_counts(vocabulary: Vocabulary, words: RowCounts) -> tuple[Vocabulary, RowCounts]:
    spelled, bounds = spell(vocabulary.strings)
    characters, ids = Vocabulary.build(spelled)
    room = min(int(np.diff(bounds)[words.columns].sum()), len(words) * len(characters)) + 1
    offsets, columns, counts = np.zeros(len(words) + 1, np.int64), np.empty(room, np.int32), np.empty(room, np.int64)
    tally = np.zeros(len(characters), np.int64)
    _spell_rows(
        words.offsets, words.columns, words.counts.astype(np.int64), bounds, ids, tally, offsets, columns, counts
    )
    return characters, RowCounts(offsets, columns[: offsets[-1]], counts[: offsets[-1]], len(characters))


@kernel
def _spell_rows(
    rows: Ints, words: Array, word_counts: Ints, bounds: Ints, ids: Ids, tally: Ints,
    offsets: Ints, columns: Array, counts: Ints,
) -> None:  # fmt: skip
    # Turns rows of word counts into rows of character counts. Their columns are not sorted; only the commonest
    # character, the lowest of any that tie, is put first, as the summary names it.
    size = 0
    for row in range(len(rows) - 1):
        first = size
        for entry in range(rows[row], rows[row + 1]):
            for at in range(bounds[words[entry]], bounds[words[entry] + 1]):
                columns[size] = ids[at]
                size += int(tally[ids[at]] == 0)
                tally[ids[at]] += word_counts[entry]
        for entry in range(first, size):
            if (-tally[columns[entry]], columns[entry]) < (-tally[columns[first]], columns[first]):
                columns[first], columns[entry] = columns[entry], columns[first]
        for entry in range(first, size):
            counts[entry], tally[columns[entry]] = tally[columns[entry]], 0
        offsets[row + 1] = size
