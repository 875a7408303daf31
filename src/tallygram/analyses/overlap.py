"""`overlap`: is this text in that corpus, and how much of it is new?"""

from typing import TYPE_CHECKING, Annotated, Any, Literal, Unpack

from tallygram import charts
from tallygram.analyses.app_view import View
from tallygram.analyses.columns import CONCORDANCE, ROW, Column, passage, row_passage
from tallygram.analyses.declaration import Analysis
from tallygram.analyses.reuse import on_screen
from tallygram.analyses.shared import By, Top
from tallygram.core.errors import OptionError
from tallygram.core.files import input_paths
from tallygram.core.options import Option, Takes, spell
from tallygram.core.progress import notice
from tallygram.core.table import Table
from tallygram.counts.orders import Orders, orders_of, parse_orders
from tallygram.sources.options import Source, SourceOptions

if TYPE_CHECKING:
    import polars as pl

    from tallygram.reading.corpus import Corpus
    from tallygram.tokens.tokens import Tokens

_SORT_NAMES = {"input": "As in the input", "share": "Most shared first"}


@Analysis(
    command="overlap",
    title="Overlap",
    purpose="Compare texts",
    summary="Measure how much of each document another corpus holds word for word.",
    method="Overlap was measured by the runs of n words that both texts hold word for word.",
    example="notes.txt --against books/",
    columns={
        "document": CONCORDANCE["document"],
        "words": Column("Words", "How many the document has."),
        "share": Column("Shared", "How many of them lie in runs that the other corpus has too.", "share"),
        "longest": Column("Longest run", "How many words the longest of those runs has."),
        "source": Column(
            "Found in",
            "The first document of the other corpus that has it.",
            "name",
            opens=lambda cell: cell.value and passage(cell.row["source_row"]),
        ),
        "text": Column("Passage", "That run, as this document has it.", opens=row_passage),
        "start": Column("Start", "Where it starts in this document, in characters.", "detail"),
        "end": Column("End", "Where it ends.", "detail"),
        "row": ROW,
        "source_row": Column("Row there", "The other document's number, from 0.", "detail"),
        "n": Column("Length", "How many words make a run."),
        "ngrams": Column("Runs", "How many runs of that length the text has."),
        "shared": Column("Found", "How many of them the other corpus has."),
        "novelty": Column("New", "The share of them that it lacks.", "share"),
    },
    chart=lambda rows, given: charts.overlap(rows),
    chart_needs="all rows",
    on_screen=lambda rows: on_screen(rows).drop("start", "source_row", strict=False),
    view=View(beside="reuse", grouping="sides", starts={"sort": "share", "target": True}, bars="share"),
)
def overlap(
    source: Source,
    n: Annotated[
        Orders,
        Option(
            "How many words make a run. A range such as 1-10 gives the curve of novelty.",
            Takes.ORDERS,
            "Length",
            parse=parse_orders,
        ),
    ] = 13,
    *,
    against: Annotated[
        Source | None, Option("The corpus to look in, of any size.", Takes.INPUT, parse=input_paths, repeated=True)
    ] = None,
    by: By = None,
    target: Annotated[
        object, Option("Look for only this group in the others.", Takes.VALUE, "Look for", repeated=True)
    ] = None,
    sort: Annotated[
        Literal["input", "share"], Option("The order of the documents.", label="Order", names=_SORT_NAMES)
    ] = "input",
    top: Top = None,
    **options: Unpack[SourceOptions],
) -> Table:
    """A row for each document: ``document words share longest source text start end row source_row``.

    ``share`` is the part of its words that lie in runs of ``n`` which a document of ``against`` has too. ``longest``
    counts the words of the longest such run, and ``source`` is the first document that has all of it. Runs span
    punctuation and sentence ends. A document of fewer than ``n`` words must be there whole, and one of fewer than
    eight must be a whole document there. With ``by``, each group, or the ``target``, is looked for in the others.

    Several orders give ``n ngrams shared novelty``, where ``novelty`` is ``1 - shared / ngrams``.

    Examples
    --------
    >>> corpus = ["Rum!", "We like hot tea with milk."]
    >>> overlap(["Hot tea, with lemon"], 3, against=corpus).select("share", "longest", "source", "text").row(0)
    (0.75, 3, '2', 'Hot tea, with')
    """
    from tallygram.sources.opening import literal_tokens
    from tallygram.stats.copies.overlap_tables import table_against, table_by_group

    orders = orders_of(n)
    if (by is None) == (against is None) or (by is None and target is not None):
        raise OptionError(f"Overlap looks for one text in another; give either {spell('against')} or {spell('by')}.")
    if against is None:
        table = table_by_group(literal_tokens(source, options, keep_text=True), str(by), target, orders)
    else:
        table = table_against(*_two_sides(source, against, options), orders)
    if len(orders) > 1:
        return Table.whole(table[:top], table.height)
    _notice_rate(table, is_sorted=sort == "share")
    if sort == "share":
        table = table.sort("share", "longest", descending=True, nulls_last=True, maintain_order=True)
    return Table.whole(table[:top], table.height)


def _two_sides(source: Source, against: Source, options: Any) -> "tuple[Tokens, Tokens | Corpus]":
    """The input is cut into words as an index ``against`` was, which then need not be read again."""
    from tallygram.sources.opening import literal_tokens, open_literally, second_source, source_settings
    from tallygram.tokens.rules.settings import TokenSettings

    second = second_source(against, options)
    if (theirs := source_settings(second)) != TokenSettings():
        options = {**options, "settings": options.get("settings") or theirs}
    tokens = literal_tokens(source, options, keep_text=True)
    return tokens, open_literally(second, {"settings": tokens.settings})[0]


def _notice_rate(table: "pl.DataFrame", *, is_sorted: bool) -> None:
    count, words = int((table["longest"] > 0).sum()), int(table["words"].sum())
    shared = round(float((table["share"] * table["words"]).sum()))
    rates = f"{count:,} of {table.height:,} documents ({count / max(table.height, 1):.1%})"
    rates += f" and {shared:,} of {words:,} words ({shared / max(words, 1):.1%})"
    hint = "" if is_sorted or count in {0, table.height} else f"; {spell('sort', 'share')} puts them first"
    notice(f"Overlap: {rates}{hint}.")
