"""`kwic`: where does a word or phrase occur, and in what company?"""

from typing import TYPE_CHECKING, Annotated, Literal, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View, passage
from tallygram.analyses.declaration import Analysis, Column
from tallygram.analyses.shared import DOCUMENT, Syntax, Top
from tallygram.core.options import Option
from tallygram.core.table import Table
from tallygram.sources.options import Source, SourceOptions

if TYPE_CHECKING:
    import polars as pl


def _on_screen(rows: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    return rows.select("document", "start", pl.col("left", "match", "right").str.replace_all(r"\s+", " "))


@Analysis(
    command="kwic",
    title="Concordance",
    purpose="Study words",
    summary="Show each match of a query in its context.",
    example="'water*' books/ --sort right",
    columns={
        "document": DOCUMENT,
        "start": Column("Start", "Where the match starts in its document, in characters."),
        "end": Column("End", "Where it ends."),
        "left": Column("Before", "The text before it."),
        "match": Column("Match", "The match, as it was written."),
        "right": Column("After", "The text after it."),
        "row": Column("Row", "The document's number, from 0."),
    },
    chart=lambda _, given: charts.dispersion(given["source"], given["query"], given["syntax"]),
    chart_needs="tokens",
    on_screen=_on_screen,
    view=View(
        address="concordance",
        starts={"window": 8},
        prompt="Search for a word or a phrase. A * stands for any letters, as in walk*.",
        opens=lambda row, *_: passage(row["row"], row["start"], row["end"]),
        layout="lines",
        sorts={"document": "position", "left": "left", "match": "match", "right": "right"},
    ),
)
def kwic(
    source: Source,
    query: Annotated[str, Option("A word or phrase; * and ? are wildcards.", "QUERY", "Search for", positional=True)],
    *,
    window: Annotated[int, Option("How many tokens to show on each side.", "N", "Context", least=0)] = 5,
    sort: Annotated[Literal["position", "left", "right", "match"], Option("The lines' order.")] = "position",
    within_sentence: Annotated[bool, Option("Cut the context at the sentence.", label="Same sentence only")] = False,
    syntax: Syntax = "wildcard",
    top: Top = None,
    **options: Unpack[SourceOptions],
) -> Table:
    """Show each match in its context: ``document start end left match right row``, then the metadata.

    ``left + match + right`` is the original text, with each line break or tab as a space. ``start`` and
    ``end`` count characters in the document, and ``row`` is the document's number, from 0.

    Parameters
    ----------
    query
        A word or a phrase, which is folded like the text. A phrase spans no gap, unless it has punctuation there.
    window
        How many tokens to show on each side.
    sort
        ``"position"``; ``"left"`` or ``"right"``, by the tokens on that side from the nearest out; or
        ``"match"``, by its own tokens and then those on the right.
    within_sentence
        Cut the context at the sentence.
    syntax
        ``"wildcard"``: ``*`` is any characters of a token, and ``?`` is one. ``"regex"``: a regular expression
        for each token, parted by spaces. ``"exact"``: tokens just as our tables spell them.

    Examples
    --------
    >>> kwic(["It rained. Tea, (hot) please!"], "tea").select("start", "left", "match", "right").row(0)
    (11, 'It rained. ', 'Tea', ', (hot) please!')
    """
    from tallygram.query.concordance import Concordance

    found = Concordance(
        source, query, window=window, sort=sort, within_sentence=within_sentence, syntax=syntax, **options
    )
    return Table(found.parts(top), len(found))
