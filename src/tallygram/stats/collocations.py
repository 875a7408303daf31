"""Collocations: phrases whose words keep company, and the collocates of one word."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Array, Floats
from tallygram.core.errors import LimitError, OptionError, check_at_least, check_choice
from tallygram.core.progress import notice
from tallygram.counts.ngram_counts import NgramCounts, count_ngrams
from tallygram.counts.table import Orders, orders_of
from tallygram.stats import association
from tallygram.stats.concordance import check_window
from tallygram.stats.margins import Margins, count_around, phrase_margins
from tallygram.stats.row_ranking import ranked_by_score
from tallygram.stats.search import Search, check_query
from tallygram.tokens.tokenizer import as_tokens
from tallygram.tokens.tokens import Tokens

_TABLE_MEASURES: dict[str, Callable[..., Floats]] = {
    "pmi": association.pmi,
    "npmi": association.npmi,
    "log-likelihood": association.log_likelihood,
    "t-score": association.t_score,
    "logdice": association.log_dice,
    "chi-squared": association.chi_squared,
}
MEASURES = (*_TABLE_MEASURES, "lambda")
_OTHER_NAMES = {"g2": "log-likelihood", "llr": "log-likelihood", "chi2": "chi-squared", "log-dice": "logdice"}
LONGEST_PHRASE = 20
# Its table has 2ⁿ cells, and each takes a pass over the text.
LONGEST_LAMBDA_PHRASE = 6


@dataclass(frozen=True)
class CollocationQuery:
    """The options of `collocations`, checked before any text is read."""

    n: Orders = 2
    measure: str = "pmi"
    min_count: int = 2
    top: int | None = None
    node: str | None = None
    window: int | tuple[int, int] = 5
    syntax: str = "wildcard"

    def __post_init__(self) -> None:
        name = str(self.measure).lower().replace("_", "-")
        object.__setattr__(self, "measure", _OTHER_NAMES.get(name, name))
        object.__setattr__(self, "n", orders := orders_of(self.n))
        check_choice("measure", self.measure, MEASURES)
        check_at_least("min_count", self.min_count, 1)
        check_at_least("top", self.top, 0)
        if orders[0] < 2:
            raise OptionError("A collocation has at least two tokens; give an order of 2 or more.")
        if orders[-1] > (longest := LONGEST_LAMBDA_PHRASE if self.measure == "lambda" else LONGEST_PHRASE):
            raise LimitError(f"{self.measure} scores phrases of up to {longest} tokens; give a lower order.")
        if self.node is None and self.window != 5:
            raise OptionError("A window lies around a node; give the word as --node, or leave out the window.")
        if self.node is not None:
            check_query(self.node, self.syntax)
            for side in self.sides:
                check_window(side)
            check_at_least("window", max(self.sides), 1)
            if orders != [2]:
                raise OptionError("The collocates of a node are single tokens; leave out the order.")

    @property
    def sides(self) -> tuple[int, int]:
        return (self.window[0], self.window[1]) if isinstance(self.window, tuple | list) else (self.window, self.window)


def collocations(
    source: Any,
    n: Orders = 2,
    *,
    measure: str = "pmi",
    min_count: int = 2,
    top: int | None = None,
    node: str | None = None,
    window: int | tuple[int, int] = 5,
    syntax: str = "wildcard",
    **token_options: Any,
) -> pl.DataFrame:
    """Rank phrases of ``n`` adjacent tokens, or the collocates of ``node``: ``ngram count score``.

    ``pmi = log2((c(x, y) / M) / (c(x) / N * c(y) / N))`` in bits, for N tokens and M pairs, with one more
    factor for each further token. The other measures take a 2 x 2 table with its margins from the phrases
    themselves; a longer phrase scores as its weakest cut into two. `tallygram.stats.association` has their formulas.

    Parameters
    ----------
    n
        The phrases' length, or several: ``(2, 4)`` shares one ranking, and adds the column ``n``.
    measure
        ``"pmi"``, ``"npmi"``, ``"log-likelihood"``, ``"t-score"``, ``"logdice"``, ``"chi-squared"``, or
        ``"lambda"``, which adds the column ``z``.
    node, syntax
        A query, as in `kwic`. The table then holds the tokens in its windows, each counted once, against the rest
        of the text, and adds the columns ``left``, ``right`` and ``frequency`` (in the whole text).
    window
        How many tokens on each side of the node, or ``(left, right)``. A window stops at the sentence's ends.

    Examples
    --------
    >>> pairs = collocations(["new york is in new york state"])
    >>> pairs["ngram"][0], round(pairs["score"][0], 2)
    ('new york', 2.03)
    """
    query = CollocationQuery(n, measure, min_count, top, node, window, syntax)
    return collocation_table(as_tokens(source, **token_options), query)[0]


def collocation_table(tokens: Tokens, query: CollocationQuery) -> tuple[pl.DataFrame, int]:
    """The table of `collocations`, and how many rows it would have without ``top``."""
    if query.node is not None:
        return _collocates(tokens, query, query.node)
    parts = []
    for n in orders_of(query.n):
        phrases = count_ngrams(tokens, n, min_count=query.min_count)
        margins = phrase_margins(tokens, phrases, subsets_needed(query.measure, n))
        parts.append((phrases, score_phrases(phrases, margins, query.measure)))
    return ranked_phrases(parts, query)


def subsets_needed(measure: str, n: int) -> list[int]:
    """The margins that `score_phrases` needs, each a set of a phrase's positions as bits."""
    whole = (1 << n) - 1
    if measure == "lambda":
        return list(range(1, whole))
    heads = [] if measure == "pmi" else [(1 << cut) - 1 for cut in range(1, n)]
    return [*heads, *(whole - head for head in heads)]


def score_phrases(phrases: NgramCounts, margins: Margins, measure: str) -> dict[str, Floats]:
    """The score columns for some n-grams. No text is needed, and each row is scored on its own."""
    counts, total, matching = phrases.counts, phrases.total, margins.matching
    whole = (1 << phrases.n) - 1
    if measure == "pmi":
        # Sorting the factors gives phrases with the same counts the very same score, so that they tie.
        frequencies = np.sort(margins.frequencies[phrases.grams], axis=1).astype(np.float64)
        tokens = max(float(margins.frequencies.sum()), 1)
        return {"score": association.pmi(counts, frequencies.prod(axis=1), total / tokens ** (phrases.n - 1), tokens)}
    if measure == "lambda":
        return _scores(measure, [total, *(matching[subset] for subset in range(1, whole)), counts])
    heads = [(1 << cut) - 1 for cut in range(1, phrases.n)]
    cuts = [_scores(measure, [total, matching[head], matching[whole - head], counts])["score"] for head in heads]
    return {"score": np.min(cuts, axis=0)}


def _scores(measure: str, matching: list[Any]) -> dict[str, Floats]:
    if measure == "lambda":
        return dict(zip(("score", "z"), association.interaction(matching), strict=True))
    total, first, second, joint = matching
    return {"score": _TABLE_MEASURES[measure](joint, first, second, total)}


def ranked_phrases(
    parts: list[tuple[NgramCounts, dict[str, Floats]]], query: CollocationQuery
) -> tuple[pl.DataFrame, int]:
    """One ranking of each order's phrases with their scores, and its size without ``top``."""
    tables = [_ranked(phrases, scores, query.top) for phrases, scores in parts]
    table = tables[0]
    if len(parts) > 1:
        table = pl.concat(
            part.insert_column(1, pl.lit(phrases.n, pl.Int64).alias("n"))
            for part, (phrases, _) in zip(tables, parts, strict=True)
        )
        table = table.sort("score", "ngram", descending=[True, False], nulls_last=True)[: query.top]
    if not (size := sum(len(phrases) for phrases, _ in parts)):
        notice(f"No phrase of that length occurs {query.min_count} or more times; lower the minimum count.")
    return table, size


def _ranked(found: NgramCounts, columns: dict[str, Array], top: int | None) -> pl.DataFrame:
    rows = ranked_by_score(columns["score"], top)
    chosen = {name: column[rows] for name, column in columns.items()}
    return pl.DataFrame({"ngram": found.strings(rows), "count": found.counts[rows], **chosen}, nan_to_null=True)


def _collocates(tokens: Tokens, query: CollocationQuery, node: str) -> tuple[pl.DataFrame, int]:
    search = Search.parse(tokens, node, query.syntax)
    starts = search.starts()
    left, right, inside = count_around(tokens, starts, len(search), *query.sides)
    counts = left + right
    ids = np.flatnonzero(counts >= query.min_count)
    frequencies = tokens.frequencies[ids]
    outside = len(tokens) - int(inside.sum())
    scores = _scores(query.measure, [outside, int(counts.sum()), frequencies - inside[ids], counts[ids]])
    found = NgramCounts(ids.reshape(-1, 1), counts[ids], tokens.vocabulary, "", outside, len(ids))  # type: ignore[arg-type]
    if len(starts) and not len(ids):
        notice(f"No word occurs {query.min_count} or more times near {node!r}; lower the minimum count.")
    columns = {**scores, "left": left[ids], "right": right[ids], "frequency": frequencies}
    return _ranked(found, columns, query.top), len(ids)
