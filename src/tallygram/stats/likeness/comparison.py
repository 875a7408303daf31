"""How alike texts are, by cosine, by the overlap of their n-gram profiles, or by Delta."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from tallygram.core.arrays import Ints, offsets_from
from tallygram.core.errors import LimitError
from tallygram.core.options import spell
from tallygram.core.progress import notice
from tallygram.core.running.budget import available_memory
from tallygram.core.table import Table
from tallygram.counts.matrices.document_term import DocumentTermMatrix, count_matrix
from tallygram.counts.rows import RowCounts
from tallygram.metadata.fields import groups
from tallygram.metadata.row_labels import with_rows
from tallygram.stats.keywords.weighting import SCHEMES, Weighting, with_every_text
from tallygram.stats.likeness.delta import Deltas, Styles
from tallygram.stats.likeness.similarity import Pairs, Similarities
from tallygram.stats.likeness.sparse_similarity import SparseSimilarities, Vectors
from tallygram.stats.row_ranking import best_in_rows
from tallygram.tokens.tokens import Tokens

MOST_PAIRS = 100_000_000
_BYTES_A_PAIR = 80
_EXPLAINED_COST = 100


@dataclass(frozen=True)
class ComparisonQuery:
    """The options of `compare`."""

    orders: list[int]
    measure: str
    scheme: str | None
    profile: int
    rarest: bool
    nearest: int | None
    top: int | None
    by: str | None
    culling: float
    explain: bool

    @property
    def is_delta(self) -> bool:
        return self.measure in {"delta", "burrows"}


def comparison_table(tokens: Tokens, query: ComparisonQuery, unknown: Tokens | None) -> Table:
    if not (total := _check_pairs(tokens, query, unknown)):
        notice(f"There are not two texts to compare; give more, or cut one up with {spell('docs', 'paragraph')}.")
    tables = {n: _one_order(tokens, unknown, n, query) for n in query.orders}
    if len(tables) == 1:
        return Table.whole(tables.popitem()[1], total)
    marked = (table.insert_column(2, pl.lit(n, pl.Int64).alias("n")) for n, table in tables.items())
    return Table.whole(pl.concat(marked), total)


def _check_pairs(tokens: Tokens, query: ComparisonQuery, unknown: Tokens | None) -> int:
    """How many rows the table has without ``top``. Refuses one that memory cannot hold."""
    texts = len(groups(tokens.meta, query.by or "document")[0])
    rows, others = (texts, max(texts - 1, 0)) if unknown is None else (unknown.document_count, texts)
    pairs = rows * min(query.nearest or others, others) // (2 if unknown is None and query.nearest is None else 1)
    held = pairs if query.top is None or query.nearest is not None else min(pairs, query.top)
    orders = len(query.orders)
    if held * orders * (_EXPLAINED_COST if query.explain else 1) > min(MOST_PAIRS, available_memory() // _BYTES_A_PAIR):
        raise LimitError(
            f"{texts:,} texts make {held * orders:,} pairs, too many for memory; "
            f"give {spell('nearest')} or {spell('top')}, or group the texts with {spell('by')}."
        )
    return pairs * orders


def _one_order(tokens: Tokens, unknown: Tokens | None, n: int, query: ComparisonQuery) -> pl.DataFrame:
    similarities: Similarities
    if query.is_delta:
        styles = Styles.of(tokens, unknown, n, query.by, query.profile, query.culling)
        similarities = Deltas(styles, is_cosine=query.measure == "delta")
        names, others = styles.asked_names, styles.known_names
    else:
        matrix = count_matrix(tokens, [n], query.by)
        weighting = None if query.scheme is None else Weighting.of(matrix, query.scheme)
        known, asked, names = _vectors(matrix, weighting, query), None, matrix.documents
        if unknown is not None:
            asked, names = _mystery_vectors(count_matrix(unknown, [n]), matrix, weighting, query)
        similarities, others = SparseSimilarities(known, asked, is_cosine=query.measure == "cosine"), matrix.documents

    def columns(pairs: Pairs) -> pl.DataFrame:
        table = pl.DataFrame({"b": others.gather(pairs.second), "similarity": pairs.scores}, nan_to_null=True)
        if isinstance(similarities, Deltas):
            table = table.with_columns(distance=similarities.distance())
            table = table.hstack(similarities.pulls(pairs)) if query.explain else table
        return with_rows(table, pairs.second, "b_row") if others.name == "document" else table

    if query.nearest is not None or unknown is not None:
        nearest = query.nearest or max(min(len(others), query.top or MOST_PAIRS), 1)
        # Delta lists no candidates for a text that is too short, since the first would be taken for its author.
        pairs = similarities.nearest(nearest, undefined=query.nearest is None and not query.is_delta)
        bounds = np.searchsorted(pairs.first, np.arange(len(names) + 1))
        table, first = with_every_text(columns(pairs), bounds)
        table, first = table[: query.top], first[: query.top]
    else:
        pairs = similarities.best(query.top)
        table, first = columns(pairs), pairs.first
    table = table.insert_column(0, names.gather(first).alias("a"))
    if names.name == "document":
        table = with_rows(table, first, "a_row").select(pl.exclude("b_row"), pl.col("^b_row$"))
    return table.explode(pl.selectors.list()) if query.explain else table


def _vectors(matrix: DocumentTermMatrix, weighting: Weighting | None, query: ComparisonQuery) -> Vectors:
    cells = matrix.cells
    if query.measure == "cosine":
        values = cells.counts.astype(np.float64) if weighting is None else weighting.tfidf(cells, matrix.lengths)
        return Vectors.of(replace(cells, counts=values))
    entries, bounds = best_in_rows(cells.counts * (-1.0 if query.rarest else 1.0), cells.offsets, query.profile)
    entries.sort()
    return Vectors.of(RowCounts(bounds, cells.columns[entries], np.ones(len(entries)), cells.width))


def _mystery_vectors(
    own: DocumentTermMatrix, matrix: DocumentTermMatrix, weighting: Weighting | None, query: ComparisonQuery
) -> tuple[Vectors, pl.Series]:
    """The unknown texts in the columns of ``matrix``. Their norms still count the n-grams that it lacks."""
    places: Ints = matrix.terms.rechunk().search_sorted(own.terms).to_numpy().astype(np.int64)
    is_shared = own.terms.is_in(matrix.terms.implode()).to_numpy()
    if weighting is not None:
        # An n-gram that the corpus lacks weighs as much as one that a single document has.
        spread = np.where(is_shared, np.append(matrix.document_frequency, 1)[places], 1)
        weighting = replace(weighting, idf=SCHEMES[weighting.scheme].idf(spread, max(matrix.shape[0], 1)))
    vectors = _vectors(own, weighting, query)
    rows = vectors.rows
    kept = is_shared[rows.columns]
    columns = places[rows.columns[kept]].astype(np.int32)
    shared = RowCounts(offsets_from(kept)[rows.offsets], columns, rows.counts[kept], matrix.shape[1])
    return Vectors(shared, vectors.squares), own.documents
