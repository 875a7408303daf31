"""Keyness: the words that set one body of text apart from another."""

import numpy as np
import polars as pl

from tallygram.core.arrays import Floats
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.table import Table
from tallygram.stats import association
from tallygram.stats.keywords.sides import Sides
from tallygram.stats.row_ranking import ranked_by_score

_LEADING_ROWS = 20
_RATIOS = ("log_ratio", "log_ratio_low", "log_ratio_high")


def keyness_table(
    sides: Sides, min_count: int, min_documents: int, sort: str, correction: str, top: int | None
) -> Table:
    table, size, other_size = sides
    is_favoured = pl.col("target") / size >= pl.col("reference") / other_size
    spread = pl.when(is_favoured).then("target_documents").otherwise("reference_documents").fill_null(min_documents)
    table = table.filter(pl.col("target") + pl.col("reference") >= min_count, spread >= min_documents)
    if not table.height:
        notice(f"No n-gram is common enough; lower {spell('min_count')} or {spell('min_documents')}.")
    inside, both = table["target"].to_numpy(), (table["target"] + table["reference"]).to_numpy()
    g2 = association.log_likelihood(inside, both, size, size + other_size)
    p = association.p_value(g2)
    rows = ranked_by_score(g2 if sort == "g2" else _sure_ratio(inside, both, size, size + other_size), top)
    cells = inside[rows], both[rows], size, size + other_size
    scores = {"g2": g2[rows], "chi2": association.chi_squared(*cells)}
    scores |= zip(_RATIOS, association.log_ratio(*cells), strict=True)
    scores |= {"p": _corrected(p, correction)[rows], "p_uncorrected": p[rows]}
    chosen = table[rows].hstack(pl.DataFrame(scores, nan_to_null=True))
    _notice_lone_words(chosen.head(_LEADING_ROWS), table)
    order = "ngram", "target", "reference", *scores, "target_documents", "reference_documents"
    return Table.whole(chosen.select(order), table.height)


def _sure_ratio(*cells: association.Counts) -> Floats:
    """The end of each log ratio's interval that is nearer to zero; where it spans zero, a trace of the ratio."""
    ratio, low, high = association.log_ratio(*cells)
    return np.where(low > 0, low, np.where(high < 0, high, ratio * 1e-12))


def _notice_lone_words(leading: pl.DataFrame, table: pl.DataFrame) -> None:
    lone = leading.filter(pl.col("target_documents") == 1, pl.col("p") < 0.05).height
    if 4 * lone > _LEADING_ROWS and (table["target_documents"] > 2).any():
        way_out = spell("min_documents", 2)
        notice(f"{lone} of the first {leading.height} keywords come from one document each; {way_out} leaves them out.")


def _corrected(p: Floats, correction: str) -> Floats:
    if correction in {"none", "bonferroni"}:
        return p if correction == "none" else np.minimum(p * len(p), 1)
    order, ranks = np.argsort(p), np.arange(1, len(p) + 1)
    corrected = np.empty(len(p))
    if correction == "holm":
        corrected[order] = np.maximum.accumulate(p[order] * ranks[::-1])
    else:
        corrected[order] = np.fmin.accumulate((p[order] * len(p) / ranks)[::-1])[::-1]
    return np.minimum(corrected, 1)
