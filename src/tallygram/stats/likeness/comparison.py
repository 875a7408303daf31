"""`compare`: how alike texts are, by cosine or by the overlap of their n-gram profiles."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl
import psutil

from tallygram.core.arrays import Ints, offsets_from
from tallygram.core.errors import LimitError, OptionError, check_at_least, check_choice
from tallygram.core.progress import notice
from tallygram.counts.matrices.document_term import DocumentTermMatrix, count_matrix
from tallygram.counts.matrices.rows import RowCounts
from tallygram.counts.tables.ngram_table import Orders, orders_of
from tallygram.reading.metadata.fields import groups
from tallygram.sources.opening import as_tokens, tokenize
from tallygram.stats.keywords.weighting import SCHEMES, Weighting, check_scheme, with_documents
from tallygram.stats.likeness.similarity import Pairs, Similarities, Vectors
from tallygram.stats.row_ranking import best_in_rows
from tallygram.tokens.tokens import Tokens

MEASURES = ("cosine", "overlap")
MOST_PAIRS = 100_000_000
_BYTES_A_PAIR = 80
_PROFILE = 1000


@dataclass(frozen=True)
class ComparisonQuery:
    """The options of `compare`, checked before any text is read."""

    n: Orders = 1
    measure: str = "cosine"
    scheme: str | None = None
    profile: int = _PROFILE
    rarest: bool = False
    nearest: int | None = None
    top: int | None = None
    by: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "n", orders_of(self.n))
        check_choice("measure", self.measure, MEASURES)
        check_at_least("profile", self.profile, 1)
        check_at_least("nearest", self.nearest, 1)
        check_at_least("top", self.top, 0)
        if self.scheme is not None:
            check_scheme(self.scheme)
            if self.measure != "cosine":
                raise OptionError("A scheme weighs the counts for the cosine; leave it out for the overlap.")
        if self.measure != "overlap" and (self.rarest or self.profile != _PROFILE):
            raise OptionError("Profiles belong to the measure overlap; choose it, or leave out their options.")


def compare(
    source: Any,
    n: Orders = 1,
    *,
    measure: str = "cosine",
    scheme: str | None = None,
    profile: int = _PROFILE,
    rarest: bool = False,
    mystery: Any = None,
    nearest: int | None = None,
    top: int | None = None,
    by: str | None = None,
    **token_options: Any,
) -> pl.DataFrame:
    """Compare every pair of documents, or of the groups in ``by``: ``a b similarity``, the most alike first.

    Ties keep the documents' order. The similarity of a text with no n-grams is null.

    Parameters
    ----------
    n
        The n-gram order. With several, as in ``(1, 5)``, each is compared on its own, in rows marked ``n``.
    measure
        ``"cosine"``: ``a · b / (|a| |b|)``, on the counts or on their weights under a TF-IDF ``scheme``.
        ``"overlap"``: the n-grams that two profiles share, over the size of the larger. A profile is a text's
        ``profile`` commonest (or ``rarest``) n-grams, ties by code point.
    mystery
        Other texts. Each is ``a`` and is compared with all of ``source``, which alone gives the IDF.
    nearest
        Give each ``a`` only this many ``b``.
    top
        Keep this many rows of each order: 1 is the closest pair. Neither this nor ``nearest`` holds all pairs.

    Examples
    --------
    >>> compare(["tea milk", "", "tea"]).with_columns(pl.col("similarity").round(4)).rows()
    [('1', '3', 0.7071), ('1', '2', None), ('2', '3', None)]
    """
    query = ComparisonQuery(n, measure, scheme, profile, rarest, nearest, top, by)
    return comparison_table(as_tokens(source, **token_options), query, mystery)


def comparison_table(tokens: Tokens, query: ComparisonQuery, mystery: Any = None) -> pl.DataFrame:
    unknown = None if mystery is None else tokenize(mystery, tokens.settings, keep_text=False)
    if not check_pairs(tokens, query, unknown):
        notice("There are not two texts to compare; give more, or cut one up with --docs paragraph.")
    tables = {n: _one_order(tokens, unknown, n, query) for n in orders_of(query.n)}
    if len(tables) == 1:
        return tables.popitem()[1]
    return pl.concat(table.insert_column(2, pl.lit(n, pl.Int64).alias("n")) for n, table in tables.items())


def check_pairs(tokens: Tokens, query: ComparisonQuery, unknown: Tokens | None = None) -> int:
    """How many rows the table has without ``top``. Refuses one that memory cannot hold."""
    texts = len(groups(tokens.meta, query.by or "document")[0])
    rows, others = (texts, max(texts - 1, 0)) if unknown is None else (unknown.document_count, texts)
    pairs = rows * min(query.nearest or others, others) // (2 if unknown is None and query.nearest is None else 1)
    held = pairs if query.top is None or query.nearest is not None else min(pairs, query.top)
    orders = len(orders_of(query.n))
    if held * orders > min(MOST_PAIRS, psutil.virtual_memory().available // _BYTES_A_PAIR):
        raise LimitError(
            f"{texts:,} texts make {held * orders:,} pairs, too many for memory; "
            "ask for each text's few --nearest, or for the --top pairs, or group the texts with --by."
        )
    return pairs * orders


def _one_order(tokens: Tokens, unknown: Tokens | None, n: int, query: ComparisonQuery) -> pl.DataFrame:
    matrix = count_matrix(tokens, [n], query.by)
    weighting = None if query.scheme is None else Weighting.of(matrix, query.scheme)
    known, asked, names = _vectors(matrix, weighting, query), None, matrix.documents
    if unknown is not None:
        asked, names = _mystery_vectors(count_matrix(unknown, [n]), matrix, weighting, query)
    similarities = Similarities(known, asked, is_cosine=query.measure == "cosine")

    def table(pairs: Pairs) -> pl.DataFrame:
        return pl.DataFrame({"b": matrix.documents.gather(pairs.second), "similarity": pairs.scores}, nan_to_null=True)

    if query.nearest is not None or unknown is not None:
        nearest = query.nearest or max(min(len(matrix.documents), query.top or MOST_PAIRS), 1)
        pairs = similarities.nearest(nearest, undefined=query.nearest is None)
        bounds = np.searchsorted(pairs.first, np.arange(len(names) + 1))
        return with_documents(table(pairs), bounds, names.alias("a"))[: query.top]
    pairs = similarities.best(query.top)
    return table(pairs).insert_column(0, names.gather(pairs.first).alias("a"))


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
    """Measured on all their own n-grams, then cut down to the columns of ``matrix``."""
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
