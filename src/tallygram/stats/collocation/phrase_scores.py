"""Scoring phrases from their counts and margins, with no need of the text."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Floats, Ints
from tallygram.counts.ngrams.counting import NgramCounts
from tallygram.stats import association
from tallygram.stats.collocation.margins import Margins
from tallygram.stats.row_ranking import ranked_by_score

_TABLE_MEASURES: dict[str, Callable[..., Floats]] = {
    "pmi": association.pmi,
    "npmi": association.npmi,
    "log-likelihood": association.log_likelihood,
    "t-score": association.t_score,
    "logdice": association.log_dice,
    "chi-squared": association.chi_squared,
}
_FROM_FREQUENCIES = ("pmi", "salience")


def subsets_needed(measure: str, n: int) -> list[int]:
    """The margins that `score_phrases` needs, each a set of a phrase's positions as bits."""
    whole = (1 << n) - 1
    if measure == "lambda":
        return list(range(1, whole))
    heads = [] if measure in _FROM_FREQUENCIES else [(1 << cut) - 1 for cut in range(1, n)]
    return [*heads, *(whole - head for head in heads)]


def spread_counts(counts: Ints, holders: Ints, documents: int) -> Floats:
    """``count * holders / min(count, documents)``, which discounts a phrase that few documents hold, such as a name."""
    return counts * (holders / np.minimum(counts, documents))


def score_phrases(phrases: NgramCounts, margins: Margins, measure: str, spread: Floats | None) -> dict[str, Floats]:
    """The score columns for some n-grams. No text is needed, and each row is scored on its own.

    Salience alone needs ``spread``, the `spread_counts`.
    """
    counts, total, matching = phrases.counts, phrases.total, margins.matching
    whole = (1 << phrases.n) - 1
    if measure in _FROM_FREQUENCIES:
        # Sorting the factors gives phrases with the same counts the very same score, so that they tie.
        frequencies = np.sort(margins.frequencies[phrases.grams], axis=1).astype(np.float64)
        tokens = max(float(margins.frequencies.sum()), 1)
        return table_scores(
            measure, [tokens, frequencies.prod(axis=1), total / tokens ** (phrases.n - 1), counts], spread
        )
    if measure == "lambda":
        return table_scores(measure, [total, *(matching[subset] for subset in range(1, whole)), counts])
    # A longer phrase is cut in two at each place, and scores as its weakest cut.
    heads = [(1 << cut) - 1 for cut in range(1, phrases.n)]
    cuts = [table_scores(measure, [total, matching[head], matching[whole - head], counts])["score"] for head in heads]
    return {"score": np.min(cuts, axis=0)}


def table_scores(measure: str, matching: list[Any], spread: Floats | None = None) -> dict[str, Floats]:
    if measure == "lambda":
        return dict(zip(("score", "z"), association.interaction(matching), strict=True))
    total, first, second, joint = matching
    if measure == "salience":
        return {"score": association.pmi(joint, first, second, total) * np.log1p(spread)}  # type: ignore[arg-type]
    return {"score": _TABLE_MEASURES[measure](joint, first, second, total)}


def row_bytes(measure: str, n: int) -> int:
    """About what one phrase takes while it is scored."""
    return 60 + 12 * n + 30 * len(subsets_needed(measure, n))


def ranked(found: NgramCounts, columns: dict[str, Array], top: int | None, with_order: bool = False) -> pl.DataFrame:
    rows = ranked_by_score(columns["score"], top)
    order = {"n": np.full(len(rows), found.n)} if with_order else {}
    chosen = {name: column[rows] for name, column in columns.items()}
    return pl.DataFrame(
        {"ngram": found.strings(rows), **order, "count": found.counts[rows], **chosen}, nan_to_null=True
    )
