"""Why a model decides as it does: the words that pull one text toward a label, and the features that mark each."""

import numpy as np
import polars as pl

from tallygram.classify.scoring.fitted import Fitted
from tallygram.classify.scoring.probabilities import RateScorer, TfidfScorer
from tallygram.classify.scoring.token_line import Spelled
from tallygram.core.arrays import Array, Floats, Ints, owners
from tallygram.core.errors import check_at_least
from tallygram.core.options import spell
from tallygram.counts.ranking import ranked_rows
from tallygram.counts.rows import RowCounts
from tallygram.tokens.tokens import Tokens

# Sums that differ by rounding alone must tie, so that the spelling settles their order.
_DECIMALS = 9


def strengths(fitted: Fitted) -> Array | None:
    """The weights of `Fitted.whole_names`, in a unit that lets them be compared. Naive Bayes has none."""
    scorer, features = fitted.scorer, fitted.features
    if isinstance(scorer, RateScorer):
        return scorer.weights * scorer.deviations[:, None]
    if not isinstance(scorer, TfidfScorer):
        return None
    weights = scorer.weights[: features.first_piece].copy()
    if len(features.pieces):
        # Much of a word's weight lies in its pieces, which say little to a reader by themselves.
        words = np.flatnonzero(features.ngrams.count_bytes(ord(" "), ord(" ")) == 0)
        counts = features.count(
            Spelled.apart(features.ngrams.take(words)), np.zeros((len(words), features.patterns), np.int64)
        )
        weights[features.patterns + words] = scorer.scores(counts) - scorer.bias
    return weights


def pull_table(fitted: Fitted, tokens: Tokens, patterns: Ints, toward: int | None, top: int | None) -> pl.DataFrame:
    """``row label rival feature count pull``, with documents and labels as numbers; each one's strongest first.

    The rival is the best other label, and a feature's pull is what it adds to the lead over that, in bits.
    """
    text, scorer = Spelled.of(tokens), fitted.scorer
    bits = scorer.scores(fitted.features.count(text, patterns))
    is_judged = ~np.isnan(bits[:, 0])
    labels = bits.argmax(axis=1) if toward is None else np.full(len(bits), toward)
    bits[np.arange(len(bits)), labels] = -np.inf
    rivals = bits.argmax(axis=1)

    rows, columns, counts, values = scorer.evidence(fitted.features.count(text, patterns))
    leads = scorer.weights[columns, labels[rows]].astype(np.float64) - scorer.weights[columns, rivals[rows]]
    cells = pl.DataFrame({"row": rows, "column": columns, "count": counts, "pull": values * leads})
    cells = cells.filter(is_judged[rows]).cast(dict.fromkeys(("row", "column", "count"), pl.Int64))
    is_whole = pl.col("column") < fitted.features.first_piece
    whole = cells.filter(is_whole)
    named = whole.select("row", fitted.whole_names.gather(whole["column"]).alias("feature"), "count", "pull")
    table = (
        pl.concat([named, _by_word(cells.filter(~is_whole), fitted, text, tokens)])
        .group_by("row", "feature")
        .agg(pl.max("count"), pl.sum("pull").round(_DECIMALS))
        .filter(pl.col("pull") != 0)
        .sort("row", -pl.col("pull").abs(), "feature")
    )
    if top is not None:
        table = table.filter(pl.int_range(pl.len()).over("row") < top)
    shown = table["row"].to_numpy()
    return table.select("row", pl.Series("label", labels[shown]), pl.Series("rival", rivals[shown]), pl.exclude("row"))


def _by_word(cells: pl.DataFrame, fitted: Fitted, text: Spelled, tokens: Tokens) -> pl.DataFrame:
    """Share out each piece's pull among the words in which it occurs."""
    types, columns = fitted.features.pieces_of(text)
    pieces = pl.DataFrame({"type": types, "column": columns}).cast(pl.Int64)
    words = pl.DataFrame({"row": owners(tokens.documents), "type": tokens.ids}).cast(pl.Int64)
    shares = (
        words.group_by("row", "type")
        .len("times")
        .join(pieces, on="type")
        .join(cells, on=("row", "column"))
        .group_by("row", "type")
        .agg(count=pl.first("times").cast(pl.Int64), pull=(pl.col("pull") * pl.col("times") / pl.col("count")).sum())
    )
    return shares.select("row", tokens.vocabulary.series.gather(shares["type"]).alias("feature"), "count", "pull")


def telling_table(
    labels: pl.Series,
    features: pl.Series,
    by_label: RowCounts,
    top: int | None,
    *,
    smoothing: float = 1.0,
    weights: Array | None = None,
) -> pl.DataFrame:
    """``label feature count log_ratio`` and any ``weight``, ranked by the last. Only the named features are listed."""
    check_at_least(spell("top"), top, 0)
    everywhere = np.bincount(by_label.columns, by_label.counts, by_label.width)
    tables = []

    def bits(counts: Array, total: float) -> Floats:
        return np.asarray(np.log2((counts + smoothing) / (total + smoothing * by_label.width)))

    for label in range(len(by_label)):
        cells = slice(*by_label.offsets[label : label + 2])
        total, is_named = by_label.counts[cells].sum(), by_label.columns[cells] < len(features)
        found, own = by_label.columns[cells][is_named], by_label.counts[cells][is_named]
        ratios = bits(own, total) - bits(everywhere[found] - own, everywhere.sum() - total)
        columns = {"count": own, "log_ratio": ratios}
        if weights is not None:
            columns["weight"] = weights[found, label].astype(np.float64)
        strengths = columns.get("weight", ratios)
        telling = np.flatnonzero(strengths > 0)
        rows = telling[ranked_rows(strengths[telling], top)]
        named = {"label": labels.gather(np.full(len(rows), label)), "feature": features.gather(found[rows])}
        tables.append(pl.DataFrame(named | {name: column[rows] for name, column in columns.items()}))
    return pl.concat(tables)
