"""`dispersion`: is a word spread through the corpus, or bunched in a few places?"""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Annotated, Any, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import COUNT, NGRAM, Column, Given, Link, TableCell, lines
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import WORDS, By, Hide, MinCount, Syntax, Top
from tallygram.core.errors import OptionError
from tallygram.core.options import Option, spell
from tallygram.core.table import Table
from tallygram.sources.options import Source, SourceOptions

if TYPE_CHECKING:
    import polars as pl

_CHARTED_WORDS = 10


def _chart(rows: "pl.DataFrame", given: Given) -> Any:
    if given["words"]:
        return charts.dispersion(given["source"], given["words"], given["syntax"])
    commonest = rows["ngram"].head(_CHARTED_WORDS).to_list()
    return charts.dispersion(given["source"], commonest, "exact") if commonest else None


def _query_lines(cell: TableCell) -> Link:
    return lines(cell.row["ngram"], syntax=cell.given["syntax"] if cell.given["words"] else "exact")


@Analysis(
    command="dispersion",
    title="Dispersion",
    purpose="Study words",
    summary="Measure how evenly words are spread through the text.",
    method="Dispersion was measured by Gries's DP (Gries 2008) and Juilland's D (Juilland and Chang-Rodríguez 1964).",
    example="books/ -w water -w bread",
    columns={
        "ngram": NGRAM.opening(_query_lines),
        "count": COUNT.opening(_query_lines),
        "range": Column("Parts", "How many documents, or other parts, hold it."),
        "dp": Column("Unevenness", "Gries's DP: 0 where every part has its due, and near 1 where one has all."),
        "juilland_d": Column("Evenness", "Juilland's D: 1 where it is as frequent in every part, and 0 in only one."),
    },
    chart=_chart,
    chart_needs="tokens",
    view=View(
        beside="trends",
        starts={"hide": True},
        applies={
            "syntax": lambda given: given["words"],
            "parts": lambda given: not given["by"],
            **dict.fromkeys(("hide", "min_count"), lambda given: not given["words"]),
        },
    ),
)
def dispersion(
    source: Source,
    words: Annotated[str | Iterable[str] | None, WORDS] = None,
    *,
    by: By = None,
    parts: Annotated[
        int | None, Option("Cut the text into equal parts, in place of documents.", label="Equal parts", least=2)
    ] = None,
    min_count: MinCount = 1,
    hide: Hide = None,
    top: Top = None,
    syntax: Syntax = "wildcard",
    **options: Unpack[SourceOptions],
) -> Table:
    """Measure the spread of every word, commonest first, or of these queries: ``ngram count range dp juilland_d``.

    The parts are the documents, the values of the field ``by``, or that many equal ``parts`` of the text.
    A lone document is cut into ten. Parts with no tokens are left out.

    ``range`` is how many parts hold the word. Gries's ``dp = sum(abs(v - s)) / 2``, where ``v`` is a part's share
    of the word and ``s`` its share of all tokens: 0 is even. ``juilland_d = 1 - sd / mean / sqrt(k - 1)`` over the
    word's relative frequencies in the ``k`` parts, with the population's ``sd``: 1 is even.

    Examples
    --------
    >>> dispersion(["tea milk", "tea rum"], top=2).rows()
    [('tea', 2, 2, 0.0, 1.0), ('milk', 1, 1, 0.5, 0.0)]
    """
    from tallygram.query.search import queries_of, tokens_for
    from tallygram.stats.description.dispersion import dispersion_table
    from tallygram.stats.hiding import hiding

    if by is not None and parts is not None:
        raise OptionError(f"The parts are either groups or equal slices; give {spell('by')} or {spell('parts')}.")
    queries = None if words is None else queries_of(words, syntax)
    tokens = tokens_for(source, queries or (), syntax, options)
    return hiding(hide, tokens, top, lambda most: dispersion_table(tokens, queries, syntax, by, parts, min_count, most))
