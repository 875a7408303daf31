"""Which words pull a text toward one label, and away from its nearest rival."""

import numpy as np
import polars as pl

from tallygram.classify.fitted import Fitted
from tallygram.classify.scoring import RateScorer, TfidfScorer
from tallygram.classify.token_line import Spelled
from tallygram.core.arrays import Array, Ints, owners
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
        words = np.flatnonzero(features.ngrams.count_bytes(32, 32) == 0)
        counts = features.count(
            Spelled.apart(features.ngrams.take(words)), np.zeros((len(words), features.patterns), np.int64)
        )
        weights[features.patterns + words] = scorer.scores(counts) - scorer.bias
    return weights


def pull_table(fitted: Fitted, tokens: Tokens, patterns: Ints, toward: int | None, top: int | None) -> pl.DataFrame:
    """``row label rival feature count pull``, with documents and labels as numbers; each one's strongest first."""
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
