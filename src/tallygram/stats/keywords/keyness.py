"""Keyness: the words that set one body of text apart from another.

Each n-gram's G² is divided by its design effect (`overdispersion.py`), which allows for how documents vary, and read
as chi-squared with one degree of freedom. Correcting p for multiple tests needs all rows, so shards take two passes:
one to tally the values of p, and one to rank.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Floats, Ints
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.table import Table
from tallygram.counts.grouping import StoredSums
from tallygram.counts.spilling.merged_counts import partition_rows
from tallygram.counts.spilling.ranked_runs import Ranker
from tallygram.counts.spilling.sorted_runs import Run
from tallygram.sources.shards import Shards
from tallygram.stats import association
from tallygram.stats.keywords.overdispersion import Lengths, Sample, overdispersion
from tallygram.stats.keywords.sides import Sides, side_table
from tallygram.stats.row_ranking import ranked_by_score
from tallygram.tokens.tokens import Tokens

_RATIOS = ("log_ratio", "log_ratio_low", "log_ratio_high")
_RANKED_BY = "ranked by"


class KeynessQuery(NamedTuple):
    min_count: int = 1
    min_documents: int = 1
    sort: str = "evidence"
    correction: str = "holm"
    top: int | None = None
    test: str = "documents"


def keyness_table(text: Tokens | Shards, sides: Sides, query: KeynessQuery) -> Table:
    comparison, parts = _Comparison(query, sides.target, sides.reference), sides.counts
    if isinstance(parts, pl.DataFrame):
        table = Table.whole(*ranked_in_memory(sides, query))
    else:
        assert isinstance(text, Shards)
        tests = _Tests.of(text.space.map("Testing", partial(_tally_part, comparison), parts), query.correction)
        # Rows grow several times over when they are written as text, so fewer are held at once.
        ranker = Ranker(_RANKED_BY, True, False, len(parts), partition_rows(text, parts[0].width) // 3, text.space)
        runs = list(text.space.map("Ranking", partial(_rank_part, comparison, tests, ranker), parts))
        has_rows = tests.total and query.top != 0
        ranked = ranker.merged(runs, query.top) if has_rows else [comparison.ranked(comparison.of(parts[0]), tests)]
        table = Table((part.drop(_RANKED_BY) for part in ranked), tests.total)
    if not table.total:
        notice(f"No n-gram is common enough; lower {spell('min_count')} or {spell('min_documents')}.")
    elif not comparison.has_test:
        side = "reference" if sides.target.shows_variation else "target"
        notice(
            f"There is no p, as the {side} does not show how documents vary: that takes three or more, "
            "none far longer than the rest."
        )
    return table


def ranked_in_memory(sides: Sides, query: KeynessQuery, family: int = 0) -> tuple[pl.DataFrame, int]:
    """The top rows, and how many there are in all. ``family`` counts all the tests, if these are only some."""
    assert isinstance(sides.counts, pl.DataFrame)
    comparison = _Comparison(query, sides.target, sides.reference)
    kept = comparison.kept(sides.counts)
    return comparison.ranked(kept, _Tests.of([_tally(kept)], query.correction, family)).drop(_RANKED_BY), kept.height


Tally = tuple[Floats, Ints]
"""Some rows' distinct values of p, and how many have each."""


class _Tests(NamedTuple):
    """Each distinct p with its value after correction for multiple tests. Most rows tie, so this is small."""

    p: Floats
    corrected: Floats
    total: int

    @classmethod
    def of(cls, tallies: Iterable[Tally], correction: str, family: int = 0) -> "_Tests":
        values, counts = zip(*tallies, strict=True)
        p, places = np.unique(np.concatenate(values), return_inverse=True)
        ties = np.bincount(places, np.concatenate(counts), len(p))
        total = int(ties.sum())
        return cls(p, _corrected(p, ties, max(total, family), correction), total)


@dataclass(frozen=True)
class _Comparison:
    query: KeynessQuery
    target: Lengths
    reference: Lengths

    @property
    def has_test(self) -> bool:
        return self.query.test == "tokens" or (self.target.shows_variation and self.reference.shows_variation)

    def of(self, part: StoredSums) -> pl.DataFrame:
        found, sums = part.read()
        return self.kept(side_table(found.strings(), sums))

    def kept(self, table: pl.DataFrame) -> pl.DataFrame:
        """The rows that are tested, with what their ranks and their ``p`` depend on."""
        least = self.query.min_documents
        is_favoured = pl.col("target") / self.target.total >= pl.col("reference") / self.reference.total
        spread = pl.when(is_favoured).then("target_documents").otherwise("reference_documents").fill_null(least)
        table = table.filter(pl.col("target") + pl.col("reference") >= self.query.min_count, spread >= least)
        g2, factor = association.log_likelihood(*self._cells(table)), np.ones(table.height)
        if self.query.test == "documents":
            factor = overdispersion(_sample(table, "target", self.target), _sample(table, "reference", self.reference))
        scores = {"g2": g2, "factor": factor, "g2_adjusted": g2 / factor, "p": association.p_value(g2 / factor)}
        return table["ngram", "target", "reference", "target_documents", "reference_documents"].hstack(
            pl.DataFrame(scores)
        )

    def ranked(self, kept: pl.DataFrame, tests: _Tests) -> pl.DataFrame:
        if self.query.sort == "log-ratio":
            keys = _sure_ratio(*self._ratios(kept))
        else:
            keys = kept["g2" if self.query.sort == "g2" else "g2_adjusted"].to_numpy()
        rows = ranked_by_score(keys, self.query.top)
        chosen = kept[rows]
        p = chosen["p"].to_numpy()
        scores = {"g2": chosen["g2"].to_numpy(), "chi2": association.chi_squared(*self._cells(chosen))}
        scores |= zip(_RATIOS, self._ratios(chosen), strict=True)
        scores |= {"p": tests.corrected[np.searchsorted(tests.p, p)], "p_uncorrected": p, _RANKED_BY: keys[rows]}
        if not self.has_test:
            scores |= dict.fromkeys((*_RATIOS[1:], "p", "p_uncorrected"), np.full(len(p), np.nan))
        scored = chosen["ngram", "target", "reference"].hstack(pl.DataFrame(scores, nan_to_null=True))
        return scored.hstack(
            [chosen["target_documents"], chosen["reference_documents"], chosen["g2_adjusted"].fill_nan(None)]
        )

    def _ratios(self, kept: pl.DataFrame) -> tuple[Floats, Floats, Floats]:
        return association.log_ratio(*self._cells(kept), kept["factor"].to_numpy())

    def _cells(self, table: pl.DataFrame) -> tuple[Ints, Ints, int, int]:
        own = table["target"].to_numpy()
        return own, own + table["reference"].to_numpy(), self.target.total, self.target.total + self.reference.total


def _sample(table: pl.DataFrame, side: str, lengths: Lengths) -> Sample:
    counts, squares, products = (table[side + ending].to_numpy() for ending in ("", "_squares", "_products"))
    return Sample(counts, squares, products, lengths)


def _tally(kept: pl.DataFrame) -> Tally:
    return np.unique(kept["p"].to_numpy(), return_counts=True)


def _tally_part(comparison: _Comparison, part: StoredSums) -> Tally:
    return _tally(comparison.of(part))


def _rank_part(comparison: _Comparison, tests: _Tests, ranker: Ranker, part: StoredSums) -> Run:
    return ranker.write(part.number, comparison.ranked(comparison.of(part), tests))


def _sure_ratio(ratio: Floats, low: Floats, high: Floats) -> Floats:
    """The end of each log ratio's interval that is nearer to zero; where it spans zero, a trace of the ratio."""
    return np.where(low > 0, low, np.where(high < 0, high, ratio * 1e-12))


def holm(p: Floats) -> Floats:
    """Each of a family of tests' ``p``, corrected for them all."""
    distinct, places, ties = np.unique(p, return_inverse=True, return_counts=True)
    return _corrected(distinct, ties, len(p), "holm")[places]


def _corrected(p: Floats, ties: Array, tests: int, correction: str) -> Floats:
    """``p`` ascends, and ``ties`` says how many rows have each value."""
    ranks = np.cumsum(ties)
    if correction == "holm":
        return np.minimum(np.maximum.accumulate(p * (tests - ranks + ties)), 1)
    if correction == "fdr":
        return np.minimum(np.fmin.accumulate((p * tests / ranks)[::-1])[::-1], 1)
    return p if correction == "none" else np.minimum(p * tests, 1)
