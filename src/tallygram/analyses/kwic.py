"""`kwic`: where does a word or phrase occur, and in what company?"""

from dataclasses import fields
from operator import itemgetter
from typing import TYPE_CHECKING, Annotated, Any, Literal, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import CONCORDANCE, Given
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.shared import SPAN, Near, NotNear, Query, Show, Span, Syntax, Top
from tallygram.core.options import Option
from tallygram.core.table import Table
from tallygram.sources.options import Source, SourceOptions

if TYPE_CHECKING:
    import polars as pl


def _on_screen(rows: "pl.DataFrame") -> "pl.DataFrame":
    import polars as pl

    return rows.select("document", "start", pl.col("left", "match", "right").str.replace_all(r"\s+", " "))


def _as_lines(rows: "pl.DataFrame") -> "pl.DataFrame":
    from tallygram.query.line_display import Lines

    return Lines(rows)


def _chart(_: "pl.DataFrame", given: Given) -> Any:
    from tallygram.query.narrowing import Search

    search = Search(**{option.name: given[option.name] for option in fields(Search)})
    return charts.stripes(given["source"], {search.query: search.matches(given["source"]).positions})


@Analysis(
    command="kwic",
    title="Concordance",
    purpose="Study words",
    summary="Show each match of a query in its context.",
    example="'water*' books/ --sort right",
    columns=CONCORDANCE,
    chart=_chart,
    as_frame=_as_lines,
    chart_needs="tokens",
    on_screen=_on_screen,
    view=View(
        address="concordance",
        starts={"window": 8},
        prompt="Search for a word or a phrase. A * stands for any letters, as in walk*.",
        layout=lambda given: "lines",
        without_control=("sort",),
        applies={
            "span": lambda given: given["near"] or given["not_near"] or (given["collocate"] and not given["relation"]),
            "seed": lambda given: given["sample"],
            "show": lambda given: given["only"],
            **{name: itemgetter(name) for name in ("only", "collocate", "side", "relation")},
        },
        sorts={"document": "position", "left": "left", "match": "match", "right": "right"},
    ),
)
def kwic(
    source: Source,
    query: Query,
    *,
    window: Annotated[int, Option("How many tokens to show on each side.", label="Context", least=0)] = 5,
    sort: Annotated[Literal["position", "left", "right", "match"], Option("The lines' order.")] = "position",
    within_sentence: Annotated[bool, Option("Cut the context at the sentence.", label="Same sentence only")] = False,
    syntax: Syntax = "wildcard",
    near: Near = None,
    not_near: NotNear = None,
    span: Span = SPAN,
    sample: Annotated[int | None, Option("Keep this many lines, at random.", label="Random sample", least=1)] = None,
    seed: Annotated[int, Option("Another number draws another sample.", label="Seed", least=0)] = 0,
    only: Annotated[
        str | None, Option("The lines of this row of matches.", metavar="MATCH", label="Only the match")
    ] = None,
    show: Show = None,
    collocate: Annotated[
        str | None,
        Option("The lines of this row of collocations or of a sketch.", metavar="WORD", label="With the collocate"),
    ] = None,
    side: Annotated[Literal["left", "right"] | None, Option("The collocate's side.", label="On the")] = None,
    relation: Annotated[str | None, Option("The lines of this relation of a sketch.", label="Relation")] = None,
    top: Top = None,
    **options: Unpack[SourceOptions],
) -> Table:
    """Show each match in its context: ``document start end left match right row``, then the metadata.

    ``left + match + right`` is the original text, with each line break or tab as a space. ``start`` and
    ``end`` count characters in the document, and ``row`` is the document's number, from 0.

    Parameters
    ----------
    query
        A word or a phrase, which is folded like the text, or a passage pasted from it. A phrase spans no gap or
        sentence end, unless it has punctuation there.
    window
        How many tokens to show on each side.
    sort
        ``"position"``; ``"left"`` or ``"right"``, by the tokens on that side from the nearest out; or
        ``"match"``, by its own tokens and then those on the right.
    within_sentence
        Cut the context at the sentence.
    syntax
        ``"wildcard"``: ``*`` is any characters of a token and ``?`` is one; ``(a|b)`` is either, ``...`` up to
        four words, ``{go}`` a lemma and ``_ADJ`` a tag. ``"cql"``: as the Corpus Workbench reads it. ``"regex"``:
        a regular expression for each token, parted by spaces. ``"exact"``: tokens just as our tables spell them.
    near, not_near
        Other queries, which must or must not match within ``span`` tokens, in the same sentence.
    sample
        Keep this many lines. The same ``seed`` draws the same ones.
    only, show
        Keep what `matches` counts in one row.
    collocate, side, relation
        Give a line for each pair that `collocations` counts within ``span``, or that `sketch` counts in a relation.

    Examples
    --------
    >>> kwic(["It rained. Tea, (hot) please!"], "tea").select("start", "left", "match", "right").row(0)
    (11, 'It rained. ', 'Tea', ', (hot) please!')
    """
    from tallygram.query.concordance import Concordance

    found = Concordance(
        source, query, window=window, sort=sort, within_sentence=within_sentence, syntax=syntax,
        near=near, not_near=not_near, span=span, sample=sample, seed=seed,
        only=only, show=show, collocate=collocate, side=side, relation=relation, **options,
    )  # fmt: skip
    return Table(found.parts(top), len(found))
