"""Tables of words that keep company: phrases, the collocates of one word, the matches of a query, and word sketches."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import chain

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints
from tallygram.core.errors import LimitError, OptionError
from tallygram.core.options import spell
from tallygram.core.progress import Collector, notice, reporting, tracked
from tallygram.core.table import Table
from tallygram.counts.ngrams.counting import NgramCounts, count_ngrams, count_with_documents
from tallygram.metadata.fields import groups
from tallygram.metadata.row_labels import with_groups
from tallygram.query.forms.removed_words import collocates_of
from tallygram.query.narrowing import Search
from tallygram.query.relations import links, pairs_of, seen_from, words_of
from tallygram.query.search import check_query, find
from tallygram.sources.opening import tokenize
from tallygram.sources.shards import LEAST_BYTES_PER_TOKEN, Shards
from tallygram.stats.association import log_dice
from tallygram.stats.collocation import phrase_shards
from tallygram.stats.collocation.margins import HOLDERS, INSIDE, LEFT, RIGHT, count_around, phrase_margins
from tallygram.stats.collocation.phrase_scores import (
    ranked,
    row_bytes,
    score_phrases,
    spread_counts,
    subsets_needed,
    table_scores,
)
from tallygram.stats.hiding import function_words
from tallygram.tokens.stream import frequencies
from tallygram.tokens.tokens import Tokens

LONGEST_PHRASE = 20
# Its table has 2ⁿ cells, and each takes a pass over the text.
LONGEST_LAMBDA_PHRASE = 6
MOST_GROUPS = 5000


@dataclass(frozen=True)
class CollocationQuery:
    """The options of `collocations`, checked against each other."""

    orders: list[int]
    measure: str
    min_count: int
    top: int | None
    node: str | None
    sides: tuple[int, int]
    syntax: str

    def __post_init__(self) -> None:
        orders = self.orders
        if orders[0] < 2:
            raise OptionError("A collocation has at least two tokens; give an order of 2 or more.")
        if orders[-1] > (longest := LONGEST_LAMBDA_PHRASE if self.measure == "lambda" else LONGEST_PHRASE):
            raise LimitError(f"{self.measure} scores phrases of up to {longest} tokens; give a lower order.")
        if self.node is not None:
            check_query(self.node, self.syntax)
            if orders != [2]:
                raise OptionError("The collocates of a node are single tokens; leave out the order.")

    @property
    def bytes_per_token(self) -> float:
        """About the most that this takes in memory. Real text has under one repeated phrase to five tokens."""
        rows = 0 if self.node is not None else 1 if self.min_count == 1 else 0.4 / self.min_count
        spelled = 80 * (self.top is None)
        return LEAST_BYTES_PER_TOKEN + rows * sum(row_bytes(self.measure, n) + spelled for n in self.orders)


def collocation_table(text: Tokens | Shards, query: CollocationQuery) -> Table:
    if query.node is not None:
        if isinstance(text, Tokens):
            words, ids = collocates_of(text)
            found, types = find(words, query.node, query.syntax), len(text.vocabulary) + 1
            totals = text.frequencies if words is text else frequencies(ids, types)
            return _collocates(text, totals, count_around(found, ids, types, query.sides), len(found), query)
        around, matches = phrase_shards.counts_around(text, query.node, query.syntax, query.sides)
        if not matches:
            notice(f"Nothing matches {query.node!r}.")
        return _collocates(text, text.frequencies, around, matches, query)
    if isinstance(text, Tokens):
        table = _phrases(text, query)
    else:
        parts, size = phrase_shards.ranked_phrases(text, query.orders, query.measure, query.min_count, query.top)
        first = next(parts, None)
        table = Table(_phrases(tokenize([], text.settings), query) if first is None else chain([first], parts), size)
    if not table.total:
        notice(f"No phrase of that length occurs {query.min_count} or more times; lower the minimum count.")
    return table


def _phrases(tokens: Tokens, query: CollocationQuery) -> Table:
    tables, size = [], 0
    for n in query.orders:
        if query.measure == "salience":
            phrases, holders = count_with_documents(tokens, n, query.min_count)
            spread = spread_counts(phrases.counts, holders, tokens.document_count)
        else:
            phrases, spread = count_ngrams(tokens, n, min_count=query.min_count), None
        margins = phrase_margins(tokens, phrases, subsets_needed(query.measure, n))
        scores = score_phrases(phrases, margins, query.measure, spread)
        tables.append(ranked(phrases, scores, query.top, len(query.orders) > 1))
        size += len(phrases)
    if len(tables) > 1:
        tables = [pl.concat(tables).sort("score", "ngram", descending=[True, False], nulls_last=True)[: query.top]]
    return Table(tables, size)


def _collocates(text: Tokens | Shards, totals: Ints, around: Ints, matches: int, query: CollocationQuery) -> Table:
    """``totals`` and ``around`` may have a last row for the words that take up room but are no collocates."""
    left, right, inside = around[:, LEFT], around[:, RIGHT], around[:, INSIDE]
    counts = left + right
    ids = np.flatnonzero(counts[: len(text.vocabulary)] >= query.min_count)
    outside = int(totals.sum() - inside.sum())
    # Rychlý's formula sets the word beside the node itself, where the other measures take the windows' size.
    first = matches if query.measure == "logdice" else int(counts.sum())
    spread = spread_counts(counts[ids], around[ids, HOLDERS], text.document_count)
    scores = table_scores(query.measure, [outside, first, totals[ids] - inside[ids], counts[ids]], spread)
    found = NgramCounts(ids.astype(np.uint32).reshape(-1, 1), counts[ids], text.vocabulary, "", outside, len(ids))
    if matches and not len(ids):
        notice(f"No word occurs {query.min_count} or more times near {query.node!r}; lower the minimum count.")
    columns = {**scores, "left": left[ids], "right": right[ids], "frequency": totals[ids]}
    return Table.whole(ranked(found, columns, query.top), len(ids))


def by_group(tokens: Tokens, by: str, ranked: Callable[[Tokens], Table]) -> Table:
    values, group_of = groups(tokens.meta, by)
    if len(values) > MOST_GROUPS:
        raise LimitError(f"{spell('by', by)} gives {len(values):,} groups; choose a field with up to {MOST_GROUPS:,}.")
    tables, total = [], 0
    for number in tracked("Ranking groups", range(len(values)), len(values)):
        # A notice that a single group has no rows would only be noise.
        with reporting(Collector()):
            table = ranked(tokens.select(group_of == number))
            tables.append(table.collect())
        total += table.total
    if not total:
        tables.append(ranked(tokens).collect().clear())
    rows = pl.concat(tables)
    numbers = np.repeat(np.arange(len(tables)), [table.height for table in tables])
    return Table.whole(with_groups(rows, values, numbers), total)


def match_table(tokens: Tokens, search: Search, by: str | None, min_count: int, top: int | None) -> Table:
    values, group_of = (None, np.zeros(tokens.document_count, np.uint32)) if by is None else groups(tokens.meta, by)
    sizes = pl.Series(np.bincount(group_of, np.diff(tokens.documents)), dtype=pl.Float64).replace(0, None)
    found = search.matches(tokens)
    spellings, places = found.spellings(search.show)
    counts = (
        pl.DataFrame({"group": group_of[found.rows], "place": places, "row": found.rows})
        .group_by("group", "place")
        .agg(count=pl.len().cast(pl.Int64), documents=pl.col("row").n_unique().cast(pl.Int64))
        .filter(pl.col("count") >= min_count)
    )
    rows = counts.with_columns(
        match=spellings.gather(counts["place"]), per_million=1e6 * counts["count"] / sizes.gather(counts["group"])
    ).sort("group", "count", "match", descending=[False, True, False])
    if top is not None:
        rows = rows.filter(pl.int_range(pl.len()).over("group") < top)
    table = rows.select("match", "count", "documents", "per_million")
    if values is not None:
        table = with_groups(table, values, rows["group"].to_numpy())
    return Table.whole(table, counts.height)


def sketch_table(tokens: Tokens, word: str, min_count: int, top: int | None, hide: str | None) -> Table:
    own, text = links(tokens, word)
    vocabulary, ids = words_of(text)
    rows = own.group_by("relation", "word").agg(count=pl.len().cast(pl.Int64))
    rows = rows.with_columns(pairs=pl.col("count").sum().over("relation")).filter(pl.col("count") >= min_count)
    if own.height and not rows.height:
        notice(f"No word stands {min_count} or more times in one relation to {word!r}; lower the minimum count.")
    if hide is not None:
        rows = rows.filter(~function_words(text.settings, vocabulary, hide)[rows["word"].to_numpy()])
    is_wanted = np.isin(ids, rows["word"].to_numpy())[text.stream.ids]
    everywhere = seen_from(text, pairs_of(tokens), None, is_wanted).group_by("relation", "word").len()
    rows = rows.join(everywhere, on=["relation", "word"])
    scores = log_dice(rows["count"].to_numpy(), rows["pairs"].to_numpy(), rows["len"].to_numpy())
    table = rows.with_columns(word=vocabulary.series.gather(rows["word"]), score=scores)
    table = table.sort("pairs", "relation", "score", "word", descending=[True, False, True, False])
    if top is not None:
        table = table.filter(pl.int_range(pl.len()).over("relation") < top)
    return Table.whole(table.select("relation", "word", "count", "score"), rows.height)
