"""`ngrams`: what is frequent?"""

from dataclasses import replace
from typing import Annotated, Literal, Unpack

from tallygram import charts
from tallygram.analyses.app_view import Given, Link, Row, View, group, lines
from tallygram.analyses.declaration import Analysis, Column
from tallygram.analyses.shared import COUNT, NGRAM, ORDER, By, Hide, MinCount, N, Top
from tallygram.core.errors import OptionError
from tallygram.core.options import Option, spell
from tallygram.core.table import Table
from tallygram.counts.orders import orders_of
from tallygram.sources.options import ScalableOptions, Source


def _opens(row: Row, column: str, given: Given) -> Link | None:
    if column in {"ngram", "total"} or (column == "count" and not given["long"]):
        return lines(row["ngram"])
    if given["long"]:
        return (
            lines(row["ngram"], group(list(row.values())[list(row).index("count") - 1])) if column == "count" else None
        )
    # The groups' columns come last.
    is_group = list(row).index(column) > list(row).index("probability") and given["by"]
    return lines(row["ngram"], group(column)) if is_group else None


@Analysis(
    command="ngrams",
    title="N-grams",
    purpose="Describe a corpus",
    summary="Count words, or runs of words or characters.",
    example="books/ -n 3 --top 10",
    columns={
        "ngram": NGRAM,
        "n": ORDER,
        "count": COUNT,
        "probability": Column("Share", "Its share of all n-grams of that length."),
        "log_probability": Column("Share in bits", "The logarithm of that share, to base 2."),
        "documents": Column("Documents", "How many documents hold it."),
        "total": Column("In all", "How often it occurs in all the groups."),
    },
    chart=lambda rows, given: charts.ranking(
        rows, "ngram", "count", f"{given['sort'].replace('ngram', 'first').title()} n-grams", "Occurrences"
    ),
    view=View(
        applies={"long": lambda given: given["by"]},
        opens=_opens,
        bars="count",
        sorts={"-count": "commonest", "count": "rarest", "ngram": "ngram"},
    ),
)
def ngrams(
    source: Source,
    n: N = 1,
    *,
    top: Top = None,
    min_count: MinCount = 1,
    sort: Annotated[Literal["commonest", "rarest", "ngram"], Option("What comes first.")] = "commonest",
    by: By = None,
    hide: Hide = None,
    long: Annotated[bool, Option("A row for each group, in place of a column.", label="A row for each group")] = False,
    log_probability: Annotated[bool, Option("Add it as a column, in bits.")] = False,
    document_frequency: Annotated[bool, Option("Add how many documents hold each.")] = False,
    **options: Unpack[ScalableOptions],
) -> Table:
    """Count n-grams. None spans a gap, a sentence end or a document end.

    ``probability = count / (all n-grams of that order)``, whichever rows are shown.

    Several orders, as in ``(1, 3)``, share one ranking, with ties by code point. With ``by``, each of the
    field's values gets a column of counts, and ``count`` is their sum. With ``long`` too, each group that has
    the n-gram gets a row of its own figures, and ``total`` is the sum.

    Examples
    --------
    >>> ngrams(["to be or not to be"], 2, top=1).row(0)
    ('to be', 2, 0.4)
    """
    from tallygram.counts.tables.ngram_table import NgramQuery, ngram_table
    from tallygram.sources.sharding import text_to_count
    from tallygram.stats.hiding import hidden_types

    if long and by is None:
        raise OptionError(f"{spell('long', True)} gives a row for each group; name the field with {spell('by')}.")
    query = NgramQuery(orders_of(n), top, min_count, sort, by, log_probability, document_frequency, long)
    # Any row may turn out to be hidden, so none can be dropped early.
    cost = replace(query, top=None if hide else top).bytes_per_token(of_characters=options.get("unit") == "char")
    return Table.over(
        text_to_count(source, cost, **options),
        lambda text: ngram_table(text, replace(query, hidden=hidden_types(hide, text)) if hide else query),
    )
