"""Keyness: the words that set one body of text apart from another."""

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
from tallygram.stats.keywords.sides import Sides, side_table
from tallygram.stats.row_ranking import ranked_by_score
from tallygram.tokens.tokens import Tokens

_LEADING_ROWS = 20
_RATIOS = ("log_ratio", "log_ratio_low", "log_ratio_high")
_RANKED_BY = "ranked by"


class KeynessQuery(NamedTuple):
    min_count: int
    min_documents: int
    sort: str
    correction: str
    top: int | None


def keyness_table(text: Tokens | Shards, sides: Sides, query: KeynessQuery) -> Table:
    scorer, parts = _Scorer(query, sides.target_size, sides.reference_size), sides.counts
    if isinstance(parts, pl.DataFrame):
        tests = _Tests.of([scorer.tally(kept := scorer.kept(parts))], query.correction)
        ranked: Iterable[pl.DataFrame] = [scorer.ranked(kept, tests)]
    else:
        assert isinstance(text, Shards)
        tests = _Tests.of(text.space.map("Testing", partial(_tally_part, scorer), parts), query.correction)
        # Written out, a row of twelve numbers takes several times its room here.
        ranker = Ranker(_RANKED_BY, True, False, len(parts), partition_rows(text, parts[0].width) // 3, text.space)
        runs = list(text.space.map("Ranking", partial(_rank_part, scorer, tests, ranker), parts))
        ranked = (
            ranker.merged(runs, query.top)
            if tests.total and query.top != 0
            else [scorer.ranked(scorer.of(parts[0]), tests)]
        )
    table = Table((part.drop(_RANKED_BY) for part in ranked), tests.total)
    if not tests.total:
        notice(f"No n-gram is common enough; lower {spell('min_count')} or {spell('min_documents')}.")
    if tests.most_documents > 2:
        _notice_lone_words(table.peek().head(_LEADING_ROWS))
    return table


Tally = tuple[Floats, Ints, int]
"""Some rows' distinct values of p, how many have each, and the most target documents that any has."""


class _Tests(NamedTuple):
    """What must be known of all rows to finish any. Few have distinct counts, so this is small."""

    p: Floats
    corrected: Floats
    total: int
    most_documents: int

    @classmethod
    def of(cls, tallies: Iterable[Tally], correction: str) -> "_Tests":
        values, counts, documents = zip(*tallies, strict=True)
        p, places = np.unique(np.concatenate(values), return_inverse=True)
        ties = np.bincount(places, np.concatenate(counts), len(p))
        return cls(p, _corrected(p, ties, correction), int(ties.sum()), max(documents))


@dataclass(frozen=True)
class _Scorer:
    query: KeynessQuery
    size: int
    other_size: int

    def of(self, part: StoredSums) -> pl.DataFrame:
        return self.kept(side_table(*part.read()))

    def kept(self, table: pl.DataFrame) -> pl.DataFrame:
        """The rows that are tested, with their ``g2`` and ``p_uncorrected``."""
        least = self.query.min_documents
        is_favoured = pl.col("target") / self.size >= pl.col("reference") / self.other_size
        spread = pl.when(is_favoured).then("target_documents").otherwise("reference_documents").fill_null(least)
        table = table.filter(pl.col("target") + pl.col("reference") >= self.query.min_count, spread >= least)
        g2 = association.log_likelihood(*self._cells(table))
        return table.with_columns(g2=g2, p_uncorrected=association.p_value(g2))

    def tally(self, kept: pl.DataFrame) -> Tally:
        p, counts = np.unique(kept["p_uncorrected"].to_numpy(), return_counts=True)
        return p, counts, int(kept["target_documents"].to_numpy().max(initial=0))

    def ranked(self, kept: pl.DataFrame, tests: _Tests) -> pl.DataFrame:
        keys = kept["g2"].to_numpy() if self.query.sort == "g2" else _sure_ratio(*self._cells(kept))
        rows = ranked_by_score(keys, self.query.top)
        chosen, cells = kept[rows], self._cells(kept["target", "reference"][rows])
        p = chosen["p_uncorrected"].to_numpy()
        scores = {"g2": chosen["g2"].to_numpy(), "chi2": association.chi_squared(*cells)}
        scores |= zip(_RATIOS, association.log_ratio(*cells), strict=True)
        scores |= {"p": tests.corrected[np.searchsorted(tests.p, p)], "p_uncorrected": p, _RANKED_BY: keys[rows]}
        scored = chosen["ngram", "target", "reference"].hstack(pl.DataFrame(scores, nan_to_null=True))
        return scored.hstack(chosen["target_documents", "reference_documents"])

    def _cells(self, table: pl.DataFrame) -> tuple[Ints, Ints, int, int]:
        both = (table["target"] + table["reference"]).to_numpy()
        return table["target"].to_numpy(), both, self.size, self.size + self.other_size


def _tally_part(scorer: _Scorer, part: StoredSums) -> Tally:
    return scorer.tally(scorer.of(part))


def _rank_part(scorer: _Scorer, tests: _Tests, ranker: Ranker, part: StoredSums) -> Run:
    return ranker.write(part.number, scorer.ranked(scorer.of(part), tests))


def _sure_ratio(*cells: association.Counts) -> Floats:
    """The end of each log ratio's interval that is nearer to zero; where it spans zero, a trace of the ratio."""
    ratio, low, high = association.log_ratio(*cells)
    return np.where(low > 0, low, np.where(high < 0, high, ratio * 1e-12))


def _notice_lone_words(leading: pl.DataFrame) -> None:
    lone = leading.filter(pl.col("target_documents") == 1, pl.col("p") < 0.05).height
    if 4 * lone > _LEADING_ROWS:
        way_out = spell("min_documents", 2)
        notice(f"{lone} of the first {leading.height} keywords come from one document each; {way_out} leaves them out.")


def _corrected(p: Floats, ties: Array, correction: str) -> Floats:
    """``p`` ascends, and ``ties`` says how many rows have each value."""
    tests, ranks = ties.sum(), np.cumsum(ties)
    if correction == "holm":
        return np.minimum(np.maximum.accumulate(p * (tests - ranks + ties)), 1)
    if correction == "fdr":
        return np.minimum(np.fmin.accumulate((p * tests / ranks)[::-1])[::-1], 1)
    return p if correction == "none" else np.minimum(p * tests, 1)
