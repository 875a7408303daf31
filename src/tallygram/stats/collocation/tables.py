"""Collocations: phrases whose words keep company, and the collocates of one word."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints
from tallygram.core.budget import scalable
from tallygram.core.errors import LimitError, OptionError, check_at_least, check_choice
from tallygram.core.progress import notice
from tallygram.counts.ngrams.counting import NgramCounts, count_ngrams
from tallygram.counts.tables.ngram_table import Orders, orders_of
from tallygram.query.concordance import check_window
from tallygram.query.search import Search, check_query
from tallygram.sources.opening import tokenize
from tallygram.sources.shards import LEAST_BYTES_PER_TOKEN, Shards, tokens_or_shards
from tallygram.stats.collocation import phrase_shards
from tallygram.stats.collocation.margins import count_around, phrase_margins
from tallygram.stats.collocation.phrase_scores import (
    MEASURES,
    ranked,
    row_bytes,
    score_phrases,
    subsets_needed,
    table_scores,
)
from tallygram.tokens.tokens import Tokens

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
    def bytes_per_token(self) -> float:
        """About the most that this takes in memory. Real text has under one repeated phrase to five tokens."""
        rows = 0 if self.node is not None else 1 if self.min_count == 1 else 0.4 / self.min_count
        spelled = 80 * (self.top is None)
        return LEAST_BYTES_PER_TOKEN + rows * sum(row_bytes(self.measure, n) + spelled for n in orders_of(self.n))

    @property
    def sides(self) -> tuple[int, int]:
        return (self.window[0], self.window[1]) if isinstance(self.window, tuple | list) else (self.window, self.window)


@scalable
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
    with collocation_parts(source, query, **token_options) as (parts, _):
        return pl.concat(parts, rechunk=False)


@contextmanager
def collocation_parts(
    source: Any, query: CollocationQuery, **token_options: Any
) -> Iterator[tuple[Iterator[pl.DataFrame], int]]:
    """Yield the table of `collocations` in parts, at least one, and how many rows it would have without ``top``."""
    with tokens_or_shards(source, query.bytes_per_token, **token_options) as found:
        if isinstance(found, Tokens):
            table, size = collocation_table(found, query)
            yield iter([table]), size
            return
        if query.node is None:
            parts, size = phrase_shards.ranked_phrases(
                found, orders_of(query.n), query.measure, query.min_count, query.top
            )
            table = _phrases(tokenize([], found.settings), query)[0]
            _notice_if_none(size, query)
        else:
            around = phrase_shards.counts_around(found, query.node, query.syntax, query.sides)
            if not around[2].any():
                notice(f"Nothing matches {query.node!r}.")
            parts, (table, size) = iter(()), _collocates(found, around, query)
        yield chain([next(parts, table)], parts), size


def collocation_table(tokens: Tokens, query: CollocationQuery) -> tuple[pl.DataFrame, int]:
    """The table of `collocations` from tokens in memory, and how many rows it would have without ``top``."""
    if query.node is not None:
        search = Search.parse(tokens, query.node, query.syntax)
        return _collocates(tokens, count_around(tokens, search.starts(), len(search), *query.sides), query)
    table, size = _phrases(tokens, query)
    _notice_if_none(size, query)
    return table, size


def _notice_if_none(size: int, query: CollocationQuery) -> None:
    if not size:
        notice(f"No phrase of that length occurs {query.min_count} or more times; lower the minimum count.")


def _phrases(tokens: Tokens, query: CollocationQuery) -> tuple[pl.DataFrame, int]:
    orders, tables, size = orders_of(query.n), [], 0
    for n in orders:
        phrases = count_ngrams(tokens, n, min_count=query.min_count)
        margins = phrase_margins(tokens, phrases, subsets_needed(query.measure, n))
        tables.append(ranked(phrases, score_phrases(phrases, margins, query.measure), query.top, len(orders) > 1))
        size += len(phrases)
    if len(orders) == 1:
        return tables[0], size
    return pl.concat(tables).sort("score", "ngram", descending=[True, False], nulls_last=True)[: query.top], size


def _collocates(text: Tokens | Shards, around: Ints, query: CollocationQuery) -> tuple[pl.DataFrame, int]:
    left, right, inside = around
    counts = left + right
    ids = np.flatnonzero(counts >= query.min_count)
    frequencies = text.frequencies[ids]
    outside = len(text) - int(inside.sum())
    scores = table_scores(query.measure, [outside, int(counts.sum()), frequencies - inside[ids], counts[ids]])
    found = NgramCounts(ids.astype(np.uint32).reshape(-1, 1), counts[ids], text.vocabulary, "", outside, len(ids))
    if inside.any() and not len(ids):
        notice(f"No word occurs {query.min_count} or more times near {query.node!r}; lower the minimum count.")
    columns = {**scores, "left": left[ids], "right": right[ids], "frequency": frequencies}
    return ranked(found, columns, query.top), len(ids)
