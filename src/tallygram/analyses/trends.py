"""`trends`: which words rose and fell, and how does one word's frequency change from one year to the next?"""

from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import (
    DOCUMENTS,
    TOKENS,
    Column,
    Given,
    Link,
    Picker,
    TableCell,
    documents_holding,
    field_first,
    lines,
)
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import GROUPING, WORDS, Hide, MinCount, N, Syntax, Top
from tallygram.core.errors import OptionError
from tallygram.core.options import spell
from tallygram.core.table import Table
from tallygram.counts.orders import orders_of
from tallygram.sources.options import Source, SourceOptions

if TYPE_CHECKING:
    import polars as pl

    from tallygram.core.arrays import Bools

_LEAST_COUNT = 5


def _query_lines(cell: TableCell) -> Link:
    """The query opens all its lines, and a count those of its group. A word that changed opens its own trend."""
    if not cell.given["words"]:
        return Link("trends", {"words": cell.value, "syntax": "exact", "by": cell.given["by"]})
    return lines(cell.row["ngram"], cell.among if cell.column == "count" else None, cell.given["syntax"])


@lru_cache(maxsize=256)
def _period(column: str, when: Any) -> Picker:
    """Picks the groups that are counted in the column ``before`` or ``after``."""

    def pick(values: "pl.Series") -> "Bools":
        is_after: pl.Series = values.eq_missing(when).cum_max() | (when is None)
        return (values.is_not_null() & (is_after == (column == "after"))).to_numpy()

    return pick


def _period_lines(cell: TableCell) -> Link:
    return lines(cell.row["ngram"], _period(cell.column, cell.row["when"]))


def _dated_documents(cell: TableCell) -> Link:
    return documents_holding(cell.row["ngram"], _period("after", None))


def _on_screen(rows: "pl.DataFrame") -> "pl.DataFrame":
    if "per_million" not in rows:
        return rows.drop("evidence")
    return rows if rows["low"].count() else rows.drop("low", "high")


def _has_no_words(given: Given) -> bool:
    return not given["words"]


def _method(given: Given) -> str:
    if given["words"]:
        return (
            "Frequencies are per million tokens. Their 95% intervals (Wilson 1927) allow for variation between "
            "documents (Rao and Scott 1992)."
        )
    return (
        "Change was tested by correlating each n-gram's use in the documents with their ranks in time, against "
        "its variance under shuffled dates. The p-values were corrected by Holm's method (Holm 1979)."
    )


@Analysis(
    command="trends",
    title="Trends",
    purpose="Study words",
    summary="Find what rose and fell through a field such as the year, or follow chosen words.",
    method=_method,
    example="speeches.csv -w water -w bread --by year",
    columns={
        "ngram": Column("Words", "What was counted.", opens=_query_lines),
        "count": Column("Count", "How often it occurs in this group.", opens=_query_lines),
        "tokens": TOKENS,
        "per_million": Column("Per million", "The count for every million words, so that groups can be compared."),
        "low": Column("At least", "The low end of its 95% interval, allowing for how the group's documents vary."),
        "high": Column("At most", "Its high end."),
        "change": Column("Change", "1 is twice as frequent as before, 2 four times, and -1 half."),
        "p": Column(
            "Chance", "How likely shuffled dates are to give such a trend, allowing for the many words tested."
        ),
        "when": Column("From", "Where its frequency changed most clearly.", "name"),
        "before": Column("Count before", "How often it occurs until then.", opens=_period_lines),
        "after": Column("Count since", "How often it occurs from then on.", opens=_period_lines),
        "documents": DOCUMENTS.opening(_dated_documents),
        "evidence": Column("Evidence", "The trend's chi-squared.", "detail"),
    },
    users_columns=lambda names, given: field_first(names, given) if given["words"] else {},
    chart=lambda rows, _: charts.trends(rows),
    chart_needs="all rows",
    screen_top=None,
    on_screen=_on_screen,
    view=View(
        grouping="time",
        prompt="Name a few words or phrases, with commas between them. To find what rose and fell, group by a date.",
        applies=dict.fromkeys(("n", "min_count", "hide"), _has_no_words),
    ),
)
def trends(
    source: Source,
    words: Annotated[str | Iterable[str] | None, WORDS] = None,
    *,
    by: Annotated[str, GROUPING] = "document",
    syntax: Syntax = "wildcard",
    n: N = 1,
    min_count: MinCount = _LEAST_COUNT,
    hide: Hide = None,
    top: Top = None,
    **options: Unpack[SourceOptions],
) -> Table:
    """Rank the n-grams that rose or fell through the field ``by``; or follow ``words`` through its values.

    The ranking has ``ngram change p when before after``. ``change`` is ``log2`` of the rate from ``when`` on over
    the rate before, with a count of zero as 0.5. ``p`` is the chance of so strong a trend if the documents' dates
    were shuffled, with Holm's correction. A range of orders gives whole terms, as in `keyness`.

    ``words`` are queries, as in `kwic`. Each has a row for each value: the value, then ``ngram count tokens
    per_million low high``. ``per_million = 1e6 * count / tokens``, and is null for a group with no tokens. Its 95%
    interval allows for how the group's documents vary, and is null if they are too few to show that.

    Examples
    --------
    >>> trends({"year": [1900, 2000], "text": ["tea and tea rooms", "no teas"]}, "tea*", by="year")[:, :5].rows()
    [(1900, 'tea*', 2, 4, 500000.0), (2000, 'tea*', 1, 2, 500000.0)]
    """
    from tallygram.query.search import queries_of, tokens_for
    from tallygram.sources.opening import as_tokens
    from tallygram.stats.description.trends import trend_table

    if words is None:
        from tallygram.stats.description.change import change_table
        from tallygram.stats.hiding import hiding

        orders, tokens = orders_of(n), as_tokens(source, **options)
        return hiding(hide, tokens, top, lambda most: change_table(tokens, orders, by, min_count, most))
    if (orders_of(n), min_count, hide) != ([1], _LEAST_COUNT, None):
        ranking = f"{spell('n')}, {spell('min_count')} and {spell('hide')}"
        raise OptionError(f"{ranking} choose among all words; leave them out, or name no word.")
    queries = queries_of(words, syntax)
    table = trend_table(tokens_for(source, queries, syntax, options), queries, by, syntax)
    return Table.whole(table[:top], table.height)
