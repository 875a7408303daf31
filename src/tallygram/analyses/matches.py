"""`matches`: what does a query find, and how often?"""

from typing import Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import COUNT, DOCUMENTS, Column, Link, TableCell, field_first, lines
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import SPAN, By, MinCount, Near, NotNear, Query, Show, Span, Syntax, Top
from tallygram.core.table import Table
from tallygram.sources.options import Source, SourceOptions

_NARROWING = ("syntax", "near", "not_near", "span", "show")


def _match_lines(cell: TableCell) -> Link:
    narrowing = {name: cell.given[name] for name in _NARROWING}
    return lines(cell.given["query"], cell.among, only=cell.row["match"], **narrowing)


@Analysis(
    command="matches",
    title="Matches",
    purpose="Study words",
    summary="Count the different words and phrases that a query finds.",
    example="'the * of' books/",
    columns={
        "match": Column("Match", "What was found, spelled as it is counted.", opens=_match_lines),
        "count": COUNT.opening(_match_lines),
        "documents": DOCUMENTS,
        "per_million": Column("Per million", "The count for every million words."),
    },
    users_columns=field_first,
    chart=lambda rows, given: (
        charts.rankings_by(rows, rows.columns[0], "match", "count", "Occurrences")
        if given["by"]
        else charts.ranking(rows, "match", "count", "Matches", "Occurrences")
    ),
    view=View(
        beside="kwic",
        prompt="Search for a pattern, such as *ness or the * of, to count what fills it.",
        applies={"span": lambda given: given["near"] or given["not_near"]},
        bars="count",
    ),
)
def matches(
    source: Source,
    query: Query,
    *,
    syntax: Syntax = "wildcard",
    show: Show = None,
    by: By = None,
    near: Near = None,
    not_near: NotNear = None,
    span: Span = SPAN,
    min_count: MinCount = 1,
    top: Top = None,
    **options: Unpack[SourceOptions],
) -> Table:
    """The frequency list of what a query finds, commonest first: ``match count documents per_million``.

    The query, ``near``, ``not_near`` and ``span`` are those of `kwic`. Matches are spelled as tokens are counted,
    or on the layer that ``show`` names. With ``by``, the field comes first, and each group has its own ``top``.

    Examples
    --------
    >>> matches(["Hot tea, iced tea and hot tea."], "* tea").select("match", "count").rows()
    [('hot tea', 2), ('iced tea', 1)]
    """
    from tallygram.query.narrowing import Search
    from tallygram.query.search import tokens_for
    from tallygram.stats.collocation.tables import match_table

    search = Search(query, syntax, near, not_near, span, show=show)
    has_more = any(option is not None for option in (show, near, not_near))
    return match_table(tokens_for(source, [query], syntax, options, keep_text=has_more), search, by, min_count, top)
