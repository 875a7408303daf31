"""Collocation networks: words as nodes, and each word's strongest collocates as its edges."""

from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from tallygram.core.arrays import Bools, Floats, Ints
from tallygram.core.progress import Collector, notice, reporting, tracked
from tallygram.counts.ranking import best_rows
from tallygram.query.search import find
from tallygram.stats.collocation.tables import CollocationQuery, collocation_table
from tallygram.tokens.tokens import Tokens

COMMON_WORDS = 120
"""Without a node, a pair is looked for around this many of the commonest words."""
_MOST_EDGES_A_WORD = 4
_SPARE_ROWS = 400
"""Enough further collocates to make up for those that are hidden."""
_LAYOUT_ROUNDS = 300
_SECOND_RING = 3
"""How many collocates each of the node's collocates gets."""


def network_table(tokens: Tokens, query: CollocationQuery, hidden: Bools, size: int) -> pl.DataFrame:
    """At most ``size`` edges as ``source target weight count``. No hidden type is a node."""
    is_shown = ~hidden & tokens.vocabulary.has_letter
    unwanted = tokens.vocabulary.series.filter(hidden).to_list()

    def edges(node: str, syntax: str, most: int) -> pl.DataFrame:
        rows = collocation_table(tokens, replace(query, node=node, syntax=syntax, top=most + _SPARE_ROWS)).collect()
        word = pl.col("ngram")
        rows = rows.filter(pl.col("score") > 0, word != node, word.str.contains(r"\pL"), ~word.is_in(unwanted))[:most]
        return rows.select(source=pl.lit(node), target="ngram", weight="score", count="count")

    def around(words: Iterable[str], most: int) -> list[pl.DataFrame]:
        listed = list(words)
        # A notice that one of many words has no collocate would only be noise.
        with reporting(Collector()):
            return [edges(word, "exact", most) for word in tracked("Finding collocates", listed, len(listed))]

    if query.node is None:
        commonest = best_rows(tokens.frequencies * is_shown, COMMON_WORDS)
        found = around(tokens.vocabulary.series.gather(commonest[is_shown[commonest]]), _MOST_EDGES_A_WORD)
    else:
        first = edges(query.node, query.syntax, -(-size // (1 + _SECOND_RING)))
        # The words that the query matches are in the network already, under the query's name.
        with reporting(Collector()):
            unwanted += find(tokens, query.node, query.syntax).spellings(None)[0].to_list()
        found = [first, *around(first["target"], _SECOND_RING)]
    schema = {"source": pl.String, "target": pl.String, "weight": pl.Float64, "count": pl.Int64}
    table = pl.concat([pl.DataFrame(schema=schema), *found], how="vertical_relaxed")
    if query.node is None:
        table = table.sort("weight", "source", "target", descending=[True, False, False])
        if table.is_empty():
            notice(f"No two words occur together {query.min_count} or more times; lower the minimum count.")
    pair = pl.struct(a=pl.min_horizontal("source", "target"), b=pl.max_horizontal("source", "target"))
    return table.filter(pair.is_first_distinct()).head(size)


def layout(edges: Ints, count: int) -> tuple[Floats, Ints]:
    """A point for each node, and its connected component.

    Stress majorisation (Gansner, Koren and North 2004) makes the distance between two points as near as it can to the
    number of edges between their nodes. It starts from a spiral, so the same network always gives the same picture.
    """
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components, shortest_path

    graph = coo_array((np.ones(len(edges)), edges.T.astype(np.int32)), (count, count)).tocsr()
    wanted, components = shortest_path(graph, directed=False), connected_components(graph, directed=False)[1]
    # Separate components are kept about half the picture's width apart.
    wanted[np.isinf(wanted)] = max(count**0.5 / 2.5, 2)
    weights = np.divide(1, wanted**2, out=np.zeros_like(wanted), where=wanted > 0)
    inverse = np.linalg.pinv(np.diag(weights.sum(axis=1)) - weights)
    order = np.lexsort((wanted[0], components)).argsort()
    points = np.sqrt(order + 1) * np.exp(2.4j * order)
    for _ in range(_LAYOUT_ROUNDS):
        apart = points[:, None] - points
        points = inverse @ (weights * wanted * apart / np.maximum(abs(apart), 1e-9)).sum(axis=1)
    return np.column_stack([points.real, points.imag]), components
