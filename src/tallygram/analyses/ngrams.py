"""`ngrams`: what is frequent?"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import (
    COUNT,
    DOCUMENTS,
    NGRAM,
    ORDER,
    Column,
    Columns,
    Given,
    Link,
    Numbered,
    TableCell,
    field_first,
    lines,
    ngram_lines,
    nth,
)
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import By, Hide, MinCount, N, Top
from tallygram.core.errors import OptionError
from tallygram.core.options import Option, spell
from tallygram.core.table import Table
from tallygram.counts.orders import orders_of
from tallygram.sources.options import ScalableOptions, Source


def _all_lines(cell: TableCell) -> Link:
    return lines(cell.row["ngram"])


def _column_lines(place: int, cell: TableCell) -> Link:
    return lines(cell.row["ngram"], Numbered((place,)) if cell.given["by"] == "document" else nth(place))


def _users_columns(names: Sequence[str], given: Given) -> Columns:
    """A long table has the field just before ``count``. A wide one has a column for each group, after all ours."""
    if given["long"]:
        return field_first(names[names.index("count") - 1 :], given)
    ours = names.index("probability") + 1 + given["log_probability"] + given["document_frequency"]
    return {name: Column(name, opens=partial(_column_lines, place)) for place, name in enumerate(names[ours:])}


@Analysis(
    command="ngrams",
    title="N-grams",
    purpose="Describe a corpus",
    summary="Count words, or runs of words or characters.",
    method="N-grams were counted within sentences.",
    example="books/ -n 3 --top 10",
    columns={
        "ngram": NGRAM.opening(_all_lines),
        "n": ORDER,
        "count": COUNT.opening(ngram_lines),
        "probability": Column("Share", "Its share of all n-grams of that length.", "share"),
        "log_probability": Column("Share in bits", "The logarithm of that share, to base 2."),
        "documents": DOCUMENTS,
        "total": Column("In all", "How often it occurs in all the groups.", opens=_all_lines),
    },
    users_columns=_users_columns,
    chart=lambda rows, given: charts.ranking(
        rows, "ngram", "count", f"{given['sort'].replace('ngram', 'first').title()} n-grams", "Occurrences"
    ),
    view=View(
        applies={"long": lambda given: given["by"]},
        without_control=("sort", "log_probability", "document_frequency"),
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
    # With ``hide``, any of the first rows may be left out, so memory is needed for all of them.
    cost = replace(query, top=None if hide else top).bytes_per_token(of_characters=options.get("unit") == "char")
    return Table.over(
        text_to_count(source, cost, **options),
        lambda text: ngram_table(text, replace(query, hidden=hidden_types(hide, text)) if hide else query),
    )
