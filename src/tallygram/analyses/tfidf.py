"""`tfidf`: which words does each document use often, and few others use at all?"""

from contextlib import ExitStack
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import DOCUMENT, NGRAM, ROW, Column, field_first, ngram_lines
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import SCHEME_NAMES, By, MinCount, N, Scheme
from tallygram.core.errors import OptionError
from tallygram.core.options import Option, Takes
from tallygram.core.table import Table
from tallygram.counts.orders import orders_of
from tallygram.metadata.conditions import Where, parse_conditions
from tallygram.sources.options import ScalableOptions, Source

if TYPE_CHECKING:
    from tallygram.tokens.tokens import Tokens
_CITED = {
    "textbook": "TF-IDF (Spärck Jones 1972), as the relative frequency times log10(N / df)",
    "quanteda": "TF-IDF as quanteda has it (Benoit and others 2018), the count times log10(N / df)",
    "sklearn": "TF-IDF as scikit-learn has it (Pedregosa and others 2011)",
    "sklearn-sublinear": "TF-IDF as scikit-learn has it (Pedregosa and others 2011), with sublinear counts",
    "bm25": "BM25 (Robertson and Zaragoza 2009), with k1 = 1.2 and b = 0.75",
}


def _parse_documents(text: str) -> int | float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text) if "." in text else int(text)
    except ValueError:
        raise OptionError(
            f"{text!r} is not a number of documents; give one such as 5, or a share such as 90%."
        ) from None


@Analysis(
    command="tfidf",
    title="Distinctive words",
    purpose="Compare texts",
    summary="Find the words that each document uses often and few others use at all.",
    method=lambda given: f"Terms were weighted by {_CITED[given['scheme']]}.",
    example="books/ --top 5",
    columns={
        "document": DOCUMENT,
        "ngram": NGRAM,
        "score": Column("Score", "TF-IDF: its weight in this document times its rarity among the documents."),
        "count": Column("Count", "How often it occurs in this document.", opens=ngram_lines),
        "tf": Column("Weight here", "The count, as the scheme scales it."),
        "idf": Column("Rarity", "Higher where fewer documents hold it."),
        "row": ROW,
    },
    users_columns=field_first,
    chart=lambda rows, _: charts.rankings_by(rows, rows.columns[0], "ngram", "score", "TF-IDF"),
    chart_needs="every part",
    screen_top=5,
    view=View(
        address="distinctive",
        beside="keyness",
        starts={"top": 10},
        # Among a few groups nearly every word is in all, so TF-IDF favours names. Keyness is for groups.
        grouping="documents",
        applies={"by": lambda given: given["by"] != "document"},
        filters_as="only",
        without_control=("min_documents", "max_documents", "max_terms"),
        bars="score",
    ),
)
def tfidf(
    source: Source,
    n: N = 1,
    *,
    scheme: Annotated[Scheme, Option("Which meaning of TF-IDF.", label="Weights", names=SCHEME_NAMES)] = "textbook",
    top: Annotated[int | None, Option("Keep only the first rows of each document.", label="For each", least=0)] = None,
    by: By = None,
    only: Annotated[
        Where | None,
        Option("Describe only such documents, against all.", Takes.CONDITION, parse=parse_conditions, repeated=True),
    ] = None,
    min_count: MinCount = 1,
    min_documents: Annotated[
        int | float, Option("Leave out what fewer documents hold.", metavar="K|P%", parse=_parse_documents)
    ] = 1,
    max_documents: Annotated[
        int | float, Option("Leave out what more documents hold.", metavar="K|P%", parse=_parse_documents)
    ] = 1.0,
    max_terms: Annotated[int | None, Option("Keep only the commonest n-grams.", least=1)] = None,
    **options: Unpack[ScalableOptions],
) -> Table:
    """Rank each document's n-grams by TF-IDF: ``document ngram score count tf idf row``, ``top`` for each.

    With ``by``, the first column has that field's name, and there is no ``row``.

    For a count ``c`` in a document of ``L`` n-grams, and ``df`` of ``N`` documents that hold the n-gram:

    ``textbook``
        ``c / L * log10(N / df)``
    ``quanteda``
        ``c * log10(N / df)``
    ``sklearn``
        ``c * (ln((N + 1) / (df + 1)) + 1)``, with each document then scaled to length 1.
        ``sklearn-sublinear`` has ``1 + ln(c)`` in place of ``c``.
    ``bm25``
        ``2.2 * c / (c + 1.2 * (0.25 + 0.75 * L / mean(L))) * ln((N + 1) / (df + 0.5))``

    A document with no n-grams has one row of nulls. With ``only``, ``df`` and ``N`` are still those of all documents.

    Examples
    --------
    >>> tfidf(["tea tea milk", "tea rum"], top=1).select("document", "ngram").rows()
    [('1', 'milk'), ('2', 'rum')]
    """
    from tallygram.counts.grouping import bytes_per_token
    from tallygram.counts.matrices.document_term import Trimming, matrix_or_notice, rows_of
    from tallygram.counts.matrices.streamed import can_stream, word_matrix
    from tallygram.metadata.fields import rows_where
    from tallygram.reading.corpus import Corpus
    from tallygram.sources.index_files import index_paths
    from tallygram.sources.opening import as_tokens, open_source
    from tallygram.sources.sharding import tokens_or_shards
    from tallygram.sources.shards import Shards
    from tallygram.stats.keywords.weighting import SCHEMES, Weighting, tfidf_table
    from tallygram.stats.keywords.weights_in_shards import tfidf_from_shards

    orders, trimming = orders_of(n), Trimming(min_count, min_documents, max_documents, max_terms)
    if only:
        tokens = as_tokens(source, **options)  # type: ignore[misc]
        matrix = matrix_or_notice(tokens, orders, by, trimming)
        found = tfidf_table(rows_of(tokens, only, by, matrix.columns), Weighting.of(matrix, scheme), top)
        if matrix.documents.name != "document":
            return found
        numbers = rows_where(tokens.meta, only).nonzero()[0]
        return Table((part.with_columns(row=numbers[part["row"].to_numpy()]) for part in found), found.total)
    given: Any = options
    # Whether English stems suit the text is judged on the whole of it, so it cannot stream.
    if orders == [1] and not index_paths(source) and (options.get("language") or not options.get("stem")):
        source, settings = open_source(source, options, keep_text=False)
        if isinstance(source, Corpus) and can_stream(source, settings):
            matrix = word_matrix(source, settings, by, trimming)
            return tfidf_table(matrix, Weighting.of(matrix, scheme), top)
        given = {"settings": settings}

    def table(text: "Tokens | Shards") -> Table:
        # Scaling rows to length 1, and ``max_terms``, need the whole matrix; other schemes can go shard by shard.
        if isinstance(text, Shards) and max_terms is None and not SCHEMES[scheme].unit_rows:
            return tfidf_from_shards(text, orders, by, trimming, scheme, top)
        matrix = matrix_or_notice(text, orders, by, trimming)
        return tfidf_table(matrix, Weighting.of(matrix, scheme), top)

    with ExitStack() as stack:
        text = stack.enter_context(tokens_or_shards(source, bytes_per_token(orders), lean=True, **given))
        return Table.over(stack.pop_all(), lambda _: table(text)) if isinstance(text, Shards) else table(text)
