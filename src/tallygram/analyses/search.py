"""`search`: which documents are most about these words?"""

from typing import Annotated, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import CONCORDANCE, Column, row_passage
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import Top
from tallygram.core.options import Option, Takes
from tallygram.core.table import Table
from tallygram.sources.options import Source, SourceOptions

_QUERY = Option("A few words, in any order; * stands for any letters.", Takes.QUERY, "Search for", positional=True)


@Analysis(
    command="search",
    title="Search",
    purpose="Study words",
    summary="Rank the documents by how much they are about a few words.",
    method="Documents were ranked by BM25 (Robertson and Zaragoza 2009), with k1 = 1.2 and b = 0.75.",
    example="'water supply' speeches.csv",
    columns={
        "score": Column("Score", "BM25: higher for more of the words, rarer ones, and a shorter document."),
        "snippet": Column("Snippet", "The place that has most of the words.", opens=row_passage),
        **{name: CONCORDANCE[name] for name in ("document", "row", "start", "end")},
    },
    chart=lambda rows, _: charts.ranking(rows, "document", "score", "Best matches", "BM25"),
    screen_top=10,
    on_screen=lambda rows: rows.select("document", "score", "snippet"),
    view=View(beside="kwic", prompt="Type a few words, to find the documents that are most about them.", bars="score"),
)
def search(
    source: Source, query: Annotated[str, _QUERY], *, top: Top = None, **options: Unpack[SourceOptions]
) -> Table:
    """The documents that hold any word of the query, the best first: ``document row score snippet start end``.

    ``score`` is the sum over the query's distinct words of `tfidf`'s scheme ``bm25``. The query is cut into words as
    the text is, so ``stem=True`` finds their other forms too. ``start`` and ``end`` are the snippet's, in characters.

    Examples
    --------
    >>> search(["Milk and rum.", "Tea, with milk.", "Water."], "milk tea").select("row", "snippet").rows()
    [(1, 'Tea, with milk'), (0, 'Milk and rum')]
    """
    from tallygram.query.search import check_query
    from tallygram.sources.opening import tokenize
    from tallygram.stats.keywords.relevance import ranked_documents

    check_query(query, "exact")
    return ranked_documents(tokenize(source, **options), query, top)
