"""`trends`: how does a word's frequency change from one year, or other group, to the next?"""

from typing import Annotated, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import TOKENS, Column, Link, TableCell, field_first, lines
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import GROUPING, Syntax, Words
from tallygram.core.table import Table
from tallygram.sources.options import Source, SourceOptions


def _query_lines(cell: TableCell) -> Link:
    """The query opens all its lines, and a count those of its group."""
    return lines(cell.row["ngram"], cell.among if cell.column == "count" else None, cell.given["syntax"])


@Analysis(
    command="trends",
    title="Trends",
    purpose="Study words",
    summary="Follow the frequency of chosen words through a field, such as the year.",
    example="speeches.csv -w water -w bread --by year",
    columns={
        "ngram": Column("Query", "What was looked for.", opens=_query_lines),
        "count": Column("Count", "How often it occurs in this group.", opens=_query_lines),
        "tokens": TOKENS,
        "per_million": Column("Per million", "The count for every million words, so that groups can be compared."),
    },
    users_columns=field_first,
    chart=lambda rows, _: charts.trends(rows),
    view=View(grouping="time", prompt="Name a few words or phrases, with commas between them."),
)
def trends(
    source: Source,
    words: Words,
    *,
    by: Annotated[str, GROUPING] = "document",
    syntax: Syntax = "wildcard",
    **options: Unpack[SourceOptions],
) -> Table:
    """A row for each query and each value of the field ``by``: the value, then ``ngram count tokens per_million``.

    Queries are those of `kwic`. ``per_million = 1e6 * count / tokens``, and is null for a group with no tokens.

    Examples
    --------
    >>> trends({"year": [1900, 2000], "text": ["tea and tea rooms", "no teas"]}, "tea*", by="year").rows()
    [(1900, 'tea*', 2, 4, 500000.0), (2000, 'tea*', 1, 2, 500000.0)]
    """
    from tallygram.query.search import queries_of, tokens_for
    from tallygram.stats.description.trends import trend_table

    queries = queries_of(words, syntax)
    return Table.whole(trend_table(tokens_for(source, queries, syntax, options), queries, by, syntax))
